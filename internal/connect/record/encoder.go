package record

import (
	"errors"

	"mqbridge/mqcore/message"
	"mqbridge/sinks/kafka"
)

// Encoder makes a connector's records.
type Encoder struct{ topic string }

// New returns the encoder for o, or every reason to refuse o.
func New(o Options) (*Encoder, []Problem) { return &Encoder{o.Topic}, nil }

// Topic returns the topic that the records go to, after any RegexRouter.
func (e *Encoder) Topic() string { return e.topic }

// Notes returns how this config's records differ from IBM's, and warnings.
func (e *Encoder) Notes() []string { return nil }

// Plugins returns the converters and transforms that exist.
func Plugins() []Plugin { return nil }

// Encode returns the record of a message.
func (e *Encoder) Encode(*message.Record) (kafka.Record, error) {
	return kafka.Record{}, errors.ErrUnsupported
}

// EncodeRefused returns the dead-letter record of a message.
func (e *Encoder) EncodeRefused(m *message.Record, _ error) kafka.Record {
	return kafka.Record{Value: m.Body}
}
