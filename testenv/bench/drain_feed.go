package main

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/testenv"
	"mqbridge/testenv/kafka"
)

// A feed is a topic of one partition, and the numbered bodies that are bound for it.
type feed struct {
	t         testing.TB
	broker    *kafka.Broker
	topic     string
	bodyBytes int
	random    *rand.ChaCha8
	// The bodies numbered from verified up to issued are still to be found at offset or later.
	issued, verified int
	offset           int64
	// headers are those of the last record verified.
	headers []kgo.RecordHeader
}

// startKafka runs a broker with Java's optimising compiler, which tests leave
// off for a quick start. JVMs that t starts later have it too.
func startKafka(t testing.TB) *kafka.Broker {
	const overrides = "_JAVA_OPTIONS"
	before := os.Getenv(overrides)
	testenv.Require(t, os.Setenv(overrides, before+" -XX:TieredStopAtLevel=4"))
	t.Cleanup(func() { testenv.Require(t, os.Setenv(overrides, before)) })
	// A transaction that begins before the last one's markers are written waits for
	// this long. At the default of 20 ms the wait hides what the contenders do.
	return kafka.Run(t, kafka.Options{Properties: map[string]string{"add.partitions.to.txn.retry.backoff.ms": "1"}})
}

func newFeed(t testing.TB, broker *kafka.Broker, topic string, bodyBytes int) *feed {
	broker.CreateTopic(t, topic, 1)
	return &feed{t: t, broker: broker, topic: topic, bodyBytes: bodyBytes, random: rand.NewChaCha8([32]byte{})}
}

// issue returns the next n bodies: each is its number, and then random bytes.
func (f *feed) issue(n int) [][]byte {
	bodies := make([][]byte, n)
	for i := range bodies {
		bodies[i] = make([]byte, f.bodyBytes)
		_, _ = f.random.Read(bodies[i])
		binary.BigEndian.PutUint64(bodies[i], uint64(f.issued))
		f.issued++
	}
	return bodies
}

func bodyNumber(body []byte) int { return int(binary.BigEndian.Uint64(body)) }

// consumer reads what has not been verified yet, with the transactions' markers.
func (f *feed) consumer() *kgo.Client {
	return f.broker.Client(f.t, kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{f.topic: {0: kgo.NewOffset().At(f.offset)}}))
}

// verify fails unless the topic, read to its end, has gained each issued body exactly once.
func (f *feed) verify() {
	ends, err := f.broker.Admin(f.t).ListEndOffsets(f.t.Context(), f.topic)
	testenv.Require(f.t, err)
	testenv.Require(f.t, ends.Error())
	end, _ := ends.Lookup(f.topic, 0)
	consumer := f.consumer()
	defer consumer.Close()

	seen := make([]bool, f.issued-f.verified)
	missing := len(seen)
	for missing > 0 || f.offset < end.Offset {
		ctx, cancel := context.WithTimeout(f.t.Context(), 30*time.Second)
		fetches := consumer.PollFetches(ctx)
		cancel()
		if err := fetches.Err(); err != nil {
			f.t.Fatalf("topic %s lacks %d of %d messages: %v", f.topic, missing, len(seen), err)
		}
		for record := range fetches.RecordsAll() {
			f.offset = record.Offset + 1
			if record.Attrs.IsControl() {
				continue
			}
			if len(record.Value) != f.bodyBytes || !record.Attrs.IsTransactional() {
				f.t.Fatalf("topic %s, offset %d: the record is not a whole body in a transaction", f.topic, record.Offset)
			}
			i := bodyNumber(record.Value) - f.verified
			if i < 0 || i >= len(seen) || seen[i] {
				f.t.Fatalf("topic %s, offset %d: message %d is a duplicate or was never sent", f.topic, record.Offset, f.verified+i)
			}
			seen[i], f.headers = true, record.Headers
			missing--
		}
	}
	f.verified = f.issued
}
