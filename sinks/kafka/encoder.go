package kafka

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/mqcore/message"
)

// Header is a record's header, with the fields Key and Value. A nil Value is a null.
type Header = kgo.RecordHeader

// Record is what a message becomes in Kafka. A nil Key or Value is a null.
type Record struct {
	Key, Value []byte
	Headers    []Header
	// Timestamp, if zero, is taken from the producer's clock.
	Timestamp time.Time
}

// Encoder says how a message becomes a record. A sink calls it from one goroutine
// at a time, and may do so more than once for a message. It must not change the
// message or a record that it has returned, but the two may share memory.
type Encoder interface {
	// Encode fails only for a message that it can never encode. The error is shown
	// to operators, so it must not quote the body.
	Encode(m *message.Record) (Record, error)
	// EncodeRefused is the record for Tolerance.DeadLetterTopic of a message that Encode or Kafka refused.
	EncodeRefused(m *message.Record, cause error) Record
}

// Tolerance says what becomes of a message that the Encoder or Kafka refuses.
// With the zero value it is a sinks.Rejection.
type Tolerance struct {
	// DeadLetterTopic takes the message, in the transaction of its batch. If that
	// topic refuses it too, it is a sinks.Rejection.
	DeadLetterTopic string
	// Discard drops the message. It applies only without a DeadLetterTopic.
	Discard bool
}

func (t Tolerance) check(s Settings) error {
	switch t.DeadLetterTopic {
	case "":
		return nil
	case s.Topic, s.StateTopic:
		return fmt.Errorf("the dead-letter topic %s is also the topic or the state topic; give dead letters a topic of their own", t.DeadLetterTopic)
	}
	return checkTopicName("the dead-letter topic", t.DeadLetterTopic)
}
