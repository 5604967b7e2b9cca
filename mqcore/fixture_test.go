package mqcore_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

var writeFixture = flag.String("write-fixture", "", "write a data folder of the current format to this path, for testdata")

// fillFixture uses every kind of record, operation and key.
func fillFixture(f *fixture) {
	f.define("COPY", "CAPEXPRY=600")
	f.define("ORDERS", "STREAMQ=COPY STRMQOS=MUSTDUP")
	f.define("CLEARED", "")
	f.put("CLEARED", "cleared")
	f.must(f.conn.Clear("CLEARED"))
	claim := f.claim("sink", "COPY")
	f.put("ORDERS", "settled")
	f.put("ORDERS", "held", func(m *message.Message) {
		m.CorrelID, m.Properties = message.ID{7}, []message.Property{{Name: "total", Value: int64(42)}}
	})
	f.put("ORDERS", strings.Repeat("long ", 200))
	f.get("ORDERS", mqcore.GetOptions{})
	f.get("ORDERS", mqcore.GetOptions{Syncpoint: true})
	f.must(f.conn.Backout())
	f.takes(claim, 1, "settled")
	f.settle(claim, 1)
	f.takes(claim, 1, "held")
	claim.Hold(f.conn)
	f.must(f.conn.SetKey("app", "progress", []byte("7")))
	f.must(f.conn.DeleteKey("app", "other"))
	f.must(f.conn.Commit())

	// One publication takes every kind of step: published, dead-lettered, copied and transmitted.
	f.define("QM2", "USAGE=XMITQ")
	f.must(f.conn.Define(mqcore.RemoteQueue, "FAR", attributes("RNAME=THERE RQMNAME=QM2"), mqcore.DefineOptions{}))
	f.define("DEAD", "STREAMQ=FAR")
	f.define("FULL", "MAXDEPTH=0")
	f.alter("", "DEADQ=DEAD")
	f.must(f.conn.Define(mqcore.Subscription, "S", attributes("TOPICSTR=a/# DEST=FULL"), mqcore.DefineOptions{}))
	published := message.NewText("published")
	published.Persistence = message.Persistent
	f.must(f.conn.Publish(mqcore.TopicName{String: "a/b"}, published, mqcore.PutOptions{}))
}

// fillFormat2 adds what format 2 can store beyond format 1.
func fillFormat2(f *fixture) {
	f.define("EXTRA.COPY", "")
	f.define("EXTRA", "STREAMQ=EXTRA.COPY")
	m := message.NewText("extra")
	m.Persistence, m.Expiry, m.IrregularPutTime, m.PutTime = message.Persistent, 6000, "20260521", f.now()
	m.Report, m.ReplyToQ = message.ReportCOD, "CLEARED"
	f.must(f.conn.Put("EXTRA", m, mqcore.PutOptions{KeepContext: true, Masked: true, ReplayOf: "archived-1"}))
}

func checkFormat2(f *fixture) {
	got := f.browse("EXTRA.COPY")[0]
	equal(f, "the copy", fmt.Sprint([]any{got.IrregularPutTime, got.Masked, got.ReplayOf, got.Original.Report, got.Original.Expires.Sub(f.now())}),
		fmt.Sprint([]any{"20260521", true, "archived-1", message.ReportCOD, 10 * time.Minute}))
}

func checkFixture(f *fixture) {
	long := strings.Repeat("long ", 200)
	f.holds("CLEARED")
	f.holds("COPY", "held", long)
	got := f.get("ORDERS", mqcore.GetOptions{CorrelID: message.ID{7}})
	equal(f, "the backout count", got.BackoutCount, 1)
	equal(f, "the put time", got.PutTime, f.now())
	if want := []message.Property{{Name: "total", Value: int64(42)}}; !reflect.DeepEqual(got.Properties, want) {
		f.Errorf("the properties are %v", got.Properties)
	}
	f.holds("ORDERS", long)
	held, err := f.claim("sink", "COPY").Held()
	f.must(err)
	equal(f, "the batch in doubt", fmt.Sprint(len(held), held[0].MsgID, held[0].SourceQueue, held[0].Expiry), fmt.Sprint(1, got.MsgID, "ORDERS", 600))
	value, _ := f.m.Key("app", "progress")
	equal(f, "the key", string(value), "7")

	sent := f.browse("QM2")[0]
	sent = f.get("QM2", mqcore.GetOptions{MsgID: sent.MsgID})
	to, err := sent.RemoveTransmissionHeader()
	f.must(err)
	equal(f, "the copy of the dead letter", sent.Descriptor, f.get("DEAD", mqcore.GetOptions{MsgID: sent.MsgID}).Descriptor)
	dead, err := sent.RemoveDeadLetterHeader()
	f.must(err)
	topic, _ := sent.Property("mqps.Top")
	equal(f, "its way", fmt.Sprint([]any{to.RemoteQ, dead.DestQ, int(dead.Reason), topic, string(sent.Body)}), "[THERE FULL 2053 a/b published]")

	f.put("ORDERS", "new")
	f.holds("COPY", "held", long, "new")
}

func TestADataFolderOfEachFormatOpensWhole(t *testing.T) {
	if *writeFixture != "" {
		f := newFixture(t, func(f *fixture) { f.dir, f.logOptions.SegmentBytes = *writeFixture, 4<<10 })
		fillFormat2(f)
		fillFixture(f)
		return
	}
	for name, checks := range map[string][]func(*fixture){"format1": {checkFixture}, "format2": {checkFormat2, checkFixture}} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, func(f *fixture) {
				f.dir = t.TempDir()
				f.must(os.CopyFS(f.dir, os.DirFS(filepath.Join("testdata", name))))
			})
			for _, check := range checks {
				check(f)
			}
			// An earlier release must refuse the folder from now on.
			f.restart()
			identity, _ := f.m.Key("mq.store", "identity")
			equal(f, "the version", strings.Contains(string(identity), `"version":2`), true)
		})
	}
}
