package journal

// The first write to an allocated block changes the file's metadata, which the
// sync must then store as well. A large flush shares that cost among many records.
// Small ones would pay it every few records, so zeros are written ahead of them.
// Zeros are what a new segment reads as anyway.
const (
	smallFlushBytes = 8 << 10
	// aheadShare is the part of a segment that is zeroed at once: 256 KiB by default.
	aheadShare = 64
)

// wantsZerosLocked says whether to follow a flush with zeros. A recycled segment has
// been written before, and recovery leaves a torn tail alone until its cut is durable.
func (j *Journal) wantsZerosLocked() bool {
	return j.replayed && len(j.chunks) == 1 && j.buffered <= smallFlushBytes && !j.recycled[j.end.Segment()]
}

// zeroAhead writes zeros after the chunk just written, beyond which the file holds nothing of the log.
func (j *Journal) zeroAhead(last *chunk) error {
	w := &j.writer
	end := last.start.offset() + int64(len(last.data))
	if end <= w.zeroed {
		return nil
	}
	w.zeroed = min(end+j.segmentBytes/aheadShare, j.segmentBytes)
	_, err := w.file.WriteAt(make([]byte, w.zeroed-end), end)
	return err
}

func (j *Journal) setRecycled(n Segment, recycled bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if recycled {
		j.recycled[n] = true
	} else {
		delete(j.recycled, n)
	}
}
