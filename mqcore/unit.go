package mqcore

import (
	"time"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// unit is a unit of work. It holds no message, only what its commit will say.
type unit struct {
	commit store.Commit
	// puts runs parallel to commit.Adds, and gets to commit.Removals.
	puts, gets []*queue
	streamed   []streamed
	// steps change claims, which others may change too until the commit.
	steps []claimStep
	own   ownPuts
	// counting is the commit that records a delivery, kept to save allocations, and
	// unflushed the position of the last that may still be only in memory.
	counting  store.Commit
	unflushed journal.Position
	// counted is what counts towards MAXUMSGS.
	counted  int
	keyBytes int
}

func (u *unit) reset() {
	u.commit.Reset()
	*u = unit{commit: u.commit, counting: u.counting, puts: u.puts[:0], gets: u.gets[:0], streamed: u.streamed[:0]}
}

// class lets the dead letters of a settlement use the journal's reserve: a sink
// that could not store them could not free the full disk either.
func (u *unit) class() journal.Class { return journal.Class(len(u.steps) > 0) }

// keeps reports whether a non-persistent message that the unit puts to a queue is journaled.
// A sink's dead letter is, as it takes the place of a message that was.
func (u *unit) keeps(q *queue) bool {
	return q.keepsNonPersistent() || len(u.steps) > 0 && !q.definition.transient
}

func (m *Manager) checkUnitLimit(u *unit) error {
	if u.counted < m.limits.maxUncommitted {
		return nil
	}
	return message.Errorf(message.ReasonSyncpointLimitReached,
		"the unit of work has %d messages already; commit sooner, or raise MAXUMSGS", u.counted)
}

// commit ends a unit of work, and returns once that is durable.
func (m *Manager) commit(u *unit) error {
	for i := range u.commit.Adds {
		add := &u.commit.Adds[i]
		add.Place |= store.Place(m.state.NextSeq())
		add.Persistent = add.Persistent || u.keeps(u.puts[i])
	}
	u.omitTakenPuts()
	undoSteps := m.applySteps(u)
	m.addLostCopies(u)
	if err := m.write(&u.commit); err != nil {
		undoSteps()
		_ = m.backout(u) // It only fails if the manager has, which err says.
		return err
	}
	m.finishSteps(u)
	m.state.ReleaseAdds(&u.commit)
	now := m.now()
	m.countPuts(u, now)
	m.commitOwnPuts(u)
	m.countGets(u, now)

	err := m.awaitDurable()
	m.end(u)
	return err
}

// end follows a commit or a backout.
func (m *Manager) end(u *unit) {
	for _, queues := range [...][]*queue{u.puts, u.gets} {
		for _, q := range queues {
			q.wake()
			m.purgeIfDeleted(q)
		}
	}
	u.reset()
}

// countPuts and countGets bring the queues' figures up to date with a commit.
func (m *Manager) countPuts(u *unit, now time.Time) {
	for i, q := range u.puts {
		m.holdRoom(q, -1)
		q.puts++
		q.lastPut = now
		for _, claim := range q.claims {
			claim.backlog++
		}
		for _, tail := range q.tails {
			tail.arrived(m, &u.commit.Adds[i].Entry)
		}
	}
	for _, q := range u.puts {
		m.skipOverflow(q)
	}
	for _, outcome := range u.streamed {
		if outcome.lost == nil {
			outcome.source.copies++
		} else {
			m.logLostCopy(outcome.source, outcome.lost, now)
		}
	}
}

func (m *Manager) countGets(u *unit, now time.Time) {
	for _, q := range u.gets {
		q.gets++
		q.lastGet = now
		m.noteShallower(q)
	}
}

const dropLogInterval = time.Minute

// backout undoes a unit of work. Its gets have raised the backout counts already.
func (m *Manager) backout(u *unit) error {
	u.backOutOwnPuts()
	for _, q := range u.puts {
		m.holdRoom(q, -1)
	}
	m.state.ReleaseAdds(&u.commit)
	for i, q := range u.gets {
		place := u.commit.Removals[i].Place
		q.entries.Unlock(place)
		q.offerAgain(place)
	}
	m.end(u)
	return m.stopped
}
