package mqcore

import (
	"slices"

	"mqbridge/internal/selector"
	"mqbridge/internal/store"
)

// maxReconsidered bounds what an idle handle remembers of other getters' backouts.
const maxReconsidered = 256

// sieve is a handle's selector, and how far it has been tried, so that a message
// that it rejects is read once.
//
// New entries only arrive at the end of a lane, so a place for each lane says how
// far that is. Behind it only a backout can make a difference: it returns an entry
// that may have been passed over, and changes the count that a selector can test.
type sieve struct {
	selector *selector.Selector
	// The rest holds for searches for wanted that start at from or later.
	wanted match
	from   store.Place
	// unread is where each lane goes on. Of the entries before that, only those in
	// again, which is sorted, can be selected.
	unread [store.Lanes]store.Place
	again  []store.Place
}

func (q *Queue) selectBy(wanted *selector.Selector) {
	if wanted == nil || !q.options.Input && !q.options.Browse {
		return
	}
	local := q.destination.queue
	if local.sieves == nil {
		local.sieves = map[*sieve]struct{}{}
	}
	q.sieve = &sieve{selector: wanted}
	local.sieves[q.sieve] = struct{}{}
}

// next returns the first entry that is worth reading, or nil. It counts as rejected
// from now on, so that a backout while it is being read is not overlooked.
func (s *sieve) next(m *Manager, q *queue, from store.Place, wanted *match) *store.Entry {
	if *wanted != s.wanted || from < s.from {
		*s = sieve{selector: s.selector, wanted: *wanted}
	}
	s.from = from

	e := m.candidate(q, from, wanted)
	for e != nil && e.Place < s.unread[e.Place.Lane()] {
		e = m.candidate(q, s.unread[e.Place.Lane()], wanted)
	}
	for len(s.again) > 0 && (e == nil || s.again[0] < e.Place) {
		place := s.again[0]
		s.again = slices.Delete(s.again, 0, 1)
		if returned := m.candidate(q, max(from, place), wanted); returned != nil && returned.Place == place {
			return returned
		}
	}
	if e != nil {
		s.unread[e.Place.Lane()] = e.Place + 1
	}
	return e
}

// reconsider has an entry read again.
func (s *sieve) reconsider(place store.Place) {
	at, known := slices.BinarySearch(s.again, place)
	if known || place >= s.unread[place.Lane()] {
		return
	}
	if s.again = slices.Insert(s.again, at, place); len(s.again) > maxReconsidered {
		for _, place := range s.again {
			s.unread[place.Lane()] = min(s.unread[place.Lane()], place)
		}
		s.again = s.again[:0]
	}
}
