package journal

// Flusher is a Log that can make records outlast its process at less cost than a sync.
type Flusher interface {
	// Flush returns nil once every record up to the one at the position would outlast
	// a kill of this process. They are synced within about a second.
	Flush(through Position) error
}

// Flush implements Flusher. It does not wait for a sync that is under way, or a
// reader would get one message for each sync that writers make.
func (j *Journal) Flush(through Position) error {
	written, err := j.writeAhead(through)
	if written || err != nil {
		return err
	}
	return j.Sync(through)
}

// writeAhead writes frames that the next sync will write again. It declines if they
// begin a segment, as those before must then be synced first.
func (j *Journal) writeAhead(through Position) (written bool, err error) {
	w := &j.writer
	w.mu.Lock()
	defer w.mu.Unlock()
	pieces, err := j.unwritten(max(w.batchEnd, w.ahead), through)
	if err != nil {
		return false, err
	}
	for _, piece := range pieces {
		if j.remote != nil || w.file == nil || w.segment != piece.start.Segment() {
			return false, nil
		}
		if _, err := w.file.WriteAt(piece.data, piece.start.offset()); err != nil {
			j.mu.Lock()
			defer j.mu.Unlock()
			return false, j.failLocked(err)
		}
		w.ahead = piece.start + Position(len(piece.data))
	}
	return true, nil
}

// unwritten returns the frames from a position on, if a record is among them. They stay
// valid while the writer is locked, since a chunk is reused only after it is written.
func (j *Journal) unwritten(from, record Position) (pieces []chunk, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.usableLocked(); err != nil {
		return nil, err
	}
	j.confirmLaterLocked()
	for _, c := range j.chunks {
		if start := max(c.start, from); start <= record && start < c.start+Position(len(c.data)) {
			pieces = append(pieces, chunk{start: start, data: c.data[start-c.start:]})
		}
	}
	return pieces, nil
}
