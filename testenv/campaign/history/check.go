package history

import (
	"fmt"
	"maps"
	"slices"
)

// fate is what the gets of all clients say about one message.
type fate struct {
	// seen is set by any get, even one backed out: it proves that the put was committed.
	seen, removed bool
	// doubts counts the gets of unknown outcome.
	doubts uint8
}

type checker struct {
	*History
	report Report
	fates  table[fate]
}

// Check gives the verdict. The clients must have stopped with no unit of work
// open on the server, and every destination must have been fed all that it holds.
// It may be called again after more has been fed.
func (h *History) Check() *Report {
	h.mu.Lock()
	defer h.mu.Unlock()
	c := checker{History: h, report: Report{
		Totals: h.totals, Held: map[string]int{}, Repeats: map[string]int{},
		Counts: maps.Clone(h.found.Counts), Examples: slices.Clone(h.found.Examples),
	}}
	for _, o := range h.holdings {
		c.report.Held[o.d.Name], c.report.Repeats[o.d.Name] = o.held, o.repeats
	}
	for _, pass := range []func(*Unit){c.followGets, c.checkUnit} {
		for _, client := range h.clients {
			for _, u := range client.units {
				pass(u)
			}
		}
	}
	return &c.report
}

func (u *Unit) String() string {
	return fmt.Sprintf("%s's unit of %d puts from %v and %d gets (%v)",
		u.client.name, u.count, Key{u.client.id, u.first}, len(u.gets), u.outcome)
}

func (c *checker) followGets(u *Unit) {
	for _, key := range u.gets {
		f := c.fates.at(key)
		f.seen = true
		switch u.outcome {
		case Committed:
			if f.removed {
				c.report.add(GotTwice, u.client.name, "%v was also removed by another get", key)
			}
			f.removed = true
		case Unknown:
			f.doubts = min(f.doubts, 254) + 1
		case BackedOut:
		}
	}
}

// evidence names a place that shows a unit to have taken effect, and one that shows it not to have.
type evidence struct{ applied, undone string }

func (c *checker) checkUnit(u *Unit) {
	var all evidence
	partial := false
	puts := u.Puts()
	for _, o := range c.holdings {
		if !o.covers(u.client) {
			continue
		}
		var here evidence
		for _, key := range puts {
			if o.takes(key) {
				c.checkPut(u, o, key, &here)
			}
		}
		if o.d.Original && u.outcome == Unknown {
			c.weighGets(u, o, &here)
		}
		if here.applied != "" && here.undone != "" {
			c.report.add(Partial, o.d.Name, "%v took effect in part", u)
			partial = true
		}
		all = evidence{max(all.applied, here.applied), max(all.undone, here.undone)}
	}
	if u.outcome == Unknown && !partial && all.applied != "" && all.undone != "" {
		c.report.add(Disagreement, all.undone, "%v took effect at %s, but not here", u, all.applied)
	}
}

func (c *checker) checkPut(u *Unit, o *Holding, key Key, e *evidence) {
	name, held := o.d.Name, o.has(key)
	var f fate
	if o.d.Original {
		f = c.fates.get(key)
	}
	arrived := held || f.seen
	if arrived {
		e.applied = name
	} else {
		e.undone = name
	}
	switch {
	case arrived && u.outcome == BackedOut:
		c.report.add(Resurrected, name, "%v of %v", key, u)
	case held && f.removed:
		c.report.add(StillQueued, name, "%v", key)
	case !held && !f.removed && f.doubts == 0 && (f.seen || u.outcome == Committed):
		c.report.add(Missing, name, "%v of %v", key, u)
	}
	// A client moves on from a commit in doubt, which may then land after its successors.
	marks := o.marks.get(key)
	withinUnit := marks&overtaken != 0 && key.Number+1 < u.first+u.count
	if !o.d.Unordered && marks&late != 0 && (u.outcome != Unknown || withinUnit) {
		c.report.add(Disorder, name, "%v of %v follows a later message", key, u)
	}
}

// weighGets adds what the original queue says about the gets of a unit in doubt.
// A message that has gone says nothing if another such unit got it too.
func (c *checker) weighGets(u *Unit, o *Holding, e *evidence) {
	for _, key := range u.gets {
		if f := c.fates.get(key); o.has(key) || f.removed {
			e.undone = o.d.Name
		} else if f.doubts == 1 {
			e.applied = o.d.Name
		}
	}
}
