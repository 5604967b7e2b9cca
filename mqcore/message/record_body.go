package message

import (
	"encoding/base64"
	"errors"
	"fmt"
)

// recordBody is a message's body as a record's fields hold it.
type recordBody struct {
	// headers and then data are the body's exact bytes.
	headers, data []byte
	// text is the data in UTF-8. It is set if isText is, and differs from data only if converted is.
	text              []byte
	isText, converted bool
}

func (m *Message) splitBody() recordBody {
	p := m.ApplicationData()
	b := recordBody{headers: m.Body[:len(m.Body)-len(p.Data)], data: p.Data}
	if p.Format != FormatString {
		return b
	}
	if isUTF8(p.Data, p.CCSID) {
		b.text, b.isText = p.Data, true
		return b
	}
	// The bound keeps a record no longer than the longest that UTF-8 gives, which readers allow for.
	text, err := p.Text()
	if err == nil && len(text)+len(p.Data) <= MaxLength {
		b.text, b.isText, b.converted = []byte(text), true, true
	}
	return b
}

// size is the length of the fields' values, if the text needs no escapes.
func (b *recordBody) size() int {
	encoded := len(b.headers)
	if b.converted || !b.isText {
		encoded += len(b.data)
	}
	return len(b.text) + base64.StdEncoding.EncodedLen(encoded)
}

func (b *recordBody) appendJSON(dst []byte) []byte {
	if len(b.headers) > 0 {
		dst = appendBase64(append(dst, `,"bodyHeadersBase64":`...), b.headers)
	}
	if !b.isText {
		return appendBase64(append(dst, `,"bodyBase64":`...), b.data)
	}
	dst = appendString(append(dst, `,"body":`...), b.text)
	if b.converted {
		dst = appendBase64(append(dst, `,"bodyExactBase64":`...), b.data)
	}
	return dst
}

// join returns the body that a record's fields stand for, under the descriptor d.
// On input, data is the exact bytes of a text only until that text is edited.
func (b *recordBody) join(d *Descriptor) ([]byte, error) {
	p := (&Message{Descriptor: *d, Body: b.headers}).ApplicationData()
	if len(p.Data) > 0 {
		return nil, fmt.Errorf("bodyHeadersBase64 does not hold the headers that Format %q and Encoding %d announce; "+
			"restore those two, or remove bodyHeadersBase64", d.Format, d.Encoding)
	}
	p.Data = b.data
	if b.isText {
		var err error
		if p.Data, err = b.encodeText(p); err != nil {
			return nil, err
		}
	}
	if len(b.headers) == 0 {
		return nilIfEmpty(p.Data), nil
	}
	return append(b.headers, p.Data...), nil
}

func (b *recordBody) encodeText(exact Payload) ([]byte, error) {
	if len(exact.Data) > 0 {
		if text, err := exact.Text(); err == nil && text == string(b.text) {
			return exact.Data, nil
		}
	}
	if len(b.text) == 0 || isUTF8(b.text, exact.CCSID) {
		return b.text, nil
	}
	data, err := EncodeText(string(b.text), exact.CCSID, exact.Encoding)
	if err == nil {
		return data, nil
	}
	fault := "has a character that CCSID %d lacks"
	if errors.Is(err, ReasonTargetCCSIDError) {
		fault = "cannot be converted to CCSID %d"
	}
	mend := "set CCSID to 1208"
	if len(b.headers) > 0 {
		mend = "remove bodyHeadersBase64 and set Format to MQSTR and CCSID to 1208"
	}
	return nil, fmt.Errorf("body "+fault+"; %s, or give the bytes in bodyBase64", exact.CCSID, mend)
}
