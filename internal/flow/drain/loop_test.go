package drain

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

func TestAStuckSinkHoldsMessagesButNotItsNeighbour(t *testing.T) {
	r := newRig(t)
	stuck, healthy := &memory{memoryState: memoryState{openErr: errOutage}}, &memory{}
	r.put("a", "b")
	r.start(named("early", spec(healthy)), spec(stuck))
	r.put("c")
	r.eventually("the healthy sink", func() bool { return len(healthy.seen().bodies) == 3 })
	status := r.await(Retrying, 3)
	r.mentions(status.Trouble+status.NextStep, "connection refused", "unaided")
	if status.Oldest.IsZero() || status.Since.IsZero() {
		t.Errorf("status lacks its times: %+v", status)
	}
	r.equal(bodies(r.browse("COPY")), "a", "b", "c")

	r.eventually("many retries", func() bool { return len(stuck.seen().sessions) > 20 })
	stuck.change(func(m *memoryState) { m.openErr = nil })
	r.drained()
	r.equal(stuck.seen().bodies, "a", "b", "c")
	r.equal(bodies(r.browse("COPY")))
	if n := r.log.count("\n"); n != 2 {
		t.Errorf("the outage took %d log lines, want one at each end", n)
	}
	if seen := stuck.seen(); seen.closes != len(seen.sessions) {
		t.Errorf("%d opens but %d closes", len(seen.sessions), seen.closes)
	}
}

// leaveInDoubt starts a sink that stores one batch, loses the reply, and then cannot be reached.
func (r *rig) leaveInDoubt(bodies ...string) *memory {
	sink := &memory{}
	sink.after = func(context.Context, sinks.Batch) error {
		sink.change(func(m *memoryState) { m.openErr, m.after = errOutage, nil })
		return errOutage
	}
	r.put(bodies...)
	r.start(spec(sink))
	r.await(Retrying, len(bodies))
	return sink
}

func TestABatchInDoubtIsLockedAndOutlivesAPowerCut(t *testing.T) {
	r := newRig(t)
	sink := r.leaveInDoubt("a", "b")
	token := sink.seen().token
	if !strings.Contains(token, r.m.RunID()) || !regexp.MustCompile(`^[A-Za-z0-9-]{1,64}$`).MatchString(token) {
		t.Errorf("token %q breaks the contract or lacks the run's id", token)
	}
	r.restart(spec(sink))
	if err := r.conn.Clear("COPY"); !errors.Is(err, message.ReasonObjectInUse) {
		t.Errorf("CLEAR: got %v, want the queue in use", err)
	}
	r.put("c")
	sink.change(func(m *memoryState) { m.openErr = nil })
	if status := r.drained(); status.Delivered != 3 {
		t.Errorf("delivered %d, want 3", status.Delivered)
	}
	r.equal(sink.seen().bodies, "a", "b", "c")
}

func TestTheRestOfAHalfDeliveredBatchFollows(t *testing.T) {
	r := newRig(t)
	sink := r.leaveInDoubt("a", "b", "c")
	sink.change(func(m *memoryState) { m.openErr, m.bodies, m.held = nil, m.bodies[:1], 1 })
	r.drained()
	r.equal(sink.seen().bodies, "a", "b", "c")
}

func TestAnImpossibleReceiptHaltsTheSink(t *testing.T) {
	r := newRig(t)
	sink := r.leaveInDoubt("a")
	sink.change(func(m *memoryState) { m.openErr, m.held = nil, 2 })
	r.mentions(r.await(Halted, 1).Trouble, "2 of a batch of 1")
}

func TestIdentityAndStateOutliveARestart(t *testing.T) {
	r := newRig(t)
	first, second := &memory{}, &memory{}
	r.put("a")
	r.start(spec(first))
	r.drained()
	r.restart(spec(second))
	r.eventually("an open", func() bool { return len(second.seen().sessions) > 0 })
	before, after := first.seen().sessions[0], second.seen().sessions[0]
	if before.State != nil || after.Identity != before.Identity || string(after.State) != first.seen().token || after.InDoubt != nil {
		t.Errorf("opened with %+v, and then with %+v", before, after)
	}
}

func TestASinkIsNotOpenedAgainOnceTheManagerHasFailed(t *testing.T) {
	r := newRig(t)
	sink := &memory{}
	sink.after = func(context.Context, sinks.Batch) error {
		r.disk.HaltAt(1)
		return nil
	}
	r.put("a")
	r.start(spec(sink))
	r.eventually("a halt", func() bool { return r.status().State == Halted })
	if n := len(sink.seen().sessions); n != 1 {
		t.Errorf("opened %d times, with progress that may be stale", n)
	}
	sink.change(func(m *memoryState) { m.after = nil })
	r.restart(spec(sink))
	r.drained()
	r.equal(sink.seen().bodies, "a")
}

func TestMaintenanceFallsDueWithoutMessages(t *testing.T) {
	r := newRig(t)
	sink := &memory{memoryState: memoryState{due: time.Millisecond}}
	r.start(spec(sink))
	r.eventually("maintenance", func() bool { return sink.seen().maintenances > 3 })
}

func TestStopSettlesTheBatchInFlightAndFinishes(t *testing.T) {
	r := newRig(t)
	sink := &memory{}
	stopping := make(chan struct{})
	sink.before = func(ctx context.Context, _ sinks.Batch) error { <-stopping; return ctx.Err() }
	r.put("a")
	r.start(spec(sink))
	r.eventually("a delivery", func() bool { return sink.seen().deliveries == 1 })
	context.AfterFunc(r.set.runners[0].loop.wanted, func() { close(stopping) })
	r.must(r.set.Stop(t.Context()))
	if status := r.status(); status.Backlog != 0 || sink.seen().finishes != 1 {
		t.Errorf("backlog %d and %d finishes, want 0 and 1", status.Backlog, sink.seen().finishes)
	}
}

func TestStopInterruptsAHungSinkAndLosesNothing(t *testing.T) {
	r := newRig(t)
	sink := &memory{}
	sink.after = func(ctx context.Context, _ sinks.Batch) error { <-ctx.Done(); return ctx.Err() }
	r.put("a")
	r.start(spec(sink))
	r.eventually("a delivery", func() bool { return len(sink.seen().bodies) == 1 })
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := r.set.Stop(ended); err == nil || sink.seen().finishes != 0 {
		t.Errorf("Stop returned %v after %d finishes, with a batch in doubt", err, sink.seen().finishes)
	}
	r.restart(spec(sink))
	r.drained()
	r.equal(sink.seen().bodies, "a")
}

func TestNonPersistentMessagesWaitForTheSinkAcrossARestart(t *testing.T) {
	r, sink := newRig(t), &memory{}
	r.alter("IN", mqcore.Attributes{"DEFPSIST": "NO"})
	paused := spec(sink)
	paused.StartPaused = true
	r.start(paused)
	r.put("a")
	r.restart(spec(sink))
	if _, err := r.set.Resume(t.Context(), paused.Name); err != nil {
		t.Fatal(err)
	}
	r.drained()
	r.equal(sink.seen().bodies, "a")
}

func TestEachMessageEndsUpOnceWhateverFails(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			r := newRig(t)
			workload, luck := rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2))
			flaky := func(context.Context, sinks.Batch) error {
				if luck.IntN(5) == 0 {
					return errOutage
				}
				return nil
			}
			sink := &memory{memoryState: memoryState{vague: seed%2 == 0, before: flaky, after: flaky}}
			r.start(withDeadLetters(spec(sink)))
			var good, bad []string
			for i := range 120 {
				switch roll := workload.IntN(20); {
				case roll == 0:
					r.restart(withDeadLetters(spec(sink)))
				case roll == 1:
					r.do((*Set).Pause)
					r.do((*Set).Resume)
				case roll < 5:
					bad = append(bad, fmt.Sprint("bad", i))
					r.put(bad[len(bad)-1])
				default:
					good = append(good, fmt.Sprint("good", i))
					r.put(good[len(good)-1])
				}
			}
			status := r.drained()
			r.equal(sink.seen().bodies, good...)
			r.equal(bodies(r.browse("DEAD")), bad...)
			if status.Delivered != uint64(len(good)) || status.DeadLettered != uint64(len(bad)) {
				t.Errorf("counted %+v, want %d and %d", status, len(good), len(bad))
			}
		})
	}
}

func TestProgressOfFormat1StillOpens(t *testing.T) {
	p, err := parseProgress([]byte(`{"v":1,"kind":"file","identity":"abc","batch":7,"token":"t-7","fates":"SFsL","state":"c3Q=",` +
		`"paused":true,"halted":"why","delivered":3,"deadLettered":2,"skipped":1,"filtered":9}`))
	want := progress{
		Version: 1, Kind: "file", Identity: "abc", Batch: 7, Token: "t-7", Fates: "SFsL", State: []byte("st"),
		Paused: true, Halted: "why", Delivered: 3, DeadLettered: 2, Skipped: 1, Filtered: 9,
	}
	if err != nil || fmt.Sprint(p) != fmt.Sprint(want) {
		t.Errorf("got %+v, %v", p, err)
	}
	if _, err := parseProgress([]byte(`{"v":2}`)); err == nil {
		t.Error("a later format was accepted")
	}
}
