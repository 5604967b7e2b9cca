package jetstream

import (
	"errors"
	"fmt"
	"time"

	"mqbridge/internal/storage/journal"
)

// replica takes the stream's records, in order, into the data folder. It keeps to this:
//
//   - The folder gets only what the stream has, so it is always a prefix of the stream.
//   - The checkpoint follows a sync. All after it is written again from the stream,
//     even what looks intact, which may be only in the cache.
//   - Segments are dropped only once the checkpoint has passed their release.
//   - A folder is erased only after an audit has read the stream to its end and found it whole.
type replica struct {
	*Member
	copy *journal.Copy // nil during an audit, and until a segment's start has been read
	// last is the last record taken, or zero before the first.
	last link
	// first is the segment from whose start all has been taken, or 0.
	first    journal.Segment
	auditing bool
	syncedAt time.Time
}

// openReplica resumes at the checkpoint, or from nothing if the folder is of no use.
func openReplica(m *Member) (*replica, error) {
	r := &replica{Member: m, syncedAt: time.Now()}
	if m.mark.state != following {
		return r, nil
	}
	checkpoint := m.mark.checkpoint
	c, err := m.dir.OpenCopy(checkpoint.end)
	switch {
	case errors.Is(err, journal.ErrDamaged):
		m.logger.Warn("the data folder is damaged, and will be rebuilt from the stream if that is whole", "error", err)
		r.auditing = true
	case err != nil:
		return nil, err
	case c.Identity() != checkpoint.journal:
		_ = c.Close()
		return nil, halt("%s is from another journal than the files beside it; move the data folder aside", m.mark.path)
	default:
		r.copy, r.last, r.first = c, checkpoint, c.Oldest()
	}
	return r, nil
}

// rewind starts again at the beginning of the stream.
func (r *replica) rewind() {
	r.close()
	r.last, r.first, r.auditing = link{}, 0, r.mark.state == following
}

// condemn ends an audit that has found the stream whole.
func (r *replica) condemn() error {
	if err := r.mark.store(void, r.last); err != nil {
		return err
	}
	r.rewind()
	return nil
}

// whole reports whether every segment that the last record keeps has been taken.
func (r *replica) whole() bool { return r.first != 0 && r.first <= r.last.oldest }

// check halts unless a record is the one to take next.
func (r *replica) check(next link) error {
	if err := r.recognise(next); err != nil {
		return err
	}
	if r.last.seq != 0 && !r.last.precedes(next.header) {
		return lost(r.stream.name, fmt.Errorf("message %d does not follow from the one before", next.seq))
	}
	return nil
}

// recognise halts if a record cannot be from the stream that the folder has followed.
func (r *replica) recognise(l link) error {
	known := r.mark.checkpoint
	switch {
	case r.mark.state == unmarked:
		return nil
	case l.journal != known.journal || l.history != known.history:
		return lost(r.stream.name, errors.New("it is not the stream that this data folder has followed, but another of that name"))
	case l.seq == known.seq && l.hash != known.hash, l.seq == r.last.seq && l.hash != r.last.hash:
		return lost(r.stream.name, fmt.Errorf("message %d is not the one that this data folder was given", l.seq))
	}
	return nil
}

// diskError is a failure of the folder, after which only the checkpoint can be trusted.
type diskError struct{ error }

func (e diskError) Unwrap() error { return e.error }

func (r *replica) take(next record) error {
	if err := r.check(next.link); err != nil {
		return err
	}
	err := r.write(next)
	switch {
	case errors.Is(err, journal.ErrDiverged):
		return lost(r.stream.name, fmt.Errorf("it has lost records and gone on without them: %w", err))
	case err != nil && !errors.Is(err, journal.ErrFull):
		return diskError{err}
	}
	return err
}

func (r *replica) write(next record) error {
	if r.first == 0 && next.startsSegment() {
		if err := r.begin(next.link); err != nil {
			return err
		}
	}
	if r.copy == nil {
		r.last = next.link
		return nil
	}
	if err := r.copy.Write(next.at, next.frames); err != nil {
		return err
	}
	r.last = next.link
	if next.oldest <= r.copy.Oldest() {
		return nil
	}
	if err := r.checkpoint(); err != nil {
		return err
	}
	return r.copy.Release(next.oldest-1, next.end.Segment())
}

// begin starts the folder afresh at a record that starts a segment.
func (r *replica) begin(start link) (err error) {
	if r.mark.state == unmarked {
		err = r.mark.store(void, start)
	}
	if err == nil && !r.auditing {
		r.copy, err = r.dir.NewCopy(start.journal, start.at.Segment())
	}
	if err == nil {
		r.first = start.at.Segment()
	}
	return err
}

// checkpoint syncs the folder, and says so in the mark.
func (r *replica) checkpoint() error {
	// A new copy has no file until its first write succeeds.
	if r.copy == nil || r.last.at < r.first.Start() {
		return nil
	}
	from := r.first.Start()
	if r.mark.state == following {
		from = r.mark.checkpoint.end
	}
	err := r.copy.Sync(from, r.last.end)
	if err == nil {
		err = r.mark.store(following, r.last)
	}
	if err != nil {
		r.close() // A sync is never tried again.
		return diskError{err}
	}
	r.syncedAt = time.Now()
	return nil
}

// checkpointIfStale bounds what a restart has to read again.
func (r *replica) checkpointIfStale() error {
	if r.last == r.mark.checkpoint && r.mark.state == following || time.Since(r.syncedAt) < r.timing.Lease {
		return nil
	}
	return r.checkpoint()
}

func (r *replica) close() {
	if r.copy != nil {
		_ = r.copy.Close() // Nothing is relied on that a checkpoint has not synced.
		r.copy = nil
	}
}
