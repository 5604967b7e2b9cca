package mqcore

import (
	"slices"

	"mqbridge/internal/storage/store"
)

// maxReconsidered bounds what an idle handle remembers of other getters' backouts.
const maxReconsidered = 256

// sieve is how far a handle has searched, so that a message that its selector
// rejects is read once, and one that is marked is stepped over once.
//
// New entries only arrive at the end of a lane, so a place for each lane says how
// far that is. Behind it only queue.offerAgain can make a difference: it returns an
// entry that may have been passed over, perhaps with another backout count.
type sieve struct {
	// The rest holds for searches for wanted that start at from or later.
	wanted match
	from   store.Place
	// unread is where each lane goes on. Of the entries before that, only those in
	// again, which is sorted, can be selected.
	unread [store.Lanes]store.Place
	again  []store.Place
}

// sieves are a handle's, for the two halves of a position.
type sieves struct{ committed, own sieve }

func (s *sieves) of(own bool) *sieve {
	if own {
		return &s.own
	}
	return &s.committed
}

// sieveFor returns the sieve that a search should use, or nil if it needs none.
func (q *Queue) sieveFor(wanted *match, own bool) *sieve {
	if wanted.place != 0 || q.selector == nil && !wanted.unmarked {
		return nil
	}
	if q.sieves == nil {
		local := q.destination.queue
		if local.sieves == nil {
			local.sieves = map[*sieves]struct{}{}
		}
		q.sieves = &sieves{}
		local.sieves[q.sieves] = struct{}{}
	}
	return q.sieves.of(own)
}

// next returns the first entry that is worth reading, or nil. It counts as rejected
// from now on, so that a backout while it is being read is not overlooked.
func (s *sieve) next(q *Queue, entries *store.Queue, from store.Place, wanted *match) *store.Entry {
	if *wanted != s.wanted || from < s.from {
		*s = sieve{wanted: *wanted}
	}
	s.from = from

	e := q.candidate(entries, from, wanted)
	for e != nil && e.Place < s.unread[e.Place.Lane()] {
		e = q.candidate(entries, s.unread[e.Place.Lane()], wanted)
	}
	for len(s.again) > 0 && (e == nil || s.again[0] < e.Place) {
		place := s.again[0]
		s.again = slices.Delete(s.again, 0, 1)
		if returned := q.candidate(entries, max(from, place), wanted); returned != nil && returned.Place == place {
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
