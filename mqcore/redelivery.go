package mqcore

import "mqbridge/internal/storage/store"

// A get under syncpoint raises the stored backout count at once, and returns the
// count from before. So however the unit of work ends short of a commit, by a
// backout, a stop or a crash, the next getter learns that the message may have been
// seen. The record has to leave this process before the message does.

// recordDelivery stores the backout count that an entry is to have if it returns to its queue.
func (m *Manager) recordDelivery(u *unit, ref store.Ref, count int32) error {
	u.counting.Backouts = append(u.counting.Backouts[:0], store.Backout{Ref: ref, Count: count})
	if !ref.Persistent {
		m.state.Apply(&u.counting, 0)
		return nil
	}
	if err := m.write(&u.counting); err != nil {
		return err
	}
	u.unflushed = m.lastCommit
	return nil
}

// flushDeliveries returns once the unit's recorded deliveries would outlast this
// process. It lets go of the lock meanwhile.
func (m *Manager) flushDeliveries(u *unit) error {
	if u.unflushed == 0 {
		return nil
	}
	if m.flush(u.unflushed) != nil {
		return m.stopped
	}
	u.unflushed = 0
	return nil
}

// RecordDeliveries does once, for all the gets with GetOptions.Batch, what every
// other get under syncpoint does before it returns: after it, a crash of the process
// leaves their messages with raised backout counts.
func (c *Conn) RecordDeliveries() error {
	return c.finishing(func() error { return c.m.flushDeliveries(&c.unit) })
}

// ShowsLockedMessages says that the handle's client gives a message that it has locked
// to its application before it gets it. If the handle closes with a lock, that message
// may have been seen, so its backout count is raised.
func (q *Queue) ShowsLockedMessages() { q.cursor.showsLocked = true }

func (q *Queue) countLockedAsSeen() {
	local, place := q.destination.queue, q.cursor.locked
	if !q.cursor.showsLocked || place == 0 || place.Provisional() {
		return
	}
	if e := local.entries.Entry(place); e != nil {
		var u unit
		_ = q.conn.m.recordDelivery(&u, local.ref(e), e.Backouts+1) // The close stands even if a full disk loses the count.
	}
}
