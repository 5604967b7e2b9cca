package channels

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mqbridge/internal/api/apiclient"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
)

const showStatus = "DISPLAY CHSTATUS(A.TO.B)"

// send puts an order, and waits until the channel has carried it.
func (p pair) send(t *testing.T, body string) {
	t.Helper()
	p.a.Do(body, "put", "ORDERS")
	p.awaitSent(t)
}

func (p pair) awaitSent(t *testing.T) {
	t.Helper()
	awaitChannel(t, p.a, "to drain", func(c apiclient.ChannelStatus) bool { return c.State == "running" && c.Backlog == 0 && !c.InDoubt })
}

func (p pair) requireArrived(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, o := range browseOrders(t, p.b, "ORDERS.IN") {
		got = append(got, o.body)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%q arrived, want %q", got, want)
	}
}

// stopInDoubt leaves the sender stopped, with a batch that the receiver has committed.
func (p pair) stopInDoubt(t *testing.T, body string) {
	t.Helper()
	p.loseNextConfirmation(t, func() { p.a.Do(body, "put", "ORDERS") })
	mqsc(t, p.a, "STOP CHANNEL(A.TO.B) MODE(FORCE)", "AMQ8019I")
	p.cut()
	mqsc(t, p.a, showStatus, "STATUS(STOPPED)", "INDOUBT(YES)")
}

func TestOperatorsSeeAndSteerAChannel(t *testing.T) {
	t.Parallel()
	p := runPair(t, "")
	p.send(t, "one")
	mqsc(t, p.a, showStatus, "AMQ8417I", "CHLTYPE(SDR)", "STATUS(RUNNING)", "RQMNAME(QMB)", "XMITQ(QMB)", "LSTSEQNO(1)", "MSGS(1)", "INDOUBT(NO)")
	mqsc(t, p.b, "DISPLAY CHSTATUS(*) WHERE(MSGS GT 0)", "CHLTYPE(RCVR)", "STATUS(RUNNING)", "RQMNAME(QMA)")
	if text := p.a.Do("", "status"); !strings.Contains(strings.Join(strings.Fields(text), " "), "A.TO.B SDR running QMB") {
		t.Errorf("the status lacks the channel:\n%s", text)
	}
	mqsc(t, p.a, "PING CHANNEL(A.TO.B)", "AMQ8020I")
	mqsc(t, p.a, "DELETE CHANNEL(A.TO.B)", "AMQ9514E")
	mqsc(t, p.b, "DELETE CHANNEL(A.TO.B)", "AMQ9514E")
	mqsc(t, p.a, "ALTER CHANNEL(A.TO.B) CHLTYPE(SDR) BATCHSZ(3)", "AMQ8016I", "the channel is active")

	mqsc(t, p.a, "STOP CHANNEL(A.TO.B)", "AMQ8019I")
	p.a.Do("two", "put", "ORDERS")
	mqsc(t, p.a, "RESET CHANNEL(A.TO.B) SEQNUM(500)", "AMQ8023I")
	p.requireArrived(t, "one")
	mqsc(t, p.a, "START CHANNEL(A.TO.B)", "AMQ8018I")
	awaitMQSC(t, p.b, showStatus, "LSTSEQNO(500)")

	mqsc(t, p.b, "STOP CHANNEL(A.TO.B)", "AMQ8019I")
	mqsc(t, p.a, "PING CHANNEL(A.TO.B)", "AMQ9558E")
	p.a.Do("three", "put", "ORDERS")
	awaitMQSC(t, p.a, showStatus, "STATUS(RETRYING)", "XQMSGSA(1)")
	mqsc(t, p.b, "START CHANNEL(A.TO.B)", "AMQ8018I")
	p.awaitSent(t)
	p.requireArrived(t, "one", "two", "three")

	events := p.a.Do("", "browse", "SYSTEM.ADMIN.CHANNEL.EVENT")
	for _, reason := range []string{"MQRC_CHANNEL_STARTED]", "MQRC_CHANNEL_STOPPED]", "MQRC_CHANNEL_STOPPED_BY_USER]"} {
		if !strings.Contains(events, reason) {
			t.Errorf("no %s among the events:\n%s", reason, events)
		}
	}
	p.b.Stop()
	mqsc(t, p.a, "PING CHANNEL(A.TO.B)", "AMQ9202E")
	p.a.Stop()
}

func TestAChannelInDoubtCannotBeDeletedUntilItIsResolved(t *testing.T) {
	t.Parallel()
	p := runPair(t, "")
	p.send(t, "one")
	p.stopInDoubt(t, "two")
	mqsc(t, p.a, "DELETE CHANNEL(A.TO.B)", "AMQ9507E")
	mqsc(t, p.a, "RESOLVE CHANNEL(A.TO.B) ACTION(COMMIT)", "AMQ8024I")
	p.a.Do("three", "put", "ORDERS")
	mqsc(t, p.a, "DELETE CHANNEL(A.TO.B)", "AMQ8015I")
	mqsc(t, p.a, showStatus, "AMQ8420I")
	p.a.Stop()
	p.a.Shell("sed -i.old 's/BATCHSZ(7)/BATCHSZ(8)/' startup.mqsc")
	p.a.Start() // The edit defines the channel again, and the script starts it.
	p.awaitSent(t)
	p.requireArrived(t, "one", "two", "three")
}

func TestAChannelThatIsAlteredInDoubtDoublesNothing(t *testing.T) {
	t.Parallel()
	p := runPair(t, "")
	p.send(t, "one")
	p.stopInDoubt(t, "two")
	mqsc(t, p.a, fmt.Sprintf("ALTER CHANNEL(A.TO.B) CHLTYPE(SDR) BATCHSZ(1) CONNAME('%s')", connName(p.b.MQAddr)), "AMQ8016I")
	mqsc(t, p.a, "START CHANNEL(A.TO.B)", "AMQ8018I")
	p.send(t, "three")
	p.requireArrived(t, "one", "two", "three")
}

func TestBridgeDrainRunsTheSendersOfAFolderThatHasNoServer(t *testing.T) {
	t.Parallel()
	p := runPair(t, "")
	p.b.Stop()
	p.a.Do("one\ntwo\n", "put", "ORDERS")
	p.a.Stop()
	p.b.Start()
	p.a.Do("", "drain", "--timeout", testenv.Patience.String())
	p.requireArrived(t, "one", "two")
}

func TestASenderThatWasNeverStartedShowsItsBacklogInTheStatus(t *testing.T) {
	script := strings.Replace(fmt.Sprintf(nearScript, connName(testenv.FreeAddr(t))), "START CHANNEL(A.TO.B)\n", "", 1)
	a := bridge.Run(t, bridge.Options{MQSC: script})
	a.Do("order", "put", "ORDERS")
	awaitChannel(t, a, "to show its backlog", func(c apiclient.ChannelStatus) bool { return c.State == "inactive" && c.Backlog == 1 })
}
