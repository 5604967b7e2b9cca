package journal

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"sync"

	"mqbridge/internal/storage/vfs"
)

// ErrOvertaken means that the journal's owner changed its files under a Rehearsal. A new one may succeed.
var ErrOvertaken = errors.New("the journal changed while it was being read")

var errNotKept = errors.New("a rehearsal keeps no records")

// skippedRecordBytes is the size from which it is quicker to seek past a record than to read it.
const skippedRecordBytes = 16 << 10

// Rehearsal is a Log that replays a folder's journal and forgets what is appended. It takes no lock and
// writes nothing, so the journal may be in use: Replay then gives a prefix of it.
type Rehearsal struct {
	// Dir is the journal's folder. If it is blank or holds no journal, the log is empty.
	Dir string
	// FS is the file system, or nil for the operating system's.
	FS vfs.FS
	// Skippable, if set, says from a record's first byte that Replay need neither verify nor apply it.
	Skippable func(first byte) bool

	mu           sync.Mutex
	oldest, head Segment
	appended     int64
}

var _ Log = (*Rehearsal)(nil)

// Replay implements Log.
func (r *Rehearsal) Replay(apply func(at Position, record []byte) error) error {
	r.oldest, r.head = 1, 1
	if r.Dir == "" {
		return nil
	}
	before, err := r.manifest()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	r.oldest, r.head = before.oldest, before.last+1
	folder := newFolder(cmp.Or(r.FS, vfs.OS), r.Dir, before)
	start := position(before.oldest, firstFrame)
	s := &survey{scanner: newScanner(&folder), manifest: before, end: start, skippable: r.Skippable}
	defer s.close()
	for sealed := true; sealed && err == nil && s.end.Segment() <= before.last; {
		sealed, err = s.replaySegment(apply)
	}
	if err == nil && before.last > 0 && s.end < before.durable {
		err = s.lostFrame()
	}
	// A segment that was released and reused looks like the end of the log, or like damage.
	after, manifestErr := r.manifest()
	if manifestErr == nil && (after.oldest > s.end.Segment() || after.epoch != before.epoch || after.id != before.id) {
		return ErrOvertaken
	}
	return cmp.Or(err, manifestErr)
}

func (r *Rehearsal) manifest() (manifest, error) {
	path := filepath.Join(r.Dir, manifestName)
	file, err := cmp.Or(r.FS, vfs.OS).OpenRead(path)
	if err != nil {
		return manifest{}, err
	}
	f := manifestFile{file: file}
	err = f.load(path)
	return f.manifest, errors.Join(err, file.Close())
}

// skip moves end past the next record if that is large and skippable, and reports whether it did.
func (s *survey) skip() (bool, error) {
	offset := s.end.offset()
	if s.skippable == nil || offset+skippedRecordBytes > s.segmentBytes {
		return false, nil
	}
	b, err := s.from(offset, frameHeaderBytes+1)
	if err != nil {
		return false, err
	}
	h, ok := s.seed.parseHeader(b, offset)
	ofThisLog := ok && h.epoch >= s.epoch && h.epoch <= s.manifest.epoch && offset+h.size() <= s.segmentBytes
	if !ofThisLog || h.kind != kindRecord || h.size() < skippedRecordBytes || !s.skippable(b[frameHeaderBytes]) {
		return false, nil
	}
	s.end += Position(h.size())
	s.readAhead = minSegmentBytes
	return true, nil
}

// Append implements Log. Its positions follow every one that was replayed.
func (r *Rehearsal) Append(Class, ...[]byte) (Position, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.appended++
	return position(r.head, r.appended), nil
}

// Usage implements Log.
func (r *Rehearsal) Usage() Usage {
	return Usage{Oldest: r.oldest, Head: r.head, SegmentBytes: defaultSegmentBytes, SpareBytes: reserveSegments * defaultSegmentBytes}
}

// Read implements Log. It always fails.
func (*Rehearsal) Read(Position, int) ([]byte, error) { return nil, errNotKept }

// ReadMany implements Log. It always fails.
func (*Rehearsal) ReadMany([]Extent) ([][]byte, error) { return nil, errNotKept }

// Admit implements Log.
func (*Rehearsal) Admit(Class, int) error { return nil }

// Sync implements Log.
func (*Rehearsal) Sync(Position) error { return nil }

// Release implements Log.
func (*Rehearsal) Release(Segment) error { return nil }

// Close implements Log.
func (*Rehearsal) Close() error { return nil }
