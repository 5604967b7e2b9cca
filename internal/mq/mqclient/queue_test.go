package mqclient

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"mqbridge/internal/mq/svrconn"
	"mqbridge/mqcore/message"
)

func TestMessagesOfEverySizeComeBackWhole(t *testing.T) {
	eachFlow(t, func(t *testing.T, w *world) {
		_, q := w.open()
		random := rand.NewChaCha8([32]byte{})
		for _, size := range []int{0, 1, 3, 32175, 32176, 32177, 32288, 32289, 100_001, 4 << 20} {
			m := message.New(make([]byte, size))
			_, _ = random.Read(m.Body)
			check(t, q.Put(t.Context(), m, PutOptions{}))
			wantBody(t, q, GetOptions{BrowseNext: true}, string(m.Body))
			if got := wantBody(t, q, GetOptions{}, string(m.Body)); got.MsgID != m.MsgID || m.MsgID.IsZero() {
				t.Fatalf("got MsgId %v, and the put gave %v", got.MsgID, m.MsgID)
			}
		}
		wantReason(t, q.Put(t.Context(), message.New(make([]byte, 4<<20+1)), PutOptions{}), message.ReasonDataLengthError, "MAXMSGL")
	})
}

func TestTheDescriptorAndPropertiesTravel(t *testing.T) {
	eachFlow(t, func(t *testing.T, w *world) {
		w.run("SET AUTHREC PROFILE(Q) OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(ALLMQI)\nSET AUTHREC OBJTYPE(QMGR) PRINCIPAL('app') AUTHADD(ALLMQI)")
		c, q := w.open()
		m := described()
		m.Properties = []message.Property{{Name: "total", Value: int32(7)}}
		check(t, must(c.Open(t.Context(), "Q", OpenOptions{Output: true, SetAllContext: true})).Put(t.Context(), m, PutOptions{KeepContext: true}))
		got := must(q.Get(t.Context(), GetOptions{}))
		if total, _ := got.Property("total"); total != int32(7) || got.WithoutProperties().Descriptor != m.Descriptor {
			t.Fatalf("got %+v, want %+v", got, m)
		}
	})
}

// described returns a message with something in every field that a put keeps.
func described() *message.Message {
	m := message.NewText("body")
	m.Priority, m.Persistence, m.MsgID, m.CorrelID = 6, message.Persistent, message.ID{1, 0xC1}, message.ID{2}
	m.ReplyToQ, m.ReplyToQMgr, m.UserIdentifier, m.ApplIdentityData, m.AccountingToken = "REPLY", "FAR", "zoë", "data", [32]byte{3}
	m.PutApplType, m.PutApplName, m.ApplOriginData, m.PutTime = 6, "till", "orig", time.Date(2024, 2, 29, 1, 2, 3, 40e6, time.UTC)
	m.GroupID, m.MsgSeqNumber, m.MsgFlags = message.ID{4}, 2, message.FlagMsgInGroup
	return m
}

func TestOnlyACommitRemovesAMessage(t *testing.T) {
	eachFlow(t, func(t *testing.T, w *world) {
		w.put("a")
		c, q := w.open()
		wantBody(t, q, GetOptions{Syncpoint: true}, "a")
		check(t, c.Backout(t.Context()))
		wantBody(t, q, GetOptions{Syncpoint: true}, "a")
		check(t, q.Put(t.Context(), message.NewText("never"), PutOptions{Syncpoint: true}))
		check(t, c.Close())
		wantReason(t, c.Commit(t.Context()), message.ReasonHconnError, "closed")

		c, q = w.open()
		if m := wantBody(t, q, GetOptions{Syncpoint: true}, "a"); m.BackoutCount != 2 {
			t.Fatalf("backed out %d times, want 2", m.BackoutCount)
		}
		check(t, errors.Join(q.Close(t.Context()), c.Commit(t.Context()), c.Close()))
		_, q = w.open()
		wantNone(t, q, GetOptions{Wait: time.Millisecond})
	})
}

func TestBrowsingSelectingAndInquiring(t *testing.T) {
	eachFlow(t, func(t *testing.T, w *world) {
		w.run("ALTER QMGR MAXUMSGS(17)")
		w.put("a")
		w.put("b")
		c, q := w.open()
		wantBody(t, q, GetOptions{BrowseFirst: true}, "a")
		b := wantBody(t, q, GetOptions{BrowseNext: true}, "b")
		wantNone(t, q, GetOptions{BrowseNext: true})
		if depth, most := must(q.Depth(t.Context())), must(c.MaxUncommitted(t.Context())); depth != 2 || most != 17 || c.Info().CommandLevel == 0 {
			t.Fatalf("got depth %d, MAXUMSGS %d and %+v", depth, most, c.Info())
		}
		wantBody(t, q, GetOptions{MsgID: b.MsgID}, "b")
		wantNone(t, q, GetOptions{MsgID: b.MsgID})
		wantBody(t, q, GetOptions{}, "a")
	})
}

func TestAContextEndsAWaitAndNotTheConnection(t *testing.T) {
	eachFlow(t, func(t *testing.T, w *world) {
		_, q := w.open()
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		if _, err := q.Get(ctx, GetOptions{Wait: -1}); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatal(err)
		}
		w.put("a")
		if depth := must(q.Depth(t.Context())); depth != 1 {
			t.Fatal("the withdrawn get took a message")
		}
		wantBody(t, q, GetOptions{Wait: patience}, "a")
	})
}

func TestWaitsThatEndAsMessagesArriveLoseNone(t *testing.T) {
	const count = 1000
	w := newWorld(t, svrconn.Options{}, "")
	_, q := w.open()
	_, out := w.open()
	put := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < count && err == nil; i++ {
			err = out.Put(t.Context(), message.NewText(strconv.Itoa(i)), PutOptions{})
		}
		put <- err
	}()
	random := rand.New(rand.NewPCG(1, 2))
	for i, deadline := 0, time.Now().Add(patience); i < count; {
		m, err := q.Get(t.Context(), GetOptions{Wait: time.Duration(random.IntN(100)) * time.Microsecond})
		if errors.Is(err, message.ReasonNoMsgAvailable) && time.Now().Before(deadline) {
			continue
		}
		if check(t, err); string(m.Body) != strconv.Itoa(i) {
			t.Fatalf("got message %s, want %d", m.Body, i)
		}
		i++
	}
	check(t, <-put)
}

func TestAFailedCallSaysWhatToDoAndKeepsTheConnection(t *testing.T) {
	eachFlow(t, func(t *testing.T, w *world) {
		c, q := w.open()
		_, err := c.Open(t.Context(), "q", OpenOptions{Input: true})
		wantReason(t, err, message.ReasonUnknownObjectName, "case matters")
		_, err = c.Open(t.Context(), "Q", OpenOptions{Input: true, Exclusive: true})
		wantReason(t, err, message.ReasonObjectInUse, "another program")
		w.run("ALTER QLOCAL(Q) GET(DISABLED) PUT(DISABLED)")
		wantReason(t, q.Put(t.Context(), message.New(nil), PutOptions{}), message.ReasonPutInhibited, "PUT(ENABLED)")
		for _, wait := range []time.Duration{0, -1} {
			_, err = q.Get(t.Context(), GetOptions{Wait: wait})
			wantReason(t, err, message.ReasonGetInhibited, "GET(ENABLED)")
		}
		w.run("ALTER QLOCAL(Q) GET(ENABLED) PUT(ENABLED)\nALTER QMGR MAXUMSGS(1)")
		w.put("a")
		w.put("b")
		wantBody(t, q, GetOptions{Syncpoint: true}, "a")
		_, err = q.Get(t.Context(), GetOptions{Syncpoint: true})
		wantReason(t, err, message.ReasonSyncpointLimitReached, "MAXUMSGS")
		check(t, c.Commit(t.Context()))
		wantBody(t, q, GetOptions{Syncpoint: true}, "b")
	})
}

func TestAServerThatStopsEndsAWait(t *testing.T) {
	eachFlow(t, func(t *testing.T, w *world) {
		c, q := w.open()
		go w.server.Close()
		_, err := q.Get(t.Context(), GetOptions{Wait: -1})
		wantReason(t, err, message.ReasonConnectionBroken, w.Addrs[0])
		wantReason(t, c.Err(), message.ReasonConnectionBroken, "")
	})
}

// BenchmarkGet counts the server's allocations too.
func BenchmarkGet(b *testing.B) {
	w := newWorld(b, svrconn.Options{}, "")
	w.put(string(make([]byte, 1024)))
	_, q := w.open()
	b.ReportAllocs()
	for b.Loop() {
		must(q.Get(b.Context(), GetOptions{BrowseFirst: true}))
	}
}
