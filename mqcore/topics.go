package mqcore

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/internal/qmgr/topic"
	"mqbridge/mqcore/message"
)

const (
	baseTopic = "SYSTEM.BASE.TOPIC"
	asParent  = "ASPARENT"
)

// TopicName names a topic: the TOPICSTR of a topic object, a string, or the two
// joined by a slash.
type TopicName struct {
	Object, String string
}

func (m *Manager) topicString(name TopicName) (string, error) {
	var prefix string
	if name.Object != "" {
		d, err := m.definition(Topic, name.Object)
		if err != nil {
			return "", err
		}
		prefix = d.Attributes["TOPICSTR"]
	}
	joined := topic.Join(prefix, name.String)
	return joined, checkTopicString(joined)
}

func checkTopicString(text string) error {
	if text == "" || len(text) > topic.MaxLength || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return message.Errorf(message.ReasonTopicStringError, "a topic string is 1 to %d bytes of UTF-8 text", topic.MaxLength)
	}
	return nil
}

// isTemplate reports whether an object is only there to be inherited from.
func isTemplate(d *definition) bool { return d.Name == catalog.DefaultObject(d.Type, nil) }

func inTopicTree(d *definition) bool { return catalog.InTopicTree(d.Name, d.Attributes["TOPICSTR"]) }

func (m *Manager) checkTopic(old, d *definition) error {
	text := d.Attributes["TOPICSTR"]
	switch other := m.topics[topic.Node(text)]; {
	case old != nil && text != old.Attributes["TOPICSTR"]:
		return message.Errorf(message.ReasonAttrValueError,
			"the TOPICSTR of %s is %q and cannot change; delete the topic and define it again", d.Name, old.Attributes["TOPICSTR"])
	case old != nil || !inTopicTree(d):
		return nil
	case text == "":
		return message.Errorf(message.ReasonTopicStringError, "topic %s needs a TOPICSTR", d.Name)
	case other != nil:
		return message.Errorf(message.ReasonAttrValueError, "topic %s has TOPICSTR %q already; alter that one", other.Name, text)
	}
	return nil
}

func (m *Manager) checkTopicUnused(d *definition) error {
	if d.Name == baseTopic {
		return message.Errorf(message.ReasonObjectInUse, "every topic inherits from %s, so it can only be altered", baseTopic)
	}
	for _, name := range slices.Sorted(maps.Keys(m.subscriptions)) {
		if s := m.subscriptions[name]; s.definition.Attributes["TOPICOBJ"] == d.Name {
			return message.Errorf(message.ReasonObjectInUse, "subscription %q names topic %s; delete that first", s.name, d.Name)
		}
	}
	return nil
}

func (m *Manager) installTopic(d *definition) {
	if inTopicTree(d) {
		m.topics[topic.Node(d.Attributes["TOPICSTR"])] = d
		clear(m.rulesByTopic)
	}
}

func (m *Manager) discardTopic(d *definition) {
	if inTopicTree(d) {
		delete(m.topics, topic.Node(d.Attributes["TOPICSTR"]))
		clear(m.rulesByTopic)
	}
}

// topicRules are what the topic objects above a topic string say about it.
type topicRules struct {
	putRules
	// object is the nearest of them, and attributes are its own with ASPARENT resolved.
	object     string
	attributes Attributes
	// blockedAbove is the deepest node with WILDCARD(BLOCK). Only a wildcard at or
	// below it reaches the topic.
	blockedAbove string
}

func (m *Manager) topicRules(text string) *topicRules {
	var rules *topicRules
	var nearest *definition
	for node := range topic.Ancestors(text) {
		d := m.topics[node]
		switch {
		case d == nil:
			continue
		case nearest != nil:
			rules.inherit(d.Attributes)
		case m.rulesByTopic[d] != nil:
			return m.rulesByTopic[d]
		default:
			nearest, rules = d, &topicRules{object: d.Name, attributes: maps.Clone(d.Attributes)}
		}
		if rules.blockedAbove == "" && d.Attributes["WILDCARD"] == "BLOCK" {
			rules.blockedAbove = node
		}
	}
	// Where the root itself says ASPARENT, its first settings hold.
	rules.inherit(catalog.BaseTopicAttributes())
	rules.putRules = putRulesOf(rules.attributes)
	m.rulesByTopic[nearest] = rules
	return rules
}

func (r *topicRules) inherit(parent Attributes) {
	if r.attributes["CAPEXPRY"] == asParent && catalog.CapExpiry(r.attributes) == message.ExpiryUnlimited {
		r.attributes["CUSTOM"] = parent["CUSTOM"] // The cap may be spelt there.
	}
	for keyword, value := range r.attributes {
		inherits := value == asParent || value == "" && (keyword == "MDURMDL" || keyword == "MNDURMDL")
		if inherited, given := parent[keyword]; inherits && given {
			r.attributes[keyword] = inherited
		}
	}
}

// TopicStatus is what applies to one topic string.
type TopicStatus struct {
	String string
	// Object is the nearest topic object, and Attributes are its own with ASPARENT resolved.
	Object     string
	Attributes Attributes
	// Subscriptions names those that a publication would go to.
	Subscriptions []string
}

// TopicStatus returns what applies to a topic string. Blank is the root.
func (c *Conn) TopicStatus(topicString string) (status TopicStatus, err error) {
	err = c.locked(func() error {
		rules := c.m.topicRules(topicString)
		if err := c.authorize(AccessDisplay, Topic, rules.object); err != nil {
			return err
		}
		status = TopicStatus{String: topicString, Object: rules.object, Attributes: maps.Clone(rules.attributes)}
		for _, s := range c.m.subscribersOf(topicString, rules) {
			status.Subscriptions = append(status.Subscriptions, s.name)
		}
		return nil
	})
	slices.Sort(status.Subscriptions)
	return status, err
}
