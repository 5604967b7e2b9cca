package record

import (
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"mqbridge/internal/payload/envelope"
	"mqbridge/mqcore/message"
	"mqbridge/sinks/kafka"
)

const (
	msgIDHeader    = envelope.Prefix + "MsgId"
	correlIDHeader = envelope.Prefix + "CorrelId"
)

// Encoder makes a connector's records. It is safe for concurrent use.
type Encoder struct {
	options   Options
	bridgeKey envelope.Key
	// schema is that of every message, if the config gives one.
	schema  *schema
	steps   []step
	routers []router

	key, value, header converter
}

var _ kafka.Encoder = (*Encoder)(nil)

// New returns the encoder for o, or every reason to refuse o.
func New(o Options) (*Encoder, []Problem) {
	var problems problemList
	e := &Encoder{options: o}
	e.configureBuilder(&problems)
	e.key = newConverter("key.converter", o.Key, &problems)
	e.value = newConverter("value.converter", o.Value, &problems)
	e.header = newConverter("header.converter", o.Header, &problems)
	for _, t := range o.Transforms {
		e.addTransform(t, &problems)
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return e, nil
}

// Plugins returns the converters and transforms that exist.
func Plugins() []Plugin {
	return []Plugin{
		{byteArrayConverter, "converter"}, {jsonConverter, "converter"}, {stringConverter, "converter"},
		{byteArrayConverter, "header_converter"}, {jsonConverter, "header_converter"},
		{simpleHeaderConverter, "header_converter"}, {stringConverter, "header_converter"},
		{extractKeyField, "transformation"}, {extractValueField, "transformation"},
		{regexRouter, "transformation"}, {valueToKey, "transformation"},
	}
}

// Topic returns the topic that the records go to, after any RegexRouter.
func (e *Encoder) Topic() string { return e.Route(e.options.Topic) }

// Route returns what the RegexRouters make of a topic. Kafka Connect routes the dead-letter topic too.
func (e *Encoder) Route(topic string) string {
	for _, r := range e.routers {
		topic = r.route(topic)
	}
	return topic
}

// Encode returns the record of a message, which may share its memory. An error
// is final for the message. It names the MsgId and quotes nothing of the body.
func (e *Encoder) Encode(m *message.Record) (r kafka.Record, err error) {
	j := e.receive(m, e.options.BodyJMS || e.options.CopyProperties || e.options.KeyHeader != "")
	var p pair
	if p.value, err = e.buildValue(&j); err != nil {
		return r, &refusal{m.MsgID, err}
	}
	p.key = e.buildKey(&j)
	for _, s := range e.steps {
		if p, err = s.apply(p); err != nil {
			return r, refuse(m, "transform "+s.alias, err)
		}
	}
	if r.Key, err = e.key.convert(p.key); err != nil {
		return kafka.Record{}, refuse(m, "key.converter", err)
	}
	if r.Value, err = e.value.convert(p.value); err != nil {
		return kafka.Record{}, refuse(m, "value.converter", err)
	}
	if e.options.CopyProperties {
		if r.Headers, err = e.convertHeaders(e.header, j.properties(e.options.ReadMQMD)); err != nil {
			return kafka.Record{}, refuse(m, "header.converter", err)
		}
	}
	if e.options.IDHeaders {
		r.Headers = appendIDHeaders(r.Headers, m)
	}
	if e.options.BodyJMS {
		r.Timestamp = recordTime(j.timestamp())
	}
	return r, nil
}

// refusal is why a message has no record.
type refusal struct {
	id    message.ID
	cause error
}

func (r *refusal) Error() string { return fmt.Sprintf("message %s: %v", r.id, r.cause) }
func (r *refusal) Unwrap() error { return r.cause }

func refuse(m *message.Record, stage string, cause error) error {
	return &refusal{m.MsgID, fmt.Errorf("%s: %w", stage, cause)}
}

// recordTime leaves the time to the producer where the message has none. Kafka
// refuses a negative one, and its retention takes 0 for a record from 1970.
func recordTime(millis int64) time.Time {
	if millis <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}

func (e *Encoder) convertHeaders(c converter, properties []message.Property) ([]kafka.Header, error) {
	const idHeaders = 2
	headers := make([]kafka.Header, len(properties), len(properties)+idHeaders)
	for i, p := range properties {
		value, err := c.convert(headerDatum(p.Value))
		if err != nil {
			return nil, err
		}
		if n := len(envelope.Prefix); e.options.IDHeaders && len(p.Name) >= n && strings.EqualFold(p.Name[:n], envelope.Prefix) {
			p.Name = envelope.PropertyPrefix + p.Name
		}
		headers[i] = kafka.Header{Key: p.Name, Value: value}
	}
	return headers, nil
}

func headerDatum(value any) datum {
	switch v := value.(type) {
	case string:
		return datum{required[kindString], value}
	case []byte:
		return datum{required[kindBytes], value}
	case bool:
		return datum{required[kindBoolean], value}
	case int8:
		return datum{required[kindInt8], int64(v)}
	case int16:
		return datum{required[kindInt16], int64(v)}
	case int32:
		return datum{required[kindInt32], int64(v)}
	case int64:
		return datum{required[kindInt64], value}
	case float32:
		return datum{required[kindFloat], value}
	case float64:
		return datum{required[kindDouble], value}
	}
	return datum{schema: optionalString}
}

// appendIDHeaders bypasses the header converter, so that the IDs read as those of any other sink.
func appendIDHeaders(headers []kafka.Header, m *message.Record) []kafka.Header {
	const length = 2 * len(message.ID{})
	digits := make([]byte, 2*length)
	hex.Encode(digits, m.MsgID[:])
	hex.Encode(digits[length:], m.CorrelID[:])
	return append(headers, kafka.Header{Key: msgIDHeader, Value: digits[:length:length]}, kafka.Header{Key: correlIDHeader, Value: digits[length:]})
}
