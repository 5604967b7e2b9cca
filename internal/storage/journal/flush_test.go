package journal

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"mqbridge/internal/storage/vfs/simdisk"
)

func addAndFlush(t *testing.T, j *Journal, data string) entry {
	e, err := add(j, Ordinary, []byte(data))
	must(t, err)
	must(t, j.Flush(e.at))
	return e
}

func wantAfter(t *testing.T, disk *simdisk.Disk, want []entry) {
	t.Helper()
	j, got := mustOpen(t, disk)
	wantEntries(t, got, want)
	must(t, j.Close())
}

func TestFlushedRecordsSurviveAKillAtOnceAndAPowerCutSoonAfter(t *testing.T) {
	for _, powerCut := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			disk := simdisk.New()
			j, _ := mustOpen(t, disk)
			want := commit(t, j, 1, 10)
			time.Sleep(3 * confirmDelay)
			before := j.Usage().Syncs
			want = append(want, addAndFlush(t, j, "one"), addAndFlush(t, j, "two"))
			if syncs := j.Usage().Syncs - before; syncs != 0 {
				t.Errorf("flushing took %d syncs", syncs)
			}
			if powerCut {
				time.Sleep(confirmDelay)
				synctest.Wait()
				disk = disk.PowerCut(0)
			} else {
				disk = disk.Kill()
			}
			_ = j.Close() // Its disk has halted.
			wantAfter(t, disk, want)
		})
	}
}

func TestFlushDoesNotWaitForAnothersSync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := simdisk.New()
		fsys := &gatedFS{FS: disk}
		j, _ := mustOpen(t, fsys)
		fsys.gate = make(chan struct{})
		synced, err := add(j, Ordinary, []byte("synced"))
		must(t, err)
		var syncer sync.WaitGroup
		syncer.Go(func() { _ = j.Sync(synced.at) }) // The kill interrupts it.
		synctest.Wait()
		flushed := addAndFlush(t, j, "flushed")
		next := disk.Kill()
		close(fsys.gate)
		syncer.Wait()
		_ = j.Close()
		wantAfter(t, next, []entry{synced, flushed})
	})
}

func TestFlushesAmongSyncsSurviveAKillAcrossSegments(t *testing.T) {
	for round := range 20 {
		disk := simdisk.New()
		j, _ := mustOpen(t, disk)
		var writers sync.WaitGroup
		for _, finish := range []func(Position) error{j.Flush, j.Flush, j.Sync, j.Sync} {
			writers.Go(func() {
				for i := range 10 + round {
					e, err := add(j, Ordinary, fmt.Appendf(nil, "%100d", i))
					if err == nil {
						err = finish(e.at)
					}
					if err != nil {
						t.Error(err)
					}
				}
			})
		}
		writers.Wait()
		next := disk.Kill()
		_ = j.Close()
		j, got := mustOpen(t, next)
		if len(got) != 4*(10+round) {
			t.Errorf("%d records survived, want %d", len(got), 4*(10+round))
		}
		must(t, j.Close())
	}
}
