package mask

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"mqbridge/mqcore/message"
)

const space = " \t\r\n"

// maskBody returns compact UTF-8 JSON. It passes on no error of a decoder, as
// those quote what they stumbled on.
func (m *Mask) maskBody(payload message.Payload) ([]byte, error) {
	if len(payload.Data) == 0 {
		return nil, nil
	}
	text, err := payload.Text()
	if err != nil {
		return nil, fmt.Errorf("its body cannot be read as text in CCSID %d", payload.CCSID)
	}
	text = strings.TrimLeft(strings.TrimPrefix(text, "\uFEFF"), space)
	if !json.Valid([]byte(text)) || !opens(text[0]) {
		return nil, errors.New("its body is not one JSON object or array")
	}
	w := walker{mask: m, unread: text}
	w.container(m.body)
	if w.ambiguous {
		return nil, errors.New("an object in its body has two members of the same name")
	}
	return w.out, nil
}

// walker rewrites JSON that is known to be valid, in one pass. Numbers and strings
// that are kept are copied as they were spelt, so none loses a digit.
type walker struct {
	mask   *Mask
	unread string
	out    []byte
	// ambiguous is set if a name is written twice in one object. Only one of the
	// two can be the field that the list means.
	ambiguous bool
}

func opens(c byte) bool { return c == '{' || c == '[' }

// value consumes a value, and reports whether it wrote anything in its place.
func (w *walker) value(s scope) bool {
	first := w.peek()
	if opens(first) && (s.action == keep || len(s.deeper) > 0) || first == '[' && s.action == hash {
		w.container(s)
		return true
	}
	switch raw := w.take(); {
	case s.action == remove:
		return false
	case s.action == keep || raw == "null":
		w.out = append(w.out, raw...)
	case s.action == hash:
		w.out = fmt.Appendf(w.out, `"%s"`, w.mask.hashText(unquote(raw)))
	default:
		w.out = append(w.out, emptyValue(first)...)
	}
	return true
}

// container rewrites an object or an array. An array's elements share its scope.
func (w *walker) container(s scope) {
	isObject := w.peek() == '{'
	w.copyBracket()
	start, written := len(w.out), map[string]bool{}
	for w.peek() != '}' && w.peek() != ']' {
		before, inner, name := len(w.out), s, ""
		if before > start {
			w.out = append(w.out, ',')
		}
		if isObject {
			quoted := w.take()
			name = unquote(quoted)
			inner, w.out = s.enter(name), append(append(w.out, quoted...), ':')
		}
		if !w.value(inner) {
			w.out = w.out[:before]
		} else if isObject {
			w.ambiguous = w.ambiguous || written[name]
			written[name] = true
		}
	}
	w.copyBracket()
}

func (w *walker) copyBracket() { w.out, w.unread = append(w.out, w.unread[0]), w.unread[1:] }

// peek returns the first byte of the next name, value or closing bracket.
func (w *walker) peek() byte {
	w.unread = strings.TrimLeft(w.unread, space+",:")
	return w.unread[0]
}

// take consumes the name or the whole value that peek has found.
func (w *walker) take() (raw string) {
	n := valueLength(w.unread)
	raw, w.unread = w.unread[:n], w.unread[n:]
	return raw
}

func valueLength(text string) int {
	if text[0] != '"' && !opens(text[0]) {
		return strings.IndexAny(text, space+",]}")
	}
	for i, depth, quoted := 0, 0, false; ; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && opens(c):
			depth++
		case !quoted && (c == '}' || c == ']'):
			depth--
		}
		if depth == 0 && !quoted {
			return i + 1
		}
	}
}

// unquote returns a string's text, and any other value as it is spelt.
func unquote(raw string) string {
	if raw[0] != '"' {
		return raw
	}
	if !strings.Contains(raw, `\`) {
		return raw[1 : len(raw)-1]
	}
	var text string
	_ = json.Unmarshal([]byte(raw), &text) // it is valid
	return text
}

func emptyValue(first byte) string {
	switch first {
	case '"':
		return `""`
	case '{':
		return "{}"
	case '[':
		return "[]"
	case 't', 'f':
		return "false"
	}
	return "0"
}
