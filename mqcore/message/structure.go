package message

import (
	"bytes"
	"encoding/binary"
	"strings"
	"time"
	"unicode/utf8"

	"mqbridge/mqcore/message/codepage"
)

// layout moves the fields of one of the MQI's fixed structures to or from
// bytes. Each structure lists its fields once, as calls on a layout, so that
// writing and reading cannot disagree.
type layout interface {
	number(field *int32)
	text(field *string, width int)
	bytes(field []byte)
}

const (
	strucIDBytes = 4
	formatBytes  = 8
	nameBytes    = 48
)

const padding = "                                                "

// structureWriter appends fields, with text as it is and padded with blanks.
type structureWriter struct {
	data  []byte
	order binary.ByteOrder
	// ebcdic is the code page of a structure for a mainframe, or else nil.
	ebcdic *codepage.Page
}

func newStructureWriter(ccsid, encoding int32) structureWriter {
	return structureWriter{order: byteOrder(encoding), ebcdic: ebcdicPage(ccsid)}
}

func (w *structureWriter) start(strucID string, version int32) {
	w.text(&strucID, strucIDBytes)
	w.number(&version)
}

func (w *structureWriter) number(field *int32) {
	w.data = append(w.data, 0, 0, 0, 0)
	w.order.PutUint32(w.data[len(w.data)-4:], uint32(*field))
}

func (w *structureWriter) text(field *string, width int) {
	if w.ebcdic != nil {
		w.data = append(w.data, encodeField(*field, w.ebcdic, width)...)
		return
	}
	w.data = append(w.data, (*field)[:min(len(*field), width)]...)
	for missing := width - len(*field); missing > 0; missing -= len(padding) {
		w.data = append(w.data, padding[:min(missing, len(padding))]...)
	}
}

// encodeField returns text in a code page, or in UTF-8 for nil, as exactly width
// bytes: padded with blanks, or without the characters that do not fit.
func encodeField(text string, page *codepage.Page, width int) []byte {
	data := encodeIn(page, text)
	for len(data) > width {
		_, last := utf8.DecodeLastRuneInString(text)
		text = text[:len(text)-last]
		data = encodeIn(page, text)
	}
	return append(data, bytes.Repeat(encodeIn(page, " "), width-len(data))...)
}

// encodeIn substitutes for what the code page lacks. A nil page is UTF-8.
func encodeIn(page *codepage.Page, text string) []byte {
	if page == nil {
		return []byte(text)
	}
	data, _ := page.Encode(text)
	return data
}

func (w *structureWriter) bytes(field []byte) { w.data = append(w.data, field...) }

// structureReader consumes fields. Its caller has checked that they are all there.
type structureReader struct {
	data  []byte
	order binary.ByteOrder
	// ebcdic is the code page of a structure that a mainframe wrote, or else nil.
	ebcdic *codepage.Page
}

// openStructure reads the StrucId and version at the start of p. It returns
// version 0 unless that is the structure named, with at least length bytes.
func openStructure(p Payload, strucID string, length int) (r *structureReader, version int32) {
	if len(p.Data) < length {
		return nil, 0
	}
	r = &structureReader{data: p.Data, order: byteOrder(p.Encoding)}
	if !isASCII(p.Data[:strucIDBytes]) {
		r.ebcdic = structurePage(p.CCSID)
	}
	var found string
	if r.text(&found, strucIDBytes); found != strucID {
		return nil, 0
	}
	r.number(&version)
	return r, version
}

// structurePage returns the code page of a structure whose StrucId is in EBCDIC, even if its CCSID denies that.
func structurePage(ccsid int32) *codepage.Page {
	if page := ebcdicPage(ccsid); page != nil {
		return page
	}
	return codepage.Lookup(ccsidEBCDIC) // Names are the same in nearly all of them.
}

func (r *structureReader) take(length int) (field []byte) {
	field, r.data = r.data[:length], r.data[length:]
	return field
}

func (r *structureReader) number(field *int32) { *field = int32(r.order.Uint32(r.take(4))) }

func (r *structureReader) text(field *string, width int) {
	raw := r.take(width)
	if r.ebcdic == nil {
		// Most fields are blank, and so cost no allocation.
		*field = string(bytes.TrimRight(raw, " \x00"))
		return
	}
	text, _ := r.ebcdic.Decode(raw) // A stray byte in one field is no reason to refuse a message.
	*field = unpadded(strings.ToValidUTF8(text[:min(len(text), width)], ""))
}

func (r *structureReader) bytes(field []byte) { copy(field, r.take(len(field))) }

// PutDate is YYYYMMDD and PutTime HHMMSSth.
const dateBytes, dateAndTimeBytes = 8, 16

// layTime moves a PutDate and PutTime. Any that is not a time is read as zero.
func layTime(l layout, field *time.Time) {
	var irregular string
	layPutTime(l, field, &irregular)
}

// layPutTime is layTime for a structure that keeps what is not a time.
func layPutTime(l layout, field *time.Time, irregular *string) {
	written := putTimeText(*field, *irregular)
	text := written
	l.text(&text, dateAndTimeBytes)
	if text != written {
		*field, *irregular = parsePutTime(text)
	}
}

func putTimeText(t time.Time, irregular string) string {
	if irregular != "" || t.IsZero() {
		return irregular
	}
	return timeDigits(t.UTC())
}

func parsePutTime(text string) (t time.Time, irregular string) {
	const seconds = dateAndTimeBytes - 2
	if len(text) == dateAndTimeBytes {
		if t, err := time.Parse("20060102150405.00", text[:seconds]+"."+text[seconds:]); err == nil {
			return t, ""
		}
	}
	t, _ = time.Parse("20060102", text[:min(len(text), dateBytes)]) // What is no date gives zero.
	return t, text
}

// PutDateAndTime returns the MQMD's two fields, each padded to eight characters.
func (d *Descriptor) PutDateAndTime() (date, clock string) {
	text := putTimeText(d.PutTime, d.IrregularPutTime) + padding
	return text[:dateBytes], text[dateBytes:dateAndTimeBytes]
}

// timeDigits is on the path of every put, where Time.Format is a measurable cost.
func timeDigits(t time.Time) string {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	digits := make([]byte, 0, 16)
	for _, pair := range [...]int{year / 100, year % 100, int(month), day, hour, minute, second, t.Nanosecond() / 1e7} {
		digits = append(digits, byte('0'+pair/10), byte('0'+pair%10))
	}
	return string(digits)
}
