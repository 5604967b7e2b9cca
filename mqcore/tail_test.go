package mqcore_test

import (
	"context"
	"strconv"
	"testing"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func TestATailSeesCommittedArrivalsEvenOnceTheyAreGone(t *testing.T) {
	f := streaming(t, "", "")
	f.put("ORDERS", "before the tail")
	tail, err := f.connect().Tail("COPY")
	f.must(err)
	f.must(f.conn.Put("ORDERS", message.NewText("backed out"), syncpoint))
	f.must(f.conn.Backout())
	f.put("ORDERS", "seen")
	f.get("COPY", mqcore.GetOptions{})
	f.get("COPY", mqcore.GetOptions{})

	record, missed, err := tail.Next(t.Context())
	f.must(err)
	equal(t, "what was seen", string(record.Body)+" from "+record.SourceQueue, "seen from ORDERS")
	equal(t, "the number missed", missed, 0)
	_, _, err = tail.Next(ended())
	equal(t, "the error with nothing more", err, context.Canceled)
}

func TestASlowTailMissesTheOldestAndPinsNothingOnceClosed(t *testing.T) {
	f := newFixture(t)
	f.define("Q", "")
	empty := f.m.Storage().LiveBytes
	tail, err := f.connect().Tail("Q")
	f.must(err)
	for i := range 4100 {
		f.put("Q", strconv.Itoa(i), nonPersistent)
		f.get("Q", mqcore.GetOptions{})
	}
	record, missed, err := tail.Next(t.Context())
	f.must(err)
	equal(t, "the first seen", string(record.Body), "4")
	equal(t, "the number missed", missed, 4)
	f.must(tail.Close())
	equal(t, "the live bytes", f.m.Storage().LiveBytes, empty)
}
