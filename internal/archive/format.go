// Package archive is the format of archive files: their names, the writing of
// one file, and the listing and reading of a folder.
//
// A file is a zstd stream of JSON lines, so any zstd decoder reads it. Our own
// notes travel in skippable frames, which decoders pass over:
//
//	file   = batch… seal      an open file has no seal yet
//	batch  = tag frame        one checksummed zstd frame of whole lines
//
//	note   = magic:4 size:4 crc:4 version:4 payload
//	tag    = note of frameBytes:8 frameCRC:4 count:4 minPut:8 maxPut:8 written:8 token
//	seal   = note of a Summary in JSON, padded with blanks to 512 bytes
//
// Integers are little-endian, times are Unix microseconds and checksums are
// CRC-32C. A note's size counts the bytes after it, as does its crc. Later
// versions must keep the first 16 bytes of a note, so that an older release can
// tell a newer file from a damaged one.
package archive

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"time"
)

// Version is the format that this release writes.
const Version = 1

// ErrDamaged marks a file that is cut short, corrupt or not an archive file.
var ErrDamaged = errors.New("the file is damaged")

const (
	tagMagic  = 0x184D2A5B
	sealMagic = 0x184D2A5C

	noteHeaderBytes = 16
	tagFixedBytes   = 40
	sealJSONBytes   = 512
	// sealBytes is also the size of the largest note.
	sealBytes = noteHeaderBytes + sealJSONBytes

	maxTokenBytes = 64
	windowBytes   = 1 << 20
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

func checksum(b []byte) uint32 { return crc32.Checksum(b, castagnoli) }

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

// Summary describes the batches of a file. It is what a seal holds.
type Summary struct {
	Version  int    `json:"version"`
	Series   string `json:"series"`
	Sequence uint64 `json:"sequence"`
	// Count is the number of records.
	Count int64 `json:"count"`
	// MinPutTime and MaxPutTime enclose every record's PutTime. Records are in
	// queue order, which need not be that of their put times.
	MinPutTime time.Time `json:"minPutTime"`
	MaxPutTime time.Time `json:"maxPutTime"`
	// FirstWritten and LastWritten say when the first and last batch were archived.
	FirstWritten time.Time `json:"firstWritten"`
	LastWritten  time.Time `json:"lastWritten"`
	// Bytes and SHA256 cover all that precedes the seal.
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
}

type note struct {
	magic, version uint32
	payload        []byte
}

func appendNote(dst []byte, magic uint32, payload []byte) []byte {
	covered := append(le.AppendUint32(nil, Version), payload...)
	dst = le.AppendUint32(dst, magic)
	dst = le.AppendUint32(dst, uint32(4+len(covered)))
	dst = le.AppendUint32(dst, checksum(covered))
	return append(dst, covered...)
}

// parseNote returns the note at the start of b, if an intact one is there.
func parseNote(b []byte) (note, bool) {
	if len(b) < noteHeaderBytes {
		return note{}, false
	}
	magic, end := le.Uint32(b), 8+int64(le.Uint32(b[4:]))
	if magic != tagMagic && magic != sealMagic || end < noteHeaderBytes || end > int64(min(len(b), sealBytes)) {
		return note{}, false
	}
	if le.Uint32(b[8:]) != checksum(b[12:end]) {
		return note{}, false
	}
	return note{magic, le.Uint32(b[12:]), b[noteHeaderBytes:end]}, true
}

func (n note) size() int64 { return int64(noteHeaderBytes + len(n.payload)) }

func (n note) checkVersion() error {
	if n.version != Version {
		return fmt.Errorf("the file has format %d and this release reads format %d; use a newer release", n.version, Version)
	}
	return nil
}

// tag introduces a batch. Its token is how a writer knows the batch after a crash.
type tag struct {
	frameBytes              uint64
	frameCRC, count         uint32
	minPut, maxPut, written time.Time
	token                   string
}

func (t tag) size() int64 { return int64(noteHeaderBytes + tagFixedBytes + len(t.token)) }

func (t tag) append(dst []byte) []byte {
	p := le.AppendUint64(make([]byte, 0, tagFixedBytes+maxTokenBytes), t.frameBytes)
	p = le.AppendUint32(p, t.frameCRC)
	p = le.AppendUint32(p, t.count)
	for _, at := range [...]time.Time{t.minPut, t.maxPut, t.written} {
		p = le.AppendUint64(p, uint64(at.UnixMicro()))
	}
	return appendNote(dst, tagMagic, append(p, t.token...))
}

func (n note) tag() (tag, bool) {
	p := n.payload
	if n.magic != tagMagic || len(p) < tagFixedBytes {
		return tag{}, false
	}
	timeAt := func(i int) time.Time { return time.UnixMicro(int64(le.Uint64(p[i:]))).UTC() }
	return tag{
		frameBytes: le.Uint64(p), frameCRC: le.Uint32(p[8:]), count: le.Uint32(p[12:]),
		minPut: timeAt(16), maxPut: timeAt(24), written: timeAt(32), token: string(p[tagFixedBytes:]),
	}, true
}

func encodeSeal(s Summary) ([]byte, error) {
	text, err := json.Marshal(s)
	if err != nil {
		return nil, fmt.Errorf("encode the seal: %w", err)
	}
	if len(text) > sealJSONBytes {
		return nil, fmt.Errorf("the seal needs %d bytes and has room for %d", len(text), sealJSONBytes)
	}
	padding := bytes.Repeat([]byte{' '}, sealJSONBytes-len(text))
	return appendNote(nil, sealMagic, append(text, padding...)), nil
}

// parseSeal reads a seal that fills b.
func parseSeal(b []byte) (Summary, error) {
	n, ok := parseNote(b)
	if !ok || n.magic != sealMagic || n.size() != int64(len(b)) {
		return Summary{}, damaged("it does not end in an intact seal")
	}
	if err := n.checkVersion(); err != nil {
		return Summary{}, err
	}
	var s Summary
	if err := json.Unmarshal(n.payload, &s); err != nil {
		return Summary{}, damaged("its seal cannot be read: %v", err)
	}
	return s, nil
}
