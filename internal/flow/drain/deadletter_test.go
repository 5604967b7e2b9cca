package drain

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

func TestARejectedMessageIsDeadLetteredWhole(t *testing.T) {
	r := newRig(t)
	bad := message.NewText("bad")
	bad.CorrelID, bad.Properties = message.ID{7}, []message.Property{{Name: "region", Value: "EU"}, {Name: propertySink, Value: "earlier"}}
	r.put("a", "b")
	r.must(r.conn.Put("IN", bad, mqcore.PutOptions{}))
	r.put("c")
	sink := &memory{}
	r.start(withDeadLetters(spec(sink)))
	r.drained()
	r.equal(sink.seen().bodies, "a", "b", "c")

	letters := r.browse("DEAD")
	r.equal(bodies(letters), "bad")
	letter := letters[0]
	if letter.Descriptor != bad.Descriptor || letter.SourceQueue != "IN" {
		t.Errorf("dead letter from %s has %+v, want %+v", letter.SourceQueue, letter.Descriptor, bad.Descriptor)
	}
	if got := fmt.Sprint(letter.Properties[:3]); got != "[{region EU} {DeadLetterCause too large} {DeadLetterSink out}]" {
		t.Errorf("properties are %s", got)
	}
	when, _ := letter.Property(propertyTime)
	_, err := time.Parse(time.RFC3339, fmt.Sprint(when))
	r.must(err)
}

func TestHalvingFindsTheMessageThatASinkCannotName(t *testing.T) {
	r := newRig(t)
	r.put("a", "b", "c", "d", "e", "bad", "f", "g")
	sink := &memory{memoryState: memoryState{vague: true}}
	r.start(withDeadLetters(spec(sink)))
	r.drained()
	r.equal(sink.seen().bodies, "a", "b", "c", "d", "e", "f", "g")
	r.equal(bodies(r.browse("DEAD")), "bad")
	if n := sink.seen().deliveries; n > 6 {
		t.Errorf("it took %d deliveries, more than halving needs", n)
	}
}

func TestABatchRejectedOnlyForItsSizeLosesNoMember(t *testing.T) {
	r := newRig(t)
	sink := &memory{}
	sink.before = func(_ context.Context, b sinks.Batch) error {
		if len(b.Records) > 1 {
			return &sinks.Rejection{Index: sinks.UnknownIndex, Cause: errors.New("batch too large")}
		}
		return nil
	}
	r.put("a", "b", "c", "d", "e")
	r.start(withDeadLetters(spec(sink)))
	r.drained()
	r.equal(sink.seen().bodies, "a", "b", "c", "d", "e")
}

func TestARejectionOutsideTheBatchDropsNothing(t *testing.T) {
	r := newRig(t)
	sink := &memory{}
	sink.before = func(context.Context, sinks.Batch) error { return &sinks.Rejection{Index: 5, Cause: errOutage} }
	r.put("a")
	r.start(withDeadLetters(spec(sink)))
	r.mentions(r.await(Retrying, 1).Trouble, "broke its contract")
	r.equal(bodies(r.browse("DEAD")))
}

func TestAFullDeadLetterQueueBlocksUntilThereIsRoom(t *testing.T) {
	r := newRig(t)
	r.alter("DEAD", mqcore.Attributes{"MAXDEPTH": "1"})
	r.put("bad1", "a", "bad2", "b")
	blocker := r.browse("COPY")[2]
	sink := &memory{}
	r.start(withDeadLetters(spec(sink)))
	status := r.await(Blocked, 2)
	r.mentions(status.Trouble, blocker.ID, blocker.MsgID.String(), "too large", "DEAD", "2053")
	r.equal(sink.seen().bodies, "a")

	r.alter("DEAD", mqcore.Attributes{"MAXDEPTH": "2"})
	r.drained()
	r.equal(sink.seen().bodies, "a", "b")
	r.equal(bodies(r.browse("DEAD")), "bad1", "bad2")
}

func TestStartRefusesWhatCannotWork(t *testing.T) {
	to := func(queue string, s Spec) Spec { s.DeadLetterQueue = queue; return s }
	from := func(queue string, s Spec) Spec { s.Queue = queue; return s }
	s := spec(&memory{})
	for name, c := range map[string]struct {
		specs []Spec
		want  string
	}{
		"own queue":       {[]Spec{to("COPY", s)}, "(COPY to COPY)"},
		"through STREAMQ": {[]Spec{to("IN", s)}, "(COPY to IN to COPY)"},
		"through a sink":  {[]Spec{to("DEAD", s), named("back", from("DEAD", to("IN", s)))}, "(COPY to DEAD to IN to COPY)"},
		"no such queue":   {[]Spec{from("NOPE", s)}, "DEFINE QLOCAL('NOPE')"},
		"no such letters": {[]Spec{to("NOPE", s)}, "DEFINE QLOCAL('NOPE')"},
		"one name twice":  {[]Spec{s, s}, "two sinks"},
		"a path as name":  {[]Spec{named("../x", s)}, "cannot name a sink"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			_, err := Start(r.m, c.specs, Options{})
			r.mentions(fmt.Sprint(err), c.want)
			if len(r.m.Claims()) > 0 {
				t.Error("a refused start left a claim")
			}
		})
	}
}

func TestACycleMadeWhileRunningBlocksTheSink(t *testing.T) {
	r := newRig(t)
	r.start(withDeadLetters(spec(&memory{})))
	r.alter("DEAD", mqcore.Attributes{"STREAMQ": "COPY"})
	r.put("bad")
	r.mentions(r.await(Blocked, 1).Trouble, "COPY to DEAD to COPY")
	r.alter("DEAD", mqcore.Attributes{"STREAMQ": "OTHER"})
	r.drained()
	r.equal(bodies(r.browse("DEAD")), "bad")
}
