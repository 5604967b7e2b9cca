package mqcore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// ObjectType is the word that MQSC has for a type of object. Types other than
// these, such as "LISTENER", are stored and have no effect.
type ObjectType = string

// The types of object.
const (
	QMgr         ObjectType = catalog.QMgr
	LocalQueue   ObjectType = catalog.QLocal
	AliasQueue   ObjectType = catalog.QAlias
	RemoteQueue  ObjectType = catalog.QRemote
	ModelQueue   ObjectType = catalog.QModel
	Topic        ObjectType = catalog.Topic
	Subscription ObjectType = catalog.Sub
)

// Attributes are settings by their MQSC keywords, such as {"MAXDEPTH": "5000",
// "STRMQOS": "MUSTDUP"}. A keyword without a value, such as SHARE, is "YES" or "NO".
type Attributes = map[string]string

// Object is a definition.
type Object struct {
	Type       ObjectType `json:"type"`
	Name       string     `json:"name"`
	Attributes Attributes `json:"attributes,omitempty"`
	Created    time.Time  `json:"created"`
	Altered    time.Time  `json:"altered"`
	// Stated lists which of MAXDEPTH and MAXMSGL a command gave, for this queue or for what it inherits from. See States.
	Stated []string `json:"stated,omitempty"`
}

// definition is an Object as the manager keeps it. It is replaced, never changed.
type definition struct {
	Object
	// Entries is where a local queue's messages are.
	Entries store.QueueID `json:"entries,omitempty"`
	// transient objects are not stored, and nor are their messages.
	transient bool
}

// objectName is unique: the types of a family, such as all queues, share their names.
type objectName struct{ family, name string }

func nameOf(kind ObjectType, name string) objectName {
	info, _ := catalog.LookupType(kind)
	return objectName{info.Family, name}
}

func (n objectName) String() string { return n.family + "/" + n.name }

func (d *definition) objectName() objectName { return nameOf(d.Type, d.Name) }

func (d *definition) isQueue() bool { return d.objectName().family == catalog.Queue }

// newDefinition returns an object with the catalog's defaults.
func (m *Manager) newDefinition(kind ObjectType, name string) *definition {
	return m.newDefinitionWith(kind, name, catalog.Defaults(kind))
}

func (m *Manager) newDefinitionWith(kind ObjectType, name string, attributes Attributes) *definition {
	now := m.now().UTC()
	d := &definition{Object: Object{Type: kind, Name: name, Attributes: attributes, Created: now, Altered: now}}
	if kind == LocalQueue {
		// Entry numbers are never reused, so they serve to number queues too.
		d.Entries = store.QueueID(m.state.NextSeq())
	}
	return d
}

// spaceRootSynonyms keeps two topics from the first release, which would take either for the base topic. It can
// still open the store, as after a roll-back, or as a standby during a rolling update.
const spaceRootSynonyms = reservedSpaces + "root-synonyms"

func (d *definition) space() string {
	if d.Type == Topic && catalog.IsRootSynonym(d.Name, d.Attributes["TOPICSTR"]) {
		return spaceRootSynonyms
	}
	return spaceObjects
}

// key stores a definition without the attributes that have their defaults.
func (d *definition) key() store.KeyChange {
	stored := *d
	stored.Attributes = catalog.WithoutDefaults(d.Type, d.Attributes)
	return jsonKey(d.space(), d.objectName().String(), stored)
}

func (d *definition) export() Object {
	object := d.Object
	object.Attributes, object.Stated = maps.Clone(d.Attributes), slices.Clone(d.Stated)
	return object
}

func (m *Manager) loadObjects() error {
	var subscriptions []*definition
	// Definitions never change, so those with the same attributes share one map, which is most of an empty queue's memory.
	shared := map[string]Attributes{}
	for _, space := range []string{spaceRootSynonyms, spaceObjects} {
		for name, value := range m.state.Keys(space) {
			d := &definition{}
			if err := json.Unmarshal(value, d); err != nil {
				return fmt.Errorf("%w: the definition of %s: %w", journal.ErrDamaged, name, err)
			}
			d.Attributes = withDefaults(shared, d.Type, d.Attributes)
			if d.Type == Subscription {
				subscriptions = append(subscriptions, d)
			} else {
				m.install(d)
			}
		}
	}
	// They take their topic strings from topic objects.
	for _, d := range subscriptions {
		m.install(d)
	}
	return nil
}

// withDefaults completes stored attributes, or returns the map in known that it made of the same ones before.
func withDefaults(known map[string]Attributes, kind ObjectType, stored Attributes) Attributes {
	key := fmt.Sprintf("%s%q", kind, stored) // which sorts the keywords
	if known[key] == nil {
		if known[kind] == nil {
			known[kind] = catalog.Defaults(kind) // Cloning them is much quicker than making them.
		}
		known[key] = maps.Clone(known[kind])
		maps.Copy(known[key], stored)
	}
	return known[key]
}

// install makes a definition the one in force.
func (m *Manager) install(d *definition) {
	m.objects[d.objectName()] = d
	switch {
	case d.Type == QMgr:
		m.self, m.limits = d, limitsOf(d.Attributes)
	case d.Type == Topic:
		m.installTopic(d)
	case d.Type == Subscription:
		m.installSubscription(d)
	case d.isQueue():
		m.installQueue(d)
	}
}

func (m *Manager) installQueue(d *definition) {
	q := m.queues[d.Name]
	if q == nil {
		q = &queue{name: d.Name, copyStep: copyStep(d.Name)}
		if q.sinceEvent.time = m.now(); d.Type == LocalQueue {
			q.entries = m.state.Queue(d.Entries)
		}
		m.queues[d.Name] = q
		m.noteExpectedSinks(q)
	}
	m.mention(q, false)
	q.definition, q.settings = d, settingsOf(d.Attributes)
	q.statesDepth, q.statesLength = d.States("MAXDEPTH"), d.States("MAXMSGL")
	q.dynamic = q.dynamic && d.Type == LocalQueue
	m.mention(q, true)
}

// discard undoes install. What was stored of the object is deleted already.
func (m *Manager) discard(d *definition) {
	delete(m.objects, d.objectName())
	switch {
	case d.Type == Topic:
		m.discardTopic(d)
	case d.Type == Subscription:
		m.discardSubscription(d.Name)
	case d.isQueue():
		q := m.queues[d.Name]
		delete(m.queues, d.Name)
		m.mention(q, false)
		q.deleted = true
		q.wake()
		m.purgeIfDeleted(q)
	}
}

// purgeIfDeleted frees the entries of a deleted queue, once no unit of work
// refers to it. Only a transient queue can be deleted before that.
func (m *Manager) purgeIfDeleted(q *queue) {
	if q.deleted && q.entries != nil && q.uncommitted() == 0 {
		m.state.Apply(&store.Commit{Clears: []store.QueueID{q.entries.ID}}, 0)
		m.state.Forget(q.entries.ID)
	}
}

func (m *Manager) definition(kind ObjectType, name string) (*definition, error) {
	if kind == QMgr && name == "" {
		return m.self, nil
	}
	switch d := m.objects[nameOf(kind, name)]; {
	case d == nil:
		return nil, unknownObject(kind, name)
	case d.Type != kind:
		return nil, message.Errorf(message.ReasonObjectWrongType, "%s is a %s, not a %s", name, d.Type, kind)
	default:
		return d, nil
	}
}

func unknownObject(kind ObjectType, name string) error {
	info, _ := catalog.LookupType(kind)
	return message.Errorf(message.ReasonUnknownObjectName,
		"%s %q is not defined; check the name and its letter case, or define it", cmp.Or(info.Noun, "object"), name)
}

// authorized returns a definition to which the connection has an access.
func (c *Conn) authorized(access Access, kind ObjectType, name string) (*definition, error) {
	d, err := c.m.definition(kind, name)
	if err != nil {
		return nil, err
	}
	return d, c.authorize(access, kind, d.Name)
}

// Object returns one definition. The queue manager's needs no name.
func (c *Conn) Object(kind ObjectType, name string) (Object, error) {
	return c.ObjectFor(AccessDisplay, kind, name)
}

// ObjectFor is Object for a service that acts on the connection's behalf: it needs the given access instead.
func (c *Conn) ObjectFor(access Access, kind ObjectType, name string) (object Object, err error) {
	err = c.locked(func() error {
		d, err := c.authorized(access, kind, name)
		if err == nil {
			object = d.export()
		}
		return err
	})
	return object, err
}

// Objects returns the definitions of a type that the connection may display, by name.
func (c *Conn) Objects(kind ObjectType) ([]Object, error) {
	var definitions []*definition
	err := c.locked(func() error {
		for _, d := range c.m.objects {
			if d.Type == kind && c.allowed(AccessDisplay, kind, d.Name) {
				definitions = append(definitions, d)
			}
		}
		return nil
	})
	objects := make([]Object, len(definitions))
	for i, d := range definitions {
		objects[i] = d.export()
	}
	slices.SortFunc(objects, func(a, b Object) int { return cmp.Compare(a.Name, b.Name) })
	return objects, err
}
