package mqcore

import (
	"context"
	"slices"

	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// How far a tail may fall behind before it misses messages. It keeps their
// content in the journal, not in memory.
const (
	maxTailMessages = 4096
	maxTailBytes    = 64 << 20
)

// Tail watches the messages that arrive on a queue, without taking or delaying any.
type Tail struct {
	handle *Queue
	// pending holds a reference to the content and the route of each entry.
	pending []tailed
	bytes   int
	missed  uint64
}

type tailed struct {
	store.Entry
	bytes int
}

// Tail opens a queue for browsing, and shows each message that is committed from
// now on, even if it is got at once.
func (c *Conn) Tail(name string) (tail *Tail, err error) {
	err = c.locked(func() error {
		var to destination
		options := OpenOptions{Browse: true}
		if err := c.checkHandleLimit(); err != nil {
			return err
		}
		if err := c.find(&to, name, options); err != nil {
			return err
		}
		if to.queue.entries == nil {
			return message.Errorf(message.ReasonQTypeError, "%s is a model queue, on which nothing arrives", name)
		}
		tail = &Tail{handle: c.newHandle(name, to, options)}
		to.queue.tails = append(to.queue.tails, tail)
		return nil
	})
	return tail, err
}

// Next waits for the next message. It also returns how many before it were missed
// because the caller was too slow.
func (t *Tail) Next(ctx context.Context) (record *message.Record, missed uint64, err error) {
	if err := t.handle.usable(true, 0, ""); err != nil {
		return nil, 0, err
	}
	m, q := t.handle.conn.m, t.handle.destination.queue
	err = t.handle.conn.locked(func() error {
		for {
			if m.stopped != nil {
				return m.stopped
			}
			if err := t.handle.checkGet(); err != nil {
				return err
			}
			if len(t.pending) > 0 && t.pending[0].Place.Seq() <= m.visible {
				break
			}
			if !m.waitFor(ctx, q.watch(), nil) {
				return ctx.Err()
			}
		}
		located := m.locate(&t.pending[0].Entry)
		missed, t.missed = t.missed, 0
		t.dropFirst(m)
		records, err := m.readRecords(q, located)
		if err == nil {
			record = records[0]
		}
		return err
	})
	return record, missed, err
}

// Close stops watching.
func (t *Tail) Close() error { return t.handle.Close() }

func (t *Tail) arrived(m *Manager, e *store.Entry) {
	located := m.locate(e)
	m.state.Contents.Retain(e.Content)
	m.state.Routes.Add(string(located.route))
	t.pending, t.bytes = append(t.pending, tailed{*e, located.size()}), t.bytes+located.size()
	for len(t.pending) > maxTailMessages || t.bytes > maxTailBytes && len(t.pending) > 1 {
		t.dropFirst(m)
		t.missed++
	}
}

func (t *Tail) dropFirst(m *Manager) {
	first := t.pending[0]
	m.state.Contents.Release(first.Content)
	m.state.Routes.Release(first.Route)
	t.pending, t.bytes = t.pending[1:], t.bytes-first.bytes
}

// endTail ends the tail, if any, that a handle serves.
func (q *queue) endTail(m *Manager, handle *Queue) {
	q.tails = slices.DeleteFunc(q.tails, func(t *Tail) bool {
		for t.handle == handle && len(t.pending) > 0 {
			t.dropFirst(m)
		}
		return t.handle == handle
	})
}
