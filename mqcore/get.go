package mqcore

import (
	"context"
	"encoding/binary"
	"errors"
	"time"

	"mqbridge/internal/store"
	"mqbridge/mqcore/message"
)

// GetOptions modify a get or a browse. The zero value takes the next message at
// once, outside the unit of work.
type GetOptions struct {
	// Syncpoint makes the get part of the connection's unit of work.
	Syncpoint bool
	// SyncpointIfPersistent does so only if the message is persistent.
	SyncpointIfPersistent bool
	// Wait is how long to wait for a message.
	Wait time.Duration
	// MsgID and CorrelID, unless zero, select the messages that have them. The
	// first such search of a queue builds an index; none scans the queue.
	MsgID, CorrelID message.ID
	// GroupID, unless zero, selects the members of a group. It reads the messages
	// that the other options leave, until it finds one.
	GroupID message.ID
	// MsgToken, unless zero, selects the message that Queue.Token named.
	MsgToken [16]byte
	// MaxLength, if set, bounds the Body. A longer message is returned together with
	// ErrTooLong. It stays on the queue, and the browse cursor stays before it.
	MaxLength *int
}

// ErrTooLong comes with a message that is over GetOptions.MaxLength.
var ErrTooLong = message.Errorf(message.ReasonTruncatedMsgFailed, "the message is longer than was asked for; ask again with more room")

func (o *GetOptions) match() match { return match{o.MsgID, o.CorrelID, o.GroupID, o.MsgToken} }

func (o *GetOptions) fits(length int) bool { return o.MaxLength == nil || length <= *o.MaxLength }

// Get removes and returns the first message, by priority and then in the order
// of commit. With none it fails with the reason NoMsgAvailable, or with the
// context's error if that ends first.
func (q *Queue) Get(ctx context.Context, o GetOptions) (record *message.Record, err error) {
	if err := q.usable(q.options.Input, message.ReasonNotOpenForInput, "input"); err != nil {
		return nil, err
	}
	m := q.conn.m
	err = q.conn.locked(func() error {
		if err := m.checkUnitLimit(q.conn.unitFor(o.Syncpoint)); err != nil {
			return err
		}
		var u *unit
		err := q.await(ctx, o.Wait, func() (found bool, err error) {
			record, u, err = q.getNext(&o)
			return record != nil, err
		})
		if err != nil {
			return err
		}
		if record.Report&message.ReportCOD != 0 && !q.destination.queue.transmission {
			m.report(u, &record.Message, message.FeedbackCOD)
		}
		if u == &q.conn.unit {
			return nil
		}
		return m.commit(u)
	})
	if err == nil {
		q.lastGot, q.hasGot = record.Descriptor, true
	} else if !errors.Is(err, message.ReasonTruncatedMsgFailed) {
		return nil, err
	}
	return record, err
}

func (c *Conn) unitFor(syncpoint bool) *unit {
	if syncpoint {
		return &c.unit
	}
	return &c.single
}

// Browse returns the next message after the one that the handle last browsed,
// and leaves it on the queue. It fails as Get does.
func (q *Queue) Browse(ctx context.Context, o GetOptions) (record *message.Record, err error) {
	if err := q.usable(q.options.Browse, message.ReasonNotOpenForBrowse, "browsing"); err != nil {
		return nil, err
	}
	err = q.conn.locked(func() error {
		return q.await(ctx, o.Wait, func() (found bool, err error) {
			var place store.Place
			if record, place, err = q.search(q.cursor, o.match()); record == nil {
				return false, err
			}
			if q.lastRead = place; !o.fits(len(record.Body)) {
				return true, ErrTooLong
			}
			q.cursor = place + 1
			return true, nil
		})
	})
	return record, err
}

// Rewind makes the next Browse start from the front of the queue.
func (q *Queue) Rewind() { q.cursor = 0 }

// Token names the message that the handle last got or browsed, or found too long.
// It is good on any handle on the queue, until the manager stops. Its last eight
// bytes, a persistent message's place, outlast a restart and are never reused:
// another bridge that drains this queue tells identical messages apart by them.
func (q *Queue) Token() (token [16]byte) {
	if q.lastRead != 0 {
		copy(token[:], q.conn.m.run[:])
		binary.BigEndian.PutUint64(token[tokenRunBytes:], uint64(q.lastRead))
	}
	return token
}

// Notify sends to wake once, without blocking, at the next change that could give
// the handle a message or an error. So that one goroutine can wait on many handles,
// call it with a buffered channel before each Get or Browse that does not wait.
func (q *Queue) Notify(wake chan<- struct{}) {
	err := q.conn.locked(func() error {
		if err := q.usable(q.options.Input || q.options.Browse, message.ReasonNotOpenForInput, "input"); err != nil {
			return err
		}
		local := q.destination.queue
		if local.notified == nil {
			local.notified = map[*Queue]struct{}{}
		}
		q.wake, local.notified[q] = wake, struct{}{}
		return nil
	})
	if err != nil {
		signal(wake)
	}
}

// await tries until it finds a message, looking again at each change to the queue.
func (q *Queue) await(ctx context.Context, wait time.Duration, try func() (bool, error)) error {
	m, local := q.conn.m, q.destination.queue
	var timeout <-chan time.Time
	for {
		// An attempt lets go of the lock to read, so the watch starts before it.
		var changed <-chan struct{}
		if wait > 0 {
			changed = local.watch()
		}
		if err := m.expire(local); err != nil {
			return err
		}
		if err := q.checkGet(); err != nil {
			return q.conn.noteFault(err, q.name)
		}
		if found, err := try(); found || err != nil {
			return err
		}
		if err := q.admit(0); err != nil {
			return err
		}
		if wait > 0 && timeout == nil {
			timeout = time.After(wait)
		}
		if wait <= 0 || !m.waitFor(ctx, changed, timeout) {
			if err := ctx.Err(); err != nil {
				return err
			}
			return message.Errorf(message.ReasonNoMsgAvailable, "no message is available on %s", q.name)
		}
	}
}

func (q *Queue) checkGet() error {
	if err := q.current(); err != nil {
		return err
	}
	for _, hop := range q.destination.path() {
		if hop.getInhibited {
			return message.Errorf(message.ReasonGetInhibited, "%s is GET(DISABLED); enable it with ALTER", hop.name)
		}
	}
	return nil
}

// waitFor waits without the lock, and reports whether to look again.
func (m *Manager) waitFor(ctx context.Context, changed <-chan struct{}, timeout <-chan time.Time) (again bool) {
	m.unlocked(func() {
		select {
		case <-changed:
			again = ctx.Err() == nil
		case <-m.done:
			again = true
		case <-ctx.Done():
		case <-timeout:
		}
	})
	return again
}

// getNext adds the first selected message to a unit of work, or returns nil.
func (q *Queue) getNext(o *GetOptions) (*message.Record, *unit, error) {
	m, local := q.conn.m, q.destination.queue
	if err := local.checkUnclaimed(); err != nil {
		return nil, nil, err
	}
	if q.sieve != nil || o.match() != (match{}) || o.SyncpointIfPersistent {
		return q.readThenTake(o)
	}
	e := m.candidate(local, 0, &match{})
	if e == nil {
		return nil, nil, nil
	}
	located := m.locate(e)
	if !o.fits(located.size() + located.route.maxGrowth()) {
		return q.readThenTake(o)
	}
	if err := q.admit(located.size()); err != nil {
		return nil, nil, err
	}
	// Taking it before it is read keeps competing getters off one another's messages.
	u := q.conn.unitFor(o.Syncpoint)
	u.take(local, e)
	records, err := m.readRecords(local, located)
	if err != nil {
		return nil, nil, err
	}
	q.lastRead = located.Place
	return records[0], u, nil
}

// readThenTake is getNext for a get that depends on what the message holds.
func (q *Queue) readThenTake(o *GetOptions) (*message.Record, *unit, error) {
	local := q.destination.queue
	for {
		record, place, err := q.search(0, o.match())
		if record == nil {
			return nil, nil, err
		}
		if err := local.checkUnclaimed(); err != nil {
			return nil, nil, err
		}
		// While it was read another getter may have taken it, and even backed it out.
		e := local.ready(place)
		if e == nil || e.Backouts != record.BackoutCount {
			continue
		}
		if q.lastRead = place; !o.fits(len(record.Body)) {
			return record, nil, ErrTooLong
		}
		u := q.conn.unitFor(o.Syncpoint || o.SyncpointIfPersistent && record.Persistence == message.Persistent)
		if err := q.conn.m.checkUnitLimit(u); err != nil {
			return nil, nil, err
		}
		u.take(local, e)
		return record, u, nil
	}
}

func (u *unit) take(q *queue, e *store.Entry) {
	ref := q.ref(e)
	q.entries.Lock(ref.Place)
	u.commit.Removals, u.gets = append(u.commit.Removals, ref), append(u.gets, q)
	u.counted++
}
