package archive

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"mqbridge/internal/storage/vfs"
	"mqbridge/mqcore/message"
)

// ErrForeign marks a file that holds something that its writer did not put there.
var ErrForeign = errors.New("it has been written to since the saved position")

// Writer appends to one open file, which the caller owns. After any error the
// Writer must be dropped, as a failed sync cannot be retried.
type Writer struct {
	file  vfs.File
	tally tally
}

// NewWriter starts on an empty file.
func NewWriter(file vfs.File, id ID) *Writer { return &Writer{file, newTally(id)} }

// Resume continues a file whose Summary had the given Bytes and SHA256, and
// checks that it still does. Recover or Seal must deal with what lies beyond.
func Resume(file vfs.File, id ID, length int64, sha256 string) (*Writer, error) {
	w := NewWriter(file, id)
	var buf []byte
	for w.tally.Bytes < length {
		b, err := readBatch(file, buf, w.tally.Bytes, length)
		if errors.Is(err, errNoBatch) {
			return nil, damaged("it is cut short or corrupt from byte %d of %d", w.tally.Bytes, length)
		}
		if err != nil {
			return nil, err
		}
		w.tally.add(b)
		buf = b.raw
	}
	if length > 0 && w.Summary().SHA256 != sha256 {
		return nil, damaged("its first %d bytes are not those that were written", length)
	}
	return w, nil
}

// Summary describes the batches written so far.
func (w *Writer) Summary() Summary { return w.tally.summary() }

// Append writes at least one record as a batch, and syncs it.
func (w *Writer) Append(token string, records []*message.Record, now time.Time) error {
	if token == "" || len(token) > maxTokenBytes || len(records) == 0 {
		return fmt.Errorf("a batch needs records and a token of 1 to %d bytes", maxTokenBytes)
	}
	c := compressors.Get().(*compressor)
	defer c.release()
	b, err := c.compress(token, records, now)
	if err != nil {
		return err
	}
	return w.write(b)
}

func (w *Writer) write(b batch) error {
	if _, err := w.file.WriteAt(b.raw, w.tally.Bytes); err != nil {
		return err
	}
	if err := w.file.Sync(); err != nil {
		return err
	}
	w.tally.add(b)
	return nil
}

// Recover settles what lies beyond the resumed length, which may only be the
// batch with this token, or nothing if the token is blank. It keeps a whole
// batch and cuts off a torn one. With ErrForeign the file is untouched.
func (w *Writer) Recover(token string) (held bool, err error) {
	offset := w.tally.Bytes
	size, err := w.file.Size()
	if err != nil {
		return false, err
	}
	if token == "" {
		if size != offset {
			return false, ErrForeign
		}
		return false, nil
	}
	b, err := readBatch(w.file, nil, offset, size)
	if err != nil && !errors.Is(err, errNoBatch) {
		return false, err
	}
	whole, tagged, searchFrom := err == nil, b.token != "", offset
	if tagged {
		if b.token != token || uint64(size-offset-b.size()) > b.frameBytes {
			return false, ErrForeign
		}
		searchFrom++
	}
	if whole {
		// The bytes may be only in the cache, and marked clean by a sync that
		// failed. Writing them again makes the next sync mean something.
		return true, w.write(b)
	}
	if err := w.refuseNotes(searchFrom, size); err != nil {
		return false, err
	}
	// Even if there seems to be nothing to cut: an earlier cut may not be durable.
	if err := w.file.Truncate(offset); err != nil {
		return false, err
	}
	return false, w.file.Sync()
}

// Seal ends the file with its Summary, and syncs it. It replaces a seal that an
// earlier attempt left, whole or torn. With ErrForeign the file is untouched.
func (w *Writer) Seal() error {
	seal, err := encodeSeal(w.Summary())
	if err != nil {
		return err
	}
	offset := w.tally.Bytes
	tail, err := readAt(w.file, nil, offset, sealBytes+1)
	if err != nil {
		return err
	}
	if len(tail) > sealBytes {
		return ErrForeign
	}
	if !bytes.Equal(tail, seal) {
		if err := w.refuseNotes(offset, offset+int64(len(tail))); err != nil {
			return err
		}
	}
	if _, err := w.file.WriteAt(seal, offset); err != nil {
		return err
	}
	return w.file.Sync()
}

// Encode returns a whole sealed file of one batch. With no records it is a void
// file, which only takes up its name and number, and is the same whenever it is made.
func Encode(id ID, token string, records []*message.Record, now time.Time) ([]byte, Summary, error) {
	t, contents := newTally(id), []byte(nil)
	c := compressors.Get().(*compressor)
	defer c.release()
	if len(records) > 0 {
		b, err := c.compress(token, records, now)
		if err != nil {
			return nil, Summary{}, err
		}
		t.add(b)
		contents = b.raw
	}
	seal, err := encodeSeal(t.summary())
	return slices.Concat(contents, seal), t.summary(), err
}

func (w *Writer) refuseNotes(offset, limit int64) error {
	found, err := hasNote(w.file, offset, limit)
	if found {
		return ErrForeign
	}
	return err
}

// compressor is the working memory for one batch. It is pooled, so sinks share
// it and an idle process gives it up.
type compressor struct {
	encoder *zstd.Encoder
	line    []byte
	out     bytes.Buffer
}

// maxPooledBytes keeps one huge message from setting the size of the buffers for good.
const maxPooledBytes = 8 << 20

var compressors = sync.Pool{New: func() any {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(true),
		zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(windowBytes))
	if err != nil {
		panic(err) // the options are constants
	}
	return &compressor{encoder: encoder}
}}

func (c *compressor) release() {
	if cap(c.line)+c.out.Cap() <= maxPooledBytes {
		compressors.Put(c)
	}
}

// compress returns a batch that is valid until c is released.
func (c *compressor) compress(token string, records []*message.Record, now time.Time) (batch, error) {
	t := tag{
		token: token, count: uint32(len(records)), written: now.UTC().Truncate(time.Microsecond),
		minPut: records[0].PutTime, maxPut: records[0].PutTime,
	}
	c.out.Reset()
	c.out.Write(make([]byte, t.size()))
	c.encoder.Reset(&c.out)
	for _, r := range records {
		if r.PutTime.Before(t.minPut) {
			t.minPut = r.PutTime
		}
		if r.PutTime.After(t.maxPut) {
			t.maxPut = r.PutTime
		}
		c.line = append(r.AppendJSON(c.line[:0]), '\n')
		if _, err := c.encoder.Write(c.line); err != nil {
			return batch{}, err
		}
	}
	if err := c.encoder.Close(); err != nil {
		return batch{}, err
	}
	// As a reader will find them, so that both arrive at the same Summary.
	t.minPut, t.maxPut = t.minPut.UTC().Truncate(time.Microsecond), t.maxPut.UTC().Truncate(time.Microsecond)

	raw := c.out.Bytes()
	frame := raw[t.size():]
	t.frameBytes, t.frameCRC = uint64(len(frame)), checksum(frame)
	t.append(raw[:0])
	return batch{t, raw}, nil
}
