package journal

import (
	"encoding/binary"
	"hash/crc32"
)

// A segment is a header and then frames, end to end. Integers are little-endian.
//
//	0          4       8        12       15     16
//	| checksum | stamp | synced | length | kind | payload ...
//
// The checksum is the CRC-32C of the rest of the frame, started from the
// segment's seed XOR the frame's offset. So a frame is valid only in the place
// it was written for, and what a recycled file held before is noise.
//
// The stamp is the seed plus the epoch, which counts the journal's recoveries.
// Epochs never fall along the log, and each recovery ends with a marker of its
// own, so a frame left beyond a cut can never join the log again.
//
// Synced is an offset below which the segment was known to be durable when the
// frame was made. A bad frame below any such offset is damage, not a torn write.
const frameHeaderBytes = 16

type frameKind uint8

const (
	kindRecord frameKind = 1 + iota
	kindMarker           // no payload: carries only its epoch and synced offset
	kindSeal             // no payload: the log goes on in the next segment
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	le         = binary.LittleEndian
)

type frameHeader struct {
	kind   frameKind
	epoch  uint32
	synced int64
	length int
}

// size is that of the whole frame.
func (h frameHeader) size() int64 { return frameHeaderBytes + int64(h.length) }

// seed stands for one segment of one journal. No two of its segments share one.
type seed uint32

// appendFrame adds to dst the frame that will be stored at offset.
func (s seed) appendFrame(dst []byte, offset int64, h frameHeader, parts [][]byte) []byte {
	start := len(dst)
	dst = le.AppendUint32(dst, 0)
	dst = le.AppendUint32(dst, uint32(s)+h.epoch)
	dst = le.AppendUint32(dst, uint32(h.synced))
	dst = le.AppendUint32(dst, uint32(h.length)|uint32(h.kind)<<24)
	for _, part := range parts {
		dst = append(dst, part...)
	}
	le.PutUint32(dst[start:], s.checksum(dst[start:], offset))
	return dst
}

func (s seed) checksum(frame []byte, offset int64) uint32 {
	return crc32.Update(uint32(s)^uint32(offset), castagnoli, frame[4:])
}

func (s seed) verify(frame []byte, offset int64) bool {
	return le.Uint32(frame) == s.checksum(frame, offset)
}

// verifyRun reports whether b is intact frames up to its end or to a seal.
func (s seed) verifyRun(b []byte, offset int64) bool {
	for len(b) >= frameHeaderBytes {
		h, ok := s.parseHeader(b, offset)
		if !ok || h.size() > int64(len(b)) || !s.verify(b[:h.size()], offset) {
			return false
		}
		if h.kind == kindSeal {
			return true
		}
		b, offset = b[h.size():], offset+h.size()
	}
	return len(b) == 0
}

func (s seed) epoch(header []byte) uint32 { return le.Uint32(header[4:]) - uint32(s) }

// parseHeader decodes a header, and reports whether one like it could have been
// written at offset. Only verify says that it was.
func (s seed) parseHeader(header []byte, offset int64) (frameHeader, bool) {
	word := le.Uint32(header[12:])
	h := frameHeader{
		kind:   frameKind(word >> 24),
		epoch:  s.epoch(header),
		synced: int64(le.Uint32(header[8:])),
		length: int(word & (1<<24 - 1)),
	}
	shaped := h.kind == kindRecord && h.length <= MaxRecord ||
		(h.kind == kindMarker || h.kind == kindSeal) && h.length == 0
	return h, shaped && firstFrame <= h.synced && h.synced <= offset
}

func position(segment Segment, offset int64) Position {
	return Position(segment)<<32 | Position(offset)
}

func (p Position) offset() int64 { return int64(uint32(p)) }
