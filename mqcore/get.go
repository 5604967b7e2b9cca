package mqcore

import (
	"context"
	"time"

	"mqbridge/internal/store"
	"mqbridge/mqcore/message"
)

// GetOptions modify a get or a browse. The zero value takes the next message at
// once, outside the unit of work.
type GetOptions struct {
	// Syncpoint makes the get part of the connection's unit of work.
	Syncpoint bool
	// Wait is how long to wait for a message.
	Wait time.Duration
	// MsgID and CorrelID, unless zero, select the messages that have them. The
	// first such search of a queue builds an index; none scans the queue.
	MsgID, CorrelID message.ID
	// GroupID, unless zero, selects the members of a group. It reads the messages
	// that the other options leave, until it finds one.
	GroupID message.ID
}

func (o *GetOptions) selective() bool {
	return !o.MsgID.IsZero() || !o.CorrelID.IsZero() || !o.GroupID.IsZero()
}

func (o *GetOptions) selects(r *message.Record) bool {
	return (o.MsgID.IsZero() || o.MsgID == r.MsgID) && (o.CorrelID.IsZero() || o.CorrelID == r.CorrelID) &&
		(o.GroupID.IsZero() || o.GroupID == r.GroupID)
}

// Get removes and returns the first message, by priority and then in the order
// of commit. With none it fails with the reason NoMsgAvailable, or with the
// context's error if that ends first.
func (q *Queue) Get(ctx context.Context, o GetOptions) (record *message.Record, err error) {
	if err := q.usable(q.options.Input, message.ReasonNotOpenForInput, "input"); err != nil {
		return nil, err
	}
	m, u := q.conn.m, &q.conn.single
	if o.Syncpoint {
		u = &q.conn.unit
	}
	err = q.conn.locked(func() error {
		if err := m.checkUnitLimit(u); err != nil {
			return err
		}
		err := q.await(ctx, o.Wait, func() (found bool, err error) {
			record, err = m.getNext(u, q.destination.queue, &o)
			return record != nil, err
		})
		if err != nil {
			return err
		}
		if record.Report&message.ReportCOD != 0 && !q.destination.queue.transmission {
			m.report(u, &record.Message, message.FeedbackCOD)
		}
		if o.Syncpoint {
			return nil
		}
		return m.commit(u)
	})
	if err != nil {
		return nil, err
	}
	return record, nil
}

// Browse returns the next message after the one that the handle last browsed,
// and leaves it on the queue. It fails as Get does.
func (q *Queue) Browse(ctx context.Context, o GetOptions) (record *message.Record, err error) {
	if err := q.usable(q.options.Browse, message.ReasonNotOpenForBrowse, "browsing"); err != nil {
		return nil, err
	}
	m := q.conn.m
	err = q.conn.locked(func() error {
		return q.await(ctx, o.Wait, func() (found bool, err error) {
			var place store.Place
			if record, place, err = m.search(q.destination.queue, q.cursor, &o); record != nil {
				q.cursor = place + 1
			}
			return record != nil, err
		})
	})
	return record, err
}

// Rewind makes the next Browse start from the front of the queue.
func (q *Queue) Rewind() { q.cursor = 0 }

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
func (m *Manager) getNext(u *unit, q *queue, o *GetOptions) (*message.Record, error) {
	if err := q.checkUnclaimed(); err != nil {
		return nil, err
	}
	if !o.selective() {
		// Taking it before it is read keeps competing getters off one another's messages.
		e := m.candidate(q, 0, o)
		if e == nil {
			return nil, nil
		}
		located := m.locate(e)
		u.take(q, e)
		records, err := m.readRecords(q, located)
		if err != nil {
			return nil, err
		}
		return records[0], nil
	}
	for from := store.Place(0); ; {
		record, place, err := m.search(q, from, o)
		if record == nil {
			return nil, err
		}
		if err := q.checkUnclaimed(); err != nil {
			return nil, err
		}
		if e := q.entries.First(place); e != nil && e.Place == place {
			record.BackoutCount = e.Backouts
			u.take(q, e)
			return record, nil
		}
		from = place + 1
	}
}

func (u *unit) take(q *queue, e *store.Entry) {
	ref := q.ref(e)
	q.entries.Lock(ref.Place)
	u.commit.Removals, u.gets = append(u.commit.Removals, ref), append(u.gets, q)
	u.counted++
}

// search reads the first selected message at or after a place, or returns nil.
// It lets go of the lock, so the message may be gone by the time it returns.
func (m *Manager) search(q *queue, from store.Place, o *GetOptions) (*message.Record, store.Place, error) {
	for e := m.candidate(q, from, o); e != nil; e = m.candidate(q, from, o) {
		place := e.Place
		records, err := m.readRecords(q, m.locate(e))
		if err != nil {
			return nil, 0, err
		}
		if o.selects(records[0]) {
			return records[0], place, nil
		}
		from = place + 1
	}
	return nil, 0, nil
}

// candidate returns the first entry at or after a place that a reader may have,
// and whose hashes fit the options.
func (m *Manager) candidate(q *queue, from store.Place, o *GetOptions) *store.Entry {
	msgHash, correlHash := store.HashID(&o.MsgID), store.HashID(&o.CorrelID)
	for {
		var e *store.Entry
		switch {
		case msgHash != 0:
			e = q.entries.FirstWithID(store.MsgID, msgHash, from)
		case correlHash != 0:
			e = q.entries.FirstWithID(store.CorrelID, correlHash, from)
		default:
			e = q.entries.First(from)
		}
		switch {
		case e == nil:
			return nil
		case e.Place.Seq() > m.visible:
			from = store.LaneStart(e.Place.Lane() + 1)
		case correlHash != 0 && e.Hashes[store.CorrelID] != correlHash, m.hasExpired(e):
			from = e.Place + 1
		default:
			return e
		}
	}
}
