package mqcore_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mqbridge/internal/storage/journal"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func (f *fixture) handle(conn *mqcore.Conn, queue, selector string) *mqcore.Queue {
	f.Helper()
	handle, err := conn.Open(queue, mqcore.OpenOptions{Input: true, Browse: true, Selector: selector})
	f.must(err)
	return handle
}

func numbered(n int) func(*message.Message) {
	return func(m *message.Message) { m.Properties = []message.Property{{Name: "n", Value: int32(n)}} }
}

// countedLog counts the reads of a journal.
type countedLog struct {
	journal.Log
	reads atomic.Int64
}

func (l *countedLog) Read(at journal.Position, size int) ([]byte, error) {
	l.reads.Add(1)
	return l.Log.Read(at, size)
}

func TestASelectorReadsWhatItRejectsOnce(t *testing.T) {
	opened, err := journal.Open(t.TempDir(), journal.Options{Logger: quiet})
	f, log := &fixture{TB: t}, &countedLog{Log: opened}
	f.must(err)
	f.m, err = mqcore.OpenLog(log, mqcore.Options{Logger: quiet})
	f.must(err)
	defer f.m.Close()
	f.conn = f.connect()
	f.define("Q", "")

	const messages = 600
	getter, browser := f.handle(f.conn, "Q", "n < 0"), f.handle(f.conn, "Q", "n < 0")
	look := func() {
		_, err := getter.Get(t.Context(), mqcore.GetOptions{})
		f.fails(err, message.ReasonNoMsgAvailable)
		_, err = browser.Browse(t.Context(), mqcore.GetOptions{})
		f.fails(err, message.ReasonNoMsgAvailable)
	}
	before := log.reads.Load()
	for n := range messages {
		f.put("Q", "unwanted", numbered(n), nonPersistent, priority(int32(n%10)))
		look()
	}
	equal(t, "the number of reads", log.reads.Load()-before, 2*messages)

	f.get("Q", mqcore.GetOptions{Syncpoint: true})
	f.must(f.conn.Backout())
	before = log.reads.Load()
	look()
	equal(t, "the number of reads after a backout", log.reads.Load()-before, 2)

	// More backouts than a handle lists are not forgotten.
	redelivered := f.handle(f.conn, "Q", "JMSXDeliveryCount > 1 AND n <> 9")
	_, err = redelivered.Get(t.Context(), mqcore.GetOptions{})
	f.fails(err, message.ReasonNoMsgAvailable)
	for range messages {
		f.get("Q", mqcore.GetOptions{Syncpoint: true})
	}
	f.must(f.conn.Backout())
	for range messages - 1 {
		_, err = redelivered.Get(t.Context(), mqcore.GetOptions{})
		f.must(err)
	}
}

func TestCompetingSelectorsThatBackOutGetEachMessageOnce(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "")
	const messages = 900
	var times [messages]atomic.Int32
	var total atomic.Int32
	ctx, done := context.WithTimeout(t.Context(), time.Minute)
	var getters sync.WaitGroup
	defer getters.Wait()
	defer done()
	// The last getter commits nothing: it only hides messages from the others for a while.
	selectors := []string{"n < 600", "n >= 300", "n >= 300", ""}
	for seed, selector := range selectors {
		conn, random := f.connect(), rand.New(rand.NewPCG(uint64(seed), 0))
		handle := f.handle(conn, "Q", selector)
		getters.Go(func() {
			for ctx.Err() == nil {
				record, err := handle.Get(ctx, mqcore.GetOptions{Syncpoint: true, Wait: time.Minute})
				switch {
				case err != nil:
				case selector == "" || random.IntN(3) == 0:
					err = conn.Backout()
				default:
					n, _ := record.Property("n")
					times[n.(int32)].Add(1)
					if err = conn.Commit(); total.Add(1) == messages {
						done()
					}
				}
				if err != nil && ctx.Err() == nil {
					t.Error(err)
					return
				}
			}
		})
	}
	for i, n := range rand.New(rand.NewPCG(1, 1)).Perm(messages) {
		f.put("Q", "", numbered(n), nonPersistent, priority(int32(i%3)))
	}
	getters.Wait()
	for n := range times {
		equal(t, fmt.Sprint("the number of gets of message ", n), times[n].Load(), 1)
	}
}

func TestSubscriptionsWithSelectorsMayComeAndGoDuringPublications(t *testing.T) {
	f := newFixture(t)
	topic := mqcore.TopicName{String: "news"}
	steady, err := f.connect().Subscribe(mqcore.SubscribeOptions{Topic: topic, Selector: "n >= 500"})
	f.must(err)
	ctx, done := context.WithCancel(t.Context())
	var churn sync.WaitGroup
	defer churn.Wait()
	defer done()
	conn := f.connect()
	churn.Go(func() {
		for ctx.Err() == nil {
			s, err := conn.Subscribe(mqcore.SubscribeOptions{Topic: topic, Selector: "n > 0"})
			if err != nil || s.Close() != nil {
				t.Error("subscribing failed:", err)
				return
			}
		}
	})
	for n := range 1000 {
		msg := message.NewText("")
		numbered(n)(msg)
		f.must(f.conn.Publish(topic, msg, mqcore.PutOptions{}))
	}
	status := f.status(steady.Queue().Name())
	equal(t, "the depth", status.Depth, 500)
	equal(t, "the uncommitted messages", status.Uncommitted, 0)
}

func TestAMessageThatIsTooLongStaysAndIsFoundByItsToken(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "")
	long := strings.Repeat("a", 100)
	f.put("Q", long)
	f.put("Q", "short")
	handle := f.handle(f.conn, "Q", "")
	for _, read := range []func(context.Context, mqcore.GetOptions) (*message.Record, error){handle.Get, handle.Browse} {
		record, err := read(t.Context(), mqcore.GetOptions{MaxLength: new(99)})
		if !errors.Is(err, mqcore.ErrTooLong) || string(record.Body) != long {
			t.Fatalf("got %v, %v", record, err)
		}
	}
	token := handle.Token()
	record, err := handle.Browse(t.Context(), mqcore.GetOptions{MaxLength: new(100)})
	f.must(err)
	equal(t, "the message browsed", string(record.Body), long)

	f.put("Q", "urgent", priority(9))
	record = f.get("Q", mqcore.GetOptions{MsgToken: token, MaxLength: new(100)})
	equal(t, "the message of the token", string(record.Body), long)
	equal(t, "its backout count", record.BackoutCount, 0)
	_, err = f.tryGet("Q", mqcore.GetOptions{MsgToken: token})
	f.fails(err, message.ReasonNoMsgAvailable)

	_, err = handle.Browse(t.Context(), mqcore.GetOptions{})
	f.must(err)
	stale, nowhere := handle.Token(), handle.Token()
	nowhere[8] = 0xFF
	_, err = f.tryGet("Q", mqcore.GetOptions{MsgToken: nowhere})
	f.fails(err, message.ReasonNoMsgAvailable)
	f.restart()
	_, err = f.tryGet("Q", mqcore.GetOptions{MsgToken: stale})
	f.fails(err, message.ReasonNoMsgAvailable)
	f.holds("Q", "urgent", "short")
}

func TestMaxLengthCountsTheHeadersThatARouteAdds(t *testing.T) {
	f := newFixture(t)
	f.define("X", "USAGE=XMITQ")
	msg := message.NewText("a")
	msg.MsgFlags = message.FlagMsgInGroup
	f.must(f.conn.Put("R", msg, mqcore.PutOptions{QMgr: "X"}))
	_, err := f.tryGet("X", mqcore.GetOptions{MaxLength: new(500)})
	f.fails(err, message.ReasonTruncatedMsgFailed)
	equal(t, "the length", len(f.get("X", mqcore.GetOptions{MaxLength: new(501)}).Body), 501)
}

func TestNotifySendsOnceForEachKindOfChange(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "")
	f.must(f.conn.Define(mqcore.AliasQueue, "A", attributes("TARGET=Q"), mqcore.DefineOptions{}))
	handle, wake := f.handle(f.connect(), "A", ""), make(chan struct{}, 2)
	for _, change := range []func(){
		func() { f.put("Q", "a"); f.put("Q", "b") },
		func() { f.get("Q", mqcore.GetOptions{Syncpoint: true}); f.must(f.conn.Backout()) },
		func() {
			f.must(f.conn.Alter(mqcore.AliasQueue, "A", attributes("GET=DISABLED"), mqcore.AlterOptions{}))
		},
		func() { f.must(f.m.Close()) },
	} {
		handle.Notify(wake)
		equal(t, "the signals before the change", len(wake), 0)
		change()
		equal(t, "the signals after it", len(wake), 1)
		<-wake
	}
	handle.Notify(wake)
	equal(t, "the signals from a stopped manager", len(wake), 1)
}
