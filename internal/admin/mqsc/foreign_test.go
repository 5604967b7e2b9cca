package mqsc

import (
	"fmt"
	"strings"
	"testing"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func (b *bench) mustLoad(t *testing.T, script string) {
	t.Helper()
	for _, failed := range b.load(script) {
		t.Error(failed.Text)
	}
}

func TestTheTopicsOfADumpLeaveTheRootToTheBaseTopic(t *testing.T) {
	b := newBench(t)
	checkRoot := func(when string) {
		t.Helper()
		if status := must(b.admin.TopicStatus("prices")); status.Object != catalog.BaseTopic || status.Attributes["PUB"] != "ENABLED" {
			t.Errorf("%s, the root is %s with PUB(%s)", when, status.Object, status.Attributes["PUB"])
		}
	}
	const define = "DEFINE TOPIC('SYSTEM.BROKER.DEFAULT.STREAM') TOPICSTR('') PUB(DISABLED) REPLACE\n" +
		"DEFINE TOPIC('SYSTEM.BROKER.DEFAULT.SUBPOINT') TOPICSTR(' ') WILDCARD(BLOCK) REPLACE\n"
	b.mustLoad(t, define+"DEFINE QL(Q)\nDEFINE SUB(S) TOPICOBJ(SYSTEM.BROKER.DEFAULT.STREAM) TOPICSTR('prices') DEST(Q)")
	checkRoot("once they are replaced")
	checkRebuilds(t, b)
	b.mustLoad(t, "DELETE TOPIC(SYSTEM.BROKER.DEFAULT.SUBPOINT)")
	checkRoot("once one is deleted")
	checkRebuilds(t, b)
	b.mustLoad(t, define)
	check(b.manager.Close())
	b.open()
	checkRoot("after a restart")
	if failed := b.load("DEFINE TOPIC(MINE) TOPICSTR('')"); len(failed) != 1 {
		t.Errorf("a second root gave %v", failed)
	}
}

func TestScriptsCanCopyAndAlterWhatIBMSupplies(t *testing.T) {
	b := newBench(t)
	if dump := b.dump(); strings.Contains(dump, "SYSTEM.") {
		t.Errorf("a new queue manager's dump is\n%s", dump)
	}
	b.mustLoad(t, `DEFINE QLOCAL(STREAM) LIKE(SYSTEM.BROKER.DEFAULT.STREAM)
DEFINE TOPIC(STREAM) LIKE(SYSTEM.BROKER.DEFAULT.STREAM) TOPICSTR('stream')
DEFINE QMODEL(REPLIES) LIKE(SYSTEM.MQEXPLORER.REPLY.MODEL)
ALTER CHANNEL(SYSTEM.DEF.AMQP) CHLTYPE(AMQP) MCAUSER('app')
ALTER QLOCAL(SYSTEM.ADMIN.COMMAND.QUEUE) MAXDEPTH(9)
ALTER TOPIC(SYSTEM.ADMIN.TOPIC) USEDLQ(NO)`)
	if a := must(b.admin.Object(catalog.QLocal, "STREAM")).Attributes; a["DEFPSIST"] != "YES" || a["MSGDLVSQ"] != "FIFO" {
		t.Errorf("the copy has %v", a)
	}
	checkRebuilds(t, b)
}

func TestAClientConnectionChannelMayShareItsServersName(t *testing.T) {
	const client, server = "DEFINE CHANNEL(APP) CHLTYPE(CLNTCONN) CONNAME('host') REPLACE\n", "DEFINE CHANNEL(APP) CHLTYPE(SVRCONN) MCAUSER('u') REPLACE\n"
	for _, script := range []string{client + server, server + client} {
		b := newBench(t)
		b.mustLoad(t, script+script+"ALTER CHANNEL(APP) CHLTYPE(CLNTCONN) DESCR('x')\nDELETE CHANNEL(APP) CHLTABLE(CLNTTBL)")
		if a := must(b.admin.Object(catalog.Channel, "APP")).Attributes; a["CHLTYPE"] != "SVRCONN" || a["MCAUSER"] != "u" || a["DESCR"] != "" {
			t.Errorf("after\n%sthe channel has %v", script, a)
		}
	}
}

func TestOnlyAnUntouchedSystemQueueGivesWayToAnotherType(t *testing.T) {
	b := newBench(t)
	b.mustLoad(t, `DEFINE QALIAS(SYSTEM.ADMIN.COMMAND.QUEUE) TARGET(SYSTEM.COMMAND.INPUT) NOREPLACE
DEFINE QREMOTE(SYSTEM.ADMIN.PERFM.EVENT) RNAME(EVENTS) RQMNAME(HUB) REPLACE
ALTER QLOCAL(SYSTEM.CHANNEL.INITQ) MAXDEPTH(1)`)
	checkRebuilds(t, b)
	check(b.app.Put("SYSTEM.DEAD.LETTER.QUEUE", message.NewText("kept"), mqcore.PutOptions{}))
	for name, more := range map[string]string{"SYSTEM.CHANNEL.INITQ": "", "SYSTEM.DEAD.LETTER.QUEUE": "", "SYSTEM.CHANNEL.SYNCQ": "LIKE(ABSENT)"} {
		before := must(b.admin.Object(catalog.QLocal, name)).Attributes
		failed := b.load(fmt.Sprintf("DEFINE QALIAS(%s) REPLACE %s", name, more))
		after, err := b.admin.Object(catalog.QLocal, name)
		if len(failed) != 1 || err != nil || fmt.Sprint(after.Attributes) != fmt.Sprint(before) {
			t.Errorf("%s: the DEFINE gave %v, and left %v, %v", name, failed, after.Attributes, err)
		}
	}
}

func TestScriptsInTheFormsOfZOSAreRead(t *testing.T) {
	var numbered strings.Builder
	for i, line := range []string{"* Orders", "DEFINE QLOCAL( 'A' ) +", "", "  DESCR( 'für' ) +", "  MAXDEPTH( 7 )", "DEFINE QL(B)"} {
		fmt.Fprintf(&numbered, "%-72s%08d\r\n", line, 100*(i+1))
	}
	want := newBench(t)
	want.mustLoad(t, "DEFINE QL(A) DESCR('für') MAXDEPTH(7)\nDEFINE QL(B)")
	for name, script := range map[string]string{
		"sequence numbers":      numbered.String(),
		"the object comes late": "DEFINE NOREPLACE -\n QLOCAL('A') -\n DESCR('für') -\n MAXDEPTH(7)\nDEF REPLACE QL(B)",
		"blank lines within":    "DEFINE QL(A) +\n\n* note\n\n DESCR('für') +\n \n MAXDEPTH(7)\nDEFINE QL(B)",
		"stray continuations":   "DEFINE QL(A) DESCR('für') MAXDEPTH(7) +\n\n* next\nDEFINE QL(B) +\n\n",
		"stray before END":      "DEFINE QL(A) DESCR('für') MAXDEPTH(7)\nDEFINE QL(B) +\n\nEND",
	} {
		b := newBench(t)
		b.mustLoad(t, script)
		if got := b.dump(); got != want.dump() {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}
