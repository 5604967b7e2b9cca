package store

import (
	"cmp"
	"iter"
	"slices"
)

// QueueID names a queue in commits. It is never reused, so a queue that is
// deleted and defined again starts empty.
type QueueID uint64

// Queue is the committed entries of one queue. A pointer to one of them is good
// until the queue next changes.
type Queue struct {
	ID QueueID

	// An entry that an open unit of work has got waits apart, so that no get
	// has to step over it. Only ready entries are indexed.
	ready, locked sorted[Entry]
	byExpiry      sorted[sortKey]
	// byID is built on first use: most queues are never searched.
	byID [idKinds]*sorted[sortKey]
}

// Ready counts the entries that are not locked.
func (q *Queue) Ready() int { return q.ready.len }

// Locked counts the entries that open units of work have got.
func (q *Queue) Locked() int { return q.locked.len }

// Entry returns the entry at a place, ready or locked, or nil.
func (q *Queue) Entry(p Place) *Entry {
	if e := q.ready.find(sortKey{place: p}); e != nil {
		return e
	}
	return q.locked.find(sortKey{place: p})
}

// ReadyAt returns the ready entry at a place, or nil.
func (q *Queue) ReadyAt(p Place) *Entry { return q.ready.find(sortKey{place: p}) }

// LockedFrom returns the locked entries at or after a place.
func (q *Queue) LockedFrom(p Place) iter.Seq[*Entry] { return q.locked.from(sortKey{place: p}) }

// From returns the ready entries at or after a place.
func (q *Queue) From(p Place) iter.Seq[*Entry] { return q.ready.from(sortKey{place: p}) }

// First returns the first ready entry at or after a place, or nil.
func (q *Queue) First(p Place) *Entry { return q.ready.ceiling(sortKey{place: p}) }

// FirstWithID is First among the entries whose id has the given hash.
func (q *Queue) FirstWithID(kind IDKind, hash uint32, p Place) *Entry {
	if q.byID[kind] == nil {
		q.buildIndex(kind)
	}
	if k := q.byID[kind].ceiling(sortKey{uint64(hash), p}); k != nil && k.group == uint64(hash) {
		return q.First(k.place)
	}
	return nil
}

func (q *Queue) buildIndex(kind IDKind) {
	keys := make([]sortKey, 0, q.ready.len)
	for e := range q.From(0) {
		if e.Hashes[kind] != 0 {
			keys = append(keys, sortKey{uint64(e.Hashes[kind]), e.Place})
		}
	}
	slices.SortFunc(keys, func(a, b sortKey) int {
		return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.place, b.place))
	})
	q.byID[kind] = &sorted[sortKey]{}
	for _, k := range keys {
		q.byID[kind].insert(k)
	}
}

// MayExpire reports whether any ready entry has an expiry.
func (q *Queue) MayExpire() bool { return q.byExpiry.len > 0 }

// Expired returns the ready entries whose time is up, earliest first.
func (q *Queue) Expired(nowMillis int64) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for k := range q.byExpiry.from(sortKey{}) {
			if int64(k.group) > nowMillis || !yield(q.First(k.place)) {
				return
			}
		}
	}
}

// Scan visits about limit entries, ready or locked, from a place on, and returns
// where to go on, or End. The queue may change between calls: no entry that
// stays on it is missed.
func (q *Queue) Scan(from Place, limit int, visit func(*Entry)) Place {
	next := End
	for e := range q.From(from) {
		if limit--; limit < 0 {
			next = e.Place
			break
		}
		visit(e)
	}
	for e := range q.LockedFrom(from) {
		if e.Place >= next {
			break
		}
		visit(e)
	}
	return next
}

// Lock sets a ready entry aside for a unit of work, and reports whether it was there.
func (q *Queue) Lock(p Place) bool {
	e, ok := q.removeReady(p)
	if ok {
		q.locked.insert(e)
	}
	return ok
}

// Unlock puts a locked entry back in its place.
func (q *Queue) Unlock(p Place) {
	if e, ok := q.locked.remove(sortKey{place: p}); ok {
		q.Insert(e)
	}
}

// put adds an entry, or replaces the one that it restates and returns that.
func (q *Queue) put(e Entry) (old Entry, restated bool) {
	if existing := q.Entry(e.Place); existing != nil {
		old, *existing = *existing, e
		return old, true
	}
	q.Insert(e)
	return old, false
}

func (q *Queue) remove(p Place) (Entry, bool) {
	if e, ok := q.locked.remove(sortKey{place: p}); ok {
		return e, true
	}
	return q.removeReady(p)
}

// clear empties a queue that has no locked entries, and returns what it held.
func (q *Queue) clear() iter.Seq[*Entry] {
	old := *q
	*q = Queue{ID: q.ID}
	return old.From(0)
}

// Insert adds a ready entry at a new place. A State's own queues gain entries only by Apply.
func (q *Queue) Insert(e Entry) {
	q.ready.insert(e)
	for index, k := range q.indexesOf(&e) {
		index.insert(k)
	}
}

func (q *Queue) removeReady(p Place) (Entry, bool) {
	e, ok := q.ready.remove(sortKey{place: p})
	if ok {
		for index, k := range q.indexesOf(&e) {
			index.remove(k)
		}
	}
	return e, ok
}

// indexesOf returns each index that lists an entry, with its key there.
func (q *Queue) indexesOf(e *Entry) iter.Seq2[*sorted[sortKey], sortKey] {
	return func(yield func(*sorted[sortKey], sortKey) bool) {
		if e.Expires != 0 && !yield(&q.byExpiry, sortKey{uint64(e.Expires), e.Place}) {
			return
		}
		for kind, index := range q.byID {
			if index != nil && e.Hashes[kind] != 0 && !yield(index, sortKey{uint64(e.Hashes[kind]), e.Place}) {
				return
			}
		}
	}
}
