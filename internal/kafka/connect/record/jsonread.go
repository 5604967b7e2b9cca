package record

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"mqbridge/mqcore/message"
)

// The limits of Jackson, which reads JSON for Kafka Connect.
const (
	maxJSONDepth    = 1000
	maxNumberLength = 1000
)

// object is a JSON object: distinct string keys, in the order written.
type object []entry

func (o object) get(name string) any { return hashMap(o).get(name) }

// jsonReader reads JSON as Kafka's JsonConverter does. encoding/json cannot
// stand in: it refuses leading zeros, changes half a surrogate pair, and quotes
// its input in errors.
type jsonReader struct {
	text string
	at   int
}

// readJSON returns nil, a bool, exactNumber, string, []any or object. Blank input is nil.
func readJSON(data []byte) (any, error) {
	text, err := jsonText(data)
	if err != nil {
		return nil, err
	}
	r := jsonReader{text: text}
	if r.skipBlanks(); r.at == len(text) {
		return nil, nil
	}
	value, err := r.value(1)
	if err != nil {
		return nil, err
	}
	// Programs in C and COBOL send their whole buffer.
	if strings.Trim(text[r.at:], " \t\r\n\x00") != "" {
		return nil, r.malformed("more follows the first value")
	}
	return value, nil
}

// jsonText decodes UTF-8 or, as Jackson does, UTF-16.
func jsonText(data []byte) (string, error) {
	p := message.Payload{Data: data, CCSID: message.CCSIDUTF8}
	if len(data) >= 2 {
		const utf16BigEndian, utf16LittleEndian = 1201, 1202
		switch {
		case data[0] == 0 || string(data[:2]) == "\xFE\xFF":
			p.CCSID = utf16BigEndian
		case data[1] == 0 || string(data[:2]) == "\xFF\xFE":
			p.CCSID = utf16LittleEndian
		}
	}
	text, err := p.Text()
	if err != nil {
		return "", errors.New("not JSON: it is not Unicode text")
	}
	return strings.TrimPrefix(text, "\uFEFF"), nil
}

func (r *jsonReader) value(depth int) (any, error) {
	if depth > maxJSONDepth {
		return nil, r.malformed(fmt.Sprintf("it nests more than %d deep", maxJSONDepth))
	}
	switch {
	case r.take(`"`):
		return r.quoted()
	case r.take("{"):
		return r.object(depth)
	case r.take("["):
		return r.array(depth)
	case r.take("true"):
		return true, nil
	case r.take("false"):
		return false, nil
	case r.take("null"):
		return nil, nil
	}
	return r.number()
}

func (r *jsonReader) array(depth int) (any, error) {
	items := []any{}
	for !r.take("]") {
		if len(items) > 0 && !r.take(",") {
			return nil, r.malformed("a comma or ] is missing")
		}
		item, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

// object gives a repeated name its first place and its last value.
func (r *jsonReader) object(depth int) (any, error) {
	members, places := object{}, map[string]int{}
	for !r.take("}") {
		if len(members) > 0 && !r.take(",") {
			return nil, r.malformed("a comma or } is missing")
		}
		if !r.take(`"`) {
			return nil, r.malformed("a name in double quotes is missing")
		}
		name, err := r.quoted()
		if err != nil {
			return nil, err
		}
		if !r.take(":") {
			return nil, r.malformed("a colon is missing")
		}
		value, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		if place, repeated := places[name]; repeated {
			members[place].value = value
		} else {
			places[name], members = len(members), append(members, entry{name, value})
		}
	}
	return members, nil
}

func (r *jsonReader) number() (any, error) {
	start := r.at
	r.takeOneOf("-")
	ok := r.takeDigits()
	if ok && r.takeOneOf(".") {
		ok = r.takeDigits()
	}
	if ok && r.takeOneOf("eE") {
		r.takeOneOf("+-")
		ok = r.takeDigits()
	}
	switch {
	case !ok:
		return nil, r.malformed("a value is missing or misspelt")
	case r.at-start > maxNumberLength:
		return nil, r.malformed(fmt.Sprintf("a number is longer than %d characters", maxNumberLength))
	}
	return exactNumber(r.text[start:r.at]), nil
}

// quoted reads from just after a string's opening quote.
func (r *jsonReader) quoted() (string, error) {
	var unescaped []byte
	for start := r.at; r.at < len(r.text); {
		switch c := r.text[r.at]; {
		case c == '"':
			run := r.text[start:r.at]
			if r.at++; unescaped == nil {
				return run, nil
			}
			return string(append(unescaped, run...)), nil
		case c == '\\':
			unescaped = append(unescaped, r.text[start:r.at]...)
			char, ok := r.escape()
			if !ok {
				return "", r.malformed("a backslash starts no escape")
			}
			unescaped, start = appendRune(unescaped, char), r.at
		case c < ' ':
			return "", r.malformed("a control character is not escaped")
		default:
			r.at++
		}
	}
	return "", r.malformed("a string is not closed")
}

func (r *jsonReader) escape() (rune, bool) {
	const unitLength = len(`\u0000`)
	if unit, ok := escapedUnit(r.text[r.at:]); ok {
		r.at += unitLength
		low, _ := escapedUnit(r.text[r.at:])
		if pair := utf16.DecodeRune(unit, low); pair != utf8.RuneError {
			r.at += unitLength
			return pair, true
		}
		return unit, true
	}
	if r.at+1 < len(r.text) {
		if i := strings.IndexByte(`"\/bfnrt`, r.text[r.at+1]); i >= 0 {
			r.at += 2
			return rune("\"\\/\b\f\n\r\t"[i]), true
		}
	}
	return 0, false
}

func escapedUnit(text string) (rune, bool) {
	digits, ok := strings.CutPrefix(text, `\u`)
	if !ok || len(digits) < 4 {
		return 0, false
	}
	unit, err := strconv.ParseUint(digits[:4], 16, 16)
	return rune(unit), err == nil
}

func (r *jsonReader) take(token string) bool {
	r.skipBlanks()
	found := strings.HasPrefix(r.text[r.at:], token)
	if found {
		r.at += len(token)
	}
	return found
}

func (r *jsonReader) takeOneOf(chars string) bool {
	found := r.at < len(r.text) && strings.IndexByte(chars, r.text[r.at]) >= 0
	if found {
		r.at++
	}
	return found
}

func (r *jsonReader) takeDigits() bool {
	start := r.at
	for r.takeOneOf("0123456789") {
	}
	return r.at > start
}

func (r *jsonReader) skipBlanks() {
	for r.takeOneOf(" \t\r\n") {
	}
}

func (r *jsonReader) malformed(reason string) error {
	return fmt.Errorf("not JSON: %s at byte %d", reason, r.at)
}
