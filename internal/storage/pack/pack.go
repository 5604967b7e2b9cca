// Package pack reads and writes the fields of the journal's binary records:
// varints, and byte strings behind their length.
package pack

import (
	"encoding/binary"
	"errors"
)

// ErrMalformed means that a record ended early or held an impossible value.
var ErrMalformed = errors.New("malformed record")

// AppendBytes appends a byte string behind its length.
func AppendBytes[T string | []byte](dst []byte, value T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(value))), value...)
}

// Reader reads fields in turn. After an error it returns zeros, so a caller
// checks Err once, at the end.
type Reader struct {
	rest   []byte
	failed bool
}

// NewReader reads from data, and returns slices of it.
func NewReader(data []byte) Reader { return Reader{rest: data} }

// Err returns ErrMalformed if any read failed.
func (r *Reader) Err() error {
	if r.failed {
		return ErrMalformed
	}
	return nil
}

// Fail marks the record as malformed.
func (r *Reader) Fail() { r.rest, r.failed = nil, true }

// Len returns how many bytes are left to read.
func (r *Reader) Len() int { return len(r.rest) }

// More reports whether anything is left to read.
func (r *Reader) More() bool { return len(r.rest) > 0 }

// Rest reads all that is left.
func (r *Reader) Rest() []byte { return r.Fixed(len(r.rest)) }

// Fixed reads n bytes.
func (r *Reader) Fixed(n int) []byte {
	if n < 0 || n > len(r.rest) {
		r.Fail()
		return nil
	}
	value := r.rest[:n:n]
	r.rest = r.rest[n:]
	return value
}

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if b := r.Fixed(1); b != nil {
		return b[0]
	}
	return 0
}

// Uint32 reads four bytes, least significant first.
func (r *Reader) Uint32() uint32 {
	if b := r.Fixed(4); b != nil {
		return binary.LittleEndian.Uint32(b)
	}
	return 0
}

// Uvarint reads what binary.AppendUvarint wrote.
func (r *Reader) Uvarint() uint64 {
	value, n := binary.Uvarint(r.rest)
	r.skip(n)
	return value
}

// Varint reads what binary.AppendVarint wrote.
func (r *Reader) Varint() int64 {
	value, n := binary.Varint(r.rest)
	r.skip(n)
	return value
}

func (r *Reader) skip(n int) {
	if n <= 0 {
		r.Fail()
		return
	}
	r.rest = r.rest[n:]
}

// Bytes reads what AppendBytes wrote.
func (r *Reader) Bytes() []byte { return r.Fixed(int(r.Uvarint())) }

// Text reads what AppendBytes wrote, as a string.
func (r *Reader) Text() string { return string(r.Bytes()) }
