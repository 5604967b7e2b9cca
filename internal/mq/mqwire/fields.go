package mqwire

import (
	"bytes"
	"encoding/binary"

	"mqbridge/mqcore/message"
)

// Order is a segment's byte order.
type Order byte

// The byte orders.
const (
	BigEndian    Order = 1
	LittleEndian Order = 2
)

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

func (o Order) binary() byteOrder {
	if o == BigEndian {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// Encoding returns the MQMD's name for the order.
func (o Order) Encoding() int32 {
	if o == BigEndian {
		return message.EncodingBigEndian
	}
	return message.EncodingLittleEndian
}

// Append appends numbers of four bytes.
func (o Order) Append(dst []byte, numbers ...int32) []byte {
	for _, n := range numbers {
		dst = o.binary().AppendUint32(dst, uint32(n))
	}
	return dst
}

// AppendShorts appends numbers of two bytes.
func (o Order) AppendShorts(dst []byte, numbers ...uint16) []byte {
	for _, n := range numbers {
		dst = o.binary().AppendUint16(dst, n)
	}
	return dst
}

// AppendText appends text, cut or padded with blanks to a width.
func AppendText(dst []byte, text string, width int) []byte {
	dst = append(dst, text[:min(len(text), width)]...)
	for range width - len(text) {
		dst = append(dst, ' ')
	}
	return dst
}

// Fields is a structure on the wire, read and changed in place. A reply is mostly
// its request with a few fields changed, so fields that mean nothing here go back
// as they came.
//
// Structures grow with their versions. A field beyond the end reads as zero, and
// setting it does nothing, so no length that a peer sends can cause a panic.
type Fields struct {
	Data  []byte
	Order Order
}

// Bytes returns a field, or nil.
func (f Fields) Bytes(at, length int) []byte {
	if at < 0 || length < 0 || at > len(f.Data)-length {
		return nil
	}
	return f.Data[at : at+length : at+length]
}

// From returns what follows an offset.
func (f Fields) From(at int) Fields { return Fields{f.Bytes(at, len(f.Data)-at), f.Order} }

// Cut splits off a structure of the given length.
func (f Fields) Cut(what string, length int) (first, rest Fields, err error) {
	if length < 0 || length > len(f.Data) {
		return first, rest, malformed("%s needs %d bytes, and %d are left", what, length, len(f.Data))
	}
	return Fields{f.Bytes(0, length), f.Order}, f.From(length), nil
}

// cutVersioned splits off a structure that starts with an eyecatcher and a
// version, given its length at each version.
func (f Fields) cutVersioned(eyecatcher string, lengths ...int) (first, rest Fields, err error) {
	version := int(f.Int(4))
	if f.Text(0, 4) != eyecatcher || version < 1 || version > len(lengths) {
		return first, rest, malformed("%q of version %d, where %q belongs", f.Bytes(0, 4), version, eyecatcher)
	}
	return f.Cut(eyecatcher, lengths[version-1])
}

// Int returns a number of four bytes.
func (f Fields) Int(at int) int32 {
	if b := f.Bytes(at, 4); b != nil {
		return int32(f.Order.binary().Uint32(b))
	}
	return 0
}

// Short returns a number of two bytes.
func (f Fields) Short(at int) uint16 {
	if b := f.Bytes(at, 2); b != nil {
		return f.Order.binary().Uint16(b)
	}
	return 0
}

// Byte returns one byte.
func (f Fields) Byte(at int) byte {
	if b := f.Bytes(at, 1); b != nil {
		return b[0]
	}
	return 0
}

// Text returns a name, which ends at its padding or at a zero byte.
func (f Fields) Text(at, width int) string {
	text, _, _ := bytes.Cut(f.Bytes(at, width), []byte{0})
	return string(bytes.TrimRight(text, " "))
}

// SetInt sets a number of four bytes.
func (f Fields) SetInt(at int, n int32) {
	if b := f.Bytes(at, 4); b != nil {
		f.Order.Append(b[:0], n)
	}
}

// SetShort sets a number of two bytes.
func (f Fields) SetShort(at int, n uint16) {
	if b := f.Bytes(at, 2); b != nil {
		f.Order.AppendShorts(b[:0], n)
	}
}

// SetBytes sets a run of bytes.
func (f Fields) SetBytes(at int, value ...byte) { copy(f.Bytes(at, len(value)), value) }

// SetText sets a name.
func (f Fields) SetText(at, width int, text string) {
	if b := f.Bytes(at, width); b != nil {
		AppendText(b[:0], text, width)
	}
}
