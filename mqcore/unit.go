package mqcore

import (
	"time"

	"mqbridge/internal/journal"
	"mqbridge/internal/store"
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
	// counted is what counts towards MAXUMSGS.
	counted  int
	keyBytes int
}

func (u *unit) reset() {
	u.commit.Reset()
	*u = unit{commit: u.commit, puts: u.puts[:0], gets: u.gets[:0], streamed: u.streamed[:0]}
}

// class lets the dead letters of a settlement use the journal's reserve: a sink
// that could not store them could not free the full disk either.
func (u *unit) class() journal.Class { return journal.Class(len(u.steps) > 0) }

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
		u.commit.Adds[i].Place |= store.Place(m.state.NextSeq())
	}
	undoSteps := m.applySteps(u)
	if err := m.write(&u.commit); err != nil {
		undoSteps()
		_ = m.backout(u) // It only fails if the manager has, which err says.
		return err
	}
	m.finishSteps(u)
	m.state.ReleaseAdds(&u.commit)
	m.count(u, m.now())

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

// count brings the queues' figures up to date with a commit.
func (m *Manager) count(u *unit, now time.Time) {
	for i, q := range u.puts {
		m.holdRoom(q, -1)
		q.puts++
		q.lastPut = now
		for _, claim := range q.claims {
			claim.arrived(&u.commit.Adds[i].Entry)
		}
		for _, tail := range q.tails {
			tail.arrived(m, &u.commit.Adds[i].Entry)
		}
	}
	for _, q := range u.puts {
		m.skipOverflow(q)
	}
	for _, q := range u.gets {
		q.gets++
		q.lastGet = now
		m.noteShallower(q)
	}
	for _, outcome := range u.streamed {
		if outcome.lost == nil {
			outcome.source.copies++
		} else {
			m.countLostCopy(outcome.source, outcome.lost, now)
		}
	}
}

const dropLogInterval = time.Minute

func (m *Manager) countLostCopy(q *queue, cause error, now time.Time) {
	reason := message.ReasonOf(cause)
	if q.lostCopies == nil {
		q.lostCopies = map[message.Reason]uint64{}
	}
	q.lostCopies[reason]++
	if now.Sub(q.lostCopiesLastReported).Abs() >= dropLogInterval {
		q.lostCopiesLastReported = now
		m.logger.Warn("a copy was lost under STRMQOS(BESTEF); this is logged once a minute at most",
			"queue", q.name, "streamQueue", q.streamQ, "lost", q.lostCopies[reason], "error", cause)
	}
}

// backout undoes a unit of work. It does not wait for the raised backout counts
// to be durable: a crash can lose those of any unit of work that is still open.
func (m *Manager) backout(u *unit) error {
	for _, q := range u.puts {
		m.holdRoom(q, -1)
	}
	m.state.ReleaseAdds(&u.commit)

	var counts store.Commit
	for i, q := range u.gets {
		ref := u.commit.Removals[i]
		counts.Backouts = append(counts.Backouts, store.Backout{Ref: ref, Count: q.entries.Entry(ref.Place).Backouts + 1})
		q.entries.Unlock(ref.Place)
		q.offerAgain(ref.Place)
	}
	defer m.end(u)
	if len(counts.Backouts) > 0 {
		_ = m.write(&counts) // The backout stands even if a full disk loses its counts.
	}
	return m.stopped
}
