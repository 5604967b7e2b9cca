package model

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/testenv/logs"
)

// This is a second, smaller model: many handles that get, browse, lock and mark on one queue.

// item is a message. A zero putBy is committed, and a zero takenBy is not in a unit of work.
type item struct {
	label           int
	priority        int32
	order           int
	putBy, takenBy  int
	backouts        int32
	lockedBy        *browser
	markedBy        map[*browser]bool
	markedByPartner bool
}

// browser is a handle. Every one is cooperative, and some select the even labels.
type browser struct {
	*mqcore.Queue
	conn     int
	evenOnly bool
	under    *item
	lastGot  *item
	// shown holds what it has browsed since it was last at the front.
	shown map[*item]bool
}

type readersRun struct {
	*testing.T
	*rand.Rand
	conns    [3]*mqcore.Conn // The first is unused.
	browsers []*browser
	items    []*item
	// priorities is how many the run uses. With one, a cursor must miss nothing.
	priorities, counter int
	history             []string
}

func TestRandomReadersAgreeWithTheirModel(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+4**seeds; seed++ {
		r := &readersRun{T: t, Rand: rand.New(rand.NewPCG(seed, 1)), priorities: 1 + 2*int(seed%2), history: []string{fmt.Sprint("seed ", seed)}}
		r.play()
	}
}

func (r *readersRun) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatalf("%s\n%v", strings.Join(r.history, "\n"), err)
	}
}

func (r *readersRun) play() {
	log, err := logs.Local(simdisk.New(), logs.Options{SegmentBytes: 1 << 18}).Open()
	r.must(err)
	m, err := mqcore.OpenLog(log, mqcore.Options{Logger: quiet})
	r.must(err)
	defer m.Close()
	for i := range r.conns {
		r.conns[i], err = m.Connect(mqcore.Identity{Privileged: true})
		r.must(err)
	}
	r.must(r.conns[0].Alter(mqcore.QMgr, "", attributes("MARKINT=NOLIMIT"), mqcore.AlterOptions{}))
	r.must(r.conns[0].Define(mqcore.LocalQueue, "Q", attributes("DEFPSIST=YES"), mqcore.DefineOptions{}))
	for i := range 5 {
		b := &browser{conn: 1 + i%2, evenOnly: i >= 3, shown: map[*item]bool{}}
		o := mqcore.OpenOptions{Input: true, Browse: true, Cooperative: true}
		if b.evenOnly {
			o.Selector = "even"
		}
		b.Queue, err = r.conns[b.conn].Open("Q", o)
		r.must(err)
		r.browsers = append(r.browsers, b)
	}
	steps := []func(*browser){r.put, r.put, r.get, r.unget, r.endUnit, r.browseFirst, r.browseNext, r.browseNext, r.unmark, r.unlock}
	for range 400 {
		i := r.IntN(len(r.browsers))
		r.history = append(r.history, fmt.Sprintf("handle %d:", i))
		steps[r.IntN(len(steps))](r.browsers[i])
		status, err := r.conns[0].QueueStatus("Q")
		r.must(err)
		if want := len(r.where(func(it *item) bool { return it.takenBy == 0 })); status.Depth != want {
			r.must(fmt.Errorf("the depth is %d, want %d", status.Depth, want))
		}
	}
}

func (r *readersRun) note(words ...any) {
	r.history[len(r.history)-1] += " " + strings.TrimSpace(fmt.Sprintln(words...))
}

// where returns items in the order of gets.
func (r *readersRun) where(wanted func(*item) bool) []*item {
	items := slices.DeleteFunc(slices.Clone(r.items), func(it *item) bool { return !wanted(it) })
	slices.SortFunc(items, func(a, b *item) int {
		return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(min(a.putBy, 1), min(b.putBy, 1)), cmp.Compare(a.order, b.order))
	})
	return items
}

func (b *browser) sees(it *item) bool {
	return it.takenBy == 0 && (it.putBy == 0 || it.putBy == b.conn) && (it.lockedBy == nil || it.lockedBy == b) && (!b.evenOnly || it.label%2 == 0)
}

// expect demands one of the allowed items, or no message if there are none, and returns it.
func (r *readersRun) expect(allowed []*item, record *message.Record, err error) *item {
	if len(allowed) == 0 && (errors.Is(err, message.ReasonNoMsgAvailable) || errors.Is(err, message.ReasonNoMsgUnderCursor)) {
		return nil
	}
	r.must(err)
	r.note("gives", string(record.Body))
	at := slices.IndexFunc(allowed, func(it *item) bool {
		return strconv.Itoa(it.label) == string(record.Body) && it.backouts == record.BackoutCount
	})
	if at < 0 {
		r.must(fmt.Errorf("that is not among the %d allowed", len(allowed)))
	}
	return allowed[at]
}

func firstOf(items []*item) []*item { return items[:min(1, len(items))] }

func (r *readersRun) put(b *browser) {
	r.counter++
	it := &item{label: r.counter, order: r.counter, priority: int32(r.IntN(r.priorities)), putBy: b.conn * r.IntN(2), markedBy: map[*browser]bool{}}
	r.note("put", it.label, "at priority", it.priority, "in unit", it.putBy)
	msg := message.NewText(strconv.Itoa(it.label))
	msg.Priority, msg.Properties = it.priority, []message.Property{{Name: "even", Value: it.label%2 == 0}}
	r.must(r.conns[b.conn].Put("Q", msg, mqcore.PutOptions{Syncpoint: it.putBy != 0}))
	r.items = append(r.items, it)
}

func (r *readersRun) get(b *browser) {
	o := mqcore.GetOptions{Syncpoint: r.IntN(3) > 0, UnderCursor: r.IntN(3) == 0}
	r.note("get, syncpoint", o.Syncpoint, "under cursor", o.UnderCursor)
	record, err := b.Get(r.Context(), o)
	it := r.expect(firstOf(r.where(func(it *item) bool {
		return b.sees(it) && (it.putBy == 0 || o.Syncpoint) && (!o.UnderCursor || it == b.under)
	})), record, err)
	if it == nil {
		return
	}
	it.takenBy, it.lockedBy, it.markedByPartner, b.lastGot = b.conn, nil, false, it
	clear(it.markedBy)
	if !o.Syncpoint {
		b.lastGot, r.items = nil, slices.DeleteFunc(r.items, func(other *item) bool { return other == it })
	}
}

func (r *readersRun) unget(b *browser) {
	if it := b.lastGot; it != nil {
		r.note("unget")
		r.must(b.Unget())
		it.takenBy, b.lastGot = 0, nil
	}
}

func (r *readersRun) endUnit(b *browser) {
	commit := r.IntN(2) == 0
	r.note("commit", commit)
	end := r.conns[b.conn].Backout
	if commit {
		end = r.conns[b.conn].Commit
	}
	r.must(end())
	r.items = slices.DeleteFunc(r.items, func(it *item) bool { return commit && it.takenBy == b.conn || !commit && it.putBy == b.conn })
	for _, it := range r.items {
		if it.putBy == b.conn {
			r.counter++
			it.putBy, it.order = 0, r.counter
		}
		if it.takenBy == b.conn {
			it.takenBy = 0
			it.backouts++
		}
	}
	for _, other := range r.browsers {
		if other.conn == b.conn {
			other.lastGot = nil
		}
	}
}

// browsed follows a browse, which has given an item or none.
func (r *readersRun) browsed(b *browser, it *item, o mqcore.GetOptions) {
	r.dropLock(b)
	if it == nil {
		return
	}
	if o.First {
		clear(b.shown)
	}
	b.under, b.lastGot, b.shown[it] = it, nil, true
	if o.Lock {
		it.lockedBy = b
	}
}

func (r *readersRun) dropLock(b *browser) {
	for _, it := range r.items {
		if it.lockedBy == b {
			it.lockedBy = nil
		}
	}
}

func (r *readersRun) browseFirst(b *browser) {
	o := mqcore.GetOptions{First: true, Mark: mqcore.Marks(r.IntN(4))}
	o.Unmarked, o.Lock = o.Mark != 0, o.Mark == 0 && r.IntN(2) == 0
	r.note("browse first, mark", o.Mark, "lock", o.Lock)
	record, err := b.Browse(r.Context(), o)
	it := r.expect(firstOf(r.where(func(it *item) bool {
		return b.sees(it) && (!o.Unmarked || !it.markedBy[b] && !it.markedByPartner)
	})), record, err)
	r.browsed(b, it, o)
	if it != nil && o.Mark != 0 {
		it.markedBy[b], it.markedByPartner = o.Mark&mqcore.MarkHandle != 0, o.Mark&mqcore.MarkCooperative != 0
		b.Rewind() // The cursor has skipped marked messages, which browseNext does not follow.
		clear(b.shown)
	}
}

// browseNext allows any message that the cursor has yet to show.
func (r *readersRun) browseNext(b *browser) {
	o := mqcore.GetOptions{Lock: r.IntN(2) == 0}
	r.note("browse next, lock", o.Lock)
	record, err := b.Browse(r.Context(), o)
	allowed := r.where(func(it *item) bool { return b.sees(it) && !b.shown[it] })
	if err != nil && r.priorities > 1 {
		allowed = nil // They may have arrived at a priority that the cursor had left.
	}
	r.browsed(b, r.expect(allowed, record, err), o)
}

func (r *readersRun) unmark(b *browser) {
	r.note("unmark")
	record, err := b.Browse(r.Context(), mqcore.GetOptions{UnderCursor: true, Unmark: mqcore.MarkHandle | mqcore.MarkCooperative})
	if it := r.expect(r.where(func(it *item) bool { return it == b.under && b.sees(it) }), record, err); it != nil {
		it.markedBy[b], it.markedByPartner, b.lastGot = false, false, nil
		r.dropLock(b)
	}
}

func (r *readersRun) unlock(b *browser) {
	r.note("unlock")
	locked := slices.ContainsFunc(r.items, func(it *item) bool { return it.lockedBy == b })
	if err := b.Unlock(); locked != (err == nil) {
		r.must(fmt.Errorf("with a lock %t, Unlock returned %w", locked, err))
	}
	r.dropLock(b)
}
