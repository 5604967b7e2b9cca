package e2e

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/kafka"
)

// BenchmarkJournalBytes counts what the real server journals for a message of
// 1 KiB, with 64 clients that each put one and get one, and both sinks keeping up.
func BenchmarkJournalBytes(b *testing.B) {
	const clients, messages = 64, 50_000
	broker := kafka.Run(b, kafka.Options{})
	s := bridge.Run(b, bridge.Options{Env: []string{"BRIDGE_KAFKA_BROKERS=" + broker.Addr}})
	s.Do("opens the sinks\n", "put", "DEV.QUEUE.1")
	s.AwaitDrained("file", "kafka")
	record := &message.Record{Message: *message.New(make([]byte, 1<<10))}
	_, _ = rand.NewChaCha8([32]byte{}).Read(record.Body)

	before, start := s.Status().Storage.AppendedBytes, time.Now()
	var running sync.WaitGroup
	var started atomic.Int64
	for range clients {
		running.Go(func() {
			for started.Add(1) <= messages {
				_, err := s.Client.Put(b.Context(), "DEV.QUEUE.1", []*message.Record{record}, apiclient.PutOptions{})
				if err == nil {
					err = s.Client.Get(b.Context(), "DEV.QUEUE.1", apiclient.GetOptions{}, func(*message.Record) error { return nil })
				}
				if err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	running.Wait()
	b.ReportMetric(messages/time.Since(start).Seconds(), "messages/s")
	s.AwaitDrained("file", "kafka")
	b.ReportMetric(float64(s.Status().Storage.AppendedBytes-before)/messages, "journal-B/message")
}
