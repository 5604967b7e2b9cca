package drain

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"testing"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

func TestARemoteQueueIsFilteredDeadLetteredAndDrainedNow(t *testing.T) {
	near, far, sink := newPair(t)
	sink.vague = true
	far.send(1, "a", "b", "bad", "c")
	far.send(0, "dull")
	s := withDeadLetters(far.spec(sink))
	s.Filter.Selector = "JMSPriority = 1"
	near.start(s)
	got := near.set.DrainNow(t.Context(), near.m, nil)[0]
	if want := (Outcome{Name: "out", Counts: Counts{Delivered: 3, DeadLettered: 1, Filtered: 1}}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	near.mentions(near.drained().From, far.address)
	near.equal(sink.seen().bodies, "a", "b", "c")
	near.equal(bodies(near.browse("DEAD")), "bad")
	near.equal(far.left(near))
}

func TestBatchesShrinkWhenTheFarLimitFalls(t *testing.T) {
	near, far, sink := newPair(t)
	near.start(far.spec(sink))
	near.drainedNow()
	far.limitUnits(2)
	far.send(0, numbered("m", 40)...)
	near.drainedNow()
	near.equal(sink.seen().bodies, numbered("m", 40)...)
}

func TestARemoteSinkSkipsAndLetsGoWhilePaused(t *testing.T) {
	for _, managed := range []bool{false, true} {
		t.Run("", func(t *testing.T) {
			near, far, sink := newPair(t)
			far.send(0, "a", "bad", "b")
			s := far.spec(sink)
			s.Managed = managed
			near.start(s)
			near.await(Blocked, 2)
			near.do(skipNext(""))
			near.drainedNow()
			near.do((*Set).Pause)
			far.send(0, "c", "d")
			near.equal(far.left(near), "c", "d")
			_, err := skipNext("DEAD")(near.set, t.Context(), "out")
			near.must(err)
			near.equal(far.left(near), "d")
			near.do((*Set).Resume)
			near.drainedNow()
			near.equal(sink.seen().bodies, "a", "b", "d")
			near.equal(bodies(near.browse("DEAD")), "c")
		})
	}
}

func TestAFarOutageIsShownAndLoggedOnce(t *testing.T) {
	near, far, sink := newPair(t)
	far.send(0, "a")
	far.setDown(true)
	near.start(far.spec(sink))
	status := near.await(Retrying, 0)
	near.mentions(status.Trouble+status.NextStep, "ORDERS", far.address, "bridge ping")
	far.setDown(false)
	near.drainedNow()
	near.equal(sink.seen().bodies, "a")
	if n := near.log.count("sink is retrying"); n != 1 {
		t.Errorf("logged the outage %d times", n)
	}
}

func TestNothingIsTakenWhileTheStateQueueHoldsAMessage(t *testing.T) {
	near, far, sink := newPair(t)
	far.send(0, "a")
	far.must(far.conn.Put("STATE", message.NewText("{}"), mqcore.PutOptions{}))
	s := far.spec(sink)
	s.From.MustBeEmpty = "STATE"
	if err := CheckStateQueue(t.Context(), *s.From); !errors.Is(err, ErrStateQueue) {
		t.Fatalf("got %v", err)
	}
	near.start(s)
	status := near.await(Retrying, 0)
	near.mentions(status.Trouble+status.NextStep, "STATE", "have the old connector")
	if !status.AwaitsCutOver {
		t.Error("the status does not say that it awaits the cut-over")
	}
	near.equal(far.left(near), "a")
	state, err := far.conn.Open("STATE", mqcore.OpenOptions{Input: true})
	far.must(err)
	_, err = state.Get(t.Context(), mqcore.GetOptions{})
	far.must(err)
	near.must(CheckStateQueue(t.Context(), *s.From))
	near.drainedNow()
	near.equal(sink.seen().bodies, "a")
}

func TestARemoteQueueHasOneSink(t *testing.T) {
	near, far, sink := newPair(t)
	err := Check(near.m, []Spec{far.spec(sink), named("second", far.spec(sink))})
	if err == nil {
		t.Fatal("two sinks were accepted")
	}
	near.mentions(err.Error(), "a remote queue has one sink")
}

func TestAStopThatLeavesRemovalsOwedSaysSoAndRetireWaits(t *testing.T) {
	near, far, sink := newPair(t)
	far.send(0, "a", "b")
	far.trapCommit(false)
	near.start()
	near.must(near.set.Put(t.Context(), far.spec(sink), false))
	near.eventually("the commit", far.isDown)
	far.setDown(true)
	if err := near.set.Retire(t.Context(), "out"); !errors.Is(err, ErrInDoubt) {
		t.Fatalf("Retire gave %v", err)
	}
	if err := near.set.Stop(t.Context()); !errors.Is(err, ErrInDoubt) || near.log.count("level=ERROR") == 0 {
		t.Fatalf("Stop gave %v", err)
	}
	near.restart()
	near.mentions(near.await(Unconfigured, 2).Trouble, "2 messages")
	far.setDown(false)
	near.must(near.set.Put(t.Context(), far.spec(sink), true))
	near.must(near.set.Retire(t.Context(), "out"))
	near.equal(sink.seen().bodies, "a", "b")
	near.equal(far.left(near))
	if len(Tally(near.m)) != 0 {
		t.Error("the sink is remembered")
	}
}

func TestAStopUnderLoadLeavesExactlyWhatWasNotDelivered(t *testing.T) {
	near, far, sink := newPair(t)
	far.send(0, numbered("m", 300)...)
	near.start(far.spec(sink))
	near.eventually("a delivery", func() bool { return len(sink.seen().bodies) > 0 })
	near.must(near.set.Stop(t.Context()))
	near.equal(slices.Concat(sink.seen().bodies, far.left(near)), numbered("m", 300)...)
}

func TestAManagedSinkMovesBetweenLocalAndRemoteQueues(t *testing.T) {
	near, far, sink := newPair(t)
	near.start()
	near.must(near.set.Put(t.Context(), spec(sink), true))
	far.send(0, "far")
	near.must(near.set.Put(t.Context(), far.spec(sink), false))
	near.drainedNow()
	near.put("near")
	near.must(near.set.Put(t.Context(), spec(sink), false))
	near.drained()
	near.equal(sink.seen().bodies, "far", "near")
}

func TestALostDataFolderLosesNothingAndSaysWhatMayRepeat(t *testing.T) {
	near, far, sink := newPair(t)
	far.send(0, "a", "b")
	sink.after = func(context.Context, sinks.Batch) error {
		sink.change(func(m *memoryState) { m.after, m.openErr = nil, errOutage })
		return errOutage
	}
	near.start(far.spec(sink))
	near.await(Retrying, 2)
	near.stop()
	far.send(0, "c")
	sink.change(func(m *memoryState) { m.openErr = nil })
	fresh := newSerialRig(t)
	fresh.start(far.spec(sink))
	fresh.drainedNow()
	fresh.equal(sink.seen().bodies, "a", "b", "a", "b", "c")
	fresh.mentions(fresh.status().Trouble, "2 messages", "may repeat")
}

func TestAnAccountOfVersion1IsHonoured(t *testing.T) {
	near, far, sink := newPair(t)
	stored, err := os.ReadFile("testdata/account-v1.json")
	near.must(err)
	near.must(near.conn.SetKey(accountKeySpace, "out", stored))
	near.must(near.conn.Commit())
	far.send(0, "leaving", "owed", "released")
	orders, err := far.conn.Open("ORDERS", mqcore.OpenOptions{Input: true})
	far.must(err)
	_, err = orders.Get(t.Context(), mqcore.GetOptions{Syncpoint: true})
	far.must(errors.Join(err, far.conn.Backout(), orders.Close()))
	var ids []string
	sink.before = func(_ context.Context, b sinks.Batch) error { ids = idsOfRecords(b.Records); return nil }
	near.start(far.spec(sink))
	near.drainedNow()
	near.equal(sink.seen().bodies, "released")
	near.equal(ids, "fixture-3")
}

func TestTheLargestAccountFitsAKey(t *testing.T) {
	e := sight(message.NewText(""), [16]byte{}).entry
	e.ID, e.Backouts, e.Shown, e.Volatile, e.Expires = newIdentity()+"-1000000000000", 99999, 99999, true, math.MaxInt32*1000
	stored, err := json.Marshal(account{Owed: slices.Repeat([]entry{e}, maxEntries+100)})
	if err != nil || len(stored) > 256<<10 {
		t.Errorf("it takes %d bytes: %v", len(stored), err)
	}
}
