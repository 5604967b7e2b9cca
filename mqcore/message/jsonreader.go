package message

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// jsonReader walks JSON more strictly than json.Unmarshal, which lets a field
// that is given twice overwrite itself. Everywhere, null means "not given".
type jsonReader struct{ decoder *json.Decoder }

func newJSONReader(data []byte) jsonReader {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return jsonReader{decoder}
}

func (j jsonReader) token() (json.Token, error) {
	token, err := j.decoder.Token()
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the JSON is cut short; write each record whole, on one line")
	case err != nil:
		return nil, fmt.Errorf("bad JSON near byte %d: %w", j.decoder.InputOffset(), err)
	}
	return token, nil
}

func (j jsonReader) atEnd() bool {
	_, err := j.decoder.Token()
	return errors.Is(err, io.EOF)
}

// each calls read for every member of the object or array that comes next.
func (j jsonReader) each(open json.Delim, expected string, read func() error) error {
	token, err := j.token()
	if err != nil || token == nil {
		return err
	}
	if token != open {
		return errors.New("expected " + expected)
	}
	for j.decoder.More() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err = j.token()
	return err
}

// object calls read, with an index into names, to consume each field's value.
// Names match in any letter case. There may be at most 64 of them.
func (j jsonReader) object(names []string, read func(index int) error) error {
	var seen uint64
	return j.each('{', "a JSON object", func() error {
		token, err := j.token()
		if err != nil {
			return err
		}
		name, _ := token.(string)
		i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
		switch {
		case i < 0:
			return fmt.Errorf("unknown field %.80q; the fields are %s", name, strings.Join(names, ", "))
		case seen&(1<<i) != 0:
			return fmt.Errorf("%s is given twice; remove one", names[i])
		}
		seen |= 1 << i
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

func (j jsonReader) scalar() (scalar, error) {
	token, err := j.token()
	switch v := token.(type) {
	case nil:
		return scalar{}, err
	case string:
		return scalar{v, typeString}, nil
	case bool:
		return scalar{strconv.FormatBool(v), typeBoolean}, nil
	case json.Number:
		if strings.ContainsAny(string(v), ".eE") {
			return scalar{string(v), typeFloat64}, nil
		}
		return scalar{string(v), typeInt64}, nil
	}
	return scalar{}, errors.New("an object or array cannot stand here; write it as a string")
}

// base64 reads a string of base64, and returns the bytes that it stands for.
func (j jsonReader) base64() (data []byte, given bool, err error) {
	s, err := j.scalar()
	if err != nil || !s.given() {
		return nil, false, err
	}
	if data, err = base64.StdEncoding.DecodeString(s.text); err != nil {
		return nil, false, fmt.Errorf("%w; use the standard alphabet, with padding", err)
	}
	return data, true, nil
}
