package mqcore

import (
	"slices"

	"mqbridge/internal/store"
	"mqbridge/mqcore/message"
)

// DeleteOptions modify Delete.
type DeleteOptions struct {
	// Purge deletes a queue together with its messages.
	Purge bool
}

// Delete removes an object. A queue must not be open, have uncommitted messages
// or be drained by a sink.
func (c *Conn) Delete(kind ObjectType, name string, o DeleteOptions) error {
	if kind != LocalQueue {
		return message.Errorf(message.ReasonObjectTypeError, "an object of type %q cannot be deleted", kind)
	}
	return c.locked(func() error {
		m := c.m
		d, err := c.authorized(AccessDelete, kind, name)
		if err != nil {
			return err
		}
		q := m.queues[name]
		if err := q.checkUnclaimed(); err != nil {
			return err
		}
		if err := q.checkIdle(); err != nil {
			return err
		}
		if q.depth() > 0 && !o.Purge {
			return message.Errorf(message.ReasonQNotEmpty, "%s holds %d messages; get them, or add PURGE to discard them", name, q.depth())
		}
		err = m.write(&store.Commit{
			Clears: []store.QueueID{d.Entries},
			Keys:   []store.KeyChange{{Space: spaceObjects, Name: d.objectName().String(), Delete: true}},
		})
		if err != nil {
			return err
		}
		delete(m.objects, d.objectName())
		delete(m.queues, name)
		delete(m.sources, name)
		m.state.Forget(d.Entries)
		return m.awaitDurable()
	})
}

// Clear discards a queue's messages. The queue must not be open or have
// uncommitted messages, and no sink may have a batch of them in hand.
func (c *Conn) Clear(name string) error {
	return c.locked(func() error {
		m := c.m
		if _, err := c.authorized(AccessClear, LocalQueue, name); err != nil {
			return err
		}
		q := m.queues[name]
		if err := q.checkIdle(); err != nil {
			return err
		}
		if err := m.write(&store.Commit{Clears: []store.QueueID{q.entries.ID}}); err != nil {
			return err
		}
		for _, claim := range q.claims {
			claim.owed, claim.backlog = nil, 0
		}
		return m.awaitDurable()
	})
}

func (q *queue) checkIdle() error {
	if q.handles > 0 {
		return message.Errorf(message.ReasonObjectInUse, "%s is open; stop the applications that use it", q.name)
	}
	if q.uncommitted() > 0 {
		return message.Errorf(message.ReasonObjectInUse, "%s has uncommitted messages; try again when their units of work have ended", q.name)
	}
	if i := slices.IndexFunc(q.claims, func(c *Claim) bool { return c.held > 0 }); i >= 0 {
		return message.Errorf(message.ReasonObjectInUse,
			"sink %s has a batch from %s in hand; let it finish, or pause or reset it", q.claims[i].name, q.name)
	}
	return nil
}
