package mqcore_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"mqbridge/internal/storage/journal"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func TestMessagesLeaveByPriorityThenInOrder(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "DEFPRTY=4")
	f.define("FIFO", "MSGDLVSQ=FIFO")
	for _, queue := range []string{"Q", "FIFO"} {
		f.put(queue, "low", priority(0))
		f.put(queue, "default")
		f.put(queue, "high", priority(9))
		f.put(queue, "four", priority(4))
	}
	f.restart()
	f.holds("Q", "high", "default", "four", "low")
	f.holds("FIFO", "low", "default", "high", "four")
	equal(t, "the first got", string(f.get("Q", mqcore.GetOptions{}).Body), "high")
	equal(t, "the priority under FIFO", f.browse("FIFO")[2].Priority, 9)
}

func TestOnlyPersistentCommittedMessagesSurviveARestart(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "")
	f.put("Q", "got")
	f.put("Q", "got without a commit")
	f.put("Q", "non-persistent", nonPersistent)
	f.put("Q", "kept")
	f.get("Q", mqcore.GetOptions{})
	f.get("Q", mqcore.GetOptions{Syncpoint: true})
	f.must(f.conn.Put("Q", message.NewText("put without a commit"), syncpoint))
	id := f.browse("Q")[1].ID
	f.restart()
	f.holds("Q", "got without a commit", "kept")
	equal(t, "the record id", f.browse("Q")[1].ID, id)
}

func TestAPutFillsInIDsAndContext(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "")
	msg := message.NewText("a")
	msg.UserIdentifier, msg.ReplyToQ = "forged", "REPLY"
	f.must(f.conn.Put("Q", msg, mqcore.PutOptions{}))
	got := f.get("Q", mqcore.GetOptions{})
	equal(t, "the descriptor", got.Descriptor, msg.Descriptor)
	equal(t, "the MsgId's start", string(got.MsgID[:16]), "AMQ QM1         ")
	equal(t, "the user", got.UserIdentifier, "tester")
	equal(t, "the put time", got.PutTime, f.now())
	equal(t, "ReplyToQMgr", got.ReplyToQMgr, "QM1")
}

func TestTheLargestMessageComesBackWhole(t *testing.T) {
	f := newFixture(t, func(f *fixture) { f.logOptions.SegmentBytes = 0 })
	size := message.MaxLength
	if testing.Short() {
		size = 20 << 20
	}
	f.define("Q", "MAXMSGL=104857600")
	body := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(body)
	f.fails(f.conn.Put("Q", message.New(body), mqcore.PutOptions{}), message.ReasonMsgTooBigForQMgr, "ALTER QMGR")
	f.alter("", "MAXMSGL=104857600")
	f.must(f.conn.Put("Q", message.New(body), mqcore.PutOptions{}))
	f.restart()
	if !bytes.Equal(f.get("Q", mqcore.GetOptions{}).Body, body) {
		t.Error("the body changed")
	}
}

func TestRefusedCallsGiveIBMsReasons(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "MAXDEPTH=1 MAXMSGL=4")
	f.fails(f.tryPut("q", "a"), message.ReasonUnknownObjectName, "letter case")
	f.fails(f.tryPut("Q", "12345"), message.ReasonMsgTooBigForQ)
	f.fails(f.tryPut("Q", "a", expiry(0)), message.ReasonExpiryError)
	_, err := f.tryGet("Q", mqcore.GetOptions{})
	f.fails(err, message.ReasonNoMsgAvailable)
	f.put("Q", "1234")
	f.fails(f.tryPut("Q", "b"), message.ReasonQFull)
	f.alter("Q", "PUT=DISABLED GET=DISABLED")
	f.fails(f.tryPut("Q", "b"), message.ReasonPutInhibited)
	_, err = f.tryGet("Q", mqcore.GetOptions{})
	f.fails(err, message.ReasonGetInhibited)

	f.alter("", "MAXHANDS=1")
	handle, err := f.conn.Open("Q", mqcore.OpenOptions{Browse: true})
	f.must(err)
	_, err = f.conn.Open("Q", mqcore.OpenOptions{Browse: true})
	f.fails(err, message.ReasonHandleNotAvailable)
	f.fails(handle.Put(message.NewText("a"), syncpoint), message.ReasonNotOpenForOutput)
	f.must(handle.Close())
	_, err = handle.Browse(t.Context(), mqcore.GetOptions{})
	f.fails(err, message.ReasonHobjError)
	f.must(f.conn.Close())
	f.fails(f.conn.Commit(), message.ReasonHconnError)
}

func TestABackoutReturnsGetsToTheirPlacesAndCountsIt(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "")
	f.put("Q", "a")
	f.put("Q", "b")
	for want := range int32(3) {
		equal(t, "the backout count", f.get("Q", mqcore.GetOptions{Syncpoint: true}).BackoutCount, want)
		f.must(f.conn.Put("Q", message.NewText("c"), syncpoint))
		f.holds("Q", "b", "c")
		f.must(f.conn.Backout())
		f.holds("Q", "a", "b")
	}
	f.restart()
	equal(t, "the backout count after a restart", f.browse("Q")[0].BackoutCount, 3)
}

func TestAUnitOfWorkIsLimitedByMAXUMSGS(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "")
	f.alter("", "MAXUMSGS=2")
	f.put("Q", "a")
	f.get("Q", mqcore.GetOptions{Syncpoint: true})
	f.must(f.conn.Put("Q", message.NewText("b"), syncpoint))
	f.fails(f.conn.Put("Q", message.NewText("c"), syncpoint), message.ReasonSyncpointLimitReached)
	f.put("Q", "outside")
	f.must(f.conn.Commit())
	f.holds("Q", "outside", "b")
}

func TestGetsMatchByMsgIDAndCorrelID(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "")
	put := func(msgID, correlID byte) {
		f.put("Q", fmt.Sprint(msgID, correlID), func(m *message.Message) {
			m.MsgID, m.CorrelID = message.ID{msgID}, message.ID{correlID}
		})
	}
	get := func(msgID, correlID byte, want string) {
		t.Helper()
		o := mqcore.GetOptions{MsgID: message.ID{msgID}, CorrelID: message.ID{correlID}, Syncpoint: true}
		equal(t, "the match", string(f.get("Q", o).Body), want)
	}
	put(1, 7)
	put(2, 8)
	put(2, 7)
	f.restart()
	get(2, 7, "2 7")
	get(0, 7, "1 7")
	put(3, 7)
	get(0, 7, "3 7")
	f.must(f.conn.Backout())
	get(0, 7, "1 7")
	get(2, 0, "2 8")
	_, err := f.tryGet("Q", mqcore.GetOptions{MsgID: message.ID{3}, CorrelID: message.ID{8}})
	f.fails(err, message.ReasonNoMsgAvailable)
}

// countingLog counts reads.
type countingLog struct {
	journal.Log
	reads int
}

func (l *countingLog) Read(at journal.Position, size int) ([]byte, error) {
	l.reads++
	return l.Log.Read(at, size)
}

func TestAMatchReadsOnlyItsOwnMessage(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "")
	var last *message.Message
	for range 5000 {
		last = message.NewText("a")
		f.must(f.conn.Put("Q", last, syncpoint))
	}
	f.must(f.conn.Commit())
	f.must(f.m.Close())

	inner, err := f.openLog()
	f.must(err)
	log := &countingLog{Log: inner}
	f.m, err = mqcore.OpenLog(log, f.options)
	f.must(err)
	f.conn = f.connect()
	f.get("Q", mqcore.GetOptions{MsgID: last.MsgID})
	equal(t, "the number of reads", log.reads, 1)
}

func TestAWaitingGetEndsAsItShould(t *testing.T) {
	for name, test := range map[string]struct {
		event func(*fixture, context.CancelFunc)
		want  error
	}{
		"with a message": {func(f *fixture, _ context.CancelFunc) { f.put("Q", "a") }, nil},
		"on inhibit":     {func(f *fixture, _ context.CancelFunc) { f.alter("Q", "GET=DISABLED") }, message.ReasonGetInhibited},
		"on close":       {func(f *fixture, _ context.CancelFunc) { f.must(f.m.Close()) }, message.ReasonQMgrStopping},
		"on cancel":      {func(_ *fixture, cancel context.CancelFunc) { cancel() }, context.Canceled},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.define("Q", "")
			handle, err := f.connect().Open("Q", mqcore.OpenOptions{Input: true})
			f.must(err)
			_, err = handle.Get(t.Context(), mqcore.GetOptions{Wait: time.Millisecond})
			f.fails(err, message.ReasonNoMsgAvailable)

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var waiter sync.WaitGroup
			waiter.Go(func() { _, err = handle.Get(ctx, mqcore.GetOptions{Wait: time.Hour}) })
			test.event(f, cancel)
			waiter.Wait()
			if !errors.Is(err, test.want) {
				t.Errorf("got %v, want %v", err, test.want)
			}
		})
	}
}

func TestExpiredMessagesAreNeverGotAndFreeTheirRoom(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "MAXDEPTH=2 CAPEXPRY=600")
	f.put("Q", "short", expiry(10))
	f.put("Q", "capped")
	f.advance(time.Second)
	f.put("Q", "takes the room", expiry(5))
	equal(t, "the time left", f.browse("Q")[0].Expiry, 590)
	f.advance(time.Second)
	f.holds("Q", "capped")
	f.advance(time.Minute)
	f.eventually("the last has expired unread", func() bool { return f.status("Q").Expired == 3 })
	f.advance(-time.Hour)
	f.restart()
	f.holds("Q")
}

func TestDeleteAndClearSpareWhatIsInUse(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "")
	deleteQ := func(purge bool) error {
		return f.conn.Delete(mqcore.LocalQueue, "Q", mqcore.DeleteOptions{Purge: purge})
	}
	other := f.connect()
	handle, err := other.Open("Q", mqcore.OpenOptions{Output: true})
	f.must(err)
	f.fails(f.conn.Clear("Q"), message.ReasonObjectInUse, "open")
	f.must(handle.Put(message.NewText("a"), syncpoint))
	f.must(handle.Close())
	f.fails(deleteQ(true), message.ReasonObjectInUse, "uncommitted")
	f.must(other.Commit())
	f.fails(deleteQ(false), message.ReasonQNotEmpty, "PURGE")
	f.must(f.conn.Define(mqcore.LocalQueue, "Q", nil, mqcore.DefineOptions{Replace: true}))
	f.holds("Q", "a")
	f.must(deleteQ(true))
	f.define("Q", "")
	f.put("Q", "cleared")
	f.must(f.conn.Clear("Q"))
	f.put("Q", "b")
	f.restart()
	f.holds("Q", "b")
}

func TestKeysCommitWithTheUnitOfWork(t *testing.T) {
	f := newFixture(t)
	f.must(f.conn.SetKey("app", "kept", bytes.Repeat([]byte("v"), 200<<10)))
	f.must(f.conn.SetKey("app", "deleted", nil))
	f.must(f.conn.Commit())
	f.must(f.conn.DeleteKey("app", "deleted"))
	f.must(f.conn.Commit())
	f.must(f.conn.SetKey("app", "backed out", nil))
	f.must(f.conn.Backout())
	f.fails(f.conn.SetKey("mq.objects", "QLOCAL/Q", nil), message.ReasonOptionsError)
	f.restart()
	if !reflect.DeepEqual(f.m.Keys("app"), map[string][]byte{"kept": bytes.Repeat([]byte("v"), 200<<10)}) {
		t.Errorf("got %d keys, or a wrong value", len(f.m.Keys("app")))
	}
}

func TestAFolderKeepsItsNameAndHasOneOwner(t *testing.T) {
	dir := t.TempDir()
	m, err := mqcore.Open(dir, mqcore.Options{Name: "ORDERS", Logger: quiet})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := mqcore.Open(dir, mqcore.Options{}); !errors.Is(err, journal.ErrLocked) {
		t.Errorf("a second open gave %v", err)
	}
	equal(t, "the error of Close", m.Close(), nil)
	if _, err := mqcore.Open(dir, mqcore.Options{Name: "QM2", Logger: quiet}); err == nil || !strings.Contains(err.Error(), "ORDERS") {
		t.Errorf("opening under another name gave %v", err)
	}
}

func TestCompetingGettersGetEachMessageOnce(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "MAXDEPTH=999999")
	const pairs, each = 4, 300
	var workers sync.WaitGroup
	var got sync.Map
	for pair := range pairs {
		producer := f.connect()
		handle, err := f.connect().Open("Q", mqcore.OpenOptions{Input: true})
		f.must(err)
		workers.Go(func() {
			for i := range each {
				body := fmt.Sprintf("%d/%d %2000s", pair, i, "")
				if err := producer.Put("Q", message.NewText(body), mqcore.PutOptions{}); err != nil {
					t.Error(err)
				}
			}
		})
		workers.Go(func() {
			for range each {
				record, err := handle.Get(t.Context(), mqcore.GetOptions{Wait: time.Minute})
				if err != nil {
					t.Error(err)
					return
				}
				if _, twice := got.LoadOrStore(string(record.Body), true); twice {
					t.Errorf("got %.10s twice", record.Body)
				}
			}
		})
	}
	workers.Wait()
	f.restart()
	f.holds("Q")
}

func TestUngetReturnsOnlyTheLastGetAndCountsNoBackout(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "")
	f.put("Q", "seen")
	f.put("Q", "unseen")
	handle, err := f.conn.Open("Q", mqcore.OpenOptions{Input: true})
	f.must(err)
	for range 2 {
		_, err = handle.Get(t.Context(), mqcore.GetOptions{Syncpoint: true})
		f.must(err)
	}
	f.must(handle.Unget())
	f.fails(handle.Unget(), message.ReasonNoMsgAvailable)
	f.must(f.conn.Commit())
	f.restart()
	f.holds("Q", "unseen")
	equal(t, "the backout count", f.browse("Q")[0].BackoutCount, 0)
}
