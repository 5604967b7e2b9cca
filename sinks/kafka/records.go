package kafka

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/internal/envelope"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

// batchOverhead is a record batch's header, and the length in front of it.
const batchOverhead = 61 + 4

// layout says how a message becomes a Kafka record.
type layout struct {
	key     envelope.Key
	options envelope.Options
}

func (s Settings) layout() (layout, error) {
	var l layout
	err := errors.Join(
		l.key.UnmarshalText([]byte(s.Key)),
		l.options.Value.UnmarshalText([]byte(s.Value)),
		l.options.Set.UnmarshalText([]byte(s.Headers)),
	)
	return l, err
}

func (l layout) keyed() bool { return l.key != "" && l.key != envelope.KeyNone }

// records converts a batch, or names the first message that the topic can never
// take. Finding it here spares an aborted transaction and a search.
func (l layout) records(messages []*message.Record, topic topicInfo) ([]*kgo.Record, *sinks.Rejection) {
	var (
		slab    = make([]kgo.Record, len(messages))
		records = make([]*kgo.Record, len(messages), len(messages)+1) // The marker may follow.
		headers headerArena
	)
	for i, m := range messages {
		value, err := l.options.Value.Value(m)
		if err == nil {
			slab[i] = kgo.Record{Topic: topic.name, Key: l.key.Of(m), Value: value, Headers: headers.of(m, l.options, len(messages)-i)}
			err = topic.admits(&slab[i])
		}
		if err != nil {
			return nil, &sinks.Rejection{Index: i, Cause: err}
		}
		records[i] = &slab[i]
	}
	return records, nil
}

func (t topicInfo) admits(record *kgo.Record) error {
	if record.Key == nil && t.compacted() {
		return fmt.Errorf("it has no key, and topic %s is compacted", t.name)
	}
	if size := sizeAlone(record); size > t.maxBatchBytes {
		return fmt.Errorf("with its headers it is %d bytes, and topic %s takes at most %d (max.message.bytes)", size, t.name, t.maxBatchBytes)
	}
	return nil
}

// sizeAlone is the size of an uncompressed record batch that holds only this record.
func sizeAlone(r *kgo.Record) int {
	withLength := func(n int) int { return kbin.VarlongLen(int64(n)) + n }
	const attributesAndDeltas = 3
	size := attributesAndDeltas + withLength(len(r.Key)) + withLength(len(r.Value)) + kbin.VarlongLen(int64(len(r.Headers)))
	for _, h := range r.Headers {
		size += withLength(len(h.Key)) + withLength(len(h.Value))
	}
	return batchOverhead + withLength(size)
}

// headerArena cuts the headers of many records from a few allocations.
type headerArena struct {
	scratch []kgo.RecordHeader
	headers []kgo.RecordHeader
	values  []byte
}

// of returns the headers of m, which is one of remaining messages still to convert.
func (a *headerArena) of(m *message.Record, options envelope.Options, remaining int) []kgo.RecordHeader {
	const valuesPerMessage, messagesPerBlock = 512, 64
	remaining = min(remaining, messagesPerBlock)
	if a.scratch == nil {
		a.scratch = make([]kgo.RecordHeader, 0, 32)
	}
	a.scratch = a.scratch[:0]
	for name, value := range envelope.Headers(m, options) {
		// The block is never nil, so that an empty value is not sent as a null.
		if len(value) >= cap(a.values)-len(a.values) {
			a.values = make([]byte, 0, len(value)+remaining*valuesPerMessage)
		}
		start := len(a.values)
		a.values = append(a.values, value...)
		a.scratch = append(a.scratch, kgo.RecordHeader{Key: name, Value: a.values[start:]})
	}
	if len(a.scratch) > cap(a.headers)-len(a.headers) {
		a.headers = make([]kgo.RecordHeader, 0, remaining*len(a.scratch))
	}
	start := len(a.headers)
	a.headers = append(a.headers, a.scratch...)
	return a.headers[start:]
}
