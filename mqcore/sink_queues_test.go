package mqcore_test

import (
	"strings"
	"testing"

	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/testenv/logs"
)

const defaultDepth = 5000

// putMany puts in units of work, so that it needs few syncs.
func (f *fixture) putMany(queue string, n int) {
	f.Helper()
	for i := range n {
		f.must(f.conn.Put(queue, message.NewText("m"), syncpoint))
		if i%1000 == 999 {
			f.must(f.conn.Commit())
		}
	}
	f.must(f.conn.Commit())
}

func (f *fixture) defineObject(kind mqcore.ObjectType, name, settings string) {
	f.Helper()
	f.must(f.conn.Define(kind, name, attributes(settings), mqcore.DefineOptions{}))
}

func TestOnlyAStatedDepthBindsACopyForASink(t *testing.T) {
	const defaultQueue = "SYSTEM.DEFAULT.LOCAL.QUEUE"
	claimed := func(f *fixture, settings string) { f.define("COPY", settings); f.claim("sink", "COPY") }
	for name, c := range map[string]struct {
		setUp   func(*fixture)
		streamQ string
		lost    uint64
	}{
		"a claim": {func(f *fixture) { claimed(f, "") }, "COPY", 0},
		"an alias": {func(f *fixture) {
			claimed(f, "")
			f.defineObject(mqcore.AliasQueue, "WAY", "TARGET=COPY")
		}, "WAY", 0},
		"a subscription": {func(f *fixture) {
			claimed(f, "")
			f.defineObject(mqcore.Topic, "T", "TOPICSTR=t")
			f.defineObject(mqcore.Subscription, "S", "TOPICSTR=t DEST=COPY")
			f.defineObject(mqcore.AliasQueue, "WAY", "TARGET=T TARGTYPE=TOPIC")
		}, "WAY", 0},
		"a transmission queue": {func(f *fixture) {
			f.define("COPY", "USAGE=XMITQ")
			f.defineObject(mqcore.RemoteQueue, "WAY", "RNAME=FAR RQMNAME=QM2 XMITQ=COPY")
		}, "WAY", 0},
		"a statement that REPLACE has dropped": {func(f *fixture) {
			claimed(f, "MAXDEPTH=5000")
			f.must(f.conn.Define(mqcore.LocalQueue, "COPY", nil, mqcore.DefineOptions{Replace: true}))
		}, "COPY", 0},
		"no sink":                     {func(f *fixture) { f.define("COPY", "") }, "COPY", 1},
		"the default value, stated":   {func(f *fixture) { claimed(f, "maxdepth=5000"); f.alter("COPY", "DESCR=x") }, "COPY", 1},
		"stated by ALTER":             {func(f *fixture) { claimed(f, ""); f.alter("COPY", "MAXDEPTH=5000") }, "COPY", 1},
		"stated on the default queue": {func(f *fixture) { f.alter(defaultQueue, "MAXDEPTH=5000"); claimed(f, "") }, "COPY", 1},
		"stated on the LIKE queue": {func(f *fixture) {
			f.define("PATTERN", "MAXDEPTH=5000")
			f.must(f.conn.Define(mqcore.LocalQueue, "COPY", nil, mqcore.DefineOptions{Like: "PATTERN"}))
			f.claim("sink", "COPY")
		}, "COPY", 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			c.setUp(f)
			f.define("APP", "MAXDEPTH=9999 STREAMQ="+c.streamQ)
			f.restart()
			f.putMany("APP", defaultDepth+1)
			equal(t, "the lost copies", f.status("APP").LostCopies[message.ReasonQFull], c.lost)
			equal(t, "the copies", f.status("COPY").Depth, defaultDepth+1-int(c.lost))
			equal(t, "the status shows MAXDEPTH", f.status("COPY").MaxDepth == defaultDepth, c.lost > 0)
		})
	}
}

func TestAnExpectedSinkNeedsNoClaim(t *testing.T) {
	f := newFixture(t)
	f.m.ExpectSink("sink", "COPY")
	f.define("COPY", "")
	f.define("APP", "MAXDEPTH=9999 STREAMQ=COPY")
	f.putMany("APP", defaultDepth+1)
	f.fails(f.tryPut("COPY", "not a copy"), message.ReasonQFull)
	f.m.ExpectSink("sink", "")
	f.put("APP", "lost")
	equal(t, "the copies", f.status("COPY").Depth, defaultDepth+1)
	equal(t, "the lost copies", f.status("APP").LostCopies[message.ReasonQFull], 1)
}

func TestADefinitionWithoutARecordOfWhatWasStatedIsJudgedByItsValue(t *testing.T) {
	old := mqcore.Object{Type: mqcore.LocalQueue, Attributes: attributes("MAXDEPTH=5000 MAXMSGL=1000")}
	equal(t, "MAXDEPTH is stated", old.States("MAXDEPTH"), false)
	equal(t, "MAXMSGL is stated", old.States("MAXMSGL"), true)
}

func TestAStatedLengthBindsACopyForASink(t *testing.T) {
	f := newFixture(t)
	f.define("COPY", "MAXMSGL=10")
	f.define("APP", "STREAMQ=COPY")
	f.claim("sink", "COPY")
	f.put("APP", strings.Repeat("x", 11))
	equal(t, "the lost copies", f.status("APP").LostCopies[message.ReasonMsgTooBigForQ], 1)
}

func TestNonPersistentMessagesQueuedBeforeTheirQueueKeptThemAreKept(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"CLAIMED", "HIGH", "PLAIN"} {
		f.define(name, "")
		f.put(name, "early", nonPersistent)
	}
	f.claim("sink", "CLAIMED")
	f.alter("HIGH", "NPMCLASS=HIGH")
	f.restart()
	f.holds("CLAIMED", "early")
	f.holds("PLAIN")
	equal(t, "the persistence", f.get("HIGH", mqcore.GetOptions{}).Persistence, message.NotPersistent)
	f.restart()
	f.holds("HIGH")
}

func TestAKeptNonPersistentMessageOutlastsAPowerCut(t *testing.T) {
	for kept, put := range map[string]func(*fixture){
		"COPY": func(f *fixture) { f.put("APP", "m", nonPersistent) },
		"HIGH": func(f *fixture) { f.put("HIGH", "m", nonPersistent) },
		"DEAD": func(f *fixture) {
			f.put("APP", "m", nonPersistent)
			claim := f.claim("sink", "COPY")
			records, err := claim.Take(f.Context(), 1, 1<<20)
			f.must(err)
			claim.Settle(f.conn, 1)
			f.must(f.conn.Put("DEAD", &records[0].Message, syncpoint))
			f.must(f.conn.Commit())
		},
	} {
		t.Run(kept, func(t *testing.T) {
			disk := simdisk.New()
			f := newFixture(t, simulated(disk))
			f.define("COPY", "")
			f.define("APP", "STREAMQ=COPY")
			f.define("HIGH", "NPMCLASS=HIGH")
			f.define("DEAD", "")
			f.claim("sink", "COPY")
			put(f)
			after := newFixture(t, simulated(disk.PowerCut(0)))
			after.holds(kept, "m")
			after.holds("APP")
		})
	}
}

func TestAnyOtherNonPersistentPutWaitsForNoSync(t *testing.T) {
	f := newFixture(t, func(f *fixture) { f.site = logs.Local(simdisk.New(), logs.Options{SegmentBytes: 1 << 20}) })
	f.define("COPY", "")
	f.define("APP", "STREAMQ=COPY")
	const puts = 200
	before := f.m.Storage().Syncs
	for range puts {
		f.put("APP", "m", nonPersistent)
	}
	if syncs := f.m.Storage().Syncs - before; syncs > puts/10 {
		t.Fatalf("%d puts took %d syncs", puts, syncs)
	}
}

func TestCopiesGiveWayBeforeTheMemoryLimit(t *testing.T) {
	f := newFixture(t, func(f *fixture) { f.options.MaxMessages = 100 })
	f.define("COPY", "")
	f.define("APP", "STREAMQ=COPY")
	f.claim("sink", "COPY")
	const puts = 200
	for range puts {
		f.put("APP", "m")
		f.get("APP", mqcore.GetOptions{})
	}
	const kept = 79 // With the start event they are four fifths of the limit.
	equal(t, "the copies", f.status("COPY").Depth, kept)
	equal(t, "the lost copies", f.status("APP").LostCopies[message.ReasonQSpaceNotAvailable], puts-kept)
}
