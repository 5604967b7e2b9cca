package mca

import (
	"bytes"
	"math/rand/v2"
	"net"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func is(segment []byte, kind mqwire.Type) bool { return mqwire.Type(segment[9]) == kind }

// loseConfirmation has the receiver commit the next batch, and the sender hear nothing from then on.
func (p pair) loseConfirmation() {
	var sent atomic.Bool
	p.inject(func(segment []byte, _ net.Conn) bool {
		if is(segment, mqwire.TypeMessage) {
			sent.Store(true)
			return false
		}
		return sent.Load()
	})
}

func TestACopyArrivesWholeWithItsSourceQueueAndStreamsOn(t *testing.T) {
	p := newPair(t, "", "")
	p.a.define(catalog.QLocal, "ORDERS", "STREAMQ=FAR STRMQOS=MUSTDUP")
	p.b.define(catalog.QLocal, "IN.COPY", "")
	p.b.alter(catalog.QLocal, "IN", "STREAMQ=IN.COPY")
	m := message.New(bytes.Repeat([]byte{0, 0xFF, 7}, 50_000))
	m.CorrelID, m.Priority, m.CCSID, m.ReplyToQ, m.MsgFlags = message.ID{1, 2}, 7, 500, "REPLIES", message.FlagLastMsgInGroup
	m.Properties = []message.Property{{Name: "region", Value: "EU"}, {Name: "n", Value: int16(3)}, {Name: "raw", Value: []byte{0, 1}}}
	must(t, p.a.conn.Put("ORDERS", m, mqcore.PutOptions{}))
	p.a.start()

	original, got := p.a.get("ORDERS"), p.b.get("IN")
	if !reflect.DeepEqual(got.Message, original.Message) || got.SourceQueue != "ORDERS" {
		t.Errorf("from %s came %+v %v, want %+v", got.SourceQueue, got.Descriptor, got.Properties, original.Descriptor)
	}
	if streamed := p.b.get("IN.COPY"); streamed.MsgID != m.MsgID || streamed.SourceQueue != "IN" {
		t.Errorf("the far copy is %v from %s", streamed.MsgID, streamed.SourceQueue)
	}
	p.a.send(1, 1, func(_ int, m *message.Message) { m.Expiry = 6000 })
	if direct := p.b.get("IN"); direct.SourceQueue != "IN" || direct.Expiry < 1 || direct.Expiry > 6000 {
		t.Errorf("a direct put has source %s and expiry %d", direct.SourceQueue, direct.Expiry)
	}
}

func TestWhatAReplayNeedsCrossesAChannelAndItsDeadLetterQueue(t *testing.T) {
	p := newPair(t, "", "MRRTY=0")
	p.a.define(catalog.QLocal, "ORDERS", "STREAMQ=FAR STRMQOS=MUSTDUP")
	p.b.deadLetters()
	p.b.alter(catalog.QLocal, "IN", "MAXDEPTH=1")
	for range 2 {
		m := message.NewText("pay")
		m.Expiry = 36000
		must(t, p.a.conn.Put("ORDERS", m, mqcore.PutOptions{ReplayOf: "run-7", Moves: 2, Masked: true}))
	}
	p.a.start()
	for _, queue := range []string{"DLQ", "IN"} {
		got := p.b.get(queue)
		want := &message.Original{Expires: got.PutTime.Add(time.Hour)}
		if got.ReplayOf != "run-7" || got.Moves != 2 || !got.Masked || !reflect.DeepEqual(got.Original, want) {
			t.Errorf("%s holds %s", queue, got.AppendJSON(nil))
		}
	}
}

func TestACutAtAnySegmentLosesAndDoublesNothing(t *testing.T) {
	p := newPair(t, "BATCHSZ=4 SEQWRAP=100", "BATCHSZ=3 SEQWRAP=100")
	long := func(i int, m *message.Message) {
		if i%3 == 0 {
			m.Body = append(m.Body, strings.Repeat(" ", segmentBytes)...)
		}
	}
	for at, next := int32(1), 1; ; at, next = at+1, next+7 {
		var seen atomic.Int32
		p.a.send(next, next+6, long)
		p.inject(func([]byte, net.Conn) bool { return seen.Add(1) == at })
		p.a.start()
		p.b.expect(next, next+6)
		p.settled()
		must(t, p.a.Stop(t.Context(), channelName, false))
		p.b.until(func() bool { return len(p.b.Statuses()) == 0 })
		if seen.Load() < at {
			if last := p.a.Statuses()[0].LastSeq; next+6 <= 100 || int(last) != (next+5)%100+1 {
				t.Errorf("after %d messages the sequence number is %d, which should have wrapped", next+6, last)
			}
			return
		}
	}
}

func TestRandomCutsAndRestartsLoseAndDoubleNothing(t *testing.T) {
	p := newPair(t, "BATCHSZ=9 BATCHLIM=4", "")
	var mu sync.Mutex
	cuts, restarts := rand.New(rand.NewPCG(1, 2)), rand.New(rand.NewPCG(3, 4))
	p.inject(func([]byte, net.Conn) bool {
		mu.Lock()
		defer mu.Unlock()
		return cuts.IntN(12) == 0
	})
	p.a.start()
	for round := range 10 {
		p.a.send(round*30+1, round*30+30)
		arrived := round*30 + restarts.IntN(25)
		p.b.until(func() bool { return p.b.depth("IN") > arrived })
		[]*node{p.a, p.b}[restarts.IntN(2)].restart()
	}
	p.b.expect(1, 300)
	p.settled()
}

func TestALateBatchFromADeadConnectionIsFenced(t *testing.T) {
	p := newPair(t, "", "")
	var first atomic.Bool
	release, released := make(chan struct{}), make(chan struct{})
	p.inject(func(segment []byte, sender net.Conn) bool {
		if is(segment, mqwire.TypeMessage) && first.CompareAndSwap(false, true) {
			_ = sender.Close()
			<-release
			close(released)
		}
		return false
	})
	p.a.send(1, 1)
	p.a.start()
	p.b.expect(1, 1)
	if connections := len(p.b.Statuses()); connections != 1 {
		t.Errorf("the receiver has %d connections from one sender", connections)
	}
	close(release)
	<-released
	p.a.send(2, 2)
	p.b.expect(2, 2)
	p.settled()
}

func TestAPartlyTakenBatchSurvivesTheLossOfItsNonPersistentMembers(t *testing.T) {
	p := newPair(t, "", "BATCHSZ=4")
	p.a.send(1, 8, func(i int, m *message.Message) { m.Persistence = number(i > 2) })
	p.loseConfirmation()
	p.a.start()
	p.b.expect(1, 4)
	p.a.restart()
	p.heal()
	p.b.expect(5, 8)
	p.settled()
}

func TestBatchesShrinkToTheReceiversMAXUMSGS(t *testing.T) {
	p := newPair(t, "", "")
	p.b.alter(catalog.QMgr, "", "MAXUMSGS=5")
	p.a.send(1, 20)
	p.a.start()
	p.b.expect(1, 20)
	p.settled()
	if s := p.a.await(Running, ""); s.Batches != 4 || s.Msgs != 20 || s.RQMName != "B" {
		t.Errorf("status %+v", s)
	}
	p.b.alter(catalog.QMgr, "", "MAXUMSGS=2")
	p.a.send(21, 30)
	p.b.expect(21, 30)
	p.settled()
}

func TestARestoredOrReplacedFolderStopsTheChannelUntilReset(t *testing.T) {
	for name, c := range map[string]struct {
		sender, replace bool
		says            string
	}{
		"restored sender":   {sender: true, says: "may arrive twice"},
		"restored receiver": {says: "The 3 messages between may be lost"},
		"replaced receiver": {replace: true, says: "no record of this sender"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, "", "")
			deliver := func(first, last int) { p.a.send(first, last); p.b.expect(first, last); p.settled() }
			p.a.start()
			deliver(1, 2)
			n := map[bool]*node{true: p.a, false: p.b}[c.sender]
			backup := n.backup()
			deliver(3, 5)
			if c.replace {
				backup = t.TempDir()
			}
			if n.restore(backup); c.replace {
				n.receive("")
			}
			p.a.send(6, 6)
			p.a.await(Stopped, c.says)
			p.a.start()
			p.a.await(Stopped, "RESET CHANNEL(A.TO.B)")
			must(t, p.a.Reset(t.Context(), channelName, 50))
			p.a.start()
			p.b.expect(6, 6)
			p.settled()
			p.a.restart()
			deliver(7, 7)
			if last := p.b.await(Running, "").LastSeq; last != 51 {
				t.Errorf("the receiver is at %d, want 51", last)
			}
		})
	}
}

func TestABatchInDoubtIsSettledByResetOrResolve(t *testing.T) {
	for name, settle := range map[string]func(*node) error{
		"reset":   func(a *node) error { return a.Reset(a.t.Context(), channelName, 1) },
		"resolve": func(a *node) error { return a.Resolve(a.t.Context(), channelName, true) },
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, "", "")
			p.a.send(1, 3)
			p.loseConfirmation()
			p.a.start()
			p.b.expect(1, 3)
			wantReason(t, p.a.Resolve(t.Context(), channelName, true), message.ReasonObjectInUse)
			must(t, p.a.Stop(t.Context(), channelName, true))
			must(t, settle(p.a))
			if s := p.a.await(Stopped, ""); s.InDoubt != (name == "reset") {
				t.Errorf("status %+v", s)
			}
			p.heal()
			p.a.send(4, 4)
			p.a.start()
			p.b.expect(4, 4)
			p.settled()
		})
	}
}

func TestReplicasWithOneNameAreKeptApartAndTheOldestIsForgotten(t *testing.T) {
	p := newPair(t, "", "")
	p.b.maxPartners = 2
	replicas := []*node{p.a, newNode(t, "A"), newNode(t, "A")}
	for i, replica := range replicas {
		replica.sendTo(p.wire, "B", "")
		replica.send(i, i)
		replica.start()
		p.b.expect(i, i)
		if i == 0 {
			must(t, replica.Stop(t.Context(), channelName, false))
			p.b.until(func() bool { return len(p.b.Statuses()) == 0 })
		}
	}
	replicas[1].send(3, 3)
	p.b.expect(3, 3)
	if kept := len(p.b.Manager.Keys(partnerSpace + channelName)); kept != 2 {
		t.Errorf("the receiver remembers %d senders", kept)
	}
	p.a.start()
	p.a.await(Stopped, "no record of this sender")
}
