package drain

import (
	"fmt"
	"testing"

	"mqbridge/mqcore"
)

func (r *rig) define(kind mqcore.ObjectType, name string, pairs ...string) {
	attributes := mqcore.Attributes{}
	for i := 0; i < len(pairs); i += 2 {
		attributes[pairs[i]] = pairs[i+1]
	}
	r.must(r.conn.Define(kind, name, attributes, mqcore.DefineOptions{}))
}

func TestCheckFollowsEveryKindOfQueue(t *testing.T) {
	r := newRig(t)
	r.define(mqcore.AliasQueue, "TO.COPY", "TARGET", "COPY")
	r.define(mqcore.AliasQueue, "TO.DEAD", "TARGET", "DEAD")
	r.define(mqcore.RemoteQueue, "HOME", "RNAME", "IN", "RQMNAME", r.m.Name())
	r.define(mqcore.LocalQueue, "QM2", "USAGE", "XMITQ")
	r.define(mqcore.RemoteQueue, "AWAY", "RNAME", "COPY", "RQMNAME", "QM2")
	r.define(mqcore.Topic, "T", "TOPICSTR", "a/b")
	r.define(mqcore.AliasQueue, "TO.T", "TARGET", "T", "TARGTYPE", "TOPIC")
	r.define(mqcore.LocalQueue, "FANS.OUT", "STREAMQ", "TO.T")
	r.define(mqcore.Subscription, "S", "TOPICSTR", "a/#", "DEST", "COPY")
	r.define(mqcore.LocalQueue, "DLQ")
	r.must(r.conn.Alter(mqcore.QMgr, "", mqcore.Attributes{"DEADQ": "DLQ"}, mqcore.AlterOptions{}))
	const model = "SYSTEM.DEFAULT.MODEL.QUEUE"
	for _, c := range []struct{ queue, letters, want string }{
		{"COPY", "TO.DEAD", "<nil>"},
		{"COPY", "AWAY", "<nil>"},
		{"COPY", "TO.COPY", "(COPY to TO.COPY to COPY)"},
		{"COPY", "HOME", "(COPY to HOME to IN to COPY)"},
		{"COPY", "FANS.OUT", "(COPY to FANS.OUT to TO.T to COPY)"},
		{"DLQ", "FANS.OUT", "(DLQ to FANS.OUT to TO.T to DLQ)"},
		{"QM2", "AWAY", "(QM2 to AWAY to QM2)"},
		{"DEAD", "TO.T", "discards what nobody subscribes to"},
		{"COPY", model, "model queue"},
		{"TO.COPY", "", "name the local queue itself, now COPY"},
		{"TO.T", "", "DEFINE SUB"},
		{"AWAY", "", "QREMOTE"},
		{model, "", "QMODEL"},
	} {
		s := spec(&memory{})
		s.Queue, s.DeadLetterQueue = c.queue, c.letters
		r.mentions(fmt.Sprint(Check(r.m, []Spec{s})), c.want)
	}
}
