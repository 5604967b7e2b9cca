package mqcore

import (
	"encoding/binary"
	"slices"

	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// A token is the run and then the place, as another run may use a place again.
const tokenRunBytes = len(store.Run{})

// Token names the message that the handle last got or browsed, or found too long.
// It is good on any handle on the queue, until the manager stops. Its last eight
// bytes, a persistent message's place, outlast a restart and are never reused:
// another bridge that drains this queue tells identical messages apart by them.
// The token of an uncommitted put is good only within its unit of work.
func (q *Queue) Token() (token [16]byte) {
	if q.lastRead != 0 {
		copy(token[:], q.conn.m.run[:])
		binary.BigEndian.PutUint64(token[tokenRunBytes:], uint64(q.lastRead))
	}
	return token
}

// placeOf returns the place that a token names, or End if it is not of this run.
func (m *Manager) placeOf(token [16]byte) store.Place {
	place := store.Place(binary.BigEndian.Uint64(token[tokenRunBytes:]))
	if store.Run(token[:tokenRunBytes]) != m.run || place == 0 {
		return store.End
	}
	return place
}

// match is what one get or browse asks for. A zero field asks for anything.
type match struct {
	msgID, correlID, groupID message.ID
	place                    store.Place
	unmarked                 bool
	// persistentOwn leaves out the connection's uncommitted puts that are not persistent.
	persistentOwn bool
}

func (w *match) selects(r *message.Record) bool {
	return (w.msgID.IsZero() || w.msgID == r.MsgID) && (w.correlID.IsZero() || w.correlID == r.CorrelID) &&
		(w.groupID.IsZero() || w.groupID == r.GroupID)
}

// position is where a search starts, among the committed entries and among the
// puts of the connection's own unit of work.
type position struct{ committed, own store.Place }

// search is one attempt of a get or a browse. Its methods let go of the lock to
// read, so what they find may be gone by the time they return.
type search struct {
	handle  *Queue
	options *GetOptions
	wanted  match
	form    PropertyForm
	// own holds the uncommitted puts that the call may have, or is nil.
	own *store.Queue
	// notePassed has passed list the entries that were stepped over because a unit of
	// work or another handle had them.
	notePassed bool
	passed     []store.Place
}

// found is a message that a search has read.
type found struct {
	place store.Place
	// shown is the stored message in the form that was asked for.
	stored, shown *message.Record
	tooLong       bool
}

func (f *found) exists() bool { return f.stored != nil }

func (q *Queue) newSearch(o *GetOptions) search {
	s := search{handle: q, options: o, form: q.propertyForm(o.Properties)}
	s.own = q.conn.unit.ownPutsOn(q.conn.m, q.destination.queue)
	s.wanted = match{msgID: o.MsgID, correlID: o.CorrelID, groupID: o.GroupID, unmarked: o.Unmarked}
	switch {
	case o.UnderCursor && q.cursor.under == 0:
		s.wanted = match{place: store.End}
	case o.UnderCursor:
		s.wanted = match{place: q.cursor.under, unmarked: o.Unmarked}
	case o.MsgToken != [16]byte{}:
		s.wanted.place = q.conn.m.placeOf(o.MsgToken)
	}
	return s
}

// first reads the first selected message at or after a position.
func (s *search) first(from position) (found, error) {
	got, err := s.firstOf(s.handle.destination.queue.entries, from.committed)
	if err != nil || s.own == nil {
		return got, err
	}
	own, err := s.firstOf(s.own, from.own)
	if err != nil || own.exists() && (!got.exists() || own.place < got.place) {
		return own, err
	}
	return got, nil
}

func (s *search) firstOf(entries *store.Queue, from store.Place) (found, error) {
	q, m := s.handle, s.handle.conn.m
	sieve := q.sieveFor(&s.wanted, entries == s.own)
	for noted := from; m.stopped == nil; {
		var e *store.Entry
		if sieve != nil {
			e = sieve.next(q, entries, from, &s.wanted)
		} else {
			e = q.candidate(entries, from, &s.wanted)
		}
		if e == nil {
			break
		}
		if sieve == nil {
			from = e.Place + 1
		}
		if s.skips(e) {
			continue
		}
		if s.notePassed && e.Place > noted {
			s.noteUnavailable(entries, noted, e.Place)
			noted = e.Place
		}
		located := m.locate(e)
		var got found
		err := q.admit(located.size())
		if err == nil {
			got, err = s.read(&located)
		}
		if err == nil && !got.exists() {
			continue
		}
		if sieve != nil {
			sieve.reconsider(located.Place) // The caller may leave it on the queue.
		}
		return got, err
	}
	return found{}, m.stopped
}

// skips reports whether an entry is ruled out without being read.
func (s *search) skips(e *store.Entry) bool {
	return s.wanted.unmarked && s.handle.seesMarkOn(e.Place)
}

// read returns an entry's message, if that is selected.
func (s *search) read(located *stored) (got found, err error) {
	q, m := s.handle, s.handle.conn.m
	now := m.now()
	err = m.reading(func() error {
		record, err := m.readRecord(q.destination.queue.name, located, now)
		if err != nil || !s.wanted.selects(record) || q.selector != nil && !q.selector.Matches(record) {
			return err
		}
		if s.wanted.persistentOwn && located.Place.Provisional() && record.Persistence != message.Persistent {
			return nil
		}
		got = found{place: located.Place, stored: record, shown: s.form.apply(record)}
		got.tooLong = !s.options.accepts(got.shown)
		return nil
	})
	return got, err
}

// entriesOf returns those among which a place belongs.
func (s *search) entriesOf(place store.Place) *store.Queue {
	switch {
	case !place.Provisional():
		return s.handle.destination.queue.entries
	case s.own == nil:
		return &store.Queue{}
	}
	return s.own
}

// available returns the entry at a place, if the handle may have it.
func (s *search) available(place store.Place) *store.Entry {
	return s.handle.candidate(s.entriesOf(place), 0, &match{place: place})
}

// stillAvailable returns the entry of a message, or nil if another handle has taken,
// locked or marked it while it was being read, or has even taken it and backed it out.
func (s *search) stillAvailable(got found) *store.Entry {
	e := s.available(got.place)
	if e == nil || e.Backouts != got.stored.BackoutCount || s.skips(e) {
		return nil
	}
	return e
}

// orNoneUnderCursor is the outcome of a search that has found nothing.
func (s *search) orNoneUnderCursor(err error) error {
	if err != nil || !s.options.UnderCursor {
		return err
	}
	return message.Errorf(message.ReasonNoMsgUnderCursor,
		"there is no message under the browse cursor on %s; browse for one first", s.handle.name)
}

// noteUnavailable adds to passed the entries from one place up to another that a unit
// of work has got, or another handle has locked.
func (s *search) noteUnavailable(entries *store.Queue, from, to store.Place) {
	for e := range entries.LockedFrom(from) {
		if e.Place >= to {
			break
		}
		s.passed = append(s.passed, e.Place)
	}
	for place, locker := range s.handle.destination.queue.locks {
		if locker != s.handle && from <= place && place < to && entries.ReadyAt(place) != nil {
			s.passed = append(s.passed, place)
		}
	}
}

// passedBefore returns those of the passed entries that a cursor leaves behind on moving to a place.
func (s *search) passedBefore(place store.Place) []store.Place {
	return slices.DeleteFunc(s.passed, func(p store.Place) bool { return p >= place || p.Provisional() != place.Provisional() })
}

// hashOf hashes a copy, since what is hashed moves to the heap, and most gets name no id.
func hashOf(id *message.ID) uint32 {
	if id.IsZero() {
		return 0
	}
	hashed := *id
	return store.HashID(&hashed)
}

// candidate returns the first entry at or after a place that the handle may have,
// and whose place and hashes fit what is wanted.
func (q *Queue) candidate(entries *store.Queue, from store.Place, wanted *match) *store.Entry {
	m, local := q.conn.m, q.destination.queue
	msgHash, correlHash := hashOf(&wanted.msgID), hashOf(&wanted.correlID)
	for {
		var e *store.Entry
		switch {
		case wanted.place != 0:
			if wanted.place >= from {
				e = entries.ReadyAt(wanted.place)
			}
		case msgHash != 0:
			e = entries.FirstWithID(store.MsgID, msgHash, from)
		case correlHash != 0:
			e = entries.FirstWithID(store.CorrelID, correlHash, from)
		default:
			e = entries.First(from)
		}
		if e == nil {
			return nil
		}
		switch locker := local.locks[e.Place]; {
		case e.Place.Seq() > m.visible && !e.Place.Provisional():
			from = store.LaneStart(e.Place.Lane() + 1)
		case correlHash != 0 && e.Hashes[store.CorrelID] != correlHash:
			from = e.Place + 1
		case locker == q, locker == nil && !m.hasExpired(e):
			return e
		default:
			from = e.Place + 1
		}
	}
}
