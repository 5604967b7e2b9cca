package message

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"mqbridge/mqcore/message/codepage"
)

// KnownCCSID reports whether text can be converted to and from a CCSID.
func KnownCCSID(ccsid int32) bool {
	return ccsid == CCSIDUTF8 || utf16Order(ccsid, EncodingBigEndian) != nil || codepage.Lookup(ccsid) != nil
}

// IsEBCDIC reports whether a CCSID is a known EBCDIC code page.
func IsEBCDIC(ccsid int32) bool { return ebcdicPage(ccsid) != nil }

// ebcdicPage returns nil for any other CCSID.
func ebcdicPage(ccsid int32) *codepage.Page {
	if ccsid == CCSIDUTF8 {
		return nil
	}
	if page := codepage.Lookup(ccsid); page != nil && page.IsEBCDIC() {
		return page
	}
	return nil
}

// Text converts the data to UTF-8 by its CCSID, whatever its Format, as DecodeText does.
func (p Payload) Text() (string, error) { return DecodeText(p.Data, p.CCSID, p.Encoding) }

// DecodeText converts data to UTF-8. Only UTF-16 heeds encoding. It never
// guesses or substitutes: an unknown CCSID is ReasonSourceCCSIDError, and data
// that is not text in its CCSID is ReasonNotConverted.
func DecodeText(data []byte, ccsid, encoding int32) (string, error) {
	if isUTF8(data, ccsid) {
		return string(data), nil
	}
	var text string
	var exact bool
	ccsid = resolveCCSID(ccsid, CCSIDUTF8)
	switch order, page := utf16Order(ccsid, encoding), codepage.Lookup(ccsid); {
	case order != nil:
		text, exact = decodeUTF16(data, order)
	case page != nil:
		text, exact = page.Decode(data)
	case ccsid != CCSIDUTF8: // Valid UTF-8 was returned above.
		return "", Errorf(ReasonSourceCCSIDError, "CCSID %d is not a code page that can be converted; take the data as bytes", ccsid)
	}
	if !exact {
		return "", Errorf(ReasonNotConverted, "the data is not text in CCSID %d; take it as bytes, or correct the sender's CCSID", ccsid)
	}
	return text, nil
}

// EncodeText is the inverse of DecodeText. It never substitutes either: an unknown
// CCSID is ReasonTargetCCSIDError, and a character that it lacks is ReasonNotConverted.
func EncodeText(text string, ccsid, encoding int32) ([]byte, error) {
	data, exact, err := encodeOrSubstitute(text, ccsid, encoding)
	if err == nil && !exact {
		return nil, Errorf(ReasonNotConverted, "the text has a character that CCSID %d lacks; use 1208", ccsid)
	}
	return data, err
}

func encodeOrSubstitute(text string, ccsid, encoding int32) (data []byte, exact bool, err error) {
	ccsid = resolveCCSID(ccsid, CCSIDUTF8)
	if ccsid == CCSIDUTF8 {
		return []byte(text), utf8.ValidString(text), nil
	}
	if order := utf16Order(ccsid, encoding); order != nil {
		return encodeUTF16(text, order), utf8.ValidString(text), nil
	}
	page := codepage.Lookup(ccsid)
	if page == nil {
		return nil, false, Errorf(ReasonTargetCCSIDError, "CCSID %d is not a code page that text can be converted to; use 1208", ccsid)
	}
	data, exact = page.Encode(text)
	return data, exact, nil
}

// isUTF8 reports whether data is valid UTF-8 and means the same in the CCSID.
func isUTF8(data []byte, ccsid int32) bool {
	if resolveCCSID(ccsid, CCSIDUTF8) == CCSIDUTF8 {
		return utf8.Valid(data)
	}
	page := codepage.Lookup(ccsid)
	return page != nil && isASCII(data) && page.ExtendsASCII()
}

func isASCII(data []byte) bool {
	for _, b := range data {
		if b >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// utf16Order returns nil for a CCSID that is not UTF-16.
func utf16Order(ccsid, encoding int32) binary.ByteOrder {
	switch ccsid {
	case 1200, 13488, 17584:
		return byteOrder(encoding)
	case 1201:
		return binary.BigEndian
	case 1202:
		return binary.LittleEndian
	}
	return nil
}

func encodeUTF16(text string, order binary.ByteOrder) []byte {
	units := utf16.Encode([]rune(text))
	data := make([]byte, 2*len(units))
	for i, unit := range units {
		order.PutUint16(data[2*i:], unit)
	}
	return data
}

// decodeUTF16 lets a byte order mark overrule order. Unlike the decoder of
// x/text it refuses half a surrogate pair, where that one substitutes.
func decodeUTF16(data []byte, order binary.ByteOrder) (string, bool) {
	if len(data)%2 != 0 {
		return "", false
	}
	switch string(data[:min(2, len(data))]) {
	case "\xFE\xFF":
		data, order = data[2:], binary.BigEndian
	case "\xFF\xFE":
		data, order = data[2:], binary.LittleEndian
	}
	var text strings.Builder
	text.Grow(len(data) / 2)
	for ; len(data) > 0; data = data[2:] {
		r := rune(order.Uint16(data))
		if utf16.IsSurrogate(r) {
			if data = data[2:]; len(data) == 0 {
				return "", false
			}
			if r = utf16.DecodeRune(r, rune(order.Uint16(data))); r == utf8.RuneError {
				return "", false
			}
		}
		text.WriteRune(r)
	}
	return text.String(), true
}
