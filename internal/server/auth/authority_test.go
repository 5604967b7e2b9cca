package auth

import (
	"errors"
	"strings"
	"testing"

	"mqbridge/internal/admin/mqsc"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func TestAppMayOnlyUseQueuesAndTopicsThatAreNotTheSystems(t *testing.T) {
	const (
		all   = ^mqcore.Access(0)
		use   = mqcore.AccessPut | mqcore.AccessGet | mqcore.AccessBrowse | mqcore.AccessDisplay | mqcore.AccessInquire
		topic = mqcore.AccessPublish | mqcore.AccessSubscribe | mqcore.AccessDisplay | mqcore.AccessInquire
	)
	users := New("a", "b")
	for _, c := range []struct {
		user, kind, name string
		want             mqcore.Access
	}{
		{Admin, mqcore.LocalQueue, "SYSTEM.Q", all},
		{App, mqcore.LocalQueue, "ORDERS", use},
		{App, mqcore.AliasQueue, "ORDERS", use},
		{App, mqcore.RemoteQueue, "ORDERS", use},
		{App, mqcore.ModelQueue, "SYSTEM.DEFAULT.MODEL.QUEUE", use},
		{App, mqcore.ModelQueue, "SYSTEM.JMS.TEMPQ.MODEL", use},
		{App, mqcore.Topic, "PRICES", topic},
		{App, mqcore.Topic, "SYSTEM.BASE.TOPIC", topic},
		{App, mqcore.Topic, "SYSTEM.ADMIN.TOPIC", 0},
		{App, mqcore.LocalQueue, "SYSTEM.Q", 0},
		{App, mqcore.LocalQueue, "SYSTEM.BASE.TOPIC", 0},
		{App, mqcore.Subscription, "PRICES", 0},
		{App, mqcore.QMgr, "QM1", mqcore.AccessInquire | mqcore.AccessConnect},
		{App, "CHANNEL", "DEV.APP.SVRCONN", 0},
		{"stranger", mqcore.LocalQueue, "ORDERS", 0},
	} {
		var got mqcore.Access
		for access := mqcore.AccessConnect; access != 0; access <<= 1 {
			if users.Allows(c.user, access, c.kind, c.name) {
				got |= access
			}
		}
		if got != c.want {
			t.Errorf("%s on %s(%s) has %b, want %b", c.user, c.kind, c.name, got, c.want)
		}
	}
}

func (w *world) wantAccess(user string, access mqcore.Access, kind, names string) {
	w.t.Helper()
	for name := range strings.FieldsSeq(names) {
		if name, negated := strings.CutPrefix(name, "!"); w.users.Allows(user, access, kind, name) == negated {
			w.t.Errorf("%s has %s on %s: %t", user, wordFor(access), name, negated)
		}
	}
}

func TestTheMostSpecificProfileWinsAndGroupsAddUp(t *testing.T) {
	w := newWorld(t, `
		SET AUTHREC PROFILE(PAY.**) OBJTYPE(QUEUE) PRINCIPAL('ann') AUTHADD(PUT,GET)
		SET AUTHREC PROFILE(PAY.*.LOG) OBJTYPE(QUEUE) PRINCIPAL('ann') AUTHADD(BROWSE)
		SET AUTHREC PROFILE(PAY.SECRET) OBJTYPE(QUEUE) PRINCIPAL('ann') AUTHADD(NONE)
		SET AUTHREC PROFILE(PAY.EU.*) OBJTYPE(QUEUE) GROUP('staff') AUTHADD(PUT)`)
	w.wantAccess("ann", mqcore.AccessPut, mqcore.LocalQueue, "PAY PAY.IN PAY.EU.LOG !PAY.US.LOG !PAY.SECRET !OTHER")
	w.wantAccess("ann", mqcore.AccessGet, mqcore.AliasQueue, "PAY.IN !PAY.EU.LOG")
	w.wantAccess("ann", mqcore.AccessPut, mqcore.Topic, "!PAY.IN")
	w.wantAccess("staff", mqcore.AccessPut, mqcore.LocalQueue, "!PAY.EU.LOG")
	w.wantAccess("root", mqcore.AccessDelete, mqcore.LocalQueue, "PAY.SECRET")
	w.wantLog(`msg="refused access" user=ann type=QLOCAL object=PAY.SECRET needs=PUT`)

	w.run("DELETE AUTHREC PROFILE(PAY.SECRET) OBJTYPE(QUEUE) PRINCIPAL('ann')")
	w.wantAccess("ann", mqcore.AccessPut, mqcore.LocalQueue, "PAY.SECRET")
	w.restart()
	w.wantAccess("ann", mqcore.AccessPut, mqcore.LocalQueue, "PAY.SECRET PAY.EU.LOG !PAY.US.LOG")
}

func TestAppKeepsItsRightsUntilARecordNamesIt(t *testing.T) {
	w := newWorld(t, "SET AUTHREC PROFILE(A) OBJTYPE(QUEUE) PRINCIPAL('ann') AUTHADD(PUT)")
	w.wantAccess(App, mqcore.AccessPut, mqcore.LocalQueue, "A B")
	w.run("SET AUTHREC PROFILE(A) OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(PUT)")
	w.wantAccess(App, mqcore.AccessPut, mqcore.LocalQueue, "A !B")
	w.wantAccess(App, mqcore.AccessConnect, mqcore.QMgr, "!QM1")
	w.run("DELETE AUTHREC PROFILE(A) OBJTYPE(QUEUE) PRINCIPAL('app')")
	w.wantAccess(App, mqcore.AccessPut, mqcore.LocalQueue, "A B")
}

func TestTheRightToUseATopicReachesAllBelowIt(t *testing.T) {
	w := newWorld(t, `
		DEFINE TOPIC(PRICE) TOPICSTR('price')
		DEFINE TOPIC(FRUIT) TOPICSTR('price/food/fruit')
		DEFINE TOPIC(NEWS) TOPICSTR('news')
		SET AUTHREC PROFILE(PRICE) OBJTYPE(TOPIC) PRINCIPAL('ann') AUTHADD(SUB,CHG)
		SET AUTHREC PROFILE(FRUIT) OBJTYPE(TOPIC) PRINCIPAL('ann') AUTHADD(PUB)`)
	w.wantAccess("ann", mqcore.AccessSubscribe, mqcore.Topic, "PRICE FRUIT !NEWS !SYSTEM.BASE.TOPIC")
	w.wantAccess("ann", mqcore.AccessPublish, mqcore.Topic, "FRUIT !PRICE")
	w.wantAccess("ann", mqcore.AccessChange, mqcore.Topic, "PRICE !FRUIT")
	w.run("SET AUTHREC PROFILE(SYSTEM.BASE.TOPIC) OBJTYPE(TOPIC) GROUP('staff') AUTHADD(PUB)")
	w.wantAccess("ann", mqcore.AccessPublish, mqcore.Topic, "PRICE NEWS")
}

func TestStreamingNeedsChangeOnBothQueuesAndAPutOnlyTheSource(t *testing.T) {
	w := newWorld(t, `
		DEFINE QLOCAL(IN)
		DEFINE QLOCAL(COPY)
		SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('ann') AUTHADD(CONNECT)
		SET AUTHREC PROFILE(IN) OBJTYPE(QUEUE) PRINCIPAL('ann') AUTHADD(CHG,PUT)`)
	ann := must(w.manager.Connect(mqcore.Identity{User: "ann"}))
	stream := func() error {
		return ann.Alter(mqcore.LocalQueue, "IN", mqcore.Attributes{"STREAMQ": "COPY", "STRMQOS": "MUSTDUP"}, mqcore.AlterOptions{})
	}
	if err := stream(); !errors.Is(err, message.ReasonNotAuthorized) {
		t.Fatalf("without CHG on the stream queue: %v", err)
	}
	w.run("SET AUTHREC PROFILE(COPY) OBJTYPE(QUEUE) PRINCIPAL('ann') AUTHADD(CHG)")
	check(t, stream())
	in := must(ann.Open("IN", mqcore.OpenOptions{Output: true}))
	check(t, in.Put(message.NewText("x"), mqcore.PutOptions{}))
	if depth := must(w.admin.QueueStatus("COPY")).Depth; depth != 1 {
		t.Errorf("the stream queue holds %d", depth)
	}
}

func TestOnlyAdministratorsChangeSecurityRecords(t *testing.T) {
	w := newWorld(t, `
		SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('ann') AUTHADD(ALL,CRT)
		SET AUTHREC PROFILE('@class') OBJTYPE(QUEUE) PRINCIPAL('ann') AUTHADD(CRT)`)
	w.wantAccess("ann", mqcore.AccessCreate, mqcore.LocalQueue, "ANY")
	ann := must(w.manager.Connect(mqcore.Identity{User: "ann"}))
	for _, command := range []string{
		"SET AUTHREC PROFILE(**) OBJTYPE(QUEUE) PRINCIPAL('ann') AUTHADD(ALL)",
		"SET CHLAUTH(*) TYPE(USERMAP) CLNTUSER('ann') MCAUSER('mqm')",
		"SET CHLAUTH(*) TYPE(BLOCKUSER) ACTION(REMOVEALL)",
	} {
		if result := mqsc.Run(ann, command); result.Reason != message.ReasonNotAuthorized {
			t.Errorf("%s: %v", command, result.Text)
		}
	}
}
