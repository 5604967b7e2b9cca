package kafka

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

// batchOverhead is a record batch's header, and the length in front of it.
const batchOverhead = 61 + 4

// outgoing is a batch as records. Each message has one, unless it is discarded.
type outgoing struct {
	records []*kgo.Record
	// tolerated is the refused messages that do not stop the batch, in order.
	tolerated []*sinks.Rejection
	// stamped says that the encoder chose a timestamp.
	stamped bool
}

// encode converts a batch, or names the first message that can go nowhere.
// Finding it here spares an aborted transaction and a search.
func (s *sink) encode(messages []*message.Record) (outgoing, *sinks.Rejection) {
	slab := make([]kgo.Record, len(messages))
	out := outgoing{records: make([]*kgo.Record, 0, len(messages)+1)} // The marker may follow.
	for i, m := range messages {
		record, err := s.encoder.Encode(m)
		if err == nil {
			err = s.admit(record)
		}
		if err == nil {
			slab[i] = record.to(s.topic)
			out.records, out.stamped = append(out.records, &slab[i]), out.stamped || !record.Timestamp.IsZero()
		} else if rejection := s.tolerate(&out, m, &sinks.Rejection{Index: i, Cause: err}); rejection != nil {
			return outgoing{}, rejection
		}
	}
	return out, nil
}

// tolerate adds a refused message to out, or returns why it has to stop the batch.
func (s *sink) tolerate(out *outgoing, m *message.Record, refusal *sinks.Rejection) *sinks.Rejection {
	switch {
	case s.tolerance.DeadLetterTopic != "":
		letter := s.encoder.EncodeRefused(m, refusal.Cause)
		if err := s.deadLetters.admits(letter); err != nil {
			return undeliverableLetter(refusal, err)
		}
		out.records, out.stamped = append(out.records, new(letter.to(s.deadLetters))), out.stamped || !letter.Timestamp.IsZero()
	case !s.tolerance.Discard:
		return refusal
	case errors.Is(refusal.Cause, kerr.InvalidTimestamp):
		return refusal // A wrong clock would have every message discarded.
	}
	out.tolerated = append(out.tolerated, refusal)
	return nil
}

func undeliverableLetter(refusal *sinks.Rejection, err error) *sinks.Rejection {
	return &sinks.Rejection{Index: refusal.Index, Cause: fmt.Errorf("%w; its dead letter is refused too: %w", refusal.Cause, err)}
}

// account is the receipt for a batch of whose records Kafka holds the first written.
func (s *sink) account(out outgoing, written int) sinks.Receipt {
	receipt := sinks.Receipt{Held: written}
	for _, refusal := range out.tolerated {
		switch discards := s.tolerance.DeadLetterTopic == ""; {
		case discards && refusal.Index <= receipt.Held:
			receipt.Held++
			receipt.Discarded++
		case !discards && refusal.Index < receipt.Held:
			receipt.DeadLettered++
		}
	}
	return receipt
}

func (r Record) to(topic topicInfo) kgo.Record {
	return kgo.Record{Topic: topic.name, Key: r.Key, Value: r.Value, Headers: r.Headers, Timestamp: r.Timestamp}
}

func (s *sink) admit(record Record) error {
	if limit := s.settings.MaxRecordBytes; limit > 0 && record.sizeAlone() > limit {
		return fmt.Errorf("with its headers it is %d bytes, over the limit of %d (maxRecordBytes, or a connector's max.request.size)", record.sizeAlone(), limit)
	}
	return s.topic.admits(record)
}

func (t topicInfo) admits(record Record) error {
	if record.Key == nil && t.compacted() {
		return fmt.Errorf("it has no key, and topic %s is compacted", t.name)
	}
	if size := record.sizeAlone(); size > t.maxBatchBytes {
		return fmt.Errorf("with its headers it is %d bytes, and topic %s takes at most %d (max.message.bytes)", size, t.name, t.maxBatchBytes)
	}
	return nil
}

// sizeAlone is the size of an uncompressed record batch that holds only this record.
func (r Record) sizeAlone() int {
	withLength := func(n int) int { return kbin.VarlongLen(int64(n)) + n }
	const attributesAndDeltas = 3
	size := attributesAndDeltas + withLength(len(r.Key)) + withLength(len(r.Value)) + kbin.VarlongLen(int64(len(r.Headers)))
	for _, h := range r.Headers {
		size += withLength(len(h.Key)) + withLength(len(h.Value))
	}
	return batchOverhead + withLength(size)
}
