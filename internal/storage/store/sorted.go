package store

import (
	"iter"
	"slices"
)

// pageSize entries fill 4 KiB, which the allocator does not round up.
const pageSize = 102

// sortKey orders by group, and by place within a group.
type sortKey struct {
	group uint64
	place Place
}

func (k sortKey) key() sortKey { return k }

func (k sortKey) less(other sortKey) bool {
	return k.group < other.group || k.group == other.group && k.place < other.place
}

// sorted is an ordered set kept in small pages: a B-tree of two levels. Items
// hold no pointers, so millions of them cost the garbage collector next to
// nothing. Adding at the end and removing from the front move no memory.
type sorted[T interface{ key() sortKey }] struct {
	pages []page[T]
	len   int
}

// A page is never empty, and last is the key of its last item.
type page[T any] struct {
	last  sortKey
	items []T
}

// seek finds the first item at or after a key. Past the end, p is len(s.pages).
func (s *sorted[T]) seek(k sortKey) (p, i int) {
	for high := len(s.pages); p < high; {
		if middle := (p + high) / 2; s.pages[middle].last.less(k) {
			p = middle + 1
		} else {
			high = middle
		}
	}
	if p == len(s.pages) {
		return p, 0
	}
	items := s.pages[p].items
	if !items[0].key().less(k) {
		return p, 0
	}
	for high := len(items); i < high; {
		if middle := (i + high) / 2; items[middle].key().less(k) {
			i = middle + 1
		} else {
			high = middle
		}
	}
	return p, i
}

// ceiling returns the first item at or after a key, or nil. Like every pointer
// into the set, it is good until the next insert or remove.
func (s *sorted[T]) ceiling(k sortKey) *T {
	if p, i := s.seek(k); p < len(s.pages) {
		return &s.pages[p].items[i]
	}
	return nil
}

func (s *sorted[T]) find(k sortKey) *T {
	if item := s.ceiling(k); item != nil && (*item).key() == k {
		return item
	}
	return nil
}

// from returns the items at or after a key. The set must not change meanwhile.
func (s *sorted[T]) from(k sortKey) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for p, i := s.seek(k); p < len(s.pages); p, i = p+1, 0 {
			for items := s.pages[p].items; i < len(items); i++ {
				if !yield(&items[i]) {
					return
				}
			}
		}
	}
}

// insert adds an item whose key is not in the set.
func (s *sorted[T]) insert(item T) {
	k := item.key()
	s.len++
	p, i := s.seek(k)
	if i == 0 && p > 0 && len(s.pages[p-1].items) < pageSize {
		previous := &s.pages[p-1]
		previous.items, previous.last = append(previous.items, item), k
		return
	}
	if i == 0 && (p == len(s.pages) || len(s.pages[p].items) == pageSize) {
		// The only page of a set starts small, as most queues stay shallow.
		capacity := min(pageSize, 4+pageSize*len(s.pages))
		s.pages = slices.Insert(s.pages, p, page[T]{k, append(make([]T, 0, capacity), item)})
		return
	}
	if full := s.pages[p]; len(full.items) == pageSize {
		const half = pageSize / 2
		upper := append(make([]T, 0, pageSize), full.items[half:]...)
		s.pages[p] = page[T]{full.items[half-1].key(), full.items[:half]}
		s.pages = slices.Insert(s.pages, p+1, page[T]{full.last, upper})
		if i >= half {
			p, i = p+1, i-half
		}
	}
	s.pages[p].items = slices.Insert(s.pages[p].items, i, item)
}

func (s *sorted[T]) remove(k sortKey) (item T, found bool) {
	p, i := s.seek(k)
	if p == len(s.pages) || s.pages[p].items[i].key() != k {
		return item, false
	}
	s.len--
	current := &s.pages[p]
	item = current.items[i]
	if i == 0 {
		current.items = current.items[1:]
	} else {
		current.items = slices.Delete(current.items, i, i+1)
	}
	if len(current.items) == 0 {
		s.dropPage(p)
		return item, true
	}
	current.last = current.items[len(current.items)-1].key()
	// Scattered survivors must not each keep a page to themselves.
	if p > 0 && len(s.pages[p-1].items)+len(current.items) <= pageSize/2 {
		previous := &s.pages[p-1]
		previous.items, previous.last = append(previous.items, current.items...), current.last
		s.dropPage(p)
	}
	return item, true
}

func (s *sorted[T]) dropPage(p int) {
	if p == 0 && len(s.pages) > 1 {
		s.pages[0] = page[T]{}
		s.pages = s.pages[1:]
		return
	}
	s.pages = slices.Delete(s.pages, p, p+1)
}
