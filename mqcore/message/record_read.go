package message

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

var (
	recordFields = []string{
		"id", "version", "replayOf", "moves", "masked", "headers", "headersBase64", "original", "properties",
		"bodyHeadersBase64", "body", "bodyBase64", "bodyExactBase64",
	}
	propertyFields = []string{"name", "type", "value", "valueBase64", "explicit"}
	originalFields = []string{"Expires", "Report", "MsgId", "CorrelId"}
	headerFields   = func() (names []string) {
		for _, h := range &headers {
			names = append(names, h.name)
		}
		return names
	}()
)

// ParseRecord reads one JSON record. It refuses unknown and repeated fields, and
// gives a missing one the value that New does, or NewText if there is a "body".
// It keeps no reference to line, and does not call Validate.
func ParseRecord(line []byte) (*Record, error) {
	r, err := parseRecord(bytes.TrimPrefix(line, []byte("\uFEFF")))
	if err != nil {
		return nil, fmt.Errorf("not a message record: %w", err)
	}
	return r, nil
}

// UnmarshalJSON replaces r with what ParseRecord reads.
func (r *Record) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil // as encoding/json expects
	}
	parsed, err := ParseRecord(data)
	if err == nil {
		*r = *parsed
	}
	return err
}

// recordInput is a record's fields as given. They depend on each other, and may come in any order.
type recordInput struct {
	jsonReader
	id, replayOf           scalar
	moves                  int32
	masked                 bool
	original               *Original
	headers                [len(headers)]scalar
	exactHeaders           [len(headers)][]byte
	properties             []propertyInput
	body                   recordBody
	exactBody              []byte
	hasProperties, hasData bool
}

type propertyInput struct {
	Property
	explicit bool
}

func parseRecord(line []byte) (*Record, error) {
	// encoding/json would put U+FFFD in place of such bytes, and so change the message.
	if !utf8.Valid(line) {
		return nil, errors.New("it is not UTF-8; save it as UTF-8, and put binary data in bodyBase64")
	}
	if !bytes.HasPrefix(bytes.TrimLeft(line, blanks), []byte("{")) {
		return nil, errors.New(`expected a JSON object, such as {"body":"hello"}`)
	}
	in := recordInput{jsonReader: jsonReader{jsonScanner{data: line}}}
	if err := in.object(recordFields, in.readField); err != nil {
		return nil, err
	}
	if !in.atEnd() {
		return nil, errors.New("there is more after the object; write one record on each line")
	}
	return in.record()
}

func (in *recordInput) readField(index int) (err error) {
	switch recordFields[index] {
	case "id":
		in.id, err = in.scalar()
	case "version":
		err = in.readVersion()
	case "replayOf":
		in.replayOf, err = in.scalar()
	case "moves":
		err = in.readMoves()
	case "masked":
		in.masked, err = in.boolean()
	case "original":
		err = in.object(originalFields, in.readOriginal)
	case "headers":
		err = in.object(headerFields, func(i int) (err error) {
			in.headers[i], err = in.scalar()
			return err
		})
	case "headersBase64":
		err = in.object(headerFields, func(i int) (err error) {
			in.exactHeaders[i], _, err = in.base64()
			return err
		})
	case "properties":
		in.hasProperties = !in.nullIsNext()
		err = in.each('[', ']', `an array, such as [{"name":"region","value":"EU"}]`, in.readProperty)
	case "body":
		in.body.text, in.body.isText, err = in.bytes()
	case "bodyHeadersBase64":
		in.body.headers, _, err = in.base64()
	case "bodyExactBase64":
		in.exactBody, _, err = in.base64()
	case "bodyBase64":
		in.body.data, in.hasData, err = in.base64()
	}
	return err
}

func (in *recordInput) readMoves() error {
	value, err := in.scalar()
	if !value.given() {
		return err
	}
	return setField(&in.moves, value.text)
}

// readVersion only checks it, as the fields of each version mean the same in the next.
func (in *recordInput) readVersion() error {
	value, err := in.scalar()
	if !value.given() {
		return err
	}
	var version int32
	if setField(&version, value.text) != nil || version < 1 || version > RecordVersion {
		return fmt.Errorf("this release reads versions 1 to %d, not %.80q; use the release that wrote it", RecordVersion, value.text)
	}
	return nil
}

func (in *recordInput) readOriginal(index int) error {
	value, err := in.scalar()
	if !value.given() {
		return err
	}
	if in.original == nil {
		in.original = new(Original)
	}
	o := in.original
	return setField([]any{&o.Expires, &o.Report, &o.MsgID, &o.CorrelID}[index], value.text)
}

func (in *recordInput) readProperty() error {
	if len(in.properties) == MaxProperties+maxRFH2Properties {
		return Errorf(ReasonPropertiesTooBig, "there are more than a message can have; move some into the body")
	}
	var name, kind, value scalar
	var explicit bool
	var exact []byte
	err := in.object(propertyFields, func(i int) (err error) {
		switch propertyFields[i] {
		case "name":
			name, err = in.scalar()
		case "type":
			kind, err = in.scalar()
		case "value":
			value, err = in.scalar()
		case "valueBase64":
			exact, _, err = in.base64()
		case "explicit":
			explicit, err = in.boolean()
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("number %d: %w", len(in.properties)+1, err)
	}
	if name.text == "" {
		return fmt.Errorf("number %d has no name", len(in.properties)+1)
	}
	typed, err := typedValue(valueType(strings.ToLower(kind.text)), restore(value, exact))
	if err != nil {
		return fmt.Errorf("%.80q: %w", name.text, err)
	}
	in.properties = append(in.properties, propertyInput{Property{name.text, typed}, explicit})
	return nil
}

func typedValue(kind valueType, value scalar) (any, error) {
	kind = cmp.Or(kind, value.kind, typeNull)
	if !slices.Contains(valueTypes, kind) {
		return nil, fmt.Errorf("unknown type %.80q; use one of %v", kind, valueTypes)
	}
	if !value.given() && kind != typeNull {
		return nil, errors.New(`there is no value; give one, or the type "null"`)
	}
	typed, ok := kind.parse(value.text)
	if !ok {
		return nil, fmt.Errorf("the value does not fit the type %s; change one of them", kind)
	}
	return typed, nil
}

// restore returns the exact bytes of a text that is not UTF-8, unless its
// readable form has been edited since the two were written.
func restore(text scalar, exact []byte) scalar {
	if len(exact) > 0 && (!text.given() || text.text == readable(string(exact))) {
		return scalar{string(exact), typeString}
	}
	return text
}

func (in *recordInput) record() (_ *Record, err error) {
	r := &Record{ID: in.id.text, ReplayOf: in.replayOf.text, Moves: in.moves, Masked: in.masked, Original: in.original, Message: *New(nil)}
	if in.body.isText {
		if in.hasData {
			return nil, errors.New("it has both body and bodyBase64; remove one")
		}
		in.body.data, r.Format, r.CCSID = in.exactBody, FormatString, CCSIDUTF8
	}
	for i, h := range &headers {
		if value := restore(in.headers[i], in.exactHeaders[i]); value.given() {
			if err := setField(h.field(r), value.text); err != nil {
				return nil, fmt.Errorf("headers: %s: %w", h.name, err)
			}
		}
	}
	if r.Body, err = in.body.join(&r.Descriptor); err != nil {
		return nil, err
	}
	return r, in.placeProperties(&r.Message)
}

// placeProperties sets beside the body those that are not its RFH2's. Where the
// headers were given apart from the data, it edits the RFH2 to match the list.
func (in *recordInput) placeProperties(m *Message) error {
	inHeaders := m.headerProperties()
	editable := len(in.body.headers) > 0 && in.hasProperties
	var listed []Property // the RFH2's, as the record has them
	edited := false
	for _, p := range in.properties {
		old, isInHeaders := findProperty(inHeaders, p.Name)
		same := isInHeaders && repeats(inHeaders, p.Property)
		switch {
		case !isInHeaders || !editable:
			if p.explicit || !same {
				m.Properties = append(m.Properties, p.Property)
			}
		case hasProperty(listed, p.Name):
			return fmt.Errorf("properties: %.80q is given twice; remove one", p.Name)
		case p.explicit:
			m.Properties, listed = append(m.Properties, p.Property), append(listed, old)
		default:
			listed, edited = append(listed, p.Property), edited || !same
		}
	}
	if editable && (edited || len(listed) < len(inHeaders)) {
		m.editRFH2(listed)
	}
	return nil
}
