package vfs

import "golang.org/x/sys/unix"

func (f osFile) Sync() error { return f.control("fdatasync", unix.Fdatasync) }

func (f osFile) preallocate(_, size int64) error {
	return f.control("fallocate", func(fd int) error { return unix.Fallocate(fd, 0, 0, size) })
}

func renameExclusive(from, to string) error {
	return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
}
