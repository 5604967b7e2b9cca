package mqcore

import (
	"cmp"
	"slices"
	"strings"

	"mqbridge/internal/qmgr/selector"
	"mqbridge/internal/qmgr/topic"
	"mqbridge/mqcore/message"
)

// subscription is a SUB in force.
type subscription struct {
	name       string
	definition *definition
	topic      string
	pattern    topic.Pattern
	selector   *selector.Selector
	// queue and qmgr name the destination.
	queue, qmgr string
	correlID    message.ID
	// active is set while a Subscriber has it.
	active bool
}

func (s *subscription) durable() bool { return !s.definition.transient }

const managedPrefix = "SYSTEM.MANAGED."

func isManaged(d *definition) bool { return d.Attributes["DESTCLAS"] == "MANAGED" }

func topicNameOf(d *definition) TopicName {
	return TopicName{Object: d.Attributes["TOPICOBJ"], String: d.Attributes["TOPICSTR"]}
}

func hasCharWildcards(d *definition) bool { return d.Attributes["WSCHEMA"] == "CHAR" }

func patternOf(d *definition, text string) topic.Pattern {
	if hasCharWildcards(d) {
		return topic.ByCharacter(text)
	}
	return topic.ByLevel(text)
}

// completeSubscription checks a new or changed subscription and fills in what is
// generated. It returns the definitions to put in force: d, and any managed queue.
func (m *Manager) completeSubscription(old, d *definition, force bool) ([]*definition, error) {
	a := d.Attributes
	if _, err := selector.Parse(a["SELECTOR"]); err != nil {
		return nil, err
	}
	if isTemplate(d) {
		return []*definition{d}, nil
	}
	text, err := m.topicString(topicNameOf(d))
	if err != nil {
		return nil, err
	}
	a["DURABLE"], a["SUBTYPE"] = cmp.Or(a["DURABLE"], "YES"), cmp.Or(a["SUBTYPE"], "ADMIN")
	if old != nil {
		if was, _ := m.topicString(topicNameOf(old)); was != text || isManaged(old) != isManaged(d) {
			return nil, message.Errorf(message.ReasonAttrValueError,
				"the topic and DESTCLAS of subscription %q cannot change; delete it and define it again", d.Name)
		}
		if a["DESTCORL"] = cmp.Or(a["DESTCORL"], old.Attributes["DESTCORL"]); isManaged(d) {
			a["DEST"], a["DESTQMGR"] = old.Attributes["DEST"], ""
			return []*definition{d}, nil
		}
		return []*definition{d}, m.checkDestination(d, force)
	}

	fixed, _ := patternOf(d, text).Fixed()
	rules := m.topicRules(fixed)
	switch {
	case rules.attributes["SUB"] == disabled:
		return nil, message.Errorf(message.ReasonSubInhibited, "topic %s is SUB(DISABLED); enable it with ALTER", rules.object)
	case rules.attributes["DURSUB"] == "NO" && !d.transient:
		return nil, message.Errorf(message.ReasonDurabilityNotAllowed, "topic %s is DURSUB(NO); alter it, or subscribe non-durably", rules.object)
	}
	if a["DESTCORL"] == "" {
		a["DESTCORL"] = m.newID().String()
	}
	if !isManaged(d) {
		return []*definition{d}, m.checkDestination(d, force)
	}
	managed, err := m.managedQueue(rules, d.transient)
	if err != nil {
		return nil, err
	}
	a["DEST"], a["DESTQMGR"] = managed.Name, ""
	return []*definition{d, managed}, nil
}

func (m *Manager) checkDestination(d *definition, force bool) error {
	name := d.Attributes["DEST"]
	if name == "" {
		return message.Errorf(message.ReasonAttrValueError, "subscription %q needs DEST, or DESTCLAS(MANAGED)", d.Name)
	}
	if strings.HasPrefix(name, managedPrefix) {
		return message.Errorf(message.ReasonQTypeError, "%s belongs to another subscription, and ends with it; name a queue of your own", name)
	}
	if force {
		return nil
	}
	var to destination
	if err := m.resolve(&to, name, d.Attributes["DESTQMGR"]); err != nil {
		return err
	}
	if to.isTopic() || to.queue.kind() == ModelQueue || to.queue.definition.transient && !d.transient {
		return message.Errorf(message.ReasonQTypeError,
			"%s is a model, a temporary queue or an alias of a topic, which subscription %q cannot deliver to", name, d.Name)
	}
	return nil
}

// managedQueue returns the definition of a queue that lasts as long as its subscription.
func (m *Manager) managedQueue(rules *topicRules, transient bool) (*definition, error) {
	modelName, pattern := rules.attributes["MDURMDL"], managedPrefix+"DURABLE.*"
	if transient {
		modelName, pattern = rules.attributes["MNDURMDL"], managedPrefix+"NDURABLE.*"
	}
	if _, err := m.definition(ModelQueue, modelName); err != nil {
		return nil, err
	}
	d, err := m.dynamicDefinition(m.queues[modelName], pattern)
	if err == nil {
		d.Attributes["DEFTYPE"], d.transient = permanentDynamic, transient
	}
	return d, err
}

// subscriptionParts returns what deleting a subscription deletes, or why it cannot be.
func (m *Manager) subscriptionParts(d *definition) ([]*definition, error) {
	s := m.subscriptions[d.Name]
	if s != nil && s.active {
		return nil, errSubscriptionInUse(d.Name)
	}
	if s == nil || !isManaged(d) {
		return []*definition{d}, nil
	}
	q := m.queues[s.queue]
	parts := []*definition{d, q.definition}
	if d.transient {
		return parts, nil
	}
	return parts, cmp.Or(q.checkUnclaimed(), q.checkIdle())
}

func errSubscriptionInUse(name string) error {
	return message.Errorf(message.ReasonSubscriptionInUse, "an application has subscription %q open; stop it first", name)
}

// Subscriptions are listed under their topic, or under anyTopic if it has a wildcard.
const anyTopic = ""

func (s *subscription) listing() string {
	if text, whole := s.pattern.Fixed(); whole {
		return text
	}
	return anyTopic
}

func (m *Manager) installSubscription(d *definition) {
	if isTemplate(d) {
		return
	}
	s := &subscription{name: d.Name, definition: d, queue: d.Attributes["DEST"], qmgr: d.Attributes["DESTQMGR"]}
	if old := m.subscriptions[d.Name]; old != nil {
		s.active = old.active
		m.discardSubscription(d.Name)
	}
	// All three were checked when it was defined.
	s.topic, _ = m.topicString(topicNameOf(d))
	s.correlID, _ = message.ParseID(d.Attributes["DESTCORL"])
	s.selector, _ = selector.Parse(d.Attributes["SELECTOR"])
	s.pattern = patternOf(d, s.topic)

	m.subscriptions[d.Name] = s
	list := m.listings[s.listing()]
	at, _ := slices.BinarySearchFunc(list, s, func(a, b *subscription) int { return cmp.Compare(a.name, b.name) })
	m.listings[s.listing()] = slices.Insert(list, at, s)
}

func (m *Manager) discardSubscription(name string) {
	s := m.subscriptions[name]
	if s == nil {
		return
	}
	delete(m.subscriptions, name)
	if list := slices.DeleteFunc(m.listings[s.listing()], func(other *subscription) bool { return other == s }); len(list) > 0 {
		m.listings[s.listing()] = list
	} else {
		delete(m.listings, s.listing())
	}
}

// subscribersOf returns the subscriptions that match a topic.
func (m *Manager) subscribersOf(text string, rules *topicRules) (matches []*subscription) {
	if text != anyTopic {
		matches = slices.Clone(m.listings[text])
	}
	for _, s := range m.listings[anyTopic] {
		if fixed, _ := s.pattern.Fixed(); len(fixed) >= len(rules.blockedAbove) && s.pattern.Matches(text) {
			matches = append(matches, s)
		}
	}
	return matches
}
