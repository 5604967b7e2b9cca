package journal

import "time"

const (
	// maxGather bounds the wait for more commits to share an append.
	maxGather = 6 * time.Millisecond
	// skippedWaits is how many flushes start at once after a wait has timed out.
	skippedWaits = 8
)

// groupCommit makes concurrent writers share one append to a replicated log.
//
// Only one append is in flight at a time, and it is slow. Without a wait, writers split
// into two groups that alternate, which lowers the rate. So a flush waits for as many
// writers as were active during the last one. A single writer never waits, and after a
// wait times out, the next few flushes do not wait.
type groupCommit struct {
	waiting   int           // writers that wait for the next flush
	expected  int           // how many writers the next flush waits for
	maxWait   time.Duration // how long it waits for them
	skipWaits int           // how many more flushes start at once
	complete  chan struct{} // non-nil while a flush waits
}

// join counts a writer, and starts a waiting flush once enough have joined.
func (g *groupCommit) join() {
	g.waiting++
	if g.complete != nil && g.waiting >= g.expected {
		close(g.complete)
		g.complete = nil
	}
}

// startFlush returns the size of the group that a flush takes, and when it began.
func (g *groupCommit) startFlush() (size int, started time.Time) {
	if g.complete != nil { // The wait timed out.
		g.complete, g.skipWaits = nil, skippedWaits+1
	}
	size, g.waiting = g.waiting, 0
	return size, time.Now()
}

// endFlush sets what the next flush waits for.
func (g *groupCommit) endFlush(size int, started time.Time) {
	active := size + g.waiting
	g.expected = active - active/32 // A few writers may not commit again soon.
	g.maxWait = min(2*time.Since(started), maxGather)
	g.skipWaits = max(0, g.skipWaits-1)
	if g.skipWaits > 0 {
		g.expected = 0
	}
}

// gatherLocked waits for the expected writers, as the start of a flush. It releases mu meanwhile.
func (j *Journal) gatherLocked() {
	g := &j.group
	if g.waiting >= g.expected || j.buffered >= MaxRun {
		return
	}
	complete, timer := make(chan struct{}), time.NewTimer(g.maxWait)
	defer timer.Stop()
	j.flushing, g.complete = true, complete
	j.mu.Unlock()
	select {
	case <-complete:
	case <-timer.C:
	}
	j.mu.Lock()
	// The turns are about to swap, so those who wait for this flush to end must look again.
	j.thisTurn.Broadcast()
}
