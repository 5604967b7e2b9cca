package mca

import (
	"net"
	"sync/atomic"
	"testing"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore/message"
)

// backOut stops the sender, and resolves its batch in doubt with BACKOUT.
func (p pair) backOut(backlog int64) {
	t := p.a.t
	must(t, p.a.Stop(t.Context(), channelName, true))
	must(t, p.a.Resolve(t.Context(), channelName, false))
	if s := p.a.await(Stopped, ""); s.InDoubt || s.Backlog != backlog {
		t.Fatalf("status %+v", s)
	}
	p.heal()
}

func TestABatchThatNeverArrivedIsBackedOutAndSentOnce(t *testing.T) {
	p := newPair(t, "", "")
	var cut atomic.Bool
	p.inject(func(segment []byte, _ net.Conn) bool {
		if is(segment, mqwire.TypeMessage) {
			cut.Store(true)
		}
		return cut.Load()
	})
	p.a.send(1, 3)
	p.a.start()
	p.a.until(cut.Load)
	p.backOut(3)
	p.a.restart()
	p.a.send(4, 4)
	p.a.start()
	p.b.expect(1, 4)
	p.settled()
}

func TestBackingOutABatchThatArrivedStopsTheChannelBeforeItDoubles(t *testing.T) {
	p := newPair(t, "", "")
	p.a.send(1, 3)
	p.loseConfirmation()
	p.a.start()
	p.b.expect(1, 3)
	p.backOut(3)
	p.a.start()
	p.a.await(Stopped, "ACTION(BACKOUT)")
	if doubled, kept := p.b.depth("IN"), p.a.depth("B"); doubled != 0 || kept != 3 {
		t.Errorf("%d messages arrived twice, and the sender has %d", doubled, kept)
	}
}

func TestBothEndsGiveUpASilentConnection(t *testing.T) {
	if testing.Short() {
		t.Skip("waits out the shortest heartbeat timeout")
	}
	p := newPair(t, "HBINT=1", "HBINT=1")
	p.a.send(1, 1)
	p.a.start()
	p.b.expect(1, 1)
	p.settled()
	// The heartbeat is held up, so no close passes from the sender either, and nobody connects again.
	var silent atomic.Bool
	release := make(chan struct{})
	p.inject(func(segment []byte, _ net.Conn) bool {
		if is(segment, mqwire.TypeHeartbeat) && silent.CompareAndSwap(false, true) {
			select {
			case <-release:
			case <-t.Context().Done():
			}
		}
		return silent.Load()
	})
	p.a.await(Retrying, "")
	p.b.until(func() bool { return len(p.b.Statuses()) == 0 })
	p.a.send(2, 2)
	p.heal()
	close(release)
	p.b.expect(2, 2)
	p.settled()
}

func TestMRRTYCountsAcrossConnections(t *testing.T) {
	p := newPair(t, "", "MRRTY=20 MRTMR=1")
	p.b.deadLetters()
	p.b.alter(catalog.QLocal, "IN", "PUT=DISABLED")
	var puts atomic.Int32
	p.inject(func(segment []byte, _ net.Conn) bool {
		if !is(segment, mqwire.TypeMessage) {
			return false
		}
		return puts.Add(1)%2 == 0
	})
	p.a.send(1, 1)
	p.a.start()
	const tries = 21
	p.a.until(func() bool { return p.b.depth("DLQ") > 0 || puts.Load() > 4*tries })
	if p.b.depth("DLQ") == 0 {
		t.Fatalf("the message has been tried %d times, and is still not a dead letter", puts.Load()/2)
	}
	p.b.expectDeadLetter("1", message.ReasonPutInhibited)
}
