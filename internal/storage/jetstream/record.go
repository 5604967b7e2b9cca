package jetstream

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"mqbridge/internal/storage/journal"
)

// Each message of the stream is one record. Integers are little-endian.
//
//	0       4        6      8          12     16        32        40    48
//	| magic | format | kind | checksum | size | journal | history | run |
//	48         56      64         72       76         92
//	| sequence | epoch | position | oldest | previous | frames ...
//
// The checksum is the CRC-32 of all the rest. It is IEEE's, so that it is independent
// of those in the frames. A record's hash is the first half of the SHA-256 of its
// header, and previous is the hash of the record before it. Every later format keeps
// the magic, the format number and the checksum where they are.
const (
	recordMagic    = "mqbj"
	recordFormat   = 1
	headerBytes    = 92
	maxRecordBytes = headerBytes + journal.MaxRun
)

var (
	le = binary.LittleEndian

	errNewerFormat = errors.New("run the newer release that wrote it")
)

type kind uint16

const (
	kindFrames  kind = 1 + iota // the journal's own bytes; no other kind has any
	kindEpoch                   // a failover: the fence
	kindRelease                 // raises oldest
	kindProof                   // shows that its writer still leads
	kindResign                  // its writer acknowledges nothing more, so anyone may take over at once
	kindImport                  // begins an import, which is epoch 0 and ends with a resignation
	kindRetire                  // the journal has left the cluster
)

type (
	token [8]byte
	hash  [16]byte
)

func newToken() (t token) {
	_, _ = rand.Read(t[:]) // never fails
	return t
}

type header struct {
	kind    kind
	journal journal.Identity
	// history is drawn when a journal is put on a stream. It tells apart the futures
	// of a folder that has been put on more than one.
	history token
	// run is drawn for each attempt to lead, so no two writers ever make the same record.
	run        token
	seq, epoch uint64
	at         journal.Position // where the journal ended before this record
	oldest     journal.Segment  // the first that is kept, with this record
	previous   hash
}

// link is all that must be known of a record to check the next, or to write it.
type link struct {
	header
	hash hash
	end  journal.Position // where the journal ends with this record
}

type record struct {
	link
	frames []byte
}

func (h header) appendTo(b []byte) []byte {
	b = append(b, recordMagic...)
	b = le.AppendUint16(b, recordFormat)
	b = le.AppendUint16(b, uint16(h.kind))
	b = le.AppendUint32(b, 0)
	b = le.AppendUint32(b, uint32(h.journal.SegmentBytes))
	b = append(b, h.journal.ID[:]...)
	b = append(b, h.history[:]...)
	b = append(b, h.run[:]...)
	b = le.AppendUint64(b, h.seq)
	b = le.AppendUint64(b, h.epoch)
	b = le.AppendUint64(b, uint64(h.at))
	b = le.AppendUint32(b, uint32(h.oldest))
	return append(b, h.previous[:]...)
}

func decodeHeader(b []byte) header {
	return header{
		kind:     kind(le.Uint16(b[6:])),
		journal:  journal.Identity{SegmentBytes: int64(le.Uint32(b[12:])), ID: [16]byte(b[16:])},
		history:  token(b[32:]),
		run:      token(b[40:]),
		seq:      le.Uint64(b[48:]),
		epoch:    le.Uint64(b[56:]),
		at:       journal.Position(le.Uint64(b[64:])),
		oldest:   journal.Segment(le.Uint32(b[72:])),
		previous: hash(b[76:]),
	}
}

// encode returns a message, which it builds in buffer, and its link.
func (h header) encode(buffer, frames []byte, end journal.Position) ([]byte, link) {
	b := append(h.appendTo(buffer[:0]), frames...)
	le.PutUint32(b[8:], checksum(b))
	return b, link{h, hashOf(b), end}
}

func checksum(b []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(b[:8]), crc32.IEEETable, b[12:])
}

func hashOf(b []byte) hash {
	sum := sha256.Sum256(b[:headerBytes])
	return hash(sum[:])
}

// parseRecord checks all that can be checked of the message at a sequence on its own.
func parseRecord(seq uint64, b []byte) (record, error) {
	if len(b) < 12 || !bytes.HasPrefix(b, []byte(recordMagic)) || le.Uint32(b[8:]) != checksum(b) {
		return record{}, fmt.Errorf("message %d is not an intact journal record", seq)
	}
	format := le.Uint16(b[4:])
	if format > recordFormat {
		return record{}, fmt.Errorf("message %d has format %d, and this release reads up to format %d: %w", seq, format, recordFormat, errNewerFormat)
	}
	if format == 0 || len(b) < headerBytes || len(b) > maxRecordBytes {
		return record{}, fmt.Errorf("message %d is malformed", seq)
	}
	h, frames := decodeHeader(b), b[headerBytes:]
	end, intact := h.journal.After(h.at, frames)
	switch {
	case h.seq != seq:
		return record{}, fmt.Errorf("message %d was written as message %d", seq, h.seq)
	case !intact, h.kind < kindFrames, h.kind > kindRetire, (h.kind == kindFrames) != (len(frames) > 0),
		h.oldest == 0, h.oldest > h.at.Segment():
		return record{}, fmt.Errorf("message %d is malformed", seq)
	}
	return record{link{h, hashOf(b), end}, frames}, nil
}

// next returns the header of a record to follow l.
func (l link) next(k kind, run token) header {
	h := l.header
	h.kind, h.run, h.seq, h.at, h.previous = k, run, l.seq+1, l.end, l.hash
	if k.fences() {
		h.epoch++
	}
	return h
}

// fences reports whether a record of this kind may follow another writer's.
func (k kind) fences() bool { return k == kindEpoch || k == kindRetire }

// precedes reports whether r is a record that may follow l.
func (l link) precedes(r header) bool {
	want := l.next(r.kind, l.run)
	if r.kind.fences() {
		want.run = r.run
	}
	if r.kind == kindRelease {
		want.oldest = max(l.oldest, r.oldest)
	}
	return r == want && l.kind != kindRetire && (l.kind != kindResign || r.kind.fences())
}

// origin returns what stands before the first record of a new history, in a stream
// whose last sequence is seq.
func origin(id journal.Identity, oldest journal.Segment, seq uint64) link {
	return link{header: header{journal: id, history: newToken(), seq: seq, oldest: oldest}, end: oldest.Start()}
}

func (h header) startsSegment() bool { return h.at == h.at.Segment().Start() }

func (h header) midImport() bool { return h.epoch == 0 && h.kind != kindResign }
