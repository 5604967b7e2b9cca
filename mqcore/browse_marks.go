package mqcore

import (
	"maps"
	"strconv"
	"time"

	"mqbridge/internal/storage/store"
)

// Marks is a set of the kinds of browse mark. A mark hides a message only from a
// browse with GetOptions.Unmarked. None outlasts a get of the message, even one
// that is backed out.
type Marks uint8

const (
	// MarkHandle is the handle's own, and lasts until that closes.
	MarkHandle Marks = 1 << iota
	// MarkCooperative is shared by the queue's cooperative handles. It lasts until the
	// last of them closes, or for about the queue manager's MARKINT.
	MarkCooperative
)

// markSet holds when each entry was marked. Places are never reused, so those of
// entries that have expired or gone to a sink do no harm until they are swept.
type markSet map[store.Place]time.Time

func (s markSet) has(place store.Place) bool {
	_, marked := s[place]
	return marked
}

// browseMarks are all the marks on one queue.
type browseMarks struct {
	byHandle    map[*Queue]markSet
	cooperative markSet
	// cooperators counts the cooperative handles that are open.
	cooperators int
}

func (b *browseMarks) clear(place store.Place) {
	if len(b.byHandle) == 0 && len(b.cooperative) == 0 {
		return
	}
	delete(b.cooperative, place)
	for _, set := range b.byHandle {
		delete(set, place)
	}
}

// renumber moves the marks of an uncommitted put to the place that its commit has given it.
func (b *browseMarks) renumber(from, to store.Place) {
	move := func(set markSet) {
		if since, marked := set[from]; marked {
			delete(set, from)
			set[to] = since
		}
	}
	move(b.cooperative)
	for _, set := range b.byHandle {
		move(set)
	}
}

func (q *Queue) seesMarkOn(place store.Place) bool {
	marks := &q.destination.queue.marks
	return marks.byHandle[q].has(place) || q.options.Cooperative && marks.cooperative.has(place)
}

func (q *Queue) changeMarks(place store.Place, mark, unmark Marks) {
	local := q.destination.queue
	marks := &local.marks
	if mark&MarkHandle != 0 {
		if marks.byHandle == nil {
			marks.byHandle = map[*Queue]markSet{}
		}
		marks.byHandle[q] = local.withMark(marks.byHandle[q], place, q.conn.m.now())
	}
	if mark&MarkCooperative != 0 {
		marks.cooperative = local.withMark(marks.cooperative, place, q.conn.m.now())
	}
	if unmark&MarkHandle != 0 {
		local.unmark(marks.byHandle[q], place)
	}
	if unmark&MarkCooperative != 0 {
		local.unmark(marks.cooperative, place)
	}
}

func (q *queue) withMark(set markSet, place store.Place, now time.Time) markSet {
	if set == nil {
		set = markSet{}
	}
	if mostlyStale(len(set), q.depth()) {
		maps.DeleteFunc(set, func(p store.Place, _ time.Time) bool { return !p.Provisional() && q.ready(p) == nil })
	}
	set[place] = now
	return set
}

func (q *queue) unmark(set markSet, place store.Place) {
	if set.has(place) {
		delete(set, place)
		q.offerAgain(place)
	}
}

// releaseMarks drops the marks that end with a handle.
func (q *Queue) releaseMarks() {
	marks := &q.destination.queue.marks
	delete(marks.byHandle, q)
	if marks.cooperators == 0 {
		marks.cooperative = nil
	}
}

// expireMarks clears the cooperative marks that are older than MARKINT, so that a
// message whose consumer never came for it is dispatched again.
func (m *Manager) expireMarks(q *queue) {
	if len(q.marks.cooperative) == 0 {
		return
	}
	millis, err := strconv.Atoi(m.self.Attributes["MARKINT"])
	if err != nil {
		return // It is NOLIMIT.
	}
	oldestKept := m.now().Add(-time.Duration(millis) * time.Millisecond)
	for place, since := range q.marks.cooperative {
		if since.Before(oldestKept) {
			q.unmark(q.marks.cooperative, place)
		}
	}
}
