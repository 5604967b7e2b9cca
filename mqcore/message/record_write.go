package message

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// RecordVersion is the latest version of the record's format.
const RecordVersion = 2

// AppendJSON appends the record as one line of JSON, without a newline.
// ParseRecord restores it. docs/record.md describes the format.
func (r *Record) AppendJSON(dst []byte) []byte {
	const usualHeaderBytes = 1024
	body := r.splitBody()
	dst = slices.Grow(dst, usualHeaderBytes+body.size())
	dst = appendString(append(dst, `{"id":`...), readable(r.ID))
	// A record that has nothing of version 2 is a version 1 record, which every release reads.
	if r.ReplayOf != "" || r.Moves != 0 || r.Masked || r.Original != nil || len(body.headers) > 0 || body.converted {
		dst = append(dst, `,"version":2`...)
	}
	if r.ReplayOf != "" {
		dst = appendString(append(dst, `,"replayOf":`...), readable(r.ReplayOf))
	}
	if r.Moves != 0 {
		dst = strconv.AppendInt(append(dst, `,"moves":`...), int64(r.Moves), 10)
	}
	if r.Masked {
		dst = append(dst, `,"masked":true`...)
	}
	dst = r.appendHeaders(dst)
	if r.Original != nil {
		dst = r.Original.appendJSON(append(dst, `,"original":`...))
	}
	dst = r.appendProperties(dst, len(body.headers) > 0)
	return append(body.appendJSON(dst), '}')
}

// MarshalJSON returns what AppendJSON appends.
func (r Record) MarshalJSON() ([]byte, error) { return r.AppendJSON(nil), nil }

func (o *Original) appendJSON(dst []byte) []byte {
	dst = appendTimeOrNull(append(dst, `{"Expires":`...), o.Expires)
	dst = appendField(append(dst, `,"Report":`...), &o.Report)
	if !o.MsgID.IsZero() {
		dst = appendField(append(dst, `,"MsgId":"`...), &o.MsgID)
		dst = append(appendField(append(dst, `","CorrelId":"`...), &o.CorrelID), '"')
	}
	return append(dst, '}')
}

func appendTimeOrNull(dst []byte, t time.Time) []byte {
	if t.IsZero() {
		return append(dst, "null"...)
	}
	return append(appendTime(append(dst, '"'), t), '"')
}

func (r *Record) appendHeaders(dst []byte) []byte {
	var exact []byte // the members of "headersBase64"
	dst = append(dst, `,"headers":{`...)
	written := headers[:]
	if r.IrregularPutTime == "" {
		written = headers[:usualHeaders]
	}
	for _, h := range written {
		dst = appendName(dst, h.name)
		switch field := h.field(r).(type) {
		case *string:
			dst = appendString(dst, readable(*field))
			if !utf8.ValidString(*field) {
				exact = append(appendBase64(appendName(exact, h.name), []byte(*field)), ',')
			}
		case *int32:
			dst = appendField(dst, field)
		case *time.Time:
			dst = appendTimeOrNull(dst, *field)
		default:
			dst = append(appendField(append(dst, '"'), field), '"')
		}
		dst = append(dst, ',')
	}
	dst = closeList(dst, '}')
	if exact != nil {
		dst = closeList(append(append(dst, `,"headersBase64":{`...), exact...), '}')
	}
	return dst
}

// appendProperties takes editable for a record with "bodyHeadersBase64", whose reader edits the RFH2 to match.
func (r *Record) appendProperties(dst []byte, editable bool) []byte {
	inHeaders := r.headerProperties()
	all := overlay(inHeaders, r.Properties)
	firstOwn := len(all) - len(r.Properties)

	dst = append(dst, `,"properties":[`...)
	for i, p := range all {
		kind, _ := describe(p.Value)
		dst = appendString(append(dst, `{"name":`...), readable(p.Name))
		dst = appendString(append(dst, `,"type":`...), string(kind))
		dst = append(dst, `,"value":`...)
		switch text := p.Text(); {
		case kind == typeNull:
			dst = append(dst, "null"...)
		case utf8.ValidString(text):
			dst = appendString(dst, text)
		default:
			dst = appendString(dst, readable(text))
			dst = appendBase64(append(dst, `,"valueBase64":`...), []byte(text))
		}
		// Without the mark, a reader would take this for the RFH2's own property, or for an edit of it.
		if i >= firstOwn && (repeats(inHeaders, p) || editable && hasProperty(inHeaders, p.Name)) {
			dst = append(dst, `,"explicit":true`...)
		}
		dst = append(dst, "},"...)
	}
	return closeList(dst, ']')
}

// readable returns text as a JSON string can hold it.
func readable(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, string(utf8.RuneError))
}

// closeList ends an object or array whose members were each followed by a comma.
func closeList(dst []byte, bracket byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, bracket)
}

func appendName(dst []byte, name string) []byte {
	return append(append(append(dst, '"'), name...), '"', ':')
}

func appendBase64(dst, data []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), data), '"')
}

// escapes holds, for each byte that a JSON string cannot hold, the letter that follows the backslash.
var escapes = func() (letters [256]byte) {
	for b := range byte(' ') {
		letters[b] = 'u'
	}
	letters['"'], letters['\\'], letters['\n'], letters['\r'], letters['\t'] = '"', '\\', 'n', 'r', 't'
	return letters
}()

// appendString appends valid UTF-8 as a JSON string.
func appendString[T string | []byte](dst []byte, text T) []byte {
	const hexDigits = "0123456789abcdef"
	dst = append(dst, '"')
	start := 0
	for i := range len(text) {
		b := text[i]
		letter := escapes[b]
		if letter == 0 {
			continue
		}
		dst = append(append(dst, text[start:i]...), '\\', letter)
		if letter == 'u' {
			dst = append(dst, '0', '0', hexDigits[b>>4], hexDigits[b&0xF])
		}
		start = i + 1
	}
	return append(append(dst, text[start:]...), '"')
}
