package message

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// jsonReader walks JSON more strictly than json.Unmarshal, which lets a field
// that is given twice overwrite itself. Everywhere, null means "not given".
// Nothing that it returns shares the input's memory.
type jsonReader struct{ jsonScanner }

// each calls read for every member of the object or array that comes next.
func (j *jsonReader) each(opening, closing byte, expected string, read func() error) error {
	t, err := j.token()
	if err != nil || t.isNull() {
		return err
	}
	if t.bracket != opening {
		return errors.New("expected " + expected)
	}
	for separator := byte(0); !j.atEnd() && j.peek() != '}' && j.peek() != ']'; separator = ',' {
		j.separator = separator
		if err := read(); err != nil {
			return err
		}
	}
	if !j.take(closing) {
		return j.syntaxError()
	}
	return nil
}

// nullIsNext looks at the next value without consuming it.
func (j *jsonReader) nullIsNext() bool {
	ahead := *j
	t, err := ahead.token()
	return err == nil && t.isNull()
}

// object calls read, with an index into names, to consume each field's value.
// Names match in any letter case. There may be at most 64 of them.
func (j *jsonReader) object(names []string, read func(index int) error) error {
	var seen uint64
	i := -1
	return j.each('{', '}', "a JSON object", func() error {
		name, err := j.token()
		if err != nil {
			return err
		}
		if name.kind != typeString {
			return j.syntaxError()
		}
		// Fields mostly come in the order in which they were written.
		if i++; i == len(names) || names[i] != string(name.text) {
			text := string(name.text)
			i = slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, text) })
		}
		switch {
		case i < 0:
			return fmt.Errorf("unknown field %.80q; the fields are %s", name.text, strings.Join(names, ", "))
		case seen&(1<<i) != 0:
			return fmt.Errorf("%s is given twice; remove one", names[i])
		}
		seen |= 1 << i
		j.separator = ':'
		if err := read(i); err != nil {
			return fmt.Errorf("%s: %w", names[i], err)
		}
		return nil
	})
}

// scalar is a string, number or boolean as text, or else null.
type scalar struct {
	text string
	// kind is the property type that the JSON value suggests, and "" for null.
	kind valueType
}

func (s scalar) given() bool { return s.kind != "" }

func (j *jsonReader) scalarToken() (t token, given bool, err error) {
	if t, err = j.token(); t.bracket != 0 {
		err = errors.New("an object or array cannot stand here; write it as a string")
	}
	return t, t.kind != "", err
}

func (j *jsonReader) scalar() (scalar, error) {
	t, given, err := j.scalarToken()
	if !given {
		return scalar{}, err
	}
	return scalar{string(t.text), t.kind}, nil
}

func (j *jsonReader) boolean() (bool, error) {
	value, err := j.scalar()
	if value.given() && value.kind != typeBoolean {
		return false, errors.New("expected true or false")
	}
	return value.text == "true", err
}

// bytes is scalar for a text that may be large, which it copies only once.
func (j *jsonReader) bytes() (text []byte, given bool, err error) {
	t, given, err := j.scalarToken()
	switch {
	case !given:
		return nil, false, err
	case t.owned:
		return t.text, true, nil
	}
	return bytes.Clone(t.text), true, nil
}

// base64 reads a string of base64, and returns the bytes that it stands for.
func (j *jsonReader) base64() (data []byte, given bool, err error) {
	t, given, err := j.scalarToken()
	if !given {
		return nil, false, err
	}
	data = make([]byte, base64.StdEncoding.DecodedLen(len(t.text)))
	length, err := base64.StdEncoding.Decode(data, t.text)
	if err != nil {
		return nil, false, fmt.Errorf("%w; use the standard alphabet, with padding", err)
	}
	return data[:length], true, nil
}
