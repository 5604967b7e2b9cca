package drain

import (
	"testing"

	"mqbridge/mqcore"
)

func (r *rig) reconfigure(unchanged string, specs ...Spec) (Changes, error) {
	return r.set.Reconfigure(r.Context(), specs, func(name string) bool { return name == unchanged })
}

func TestReconfiguringLeavesAnUnchangedSinkAlone(t *testing.T) {
	r, sink, unused, added := newRig(t), &memory{}, &memory{}, &memory{}
	r.start(spec(sink))
	r.put("a")
	r.await(Running, 0)
	changes, err := r.reconfigure("out", spec(unused), named("second", spec(added)))
	r.must(err)
	r.equal(changes.Added, "second")
	r.put("b")
	r.eventually("both sinks", func() bool { return sink.seen().deliveries == 2 && added.seen().deliveries == 1 })
	if sink.seen().closes != 0 || len(unused.seen().sessions) != 0 {
		t.Error("the unchanged sink was replaced")
	}
}

func TestAChangedSinkSettlesItsPredecessorsDoubtAndANewOneGetsThatBatchToo(t *testing.T) {
	r, added := newRig(t), &memory{}
	sink := r.leaveInDoubt("a", "b")
	_, err := r.reconfigure("", spec(sink), named("second", spec(added)))
	r.must(err)
	sink.mend()
	r.eventually("both sinks", func() bool {
		all := r.set.Statuses()
		return all[0].Delivered == 2 && all[1].Delivered == 2
	})
	if n := sink.seen().deliveries; n != 1 {
		t.Errorf("the batch was delivered %d times", n)
	}
}

func TestARemovedSinkKeepsItsMessagesUntilItIsBack(t *testing.T) {
	r, sink := newRig(t), &memory{}
	r.start(spec(sink))
	changes, err := r.reconfigure("")
	r.must(err)
	r.equal(changes.Removed, "out")
	r.put("a")
	r.await(Unconfigured, 1)
	_, err = r.reconfigure("out", spec(sink))
	r.must(err)
	r.counted(r.drained(), 1, 0, 0)
}

func TestAClaimThatIsRefusedUndoesTheWholeReconfiguration(t *testing.T) {
	r, sink := newRig(t), &memory{}
	r.start(spec(sink))
	_, err := r.conn.Open("OTHER", mqcore.OpenOptions{Input: true, Exclusive: true})
	r.must(err)
	busy := named("busy", spec(&memory{}))
	busy.Queue = "OTHER"
	if _, err = r.reconfigure("", named("first", spec(&memory{})), busy); err == nil {
		t.Fatal("a queue in use was claimed")
	}
	r.mentions(err.Error(), "sink busy", "an application is getting")
	r.put("a")
	r.counted(r.await(Running, 0), 1, 0, 0)
	if len(r.m.Claims()) != 1 || len(r.set.Statuses()) != 1 || sink.seen().closes != 0 {
		t.Errorf("something changed: %+v", r.set.Statuses())
	}
}
