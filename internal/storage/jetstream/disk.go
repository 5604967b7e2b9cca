package jetstream

import (
	"fmt"
	"sync"
	"time"

	"mqbridge/internal/storage/vfs"
)

// watchedDisk knows which of its operations are under way. A dead disk or mount often
// gives no error, and a leader that waited on it in silence would never be replaced.
// Writes alone would not show it, because the cache goes on taking them.
type watchedDisk struct {
	vfs.FS

	mu    sync.Mutex
	calls uint64
	began map[uint64]time.Time
}

func watchDisk(fsys vfs.FS) *watchedDisk {
	return &watchedDisk{FS: fsys, began: map[uint64]time.Time{}}
}

func (d *watchedDisk) begin() (call uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.calls++
	d.began[d.calls] = time.Now()
	return d.calls
}

func (d *watchedDisk) end(call uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.began, call)
}

// busySince reports whether an operation that began before a time has yet to end.
func (d *watchedDisk) busySince(t time.Time) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, began := range d.began {
		if began.Before(t) {
			return true
		}
	}
	return false
}

// checkDisk ends the turn of a leader whose disk hangs. A standby's stops it from leading anyway.
func (m *Member) checkDisk() {
	if !m.disk.busySince(time.Now().Add(-m.timing.StepDown)) {
		return
	}
	err := fmt.Errorf("the disk of %s has not answered for %v", m.options.Dir, m.timing.StepDown)
	if log := m.view.openLog(); log != nil {
		log.Fail(err)
	}
	m.view.setTrouble(err)
}

func (d *watchedDisk) open(open func(string) (vfs.File, error), name string) (vfs.File, error) {
	defer d.end(d.begin())
	file, err := open(name)
	if err != nil {
		return nil, err
	}
	return watchedFile{file, d}, nil
}

func (d *watchedDisk) Create(name string) (vfs.File, error)   { return d.open(d.FS.Create, name) }
func (d *watchedDisk) Open(name string) (vfs.File, error)     { return d.open(d.FS.Open, name) }
func (d *watchedDisk) OpenRead(name string) (vfs.File, error) { return d.open(d.FS.OpenRead, name) }

func (d *watchedDisk) Rename(from, to string) error {
	defer d.end(d.begin())
	return d.FS.Rename(from, to)
}

func (d *watchedDisk) Remove(name string) error {
	defer d.end(d.begin())
	return d.FS.Remove(name)
}

func (d *watchedDisk) List(dir string) ([]vfs.Entry, error) {
	defer d.end(d.begin())
	return d.FS.List(dir)
}

func (d *watchedDisk) SyncDir(dir string) error {
	defer d.end(d.begin())
	return d.FS.SyncDir(dir)
}

type watchedFile struct {
	vfs.File
	disk *watchedDisk
}

func (f watchedFile) ReadAt(b []byte, offset int64) (int, error) {
	defer f.disk.end(f.disk.begin())
	return f.File.ReadAt(b, offset)
}

func (f watchedFile) WriteAt(b []byte, offset int64) (int, error) {
	defer f.disk.end(f.disk.begin())
	return f.File.WriteAt(b, offset)
}

func (f watchedFile) Allocate(size int64) error {
	defer f.disk.end(f.disk.begin())
	return f.File.Allocate(size)
}

func (f watchedFile) Sync() error {
	defer f.disk.end(f.disk.begin())
	return f.File.Sync()
}

func (f watchedFile) Close() error {
	defer f.disk.end(f.disk.begin())
	return f.File.Close()
}
