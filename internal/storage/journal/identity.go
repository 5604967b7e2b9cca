package journal

import (
	"cmp"
	"crypto/rand"
	"hash/crc32"
)

// MaxRun is the most bytes of frames that are handed on at once: the largest frame.
const MaxRun = frameHeaderBytes + MaxRecord

// Identity is what the copies of one journal share, and all it takes to check their frames.
type Identity struct {
	ID           [16]byte
	SegmentBytes int64
}

// NewIdentity draws that of a new journal. A size of 0 is the default.
func NewIdentity(segmentBytes int64) Identity {
	id := Identity{SegmentBytes: cmp.Or(segmentBytes, defaultSegmentBytes)}
	_, _ = rand.Read(id.ID[:]) // never fails
	return id
}

// Start returns the position of the segment's first frame.
func (n Segment) Start() Position { return position(n, firstFrame) }

// Distance returns about how many bytes of the log lie between two positions.
func (id Identity) Distance(from, to Position) int64 {
	return (int64(to.Segment())-int64(from.Segment()))*id.SegmentBytes + to.offset() - from.offset()
}

// After returns where the log goes on after frames that lie at a position. It fails
// unless they are whole and intact, and were made for that place in this journal.
func (id Identity) After(at Position, frames []byte) (end Position, ok bool) {
	if !validSegmentBytes(id.SegmentBytes) || at.Segment() == 0 || at.offset() < firstFrame ||
		at.offset()+int64(len(frames)) > id.SegmentBytes {
		return 0, false
	}
	f := folder{idChecksum: crc32.Checksum(id.ID[:], castagnoli)}
	seed := f.seed(at.Segment())
	for len(frames) >= frameHeaderBytes {
		h, ok := seed.parseHeader(frames, at.offset())
		if !ok || h.size() > int64(len(frames)) || !seed.verify(frames[:h.size()], at.offset()) {
			return 0, false
		}
		frames, at = frames[h.size():], at+Position(h.size())
		if h.kind == kindSeal {
			at = (at.Segment() + 1).Start()
			break
		}
	}
	return at, len(frames) == 0 && at.Segment() != 0
}

// run is whole frames of one segment, of at most MaxRun bytes.
type run struct {
	frames []byte
	end    Position // where the log goes on
	epoch  uint32   // of the last frame
}

// firstRun returns the longest run that b begins with. b starts with a frame that is
// known to be intact, and goes on so for as far as it goes or up to a seal.
func (s seed) firstRun(at Position, b []byte) run {
	r, size := run{end: at}, int64(0)
	for size+frameHeaderBytes <= int64(len(b)) && r.end.Segment() == at.Segment() {
		h, _ := s.parseHeader(b[size:], r.end.offset())
		if size+h.size() > int64(min(len(b), MaxRun)) {
			break
		}
		size += h.size()
		r.end, r.epoch = r.end+Position(h.size()), h.epoch
		if h.kind == kindSeal {
			r.end = (at.Segment() + 1).Start()
		}
	}
	r.frames = b[:size]
	return r
}
