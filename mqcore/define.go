package mqcore

import (
	"maps"
	"slices"

	"mqbridge/internal/catalog"
	"mqbridge/internal/store"
	"mqbridge/mqcore/message"
	"mqbridge/streamq"
)

// DefineOptions modify Define.
type DefineOptions struct {
	// Replace redefines an object that exists. Its messages and sinks stay, and
	// every attribute that is not given is reset.
	Replace bool
	// Force allows a change that affects open handles.
	Force bool
	// Like names the object from which to take the attributes that are not given.
	Like string
}

// AlterOptions modify Alter.
type AlterOptions struct {
	// Force allows a change that affects open handles.
	Force bool
}

// Define creates an object. Like Alter, Delete and Clear, it is durable when it
// returns, and is no part of the unit of work.
func (c *Conn) Define(kind ObjectType, name string, attributes Attributes, o DefineOptions) error {
	if kind != LocalQueue {
		return message.Errorf(message.ReasonObjectTypeError, "an object of type %q cannot be defined", kind)
	}
	if err := catalog.CheckName(kind, name); err != nil {
		return err
	}
	return c.locked(func() error {
		m := c.m
		if err := c.authorize(AccessCreate, kind, name); err != nil {
			return err
		}
		base := catalog.Defaults(kind)
		if o.Like != "" {
			like, err := c.authorized(AccessDisplay, kind, o.Like)
			if err != nil {
				return err
			}
			base = like.Attributes
		}
		old := m.objects[objectName{kind, name}]
		if old == nil {
			// Entry numbers are never reused, so they serve to number queues too.
			old = &definition{Object{Type: kind, Name: name, Created: m.now().UTC()}, store.QueueID(m.state.NextSeq())}
		} else if !o.Replace {
			return message.Errorf(message.ReasonObjectAlreadyExists, "%s %s exists already; use ALTER, or add REPLACE", kind, name)
		} else if err := c.authorize(AccessChange, kind, name); err != nil {
			return err
		}
		return m.redefine(*old, base, attributes)
	})
}

// Alter changes the given attributes of an object, for open handles too. The
// queue manager needs no name.
func (c *Conn) Alter(kind ObjectType, name string, attributes Attributes, _ AlterOptions) error {
	return c.locked(func() error {
		old, err := c.authorized(AccessChange, kind, name)
		if err != nil {
			return err
		}
		return c.m.redefine(*old, old.Attributes, attributes)
	})
}

func (m *Manager) redefine(d definition, base, changes Attributes) (err error) {
	if d.Attributes, err = catalog.Apply(d.Type, base, changes); err != nil {
		return err
	}
	if d.Type == LocalQueue {
		if err := m.checkStreaming(streamq.Queue{Name: d.Name, StreamQ: d.Attributes["STREAMQ"]}); err != nil {
			return err
		}
	}
	d.Altered = m.now().UTC()
	if err := m.write(&store.Commit{Keys: []store.KeyChange{d.key()}}); err != nil {
		return err
	}
	m.install(&d)
	return m.awaitDurable()
}

// checkStreaming judges the configuration as it would be after one queue has changed.
func (m *Manager) checkStreaming(changed streamq.Queue) error {
	lookup := func(name string) (streamq.Queue, bool) {
		if name == changed.Name {
			return changed, true
		}
		if q := m.queues[name]; q != nil {
			return streamq.Queue{Name: name, StreamQ: q.streamQ}, true
		}
		return streamq.Queue{}, false
	}
	for _, name := range append([]string{changed.Name}, slices.Sorted(maps.Keys(m.sources))...) {
		source, _ := lookup(name)
		if err := streamq.Check(source, lookup); err != nil {
			return err
		}
	}
	return nil
}
