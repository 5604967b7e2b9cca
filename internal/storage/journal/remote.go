package journal

import (
	"errors"
	"math"
)

// Remote is where a replicated journal's frames become durable. The folder is then
// a copy: it is written only after the remote, and the remote sees to syncing it.
// Any error stops the journal.
type Remote interface {
	// Store makes durable the whole frames from at to end, which take at most MaxRun
	// bytes, and then calls keep to write them to the folder. Calls never overlap.
	Store(at, end Position, frames []byte, keep func(Position, []byte) error) error

	// Release gives up segments, before the folder does.
	Release(through Segment) error

	// Failed hears why the journal has stopped. It must not call the journal.
	Failed(err error)
}

const noCeiling = math.MaxUint32

// replicate is write with a remote. Each of its appends counts as a sync.
func (j *Journal) replicate(batch []*chunk) (syncs int64, err error) {
	for _, c := range batch {
		seed := j.seed(c.start.Segment())
		for at, rest := c.start, c.data; len(rest) > 0; syncs++ {
			r := seed.firstRun(at, rest)
			if err := j.remote.Store(at, r.end, r.frames, j.writeAt); err != nil {
				return syncs, err
			}
			at, rest = r.end, rest[len(r.frames):]
		}
	}
	return syncs, nil
}

// Fail stops the journal, for a cause that its remote has found.
func (j *Journal) Fail(cause error) { _ = j.fail(cause) }

// Charge counts against the head what the remote spends besides frames, and ends
// the head early once that fills it. So a segment takes about as much room there as
// here, however small the commits, and releasing segments bounds both.
func (j *Journal) Charge(bytes int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.charged += bytes
	if j.usableLocked() == nil && j.end.offset()+j.charged > j.segmentBytes && j.end.Segment() < j.reachLocked() {
		j.sealLocked()
		j.appendMarkerLocked()
	}
}

// SetRoom says how many more bytes the remote can take. The segments that it has no
// room for are treated like those that the disk has none for, reserve and all.
func (j *Journal) SetRoom(bytes int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	whole := max(0, (bytes-int64(j.buffered)+j.end.offset()+j.charged)/j.segmentBytes)
	j.ceiling = Segment(min(int64(j.end.Segment())-1+whole, noCeiling))
}

// SyncFiles makes durable what has been written to the folder between two positions.
// None of it may be released meanwhile.
func (f *folder) SyncFiles(from, to Position) error {
	for n := from.Segment(); n <= to.Segment() && from < to; n++ {
		file, err := f.fs.Open(f.path(n))
		if err != nil {
			return err
		}
		if err := errors.Join(file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}
