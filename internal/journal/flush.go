package journal

// Flusher is a Log that can make records outlast its process at less cost than a sync.
type Flusher interface {
	// Flush returns nil once every record up to the one at the position would outlast
	// a kill of this process. They are synced within about a second.
	Flush(through Position) error
}

// Flush implements Flusher.
func (j *Journal) Flush(through Position) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	for len(j.chunks) > 0 && j.chunks[0].start <= through {
		switch {
		case j.err != nil:
			return j.err
		case j.flushing:
			j.thisTurn.Wait()
		default:
			j.flushLocked(false)
		}
	}
	j.confirmLaterLocked()
	return j.err
}
