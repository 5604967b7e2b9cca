package mqcore_test

import (
	"bytes"
	"log/slog"
	"reflect"
	"strings"
	"testing"
	"time"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// streaming defines ORDERS, which streams to COPY.
func streaming(t testing.TB, source, target string, setUp ...func(*fixture)) *fixture {
	f := newFixture(t, setUp...)
	f.define("COPY", target)
	f.define("ORDERS", "STREAMQ=COPY "+source)
	return f
}

func TestOnlyThePutWhoseCopyFailsIsUndone(t *testing.T) {
	f := streaming(t, "STRMQOS=MUSTDUP", "MAXDEPTH=1")
	f.must(f.conn.Put("ORDERS", message.NewText("1"), syncpoint))
	f.fails(f.conn.Put("ORDERS", message.NewText("2"), syncpoint), message.ReasonQFull, "stream queue COPY")
	f.reader("ORDERS", mqcore.OpenOptions{}).gets(inUnit, "")
	f.reader("COPY", mqcore.OpenOptions{}).gets(inUnit, "")
	f.must(f.conn.Commit())
	f.restart()
	f.holds("ORDERS", "1")
	f.holds("COPY", "1")
}

func TestABackoutRemovesOriginalAndCopy(t *testing.T) {
	f := streaming(t, "", "")
	f.must(f.conn.Put("ORDERS", message.NewText("1"), syncpoint))
	f.must(f.conn.Backout())
	equal(t, "the depths", f.status("ORDERS").Depth+f.status("COPY").Depth, 0)
	equal(t, "the count of copies", f.status("ORDERS").Copies, 0)
}

func TestCopiesDoNotCountTowardsMAXUMSGS(t *testing.T) {
	f := streaming(t, "", "")
	f.alter("", "MAXUMSGS=2")
	f.must(f.conn.Put("ORDERS", message.NewText("1"), syncpoint))
	f.must(f.conn.Put("ORDERS", message.NewText("2"), syncpoint))
	f.must(f.conn.Commit())
	f.holds("COPY", "1", "2")
}

func TestAlterTakesEffectAtTheNextPutOnAnOpenHandle(t *testing.T) {
	f := streaming(t, "STREAMQ=", "")
	handle, err := f.connect().Open("ORDERS", mqcore.OpenOptions{Output: true})
	f.must(err)
	for _, step := range [][2]string{{"before", "STREAMQ=COPY"}, {"during", "STREAMQ="}, {"after", ""}} {
		f.must(handle.Put(message.NewText(step[0]), mqcore.PutOptions{}))
		f.alter("ORDERS", step[1])
	}
	f.holds("COPY", "during")
}

func TestTheCopyDiffersOnlyInExpiryAndReportOptions(t *testing.T) {
	f := streaming(t, "DEFPRTY=7 CAPEXPRY=50", "DEFPRTY=1 DEFPSIST=NO")
	f.define("REPLY", "")
	const kept = 0x080040C3
	f.put("ORDERS", "a", func(m *message.Message) {
		m.Report, m.ReplyToQ, m.Expiry = 0x07E03F04|kept, "REPLY", 100
		m.CorrelID, m.GroupID, m.MsgSeqNumber, m.MsgFlags = message.ID{1}, message.ID{2}, 3, 8
		m.Properties = []message.Property{{Name: "total", Value: int64(5)}}
	})
	f.restart()
	original, copied := f.browse("ORDERS")[0], f.browse("COPY")[0]
	equal(t, "the original's expiry", original.Expiry, 50)
	equal(t, "the original's report options", original.Report, 0x07E03F04|kept)
	equal(t, "the copy's source", copied.SourceQueue, "ORDERS")
	want := original.Message
	want.Expiry, want.Report = message.ExpiryUnlimited, kept
	if !reflect.DeepEqual(copied.Message, want) || want.Priority != 7 || copied.ID == original.ID {
		t.Errorf("the copy is\n%+v, want\n%+v", copied, want)
	}
}

func TestTheCopyExpiresByTheStreamQueuesCap(t *testing.T) {
	for _, limit := range []string{"CAPEXPRY=600", "CUSTOM=CAPEXPRY(600)"} {
		f := streaming(t, "", limit)
		f.put("ORDERS", "a", expiry(10))
		f.advance(time.Second)
		f.holds("ORDERS")
		equal(t, "the copy's expiry", f.browse("COPY")[0].Expiry, 590)
	}
}

func TestAFailedOriginalLeavesNoCopy(t *testing.T) {
	f := streaming(t, "MAXDEPTH=0 STRMQOS=MUSTDUP", "PUT=DISABLED")
	f.fails(f.tryPut("ORDERS", "a"), message.ReasonQFull, "ORDERS is full")
	f.alter("COPY", "PUT=ENABLED")
	f.fails(f.tryPut("ORDERS", "a"), message.ReasonQFull)
	f.holds("COPY")
}

func TestAFailedCopyIsCountedOrFailsThePut(t *testing.T) {
	for reason, fault := range map[message.Reason][2]string{
		message.ReasonQFull:             {"", "MAXDEPTH=0"},
		message.ReasonPutInhibited:      {"", "PUT=DISABLED"},
		message.ReasonMsgTooBigForQ:     {"", "MAXMSGL=1"},
		message.ReasonUnknownObjectName: {"STREAMQ=COPY.LATER", ""},
	} {
		var logged bytes.Buffer
		f := streaming(t, fault[0], fault[1], func(f *fixture) { f.options.Logger = slog.New(slog.NewTextHandler(&logged, nil)) })
		for range 3 {
			f.put("ORDERS", "best effort")
		}
		equal(t, "the count of lost copies", f.status("ORDERS").LostCopies[reason], 3)
		equal(t, "the number of log lines", strings.Count(logged.String(), "copy was lost"), 1)

		f.alter("ORDERS", "STRMQOS=MUSTDUP")
		f.fails(f.tryPut("ORDERS", "must duplicate"), reason, "stream queue COPY")
		equal(t, "the source's depth", f.status("ORDERS").Depth, 3)
		f.holds("COPY")
	}
}

func TestAStreamQueueMayBeDefinedLater(t *testing.T) {
	f := newFixture(t)
	f.define("ORDERS", "STREAMQ=COPY")
	f.put("ORDERS", "lost")
	f.define("COPY", "")
	f.put("ORDERS", "copied")
	f.holds("COPY", "copied")
}

func TestChainsAndLoopsAreRefusedInEveryOrder(t *testing.T) {
	f := streaming(t, "", "")
	const conflict = message.ReasonStreamQDestConflict
	f.fails(f.tryAlter("COPY", "STREAMQ=THIRD"), conflict, "rule 13", "ORDERS", "COPY", "THIRD")
	f.fails(f.tryDefine("FIRST", "STREAMQ=ORDERS"), conflict, "rule 13")
	f.fails(f.tryAlter("COPY", "STREAMQ=ORDERS"), conflict, "rule 14")
	f.fails(f.tryDefine("SELF", "STREAMQ=SELF"), conflict, "rule 14")
	f.define("EARLY", "STREAMQ=LATE")
	f.fails(f.tryDefine("LATE", "STREAMQ=COPY"), conflict, "rule 13")
	f.fails(f.conn.Define(mqcore.LocalQueue, "COPY", nil, mqcore.DefineOptions{Replace: true, Like: "EARLY"}), conflict)
	f.restart()
	equal(t, "COPY's STREAMQ", f.status("COPY").StreamQueue, "")
	_, err := f.conn.QueueStatus("LATE")
	f.fails(err, message.ReasonUnknownObjectName)
}

type putOnly string

func (queue putOnly) Allows(_ string, access mqcore.Access, _ mqcore.ObjectType, name string) bool {
	return access == mqcore.AccessConnect || access == mqcore.AccessPut && name == string(queue)
}

func TestAnApplicationNeedsNoAuthorityOnTheStreamQueueAndCannotAvoidIt(t *testing.T) {
	f := streaming(t, "STRMQOS=MUSTDUP", "", func(f *fixture) { f.options.Authorizer = putOnly("ORDERS") })
	app := f.connect()
	f.must(app.Put("ORDERS", message.NewText("a"), mqcore.PutOptions{}))
	f.fails(app.Put("COPY", message.NewText("b"), mqcore.PutOptions{}), message.ReasonNotAuthorized)
	f.fails(app.Put("ORDERS", message.NewText("c"), mqcore.PutOptions{NoStream: true}), message.ReasonNotAuthorized)
	f.fails(app.Put("ORDERS", message.NewText("d"), mqcore.PutOptions{KeepContext: true}), message.ReasonNotAuthorized)
	f.must(f.conn.Put("ORDERS", message.NewText("replayed"), mqcore.PutOptions{NoStream: true}))
	f.holds("COPY", "a")
}

func TestACopyThatASubscriberMissesIsLostWhateverTheTopicAllows(t *testing.T) {
	f := newFixture(t)
	f.define("FULL", "MAXDEPTH=0")
	for kind, settings := range map[string]string{mqcore.Topic: "TOPICSTR=t", mqcore.AliasQueue: "TARGTYPE=TOPIC TARGET=T", mqcore.Subscription: "TOPICSTR=t DEST=FULL"} {
		f.must(f.conn.Define(kind, "T", attributes(settings), mqcore.DefineOptions{}))
	}
	f.define("ORDERS", "STREAMQ=T")
	f.put("ORDERS", "best effort", nonPersistent)
	equal(t, "the count of lost copies", f.status("ORDERS").LostCopies[message.ReasonQFull], 1)
	f.alter("ORDERS", "STRMQOS=MUSTDUP")
	f.fails(f.tryPut("ORDERS", "must duplicate", nonPersistent), message.ReasonPublicationFailure, "FULL")
}
