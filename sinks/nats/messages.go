package nats

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"mqbridge/internal/payload/envelope"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

const (
	// attemptHeader names the sink and the attempt that stored a message.
	attemptHeader = envelope.Prefix + "Attempt"

	maxHeaderBytes = math.MaxUint16
	// maxRecordBytes bounds a message in file storage, where it takes its subject and recordOverhead more.
	maxRecordBytes = 32 << 20
	recordOverhead = 34
)

func (s Settings) layout() (envelope.Options, error) {
	// JetStream obeys headers that start so: one of them purges the stream.
	options := envelope.Options{Reserved: []string{"Nats-"}}
	err := errors.Join(options.Value.UnmarshalText([]byte(s.Value)), options.Set.UnmarshalText([]byte(s.Headers)))
	return options, err
}

// messageID has the sink's name since two sinks may send one record to one
// stream, and not its identity, so that it still deduplicates after a reset.
// It leaves out the mask, which may change while a batch is in doubt.
func (s *sink) messageID(r *message.Record) string {
	return s.session.Name + "/" + message.UnmaskedID(r.ID)
}

// recordID undoes messageID, for a message that the stream holds.
func (s *sink) recordID(headers nats.Header) string {
	return strings.TrimPrefix(headers.Get(jetstream.MsgIDHeader), s.session.Name+"/")
}

func (s *sink) attempt(token string) string { return s.session.Identity + "/" + token }

// messages converts a batch, up to the first record that the stream can never take.
func (s *sink) messages(batch sinks.Batch, stream *jetstream.StreamInfo) ([]*nats.Msg, *sinks.Rejection) {
	limit := s.sizeLimit(stream.Config)
	attempt, expected := []string{s.attempt(batch.Token)}, []string{stream.Config.Name}
	messages := make([]*nats.Msg, 0, len(batch.Records))
	for i, r := range batch.Records {
		value, err := s.layout.Value.Value(r)
		if err != nil {
			return messages, &sinks.Rejection{Index: i, Cause: err}
		}
		m := &nats.Msg{Subject: s.settings.Subject, Data: value, Header: s.headers(r)}
		m.Header[attemptHeader], m.Header[jetstream.ExpectedStreamHeader] = attempt, expected
		if err := limit.admits(m); err != nil {
			return messages, &sinks.Rejection{Index: i, Cause: err}
		}
		messages = append(messages, m)
	}
	return messages, nil
}

func (s *sink) headers(r *message.Record) nats.Header {
	const usualCount = 32
	headers := make(nats.Header, usualCount)
	for name, value := range envelope.EscapedHeaders(r, s.layout) {
		// Clients take these two for the server's status line, and so an empty message for a signal.
		if name == "Status" || name == "Description" {
			name = envelope.PropertyPrefix + name
		}
		headers.Add(name, value)
	}
	headers.Set(jetstream.MsgIDHeader, s.messageID(r))
	return headers
}

// sizeLimit is the most that a value and its headers may take, and what says so.
type sizeLimit struct {
	bytes  int64
	source string
	// spare is set aside for headers that are added later.
	spare int
}

func (s *sink) sizeLimit(config jetstream.StreamConfig) sizeLimit {
	limit := sizeLimit{bytes: s.conn.nats.MaxPayload(), source: "the server's max_payload"}
	if s.session.Replicated {
		limit.spare = conditionBytes
	}
	lower := func(bytes int64, source string) {
		if bytes < limit.bytes {
			limit.bytes, limit.source = bytes, source
		}
	}
	overhead := int64(recordOverhead + len(s.settings.Subject))
	if config.MaxMsgSize > 0 {
		lower(int64(config.MaxMsgSize), "the stream's max_msg_size")
	}
	if config.MaxBytes > 0 {
		lower(config.MaxBytes-overhead, "the stream's max_bytes")
	}
	if config.Storage == jetstream.FileStorage {
		lower(maxRecordBytes-overhead, "JetStream's file storage")
	}
	return limit
}

func (l sizeLimit) admits(m *nats.Msg) error {
	size := m.Size() - len(m.Subject) + l.spare
	switch headerBytes := size - len(m.Data); {
	case headerBytes > maxHeaderBytes:
		return fmt.Errorf("its headers are %d bytes, and JetStream takes at most %d", headerBytes, maxHeaderBytes)
	case int64(size) > l.bytes:
		return fmt.Errorf("with its headers it is %d bytes, and %s allows %d", size, l.source, l.bytes)
	}
	return nil
}
