package journal

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"mqbridge/internal/storage/vfs/simdisk"
)

// slowRemote takes a fixed time for each append.
type slowRemote struct{}

const remoteDelay = 2 * time.Millisecond

func (slowRemote) Store(at, _ Position, frames []byte, keep func(Position, []byte) error) error {
	time.Sleep(remoteDelay)
	return keep(at, frames)
}
func (slowRemote) Release(Segment) error { return nil }
func (slowRemote) Failed(error)          {}

func TestWritersShareARemoteAppendAndALoneOneWaitsForNobody(t *testing.T) {
	const commits, thinking = 50, remoteDelay / 10
	// Two groups that took turns would need twice the delay for each commit.
	for writers, most := range map[int]time.Duration{1: remoteDelay + thinking, 64: remoteDelay * 3 / 2} {
		synctest.Test(t, func(t *testing.T) {
			d, err := Lock(testDir, Options{FS: simdisk.New(), SegmentBytes: 1 << 20})
			must(t, err)
			j, err := d.Open(slowRemote{})
			must(t, err)
			must(t, j.Replay(nil))
			began := time.Now()
			var left atomic.Int64
			left.Store(int64(writers * commits))
			var group sync.WaitGroup
			for w := range writers {
				group.Go(func() {
					for left.Add(-1) >= 0 {
						time.Sleep(thinking - time.Duration(w))
						commit(t, j, 1, 10)
					}
				})
			}
			group.Wait()
			if each := time.Since(began) / commits; each > most {
				t.Errorf("with %d writers a commit took %v", writers, each)
			}
			must(t, j.Close())
		})
	}
}

func TestWritersThatDoNotComeBackAreSeldomWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, err := Lock(testDir, Options{FS: simdisk.New(), SegmentBytes: 1 << 20})
		must(t, err)
		j, err := d.Open(slowRemote{})
		must(t, err)
		must(t, j.Replay(nil))
		const commits = 1000
		var waited atomic.Int64
		var group sync.WaitGroup
		for range commits {
			time.Sleep(remoteDelay / 3)
			group.Go(func() {
				began := time.Now()
				commit(t, j, 1, 10)
				waited.Add(int64(time.Since(began)))
			})
		}
		group.Wait()
		// With no gathering a commit waits for one and a half appends, and with all of it for two and a half.
		if each := time.Duration(waited.Load() / commits); each > 2*remoteDelay {
			t.Errorf("a commit took %v", each)
		}
		must(t, j.Close())
	})
}
