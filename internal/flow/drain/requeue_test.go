package drain

import (
	"fmt"
	"testing"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func (r *rig) deadLetter(body, dest string, id message.ID) *message.Message {
	m := message.NewText(body)
	m.MsgID, m.Persistence = id, message.Persistent
	m.AddDeadLetterHeader(message.DeadLetterHeader{Reason: message.ReasonQFull, DestQ: dest, DestQMgr: r.m.Name()})
	r.must(r.conn.Put("DEAD", m, mqcore.PutOptions{}))
	return m
}

func (r *rig) requeue(o RequeueOptions) string {
	done, err := Requeue(r.Context(), r.m, "DEAD", o)
	r.must(err)
	return fmt.Sprintf("%+v", done)
}

func TestRequeueRestoresWhatCanGoAndLeavesTheRestUntouched(t *testing.T) {
	r := newRig(t)
	r.deadLetter("lost", "GONE", message.ID{})
	r.must(r.conn.Put("DEAD", message.NewText("plain"), mqcore.PutOptions{}))
	sent := r.deadLetter("a", "IN", message.ID{})
	r.deadLetter("b", "IN", message.ID{})
	r.mentions(r.requeue(RequeueOptions{}), "Moved:map[IN:2]", "2085", "not a dead letter", "More:false")

	r.equal(bodies(r.browse("IN")), "a", "b")
	r.equal(bodies(r.browse("COPY")), "a", "b")
	_, err := sent.RemoveDeadLetterHeader()
	r.must(err)
	if got := r.browse("IN")[0].Descriptor; got != sent.Descriptor {
		t.Errorf("got %+v, want %+v", got, sent.Descriptor)
	}
	if left := r.browse("DEAD"); len(left) != 2 || left[0].Format != message.FormatDeadLetter || left[0].BackoutCount != 0 {
		t.Errorf("left %+v", left)
	}
}

func TestRequeueNeverTakesOneMessageForAnotherWithItsIds(t *testing.T) {
	r := newRig(t)
	r.deadLetter("stuck", "GONE", message.ID{1})
	r.deadLetter("twin", "COPY", message.ID{1})
	r.mentions(r.requeue(RequeueOptions{}), "Moved:map[]", "same MsgId")
	r.mentions(r.requeue(RequeueOptions{To: "COPY", MsgID: message.ID{1}}), "Moved:map[COPY:2]")
	r.equal(bodies(r.browse("COPY")), "stuck", "twin")
	r.equal(bodies(r.browse("DEAD")))
}

func TestRequeueStopsAtTheCountAndAtWhatAUnitHolds(t *testing.T) {
	r := newRig(t)
	for _, body := range []string{"a", "b", "c", "d"} {
		r.deadLetter(body, "COPY", message.ID{})
	}
	r.must(r.conn.Alter(mqcore.QMgr, "", mqcore.Attributes{"MAXUMSGS": "5"}, mqcore.AlterOptions{}))
	r.mentions(r.requeue(RequeueOptions{Count: 1}), "COPY:1", "More:true")
	r.mentions(r.requeue(RequeueOptions{}), "COPY:2", "More:true")
	r.mentions(r.requeue(RequeueOptions{}), "COPY:1", "More:false")
	r.equal(bodies(r.browse("COPY")), "a", "b", "c", "d")
}

func TestARequeueThatFailsMidwayMovesNothing(t *testing.T) {
	r := newRig(t)
	r.deadLetter("a", "COPY", message.ID{})
	r.must(r.conn.Alter(mqcore.QMgr, "", mqcore.Attributes{"MAXUMSGS": "1"}, mqcore.AlterOptions{}))
	_, err := Requeue(t.Context(), r.m, "DEAD", RequeueOptions{})
	r.mentions(fmt.Sprint(err), "2024")
	if copies, letters := len(r.browse("COPY")), len(r.browse("DEAD")); copies != 0 || letters != 1 {
		t.Errorf("%d arrived and %d stayed", copies, letters)
	}
}

func TestASinksDeadLetterGoesBackToTheSinkAndNotToTheApplication(t *testing.T) {
	r := newRig(t)
	sink := &memory{}
	r.put("bad")
	r.start(withDeadLetters(spec(sink)))
	r.drained()
	r.mentions(r.requeue(RequeueOptions{To: "GONE"}), "Moved:map[]", "2085")
	sink.change(func(s *memoryState) { s.lenient = true })
	r.mentions(r.requeue(RequeueOptions{}), "Moved:map[COPY:1]")
	r.start(withDeadLetters(spec(sink)))
	r.drained()
	r.equal(sink.seen().bodies, "bad")
	r.equal(bodies(r.browse("IN")), "bad")
	r.equal(bodies(r.browse("DEAD")))
}

func TestADeadLetterIsNotOfferedAgainToASinkThatTookIt(t *testing.T) {
	r := newRig(t)
	r.define(mqcore.LocalQueue, "REVIEW")
	r.put("bad")
	r.start(withDeadLetters(spec(&memory{})), named("other", spec(&memory{memoryState: memoryState{lenient: true}})))
	r.drained()
	r.mentions(r.requeue(RequeueOptions{}), "Moved:map[]", "shares COPY with other")
	r.mentions(r.requeue(RequeueOptions{To: "REVIEW"}), "Moved:map[REVIEW:1]")
	if got := r.browse("REVIEW")[0]; len(got.Properties) != 0 || got.SourceQueue != "IN" {
		t.Errorf("got %+v", got)
	}
}

func TestRequeueReportsAnArrivalAndNoDelivery(t *testing.T) {
	r := newRig(t)
	r.define(mqcore.LocalQueue, "REPORTS")
	m := message.NewText("a")
	m.Report, m.ReplyToQ = message.ReportCOA|message.ReportCOD, "REPORTS"
	m.AddDeadLetterHeader(message.DeadLetterHeader{Reason: message.ReasonQFull, DestQ: "IN"})
	r.must(r.conn.Put("DEAD", m, mqcore.PutOptions{}))
	r.mentions(r.requeue(RequeueOptions{}), "Moved:map[IN:1]")
	if reports := r.browse("REPORTS"); len(reports) != 1 || reports[0].Feedback != message.FeedbackCOA {
		t.Errorf("there are %d reports, want one COA", len(reports))
	}
}
