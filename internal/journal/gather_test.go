package journal

import (
	"testing"
	"testing/synctest"
	"time"

	"mqbridge/internal/vfs/simdisk"
)

// afterCrowd runs a test, on a clock of its own, just after so many writers were in Sync at once.
func afterCrowd(t *testing.T, writers int, test func(t *testing.T, j *Journal, write func(n int) <-chan error)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		fsys := &gatedFS{FS: simdisk.New()}
		j, _ := mustOpen(t, fsys)
		write := func(n int) <-chan error {
			results := make(chan error, n)
			for range n {
				e, err := add(j, Ordinary, []byte("x"))
				must(t, err)
				go func() { results <- j.Sync(e.at) }()
				synctest.Wait()
			}
			return results
		}
		fsys.gate = make(chan struct{})
		results := write(writers)
		close(fsys.gate)
		for range writers {
			must(t, <-results)
		}
		test(t, j, write)
	})
}

func TestACrowdThatReturnsSharesOneSync(t *testing.T) {
	afterCrowd(t, 64, func(t *testing.T, j *Journal, write func(int) <-chan error) {
		before, began := j.Usage().Syncs, time.Now()
		results := write(47)
		for range 47 {
			must(t, <-results)
		}
		if syncs, waited := j.Usage().Syncs-before, time.Since(began); syncs != 1 || waited != 0 {
			t.Errorf("they took %d syncs and waited %v, want 1 and no wait", syncs, waited)
		}
	})
}

func TestALoneWriterWaitsAtMostOnceForACrowdThatHasLeft(t *testing.T) {
	for writers, want := range map[int]time.Duration{1: 0, minCrowd - 1: 0, 64: gatherLimit} {
		afterCrowd(t, writers, func(t *testing.T, _ *Journal, write func(int) <-chan error) {
			began := time.Now()
			for range 5 {
				must(t, <-write(1))
			}
			if waited := time.Since(began); waited != want {
				t.Errorf("after %d writers it waited %v, want %v", writers, waited, want)
			}
		})
	}
}
