package journal

import "time"

const (
	// maxGather bounds the wait for more commits to share an append.
	maxGather = 6 * time.Millisecond
	// hastyFlushes is how many flushes wait for nobody after one has waited in vain.
	hastyFlushes = 8
)

// crowd keeps writers in one group. Left alone they split into two that take turns,
// and as a remote has one slow append in flight, that costs much of the rate. So a flush
// waits for those whom the last one served. A lone writer never waits, and writers that
// do not come straight back seldom do.
type crowd struct {
	waiting  int           // for the next flush
	expected int           // how many are worth waiting for
	patience time.Duration // and for how long
	hasty    int           // how many more flushes will not wait
	complete chan struct{} // non-nil while a flush waits
}

func (c *crowd) arrive() {
	if c.waiting++; c.complete != nil && c.waiting >= c.expected {
		close(c.complete)
		c.complete = nil
	}
}

func (c *crowd) depart() (size int, at time.Time) {
	if c.complete != nil {
		c.complete, c.hasty = nil, hastyFlushes+1
	}
	size, c.waiting = c.waiting, 0
	return size, time.Now()
}

func (c *crowd) served(size int, departed time.Time) {
	all := size + c.waiting
	c.expected, c.patience = all-all/32, min(2*time.Since(departed), maxGather) // A few may have other things to do.
	if c.hasty = max(0, c.hasty-1); c.hasty > 0 {
		c.expected = 0
	}
}

// gatherLocked waits for the crowd, as the start of a flush. It releases mu meanwhile.
func (j *Journal) gatherLocked() {
	c := &j.crowd
	if c.waiting >= c.expected || j.buffered >= MaxRun {
		return
	}
	complete, timer := make(chan struct{}), time.NewTimer(c.patience)
	defer timer.Stop()
	j.flushing, c.complete = true, complete
	j.mu.Unlock()
	select {
	case <-complete:
	case <-timer.C:
	}
	j.mu.Lock()
	// The turns are about to swap, so those who wait for this flush to end must look again.
	j.thisTurn.Broadcast()
}
