// Package model holds no product code. Its tests drive a queue manager at random
// and hold it to a small model of the streaming rules, which shares no logic
// with mqcore or streamq.
package model

import (
	"maps"
	"slices"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

const (
	home        = "QM1"
	connections = 3
	maxUnit     = 4 // MAXUMSGS
)

// world is the whole state of the model. A step is played on a clone, which is
// thrown away if the step is refused, so nothing in the model undoes anything.
type world struct {
	now     int64 // in tenths of a second
	config  config
	queues  map[string][]entry // by priority, and then in the order of commit
	lost    map[loss]uint64
	units   [connections]unit
	handles map[slot]handle
}

// view is what a getter can tell about a message.
type view struct {
	Label      string // the body, without its padding
	Length     int
	Priority   int32
	Persistent bool
	Expiry     int32
	Backouts   int32
	// Published messages have new ids, and the others the sender's.
	Published bool
	Report    int32
	// Bound is "queue@manager" for a message behind a transmission header.
	Bound string
}

// entry is a message on a queue.
type entry struct {
	view
	queue   string
	expires int64 // 0 is never
	takenBy int   // the connection with an uncommitted get, plus one
	// backoutsUnsure is set by a power cut, which may lose the latest backouts.
	backoutsUnsure bool
	// forSink marks a copy on a transmission queue, which a restart keeps whatever its persistence.
	forSink bool
}

type loss struct {
	source string
	reason message.Reason
}

type unit struct {
	puts  []entry
	lost  []loss
	calls int
}

// slot is where a connection keeps one handle open for output.
type slot struct{ conn, index int }

type handle struct {
	// path is every object that the name led through when it was opened.
	path []string
	// owns is set if closing the handle deletes its queue.
	owns bool
	// broken is what every put now fails with, if anything.
	broken message.Reason
}

func newWorld(c config) *world {
	return &world{config: c, queues: map[string][]entry{}, lost: map[loss]uint64{}, handles: map[slot]handle{}}
}

func (w *world) clone() *world {
	next := *w
	next.config, next.lost, next.handles = maps.Clone(w.config), maps.Clone(w.lost), maps.Clone(w.handles)
	next.queues = map[string][]entry{}
	for name, entries := range w.queues {
		next.queues[name] = slices.Clone(entries)
	}
	for i, u := range w.units {
		next.units[i] = unit{slices.Clone(u.puts), slices.Clone(u.lost), u.calls}
	}
	return &next
}

// visible returns what a browse of a queue finds.
func (w *world) visible(queue string) (entries []*entry) {
	for i := range w.queues[queue] {
		if e := &w.queues[queue][i]; e.takenBy == 0 && (e.expires == 0 || e.expires > w.now) {
			entries = append(entries, e)
		}
	}
	return entries
}

// visibleTo adds a connection's uncommitted puts, each after the rest of its priority.
func (w *world) visibleTo(conn int, queue string) []*entry {
	entries := w.visible(queue)
	for i := range w.units[conn].puts {
		if e := &w.units[conn].puts[i]; e.queue == queue && e.takenBy == 0 && (e.expires == 0 || e.expires > w.now) {
			entries = append(entries, e)
		}
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return int(b.Priority - a.Priority) })
	return entries
}

func (w *world) viewOf(e *entry) view {
	v := e.view
	v.Expiry = message.ExpiryUnlimited
	if e.expires != 0 {
		v.Expiry = int32(e.expires - w.now)
	}
	return v
}

func countOn(queue string, entries []entry) (n int) {
	for _, e := range entries {
		if e.queue == queue {
			n++
		}
	}
	return n
}

func (w *world) uncommittedPuts(queue string) (n int) {
	for _, u := range w.units {
		n += countOn(queue, u.puts)
	}
	return n
}

func (w *world) depth(queue string) int {
	depth := len(w.visible(queue))
	for _, u := range w.units {
		depth += countOn(queue, notTaken(u.puts))
	}
	return depth
}

func notTaken(entries []entry) []entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.takenBy != 0 })
}

func (w *world) hasUncommitted(queue string) bool {
	return w.uncommittedPuts(queue) > 0 || slices.ContainsFunc(w.queues[queue], func(e entry) bool { return e.takenBy != 0 })
}

func (w *world) isOpen(name string) bool {
	for _, h := range w.handles {
		if slices.Contains(h.path, name) {
			return true
		}
	}
	return false
}

func (w *world) breakHandles(name string, reason message.Reason) {
	for at, h := range w.handles {
		if h.broken == 0 && slices.Contains(h.path, name) {
			w.handles[at] = handle{broken: reason, owns: h.owns, path: h.path}
		}
	}
}

func (w *world) discard(match func(entry) bool) {
	for name, entries := range w.queues {
		w.queues[name] = slices.DeleteFunc(entries, match)
	}
}

// remove deletes an object, and all that is kept about it but the count of its lost copies.
func (w *world) remove(name string) {
	delete(w.config, name)
	delete(w.queues, name)
	for i := range w.units {
		u := &w.units[i]
		u.puts = slices.DeleteFunc(u.puts, func(e entry) bool { return e.queue == name })
	}
	for at, h := range w.handles {
		if slices.Contains(h.path, name) {
			others := slices.DeleteFunc(slices.Clone(h.path), func(n string) bool { return n == name })
			w.handles[at] = handle{broken: message.ReasonQDeleted, path: others}
		}
	}
}

func (w *world) store(u unit) {
	for _, e := range notTaken(u.puts) {
		entries := append(w.queues[e.queue], e)
		slices.SortStableFunc(entries, func(a, b entry) int { return int(b.Priority - a.Priority) })
		w.queues[e.queue] = entries
	}
	for _, l := range u.lost {
		w.lost[l]++
	}
}

func (w *world) commit(conn int) {
	w.discard(func(e entry) bool { return e.takenBy == conn+1 })
	w.store(w.units[conn])
	w.units[conn] = unit{}
}

func (w *world) backout(conn int) {
	for _, entries := range w.queues {
		for i := range entries {
			if e := &entries[i]; e.takenBy == conn+1 {
				e.takenBy = 0
				e.Backouts++
			}
		}
	}
	w.units[conn] = unit{}
}

func (w *world) restart(powerCut bool) {
	w.units, w.handles = [connections]unit{}, map[slot]handle{}
	w.discard(func(e entry) bool { return !e.Persistent && !e.forSink })
	for _, entries := range w.queues {
		for i := range entries {
			if entries[i].takenBy != 0 {
				entries[i].Backouts++
			}
			entries[i].takenBy, entries[i].backoutsUnsure = 0, powerCut
		}
	}
	for name, o := range w.config {
		if o.kind == mqcore.LocalQueue && o.is("DEFTYPE", "TEMPDYN") {
			w.remove(name)
		}
	}
}
