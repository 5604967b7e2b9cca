package mqcore

import (
	"slices"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
	"mqbridge/streamq"
)

// DefineOptions modify Define.
type DefineOptions struct {
	// Replace redefines an object that exists. Its messages and sinks stay, and
	// every attribute that is not given is reset.
	Replace bool
	// Force is as in AlterOptions.
	Force bool
	// Like names the object from which to take the attributes that are not given.
	// Without it they come from the type's SYSTEM.DEFAULT object.
	Like string
}

// AlterOptions modify Alter.
type AlterOptions struct {
	// Force allows a change that open handles cannot follow. They then fail with
	// the reason ObjectChanged. It also allows a subscription whose DEST does not resolve.
	Force bool
}

// generatedAttributes say how an object came to be. They are never inherited or reset.
var generatedAttributes = map[ObjectType][]string{LocalQueue: {"DEFTYPE"}, Subscription: {"DURABLE", "SUBTYPE"}}

// Define creates an object. Like Alter, Delete and Clear, it is durable when it
// returns, and is no part of the unit of work.
func (c *Conn) Define(kind ObjectType, name string, attributes Attributes, o DefineOptions) error {
	if info, known := catalog.LookupType(kind); !known || info.Type != kind || info.View || info.Singleton {
		return message.Errorf(message.ReasonObjectTypeError, "an object of type %q cannot be defined", kind)
	}
	if err := catalog.CheckName(kind, name); err != nil {
		return err
	}
	return c.locked(func() error {
		if err := c.authorize(AccessCreate, kind, name); err != nil {
			return err
		}
		old := c.m.objects[nameOf(kind, name)]
		switch {
		case old != nil && old.Type != kind:
			return message.Errorf(message.ReasonObjectWrongType, "%s exists already as a %s; delete it first", name, old.Type)
		case old != nil && !o.Replace:
			return message.Errorf(message.ReasonObjectAlreadyExists, "%s %s exists already; use ALTER, or add REPLACE", kind, name)
		case old != nil:
			if err := c.authorize(AccessChange, kind, name); err != nil {
				return err
			}
		}
		base, err := c.inherited(kind, o.Like, attributes)
		if err != nil {
			return err
		}
		if old == nil {
			return c.redefine(nil, *c.m.newDefinition(kind, name), base, attributes, o.Force)
		}
		for _, keyword := range generatedAttributes[kind] {
			if value := old.Attributes[keyword]; value != "" {
				base.Attributes[keyword] = value
			}
		}
		return c.redefine(old, *old, base, attributes, o.Force)
	})
}

// inherited returns a copy of the object that a definition starts from.
func (c *Conn) inherited(kind ObjectType, like string, given Attributes) (Object, error) {
	pattern, err := c.m.definition(kind, catalog.DefaultObject(kind, given))
	if like != "" {
		if pattern, err = c.authorized(AccessDisplay, kind, like); message.ReasonOf(err) == message.ReasonObjectWrongType {
			return Object{}, message.Errorf(message.ReasonLikeObjectWrongType, "LIKE(%s) names an object that is not a %s", like, kind)
		} else if err != nil {
			return Object{}, err
		}
	}
	if err != nil {
		return Object{Attributes: catalog.Defaults(kind)}, nil //nolint:nilerr // A default object may have been deleted.
	}
	base := pattern.export()
	for _, keyword := range generatedAttributes[kind] {
		delete(base.Attributes, keyword)
	}
	return base, nil
}

// Alter changes the given attributes of an object, for open handles too. The
// queue manager needs no name.
func (c *Conn) Alter(kind ObjectType, name string, attributes Attributes, o AlterOptions) error {
	return c.locked(func() error {
		old, err := c.authorized(AccessChange, kind, name)
		if err != nil {
			return err
		}
		return c.redefine(old, *old, old.Object, attributes, o.Force)
	})
}

// redefine puts d in the place of old, which is nil for a new object.
func (c *Conn) redefine(old *definition, d definition, base Object, changes Attributes, force bool) (err error) {
	m := c.m
	if d.Attributes, err = catalog.Apply(d.Type, base.Attributes, changes); err != nil {
		return err
	}
	d.Stated = statedAfter(d.Type, base.Stated, changes)
	if err := c.authorizeFeeds(old, &d); err != nil {
		return err
	}
	if err := m.checkSupported(old, &d); err != nil {
		return err
	}
	d.Altered = m.now().UTC()

	definitions, breaksHandles := []*definition{&d}, false
	switch {
	case d.Type == Topic:
		err = m.checkTopic(old, &d)
	case d.Type == Subscription:
		definitions, err = m.completeSubscription(old, &d, force)
	case d.Type == QMgr:
		breaksHandles = d.Attributes["DEFXMITQ"] != old.Attributes["DEFXMITQ"] && m.defaultXmitQ.handles > 0
		if breaksHandles && !force {
			err = message.Errorf(message.ReasonObjectOpen, "open handles rely on DEFXMITQ; stop their applications, or add FORCE")
		}
	case d.isQueue() && old != nil:
		breaksHandles, err = m.queues[d.Name].checkChange(settingsOf(d.Attributes), force)
	}
	if err == nil {
		err = m.change(old, definitions...)
	}
	if err != nil {
		return err
	}
	if d.isQueue() {
		m.wakeThrough(m.queues[d.Name], breaksHandles)
	} else if breaksHandles {
		m.defaultXmitQ.generation++
	}
	c.raiseConfig(old, &d)
	return m.awaitDurable()
}

// wakeThrough lets waiting getters see a change, also those behind an alias.
func (m *Manager) wakeThrough(q *queue, breaksHandles bool) {
	if breaksHandles {
		q.generation++
	}
	if q.wake(); q.kind() != LocalQueue && q.handles > 0 {
		for _, other := range m.queues {
			other.wake()
		}
	}
}

// checkChange returns whether open handles cannot follow a change, or why it is refused.
func (q *queue) checkChange(after settings, force bool) (breaksHandles bool, err error) {
	if q.dynamic {
		if err := streamq.CheckDynamic(streamq.Queue{Name: q.name, StreamQ: q.streamQ}, after.streamQ); err != nil {
			return false, err
		}
	}
	relinked := after.links != q.links
	breaksHandles = relinked && q.handles > 0 || !after.shareable && q.inputs > 1
	if !force && (breaksHandles || relinked && q.entries != nil && q.depth()+q.uncommitted() > 0) {
		return false, message.Errorf(message.ReasonObjectOpen,
			"%s is open or holds messages, and this change affects them; stop its users and drain it, or add FORCE", q.name)
	}
	return breaksHandles, nil
}

// change puts definitions in force and journals them, unless the configuration
// would then break a streaming rule. The first replaces old, if that is not nil,
// and the others are new. The caller waits for the sync.
func (m *Manager) change(old *definition, definitions ...*definition) error {
	return m.changeWith(store.Commit{}, old, definitions)
}

// changeWith is change as part of a commit that says more.
func (m *Manager) changeWith(commit store.Commit, old *definition, definitions []*definition) error {
	for _, d := range definitions {
		if m.install(d); !d.transient {
			commit.Keys = append(commit.Keys, d.key())
		}
	}
	err := m.checkStreaming(definitions[0].Name)
	if err == nil {
		err = m.write(&commit)
	}
	if err == nil {
		return nil
	}
	if old != nil {
		m.install(old)
		definitions = definitions[1:]
	}
	for _, d := range slices.Backward(definitions) {
		m.discard(d)
	}
	return err
}
