package journal

import "time"

// A sync costs much the same CPU however many share it. On a quick disk, busy writers
// would spread themselves over many small ones, so the leader of a sync gives most
// of those who were lately about a moment to join it.
const (
	// minCrowd is the fewest writers worth waiting for.
	minCrowd = 8
	// gatherLimit bounds the wait. One that runs out is not repeated for those who stayed away.
	gatherLimit = 2 * time.Millisecond
)

// crowd counts the callers of Sync. The journal's mu guards it.
type crowd struct {
	// waiting need a sync that has not begun.
	waiting int
	// usual is the most that were lately in Sync at once. It falls by one at each sync.
	usual int
	// gathered is nil unless a leader waits. It is closed when enough have come.
	gathered chan struct{}
}

func (c *crowd) large() bool { return c.usual >= minCrowd }

// expectsMore leaves out the slowest quarter, whose work keeps the CPUs busy during the sync.
func (c *crowd) expectsMore() bool { return c.large() && c.waiting < c.usual*3/4 }

func (c *crowd) join() {
	expected := c.expectsMore()
	if c.waiting++; c.gathered != nil && expected && !c.expectsMore() {
		close(c.gathered)
	}
}

// synced notes the end of a sync that served so many.
func (c *crowd) synced(served int) { c.usual = max(served+c.waiting, c.usual-1) }

// gatherLocked waits for the usual crowd, or for the limit. It releases mu meanwhile.
func (j *Journal) gatherLocked() {
	gathered := make(chan struct{})
	j.crowd.gathered = gathered
	j.mu.Unlock()
	select {
	case <-gathered:
	case <-time.After(gatherLimit):
	}
	j.mu.Lock()
	j.crowd.gathered = nil
	if j.crowd.expectsMore() {
		j.crowd.usual = j.crowd.waiting
	}
}
