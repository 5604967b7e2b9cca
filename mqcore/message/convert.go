package message

import (
	"bytes"
	"cmp"
	"math"

	"mqbridge/mqcore/message/codepage"
)

// maxConvertedHeaders bounds the chain of headers that one get converts.
const maxConvertedHeaders = 32

// Converted returns the message in another code page and byte order, as
// MQGMO_CONVERT does: its text, and the chain of headers in front of that. It
// substitutes for a character that the code page lacks.
//
// An error is a warning, with the reason FormatError, SourceCCSIDError,
// TargetCCSIDError or NotConverted. The message comes with it all the same: what
// could not be converted is as it was, and is described as such.
func (m *Message) Converted(ccsid, encoding int32) (*Message, error) {
	to := conversion{ccsid: resolveCCSID(ccsid, CCSIDUTF8), encoding: encoding}
	headers := maxConvertedHeaders
	if m.isSegment() {
		headers = 0
	}
	body, err := to.chain(m.wholeBody(), headers)
	converted := *m
	converted.setBody(body)
	return &converted, err
}

// conversion is the code page and byte order that a get asks for.
type conversion struct{ ccsid, encoding int32 }

// headerCCSID is that of converted headers, whose fields cannot be in UTF-16.
func (to conversion) headerCCSID() int32 {
	if codepage.Lookup(to.ccsid) == nil {
		return CCSIDUTF8
	}
	return to.ccsid
}

// chain converts up to so many headers at the start of p, and the data behind them.
func (to conversion) chain(p Payload, headers int) (Payload, error) {
	if headers == 0 {
		return to.data(p)
	}
	if p.Format == FormatRFH2 {
		return to.rfh2(p, headers)
	}
	h := convertHeader(p, to.headerCCSID(), to.encoding)
	if h == nil {
		return to.data(p)
	}
	rest, err := to.chain(h.rest(), headers-1)
	if h.kind.sharesCodePage && err == nil && rest.CCSID != to.headerCCSID() {
		err = Errorf(ReasonTargetCCSIDError, "the data of Format %s cannot be in CCSID %d, as its header cannot; use 1208", p.Format, to.ccsid)
	}
	if h.kind.sharesCodePage && err != nil {
		return p, err
	}
	return Payload{Data: h.before(rest), Format: p.Format, CCSID: to.headerCCSID(), Encoding: to.encoding}, err
}

// rfh2 makes one header of a run of them, with its folders in UTF-8.
func (to conversion) rfh2(p Payload, headers int) (Payload, error) {
	var m Message
	m.setBody(p)
	folders, payload := m.folders()
	if payload.Format == FormatRFH2 {
		return to.data(p)
	}
	rest, err := to.chain(payload, headers-1)
	if p.is(to.headerCCSID(), to.encoding) && payload.is(rest.CCSID, rest.Encoding) && bytes.Equal(payload.Data, rest.Data) {
		return p, err
	}
	texts := make([]string, len(folders))
	for i, f := range folders {
		texts[i] = f.text
	}
	data := prependRFH2(newStructureWriter(to.headerCCSID(), to.encoding), texts, rest)
	return Payload{Data: data, Format: p.Format, CCSID: to.headerCCSID(), Encoding: to.encoding}, err
}

func (p Payload) is(ccsid, encoding int32) bool { return p.CCSID == ccsid && p.Encoding == encoding }

// data converts the application's data. It returns p itself with any error.
func (to conversion) data(p Payload) (Payload, error) {
	converted := Payload{Data: p.Data, Format: p.Format, CCSID: to.ccsid, Encoding: to.encoding}
	var err error
	switch {
	case p.is(to.ccsid, to.encoding) || len(p.Data) == 0:
	case p.Format == FormatString:
		converted.Data, err = to.text(p)
	case p.Format == FormatIMSStrings:
		converted.Data, err = to.imsStrings(p)
	default:
		err = Errorf(ReasonFormatError, "data of Format %s cannot be converted; take it as bytes", cmp.Or(p.Format, "none"))
	}
	if err != nil {
		return p, err
	}
	return converted, nil
}

func (to conversion) text(p Payload) ([]byte, error) {
	same := p.CCSID == to.ccsid && utf16Order(p.CCSID, p.Encoding) == utf16Order(to.ccsid, to.encoding)
	if same || isUTF8(p.Data, to.ccsid) && isUTF8(p.Data, p.CCSID) {
		return p.Data, nil
	}
	text, err := p.Text()
	if err != nil {
		return nil, err
	}
	data, _, err := encodeOrSubstitute(text, to.ccsid, to.encoding)
	if IsEBCDIC(p.CCSID) && IsEBCDIC(to.ccsid) {
		codepage.CopyLineEnds(data, p.Data)
	}
	return data, err
}

// imsStrings converts a run of segments. Each has a length of two bytes, which
// counts the whole segment, then two bytes of flags, and then its text.
func (to conversion) imsStrings(p Payload) (data []byte, _ error) {
	const prefixBytes = 4
	for rest := p.Data; len(rest) > 0; {
		length := 0
		if len(rest) >= prefixBytes {
			length = int(byteOrder(p.Encoding).Uint16(rest))
		}
		if length < prefixBytes || length > len(rest) {
			return nil, Errorf(ReasonFormatError, "an IMS segment's length is wrong in the byte order of Encoding %d; take the data as bytes", p.Encoding)
		}
		text, err := to.text(Payload{Data: rest[prefixBytes:length], CCSID: p.CCSID, Encoding: p.Encoding})
		if err != nil {
			return nil, err
		}
		if prefixBytes+len(text) > math.MaxInt16 {
			return nil, Errorf(ReasonNotConverted, "an IMS segment would be too long in CCSID %d; take the data as bytes", to.ccsid)
		}
		start := len(data)
		data = append(data, rest[:prefixBytes]...)
		data = append(data, text...)
		byteOrder(to.encoding).PutUint16(data[start:], uint16(len(data)-start))
		rest = rest[length:]
	}
	return data, nil
}
