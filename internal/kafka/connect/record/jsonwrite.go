package record

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
)

// jsonFormat is the settings of a JsonConverter.
type jsonFormat struct {
	withSchemas     bool // schemas.enable
	numericDecimals bool // decimal.format
	useDefaults     bool // replace.null.with.default
}

func (f jsonFormat) convert(d datum) ([]byte, error) {
	switch {
	case d.schema == nil && d.value == nil:
		return nil, nil
	case !f.withSchemas:
		return f.appendValue(make([]byte, 0, 64), d.schema, d.value)
	}
	dst, err := f.appendSchema(append(make([]byte, 0, 128), `{"schema":`...), d.schema)
	if err != nil {
		return nil, err
	}
	if dst, err = f.appendValue(append(dst, `,"payload":`...), d.schema, d.value); err != nil {
		return nil, err
	}
	return append(dst, '}'), nil
}

func (f jsonFormat) appendValue(dst []byte, s *schema, value any) (_ []byte, err error) {
	if value == nil && s != nil && f.useDefaults {
		value = s.fallback
	}
	switch v := value.(type) {
	case int64:
		return strconv.AppendInt(dst, v, 10), nil
	case float32:
		return appendJSONFloat(dst, float64(v), 32), nil
	case float64:
		return appendJSONFloat(dst, v, 64), nil
	case string:
		return appendQuoted(dst, v), nil
	case []byte:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v), '"'), nil
	case decimal:
		if f.numericDecimals {
			return v.appendTo(dst), nil
		}
		data, err := v.bytesAt(s.scale)
		if err != nil {
			return nil, err
		}
		return f.appendValue(dst, nil, data)
	case []any:
		dst = append(dst, '[')
		for i, item := range v {
			if dst, err = f.appendValue(separate(dst, i, ","), s.ofValues(), item); err != nil {
				return nil, err
			}
		}
		return append(dst, ']'), nil
	case hashMap:
		return f.appendMap(dst, s, v)
	case structure:
		dst = append(dst, '{')
		for i, field := range s.fields {
			dst = append(appendQuoted(separate(dst, i, ","), field.name), ':')
			if dst, err = f.appendValue(dst, field.schema, v[i]); err != nil {
				return nil, err
			}
		}
		return append(dst, '}'), nil
	}
	return appendToString(dst, nil, value), nil
}

// appendMap writes an object, or an array of pairs if the keys are not strings.
func (f jsonFormat) appendMap(dst []byte, s *schema, m hashMap) (_ []byte, err error) {
	open, before, between, after, end := "{", "", ":", "", "}"
	if s != nil && s.keys.kind != kindString {
		open, before, between, after, end = "[", "[", ",", "]", "]"
	}
	dst = append(dst, open...)
	for i, e := range m {
		if dst, err = f.appendValue(append(separate(dst, i, ","), before...), s.ofKeys(), e.key); err != nil {
			return nil, err
		}
		if dst, err = f.appendValue(append(dst, between...), s.ofValues(), e.value); err != nil {
			return nil, err
		}
		dst = append(dst, after...)
	}
	return append(dst, end...), nil
}

func (f jsonFormat) appendSchema(dst []byte, s *schema) ([]byte, error) {
	if s == nil {
		return append(dst, "null"...), nil
	}
	dst, err := f.appendSchemaMembers(append(dst, '{'), s)
	return append(dst, '}'), err
}

func (f jsonFormat) appendSchemaMembers(dst []byte, s *schema) (_ []byte, err error) {
	dst = appendQuoted(append(dst, `"type":`...), s.kind)
	switch s.kind {
	case kindArray:
		dst, err = f.appendSchema(append(dst, `,"items":`...), s.values)
	case kindMap:
		if dst, err = f.appendSchema(append(dst, `,"keys":`...), s.keys); err == nil {
			dst, err = f.appendSchema(append(dst, `,"values":`...), s.values)
		}
	case kindStruct:
		dst = append(dst, `,"fields":[`...)
		for i, field := range s.fields {
			if dst, err = f.appendSchemaMembers(append(separate(dst, i, ","), '{'), field.schema); err != nil {
				return nil, err
			}
			dst = append(appendQuoted(append(dst, `,"field":`...), field.name), '}')
		}
		dst = append(dst, ']')
	}
	if err != nil {
		return nil, err
	}
	dst = strconv.AppendBool(append(dst, `,"optional":`...), s.optional)
	for _, note := range s.notes {
		dst = append(appendQuoted(append(dst, ','), note.key.(string)), ':')
		if dst, err = f.appendValue(dst, nil, note.value); err != nil {
			return nil, err
		}
	}
	if s.fallback != nil {
		return f.appendValue(append(dst, `,"default":`...), s, s.fallback)
	}
	return dst, nil
}

func appendJSONFloat(dst []byte, f float64, bits int) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return append(appendJavaFloat(append(dst, '"'), f, bits), '"')
	}
	return appendJavaFloat(dst, f, bits)
}

// appendQuoted escapes what Jackson does, which includes both halves of a surrogate pair.
func appendQuoted(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for s != "" {
		if c := s[0]; c >= ' ' && c < 0x80 && c != '"' && c != '\\' {
			dst, s = append(dst, c), s[1:]
			continue
		}
		r, size := decodeRune(s)
		s = s[size:]
		switch short := strings.IndexRune("\"\\\b\f\n\r\t", r); {
		case short >= 0:
			dst = append(dst, '\\', `"\bfnrt`[short])
		case r < ' ' || utf16.IsSurrogate(r):
			dst = fmt.Appendf(dst, `\u%04X`, r)
		case r > 0xFFFF:
			high, low := utf16.EncodeRune(r)
			dst = fmt.Appendf(dst, `\u%04X\u%04X`, high, low)
		default:
			dst = appendRune(dst, r)
		}
	}
	return append(dst, '"')
}
