package vfs_test

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"testing"

	"mqbridge/internal/storage/vfs"
	"mqbridge/internal/storage/vfs/simdisk"
)

// onBoth holds the simulated disk to what the real one does.
func onBoth(t *testing.T, test func(t *testing.T, fsys vfs.FS, dir string)) {
	for name, fsys := range map[string]vfs.FS{"os": vfs.OS, "simdisk": simdisk.New()} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "new", "folder")
			want(t, fsys.MkdirAll(dir), nil)
			want(t, fsys.MkdirAll(dir), nil)
			test(t, fsys, dir)
		})
	}
}

func want(t *testing.T, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Fatalf("got error %v, want %v", err, target)
	}
}

func create(t *testing.T, fsys vfs.FS, path, content string) {
	t.Helper()
	file, err := fsys.Create(path)
	want(t, err, nil)
	_, err = file.WriteAt([]byte(content), 0)
	want(t, errors.Join(err, file.Sync(), file.Close()), nil)
}

func TestNamesAreReplacedOnlyByRename(t *testing.T) {
	onBoth(t, func(t *testing.T, fsys vfs.FS, dir string) {
		a, b, c := filepath.Join(dir, "a"), filepath.Join(dir, "b"), filepath.Join(dir, "c")
		create(t, fsys, a, "1")
		create(t, fsys, b, "22")
		_, err := fsys.Create(a)
		want(t, err, fs.ErrExist)
		want(t, fsys.RenameNoReplace(a, b), fs.ErrExist)
		want(t, fsys.RenameNoReplace(a, c), nil)
		want(t, fsys.Rename(c, b), nil)
		_, err = fsys.Open(a)
		want(t, err, fs.ErrNotExist)
		want(t, fsys.Remove(c), fs.ErrNotExist)
		_, err = fsys.List(c)
		want(t, err, fs.ErrNotExist)
		want(t, fsys.SyncDir(dir), nil)
		entries, err := fsys.List(dir)
		want(t, err, nil)
		if !slices.Equal(entries, []vfs.Entry{{Name: "b", Size: 1}}) {
			t.Errorf("listed %v", entries)
		}
	})
}

func TestAllocateExtendsWithZerosAndNeverShrinks(t *testing.T) {
	onBoth(t, func(t *testing.T, fsys vfs.FS, dir string) {
		path := filepath.Join(dir, "a")
		create(t, fsys, path, "abcdef")
		file, err := fsys.Open(path)
		want(t, err, nil)
		want(t, errors.Join(file.Truncate(3), file.Allocate(5), file.Allocate(1)), nil)
		b := make([]byte, 10)
		n, err := file.ReadAt(b, 0)
		want(t, err, io.EOF)
		if size, err := file.Size(); string(b[:n]) != "abc\x00\x00" || size != 5 || err != nil {
			t.Errorf("read %q; size %d, %v", b[:n], size, err)
		}
		want(t, file.Close(), nil)
		if free, err := fsys.FreeSpace(dir); free <= 0 || err != nil {
			t.Errorf("free space is %d, %v", free, err)
		}
	})
}

func TestALockHasOneHolder(t *testing.T) {
	onBoth(t, func(t *testing.T, fsys vfs.FS, dir string) {
		for range 2 {
			lock, err := fsys.Lock(filepath.Join(dir, "lock"))
			want(t, err, nil)
			_, err = fsys.Lock(filepath.Join(dir, "lock"))
			want(t, err, vfs.ErrLocked)
			want(t, lock.Close(), nil)
		}
	})
}
