package mqcore_test

import (
	"fmt"
	"strings"
	"testing"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/mqcore"
	"mqbridge/testenv/logs"
)

func (f *fixture) backoutCounts(queue string) string {
	var counts []string
	for _, record := range f.browse(queue) {
		counts = append(counts, fmt.Sprint(string(record.Body), "=", record.BackoutCount))
	}
	return strings.Join(counts, " ")
}

// killable returns a fixture, and a function that ends its process without warning and starts the next.
func killable(t *testing.T) (*fixture, func()) {
	disk := simdisk.New()
	f := newFixture(t, func(f *fixture) {
		f.options.ReclaimByHand()
		if !logs.Replicated(t) {
			f.dir, f.logOptions = "/journal", journal.Options{FS: disk, SegmentBytes: 64 << 10}
		}
	})
	return f, func() {
		if f.site != nil {
			f.must(f.site.PowerCut(0))
		} else {
			disk = disk.Kill()
			f.logOptions.FS = disk
		}
		_ = f.m.Close() // Its disk has halted.
		f.must(f.open())
	}
}

func TestRedeliveryOverTheReplicatedLog(t *testing.T) {
	logs.Slice(t, TestAKillRaisesTheCountOfWhatWasDeliveredAndOfNothingElse)
}

func TestAKillRaisesTheCountOfWhatWasDeliveredAndOfNothingElse(t *testing.T) {
	f, kill := killable(t)
	f.define("Q", "")
	for _, body := range []string{"got", "batched", "ungot", "locked", "waiting"} {
		f.put("Q", body)
	}
	for round := 1; round <= 2; round++ {
		r := f.reader("Q", alone)
		equal(t, "the count as delivered", r.gets(inUnit, "got").BackoutCount, int32(round-1))
		r.gets(mqcore.GetOptions{Syncpoint: true, Batch: true}, "batched")
		f.must(r.conn.RecordDeliveries())
		if round == 1 {
			r.gets(inUnit, "ungot")
			r.browses(lockFirst, "locked")
		} else {
			r.gets(inUnit, "ungot")
			f.must(r.Unget())
		}
		kill()
		equal(t, "the counts", f.backoutCounts("Q"), fmt.Sprintf("got=%d batched=%[1]d ungot=1 locked=0 waiting=0", round))
	}
}

func TestReclaimingKeepsDeliveriesLocksAndOwnPuts(t *testing.T) {
	f, kill := killable(t)
	f.define("Q", "")
	f.define("FILL", "")
	f.put("Q", "got")
	f.put("Q", "locked")
	r := f.reader("Q", alone)
	r.gets(inUnit, "got")
	r.browses(lockFirst, "locked")
	f.putInUnit("Q", "own")
	own := f.readerOn(f.conn, "Q", alone)
	own.browses(plain, "own")

	f.put("FILL", strings.Repeat("x", 100<<10))
	f.get("FILL", plain)
	f.must(f.m.ReclaimNow())
	own.gets(inUnit, "own")
	r.browses(underCursor, "locked")
	kill()
	equal(t, "the counts", f.backoutCounts("Q"), "got=1 locked=0")
}
