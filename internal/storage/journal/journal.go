package journal

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"mqbridge/internal/storage/vfs"
)

// ErrLocked means that the folder is open elsewhere.
var ErrLocked = errors.New("the journal is in use by another process")

var errNotReplayed = errors.New("the journal has not been replayed")

// Options are the settings of Open. The zero value is the one for production.
type Options struct {
	// FS is the file system, or nil for the operating system's.
	FS vfs.FS
	// SegmentBytes is the size of a new journal's segments, from 4 KiB to 1 GiB,
	// or 0 for 16 MiB. An existing journal keeps its own. A record must fit in one.
	SegmentBytes int64
	// Logger hears of torn tails and a full disk. Nil discards.
	Logger *slog.Logger
}

// Journal is a Log in a local folder.
//
// It has no goroutine but an idle timer. Callers do the I/O: the first to need a
// write does it for all, and the first to find space short adds a segment.
type Journal struct {
	folder
	logger  *slog.Logger
	lock    io.Closer
	remote  Remote // nil on one machine
	readers readers
	close   func() error

	// layout is held to change the set of files, and is taken before mu. Append,
	// Sync and Read never wait for it.
	layout   sync.Mutex
	manifest *manifestFile

	// writer belongs to whoever set flushing, but Flush may use it during their sync.
	writer struct {
		// mu is held to write, and not for the sync that follows. It is taken before Journal.mu.
		mu sync.Mutex
		// batchEnd is where the last batch ended, and ahead how far Flush has written.
		batchEnd, ahead Position

		segment Segment
		file    vfs.File
		zeroed  int64 // the offset up to which zeros were written
	}

	// mu guards the rest, and is never held across I/O.
	mu               sync.Mutex
	replayed, closed bool
	err              error // why nothing more can be written
	epoch            uint32
	oldest, last     Segment // as in the manifest
	full             bool
	recycled         map[Segment]bool // kept segments whose files this run has reused

	end       Position // where the next frame goes
	recordEnd Position // where the last record ends
	durable   Position // all before this is synced
	confirmed Position // the greatest value of durable that a frame carries

	chunks   []*chunk // appended and not yet written, in order
	idle     []*chunk // for reuse
	buffered int      // bytes in chunks

	flushing bool
	syncing  Position   // what durable will be after this flush
	thisTurn *sync.Cond // waits for the end of this flush
	nextTurn *sync.Cond // needs a later one

	confirmTimer *time.Timer // nil unless set
	confirming   sync.WaitGroup

	appendedBytes, syncs int64

	// These matter only with a remote.
	ceiling Segment // the last segment that it has room for
	charged int64   // what it spends on the head besides frames
	group   groupCommit
}

var _ Log = (*Journal)(nil)

// Open locks the journal in dir, creating it if there is none. Call Replay next.
func Open(dir string, o Options) (*Journal, error) {
	d, err := Lock(dir, o)
	if err != nil {
		return nil, err
	}
	marked, err := d.Marked()
	if marked {
		err = fmt.Errorf("%s: %w: set BRIDGE_NATS_URL, or take the folder off the cluster with `bridge cluster export`", dir, ErrClustered)
	}
	var j *Journal
	if err == nil {
		j, err = d.Open(nil)
	}
	if err != nil {
		_ = d.Close()
		return nil, err
	}
	j.lock = d
	return j, nil
}

func (d *Dir) newJournal(m *manifestFile) *Journal {
	j := &Journal{
		folder:   newFolder(d.fs, d.path, m.manifest),
		logger:   d.logger,
		lock:     io.NopCloser(nil),
		manifest: m,
		oldest:   m.oldest,
		last:     m.last,
		ceiling:  noCeiling,
		recycled: map[Segment]bool{},
		end:      position(m.oldest, firstFrame),
	}
	j.thisTurn, j.nextTurn = sync.NewCond(&j.mu), sync.NewCond(&j.mu)
	j.close = sync.OnceValue(j.shutDown)
	return j
}

func openOrCreateManifest(fsys vfs.FS, dir string, segmentBytes int64) (*manifestFile, error) {
	entries, err := fsys.List(dir)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(entries, func(e vfs.Entry) bool { return e.Name == manifestName }) {
		if slices.ContainsFunc(entries, func(e vfs.Entry) bool { _, ok := parseSegmentName(e.Name); return ok }) {
			return nil, damaged(filepath.Join(dir, manifestName), 0, "the file is missing")
		}
		if err := createManifest(fsys, dir, NewIdentity(segmentBytes), 1); err != nil {
			return nil, err
		}
	}
	return openManifest(fsys, dir)
}

// Usage implements Log. It does no I/O, so Full is as Admit or Release last found it.
func (j *Journal) Usage() Usage {
	j.mu.Lock()
	defer j.mu.Unlock()
	return Usage{
		Oldest:        j.oldest,
		Head:          j.end.Segment(),
		SegmentBytes:  j.segmentBytes,
		DiskBytes:     int64(j.last+1-j.oldest)*j.segmentBytes + 2*manifestPage,
		SpareBytes:    max(0, int64(j.reachLocked()+1-j.end.Segment())*j.segmentBytes-j.end.offset()-j.charged),
		AppendedBytes: j.appendedBytes,
		Syncs:         j.syncs,
		Full:          j.full,
	}
}

// Close implements Log. Later calls return the same result.
func (j *Journal) Close() error { return j.close() }

func (j *Journal) shutDown() error {
	j.mu.Lock()
	j.closed = true
	if j.confirmTimer != nil && j.confirmTimer.Stop() {
		j.confirming.Done()
	}
	j.mu.Unlock()
	j.confirming.Wait()

	j.layout.Lock()
	defer j.layout.Unlock()
	var err error
	if j.replayed {
		if err = j.confirm(); err == nil {
			err = j.storeManifest()
		}
	}

	j.mu.Lock()
	j.stopLocked(ErrClosed)
	for j.flushing {
		j.thisTurn.Wait()
	}
	j.mu.Unlock()
	j.readers.close()
	j.writer.mu.Lock()
	defer j.writer.mu.Unlock()
	return errors.Join(err, j.closeWriter(), j.manifest.file.Close(), j.lock.Close())
}

// usableLocked returns why new work is refused, if it is.
func (j *Journal) usableLocked() error {
	switch {
	case j.closed:
		return ErrClosed
	case j.err != nil:
		return j.err
	case !j.replayed:
		return errNotReplayed
	}
	return nil
}

// fail stops the journal for good. Nothing is retried, because a kernel may drop
// the data of a failed sync and report success for the next.
func (j *Journal) fail(cause error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.failLocked(cause)
}

func (j *Journal) failLocked(cause error) error {
	err := fmt.Errorf("%w: %w", ErrFailed, cause)
	j.stopLocked(err)
	if j.remote != nil {
		j.remote.Failed(err)
	}
	return j.err
}

func (j *Journal) stopLocked(err error) {
	if j.err == nil {
		j.err = err
	}
	j.thisTurn.Broadcast()
	j.nextTurn.Broadcast()
}
