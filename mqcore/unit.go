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
	puts []unitPut
	gets []*queue
	lost []lostCopy
	// steps change claims, which others may change too until the commit.
	steps []claimStep
	// counted is what counts towards MAXUMSGS.
	counted  int
	keyBytes int
}

type unitPut struct {
	queue *queue
	// copyOf is the source, if this is a copy.
	copyOf *queue
}

type lostCopy struct {
	source *queue
	cause  error
}

func (u *unit) reset() {
	u.commit.Reset()
	*u = unit{commit: u.commit, puts: u.puts[:0], gets: u.gets[:0]}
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
	for _, put := range u.puts {
		put.queue.wake()
	}
	u.reset()
	return err
}

// count brings the queues' figures up to date with a commit.
func (m *Manager) count(u *unit, now time.Time) {
	for i, put := range u.puts {
		put.queue.uncommittedPuts--
		put.queue.puts++
		put.queue.lastPut = now
		if put.copyOf != nil {
			put.copyOf.copies++
		}
		for _, claim := range put.queue.claims {
			claim.arrived(&u.commit.Adds[i].Entry)
		}
	}
	for _, q := range u.gets {
		q.gets++
		q.lastGet = now
	}
	for _, lost := range u.lost {
		m.countLostCopy(lost, now)
	}
}

const lostCopyLogInterval = time.Minute

func (m *Manager) countLostCopy(lost lostCopy, now time.Time) {
	q, reason := lost.source, message.ReasonOf(lost.cause)
	if q.lostCopies == nil {
		q.lostCopies = map[message.Reason]uint64{}
	}
	q.lostCopies[reason]++
	if now.Sub(q.lostCopiesLastReported).Abs() >= lostCopyLogInterval {
		q.lostCopiesLastReported = now
		m.logger.Warn("a copy was lost under STRMQOS(BESTEF); this is logged once a minute at most",
			"queue", q.name, "streamQueue", q.streamQ, "lost", q.lostCopies[reason], "error", lost.cause)
	}
}

// backout undoes a unit of work. It does not wait for the raised backout counts
// to be durable: a crash can lose those of any unit of work that is still open.
func (m *Manager) backout(u *unit) error {
	for _, put := range u.puts {
		put.queue.uncommittedPuts--
	}
	m.state.ReleaseAdds(&u.commit)

	var counts store.Commit
	for i, q := range u.gets {
		ref := u.commit.Removals[i]
		counts.Backouts = append(counts.Backouts, store.Backout{Ref: ref, Count: q.entries.Entry(ref.Place).Backouts + 1})
		q.entries.Unlock(ref.Place)
		q.wake()
	}
	u.reset()
	if len(counts.Backouts) > 0 {
		_ = m.write(&counts) // The backout stands even if a full disk loses its counts.
	}
	return m.stopped
}
