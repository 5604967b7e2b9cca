package archive

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"

	"mqbridge/mqcore/message"
)

// maxLineBytes allows for the largest body with every byte escaped.
const maxLineBytes = 7 * message.MaxLength

// ReadSeal returns the summary of a sealed file from its last bytes alone.
func ReadSeal(folder Folder, f File) (Summary, error) {
	blob, err := folder.Open(f.Path)
	if err != nil {
		return Summary{}, err
	}
	defer func() { _ = blob.Close() }()
	size, err := blob.Size()
	if err != nil {
		return Summary{}, err
	}
	s, err := readSeal(blob, f.ID, max(0, size-sealBytes), size)
	if err != nil {
		return Summary{}, fmt.Errorf("%s: %w", f.Path, err)
	}
	return s, nil
}

func readSeal(r io.ReaderAt, id ID, offset, size int64) (Summary, error) {
	raw, err := readAt(r, nil, offset, size-offset)
	if err != nil {
		return Summary{}, err
	}
	s, err := parseSeal(raw)
	if err != nil {
		return Summary{}, err
	}
	if s.Bytes != offset {
		return Summary{}, damaged("its seal covers %d bytes, but follows %d", s.Bytes, offset)
	}
	if sealed := (ID{s.Series, s.Sequence}); id != (ID{}) && id != sealed {
		return Summary{}, damaged("its seal is that of file %q", sealed)
	}
	return s, nil
}

// Reader streams the records of one file. It holds one compressed batch and one
// line at a time, and checks a batch before it returns any of its lines.
//
// Of an open file it returns the batches that were whole when it was opened.
type Reader struct {
	file File
	blob Blob
	size int64
	// wanted, unless nil, picks the batches to decode. The others are only checked.
	wanted func(tag) bool

	tally   tally
	raw     []byte
	decoder *zstd.Decoder
	lines   *bufio.Reader
	left    uint32 // lines of the batch in hand
	line    []byte
	torn    int64
	err     error
}

// Open starts to read a listed file, even if it has been sealed since.
func Open(folder Folder, f File) (*Reader, error) {
	blob, f, err := openFollowing(folder, f)
	if err != nil {
		return nil, err
	}
	size, err := blob.Size()
	if err != nil {
		return nil, errors.Join(err, blob.Close())
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(8*windowBytes))
	if err != nil {
		return nil, errors.Join(err, blob.Close())
	}
	return &Reader{
		file: f, blob: blob, size: size, tally: newTally(f.ID),
		decoder: decoder, lines: bufio.NewReaderSize(decoder, 64<<10),
	}, nil
}

// Close releases the file.
func (r *Reader) Close() error {
	r.decoder.Close()
	return r.blob.Close()
}

// Line returns the next record as stored, with its newline, valid until the next
// call. It returns io.EOF at the end, which for a sealed file means that all of
// it agreed with its seal.
func (r *Reader) Line() ([]byte, error) {
	for r.err == nil && r.left == 0 {
		r.err = r.nextBatch()
	}
	if r.err == nil {
		r.err = r.nextLine()
	}
	switch {
	case r.err == nil:
		return r.line, nil
	case errors.Is(r.err, io.EOF):
		return nil, io.EOF
	default:
		return nil, fmt.Errorf("%s: %w", r.file.Path, r.err)
	}
}

// Record is Line, parsed.
func (r *Reader) Record() (*message.Record, error) {
	line, err := r.Line()
	if err != nil {
		return nil, err
	}
	return r.parse(line)
}

// number counts the records of the file up to the one last returned.
func (r *Reader) number() int64 { return r.tally.Count - int64(r.left) }

func (r *Reader) parse(line []byte) (*message.Record, error) {
	record, err := message.ParseRecord(line[:len(line)-1])
	if err != nil {
		return nil, fmt.Errorf("%s: record %d: %w", r.file.Path, r.number(), err)
	}
	return record, nil
}

// TornBytes returns, after io.EOF, how many bytes at the end of an open file are
// not a whole batch: one that is being written, or that a crash cut short.
func (r *Reader) TornBytes() int64 { return r.torn }

// tornIsPrefix reports whether the torn bytes merely stop early. If not, they
// are corrupt, or a power cut has left holes in them.
func (r *Reader) tornIsPrefix() (bool, error) {
	head, err := readAt(r.blob, nil, r.tally.Bytes, min(r.torn, sealBytes))
	if err != nil || len(head) < noteHeaderBytes {
		return true, err
	}
	if n, ok := parseNote(head); ok {
		t, ok := n.tag()
		return ok && t.frameBytes > uint64(r.torn-t.size()), nil
	}
	magic, size := le.Uint32(head), 8+int64(le.Uint32(head[4:]))
	return size > r.torn && (magic == sealMagic && size == sealBytes ||
		magic == tagMagic && size <= noteHeaderBytes+tagFixedBytes+maxTokenBytes), nil
}

func (r *Reader) nextBatch() error {
	b, err := readBatch(r.blob, r.raw, r.tally.Bytes, r.size)
	if errors.Is(err, errNoBatch) {
		return r.checkEnd()
	}
	if err != nil {
		return err
	}
	r.tally.add(b)
	r.raw = b.raw
	if r.wanted != nil && !r.wanted(b.tag) {
		return nil
	}
	r.left = b.count
	r.lines.Reset(r.decoder)
	return r.decoder.Reset(bytes.NewReader(b.frame()))
}

func (r *Reader) nextLine() error {
	r.line = r.line[:0]
	for {
		part, err := r.lines.ReadSlice('\n')
		r.line = append(r.line, part...)
		if err == nil {
			break
		}
		if !errors.Is(err, bufio.ErrBufferFull) || len(r.line) > maxLineBytes {
			return damaged("the batch that ends at byte %d cannot be decoded: %v", r.tally.Bytes, err)
		}
	}
	if r.left--; r.left == 0 {
		if _, err := r.lines.ReadByte(); !errors.Is(err, io.EOF) {
			return damaged("the batch that ends at byte %d does not end with its last record", r.tally.Bytes)
		}
	}
	return nil
}

// checkEnd judges what follows the last whole batch, and returns io.EOF if it is in order.
func (r *Reader) checkEnd() error {
	offset := r.tally.Bytes
	if r.size-offset == sealBytes {
		seal, err := readSeal(r.blob, r.file.ID, offset, r.size)
		if err == nil {
			return r.compare(seal)
		}
		if r.file.Sealed || !errors.Is(err, ErrDamaged) {
			return err
		}
	}
	if r.file.Sealed {
		return damaged("it is cut short or corrupt from byte %d of %d, after %d records", offset, r.size, r.tally.Count)
	}
	followed, err := hasNote(r.blob, offset+1, r.size)
	if err != nil {
		return err
	}
	if followed {
		return damaged("the batch at byte %d of %d is corrupt, after %d records", offset, r.size, r.tally.Count)
	}
	r.torn = r.size - offset
	return io.EOF
}

func (r *Reader) compare(seal Summary) error {
	read := r.tally.summary()
	if seal.SHA256 != read.SHA256 || seal.Count != read.Count ||
		!seal.MinPutTime.Equal(read.MinPutTime) || !seal.MaxPutTime.Equal(read.MaxPutTime) {
		return damaged("its %d records do not match the hash, count and put times in its seal", read.Count)
	}
	// A void file has the name of the file that it keeps out.
	if span := r.file.Span; span != nil && seal.Count > 0 && *span != seal.Span() {
		return damaged("the put times in its name are not those in its seal")
	}
	return io.EOF
}
