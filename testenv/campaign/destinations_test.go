//go:build linux && amd64

package campaign

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/archive"
	"mqbridge/internal/storage/vfs"
	"mqbridge/mqcore/message"
	"mqbridge/testenv/campaign/history"
)

// reader hands each message in a destination to visit, in order, and keeps none.
type reader func(ctx context.Context, visit func(history.Message)) error

// destination is a place, and what it should hold.
type destination struct {
	history.Destination
	read reader
}

// The sinks that cost most for each message, to write or to read back, take one share each.
const (
	natsShare = iota + 1
	httpShare
	queueShare
)

func (r *rig) destinations() []destination {
	share := func(n int32) func(history.Key) bool { return func(k history.Key) bool { return k.Share() == n } }
	return []destination{
		{history.Destination{Name: "source", Original: true}, r.readQueue(sourceQueue)},
		{history.Destination{Name: "kafka"}, r.readKafka},
		{history.Destination{Name: "archive"}, r.readArchive},
		{history.Destination{Name: "nats", Takes: share(natsShare)}, r.readNATS},
		{history.Destination{Name: "http", Takes: share(httpShare)}, r.webhook.read},
		{history.Destination{Name: "queue", Takes: share(queueShare)}, r.readQueue(targetQueue)},
	}
}

// enveloped returns a message whose ids are in headers. The checker reports a malformed id as changed.
func enveloped(body []byte, header func(name string) string) history.Message {
	id := func(name string) (id message.ID) {
		decoded, _ := hex.DecodeString(header(name))
		copy(id[:], decoded)
		return id
	}
	return history.Message{Body: body, MsgID: id("MQ-MsgId"), CorrelID: id("MQ-CorrelId")}
}

func kafkaHeader(record *kgo.Record, name string) string {
	for _, header := range record.Headers {
		if header.Key == name {
			return string(header.Value)
		}
	}
	return ""
}

func (r *rig) readQueue(name string) reader {
	return func(ctx context.Context, visit func(history.Message)) error {
		leader, err := r.awaitLeader(ctx)
		if err != nil {
			return err
		}
		return leader.api.Browse(ctx, name, apiclient.GetOptions{}, func(record *message.Record) error {
			visit(history.FromRecord(record))
			return nil
		})
	}
}

func (r *rig) readArchive(ctx context.Context, visit func(history.Message)) error {
	var absent []error
	observer := archive.Observer{Absent: func(text string) { absent = append(absent, errors.New(text)) }}
	for record, err := range archive.Select(ctx, archive.Dir(vfs.OS, r.archiveDir), archive.Selection{}, observer) {
		if err != nil {
			return err
		}
		visit(history.FromRecord(record))
	}
	return errors.Join(absent...)
}

// readKafka reads up to the high watermark, so it waits for the last transaction's marker.
func (r *rig) readKafka(ctx context.Context, visit func(history.Message)) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(r.kafka.Addr), kgo.ConsumeTopics(topic),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.FetchMaxWait(100*time.Millisecond))
	if err != nil {
		return err
	}
	defer client.Close()
	ends, err := kadm.NewClient(client).ListEndOffsets(ctx, topic)
	if err = errors.Join(err, ends.Error()); err != nil {
		return err
	}
	for next := int64(0); next < ends[topic][0].Offset; {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		for record := range fetches.RecordsAll() {
			if next = record.Offset + 1; !record.Attrs.IsControl() {
				visit(enveloped(record.Value, func(name string) string { return kafkaHeader(record, name) }))
			}
		}
	}
	return nil
}

func (r *rig) readNATS(ctx context.Context, visit func(history.Message)) error {
	stream, err := r.jetStream.Stream(ctx, streamName)
	if err != nil {
		return err
	}
	consumer, err := stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{})
	if err != nil {
		return err
	}
	messages, err := consumer.Messages()
	if err != nil {
		return err
	}
	defer messages.Stop()
	for range stream.CachedInfo().State.Msgs {
		m, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return err
		}
		visit(enveloped(m.Data(), m.Headers().Get))
	}
	return nil
}

// webhook is a receiver as docs/webhooks.md asks for: it applies each
// Idempotency-Key once. A message that returns under a new key is a duplicate.
type webhook struct {
	mu      sync.Mutex
	keys    map[string]bool
	applied []history.Message
	repeats int
}

func (h *webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	text, err := io.ReadAll(r.Body)
	var batch []struct {
		Headers     map[string]string
		Value       string
		ValueBase64 []byte
	}
	if err != nil || json.Unmarshal(text, &batch) != nil {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	key := r.Header.Get("Idempotency-Key")
	if h.keys[key] {
		h.repeats++
		return
	}
	h.keys[key] = true
	for _, m := range batch {
		h.applied = append(h.applied, enveloped(append(m.ValueBase64, m.Value...), func(name string) string { return m.Headers[name] }))
	}
}

func (h *webhook) read(_ context.Context, visit func(history.Message)) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, m := range h.applied {
		visit(m)
	}
	return nil
}

func (h *webhook) repeated() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.repeats
}
