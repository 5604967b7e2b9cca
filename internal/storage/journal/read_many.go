package journal

import "fmt"

// Extent is where a record is, and its size.
type Extent struct {
	At   Position
	Size int
}

func (e Extent) end() Position { return e.At + Position(frameHeaderBytes+e.Size) }

const (
	// maxRunBytes bounds one read, and so what a record that is kept can pin in memory.
	maxRunBytes = 256 << 10
	// smallGap lets a run of small records pass over the commits between them.
	smallGap = 256
)

// ReadMany implements Log.
func (j *Journal) ReadMany(extents []Extent) (records [][]byte, err error) {
	records = make([][]byte, 0, len(extents))
	for len(extents) > 0 && err == nil {
		n := runLength(extents)
		records, err = j.appendRun(records, extents[:n])
		extents = extents[n:]
	}
	return records, err
}

// runLength returns how many extents, from the first, are worth one read. What
// lies between them is read too, so no gap may much outweigh its record.
func runLength(extents []Extent) int {
	first := extents[0]
	for n := 1; n < len(extents); n++ {
		from, e := extents[n-1].end(), extents[n]
		near := e.At >= from && e.At-from <= Position(max(e.Size, smallGap))
		if !near || first.Size < 0 || e.Size < 0 || e.At.Segment() != first.At.Segment() || e.end()-first.At > maxRunBytes {
			return n
		}
	}
	return len(extents)
}

func (j *Journal) appendRun(records [][]byte, run []Extent) ([][]byte, error) {
	if len(run) > 1 {
		if frames, ok := j.readRun(run); ok {
			return j.appendVerified(records, run, frames)
		}
	}
	for _, e := range run {
		record, err := j.Read(e.At, e.Size)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

// readRun fails if part of the run is still in memory. It leaves errors for Read to explain.
func (j *Journal) readRun(run []Extent) (frames []byte, ok bool) {
	first, last := run[0], run[len(run)-1]
	// The log is written in order, so the rest is in the file if the last is.
	if buffered, err := j.readBuffered(nil, last.At); buffered || err != nil {
		return nil, false
	}
	frames = make([]byte, last.end()-first.At)
	return frames, j.readers.readAt(&j.folder, first.At.Segment(), frames, first.At.offset()) == nil
}

func (j *Journal) appendVerified(records [][]byte, run []Extent, frames []byte) ([][]byte, error) {
	segment := run[0].At.Segment()
	seed := j.seed(segment)
	for _, e := range run {
		start, end, offset := e.At-run[0].At, e.end()-run[0].At, e.At.offset()
		frame := frames[start:end:end]
		if h, ok := seed.parseHeader(frame, offset); !ok || h.kind != kindRecord || h.length != e.Size || !seed.verify(frame, offset) {
			return nil, damaged(j.path(segment), offset, fmt.Sprintf("there is no intact record of %d bytes", e.Size))
		}
		records = append(records, frame[frameHeaderBytes:])
	}
	return records, nil
}
