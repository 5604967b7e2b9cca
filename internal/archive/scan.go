package archive

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"slices"
)

// tally is the Summary of a file's batches so far. Writer and reader both keep
// one, and the seal is where they are compared.
type tally struct {
	Summary
	hash hash.Hash
}

func newTally(id ID) tally {
	return tally{Summary{Version: Version, Series: id.Series, Sequence: id.Sequence}, sha256.New()}
}

func (t *tally) add(b batch) {
	if t.Bytes == 0 {
		t.MinPutTime, t.MaxPutTime, t.FirstWritten = b.minPut, b.maxPut, b.written
	}
	if b.minPut.Before(t.MinPutTime) {
		t.MinPutTime = b.minPut
	}
	if b.maxPut.After(t.MaxPutTime) {
		t.MaxPutTime = b.maxPut
	}
	t.LastWritten = b.written
	t.Count += int64(b.count)
	t.Bytes += int64(len(b.raw))
	t.hash.Write(b.raw)
}

func (t *tally) summary() Summary {
	s := t.Summary
	s.SHA256 = hex.EncodeToString(t.hash.Sum(nil))
	return s
}

// batch is a tag and its frame, as stored.
type batch struct {
	tag
	raw []byte
}

func (b batch) frame() []byte { return b.raw[b.size():] }

// errNoBatch says that what lies at an offset is not a whole batch. Whether that
// is a seal, a torn write or damage depends on what the caller expects.
var errNoBatch = errors.New("no whole batch")

// readBatch reads the batch that starts at offset and ends by limit, reusing buf.
// With errNoBatch it still returns the tag, if that is intact.
func readBatch(r io.ReaderAt, buf []byte, offset, limit int64) (batch, error) {
	head, err := readAt(r, buf, offset, min(sealBytes, limit-offset))
	if err != nil {
		return batch{}, err
	}
	n, ok := parseNote(head)
	if !ok {
		return batch{}, errNoBatch
	}
	if err := n.checkVersion(); err != nil {
		return batch{}, err
	}
	t, ok := n.tag()
	if !ok || t.frameBytes > uint64(limit-offset-t.size()) {
		return batch{tag: t}, errNoBatch
	}
	size := t.size() + int64(t.frameBytes)
	raw, err := readAt(r, head, offset, size)
	if err != nil {
		return batch{}, err
	}
	if int64(len(raw)) < size || checksum(raw[t.size():]) != t.frameCRC {
		return batch{tag: t}, errNoBatch
	}
	return batch{t, raw}, nil
}

// readAt reads size bytes into buf's space, or fewer at the end of the file.
func readAt(r io.ReaderAt, buf []byte, offset, size int64) ([]byte, error) {
	buf = slices.Grow(buf[:0], int(size))[:size]
	n, err := r.ReadAt(buf, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buf[:n], err
}

// hasNote reports whether an intact note starts anywhere from offset to limit.
// A note is written only when all before it is synced, so one that follows bad
// bytes shows that they are not a torn write. No message can pass for a note:
// the magic numbers hold a control character, which JSON escapes.
func hasNote(r io.ReaderAt, offset, limit int64) (bool, error) {
	const step = 256 << 10
	magicEnd := le.AppendUint32(nil, tagMagic)[1:] // the same in both kinds
	var chunk []byte
	for ; offset < limit; offset += step {
		var err error
		if chunk, err = readAt(r, chunk, offset, min(step+sealBytes, limit-offset)); err != nil {
			return false, err
		}
		for rest := chunk; len(rest) > 1; rest = rest[1:] {
			i := bytes.Index(rest[1:], magicEnd)
			if i < 0 {
				break
			}
			rest = rest[i:]
			if _, ok := parseNote(rest); ok {
				return true, nil
			}
		}
	}
	return false, nil
}
