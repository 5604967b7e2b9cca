package mqcore

import (
	"time"

	"mqbridge/internal/store"
	"mqbridge/mqcore/message"
)

const (
	millisPerTenth = 100
	// expiryBatch bounds the work that expiry does in one hold of the lock.
	expiryBatch = 4096
	// expiryInterval is how soon expired messages leave a queue that nobody reads.
	expiryInterval = time.Second
)

func expiresAt(now time.Time, expiry int32) int64 {
	if expiry == message.ExpiryUnlimited {
		return 0
	}
	return now.UnixMilli() + int64(expiry)*millisPerTenth
}

// expiryLeft rounds up, as an expiry of zero is not valid.
func expiryLeft(now time.Time, expires int64) int32 {
	if expires == 0 {
		return message.ExpiryUnlimited
	}
	tenths := (expires - now.UnixMilli() + millisPerTenth - 1) / millisPerTenth
	return int32(min(max(tenths, 1), 1<<31-1))
}

func (m *Manager) hasExpired(e *store.Entry) bool {
	return e.Expires != 0 && e.Expires <= m.now().UnixMilli()
}

// expire removes a queue's expired messages. Between batches it lets go of the lock.
func (m *Manager) expire(q *queue) error {
	for m.stopped == nil {
		if !m.expireSome(q) {
			break
		}
		m.unlocked(func() {})
	}
	return m.stopped
}

// expireSome removes a batch of expired messages, other than those that a sink
// holds. The removal is journaled, so that a clock that goes back revives nothing.
func (m *Manager) expireSome(q *queue) (more bool) {
	if !q.entries.MayExpire() {
		return false
	}
	var commit store.Commit
	for e := range q.entries.Expired(m.now().UnixMilli()) {
		if more = len(commit.Removals) == expiryBatch; more {
			break
		}
		if !q.held(e.Place) {
			commit.Removals = append(commit.Removals, q.ref(e))
		}
	}
	if len(commit.Removals) == 0 {
		return false
	}
	undo := countExpired(q, &commit)
	if m.write(&commit) != nil {
		undo() // They stay for now, and getters step over them.
		return false
	}
	q.expired += uint64(len(commit.Removals))
	return more
}

func (m *Manager) expiryLoop() {
	ticker := time.NewTicker(expiryInterval)
	defer ticker.Stop()
	for {
		select {
		case <-m.done:
			return
		case <-ticker.C:
			m.expireAll()
		}
	}
}

func (m *Manager) expireAll() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, q := range m.queues {
		if m.expire(q) != nil {
			return
		}
	}
}
