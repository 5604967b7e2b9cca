package mqcore

import (
	"context"
	"errors"
	"maps"
	"slices"

	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// cursor is where a handle's browsing has come to.
type cursor struct {
	// under is the message last browsed, and locked the one that the handle has locked.
	under, locked store.Place
	// showsLocked is set by ShowsLockedMessages.
	showsLocked bool
	// next is where Browse goes on.
	next position
	// passed holds the entries behind next that were unavailable when the cursor came
	// by. None of them is available while the queue's count of returns equals returns.
	passed  []store.Place
	returns uint64
	// seen holds the entries that were browsed as uncommitted puts, and that their
	// commit has put ahead of next.
	seen map[store.Place]bool
}

// Browse returns the next message after the one that the handle last browsed, and
// leaves it on the queue. It sees the puts of the connection's unit of work. A message
// that was taken or locked when the cursor passed it comes next once it is back.
// It fails as Get does.
func (q *Queue) Browse(ctx context.Context, o GetOptions) (*message.Record, error) {
	if err := q.checkBrowseOptions(&o); err != nil {
		return nil, err
	}
	var got found
	err := q.conn.locked(func() error {
		return q.await(ctx, o.Wait, func() (done bool, err error) {
			got, err = q.browseNext(&o)
			return got.exists(), err
		})
	})
	if err != nil && !errors.Is(err, ErrTooLong) {
		return nil, err
	}
	return got.shown, err
}

// Rewind makes the next Browse start from the front of the queue.
func (q *Queue) Rewind() {
	c := &q.cursor
	c.next, c.passed, c.seen = position{}, nil, nil
}

func (q *Queue) browseNext(o *GetOptions) (found, error) {
	// Marks keep such a browser from seeing a message twice, so it needs no position,
	// and finds a message wherever that loses its mark.
	byMarks := o.Unmarked && o.Mark != 0
	fromFront := o.First || o.UnderCursor || byMarks
	for {
		s := q.newSearch(o)
		s.notePassed = !o.UnderCursor && !byMarks
		var got found
		var err error
		if fromFront {
			got, err = s.first(position{})
		} else {
			got, err = q.afterCursor(&s)
		}
		if err == nil && !got.exists() && !o.UnderCursor {
			q.unlock()
		}
		if err != nil || !got.exists() {
			return found{}, s.orNoneUnderCursor(err)
		}
		if (o.Lock || o.Mark != 0) && s.stillAvailable(got) == nil {
			continue
		}
		if err := q.checkLockAndMarks(o, got.place); err != nil {
			return found{}, err
		}
		if o.First || byMarks && !o.UnderCursor {
			q.Rewind()
		}
		q.lastRead = got.place
		if got.tooLong {
			return got, ErrTooLong
		}
		if !o.UnderCursor {
			q.cursor.moveTo(got.place, s.passedBefore(got.place))
		}
		if got.place.Provisional() {
			q.conn.unit.own.browsedBy(q, got.place)
		}
		q.setLock(got.place, o.Lock)
		q.changeMarks(got.place, o.Mark, o.Unmark)
		return got, nil
	}
}

func (q *Queue) checkLockAndMarks(o *GetOptions, place store.Place) error {
	local := q.destination.queue
	if o.Lock {
		return local.checkLockable()
	}
	if o.Mark&MarkCooperative != 0 && local.marks.cooperative.has(place) {
		return message.Errorf(message.ReasonMsgMarkedBrowseCoOp,
			"MQGMO_MARK_BROWSE_CO_OP found a message on %s that has that mark already; add MQGMO_UNMARKED_BROWSE_MSG", q.name)
	}
	return nil
}

// afterCursor reads the first selected message that the cursor has yet to show.
func (q *Queue) afterCursor(s *search) (found, error) {
	got, err := q.firstReturned(*s)
	if err != nil || got.exists() {
		return got, err
	}
	for from := q.cursor.next; ; from.committed = got.place + 1 {
		got, err = s.first(from)
		if err != nil || !q.cursor.seen[got.place] {
			return got, err
		}
	}
}

// firstReturned reads the first selected message that has come back behind the cursor.
func (q *Queue) firstReturned(s search) (found, error) {
	c, local := &q.cursor, q.destination.queue
	returns := local.returns
	if returns == c.returns && !mostlyStale(len(c.passed), local.entries.Locked()+local.takenPuts+len(local.locks)) {
		return found{}, nil
	}
	c.passed = slices.DeleteFunc(c.passed, func(p store.Place) bool { return s.entriesOf(p).Entry(p) == nil })
	slices.Sort(c.passed)
	s.notePassed = false
	only := s.wanted.place
	for _, place := range slices.Clone(c.passed) {
		if only != 0 && only != place || s.available(place) == nil {
			continue
		}
		s.wanted.place = place
		got, err := s.firstOf(s.entriesOf(place), 0)
		if err != nil || got.exists() {
			return got, err
		}
		c.forget(place)
	}
	c.returns = returns
	return found{}, nil
}

// mostlyStale says when to sweep a list of places, of which only so many can be live.
// Sweeping no sooner keeps its cost constant for each place that is added.
func mostlyStale(listed, live int) bool { return listed > 2*live+64 }

func (c *cursor) moveTo(place store.Place, passed []store.Place) {
	c.under = place
	next := &c.next.committed
	if place.Provisional() {
		next = &c.next.own
	}
	if place < *next {
		c.forget(place)
		return
	}
	*next = place + 1
	c.passed = append(c.passed, slices.DeleteFunc(passed, func(p store.Place) bool { return c.seen[p] })...)
}

func (c *cursor) forget(place store.Place) {
	c.passed = slices.DeleteFunc(c.passed, func(p store.Place) bool { return p == place })
}

// renumber follows a browsed put to the place that its commit has given it.
func (q *Queue) renumber(from, to store.Place) {
	c := &q.cursor
	if c.under == from {
		c.under = to
	}
	if c.locked == from {
		q.dropLock()
		q.setLock(to, true)
	}
	if from < c.next.own {
		if c.seen == nil {
			c.seen = map[store.Place]bool{}
		}
		if entries := q.destination.queue.entries; mostlyStale(len(c.seen), entries.Ready()+entries.Locked()) {
			maps.DeleteFunc(c.seen, func(p store.Place, _ bool) bool { return entries.Entry(p) == nil })
		}
		c.seen[to] = true
	}
}
