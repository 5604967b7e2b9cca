package journal

import "fmt"

const (
	// flushBytes is how much Admit lets gather in memory before it writes it out.
	flushBytes = 1 << 20
	// maxBufferedBytes bounds the memory when many append after one Admit each.
	// Essential appends pass it: a commit must not fail because others are busy.
	maxBufferedBytes = 32 << 20
	// recordOverhead is a record's header, and room after it for a marker and a seal.
	recordOverhead = 3 * frameHeaderBytes
)

// chunk is consecutive frames of one segment, in memory.
type chunk struct {
	start Position
	data  []byte
	taken bool // by a flush, so it grows no more
}

// Append implements Log.
func (j *Journal) Append(class Class, parts ...[]byte) (Position, error) {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	if limit := min(MaxRecord, j.segmentRoom()); int64(size) > limit {
		return 0, fmt.Errorf("a journal record of %d bytes is over the limit of %d", size, limit)
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.usableLocked(); err != nil {
		return 0, err
	}
	if !j.fitsLocked(class, int64(size)) || class == Ordinary && j.buffered+size > maxBufferedBytes {
		return 0, ErrFull
	}
	if j.landingLocked(int64(size)) != j.end.Segment() {
		j.sealLocked()
	}
	at := j.end
	j.appendFrameLocked(kindRecord, size, parts)
	j.recordEnd = j.end
	return at, nil
}

// sealLocked ends the head, and moves on to the next segment.
func (j *Journal) sealLocked() {
	j.appendFrameLocked(kindSeal, 0, nil)
	j.end, j.charged = position(j.end.Segment()+1, firstFrame), 0
}

// appendMarkerLocked adds a marker, unless only the seal still fits. Then the
// frame before is a marker already, and no record can have been written after it.
func (j *Journal) appendMarkerLocked() {
	if j.end.offset()+2*frameHeaderBytes <= j.segmentBytes {
		j.appendFrameLocked(kindMarker, 0, nil)
	}
}

func (j *Journal) appendFrameLocked(kind frameKind, length int, parts [][]byte) {
	segment := j.end.Segment()
	// Nothing is written to a segment until those before it are durable, so any
	// frame may vouch for the start of its own.
	synced := max(j.durable, position(segment, firstFrame))
	h := frameHeader{kind: kind, epoch: j.epoch, synced: synced.offset(), length: length}
	c := j.openChunkLocked()
	c.data = j.seed(segment).appendFrame(c.data, j.end.offset(), h, parts)
	j.confirmed = j.durable
	j.end += Position(h.size())
	j.buffered += int(h.size())
	j.appendedBytes += h.size()
}

// openChunkLocked returns the chunk that ends at the end of the log.
func (j *Journal) openChunkLocked() *chunk {
	if n := len(j.chunks); n > 0 {
		if c := j.chunks[n-1]; !c.taken && c.start.Segment() == j.end.Segment() {
			return c
		}
	}
	var c *chunk
	if n := len(j.idle); n > 0 {
		c, j.idle = j.idle[n-1], j.idle[:n-1]
	} else {
		c = new(chunk)
	}
	*c = chunk{start: j.end, data: c.data[:0]}
	j.chunks = append(j.chunks, c)
	return c
}

// retireChunkLocked keeps a written chunk for reuse. Two are enough: one fills
// while the other is written.
func (j *Journal) retireChunkLocked(c *chunk) {
	j.buffered -= len(c.data)
	if len(j.idle) < 2 && cap(c.data) <= 2*flushBytes {
		j.idle = append(j.idle, c)
	}
}
