package drain

import (
	"errors"
	"fmt"
	"testing"

	"mqbridge/sinks"
)

func TestAPauseFinishesAndOutlivesARestart(t *testing.T) {
	r := newRig(t)
	sink := &memory{}
	r.start(spec(sink))
	r.do((*Set).Pause)
	if sink.seen().finishes != 1 {
		t.Error("the pause did not finish the sink")
	}
	r.put("a")
	r.restart(spec(sink))
	r.mentions(r.await(Paused, 1).NextStep, "bridge sink resume out")
	r.do((*Set).Resume)
	r.drained()
	r.equal(sink.seen().bodies, "a")
}

func TestSkipDiscardsOnlyTheBlockingMessage(t *testing.T) {
	r := newRig(t)
	r.put("a", "bad", "b")
	blocker := r.browse("COPY")[1]
	sink := &memory{}
	r.start(spec(sink))
	r.mentions(r.await(Blocked, 2).Trouble, "no dead-letter queue")
	r.mentions(r.do(skipNext("")), blocker.ID)
	r.await(Running, 0)
	r.refuses(skipNext(""), "only a blocked or a paused sink")
	r.restart(spec(sink))
	r.equal(sink.seen().bodies, "a", "b")
	if status := r.status(); status.Skipped != 1 || status.Delivered != 2 {
		t.Errorf("got %+v", status)
	}
}

func TestResumeOffersTheBlockingMessageAgain(t *testing.T) {
	r := newRig(t)
	r.put("bad", "a")
	sink := &memory{}
	r.start(spec(sink))
	r.await(Blocked, 2)
	sink.change(func(m *memoryState) { m.lenient = true })
	r.do((*Set).Resume)
	r.drained()
	r.equal(sink.seen().bodies, "bad", "a")
}

func TestAPausedSinkSettlesItsDoubtBeforeItSkips(t *testing.T) {
	r := newRig(t)
	sink := r.leaveInDoubt("a")
	r.do((*Set).Pause)
	r.refuses(skipNext(""), "in doubt")
	sink.change(func(m *memoryState) { m.openErr = nil })
	r.refuses(skipNext(""), "no message")
	r.put("b", "c")
	r.do(skipNext(""))
	r.do((*Set).Resume)
	r.drained()
	r.equal(sink.seen().bodies, "a", "c")
}

func TestUnrecognisedProgressHaltsUntilReset(t *testing.T) {
	r := newRig(t)
	sink := &memory{}
	r.put("a")
	r.start(spec(sink))
	r.drained()
	r.put("b", "c")
	sink.change(func(m *memoryState) { m.openErr = fmt.Errorf("%w: a newer marker", sinks.ErrUnrecognised) })
	r.restart(spec(sink))
	r.mentions(r.await(Halted, 2).Trouble, "a newer marker")
	r.do((*Set).Resume)
	r.await(Halted, 2)

	sink.change(func(m *memoryState) { m.openErr = nil })
	r.restart(spec(sink))
	r.await(Halted, 2)
	r.mentions(r.do((*Set).Reset), "2 messages", "twice")
	r.drained()
	seen := sink.seen()
	r.equal(seen.bodies, "a", "b", "c")
	if last := seen.sessions[len(seen.sessions)-1]; last.Identity == seen.sessions[0].Identity || last.State != nil {
		t.Errorf("after the reset the sink opened with %+v", last)
	}
}

func TestResetSaysThatTheBatchInDoubtMayRepeat(t *testing.T) {
	r := newRig(t)
	sink := r.leaveInDoubt("a")
	r.refuses((*Set).Reset, "pause it first")
	r.do((*Set).Pause)
	r.mentions(r.do((*Set).Reset), "1 message", "twice")
	r.do((*Set).Resume)
	sink.change(func(m *memoryState) { m.openErr = nil })
	r.drained()
	r.equal(sink.seen().bodies, "a", "a")
}

func TestASinkOfAnotherKindNeverSeesTheOldState(t *testing.T) {
	r := newRig(t)
	r.leaveInDoubt("a")
	sink := &memory{}
	other := spec(sink)
	other.Kind = "tape"
	r.restart(other)
	r.mentions(r.await(Halted, 1).Trouble, "memory", "tape")
	r.refuses((*Set).Resume, "kind has changed")
	r.do((*Set).Reset)
	r.drained()
	if seen := sink.seen(); len(seen.sessions) != 1 || seen.sessions[0].InDoubt != nil {
		t.Errorf("opened with %+v", seen.sessions)
	}
}

func TestAnUnconfiguredSinkKeepsItsMessagesUntilRemoved(t *testing.T) {
	r := newRig(t)
	kept := named("kept", spec(&memory{}))
	r.start(spec(&memory{}), kept)
	r.restart(kept)
	r.put("a", "b")
	r.mentions(r.await(Unconfigured, 2).NextStep, "bridge sink remove out")
	if r.log.count("no longer configured") == 0 {
		t.Error("nothing was logged")
	}
	r.eventually("the other sink", func() bool { return r.set.Statuses()[0].Backlog == 0 })
	r.equal(bodies(r.browse("COPY")), "a", "b")
	r.refuses((*Set).Reset, "remove it")

	r.mentions(r.do((*Set).Remove), "2 messages")
	r.equal(bodies(r.browse("COPY")))
	if _, err := r.set.Remove(t.Context(), "out"); !errors.Is(err, ErrUnknownSink) {
		t.Errorf("got %v, want an unknown sink", err)
	}
	r.restart(kept)
	if n, keys := len(r.set.Statuses()), len(r.m.Keys(keySpace)); n != 1 || keys != 1 {
		t.Errorf("%d sinks and %d keys are left, want one of each", n, keys)
	}
}

func TestRemovingTheLastSinkLeavesItsMessagesQueued(t *testing.T) {
	r := newRig(t)
	r.leaveInDoubt("a")
	r.refuses((*Set).Remove, "pause it first")
	r.do((*Set).Pause)
	r.mentions(r.do((*Set).Remove), "stays", "next start")
	r.equal(bodies(r.browse("COPY")), "a")
}

func TestASinkCannotMoveToAnotherQueue(t *testing.T) {
	r := newRig(t)
	moved := spec(&memory{})
	r.start(moved)
	r.drained()
	moved.Queue = "OTHER"
	r.mentions(fmt.Sprint(Check(r.m, []Spec{moved})), "new name", "bridge sink remove out")
}
