package mqcore_test

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mqbridge/internal/storage/vfs"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

const benchWriters = 64

func randomBody() []byte {
	body := make([]byte, 1<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(body)
	return body
}

func benchFixture(b *testing.B) *fixture {
	return streaming(b, "MAXDEPTH=999999999 STRMQOS=MUSTDUP", "MAXDEPTH=999999999", func(f *fixture) {
		f.logOptions.SegmentBytes, f.options.Now = 0, nil
	})
}

// inParallel shares n calls among the writers, and returns their rate.
func inParallel(b *testing.B, n int, newWriter func() func() error) float64 {
	var writers sync.WaitGroup
	var started atomic.Int64
	start := time.Now()
	for range benchWriters {
		write := newWriter()
		writers.Go(func() {
			for started.Add(1) <= int64(n) {
				if err := write(); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	writers.Wait()
	return float64(n) / time.Since(start).Seconds()
}

func (f *fixture) putter(body []byte) func() error {
	handle, err := f.connect().Open("ORDERS", mqcore.OpenOptions{Output: true})
	f.must(err)
	return func() error { return handle.Put(message.New(body), mqcore.PutOptions{}) }
}

// bareRate is the rate of the least that a durable put could be: one goroutine
// that gathers the waiting bodies, writes them to a preallocated file and syncs.
func bareRate(b *testing.B, body []byte) float64 {
	path := filepath.Join(b.TempDir(), "bare")
	file, err := vfs.OS.Create(path)
	if err == nil {
		err = file.Allocate(int64(b.N * len(body)))
	}
	if err != nil {
		b.Fatal(err)
	}
	defer os.Remove(path)
	defer file.Close()

	requests := make(chan chan error, benchWriters)
	var loop sync.WaitGroup
	loop.Go(func() {
		var group []chan error
		var buffer []byte
		var offset int64
		for first := range requests {
			group, buffer = append(group[:0], first), append(buffer[:0], body...)
			for len(requests) > 0 {
				group, buffer = append(group, <-requests), append(buffer, body...)
			}
			n, err := file.WriteAt(buffer, offset)
			if offset += int64(n); err == nil {
				err = file.Sync()
			}
			for _, reply := range group {
				reply <- err
			}
		}
	})
	defer loop.Wait()
	defer close(requests)
	return inParallel(b, b.N, func() func() error {
		reply := make(chan error, 1)
		return func() error { requests <- reply; return <-reply }
	})
}

func BenchmarkDurablePutWithCopy(b *testing.B) {
	body, f := randomBody(), benchFixture(b)
	bare := bareRate(b, body)
	b.ResetTimer()
	rate := inParallel(b, b.N, func() func() error { return f.putter(body) })
	b.ReportMetric(rate, "puts/s")
	b.ReportMetric(bare, "bare/s")
	b.ReportMetric(rate/bare, "of-bare")
}

// journalBytesPerMessage puts n messages while a consumer gets the originals one
// by one and a sink drains the copies.
func journalBytesPerMessage(f *fixture, n int, put func()) float64 {
	claim, sink := f.claim("sink", "COPY"), f.connect()
	before := f.m.Storage().AppendedBytes
	var consumers sync.WaitGroup
	var got atomic.Int64
	for range benchWriters {
		handle, err := f.connect().Open("ORDERS", mqcore.OpenOptions{Input: true})
		f.must(err)
		consumers.Go(func() {
			for got.Add(1) <= int64(n) {
				if _, err := handle.Get(context.Background(), mqcore.GetOptions{Wait: time.Minute}); err != nil {
					f.Error(err)
				}
			}
		})
	}
	consumers.Go(func() {
		for drained := 0; drained < n; {
			records, err := claim.Take(context.Background(), 1000, 8<<20)
			if claim.Hold(sink); err == nil {
				err = sink.Commit()
			}
			if claim.Settle(sink, len(records)); err == nil {
				err = sink.Commit()
			}
			if err != nil {
				f.Error(err)
				return
			}
			drained += len(records)
		}
	})
	put()
	consumers.Wait()
	return float64(f.m.Storage().AppendedBytes-before) / float64(n)
}

func BenchmarkPutGetAndDrain(b *testing.B) {
	body, f := randomBody(), benchFixture(b)
	b.ResetTimer()
	b.ReportMetric(journalBytesPerMessage(f, b.N, func() {
		b.ReportMetric(inParallel(b, b.N, func() func() error { return f.putter(body) }), "puts/s")
	}), "journal-B/op")
}

func TestAMessageAndItsCopyTakeOneBodyInTheJournal(t *testing.T) {
	f := streaming(t, "STRMQOS=MUSTDUP", "", func(f *fixture) { f.logOptions.SegmentBytes = 0 })
	put := f.putter(randomBody())
	const n = 500
	perMessage := journalBytesPerMessage(f, n, func() {
		for range n {
			f.must(put())
		}
	})
	if perMessage > 1536 {
		t.Errorf("the journal took %.0f bytes for each message of 1 KiB", perMessage)
	}
}
