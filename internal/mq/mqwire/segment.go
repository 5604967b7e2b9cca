// Package mqwire reads and writes the segments of IBM MQ's channel protocol. It
// was written from public descriptions and from what IBM's Java clients send.
//
// A connection is a run of segments, each behind a header:
//
//	0   "TSH ", or "TSHC" for the socket itself, or "TSHM" for a conversation
//	4   length of the whole segment, big-endian
//	    TSHM only: conversation id and request id, big-endian
//	8   byte order of all the rest: 1 big, 2 little
//	9   type, then two bytes of flags
//	12  unit of work id, 8 bytes
//	20  encoding, CCSID in 2 bytes, 2 unused
//
// A call that is longer than the agreed segment size goes in several, of which
// the first has FlagFirst and the last FlagLast.
package mqwire

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// ErrMalformed wraps every complaint about what a peer has sent.
var ErrMalformed = errors.New("not the MQ channel protocol")

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, args...))
}

// Form is the last letter of a header's eyecatcher.
type Form byte

// The forms of header.
const (
	Plain       Form = ' '
	Control     Form = 'C'
	Multiplexed Form = 'M'
)

// Type says what a segment holds.
type Type byte

// The types of segment. From TypeConnect on they are calls, and have replies.
const (
	TypeInitialData  Type = 0x01
	TypeStatus       Type = 0x05
	TypeUserID       Type = 0x08
	TypeHeartbeat    Type = 0x09
	TypeCredentials  Type = 0x0A
	TypeSocketAction Type = 0x0C
	TypeAsyncMessage Type = 0x0D
	TypeRequest      Type = 0x0E
	TypeNotification Type = 0x0F

	TypeConnect    Type = 0x81
	TypeDisconnect Type = 0x82
	TypeOpen       Type = 0x83
	TypeClose      Type = 0x84
	TypeGet        Type = 0x85
	TypePut        Type = 0x86
	TypePut1       Type = 0x87
	TypeSet        Type = 0x88
	TypeInquire    Type = 0x89
	TypeCommit     Type = 0x8A
	TypeBackout    Type = 0x8B
	TypeSPI        Type = 0x8C
	TypeStat       Type = 0x8D
	TypeSubscribe  Type = 0x8E
	TypeSubRequest Type = 0x8F

	TypeFirstXA Type = 0xA1
	TypeLastXA  Type = 0xAA
)

// Reply returns the type of a call's reply.
func (t Type) Reply() Type { return t + 0x10 }

// The flags of a header.
const (
	FlagConfirm  byte = 0x01
	FlagError    byte = 0x02
	FlagClose    byte = 0x08
	FlagFirst    byte = 0x10
	FlagLast     byte = 0x20
	FlagAccepted byte = 0x40

	FlagsWhole = FlagFirst | FlagLast
)

// CCSID is the code page of the text that this package reads and writes.
const CCSID = 1208

const (
	plainHeaderBytes       = 28
	multiplexedHeaderBytes = 36
)

// Header is what comes in front of a segment.
type Header struct {
	Form                  Form
	Conversation, Request uint32
	Order                 Order
	Type                  Type
	Flags                 byte
	// Encoding, if set, is written in place of that of Order. It is never read.
	Encoding int32
	// CCSID is the code page to write in, if not the package's. Reader leaves it
	// unset, so that a header can be sent back, and reports it in Dialect.
	CCSID uint16
}

// Len returns the header's length.
func (h Header) Len() int {
	if h.Form == Multiplexed {
		return multiplexedHeaderBytes
	}
	return plainHeaderBytes
}

// padding returns how many zeros follow a body of the given length. On a shared socket
// every segment is a multiple of four bytes long: IBM's client reads several segments
// into one buffer, and fails with reason 2195 on one that does not start at such a boundary.
func (h Header) padding(length int) int {
	if h.Form != Multiplexed {
		return 0
	}
	return padded(length) - length
}

// room returns the length of the longest body that fits in a segment and needs no padding.
func (h Header) room(segmentSize int) int {
	if h.Form == Multiplexed {
		segmentSize &^= 3
	}
	return segmentSize - h.Len()
}

// Append appends the header of a segment with a body of the given length.
func (h Header) Append(dst []byte, bodyLength int) []byte {
	d := Dialect{h.Order, cmp.Or(h.CCSID, CCSID)}
	dst = append(dst, 'T', 'S', 'H', byte(h.Form))
	d.recode(dst[len(dst)-4:])
	dst = binary.BigEndian.AppendUint32(dst, uint32(h.Len()+bodyLength))
	if h.Form == Multiplexed {
		dst = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(dst, h.Conversation), h.Request)
	}
	dst = append(dst, byte(h.Order), byte(h.Type), h.Flags, 0, 0, 0, 0, 0, 0, 0, 0, 0)
	return h.Order.AppendShorts(h.Order.Append(dst, cmp.Or(h.Encoding, h.Order.Encoding())), d.CCSID, 0)
}

// AppendSegment appends one segment, with the header's own flags.
func AppendSegment(dst []byte, h Header, body []byte) []byte {
	padding := h.padding(len(body))
	return appendZeros(append(h.Append(dst, len(body)+padding), body...), padding)
}

// AppendSegments appends a call or a reply, the concatenation of parts, in as many
// segments as it takes.
func AppendSegments(dst []byte, h Header, segmentSize int, parts ...[]byte) []byte {
	left := 0
	for _, part := range parts {
		left += len(part)
	}
	h.Flags = FlagFirst
	for at := 0; ; h.Flags = 0 {
		n := min(left, h.room(segmentSize))
		left -= n
		if left == 0 {
			h.Flags |= FlagLast
		}
		padding := h.padding(n)
		dst = h.Append(dst, n+padding)
		for n > 0 {
			taken := min(n, len(parts[0])-at)
			dst, n, at = append(dst, parts[0][at:at+taken]...), n-taken, at+taken
			if at == len(parts[0]) {
				parts, at = parts[1:], 0
			}
		}
		if left == 0 {
			return appendZeros(dst, padding)
		}
	}
}

// Reader reads segments.
type Reader struct {
	in *bufio.Reader
	// Limit is the length of the longest segment that is accepted.
	Limit int

	last   Dialect
	ebcdic bool
}

// ebcdicForms are the eyecatchers of a peer on z/OS or IBM i.
var ebcdicForms = map[string]Form{"\xE3\xE2\xC8\x40": Plain, "\xE3\xE2\xC8\xC3": Control, "\xE3\xE2\xC8\xD4": Multiplexed}

// NewReader reads segments of up to limit bytes.
func NewReader(in *bufio.Reader, limit int) *Reader { return &Reader{in: in, Limit: limit} }

// Header reads the next header, and returns the length of the body that follows.
func (r *Reader) Header() (h Header, bodyLength int, err error) {
	start, err := r.in.Peek(8)
	if err != nil {
		return h, 0, err
	}
	h.Form = Form(start[3])
	if r.ebcdic = string(start[:3]) != "TSH"; r.ebcdic {
		h.Form = ebcdicForms[string(start[:4])]
	}
	if h.Form != Plain && h.Form != Control && h.Form != Multiplexed {
		return h, 0, malformed("a segment starts with %q", start[:4])
	}
	length := int64(binary.BigEndian.Uint32(start[4:]))
	if length < int64(h.Len()) || length > int64(r.Limit) {
		return h, 0, malformed("a segment of %d bytes, where the limit is %d", length, r.Limit)
	}
	data, err := r.in.Peek(h.Len())
	if err != nil {
		return h, 0, err
	}
	if data = data[8:]; h.Form == Multiplexed {
		h.Conversation, h.Request, data = binary.BigEndian.Uint32(data), binary.BigEndian.Uint32(data[4:]), data[8:]
	}
	h.Order, h.Type, h.Flags = Order(data[0]), Type(data[1]), data[2]
	if h.Order != BigEndian && h.Order != LittleEndian {
		return h, 0, malformed("byte order %d", h.Order)
	}
	const compressed = 0x03
	if data[3]&compressed != 0 {
		return h, 0, malformed("a compressed segment, which was not agreed")
	}
	r.last = Dialect{h.Order, Fields{data, h.Order}.Short(16)}
	_, err = r.in.Discard(h.Len())
	return h, int(length) - h.Len(), err
}

// AppendBody reads the body that Header announced.
func (r *Reader) AppendBody(dst []byte, length int) ([]byte, error) {
	dst = slices.Grow(dst, length)[:len(dst)+length]
	_, err := io.ReadFull(r.in, dst[len(dst)-length:])
	return dst, err
}

// Await waits until a segment has started, and takes nothing. It may be called again after a timeout.
func (r *Reader) Await() error {
	_, err := r.in.Peek(1)
	return err
}
