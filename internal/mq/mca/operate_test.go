package mca

import (
	"net"
	"sync/atomic"
	"testing"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func (n *node) deadLetters() {
	n.define(catalog.QLocal, "DLQ", "")
	n.alter(catalog.QMgr, "", "DEADQ=DLQ")
}

func (n *node) expectDeadLetter(body string, reason message.Reason) {
	n.t.Helper()
	letter := n.get("DLQ")
	h, err := letter.RemoveDeadLetterHeader()
	if err != nil || h.Reason != reason || string(letter.Body) != body {
		n.t.Fatalf("dead letter %q with %+v, %v", letter.Body, h, err)
	}
}

func TestAFullQueueIsRetriedAndTheBatchMayBeLargerThanIt(t *testing.T) {
	p := newPair(t, "", "MRRTY=100000 MRTMR=5")
	p.b.deadLetters()
	p.b.alter(catalog.QLocal, "IN", "MAXDEPTH=3")
	p.a.send(1, 12)
	p.a.start()
	p.a.await(Paused, "IN is full")
	p.b.expect(1, 12)
	p.settled()
}

func TestWhatCannotBePutIsDeadLetteredReportedOrDiscarded(t *testing.T) {
	p := newPair(t, "", "MRRTY=2 MRTMR=1")
	p.b.deadLetters()
	p.b.define(catalog.QLocal, "A", "USAGE=XMITQ")
	p.b.alter(catalog.QLocal, "IN", "MAXDEPTH=1")
	p.a.send(1, 3, func(i int, m *message.Message) {
		if i == 2 {
			m.Report, m.ReplyToQ = message.ReportException|message.ReportDiscardMsg, "REPORTS"
		}
	})
	p.a.start()
	p.b.expectDeadLetter("3", message.ReasonQFull)
	report := p.b.get("A")
	if to, err := report.RemoveTransmissionHeader(); err != nil || to.RemoteQ != "REPORTS" || report.Feedback != int32(message.ReasonQFull) {
		t.Errorf("report to %+v with feedback %d, %v", to, report.Feedback, err)
	}
	p.b.expect(1, 1)
	p.settled()
}

func TestACopyWaitsForASinkUnlessTheDepthWasStated(t *testing.T) {
	const defaultDepth = 5000
	p := newPair(t, "", "MRRTY=0")
	p.a.define(catalog.QLocal, "ORDERS", "STREAMQ=FAR.COPY")
	p.a.define(catalog.QRemote, "FAR.COPY", "RNAME=COPY RQMNAME=B")
	p.b.deadLetters()
	p.b.define(catalog.QLocal, "COPY", "")
	p.b.Manager.ExpectSink("archive", "COPY")
	for range defaultDepth {
		must(t, p.b.conn.Put("COPY", message.NewText("earlier"), mqcore.PutOptions{Syncpoint: true}))
	}
	must(t, p.b.conn.Commit())
	for _, body := range []string{"waits", "overflows"} {
		must(t, p.a.conn.Put("ORDERS", message.NewText(body), mqcore.PutOptions{}))
	}
	p.a.start()
	p.a.await(Paused, "COPY is full")

	p.b.alter(catalog.QLocal, "COPY", "MAXDEPTH=5001")
	p.b.expectDeadLetter("overflows", message.ReasonQFull)
	p.settled()
}

func TestWithoutADeadLetterQueueTheChannelRetriesAndLosesNothing(t *testing.T) {
	p := newPair(t, "", "MRRTY=0 USEDLQ=NO")
	p.b.deadLetters()
	p.b.alter(catalog.QLocal, "IN", "MAXDEPTH=2")
	p.a.send(1, 5)
	p.a.start()
	p.a.await(Retrying, "IN is full")
	p.b.expect(1, 5)
	p.settled()
}

func TestAMessageOverMAXMSGLStaysAtTheSender(t *testing.T) {
	p := newPair(t, "", "MAXMSGL=1000")
	p.a.alter(catalog.QMgr, "", "DEADQ=")
	p.a.send(1, 3, func(i int, m *message.Message) {
		if i == 2 {
			m.Body = make([]byte, 2000)
		}
	})
	p.a.start()
	p.a.await(Stopped, "MAXMSGL(1000)")
	p.a.deadLetters()
	p.a.start()
	p.b.expect(1, 1)
	p.b.expect(3, 3)
	if kept := p.a.get("DLQ").Payload().Data; len(kept) != 2000 {
		t.Errorf("the dead letter has %d bytes", len(kept))
	}
}

func TestAMessageHopsOnThroughATriggeredChannel(t *testing.T) {
	p := newPair(t, "", "")
	c := newNode(t, "C")
	c.define(catalog.QLocal, "IN", "")
	c.define(catalog.Channel, "B/C", "CHLTYPE=RCVR")
	p.b.define(catalog.QLocal, "C", "USAGE=XMITQ TRIGGER=YES TRIGDATA=B/C")
	p.b.define(catalog.Channel, "B/C", "CHLTYPE=SDR XMITQ=C CONNAME="+newWire(t, p.a).connName+","+newWire(t, c).connName)
	p.a.sendTo(p.wire, "C", "")
	p.a.define(catalog.QLocal, "ORDERS", "STREAMQ=FAR")
	m := message.NewText("order")
	must(t, p.a.conn.Put("ORDERS", m, mqcore.PutOptions{}))
	p.a.start()
	if got := c.get("IN"); got.Descriptor != m.Descriptor || got.SourceQueue != "ORDERS" {
		t.Errorf("from %s came %+v", got.SourceQueue, got.Descriptor)
	}
}

func TestAStoppedChannelStaysStoppedAtEitherEnd(t *testing.T) {
	p := newPair(t, "", "")
	p.a.alter(catalog.QLocal, "B", "TRIGGER=YES")
	p.a.send(1, 1)
	p.b.expect(1, 1)
	must(t, p.a.Stop(t.Context(), channelName, false))
	must(t, p.b.Stop(t.Context(), channelName, false))
	p.a.send(2, 2)
	p.a.restart()
	p.b.restart()
	if s := p.a.await(Stopped, ""); s.LastSeq != 1 || s.Backlog != 1 {
		t.Errorf("status %+v", s)
	}
	p.a.start()
	p.a.await(Retrying, "START CHANNEL there")
	p.b.start()
	p.b.expect(2, 2)
}

func TestTwoSendersNeverShareATransmissionQueue(t *testing.T) {
	p := newPair(t, "", "")
	p.a.define(catalog.Channel, "OTHER", "CHLTYPE=SDR XMITQ=B CONNAME="+p.connName)
	p.b.define(catalog.Channel, "OTHER", "CHLTYPE=RCVR")
	p.a.start()
	wantReason(t, p.a.Start(t.Context(), "OTHER"), message.ReasonObjectInUse)
	must(t, p.a.Stop(t.Context(), channelName, false))
	must(t, p.a.Start(t.Context(), "OTHER"))
	p.a.send(1, 3)
	p.b.expect(1, 3)
	p.settled()
	must(t, p.a.conn.Delete(catalog.Channel, "OTHER", mqcore.DeleteOptions{}))
	p.a.until(func() bool { return len(p.a.Manager.Keys(controlSpace)) == 1 })
	p.a.start()
	p.a.send(4, 4)
	p.b.expect(4, 4)
}

func TestAnIdleChannelBeatsAndRaisesEvents(t *testing.T) {
	p := newPair(t, "HBINT=1", "HBINT=1")
	p.a.alter(catalog.QMgr, "", "CHLEV=ENABLED")
	var beats atomic.Int32
	p.inject(func(segment []byte, _ net.Conn) bool {
		beats.Add(number(is(segment, mqwire.TypeHeartbeat)))
		return false
	})
	p.a.start()
	p.a.until(func() bool { return beats.Load() >= 2 })
	must(t, p.a.Ping(t.Context(), channelName))
	must(t, p.a.Stop(t.Context(), channelName, false))
	for _, want := range []message.Reason{message.ReasonChannelStarted, message.ReasonChannelStoppedByUser} {
		const reasonInMQCFH = 28
		event := mqwire.Fields{Data: p.a.get("SYSTEM.ADMIN.CHANNEL.EVENT").Body, Order: order}
		if got := message.Reason(event.Int(reasonInMQCFH)); got != want {
			t.Errorf("event %v, want %v", got, want)
		}
	}
}

func TestOnlyARuleLetsASenderIntoABridgeWithPasswords(t *testing.T) {
	p := newPair(t, "", "MCAUSER=app", func(n *node) { n.password = "a long password" })
	for _, rule := range []string{
		"TYPE=QMGRMAP QMNAME=OTHER MCAUSER=app",
		"TYPE=QMGRMAP QMNAME=A ADDRESS=10.* MCAUSER=app",
		"TYPE=ADDRESSMAP ADDRESS=* USERSRC=CHANNEL CHCKCLNT=REQUIRED",
		"TYPE=ADDRESSMAP ADDRESS=* USERSRC=NOACCESS",
	} {
		p.b.rule(rule)
		wantReason(t, p.a.Ping(t.Context(), channelName), message.ReasonChannelNotAvailable)
	}
	p.a.send(1, 1)
	p.a.start()
	p.a.await(Retrying, "does not let this sender in")
	p.b.rule("TYPE=QMGRMAP QMNAME=A* ADDRESS=127.0.0.1 USERSRC=CHANNEL")
	if got := p.b.get("IN"); got.UserIdentifier != "orders" {
		t.Errorf("the message's user became %q", got.UserIdentifier)
	}

	// MCAUSER's rights hold for the queue, for reports, and for the dead-letter queue.
	const forbidden = "SYSTEM.PRIVATE"
	p.b.define(catalog.QLocal, forbidden, "")
	p.b.alter(catalog.QMgr, "", "DEADQ=SYSTEM.DEAD.LETTER.QUEUE")
	p.a.send(2, 2, func(_ int, m *message.Message) {
		m.Report, m.ReplyToQ, m.ReplyToQMgr = message.ReportCOA|message.ReportException, forbidden, "B"
	})
	p.a.await(Retrying, "SYSTEM.DEAD.LETTER.QUEUE")
	p.b.deadLetters()
	p.b.expectDeadLetter("2", message.ReasonNotAuthorized)
	p.a.alter(catalog.QRemote, "FAR", "RNAME="+forbidden)
	p.a.send(3, 3)
	p.b.expectDeadLetter("3", message.ReasonNotAuthorized)
	if depth := p.b.depth(forbidden); depth != 0 {
		t.Errorf("%d messages reached a queue that MCAUSER may not put to", depth)
	}
}

func TestEndsThatDifferAreToldWhy(t *testing.T) {
	p := newPair(t, "SEQWRAP=100", "")
	p.a.start()
	p.a.await(Retrying, "another SEQWRAP")
	must(t, p.b.conn.Delete(catalog.Channel, channelName, mqcore.DeleteOptions{}))
	p.a.await(Retrying, "no channel of this name")
	p.b.define(catalog.Channel, channelName, "CHLTYPE=SVRCONN")
	p.a.await(Retrying, "not a RCVR")
}
