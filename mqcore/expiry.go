package mqcore

import (
	"time"

	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

const (
	millisPerTenth = 100
	// expiryBatch bounds the work that expiry does in one hold of the lock.
	expiryBatch = 4096
	reportBatch = 256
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
		if more, reported := m.expireSome(q); !more && !m.expireReported(q, reported) {
			break
		}
		m.unlocked(func() {})
	}
	return m.stopped
}

// expireSome removes a batch of expired messages, other than those that a sink
// holds, and those that want a report, of which it returns some. The removal is
// journaled, so that a clock that goes back revives nothing.
func (m *Manager) expireSome(q *queue) (more bool, reported []store.Place) {
	if q.entries == nil || !q.entries.MayExpire() {
		return false, nil
	}
	var commit store.Commit
	for e := range q.entries.Expired(m.now().UnixMilli()) {
		if more = len(commit.Removals) == expiryBatch; more || len(reported) == reportBatch {
			break
		}
		switch {
		case q.held(e.Place):
		case e.Marks&markExpiry != 0:
			reported = append(reported, e.Place)
		default:
			commit.Removals = append(commit.Removals, q.ref(e))
		}
	}
	if len(commit.Removals) == 0 {
		return false, reported
	}
	undo := countExpired(q, &commit)
	if m.write(&commit) != nil {
		undo() // They stay for now, and getters step over them.
		return false, nil
	}
	q.expired += uint64(len(commit.Removals))
	m.noteShallower(q)
	return more, reported
}

// expireReported removes expired messages in the commit that puts their reports,
// and reports whether to look for more. It lets go of the lock.
func (m *Manager) expireReported(q *queue, places []store.Place) (more bool) {
	if len(places) == 0 {
		return false
	}
	expirable := func(place store.Place) *store.Entry {
		if e := q.ready(place); e != nil && !q.held(place) {
			return e
		}
		return nil
	}
	var u unit
	for _, place := range places {
		if e := expirable(place); e == nil || m.reportEntry(&u, q, e, message.FeedbackExpiration) != nil {
			return m.backout(&u) == nil
		}
	}
	// Another caller may have got there first.
	for _, place := range places {
		e := expirable(place)
		if e == nil {
			return m.backout(&u) == nil
		}
		u.commit.Removals = append(u.commit.Removals, q.ref(e))
	}
	undo := countExpired(q, &u.commit)
	if m.commit(&u) != nil {
		undo()
		return false
	}
	q.expired += uint64(len(places))
	return true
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
		m.expireMarks(q)
		if m.expire(q) != nil {
			return
		}
	}
	m.storeOverflow()
	m.putEvents()
}
