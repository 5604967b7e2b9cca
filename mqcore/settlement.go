package mqcore

import (
	"slices"

	"mqbridge/internal/storage/store"
)

// claimStep is a change to a claim, made as its unit of work commits.
type claimStep struct {
	claim *Claim
	// settles is how many of the held messages it is done with.
	settles int
	change  func(*store.Commit)
}

func (c *Claim) inUnit(conn *Conn, settles int, change func(*store.Commit)) {
	conn.unit.steps = append(conn.unit.steps, claimStep{c, settles, change})
}

// applySteps changes the claims and adds that to the commit. If the commit
// cannot be written, undo puts them back.
func (m *Manager) applySteps(u *unit) (undo func()) {
	if len(u.steps) == 0 {
		return func() {}
	}
	before := map[*Claim]Claim{}
	for _, step := range u.steps {
		if step.claim.removed {
			continue
		}
		if _, seen := before[step.claim]; !seen {
			before[step.claim] = *step.claim
		}
		step.change(&u.commit)
		u.commit.Keys = append(u.commit.Keys, step.claim.key())
	}
	return func() {
		for claim, was := range before {
			claim.progress, claim.removed = was.progress, was.removed
		}
	}
}

// finishSteps follows the commit that applySteps added to.
func (m *Manager) finishSteps(u *unit) {
	for _, step := range u.steps {
		c, q := step.claim, step.claim.queue
		if c.removed && m.claims[c.name] == c {
			delete(m.claims, c.name)
			q.claims = slices.DeleteFunc(q.claims, func(other *Claim) bool { return other == c })
		}
	}
	for _, removal := range u.commit.Removals[len(u.gets):] {
		for _, step := range u.steps {
			if q := step.claim.queue; q.entries.ID == removal.Queue {
				u.gets = append(u.gets, q)
				break
			}
		}
	}
}
