package http

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"mqbridge/internal/payload/envelope"
	"mqbridge/mqcore/message"
)

// maxHeaderBytes is past what servers accept. Some hang up on such a request
// without a status, which would pass for an endless outage.
const maxHeaderBytes = 64 << 10

// request is what stays the same from one attempt to the next.
type request struct {
	key    string
	header http.Header
	body   []byte
}

// part is a message made ready to send.
type part struct {
	member
	persistent bool
	// header is nil in a batch, where body is an element of the array.
	header http.Header
	body   []byte
}

// element is a message in a batch.
type element struct {
	Headers     map[string]string `json:"headers"`
	Value       any               `json:"value,omitempty"`
	ValueBase64 []byte            `json:"valueBase64,omitempty"`
}

// layout says how messages become requests.
type layout struct {
	options envelope.Options
	batched bool
	// version1 is set while a request is repeated that was first sent with version 1 records.
	version1 bool
}

func (s Settings) layout() (layout, error) {
	l := layout{options: envelope.Options{AlwaysPrefix: true}, batched: s.BatchMessages > 0}
	err := errors.Join(l.options.Value.UnmarshalText([]byte(s.Value)), l.options.Set.UnmarshalText([]byte(s.Headers)))
	return l, err
}

// part returns an error for a message that can never be sent.
func (l layout) part(r *message.Record) (part, error) {
	value, err := l.options.Value.Value(r)
	if err != nil {
		return part{}, err
	}
	sent := member{ID: r.ID, Expiry: r.Expiry, RecordVersion: message.RecordVersion}
	if l.version1 {
		sent.RecordVersion = 0
		switch l.options.Value {
		case envelope.Record:
			value = r.AppendVersion1JSON(nil)
		case envelope.Text:
			value = version1Text(value, r.Payload().Data)
		}
	}
	header, size := http.Header{}, 0
	for name, text := range envelope.EscapedHeaders(r, l.options) {
		header[name] = append(header[name], text) // Add would change the name's case.
		size += len(name) + len(text) + len(": \r\n")
	}
	p := part{member: sent, persistent: r.Persistence == message.Persistent}
	switch {
	case l.batched:
		p.body, err = json.Marshal(l.element(r, header, value))
	case size > maxHeaderBytes:
		err = fmt.Errorf("its headers are %d bytes, and a request takes at most %d; with batchMessages set they travel in the body", size, maxHeaderBytes)
	default:
		p.header, p.body = header, value
	}
	return p, err
}

// version1Text returns data's text as the release with version 1 records converted it.
// That had only single-byte EBCDIC, whose NL it read as U+0085 and not as a line feed.
func version1Text(text, data []byte) []byte {
	const ebcdicNL, nextLine = 0x15, '\u0085'
	characters := []rune(string(text))
	if len(characters) != len(data) {
		return text
	}
	for i, b := range data {
		if b == ebcdicNL && characters[i] == '\n' {
			characters[i] = nextLine
		}
	}
	return []byte(string(characters))
}

func (l layout) element(r *message.Record, header http.Header, value []byte) element {
	e := element{Headers: make(map[string]string, len(header))}
	for name, values := range header {
		e.Headers[name] = strings.Join(values, ", ")
	}
	switch {
	case l.options.Value == envelope.Record:
		e.Value = json.RawMessage(value)
	case l.options.Value == envelope.Text || r.Payload().CCSID == message.CCSIDUTF8 && utf8.Valid(value):
		e.Value = string(value)
	default:
		e.ValueBase64 = value
	}
	return e
}

func (l layout) request(parts []part) request {
	r := request{header: parts[0].header, body: parts[0].body}
	if l.batched {
		r.header, r.body = http.Header{}, []byte{'['}
		for _, p := range parts {
			r.body = append(append(r.body, p.body...), ',')
		}
		r.body[len(r.body)-1] = ']'
	}
	r.header.Set("Content-Type", l.contentType())
	r.key = idempotencyKey(parts[0].ID, r.body)
	return r
}

func (l layout) contentType() string {
	switch {
	case l.batched || l.options.Value == envelope.Record:
		return "application/json"
	case l.options.Value == envelope.Text:
		return "text/plain; charset=utf-8"
	}
	return "application/octet-stream"
}

// idempotencyKey digests the body, so that a key cannot come with other bytes
// whatever is changed between attempts. A batch's body holds every member's id.
// A new formula would double the request in doubt at an upgrade.
func idempotencyKey(firstID string, body []byte) string {
	digest := sha256.New()
	digest.Write([]byte(firstID + "\n"))
	digest.Write(body)
	return hex.EncodeToString(digest.Sum(nil)[:16])
}
