// Package envelope turns a message into the key, value and headers that Kafka,
// NATS and HTTP carry, so that it looks the same in all of them. The zero value
// of every setting is its default.
package envelope

import (
	"fmt"
	"strings"

	"mqbridge/mqcore/message"
)

// ValueMode says what is sent as a message's value.
type ValueMode string

// The value modes.
const (
	// Bytes is the application's bytes, without any RFH2. It is the default.
	Bytes ValueMode = "bytes"
	// Text is those bytes converted to UTF-8 by their CCSID.
	Text ValueMode = "text"
	// Record is the JSON record, which restores the message exactly.
	Record ValueMode = "record"
)

// UnmarshalText reads a mode in any letter case.
func (v *ValueMode) UnmarshalText(text []byte) error {
	switch mode := ValueMode(strings.ToLower(string(text))); mode {
	case "", Bytes, Text, Record:
		*v = mode
		return nil
	}
	return unknownMode(string(text))
}

// Value returns what to send. It may share the record's memory. It is never nil,
// which Kafka would take for a tombstone. An error is final for this record.
func (v ValueMode) Value(r *message.Record) ([]byte, error) {
	switch v {
	case "", Bytes:
		if data := r.Payload().Data; data != nil {
			return data, nil
		}
		return []byte{}, nil
	case Text:
		text, err := r.Payload().Text()
		if err != nil {
			return nil, fmt.Errorf("value: text cannot carry MsgId %s: %w", r.MsgID, err)
		}
		return []byte(text), nil
	case Record:
		return r.AppendJSON(nil), nil
	}
	return nil, unknownMode(string(v))
}

// describe returns the Format, CCSID and Encoding of what Value returns.
func (v ValueMode) describe(r *message.Record) (format string, ccsid, encoding int32) {
	payload := r.Payload()
	if v == Text || v == Record {
		return message.FormatString, message.CCSIDUTF8, payload.Encoding
	}
	return payload.Format, payload.CCSID, payload.Encoding
}

func unknownMode(mode string) error {
	return fmt.Errorf("unknown value mode %q; use bytes, text or record", mode)
}
