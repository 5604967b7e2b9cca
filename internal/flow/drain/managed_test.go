package drain

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

// sited is a destination with an address, which knows only its own batches.
type sited struct {
	*memory
	address string
}

func (s sited) Destination() string { return s.address }

func (s sited) Open(ctx context.Context, session sinks.Session) (sinks.Receipt, error) {
	if session.InDoubt != nil && s.seen().deliveries == 0 {
		return sinks.Receipt{}, sinks.ErrUnrecognised
	}
	return s.memory.Open(ctx, session)
}

func managed(sink sinks.Sink) Spec {
	s := spec(sink)
	s.Managed = true
	return s
}

func (r *rig) apply(s Spec) {
	r.Helper()
	r.must(r.set.Put(r.Context(), s, false))
}

func (r *rig) wantError(err, want error) {
	r.Helper()
	if !errors.Is(err, want) {
		r.Fatalf("got %v, want %v", err, want)
	}
}

// get takes n messages from COPY as an application does, without waiting.
func (r *rig) get(n int) (got []string, err error) {
	queue, err := r.conn.Open("COPY", mqcore.OpenOptions{Input: true})
	if err != nil {
		return nil, err
	}
	defer func() { r.must(queue.Close()) }()
	for range n {
		record, err := queue.Get(r.Context(), mqcore.GetOptions{})
		if err != nil {
			return got, err
		}
		got = append(got, string(record.Body))
	}
	return got, nil
}

func (r *rig) wantGet(want ...string) {
	r.Helper()
	got, err := r.get(len(want))
	r.must(err)
	r.equal(got, want...)
}

// putInDoubt leaves a managed sink whose destination holds "a" and cannot say so.
func (r *rig) putInDoubt() sited {
	sink := sited{&memory{}, "here"}
	sink.after = func(context.Context, sinks.Batch) error {
		sink.change(func(m *memoryState) { m.openErr, m.after = errOutage, nil })
		return errOutage
	}
	r.put("a")
	r.start()
	r.apply(spec(sink))
	r.await(Retrying, 1)
	r.put("b")
	return sink
}

func (s *memory) mend() { s.change(func(m *memoryState) { m.openErr = nil }) }

func TestPutsAndRestartsUnderLoadNeitherLoseNorLeak(t *testing.T) {
	r := newSerialRig(t)
	sink := &memory{}
	r.start()
	r.apply(spec(sited{sink, "here"}))
	connections := func() int { all, err := r.conn.Connections(); r.must(err); return len(all) }
	goroutines, before := runtime.NumGoroutine(), connections()
	var want []string
	for i := range 200 {
		want = append(want, fmt.Sprint(i))
		r.put(want[i])
		var wg sync.WaitGroup
		errs := make([]error, 2)
		wg.Go(func() { errs[0] = r.set.Put(t.Context(), spec(sited{sink, fmt.Sprint(i / 10)}), false) })
		wg.Go(func() { errs[1] = r.set.Restart(t.Context(), "out") })
		r.status()
		wg.Wait()
		r.must(errors.Join(errs...))
	}
	r.await(Running, 0)
	r.eventually("goroutines to end", func() bool { return runtime.NumGoroutine() <= goroutines })
	if after := connections(); after != before {
		t.Errorf("%d connections became %d", before, after)
	}
	if status, seen := r.drained(), sink.seen(); status.Delivered != 200 || seen.closes != len(seen.sessions) {
		t.Errorf("%d opens, %d closes and %+v", len(seen.sessions), seen.closes, status)
	}
	r.equal(sink.seen().bodies, want...)
	r.wantError(r.set.Put(t.Context(), spec(sink), false), ErrWrongState)
}

func TestADoubtPassesToNewSettingsForTheSameDestination(t *testing.T) {
	r := newRig(t)
	sink := r.putInDoubt()
	r.apply(spec(sink))
	sink.mend()
	r.drained()
	r.equal(sink.seen().bodies, "a", "b")
}

func TestANewDestinationWaitsForTheDoubtAndStartsAfresh(t *testing.T) {
	r := newRig(t)
	old, next := r.putInDoubt(), sited{&memory{}, "there"}
	r.do((*Set).Pause)
	r.wantError(r.set.Put(t.Context(), spec(next), false), ErrInDoubt)
	r.await(Paused, 2)
	old.mend()
	r.apply(spec(next))
	r.drained()
	r.equal(old.seen().bodies, "a")
	r.equal(next.seen().bodies, "b")
	if first := next.seen().sessions[0]; first.State != nil || first.Identity == old.seen().sessions[0].Identity {
		t.Errorf("the new destination was opened with %+v", first)
	}
}

func TestAManagedSinkMovesToAnotherQueue(t *testing.T) {
	r := newRig(t)
	sink := r.putInDoubt()
	r.must(r.conn.Put("OTHER", message.NewText("c"), mqcore.PutOptions{}))
	moved := managed(sink)
	moved.Queue = "OTHER"
	r.do((*Set).Pause)
	r.wantError(r.set.Put(t.Context(), moved, false), ErrInDoubt)
	sink.mend()
	r.apply(moved)
	r.await(Running, 0)
	r.wantGet("b")
	r.drained()
	r.put("d")
	r.restart(managed(sink))
	r.drained()
	r.equal(sink.seen().bodies, "a", "c", "d")
}

func TestRetireKeepsABatchInDoubtForALaterPut(t *testing.T) {
	r := newRig(t)
	sink := r.putInDoubt()
	r.wantError(r.set.Retire(t.Context(), "out"), ErrInDoubt)
	r.await(Unconfigured, 2)
	r.restart()
	r.wantError(r.set.Retire(t.Context(), "out"), ErrInDoubt)
	sink.mend()
	r.apply(spec(sink))
	r.drained()
	r.equal(sink.seen().bodies, "a", "b")
}

func TestRetireSettlesTheDoubtAndLeavesTheRest(t *testing.T) {
	r := newRig(t)
	sink := r.putInDoubt()
	r.do((*Set).Pause)
	r.refuses((*Set).Remove, "connector")
	sink.mend()
	r.must(r.set.Retire(t.Context(), "out"))
	r.wantError(r.set.Retire(t.Context(), "out"), ErrUnknownSink)
	r.restart()
	if status, ok := r.set.Status("out"); ok {
		t.Errorf("got %+v", status)
	}
	r.wantGet("b")
}

func TestSinksOfTheFileAreNotManaged(t *testing.T) {
	r := newRig(t)
	r.start(spec(&memory{}))
	r.wantError(r.set.Put(t.Context(), spec(&memory{}), false), ErrWrongState)
	r.wantError(r.set.Retire(t.Context(), "out"), ErrWrongState)
	r.wantError(r.set.Release(t.Context(), "out"), ErrWrongState)
	r.wantError(r.set.Put(t.Context(), Spec{Name: "new", Queue: "ABSENT", Sink: &memory{}}, false), message.ReasonUnknownObjectName)
}

func TestABlockedManagedSinkLeavesItsMessagesToApplications(t *testing.T) {
	r := newRig(t)
	rest := slices.Repeat([]string{"later"}, 248)
	r.put(append([]string{"a", "bad"}, rest...)...)
	sink := &memory{}
	s := managed(sink)
	s.BatchMessages = 250
	r.start(s)
	r.await(Blocked, 249)
	r.restart(s)
	r.await(Blocked, 249)
	r.wantGet(append([]string{"bad"}, rest...)...)
	r.put("b")
	r.refuses(skipNext(""), "moved on")
	r.drained()
	r.equal(sink.seen().bodies, "a", "b")
}

func TestAManagedSinkKeepsItsPlaceBesideAnother(t *testing.T) {
	r := newRig(t)
	r.put("bad", "a")
	sink, other := &memory{}, &memory{}
	other.lenient = true
	r.start(managed(sink), named("other", spec(other)))
	r.await(Blocked, 2)
	r.must(r.set.Release(t.Context(), "out"))
	r.eventually("the other sink", func() bool { s, _ := r.set.Status("other"); return s.Delivered == 2 })
	_, err := r.get(1)
	r.wantError(err, message.ReasonObjectInUse)
	r.do(skipNext(""))
	r.do((*Set).Resume)
	r.drained()
	r.equal(sink.seen().bodies, "a")
}

func TestReleaseOutlivesARestartAndEvenTheQueue(t *testing.T) {
	r := newRig(t)
	sink := r.putInDoubt()
	r.do((*Set).Pause)
	r.wantError(r.set.Release(t.Context(), "out"), ErrInDoubt)
	sink.mend()
	r.must(r.set.Release(t.Context(), "out"))
	r.restart(managed(sink))
	r.put("c")
	r.do(skipNext(""))
	r.await(Paused, 1)
	r.wantGet("c")

	r.alter("IN", mqcore.Attributes{"STREAMQ": "OTHER"})
	r.must(r.conn.Delete(mqcore.LocalQueue, "COPY", mqcore.DeleteOptions{}))
	r.restart(managed(sink))
	r.do((*Set).Resume)
	r.await(Retrying, 0)
	r.must(r.conn.Define(mqcore.LocalQueue, "COPY", nil, mqcore.DefineOptions{}))
	r.must(r.conn.Put("COPY", message.NewText("d"), mqcore.PutOptions{}))
	r.drained()
	r.equal(sink.seen().bodies, "a", "d")
}

func TestSkipToMovesTheMessageOrChangesNothing(t *testing.T) {
	for _, isManaged := range []bool{false, true} {
		t.Run(fmt.Sprint("managed=", isManaged), func(t *testing.T) {
			r := newRig(t)
			r.put("bad", "a")
			sink := &memory{}
			s := spec(sink)
			s.Managed = isManaged
			r.start(s)
			for queue, why := range map[string]string{"ABSENT": "cannot take it", "IN": "come back"} {
				r.await(Blocked, 2)
				r.refuses(skipNext(queue), why)
			}
			r.await(Blocked, 2)
			r.mentions(r.do(skipNext("DEAD")), "now on DEAD")
			if status := r.drained(); status.DeadLettered != 1 || status.Skipped != 0 {
				t.Errorf("got %+v", status)
			}
			letters := r.browse("DEAD")
			r.equal(bodies(letters), "bad")
			_, cause, _ := Rejection(&letters[0].Message)
			r.mentions(cause, "too large")
			r.equal(sink.seen().bodies, "a")
		})
	}
}

// tolerant dead-letters one message of each batch itself, and discards another.
type tolerant struct{ *memory }

func (tolerant) Deliver(context.Context, sinks.Batch) (sinks.Receipt, error) {
	return sinks.Receipt{DeadLettered: 1, Discarded: 1}, nil
}

func TestWhatASinkSetsAsideIsNotCountedAsDelivered(t *testing.T) {
	r := newRig(t)
	r.put("a", "b", "c", "d", "e", "f")
	s := spec(tolerant{&memory{}})
	s.BatchMessages = 3
	r.start(s)
	if status := r.drained(); status.Delivered != 2 || status.DeadLettered != 2 || status.Skipped != 2 {
		t.Errorf("got %+v", status)
	}
}

func TestResumingOneOfTwoReleasedSinksKeepsTheOthersMessages(t *testing.T) {
	r := newRig(t)
	first, second := &memory{}, &memory{}
	other := managed(second)
	other.Name = "other"
	r.start(managed(first))
	r.must(r.set.Release(t.Context(), "out"))
	r.must(r.set.Put(t.Context(), other, true))
	r.must(r.set.Release(t.Context(), "other"))
	r.put("a")

	r.do((*Set).Resume)
	r.eventually("the first sink's delivery", func() bool { return len(first.seen().bodies) == 1 })
	_, err := r.set.Resume(t.Context(), "other")
	r.must(err)
	r.eventually("the second sink's delivery", func() bool { return len(second.seen().bodies) == 1 })
}

func TestRemovingAManagedSinkNamesItsOwner(t *testing.T) {
	for kind, owner := range map[string]string{"kafka": "connector", ChannelKind: "DELETE CHANNEL"} {
		r := &runner{spec: Spec{Name: "out", Kind: kind, Managed: true}}
		if _, err := r.remove(t.Context()); err == nil || !strings.Contains(err.Error(), owner) {
			t.Errorf("removing a %s sink gave %v", kind, err)
		}
	}
}

// The blocked sink is held in the commit that gives up its place.
func TestASinkThatStandsAsideAsAnotherArrivesKeepsItsMessages(t *testing.T) {
	r := newRig(t)
	var holding atomic.Bool
	held, release := make(chan struct{}), make(chan struct{})
	r.prove = func() error {
		if p, _ := storedProgress(r.m, "out"); p.Unclaimed && holding.CompareAndSwap(false, true) {
			close(held)
			<-release
		}
		return nil
	}
	holding.Store(true)
	r.restart()
	holding.Store(false)
	sink, other := &memory{}, &memory{}
	other.lenient = true
	r.put("bad", "a")
	r.apply(managed(sink))
	<-held

	// A Put that waits its turn shows no sign of it, so the hold ends unprompted.
	time.AfterFunc(100*time.Millisecond, func() { close(release) })
	r.apply(named("other", managed(other)))
	<-release
	r.eventually("the other sink", func() bool { s, _ := r.set.Status("other"); return s.Delivered == 2 })
	if status, _ := r.set.Status("out"); status.Backlog != 2 {
		t.Fatalf("the blocked sink is %+v", status)
	}
	sink.change(func(m *memoryState) { m.lenient = true })
	r.must(r.set.Restart(t.Context(), "out"))
	r.eventually("the blocked sink", func() bool { return len(sink.seen().bodies) == 2 })
}
