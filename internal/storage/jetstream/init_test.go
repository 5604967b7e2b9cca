package jetstream

import (
	"sync"
	"sync/atomic"
	"testing"

	js "github.com/nats-io/nats.go/jetstream"

	"mqbridge/internal/storage/vfs/simdisk"
)

func TestOfManyInitsAtOnceOneCreatesTheJournal(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	var creators atomic.Int32
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() {
			created, err := Init(t.Context(), r.options(simdisk.New(), patient))
			if err != nil {
				t.Error(err)
			}
			if created {
				creators.Add(1)
			}
		})
	}
	calls.Wait()
	if creators.Load() != 1 || r.state().LastSeq != 1 {
		t.Errorf("%d calls created it, and the stream ends at %d", creators.Load(), r.state().LastSeq)
	}
	r.join(simdisk.New(), patient).leads()
}

// An import leaves the stream empty for a moment, and so does a tool that re-creates a lost one.
func TestAMemberStartsNoJournalOnAMissingOrEmptyStream(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	r.initialised = true
	n := r.join(simdisk.New(), eager)
	n.reports("does not exist")
	r.create(func(*js.StreamConfig) {})
	n.reports("is empty")
	if last := r.state().LastSeq; last != 0 {
		t.Fatalf("the stream ends at %d", last)
	}
	_, err := Init(t.Context(), r.options(simdisk.New(), patient))
	must(t, err)
	n.leads()
}

func TestInitRefusesAPurgedStream(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	r.history()
	must(t, r.stream().Purge(t.Context()))
	_, err := Init(t.Context(), r.options(simdisk.New(), patient))
	wantErr(t, err, ErrHalted, "purged")
}
