package mqcore

import (
	"slices"

	"mqbridge/internal/storage/store"
)

// SetMaxBacklog makes the claim best-effort: the commit that takes its backlog
// past the limit makes it skip its oldest messages, so that it cannot fill its
// queue. The limit is stored, and 0 lifts it.
func (c *Claim) SetMaxBacklog(limit int) error {
	m := c.m
	m.mu.Lock()
	defer m.mu.Unlock()
	was := c.maxBacklog
	if c.maxBacklog = max(limit, 0); c.maxBacklog == was {
		return m.stopped
	}
	if err := m.write(&store.Commit{Keys: []store.KeyChange{c.key()}}); err != nil {
		c.maxBacklog = was
		return err
	}
	m.skipOverflow(c.queue)
	return m.awaitDurable()
}

// skipOverflow brings a queue's best-effort claims back within their limits.
//
// It journals the messages that leave, but not the claims' progress, which would
// cost each put far more. storeOverflow does that soon after. A crash in between
// loses some of the count, and the claim skips the same messages again.
func (m *Manager) skipOverflow(q *queue) {
	for _, c := range q.claims {
		if c.maxBacklog == 0 || c.backlog <= c.maxBacklog {
			continue
		}
		before, commit := c.progress, store.Commit{}
		for c.backlog > c.maxBacklog {
			skipped := c.skipOldest()
			if skipped == nil {
				break
			}
			c.backlog--
			c.overflowed++
			q.removeIfSettled(skipped, &commit)
		}
		if m.write(&commit) != nil {
			c.progress = before
			return
		}
		c.unstored = true
	}
}

// skipOldest gives up the oldest entry that the claim needs and does not hold.
func (c *Claim) skipOldest() *store.Entry {
	if len(c.owed) > c.held {
		place := c.owed[c.held]
		if c.held == 0 {
			c.owed = c.owed[1:]
		} else {
			c.owed = slices.Delete(slices.Clone(c.owed), c.held, c.held+1)
		}
		return c.queue.entries.Entry(place)
	}
	e := oldestAfter(c.queue, &c.passed)
	if e != nil {
		c.passed[e.Place.Lane()] = e.Place.Seq()
	}
	return e
}

func (m *Manager) storeOverflow() {
	for _, c := range m.claims {
		if c.unstored {
			c.unstored = m.write(&store.Commit{Keys: []store.KeyChange{c.key()}}) != nil
		}
	}
}
