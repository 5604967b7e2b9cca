package mqcore_test

import (
	"slices"
	"testing"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func (f *fixture) hasLost(want ...mqcore.LostCopies) {
	f.Helper()
	got, err := f.conn.LostCopies()
	f.must(err)
	if !slices.Equal(got, want) {
		f.Fatalf("the lost copies are %+v, want %+v", got, want)
	}
}

func TestLostCopiesOutlastARestartAndTheirSource(t *testing.T) {
	const full = message.ReasonQFull
	f := newFixture(t)
	f.define("COPY", "MAXDEPTH=0")
	f.define("APP", "STREAMQ=COPY")
	f.must(f.conn.Put("APP", message.NewText("backed out"), syncpoint))
	f.must(f.conn.Backout())
	f.hasLost()
	f.putMany("APP", 2)
	f.put("APP", "later", nonPersistent)

	_, err := f.conn.AcknowledgeLostCopies("APP", full, 4)
	f.fails(err, message.ReasonOptionsError, "is 3, not 4")
	for _, total := range []uint64{2, 2, 1} {
		_, err = f.conn.AcknowledgeLostCopies("APP", full, total)
		f.must(err)
	}
	f.must(f.conn.Delete(mqcore.LocalQueue, "APP", mqcore.DeleteOptions{Purge: true}))
	f.restart()
	f.hasLost(mqcore.LostCopies{Source: "APP", Reason: full, Total: 3, Acknowledged: 2})
}

func TestDynamicQueuesShareOneCountOfLostCopies(t *testing.T) {
	f := newFixture(t)
	f.defineObject(mqcore.ModelQueue, "MODEL", "STREAMQ=MISSING")
	for range 2 {
		q, err := f.conn.Open("MODEL", mqcore.OpenOptions{Output: true})
		f.must(err)
		f.must(q.Put(message.NewText("m"), mqcore.PutOptions{}))
		f.must(q.Close())
	}
	f.hasLost(mqcore.LostCopies{Source: mqcore.DynamicSources, Reason: message.ReasonUnknownObjectName, Total: 2})
}
