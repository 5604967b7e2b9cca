package journal

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"mqbridge/internal/storage/vfs"
	"mqbridge/internal/storage/vfs/simdisk"
)

func TestRecordsOfEverySizeSurviveOnARealDisk(t *testing.T) {
	dir := t.TempDir()
	j, _, err := replay(dir, Options{})
	must(t, err)
	var want []entry
	for _, size := range []int{0, 1, 1000, MaxRecord} {
		want = append(want, commit(t, j, 2, size)...)
	}
	for range 35 { // into the second segment, synced only by Close
		e, err := add(j, Ordinary, bytes.Repeat([]byte("large"), MaxRecord/5))
		must(t, err)
		want = append(want, e)
	}
	if _, err := j.Append(Ordinary, make([]byte, MaxRecord), []byte{0}); err == nil || errors.Is(err, ErrFull) {
		t.Errorf("a record over the limit got %v", err)
	}
	must(t, j.Close())

	j, found, err := replay(dir, Options{SegmentBytes: minSegmentBytes}) // it keeps its own size
	must(t, err)
	wantEntries(t, found, want)
	must(t, j.Close())
}

func TestASecondOpenerIsRefused(t *testing.T) {
	dir := t.TempDir()
	j, err := Open(dir, Options{})
	must(t, err)
	_, err = Open(dir, Options{})
	wantErr(t, err, ErrLocked)
	if !strings.Contains(err.Error(), dir) {
		t.Errorf("%q does not name the folder", err)
	}
	must(t, j.Close())
	j, err = Open(dir, Options{})
	must(t, err)
	must(t, j.Close())
}

func TestAppendDoesNoIOAndItsRecordCanBeReadAtOnce(t *testing.T) {
	disk := simdisk.New()
	j, _ := mustOpen(t, disk)
	disk.Inject(simdisk.Fault{Ops: simdisk.OpMutate | simdisk.OpRead})
	for i := range 100 { // through three segments
		record := fmt.Appendf(nil, "%100d", i)
		at, err := j.Append(Essential, record[:10], record[10:])
		must(t, err)
		got, err := j.Read(at, len(record))
		must(t, err)
		if !bytes.Equal(got, record) {
			t.Fatalf("read %q, want %q", got, record)
		}
	}
}

func TestTheBufferIsBoundedAndIsFlushedWithoutASync(t *testing.T) {
	j, _, err := replay(testDir, Options{FS: simdisk.New(), SegmentBytes: 2 * maxBufferedBytes})
	must(t, err)
	before, record := j.Usage(), make([]byte, MaxRecord)
	for err == nil {
		_, err = j.Append(Ordinary, record)
	}
	wantErr(t, err, ErrFull)
	must(t, j.Admit(Ordinary, len(record)))
	_, err = j.Append(Ordinary, record)
	must(t, err)
	if after := j.Usage(); after.Syncs != before.Syncs || after.AppendedBytes > maxBufferedBytes+MaxRecord {
		t.Errorf("from %+v to %+v", before, after)
	}
	must(t, j.Close())
}

// gatedFS holds each Sync of a reopened file until its gate, if any, lets it pass.
type gatedFS struct {
	vfs.FS
	gate chan struct{}
}

type gatedFile struct {
	vfs.File
	fs *gatedFS
}

func (g *gatedFS) Open(name string) (vfs.File, error) {
	file, err := g.FS.Open(name)
	return gatedFile{file, g}, err
}

func (f gatedFile) Sync() error {
	if f.fs.gate != nil {
		<-f.fs.gate
	}
	return f.File.Sync()
}

func TestThoseWhoArriveDuringASyncShareTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fsys := &gatedFS{FS: simdisk.New()}
		j, _ := mustOpen(t, fsys)
		before := j.Usage().Syncs
		fsys.gate = make(chan struct{})
		results := make(chan error, 64)
		for range 64 {
			e, err := add(j, Ordinary, []byte("x"))
			must(t, err)
			go func() { results <- j.Sync(e.at) }()
			synctest.Wait()
		}
		for _, want := range []int{1, 64} {
			fsys.gate <- struct{}{}
			synctest.Wait()
			if len(results) != want {
				t.Errorf("%d writers are done, want %d", len(results), want)
			}
		}
		close(fsys.gate)
		for range 64 {
			must(t, <-results)
		}
		if got := j.Usage().Syncs - before; got != 2 {
			t.Errorf("64 writers took %d syncs, want 2", got)
		}
	})
}

func TestConcurrentWritersKeepWhatWasSyncedHoweverTheyAreStopped(t *testing.T) {
	for round := range 12 {
		disk := simdisk.New()
		j, _ := mustOpen(t, disk)
		var mu sync.Mutex
		var synced []entry
		var writers sync.WaitGroup
		underWay := make(chan struct{})
		reportUnderWay := sync.OnceFunc(func() { close(underWay) })
		for w := range 16 {
			writers.Go(func() {
				for i := 0; ; i++ {
					e, err := addSyncAndRead(j, fmt.Appendf(nil, "%d %*d", w, 20*w, i))
					if err != nil {
						if unexplained(err) != nil {
							t.Error(err)
						}
						return
					}
					mu.Lock()
					// The count alone does not say that segment 3 is sealed: the writers' records differ in size.
					if synced = append(synced, e); len(synced) >= 500 && e.at.Segment() > 3 {
						reportUnderWay()
					}
					mu.Unlock()
				}
			})
		}
		<-underWay
		must(t, j.Release(3))
		if round%2 == 0 {
			must(t, j.Close())
		}
		image := disk.PowerCut(uint64(round))
		writers.Wait()

		_, found := mustOpen(t, image)
		for _, e := range synced {
			i, ok := slices.BinarySearchFunc(found, e.at, func(e entry, at Position) int { return cmp.Compare(e.at, at) })
			if e.at.Segment() > 3 && (!ok || !found[i].equal(e)) {
				t.Fatalf("round %d: the record at %x is lost", round, e.at)
			}
		}
	}
}

// addSyncAndRead leaves the first segments unread, so that they can be released at any time.
func addSyncAndRead(j *Journal, data []byte) (entry, error) {
	e, err := add(j, Ordinary, data)
	if err == nil && e.at.Segment() > 3 {
		var got []byte
		if got, err = j.Read(e.at, len(data)); err == nil && !bytes.Equal(got, data) {
			err = errBrokenPromise
		}
	}
	if err == nil {
		err = j.Sync(e.at)
	}
	return e, err
}

func TestCallsOutOfOrderAreRefused(t *testing.T) {
	disk := simdisk.New()
	j, err := Open(testDir, small(disk))
	must(t, err)
	_, err = j.Append(Ordinary, nil)
	wantErr(t, err, errNotReplayed)
	must(t, j.Replay(nil))
	e := commit(t, j, 1, 10)[0]
	if j.Replay(nil) == nil || j.Release(e.at.Segment()) == nil {
		t.Error("a second Replay, or releasing the head, was allowed")
	}
	must(t, j.Close())
	_, err = j.Append(Ordinary, nil)
	wantErr(t, err, ErrClosed)
	_, err = j.Read(e.at, 10)
	wantErr(t, err, ErrClosed)
	wantErr(t, j.Admit(Ordinary, 1), ErrClosed)

	j, err = Open(testDir, small(disk))
	must(t, err)
	refusal := errors.New("unknown record")
	wantErr(t, j.Replay(func(Position, []byte) error { return refusal }), refusal)
	must(t, j.Close())
	_, found := mustOpen(t, disk)
	wantEntries(t, found, []entry{e})
}
