package vfs

import "golang.org/x/sys/unix"

// Sync is that of os.File, which on macOS is F_FULLFSYNC.

func (f osFile) preallocate(have, size int64) error {
	if have >= size {
		return nil
	}
	store := unix.Fstore_t{Flags: unix.F_ALLOCATEALL, Posmode: unix.F_PEOFPOSMODE, Length: size - have}
	err := f.control("preallocate", func(fd int) error { return unix.FcntlFstore(uintptr(fd), unix.F_PREALLOCATE, &store) })
	if err != nil {
		return err
	}
	return f.Truncate(size)
}

func renameExclusive(from, to string) error { return unix.RenamexNp(from, to, unix.RENAME_EXCL) }
