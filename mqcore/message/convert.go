package message

import (
	"cmp"
	"unicode/utf16"
)

// Converted returns the message in another code page and byte order, as
// MQGMO_CONVERT does: MQSTR text, and the MQDLH and RFH2 headers in front of it.
//
// An error is a warning, with the reason FormatError, SourceCCSIDError,
// TargetCCSIDError or NotConverted. The message comes with it all the same: what
// could not be converted is as it was, and is described as such.
func (m *Message) Converted(ccsid, encoding int32) (*Message, error) {
	converted := *m
	body, err := m.convertBody(resolveCCSID(ccsid, CCSIDUTF8), encoding, maxEnvelopes)
	converted.setBody(body)
	return &converted, err
}

func (m *Message) convertBody(ccsid, encoding int32, envelopes int) (Payload, error) {
	whole := m.wholeBody()
	if m.isSegment() && whole.Format != FormatString {
		return whole.converted(ccsid, encoding)
	}
	// A header's fixed fields are single bytes, whatever the text behind it is in.
	own := Payload{Format: whole.Format, CCSID: CCSIDUTF8, Encoding: encoding}
	if _, known := codePages[ccsid]; known || ccsid == ccsidASCII {
		own.CCSID = ccsid
	}
	w := newStructureWriter(own.CCSID, encoding)

	switch {
	case whole.Format == FormatDeadLetter && envelopes > 0:
		inner := *m
		h, err := inner.RemoveDeadLetterHeader()
		if err != nil {
			break
		}
		rest, err := inner.convertBody(ccsid, encoding, envelopes-1)
		inner.setBody(rest)
		w.start("DLH", 1)
		h.lay(&w, &inner.Descriptor)
		own.Data = append(w.data, rest.Data...)
		return own, err

	case whole.Format == FormatRFH2:
		folders, payload := m.folders()
		if payload.Format == FormatRFH2 {
			break
		}
		rest, err := payload.converted(ccsid, encoding)
		if whole.is(own.CCSID, encoding) && payload.is(rest.CCSID, rest.Encoding) {
			return whole, err
		}
		texts := make([]string, len(folders))
		for i, f := range folders {
			texts[i] = f.text
		}
		own.Data = prependRFH2(w, texts, rest)
		return own, err
	}
	return whole.converted(ccsid, encoding)
}

func (p Payload) is(ccsid, encoding int32) bool { return p.CCSID == ccsid && p.Encoding == encoding }

// converted returns p itself with any error.
func (p Payload) converted(ccsid, encoding int32) (Payload, error) {
	target := Payload{Data: p.Data, Format: p.Format, CCSID: ccsid, Encoding: encoding}
	switch {
	case p.is(ccsid, encoding) || len(p.Data) == 0:
		return target, nil
	case p.Format != FormatString:
		return p, Errorf(ReasonFormatError, "data of Format %s cannot be converted; take it as bytes", cmp.Or(p.Format, "none"))
	case p.CCSID == ccsid && utf16Order(ccsid, p.Encoding) == utf16Order(ccsid, encoding):
		return target, nil
	}
	text, err := p.Text()
	if err == nil {
		target.Data, err = EncodeText(text, ccsid, encoding)
	}
	if err != nil {
		return p, err
	}
	return target, nil
}

// EncodeText is the inverse of Payload.Text. Like it, it never substitutes.
func EncodeText(text string, ccsid, encoding int32) ([]byte, error) {
	data := []byte(text)
	if isUTF8(data, ccsid) {
		return data, nil
	}
	if order := utf16Order(ccsid, encoding); order != nil {
		units := utf16.Encode([]rune(text))
		data = make([]byte, 2*len(units))
		for i, unit := range units {
			order.PutUint16(data[2*i:], unit)
		}
		return data, nil
	}
	page, known := codePages[ccsid]
	if !known && ccsid != ccsidASCII {
		return nil, Errorf(ReasonTargetCCSIDError, "CCSID %d is not a code page that text can be converted to; ask for 1208", ccsid)
	}
	data = data[:0]
	for _, r := range text {
		b, ok := byte(0), false
		if known {
			b, ok = page.encodeRune(r)
		}
		if !ok {
			return nil, Errorf(ReasonNotConverted, "the text has a character that CCSID %d lacks; ask for 1208", ccsid)
		}
		data = append(data, b)
	}
	return data, nil
}
