package message

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

const ccsidASCII = 367

// codePage is a single-byte character set.
type codePage struct {
	base *charmap.Charmap
	// changes turns base into a near relation that x/text lacks.
	changes map[byte]rune
}

// c1Controls are in all of IBM's ISO 8859 code pages, but in only some of x/text's.
var c1Controls = func() map[byte]rune {
	controls := map[byte]rune{}
	for b := byte(0x80); b < 0xA0; b++ {
		controls[b] = rune(b)
	}
	return controls
}()

var codePages = map[int32]codePage{
	37:   {base: charmap.CodePage037},
	1047: {base: charmap.CodePage1047},
	1140: {base: charmap.CodePage1140},

	273: german, 1141: german.withEuro(),
	277: danish, 1142: danish.withEuro(),
	278: swedish, 1143: swedish.withEuro(),
	280: italian, 1144: italian.withEuro(),
	284: spanish, 1145: spanish.withEuro(),
	285: british, 1146: british.withEuro(),
	297: french, 1147: french.withEuro(),
	500: international, 1148: international.withEuro(),
	871: icelandic, 1149: icelandic.withEuro(),

	437: {base: charmap.CodePage437},
	850: {base: charmap.CodePage850},
	852: {base: charmap.CodePage852},
	858: {base: charmap.CodePage858},
	866: {base: charmap.CodePage866},

	819: {base: charmap.ISO8859_1},
	912: {base: charmap.ISO8859_2, changes: c1Controls},
	915: {base: charmap.ISO8859_5, changes: c1Controls},
	813: {base: charmap.ISO8859_7, changes: c1Controls},
	916: {base: charmap.ISO8859_8, changes: c1Controls},
	920: {base: charmap.ISO8859_9},
	923: {base: charmap.ISO8859_15, changes: c1Controls},

	// IBM numbers each Windows code page twice: without the euro sign, and with it.
	1250: {base: charmap.Windows1250}, 5346: {base: charmap.Windows1250},
	1251: {base: charmap.Windows1251}, 5347: {base: charmap.Windows1251},
	1252: {base: charmap.Windows1252}, 5348: {base: charmap.Windows1252},
	1253: {base: charmap.Windows1253}, 5349: {base: charmap.Windows1253},
	1254: {base: charmap.Windows1254}, 5350: {base: charmap.Windows1254},
	1257: {base: charmap.Windows1257}, 5353: {base: charmap.Windows1257},
}

// Text converts the data to UTF-8 by its CCSID, whatever its Format. It never
// guesses or substitutes: an unknown CCSID is ReasonSourceCCSIDError, and data
// that is not text in its CCSID is ReasonNotConverted.
func (p Payload) Text() (string, error) {
	if isUTF8(p.Data, p.CCSID) {
		return string(p.Data), nil
	}
	var text string
	var ok bool
	ccsid := resolveCCSID(p.CCSID, CCSIDUTF8)
	switch order := utf16Order(ccsid, p.Encoding); {
	case ccsid == CCSIDUTF8 || ccsid == ccsidASCII: // Valid data was returned above.
	case order != nil:
		text, ok = decodeUTF16(p.Data, order)
	default:
		page, known := codePages[ccsid]
		if !known {
			return "", Errorf(ReasonSourceCCSIDError, "CCSID %d is not a code page that can be converted; take the data as bytes", ccsid)
		}
		text, ok = page.decode(p.Data)
	}
	if !ok {
		return "", Errorf(ReasonNotConverted, "the data is not text in CCSID %d; take it as bytes, or correct the sender's CCSID", p.CCSID)
	}
	return text, nil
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

// isUTF8 reports whether data is valid UTF-8 and means the same in the CCSID.
func isUTF8(data []byte, ccsid int32) bool {
	if resolveCCSID(ccsid, CCSIDUTF8) == CCSIDUTF8 {
		return utf8.Valid(data)
	}
	page, known := codePages[ccsid]
	extendsASCII := ccsid == ccsidASCII || (known && !page.isEBCDIC())
	return extendsASCII && isASCII(data)
}

func isASCII(data []byte) bool {
	for _, b := range data {
		if b >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func (c codePage) isEBCDIC() bool { return c.base.DecodeByte('A') != 'A' }

func (c codePage) encodeRune(r rune) (byte, bool) {
	b, ok := c.base.EncodeRune(r)
	if _, changed := c.changes[b]; ok && !changed {
		return b, true
	}
	for b, changedTo := range c.changes {
		if changedTo == r {
			return b, true
		}
	}
	return b, false
}

func (c codePage) decode(data []byte) (string, bool) {
	var text strings.Builder
	text.Grow(len(data))
	for _, b := range data {
		r, changed := c.changes[b]
		if !changed {
			r = c.base.DecodeByte(b)
		}
		if r == utf8.RuneError {
			return "", false
		}
		text.WriteRune(r)
	}
	return text.String(), true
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

// KnownCCSID reports whether text can be converted to and from a CCSID.
func KnownCCSID(ccsid int32) bool {
	_, known := codePages[ccsid]
	return known || ccsid == CCSIDUTF8 || ccsid == ccsidASCII || utf16Order(ccsid, EncodingBigEndian) != nil
}

// IsEBCDIC reports whether a CCSID is a known EBCDIC code page.
func IsEBCDIC(ccsid int32) bool {
	page, known := codePages[ccsid]
	return known && page.isEBCDIC()
}

// DecodeText is Payload.Text for data that is not a message's. Only UTF-16 heeds encoding.
func DecodeText(data []byte, ccsid, encoding int32) (string, error) {
	return Payload{Data: data, CCSID: ccsid, Encoding: encoding}.Text()
}
