package mqcore

import (
	"slices"

	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// DeleteOptions modify Delete.
type DeleteOptions struct {
	// Purge deletes a queue together with its messages.
	Purge bool
}

// Delete removes an object that nothing is using. A subscription's managed queue
// goes with it, messages and all.
func (c *Conn) Delete(kind ObjectType, name string, o DeleteOptions) error {
	if kind == QMgr {
		return message.Errorf(message.ReasonObjectTypeError, "the queue manager cannot be deleted; remove its data folder")
	}
	return c.locked(func() error {
		d, err := c.authorized(AccessDelete, kind, name)
		if err == nil {
			err = c.delete(d, o)
		}
		if err != nil {
			return err
		}
		return c.m.awaitDurable()
	})
}

// delete is Delete without the wait for the sync.
func (c *Conn) delete(d *definition, o DeleteOptions) (err error) {
	m, doomed := c.m, []*definition{d}
	switch {
	case d.Type == Topic:
		err = m.checkTopicUnused(d)
	case d.Type == Subscription:
		doomed, err = m.subscriptionParts(d)
	case d.isQueue():
		err = m.checkDeletable(m.queues[d.Name], o)
	}
	if err != nil {
		return err
	}
	if err := m.remove(doomed...); err != nil {
		return err
	}
	c.raiseConfig(d, nil)
	return nil
}

func (m *Manager) checkDeletable(q *queue, o DeleteOptions) error {
	for _, s := range m.subscriptions {
		if s.queue == q.name && (s.qmgr == "" || s.qmgr == m.name) {
			return message.Errorf(message.ReasonObjectInUse, "%s is the destination of subscription %q; delete that first", q.name, s.name)
		}
	}
	if err := q.checkUnclaimed(); err != nil {
		return err
	}
	if err := q.checkIdle(); err != nil {
		return err
	}
	if q.entries != nil && q.depth() > 0 && !o.Purge {
		return message.Errorf(message.ReasonQNotEmpty, "%s holds %d messages; get them, or add PURGE to discard them", q.name, q.depth())
	}
	return nil
}

// remove deletes objects, and the messages of those that are queues, in one commit.
// Taking an object away never makes a name resolve to a queue of this queue
// manager that it did not before, so no streaming rule can break.
func (m *Manager) remove(definitions ...*definition) error {
	if commit := deletionOf(definitions); len(commit.Keys) > 0 {
		if err := m.write(&commit); err != nil {
			return err
		}
	}
	for _, d := range definitions {
		m.discard(d)
	}
	return nil
}

func deletionOf(definitions []*definition) (commit store.Commit) {
	for _, d := range definitions {
		if d.transient {
			continue
		}
		commit.Keys = append(commit.Keys, store.KeyChange{Space: d.space(), Name: d.objectName().String(), Delete: true})
		if d.Type == LocalQueue {
			commit.Clears = append(commit.Clears, d.Entries)
		}
	}
	return commit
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
	if q.entries != nil && q.uncommitted() > 0 {
		return message.Errorf(message.ReasonObjectInUse, "%s has uncommitted messages; try again when their units of work have ended", q.name)
	}
	if i := slices.IndexFunc(q.claims, func(c *Claim) bool { return c.held > 0 }); i >= 0 {
		return message.Errorf(message.ReasonObjectInUse,
			"sink %s has a batch from %s in hand; let it finish, or pause or reset it", q.claims[i].name, q.name)
	}
	return nil
}
