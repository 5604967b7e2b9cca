package file

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"mqbridge/internal/archive"
	"mqbridge/internal/storage/vfs"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/sinks/sinktest"
)

func TestTakeOversOnARealDisk(t *testing.T) {
	for name, size := range map[string]Size{"OneFile": 0, "AFileForEachBatch": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sinktest.RunTakeOvers(t, sinktest.ExactlyOnce, func(t *testing.T) sinktest.Destination {
				t.Parallel()
				return destination(vfs.OS, Settings{Dir: t.TempDir(), MinFree: 1, MaxSize: size})
			})
		})
	}
}

// watchedDisk calls before ahead of each change that another machine could notice.
type watchedDisk struct {
	vfs.FS
	before func()
}

func (d watchedDisk) Create(name string) (vfs.File, error) {
	d.before()
	return d.wrap(d.FS.Create(name))
}

func (d watchedDisk) Open(name string) (vfs.File, error) { d.before(); return d.wrap(d.FS.Open(name)) }

func (d watchedDisk) OpenRead(name string) (vfs.File, error) { d.before(); return d.FS.OpenRead(name) }
func (d watchedDisk) Rename(from, to string) error           { d.before(); return d.FS.Rename(from, to) }
func (d watchedDisk) Remove(name string) error               { d.before(); return d.FS.Remove(name) }
func (d watchedDisk) SyncDir(dir string) error               { d.before(); return d.FS.SyncDir(dir) }

func (watchedDisk) RenameNoReplace(string, string) error { panic("on NFS this is not atomic") }

func (d watchedDisk) wrap(file vfs.File, err error) (vfs.File, error) {
	if err != nil {
		return nil, err
	}
	return watchedFile{file, d.before}, nil
}

type watchedFile struct {
	vfs.File
	before func()
}

func (f watchedFile) WriteAt(p []byte, at int64) (int, error) {
	f.before()
	return f.File.WriteAt(p, at)
}
func (f watchedFile) Truncate(size int64) error { f.before(); return f.File.Truncate(size) }
func (f watchedFile) Sync() error               { f.before(); return f.File.Sync() }

// atCall returns a function that acts when it is called for the nth time, from 0.
func atCall(n int, act func()) func() {
	return func() {
		if n--; n == -1 {
			act()
		}
	}
}

// succeed deposes the rig, and returns the next leader.
func (r *rig) succeed() *rig {
	next := r.backup()
	next.replicated, r.deposed = true, true
	return next
}

// leftInDoubt returns the successor of a writer that settled some batches, and wrote one more.
func leftInDoubt(t *testing.T, disk vfs.FS, replicated bool, settled int) *rig {
	r := newRig(disk)
	r.replicated = replicated
	check(t, r.open())
	for range settled {
		check(t, r.deliver())
	}
	r.begin()
	must(r.sink.Deliver(ctx, *r.doubt))
	r.close()
	return r.succeed()
}

func TestALeaderPausedAtAnyCallAndWokenAtAnyOtherDoesNoHarm(t *testing.T) {
	for name, start := range map[string]struct {
		replicated bool
		settled    int
	}{"after a leader": {true, 1}, "after one machine": {false, 1}, "after one machine's empty file": {false, 0}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for pause, paused := 0, true; paused; pause++ {
				for wake, woken := 0, true; paused && woken; wake++ {
					disk := simdisk.New()
					paused, woken = race(t, leftInDoubt(t, disk, start.replicated, start.settled), pause, wake)
				}
			}
		})
	}
}

// race pauses a leader at one call, and wakes it at one of its successor's, or after the last.
// All the while a collector takes each sealed file at once, so a second copy would show.
func race(t *testing.T, old *rig, pause, wake int) (paused, woken bool) {
	disk, collected := old.fs, 0
	collect := func() {
		check(t, archive.Walk(archive.Dir(disk, "/archive"), ".", func(f archive.File) {
			if f.Sealed {
				collected++
				to := fmt.Sprint("/collected/", collected)
				check(t, disk.MkdirAll(to))
				check(t, disk.Rename(filepath.Join("/archive", f.Path), filepath.Join(to, filepath.Base(f.Path))))
			}
		}))
	}
	successor, resume, done := make(chan *rig), make(chan struct{}), make(chan struct{})
	old.fs = watchedDisk{disk, atCall(pause, func() {
		successor <- old.succeed()
		<-resume
	})}
	go func() {
		defer close(done)
		_ = old.drain(6) // It fails once it is deposed.
	}()
	var next *rig
	select {
	case <-done:
		return false, false
	case next = <-successor:
	}
	runOld := sync.OnceFunc(func() {
		collect()
		close(resume)
		<-done
		collect()
	})
	next.fs = watchedDisk{disk, atCall(wake, func() { woken = true; runOld() })}
	if next.drain(10) != nil { // It may lose one race for a mark, and then tries again.
		check(t, next.drain(10))
	}
	early := woken
	runOld()
	collect()

	next.fs = disk
	left := next.files()
	next.settings.Dir = "/collected"
	if err := next.audit(); err != nil || len(left) > 0 || next.sink.Warning() != "" {
		t.Fatalf("paused at call %d and woken at %d: %v; left behind: %v; warning: %s", pause, wake, err, left, next.sink.Warning())
	}
	return true, early
}

func TestAPowerCutOfTheSharedFolderAtAnyCallLosesAndDoublesNothing(t *testing.T) {
	for at, cut := 0, true; cut; at++ {
		for seed := range uint64(8) {
			disk := simdisk.New()
			r := leftInDoubt(t, disk, true, 1)
			var next *rig
			r.fs = watchedDisk{disk, atCall(at, func() {
				next = r.succeed()
				next.fs = disk.PowerCut(seed)
			})}
			if _ = r.drain(6); next == nil {
				cut = false
				break
			}
			check(t, next.drain(8))
			if err := next.audit(); err != nil {
				t.Fatalf("cut at call %d with seed %d: %v", at, seed, err)
			}
		}
	}
}

func TestAFileOnAnotherMachineIsNamedAndSealedWhenItIsBrought(t *testing.T) {
	first, second := simdisk.New(), simdisk.New()
	r := leftInDoubt(t, first, true, 2)
	r.fs = second
	check(t, r.drain(8))
	expect(t, second, "/archive", 4, 5, 6, 7)
	const name = "/archive/queue=Q/date=2026-12-25/one-0000000001.jsonl.zst.open"
	check(t, r.drain(8))
	if warning := r.sink.Warning(); !strings.Contains(warning, name) || verify(archive.Dir(second, "/archive")) == nil {
		t.Fatalf("the gap does not show; the warning is %q", warning)
	}

	file := must(second.Create(name))
	must(file.WriteAt([]byte(snapshot(first, "/archive")[name]), 0))
	check(t, r.drain(8))
	check(t, r.audit())
	check(t, verify(archive.Dir(second, "/archive")))
	if warning := r.sink.Warning(); warning != "" {
		t.Errorf("the warning stays: %s", warning)
	}
}

func TestOneMachineGoesOnFromALeadersOpenFile(t *testing.T) {
	for settled := range 3 {
		r := leftInDoubt(t, simdisk.New(), true, settled)
		r.replicated = false
		check(t, r.drain(8))
		check(t, r.audit())
		names := slices.Sorted(maps.Keys(snapshot(r.fs, "/archive")))
		if settled > 0 && strings.Contains(fmt.Sprint(names), draftSuffix) || !strings.Contains(string(r.state), `"version":1`) {
			t.Errorf("it left %v, and the state %s", names, r.state)
		}
	}
}

func TestTheStateOfALeaderIsReadAndWrittenAsStored(t *testing.T) {
	stored := strings.TrimSpace(string(must(os.ReadFile("testdata/state-v2.json"))))
	if again := string(must(decodeState([]byte(stored))).encode()); again != stored {
		t.Errorf("the state became %s", again)
	}
}

func TestAnArchiveThatStandbysCannotReachIsWarnedOf(t *testing.T) {
	dir := t.TempDir()
	s := Settings{Dir: filepath.Join(dir, "archive")}
	if warnings := s.ReplicatedWarnings(dir); len(warnings) != 1 || !strings.Contains(warnings[0], "not shared") {
		t.Errorf("a local folder gave %q", warnings)
	}
	s.Upload.URL = "s3://backups/mq"
	if warnings := s.ReplicatedWarnings(dir); len(warnings) != 0 {
		t.Errorf("a bucket gave %q", warnings)
	}
}
