package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"mqbridge/internal/storage/vfs"
)

// MarkName is the file whose presence says that a folder belongs to a cluster.
const MarkName = "cluster"

// ErrClustered means that a folder is marked, and so may lack the journal's end.
var ErrClustered = errors.New("the journal belongs to a NATS cluster")

// Dir is a journal's folder, locked. A member of a cluster holds it while it opens
// the contents now as a Copy and now as a Journal, never both at once.
type Dir struct {
	fs           vfs.FS
	path         string
	segmentBytes int64
	logger       *slog.Logger
	lock         io.Closer
}

// Lock takes a folder, which it creates if need be.
func Lock(dir string, o Options) (*Dir, error) {
	d := &Dir{
		fs: cmp.Or(o.FS, vfs.OS), path: dir,
		segmentBytes: cmp.Or(o.SegmentBytes, defaultSegmentBytes),
		logger:       cmp.Or(o.Logger, slog.New(slog.DiscardHandler)),
	}
	if !validSegmentBytes(d.segmentBytes) {
		return nil, fmt.Errorf("a journal's segments take from %d to %d bytes, not %d", minSegmentBytes, maxSegmentBytes, d.segmentBytes)
	}
	err := d.fs.MkdirAll(dir)
	if err == nil {
		d.lock, err = d.fs.Lock(filepath.Join(dir, "lock"))
	}
	if errors.Is(err, vfs.ErrLocked) {
		return nil, fmt.Errorf("%s: %w: stop that one, or use another folder", dir, ErrLocked)
	}
	if err != nil {
		return nil, fmt.Errorf("open the journal: %w", err)
	}
	return d, nil
}

// Close unlocks the folder.
func (d *Dir) Close() error { return d.lock.Close() }

// Open opens the journal, marked or not, creating it if there is none. Unless remote
// is nil, the folder must hold exactly what the remote does. Call Replay next.
func (d *Dir) Open(remote Remote) (*Journal, error) {
	m, err := openOrCreateManifest(d.fs, d.path, d.segmentBytes)
	if err != nil {
		return nil, fmt.Errorf("open the journal: %w", err)
	}
	j := d.newJournal(m)
	j.remote = remote
	return j, nil
}

// Marked reports whether the folder belongs to a cluster.
func (d *Dir) Marked() (bool, error) {
	return d.has(func(name string) bool { return name == MarkName })
}

// HoldsJournal reports whether the folder has any file of a journal.
func (d *Dir) HoldsJournal() (bool, error) { return d.has(isJournalFile) }

// Exists is HoldsJournal for a folder that is not locked, and may be missing.
func Exists(fsys vfs.FS, path string) (bool, error) {
	holds, err := (&Dir{fs: fsys, path: path}).HoldsJournal()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return holds, err
}

func isJournalFile(name string) bool {
	_, isSegment := parseSegmentName(name)
	return isSegment || name == manifestName || strings.HasPrefix(name, tornPrefix)
}

func (d *Dir) has(match func(name string) bool) (bool, error) {
	entries, err := d.fs.List(d.path)
	if err != nil {
		return false, fmt.Errorf("open the journal: %w", err)
	}
	return slices.ContainsFunc(entries, func(e vfs.Entry) bool { return match(e.Name) }), nil
}

// erase removes the journal, and leaves the mark.
func (d *Dir) erase() error {
	entries, err := d.fs.List(d.path)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if isJournalFile(e.Name) {
			if err := d.fs.Remove(filepath.Join(d.path, e.Name)); err != nil {
				return err
			}
		}
	}
	return d.fs.SyncDir(d.path)
}
