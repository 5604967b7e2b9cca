package mqwire

import (
	"strings"
	"unicode/utf8"

	"mqbridge/mqcore/message"
)

// Dialect is a peer's byte order and code page. A client opens in its own, and
// then takes up the server's.
type Dialect struct {
	Order Order
	CCSID uint16
}

const (
	ccsidLatin1 = 819
	ccsidEBCDIC = 500
)

// ClientDialect is the one in which IBM's Java client opens.
var ClientDialect = Dialect{BigEndian, ccsidLatin1}

// CCSID returns the code page that the last header named.
func (r *Reader) CCSID() uint16 { return r.last.CCSID }

// Dialect returns that of the last header. For a code page that is not known here
// it gives one of the same family, in which the characters of names are the same.
func (r *Reader) Dialect() Dialect {
	d, t := r.last, "T"
	if r.ebcdic {
		t = "\xE3"
	}
	if converted, err := d.convert("T"); d.CCSID != 0 && err == nil && string(converted) == t {
		return d
	}
	if d.CCSID = ccsidLatin1; r.ebcdic {
		d.CCSID = ccsidEBCDIC
	}
	return d
}

func (d Dialect) convert(text string) ([]byte, error) {
	return message.EncodeText(text, int32(d.CCSID), message.EncodingBigEndian)
}

// Encode returns text in the code page, or an error if that lacks one of its characters.
func (d Dialect) Encode(text string) (string, error) {
	if d.CCSID == CCSID {
		return text, nil
	}
	data, err := d.convert(text)
	return string(data), err
}

// recode turns a blank-padded field of UTF-8 into the code page, in place. A character
// that the code page lacks becomes a question mark, and one that does not fit is left out.
func (d Dialect) recode(field []byte) {
	if d.CCSID == CCSID || d.CCSID == ccsidLatin1 && utf8.RuneCount(field) == len(field) {
		return
	}
	text := string(field) + strings.Repeat(" ", len(field))
	for _, r := range text {
		data, err := d.convert(string(r))
		if err != nil {
			data, _ = d.convert("?") // Every code page has it.
		}
		if len(data) <= len(field) {
			field = field[copy(field, data):]
		}
	}
}

// Text is Fields.Text for a field in the code page. It is blank if the field is not text.
func (d Dialect) Text(f Fields, at, width int) string {
	text, _ := message.Payload{Data: f.Bytes(at, width), CCSID: int32(d.CCSID)}.Text()
	return Fields{Data: []byte(text)}.Text(0, len(text))
}

func (d Dialect) appendText(dst []byte, text string, width int) []byte {
	dst = AppendText(dst, text, width)
	d.recode(dst[len(dst)-width:])
	return dst
}

func (d Dialect) setText(f Fields, at, width int, text string) {
	f.SetText(at, width, text)
	d.recode(f.Bytes(at, width))
}

// start appends an eyecatcher and the numbers that follow it.
func (d Dialect) start(dst []byte, eyecatcher string, numbers ...int32) []byte {
	return d.Order.Append(d.appendText(dst, eyecatcher, 4), numbers...)
}

// descriptorTexts are the places and widths of the runs of text in an MQMD.
var descriptorTexts = [...][2]int{{0, 4}, {32, 8}, {100, 48}, {148, 48}, {196, 12}, {240, 32}, {276, 28}, {304, 16}, {320, 4}}

func (d Dialect) isEBCDIC() bool {
	if d.CCSID == CCSID || d.CCSID == ccsidLatin1 {
		return false
	}
	letter, _ := d.convert("T") // Every code page has it.
	return string(letter) != "T"
}

// appendDescriptor converts only to EBCDIC, as message.ParseMQMD converts only from it.
func (d Dialect) appendDescriptor(dst []byte, md *message.Descriptor) []byte {
	start := len(dst)
	dst = md.AppendMQMD(dst, 2, d.Order.Encoding())
	if d.isEBCDIC() {
		for _, text := range descriptorTexts {
			d.recode(dst[start+text[0]:][:text[1]])
		}
	}
	return dst
}

// CutDescriptor splits off an MQMD in the code page.
func (d Dialect) CutDescriptor(f Fields) (md message.Descriptor, rest Fields, err error) {
	md, version, err := message.ParseMQMD(f.Data, f.Order.Encoding(), int32(d.CCSID))
	if err != nil {
		return md, rest, malformed("%v", err)
	}
	if version == 1 {
		return md, f.From(message.MQMDLength1), nil
	}
	return md, f.From(message.MQMDLength2), nil
}

// padded rounds a length up to a multiple of four.
func padded(length int) int { return (length + 3) &^ 3 }

func appendZeros(dst []byte, n int) []byte { return append(dst, make([]byte, n)...) }
