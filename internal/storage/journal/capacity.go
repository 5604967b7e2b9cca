package journal

// Meter is a Log that can tell how much room it has.
type Meter interface {
	// Capacity returns about how many bytes of records the log could hold, with
	// those that it has, before it refuses ordinary appends. It asks the disk.
	Capacity() (int64, error)
}

// Capacity implements Meter.
func (j *Journal) Capacity() (int64, error) {
	// The files must not change between the two figures.
	j.layout.Lock()
	defer j.layout.Unlock()
	free, err := j.fs.FreeSpace(j.dir)
	if err != nil {
		return 0, err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	segments := int64(j.last+1-j.oldest) + free/j.segmentBytes
	if segments > smallJournalSegments {
		segments = max(segments-headroomSegments, smallJournalSegments)
	}
	if j.ceiling != noCeiling {
		segments = min(segments, int64(max(j.ceiling, j.end.Segment())+1-j.oldest))
	}
	// The log is full before it has filled the segment in front of its reserve.
	return max((segments-reserveSegments-1)*j.segmentBytes, j.segmentBytes/2), nil
}
