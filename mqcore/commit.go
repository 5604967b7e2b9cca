package mqcore

import (
	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// A commit has two steps. write appends it and changes memory, under the lock.
// awaitDurable then waits for the disk, without the lock, and only after that
// lets readers see the new entries and lets the caller report success.
//
// Removals and definitions take effect at the first step. That is safe because
// whatever depends on them comes later in the log, and a crash keeps a prefix.

// keptBuffer bounds the buffers that are kept for reuse.
const keptBuffer = 1 << 20

// write appends a commit and applies it. After an error it has not happened.
func (m *Manager) write(c *store.Commit) error {
	if m.gathered != nil {
		return m.gather(c)
	}
	// Clearing a queue is the way out of any full disk, so it is never refused.
	if len(c.Clears) == 0 {
		if err := m.checkReserve(); err != nil {
			return err
		}
	}
	m.wroteSinceLap = true
	return m.writeRecord(c, false)
}

// writeRecord is write for reclaiming, which may use all of the reserve, and can
// insist on a record for a commit that needs none.
func (m *Manager) writeRecord(c *store.Commit, evenIfEmpty bool) error {
	if m.stopped != nil {
		return m.stopped
	}
	encoded, durable := m.state.AppendCommit(m.encoding[:0], c)
	if cap(encoded) <= keptBuffer {
		m.encoding = encoded
	}
	if !durable && !evenIfEmpty {
		m.state.Apply(c, 0)
		return nil
	}
	first, last, err := store.WriteCommit(m.log, encoded, m.pieceBytes)
	if err != nil {
		return m.logError(err)
	}
	if last.Segment() != m.lastCommit.Segment() {
		m.wantSpace()
	}
	m.lastCommit = last
	m.state.Apply(c, first.Segment())
	return nil
}

// awaitDurable returns once every commit written so far is durable and visible.
// It lets go of the lock meanwhile.
func (m *Manager) awaitDurable() error {
	through, seq := m.lastCommit, m.state.LastSeq()
	// With nothing to sync, a replicated log still has to show that no other leads.
	if m.gathered == nil && (through != 0 || m.replicated != nil) {
		var err error
		m.unlocked(func() { err = m.log.Sync(through) })
		if err != nil {
			m.fail(err)
			return inDoubt(err)
		}
	}
	m.visible = max(m.visible, seq)
	return nil
}

// flush returns once a record would outlast this process. It lets go of the lock meanwhile.
func (m *Manager) flush(through journal.Position) (err error) {
	flush := m.log.Sync
	// On one machine the kernel's copy is enough. A standby has only what was synced.
	if local, ok := m.log.(journal.Flusher); ok && m.replicated == nil {
		flush = local.Flush
	}
	m.unlocked(func() { err = flush(through) })
	if err != nil {
		m.fail(err)
	}
	return err
}

func inDoubt(cause error) error {
	return message.Errorf(message.ReasonCallInterrupted,
		"the commit may or may not have happened; check once the queue manager is back: %w", cause)
}
