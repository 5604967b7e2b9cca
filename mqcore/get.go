package mqcore

import (
	"context"
	"errors"

	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// Get removes and returns the first message, by priority and then in the order
// of commit. With none it fails with the reason NoMsgAvailable, or with the
// context's error if that ends first.
func (q *Queue) Get(ctx context.Context, o GetOptions) (*message.Record, error) {
	if err := q.checkGetOptions(&o); err != nil {
		return nil, err
	}
	var got found
	m := q.conn.m
	err := q.conn.locked(func() error {
		if err := m.checkUnitLimit(q.conn.unitFor(o.Syncpoint)); err != nil {
			return err
		}
		m.awaitReserve()
		var u *unit
		err := q.await(ctx, o.Wait, func() (done bool, err error) {
			got, u, err = q.getNext(&o)
			return got.exists(), err
		})
		if err != nil {
			return err
		}
		m.censuses.noteGet(q.destination.queue, got)
		if got.stored.Report&message.ReportCOD != 0 && !q.destination.queue.transmission {
			m.report(u, &got.stored.Message, message.FeedbackCOD)
		}
		switch {
		case u != &q.conn.unit:
			m.awaitReserve()
			return m.commit(u)
		case o.Batch:
			return nil
		}
		return m.flushDeliveries(u)
	})
	if err == nil {
		q.lastGot, q.hasGot = got.stored.Descriptor, true
	} else if !errors.Is(err, message.ReasonTruncatedMsgFailed) {
		return nil, err
	}
	return got.shown, err
}

func (c *Conn) unitFor(syncpoint bool) *unit {
	if syncpoint {
		return &c.unit
	}
	return &c.single
}

// getNext adds the first selected message to a unit of work, if there is one.
func (q *Queue) getNext(o *GetOptions) (found, *unit, error) {
	m, local := q.conn.m, q.destination.queue
	if err := local.checkUnclaimed(); err != nil {
		return found{}, nil, err
	}
	s := q.newSearch(o)
	if !o.Syncpoint && !o.SyncpointIfPersistent {
		s.own = nil // What is got outside the unit of work could not be backed out with its put.
	}
	s.wanted.persistentOwn = s.own != nil && !o.Syncpoint
	if q.selector != nil || s.wanted != (match{}) || s.own != nil || o.SyncpointIfPersistent {
		return q.readThenTake(&s)
	}
	e := q.candidate(local.entries, 0, &s.wanted)
	if e == nil {
		return found{}, nil, nil
	}
	located := m.locate(e)
	if !o.fits(located.size() + located.route.maxGrowth() + s.form.maxGrowth()) {
		return q.readThenTake(&s)
	}
	if err := q.admit(located.size()); err != nil {
		return found{}, nil, err
	}
	// Taking it before it is read keeps competing getters off one another's messages.
	u := q.conn.unitFor(o.Syncpoint)
	if err := q.take(u, e); err != nil {
		return found{}, nil, err
	}
	got, err := s.read(&located)
	return got, u, err
}

// readThenTake is getNext for a get that depends on what the message holds.
func (q *Queue) readThenTake(s *search) (found, *unit, error) {
	o := s.options
	for {
		got, err := s.first(position{})
		if err != nil || !got.exists() {
			return found{}, nil, s.orNoneUnderCursor(err)
		}
		q.conn.m.awaitReserve()
		if err := q.destination.queue.checkUnclaimed(); err != nil {
			return found{}, nil, err
		}
		e := s.stillAvailable(got)
		if e == nil {
			continue
		}
		if got.tooLong {
			q.lastRead = got.place
			return got, nil, ErrTooLong
		}
		u := q.conn.unitFor(o.Syncpoint || o.SyncpointIfPersistent && got.stored.Persistence == message.Persistent)
		if err := q.conn.m.checkUnitLimit(u); err != nil {
			return found{}, nil, err
		}
		if err := q.take(u, e); err != nil {
			return found{}, nil, err
		}
		return got, u, nil
	}
}

// take adds the get of an entry to a unit of work.
func (q *Queue) take(u *unit, e *store.Entry) error {
	local := q.destination.queue
	ref := local.ref(e)
	if ref.Place.Provisional() {
		u.own.take(local, ref.Place)
	} else {
		if u == &q.conn.unit {
			if err := q.conn.m.recordDelivery(u, ref, e.Backouts+1); err != nil {
				return err
			}
		}
		local.entries.Lock(ref.Place)
		u.commit.Removals, u.gets = append(u.commit.Removals, ref), append(u.gets, local)
	}
	u.counted++
	q.lastRead = ref.Place
	local.marks.clear(ref.Place)
	if q.cursor.locked == ref.Place {
		q.dropLock()
	}
	return nil
}
