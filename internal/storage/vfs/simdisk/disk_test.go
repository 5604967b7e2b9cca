package simdisk

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"syscall"
	"testing"

	"mqbridge/internal/storage/vfs"
)

func want(t *testing.T, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Fatalf("got error %v, want %v", err, target)
	}
}

func write(file vfs.File, content string) error {
	_, err := file.WriteAt([]byte(content), 0)
	return err
}

// durableFile returns a disk with one synced file, "a".
func durableFile(t *testing.T, content string) (*Disk, vfs.File) {
	t.Helper()
	d := New()
	file, err := d.Create("a")
	want(t, err, nil)
	want(t, errors.Join(write(file, content), file.Sync(), d.SyncDir(".")), nil)
	return d, file
}

func read(d *Disk, name string) string {
	file, err := d.OpenRead(name)
	if err != nil {
		return "missing"
	}
	b := make([]byte, 4096)
	n, _ := file.ReadAt(b, 0)
	return string(b[:n])
}

// wantOutcomes checks the whole set of things that power cuts leave.
func wantOutcomes(t *testing.T, d *Disk, observe func(*Disk) string, outcomes ...string) {
	t.Helper()
	seen := map[string]bool{}
	for seed := range uint64(500) {
		outcome := observe(d.PowerCut(seed))
		if again := observe(d.PowerCut(seed)); again != outcome {
			t.Fatalf("seed %d gave %q and then %q", seed, outcome, again)
		}
		seen[outcome] = true
	}
	slices.Sort(outcomes)
	if got := slices.Sorted(maps.Keys(seen)); !slices.Equal(got, outcomes) {
		t.Errorf("power cuts left %q, want %q", got, outcomes)
	}
}

func fileA(d *Disk) string { return read(d, "a") }

func TestAnUnsyncedSectorIsKeptDroppedZeroedOrLeftAtAnEarlierWrite(t *testing.T) {
	d, file := durableFile(t, "1 safe")
	want(t, errors.Join(write(file, "2"), write(file, "3")), nil)
	wantOutcomes(t, d, fileA, "1 safe", "2 safe", "3 safe", "\x00 safe")
}

func TestSectorsOfOneWriteLandInAnyOrder(t *testing.T) {
	d, file := durableFile(t, string(make([]byte, 2*sectorBytes)))
	want(t, write(file, string(bytes.Repeat([]byte{1}, 2*sectorBytes))), nil)
	wantOutcomes(t, d, func(d *Disk) string { return fmt.Sprint(fileA(d)[0], fileA(d)[sectorBytes]) }, "0 0", "0 1", "1 0", "1 1")
}

func TestUnsyncedNamesLandInAnyOrderButARenameIsAtomic(t *testing.T) {
	d, _ := durableFile(t, "x")
	want(t, d.Rename("a", "b"), nil)
	_, err := d.Create("c")
	want(t, err, nil)
	wantOutcomes(t, d, func(d *Disk) string { return read(d, "a") + "," + read(d, "b") + "," + read(d, "c") },
		"x,missing,missing", "x,missing,", "missing,x,missing", "missing,x,")
}

func TestARenameBetweenDirectoriesNeedsBothSynced(t *testing.T) {
	d, _ := durableFile(t, "x")
	want(t, errors.Join(d.MkdirAll("sub"), d.Rename("a", "sub/a"), d.SyncDir("sub")), nil)
	wantOutcomes(t, d, func(d *Disk) string { return read(d, "a") + "," + read(d, "sub/a") }, "x,x", "missing,x")
}

func TestAKillKeepsTheCacheUnsyncedAndDropsLocks(t *testing.T) {
	d, file := durableFile(t, "old")
	_, err := d.Lock("lock")
	want(t, err, nil)
	d.HaltAt(2)
	want(t, write(file, "new"), nil)
	want(t, file.Sync(), ErrHalted)
	_, err = d.List(".")
	want(t, err, ErrHalted)

	next := d.Kill()
	_, err = next.Lock("lock")
	want(t, err, nil)
	if cached, stored := fileA(next), fileA(next.PowerCut(0)); cached != "new" || stored != "old" {
		t.Errorf("the cache has %q and the disk %q", cached, stored)
	}
}

func TestAFailedSyncDropsDataThatTheNextSyncSeemsToSave(t *testing.T) {
	d, file := durableFile(t, "old")
	d.Inject(Fault{Ops: OpSync})
	want(t, write(file, "new"), nil)
	want(t, file.Sync(), syscall.EIO)
	want(t, file.Sync(), nil)
	if got := fileA(d); got != "new" {
		t.Errorf("the cache has %q", got)
	}
	wantOutcomes(t, d, fileA, "old")
}

func TestAFaultStrikesFromTheNthMatchingCall(t *testing.T) {
	d, file := durableFile(t, "")
	d.Inject(Fault{Path: "other"}, Fault{Ops: OpWrite, Nth: 2, Persistent: true, Short: true, Err: syscall.ENOSPC})
	want(t, errors.Join(file.Sync(), write(file, "1111")), nil)
	want(t, write(file, "2222"), syscall.ENOSPC)
	want(t, write(file, "33"), syscall.ENOSPC)
	if got := fileA(d); got != "3211" {
		t.Errorf("the file has %q", got)
	}
	d.Inject()
	want(t, write(file, "4"), nil)
}

func TestAFullDiskTakesOverwritesAndFreesARemovedFileWhenItIsClosed(t *testing.T) {
	d, file := durableFile(t, "12")
	d.SetCapacity(3)
	want(t, file.Allocate(4), syscall.ENOSPC)
	want(t, write(file, "abcd"), syscall.ENOSPC)
	want(t, errors.Join(write(file, "xyz"), d.Remove("a")), nil)
	held := d.Used()
	want(t, file.Close(), nil)
	if held != 3 || d.Used() != 0 {
		t.Errorf("used %d bytes while open and %d after", held, d.Used())
	}
}
