package message

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"
)

// jsonScanner splits valid UTF-8 into JSON tokens. It accepts what json.Decoder
// does, which is many times slower and copies a large string several times.
type jsonScanner struct {
	data []byte
	next int
	// separator is the comma or colon that must come before the next value, or 0.
	separator byte
}

// token is a value, or the opening bracket of one.
type token struct {
	// kind is the property type that a string, number or boolean suggests, and otherwise "".
	kind valueType
	// bracket is '{' or '[', or 0 for any other value.
	bracket byte
	text    []byte
	// owned is set if text is a copy. Otherwise it is part of the scanner's data.
	owned bool
}

func (t token) isNull() bool { return t.kind == "" && t.bracket == 0 }

// peek skips blanks and returns the byte that follows, or 0 at the end.
func (s *jsonScanner) peek() byte {
	for ; s.next < len(s.data); s.next++ {
		if b := s.data[s.next]; b != ' ' && b != '\t' && b != '\r' && b != '\n' {
			return b
		}
	}
	return 0
}

func (s *jsonScanner) atEnd() bool { return s.peek() == 0 && s.next == len(s.data) }

// take consumes b if it is the very next byte.
func (s *jsonScanner) take(b byte) bool {
	if s.next == len(s.data) || s.data[s.next] != b {
		return false
	}
	s.next++
	return true
}

func (s *jsonScanner) token() (t token, err error) {
	if s.separator != 0 {
		if s.peek(); !s.take(s.separator) {
			return t, s.syntaxError()
		}
		s.separator = 0
	}
	ok := true
	switch first := s.peek(); first {
	case '{', '[':
		s.next++
		t.bracket = first
	case '"':
		t, ok = s.scanString()
	case 't':
		t, ok = s.scanWord("true", typeBoolean)
	case 'f':
		t, ok = s.scanWord("false", typeBoolean)
	case 'n':
		t, ok = s.scanWord("null", "")
	default:
		t, ok = s.scanNumber()
	}
	if !ok {
		return token{}, s.syntaxError()
	}
	return t, nil
}

// syntaxError has encoding/json find the same fault, as it describes them well.
func (s *jsonScanner) syntaxError() error {
	decoder := json.NewDecoder(bytes.NewReader(s.data))
	decoder.UseNumber()
	for {
		switch _, err := decoder.Token(); {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return errors.New("the JSON is cut short; write each record whole, on one line")
		case err != nil:
			return fmt.Errorf("bad JSON near byte %d: %w", decoder.InputOffset(), err)
		}
	}
}

func (s *jsonScanner) scanWord(word string, kind valueType) (token, bool) {
	start := s.next
	s.next = min(start+len(word), len(s.data))
	text := s.data[start:s.next]
	return token{kind: kind, text: text}, string(text) == word
}

func (s *jsonScanner) scanNumber() (token, bool) {
	start, kind := s.next, typeInt64
	s.take('-')
	ok := s.take('0') || s.takeDigits()
	if ok && s.take('.') {
		kind, ok = typeFloat64, s.takeDigits()
	}
	if ok && (s.take('e') || s.take('E')) {
		if !s.take('+') {
			s.take('-')
		}
		kind, ok = typeFloat64, s.takeDigits()
	}
	return token{kind: kind, text: s.data[start:s.next]}, ok
}

func (s *jsonScanner) takeDigits() bool {
	start := s.next
	for s.next < len(s.data) && '0' <= s.data[s.next] && s.data[s.next] <= '9' {
		s.next++
	}
	return s.next > start
}

func (s *jsonScanner) scanString() (token, bool) {
	rest, escaped := s.data[s.next+1:], false
	for i := 0; i < len(rest); i++ {
		switch b := rest[i]; {
		case escapes[b] == 0:
		case b == '\\':
			escaped = true
			i++
		case b != '"':
			return token{}, false // a control character
		default:
			s.next += len(`""`) + i
			if !escaped {
				return token{kind: typeString, text: rest[:i]}, true
			}
			text, ok := unescape(rest[:i])
			return token{kind: typeString, text: text, owned: true}, ok
		}
	}
	return token{}, false
}

// unescaped holds the byte that each letter stands for after a backslash.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unescape decodes the inside of a string, which does not end in half an escape.
// Like encoding/json, it reads half a surrogate pair as U+FFFD.
func unescape(raw []byte) ([]byte, bool) {
	text := make([]byte, 0, len(raw))
	for i := 0; i < len(raw); {
		switch b := raw[i]; {
		case b != '\\':
			text = append(text, b)
			i++
		case unescaped[raw[i+1]] != 0:
			text = append(text, unescaped[raw[i+1]])
			i += len(`\n`)
		default:
			r, ok := codeUnit(raw[i:])
			if !ok {
				return nil, false
			}
			i += codeUnitBytes
			if utf16.IsSurrogate(r) {
				low, _ := codeUnit(raw[i:])
				if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
					i += codeUnitBytes
				}
			}
			text = utf8.AppendRune(text, r)
		}
	}
	return text, true
}

const codeUnitBytes = len(`\u0000`)

// codeUnit reads the \u escape at the start of raw, or returns 0 and false.
func codeUnit(raw []byte) (rune, bool) {
	var unit [2]byte
	if len(raw) < codeUnitBytes || string(raw[:2]) != `\u` {
		return 0, false
	}
	if _, err := hex.Decode(unit[:], raw[2:codeUnitBytes]); err != nil {
		return 0, false
	}
	return rune(unit[0])<<8 | rune(unit[1]), true
}
