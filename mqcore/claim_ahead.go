package mqcore

import (
	"mqbridge/internal/store"
	"mqbridge/mqcore/message"
)

// readAhead is messages that a claim has read and not taken, and the entries that they were.
type readAhead struct {
	entries []stored
	records []*message.Record
}

// ReadAhead reads what the next Take will probably return, so that a sink need
// not wait for that. It holds nothing and changes no progress: Take chooses
// afresh, and returns these same records only where it makes the same choice.
// The caller must not change them. A failed read stops the manager, which reports it.
func (c *Claim) ReadAhead(maxMessages, maxBytes int) []*message.Record {
	m := c.m
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stopped != nil || c.removed || len(c.owed) > c.held {
		return nil
	}
	entries := make([]stored, 0, max(0, min(maxMessages, MaxTake, c.backlog)))
	for e := range c.unpassed {
		located := m.locate(e)
		// The time that a message has left is reckoned as it is read, so it cannot be read early.
		if maxBytes -= located.size(); maxBytes < 0 || len(entries) == cap(entries) || e.Expires != 0 {
			break
		}
		entries = append(entries, located)
	}
	if len(entries) == 0 {
		return nil
	}
	records, err := m.readRecords(c.queue, entries...)
	if err != nil {
		return nil
	}
	c.ahead = readAhead{entries, records}
	return records
}

// unpassed yields the visible entries that the claim has never taken, in queue order.
func (c *Claim) unpassed(yield func(*store.Entry) bool) {
	for lane := range store.Lanes {
		for e := range c.queue.entries.From(store.LaneStart(lane) + store.Place(c.passed[lane]) + 1) {
			if e.Place.Lane() != lane || e.Place.Seq() > c.m.visible {
				break
			}
			if !yield(e) {
				return
			}
		}
	}
}

// read returns a batch's records, and uses up what was read ahead.
func (c *Claim) read(batch []stored) ([]*message.Record, error) {
	ahead, n := c.ahead, 0
	c.ahead = readAhead{}
	for n < min(len(batch), len(ahead.entries)) && batch[n].Entry == ahead.entries[n].Entry {
		n++
	}
	switch n {
	case 0:
		return c.m.readRecords(c.queue, batch...)
	case len(batch):
		return ahead.records[:n:n], nil
	}
	rest, err := c.m.readRecords(c.queue, batch[n:]...)
	if err != nil {
		return nil, err
	}
	return append(ahead.records[:n:n], rest...), nil
}
