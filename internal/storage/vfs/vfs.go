// Package vfs is the small part of a file system that durable storage needs.
// Code that goes through it runs unchanged on simdisk, where tests cut the power.
package vfs

import (
	"errors"
	"io"
	"syscall"
)

// ErrLocked means that another holder, in any process, has the lock.
var ErrLocked = errors.New("the lock is held")

// FS is a file system. Errors match fs.ErrNotExist and fs.ErrExist as those of
// package os do. A change of names (Create, Rename, RenameNoReplace, Remove) is
// durable only after SyncDir of each directory that it touched.
type FS interface {
	// Create makes a file for reading and writing, and fails if the name exists.
	Create(name string) (File, error)
	// Open opens an existing file for reading and writing.
	Open(name string) (File, error)
	// OpenRead opens an existing file for reading only.
	OpenRead(name string) (File, error)

	// Rename atomically moves a file, replacing any at the new name.
	Rename(from, to string) error
	// RenameNoReplace moves a file, and fails if the new name exists. Where the
	// file system has no such operation it links and unlinks, so a crash can
	// leave the file under both names.
	RenameNoReplace(from, to string) error
	// Remove deletes a file or an empty directory.
	Remove(name string) error

	// List returns a directory's entries, sorted by name.
	List(dir string) ([]Entry, error)
	// MkdirAll makes a directory and its missing parents, durably.
	MkdirAll(dir string) error
	// SyncDir makes a directory's names durable.
	SyncDir(dir string) error

	// Lock takes an exclusive lock on a file, which it creates if need be, or
	// returns ErrLocked. The lock lasts until it is closed or the process ends.
	Lock(name string) (io.Closer, error)
	// FreeSpace returns the bytes that may still be stored under dir.
	FreeSpace(dir string) (int64, error)
}

// File is an open file. Its methods are safe for concurrent use.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer

	// Sync makes the contents and the size durable. After an error the unsynced
	// data may be lost for good, even though reads show it and a later Sync succeeds.
	Sync() error
	// Allocate extends the file with zeros to at least size, and sets disk space
	// aside for all of it.
	Allocate(size int64) error
	// Truncate sets the size.
	Truncate(size int64) error
	// Size returns the size.
	Size() (int64, error)
}

// Entry is one name in a directory.
type Entry struct {
	Name  string
	Size  int64
	IsDir bool
}

// IsNoSpace reports whether err means a full disk or an exhausted quota.
func IsNoSpace(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
