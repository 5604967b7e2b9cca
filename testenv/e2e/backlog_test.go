package e2e

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"mqbridge/internal/apiclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
)

// BenchmarkBacklog builds up a million copies behind a paused archive, with their
// originals consumed and one old message on another queue, and then drains them.
func BenchmarkBacklog(b *testing.B) {
	const messages, batchSize, mebibyte = 1_000_000, 1000, 1 << 20
	s := bridge.Run(b, bridge.Options{})
	s.Do("pins nothing\n", "put", "DEV.QUEUE.2")
	s.Do("", "sink", "pause", s.Status().Sinks[0].Name)

	random, batch := rand.NewChaCha8([32]byte{}), make([]*message.Record, batchSize)
	for i := range batch {
		batch[i] = &message.Record{Message: *message.New(make([]byte, 1<<10))}
		_, _ = random.Read(batch[i].Body)
	}
	for put, got := 0, 0; got < messages; {
		if put == got {
			_, err := s.Client.Put(b.Context(), "DEV.QUEUE.1", batch, apiclient.PutOptions{})
			testenv.Require(b, err)
			put += batchSize
		}
		testenv.Require(b, s.Client.Get(b.Context(), "DEV.QUEUE.1", apiclient.GetOptions{Count: batchSize},
			func(*message.Record) error { got++; return nil }))
	}
	b.ReportMetric(float64(s.PeakRSS())/mebibyte, "fill-peak-MiB")

	s.Kill()
	start := time.Now()
	s.Start()
	b.ReportMetric(time.Since(start).Seconds(), "restart-s")

	start = time.Now()
	s.Do("", "sink", "resume", s.Status().Sinks[0].Name)
	s.AwaitDrained("file")
	b.ReportMetric(messages/time.Since(start).Seconds(), "archived/s")
	b.ReportMetric(float64(s.PeakRSS())/mebibyte, "drain-peak-MiB")
	var storage apiclient.Storage
	testenv.Eventually(b, "the journal to shrink", func() error {
		if storage = s.Status().Storage; storage.DiskBytes >= 256*mebibyte {
			return fmt.Errorf("it takes %d bytes", storage.DiskBytes)
		}
		return nil
	})
	b.ReportMetric(float64(storage.DiskBytes)/mebibyte, "drained-journal-MiB")
	if old := s.Do("", "get", "DEV.QUEUE.2"); old != "pins nothing\n" {
		b.Errorf("the old message is now %q", old)
	}
}
