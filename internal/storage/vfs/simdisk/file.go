package simdisk

import (
	"io"
	"io/fs"
	"syscall"
)

// file is an open file. Faults and IgnoreSyncs know it by the name it was opened under.
type file struct {
	disk     *Disk
	node     *inode
	name     string
	writable bool
}

func (d *Disk) newHandle(name string, writable bool) *file {
	f := &file{d, d.names.visible[name], name, writable}
	d.handles[f] = true
	return f
}

func (f *file) begin(op Op, verb string) (*Fault, error) {
	if !f.disk.handles[f] {
		return nil, pathError(verb, f.name, fs.ErrClosed)
	}
	if op&(OpWrite|OpResize) != 0 && !f.writable {
		return nil, pathError(verb, f.name, syscall.EBADF)
	}
	return f.disk.begin(op, verb, f.name)
}

func (f *file) ReadAt(b []byte, offset int64) (int, error) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if _, err := f.begin(OpRead, "read"); err != nil {
		return 0, err
	}
	if n := f.node.cache.read(b, offset); n < len(b) {
		return n, io.EOF
	}
	return len(b), nil
}

func (f *file) WriteAt(b []byte, offset int64) (int, error) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	fault, err := f.begin(OpWrite, "write")
	if err != nil {
		if fault == nil || !fault.Short {
			return 0, err
		}
		b = b[:len(b)/2]
	}
	if excess := f.excess(offset + int64(len(b))); excess > 0 {
		b, err = b[:max(0, int64(len(b))-excess)], pathError("write", f.name, syscall.ENOSPC)
	}
	f.node.write(b, offset)
	return len(b), err
}

// excess returns by how much a size would overfill the disk.
func (f *file) excess(size int64) int64 {
	if size <= f.node.cache.size {
		return 0
	}
	return size - f.node.cache.size - f.disk.free()
}

func (f *file) Sync() error {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	fault, err := f.begin(OpSync, "sync")
	if fault != nil {
		clear(f.node.dirty)
	}
	if err == nil && !f.disk.ignoresSync(f.name) {
		f.node.sync()
	}
	return err
}

func (f *file) Allocate(size int64) error { return f.resize("allocate", size, false) }
func (f *file) Truncate(size int64) error { return f.resize("truncate", size, true) }

func (f *file) resize(verb string, size int64, shrink bool) error {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if _, err := f.begin(OpResize, verb); err != nil {
		return err
	}
	if f.excess(size) > 0 {
		return pathError(verb, f.name, syscall.ENOSPC)
	}
	if shrink || size > f.node.cache.size {
		f.node.resize(size)
	}
	return nil
}

func (f *file) Size() (int64, error) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	_, err := f.begin(0, "stat")
	return f.node.cache.size, err
}

func (f *file) Close() error {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	_, err := f.begin(0, "close")
	delete(f.disk.handles, f)
	return err
}
