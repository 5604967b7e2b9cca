package kafka

import (
	"errors"
	"slices"

	"mqbridge/internal/payload/envelope"
	"mqbridge/mqcore/message"
)

// layout is the Encoder that the settings Key, Value and Headers describe.
type layout struct {
	key     envelope.Key
	options envelope.Options
	headers headerArena
}

func (s Settings) layout() (*layout, error) {
	l := &layout{}
	err := errors.Join(
		l.key.UnmarshalText([]byte(s.Key)),
		l.options.Value.UnmarshalText([]byte(s.Value)),
		l.options.Set.UnmarshalText([]byte(s.Headers)),
	)
	return l, err
}

func (l *layout) keyed() bool { return l.key != "" && l.key != envelope.KeyNone }

func (l *layout) Encode(m *message.Record) (Record, error) {
	value, err := l.options.Value.Value(m)
	if err != nil {
		return Record{}, err
	}
	return Record{Key: l.key.Of(m), Value: value, Headers: l.headers.of(m, l.options)}, nil
}

func (l *layout) EncodeRefused(m *message.Record, _ error) Record {
	return Record{Key: l.key.Of(m), Value: m.Body, Headers: l.headers.of(m, l.options)}
}

// headerArena cuts the headers of many records from a few allocations, which it never reuses.
type headerArena struct {
	headers []Header // empty, with the capacity that is left
	values  []byte
}

func (a *headerArena) of(m *message.Record, options envelope.Options) []Header {
	const valueBytesPerBlock, headersPerBlock, usualHeaders = 32 << 10, 800, 40
	if cap(a.headers) < usualHeaders {
		a.headers = make([]Header, 0, headersPerBlock)
	}
	headers := a.headers
	for name, value := range envelope.Headers(m, options) {
		// The block is never nil, so that an empty value is not sent as a null.
		if len(value) >= cap(a.values)-len(a.values) {
			a.values = make([]byte, 0, len(value)+valueBytesPerBlock)
		}
		start := len(a.values)
		a.values = append(a.values, value...)
		headers = append(headers, Header{Key: name, Value: a.values[start:]})
	}
	a.headers = headers[len(headers):]
	return slices.Clip(headers)
}
