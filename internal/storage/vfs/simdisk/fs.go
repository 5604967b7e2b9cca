package simdisk

import (
	"cmp"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"mqbridge/internal/storage/vfs"
)

// do runs one operation on a name, under the machine's lock.
func (d *Disk) do(op Op, verb, name string, act func(name string) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	name = filepath.Clean(name)
	if _, err := d.begin(op, verb, name); err != nil {
		return err
	}
	if err := act(name); err != nil {
		return pathError(verb, name, err)
	}
	return nil
}

// checkNew says why a name cannot be made.
func (d *Disk) checkNew(name string) error {
	if !d.names.dirs[filepath.Dir(name)] {
		return syscall.ENOENT
	}
	if d.names.visible[name] != nil || d.names.dirs[name] {
		return syscall.EEXIST
	}
	return nil
}

// Create implements vfs.FS.
func (d *Disk) Create(name string) (f vfs.File, err error) {
	err = d.do(OpCreate, "create", name, func(name string) error {
		if err := d.checkNew(name); err != nil {
			return err
		}
		d.names.bind(name, newInode(content{}))
		f = d.newHandle(name, true)
		return nil
	})
	return f, err
}

// Open implements vfs.FS.
func (d *Disk) Open(name string) (vfs.File, error) { return d.open(name, true) }

// OpenRead implements vfs.FS.
func (d *Disk) OpenRead(name string) (vfs.File, error) { return d.open(name, false) }

func (d *Disk) open(name string, writable bool) (f vfs.File, err error) {
	err = d.do(OpRead, "open", name, func(name string) error {
		if d.names.visible[name] == nil {
			return syscall.ENOENT
		}
		f = d.newHandle(name, writable)
		return nil
	})
	return f, err
}

// Rename implements vfs.FS, for files only.
func (d *Disk) Rename(from, to string) error { return d.rename(from, filepath.Clean(to), true) }

// RenameNoReplace implements vfs.FS.
func (d *Disk) RenameNoReplace(from, to string) error {
	return d.rename(from, filepath.Clean(to), false)
}

func (d *Disk) rename(from, to string, replace bool) error {
	return d.do(OpRename, "rename", from, func(from string) error {
		if d.names.visible[from] == nil {
			return syscall.ENOENT
		}
		if !replace || d.names.visible[to] == nil {
			if err := d.checkNew(to); err != nil {
				return err
			}
		}
		if from != to {
			d.names.rename(from, to)
		}
		return nil
	})
}

// Remove implements vfs.FS.
func (d *Disk) Remove(name string) error {
	return d.do(OpRemove, "remove", name, func(name string) error {
		switch {
		case d.names.visible[name] != nil:
			d.names.bind(name, nil)
		case !d.names.dirs[name]:
			return syscall.ENOENT
		case len(d.entries(name)) > 0 || filepath.Dir(name) == name:
			return syscall.ENOTEMPTY
		default:
			delete(d.names.dirs, name)
		}
		return nil
	})
}

// List implements vfs.FS.
func (d *Disk) List(dir string) (entries []vfs.Entry, err error) {
	err = d.do(OpRead, "list", dir, func(dir string) error {
		entries = d.entries(dir)
		return d.checkDir(dir)
	})
	return entries, err
}

func (d *Disk) checkDir(dir string) error {
	if !d.names.dirs[dir] {
		return syscall.ENOENT
	}
	return nil
}

func (d *Disk) entries(dir string) (entries []vfs.Entry) {
	for name, node := range d.names.visible {
		if filepath.Dir(name) == dir {
			entries = append(entries, vfs.Entry{Name: filepath.Base(name), Size: node.cache.size})
		}
	}
	for name := range d.names.dirs {
		if name != dir && filepath.Dir(name) == dir {
			entries = append(entries, vfs.Entry{Name: filepath.Base(name), IsDir: true})
		}
	}
	slices.SortFunc(entries, func(a, b vfs.Entry) int { return cmp.Compare(a.Name, b.Name) })
	return entries
}

// MkdirAll implements vfs.FS.
func (d *Disk) MkdirAll(dir string) error {
	return d.do(OpCreate, "mkdir", dir, func(dir string) error {
		for p := dir; !d.names.dirs[p]; p = filepath.Dir(p) {
			if d.names.visible[p] != nil {
				return syscall.ENOTDIR
			}
		}
		d.names.mkdirAll(dir)
		return nil
	})
}

// SyncDir implements vfs.FS.
func (d *Disk) SyncDir(dir string) error {
	return d.do(OpSyncDir, "sync", dir, func(dir string) error {
		if !d.ignoresSync(dir) {
			d.names.sync(dir)
		}
		return d.checkDir(dir)
	})
}

// Lock implements vfs.FS.
func (d *Disk) Lock(name string) (lock io.Closer, err error) {
	err = d.do(0, "lock", name, func(name string) error {
		if d.locks[name] {
			return vfs.ErrLocked
		}
		if d.names.visible[name] == nil {
			if err := d.checkNew(name); err != nil {
				return err
			}
			d.names.bind(name, newInode(content{}))
		}
		d.locks[name] = true
		lock = unlocker(sync.OnceFunc(func() {
			d.mu.Lock()
			defer d.mu.Unlock()
			delete(d.locks, name)
		}))
		return nil
	})
	return lock, err
}

type unlocker func()

func (u unlocker) Close() error {
	u()
	return nil
}

// FreeSpace implements vfs.FS.
func (d *Disk) FreeSpace(dir string) (free int64, err error) {
	err = d.do(0, "statfs", dir, func(dir string) error {
		free = d.free()
		return d.checkDir(dir)
	})
	return free, err
}
