package drain

import (
	"reflect"
	"testing"
	"time"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func TestWhatIsKeptBesideACopySurvivesDeadLetteringRequeueAndRestarts(t *testing.T) {
	r := newRig(t)
	m := message.NewText("bad")
	m.Persistence, m.Expiry, m.Report, m.ReplyToQ = message.Persistent, 36000, message.ReportCOD, "IN"
	r.must(r.conn.Put("IN", m, mqcore.PutOptions{Masked: true, ReplayOf: "run-7", Moves: 2}))
	want := &message.Original{Expires: m.PutTime.Add(time.Hour), Report: message.ReportCOD}
	check := func(queue string) {
		t.Helper()
		r.restart()
		got := r.browse(queue)[0]
		if !reflect.DeepEqual(got.Original, want) || !got.Masked || got.ReplayOf != "run-7" || got.Moves != 2 || got.Expiry != message.ExpiryUnlimited || got.Report != 0 {
			t.Errorf("%s holds %s", queue, got.AppendJSON(nil))
		}
	}
	check("COPY")
	r.restart(withDeadLetters(spec(&memory{})))
	r.drained()
	check("DEAD")
	r.mentions(r.requeue(RequeueOptions{}), "Moved:map[COPY:1]")
	check("COPY")
	if got := r.browse("IN")[0]; got.Original != nil {
		t.Errorf("the original has %+v", got.Original)
	}
}

func TestACopyDescribesItsOriginalOnlyWhereTheyDiffer(t *testing.T) {
	r := newRig(t)
	r.put("usual")
	r.alter("COPY", mqcore.Attributes{"CAPEXPRY": "36000"})
	r.put("the copy expires")
	r.alter("IN", mqcore.Attributes{"CAPEXPRY": "72000"})
	r.put("both expire")
	copies := r.browse("COPY")
	for i, want := range []*message.Original{nil, {}, {Expires: copies[2].PutTime.Add(2 * time.Hour)}} {
		if !reflect.DeepEqual(copies[i].Original, want) {
			t.Errorf("got %s, want %+v", copies[i].AppendJSON(nil), want)
		}
	}
}

func TestRequeueCountsAMoveUnlessAQueueManagerDeadLettered(t *testing.T) {
	r := newRig(t)
	for _, by := range []int32{message.ApplTypeQMgr, 0} {
		m := message.NewText("a")
		m.AddDeadLetterHeader(message.DeadLetterHeader{Reason: message.ReasonQFull, DestQ: "IN", PutApplType: by})
		r.must(r.conn.Put("DEAD", m, mqcore.PutOptions{}))
	}
	r.mentions(r.requeue(RequeueOptions{}), "Moved:map[IN:2]")
	if copies := r.browse("COPY"); copies[0].Moves != 0 || copies[1].Moves != 1 {
		t.Errorf("the copies have %d and %d moves", copies[0].Moves, copies[1].Moves)
	}
}
