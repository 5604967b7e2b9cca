package kafka

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/testenv"
	testkafka "mqbridge/testenv/kafka"
)

// BenchmarkDeliver sets the sink beside a bare transactional producer that
// sends the same ready-made records, without a marker.
func BenchmarkDeliver(b *testing.B) {
	broker := testkafka.Run(b, testkafka.Options{})
	for _, size := range []int{1, 1000} {
		prepare := func(b *testing.B) (*rig, []string) {
			r := newRig(b, broker)
			r.settings.Compression = "none"
			r.open(nil)
			return r, slices.Repeat([]string{strings.Repeat("x", 1024)}, size)
		}
		b.Run(fmt.Sprintf("batch=%d/sink", size), func(b *testing.B) {
			r, bodies := prepare(b)
			batch := r.batch(bodies...)
			measure(b, size, func() error { return r.tryDeliver(batch) })
		})
		b.Run(fmt.Sprintf("batch=%d/bare", size), func(b *testing.B) {
			r, bodies := prepare(b)
			out, _ := r.sink.encode(r.batch(bodies...).Records)
			client := broker.Client(b, kgo.TransactionalID(word()), kgo.ProducerLinger(0), kgo.ProducerBatchCompression(kgo.NoCompression()))
			measure(b, size, func() error {
				testenv.Require(b, client.BeginTransaction())
				testenv.Require(b, client.ProduceSync(b.Context(), out.records...).FirstErr())
				return client.EndTransaction(b.Context(), kgo.TryCommit)
			})
		})
	}
}

func measure(b *testing.B, size int, send func() error) {
	b.ReportAllocs()
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		testenv.Require(b, send())
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(float64(b.N*size)/b.Elapsed().Seconds(), "msgs/s")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
}
