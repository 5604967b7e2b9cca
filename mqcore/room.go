package mqcore

import (
	"errors"
	"time"

	"mqbridge/internal/storage/journal"
	"mqbridge/mqcore/message"
)

// A backlog of BESTEF copies must not stop the applications' puts. So such copies may take
// only four fifths of the disk and of the memory limit. On disk the last fifth holds the
// originals and their garbage, which reclaiming reaches by copying the backlog forward.

// reclaimWait bounds how long a call waits for reclaiming to free a full disk.
const reclaimWait = 10 * time.Second

var (
	errDiskNearlyFull = message.Errorf(message.ReasonQSpaceNotAvailable,
		"the disk is nearly full, and what is left is kept for originals; get the sinks going, or give the data folder more space")
	errMemoryNearlyFull = message.Errorf(message.ReasonQSpaceNotAvailable,
		"the queues hold nearly all that the memory limit has room for, and what is left is kept for originals; "+
			"get the sinks going, or give the server more memory")
)

func shareForCopies(whole int64) int64 { return whole - whole/5 }

// diskRoom is what the manager knows of the space for its log.
type diskRoom struct {
	// bytes is how long the log can grow, as last measured.
	bytes int64
	// released, unless nil, is closed when reclaiming next releases a segment or ends a round.
	released chan struct{}
	// rounds counts the rounds of reclaiming that have ended.
	rounds int
}

func (r *diskRoom) endRound() {
	r.rounds++
	r.wakeWaiters()
}

func (r *diskRoom) wakeWaiters() {
	if r.released != nil {
		close(r.released)
		r.released = nil
	}
}

// measureDisk lets go of the lock. If the disk does not answer, the last figure stands.
func (m *Manager) measureDisk() {
	meter, measurable := m.log.(journal.Meter)
	if !measurable {
		return
	}
	var bytes int64
	var err error
	m.unlocked(func() { bytes, err = meter.Capacity() })
	if err == nil {
		m.disk.bytes = bytes
	}
}

// checkRoomForCopy returns why a BESTEF copy must give way to originals, or nil.
func (m *Manager) checkRoomForCopy(length int) error {
	if m.state.LiveBytes()+int64(length) > shareForCopies(m.disk.bytes) {
		return errDiskNearlyFull
	}
	if m.maxMessages > 0 && m.state.Entries()+m.uncommittedPuts > shareForCopies(m.maxMessages) {
		return errMemoryNearlyFull
	}
	return nil
}

// worthCompacting reports whether space is short, and copying the log forward would free some.
// An eighth of a log may be framing and the unused ends of segments, which no copying removes.
func (m *Manager) worthCompacting(use journal.Usage) bool {
	kept := int64(use.Head-use.Oldest) * use.SegmentBytes
	short := use.Full || kept > m.disk.bytes-m.disk.bytes/10
	return short && kept-m.state.LiveBytes() > kept/8
}

// admit is the log's Admit, but waits for reclaiming if that is about to make room. The caller does not hold the lock.
func (m *Manager) admit(class journal.Class, size int) error {
	err := m.log.Admit(class, size)
	if class == journal.Essential || !errors.Is(err, journal.ErrFull) {
		return err
	}
	timeout := time.NewTimer(reclaimWait)
	defer timeout.Stop()
	for errors.Is(err, journal.ErrFull) {
		released := m.nextRelease()
		if released == nil {
			return m.log.Admit(class, size) // The last release may have come since the refusal.
		}
		select {
		case <-released:
		case <-m.done:
			return err
		case <-timeout.C:
			return err
		}
		err = m.log.Admit(class, size)
	}
	return err
}

// nextRelease returns a channel to wait on for more room, or nil if none is coming.
func (m *Manager) nextRelease() <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.reclaims || !m.worthCompacting(m.log.Usage()) {
		return nil
	}
	return m.askForRelease()
}

// awaitReserve holds a get or a commit back while reclaiming wins back the reserve that it needs, since
// those are the calls that empty a full disk. Only reclaiming finds out whether the disk is full, so
// this does not ask. It lets go of the lock meanwhile.
func (m *Manager) awaitReserve() {
	if !m.reclaims || !reserveIsSpent(m.log.Usage()) {
		return
	}
	timeout := time.NewTimer(reclaimWait)
	defer timeout.Stop()
	// The round under way may have begun before the reserve ran low, so the next counts too.
	lastRound := m.disk.rounds + 2
	for waiting := true; waiting && m.disk.rounds < lastRound && reserveIsSpent(m.log.Usage()); {
		released := m.askForRelease()
		m.unlocked(func() {
			select {
			case <-released:
			case <-m.done:
				waiting = false
			case <-timeout.C:
				waiting = false
			}
		})
	}
}

func (m *Manager) askForRelease() <-chan struct{} {
	if m.disk.released == nil {
		m.disk.released = make(chan struct{})
	}
	m.wantSpace()
	return m.disk.released
}
