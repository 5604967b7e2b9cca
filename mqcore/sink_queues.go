package mqcore

import (
	"math"
	"slices"

	"mqbridge/internal/storage/store"
)

// A copy is bound for a sink if it goes to a queue that a sink has claimed or is
// expected to claim, or to a transmission queue. Such a copy is journaled whatever its
// persistence, keeps the order of a FIFO source, and meets only limits that were stated.

// noDepthLimit is the largest MAXDEPTH.
const noDepthLimit = 999_999_999

// ExpectSink says that a sink is configured to drain a queue, though it may have no claim
// for now. A blank queue withdraws that. It is not stored, so call it at each start.
func (m *Manager) ExpectSink(name, queueName string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.expectedSinks[name]
	if queueName == "" {
		delete(m.expectedSinks, name)
	} else {
		m.expectedSinks[name] = queueName
	}
	m.noteExpectedSinks(m.queues[before])
	m.noteExpectedSinks(m.queues[queueName])
}

func (m *Manager) noteExpectedSinks(q *queue) {
	if q == nil {
		return
	}
	q.expectsSink = false
	for _, name := range m.expectedSinks {
		q.expectsSink = q.expectsSink || name == q.name
	}
}

func (q *queue) hasSink() bool { return len(q.claims) > 0 || q.expectsSink }

// boundForSink reports whether a leg that ends on the queue is a copy bound for a sink.
func (q *queue) boundForSink(l *leg) bool { return l.copyOf != nil && (q.hasSink() || q.transmission) }

// limitsForSink returns the limits that bind a copy bound for a sink.
func (q *queue) limitsForSink() (maxDepth, maxLength int) {
	maxDepth, maxLength = noDepthLimit, math.MaxInt
	if q.statesDepth {
		maxDepth = q.maxDepth
	}
	if q.statesLength {
		maxLength = q.maxLength
	}
	return maxDepth, maxLength
}

// CopiesWaitFor reports whether a copy from another queue manager must wait while its destination is full.
// It is bound for a sink and nobody stated that limit, so a dead-letter queue is no place for it. Nor does it
// pass the limit as a local copy would: its transmission queue holds it without using this disk.
func (m *Manager) CopiesWaitFor(name, qmgr string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	var to destination
	if err := m.resolve(&to, name, qmgr); err != nil || to.isTopic() {
		return false
	}
	return (to.queue.hasSink() || to.queue.transmission) && !to.queue.statesDepth
}

// depthLimit is the depth that the queue can reach: MAXDEPTH, unless copies may pass that.
func (m *Manager) depthLimit(q *queue) int {
	if q.statesDepth || !q.hasSink() && !q.transmission {
		return q.maxDepth
	}
	for source := range m.mentions[q.name] {
		if source.streamQ == q.name {
			return noDepthLimit
		}
	}
	for _, source := range m.queues {
		if route := m.streamRoute(source); route != nil && slices.Contains(route.Queues, q.name) {
			return noDepthLimit
		}
	}
	return q.maxDepth
}

// keepsNonPersistent reports whether every message on the queue is journaled.
func (q *queue) keepsNonPersistent() bool {
	return (q.highClass || q.hasSink()) && !q.definition.transient
}

// journalQueued journals the non-persistent messages that a queue took before it kept them.
// No unit of work that has got from the queue may commit afterwards, as it would not journal the removal.
func (m *Manager) journalQueued(q *queue) error {
	for next := store.Place(0); next != store.End; {
		var commit store.Commit
		next = q.entries.Scan(next, restateBatch, func(e *store.Entry) {
			if !e.Persistent {
				add := store.Add{Queue: q.entries.ID, Entry: *e}
				add.Persistent = true
				commit.Adds = append(commit.Adds, add)
			}
		})
		if len(commit.Adds) == 0 {
			continue
		}
		if err := m.write(&commit); err != nil {
			return err
		}
	}
	return nil
}

// journalQueuedAtStop covers the queues that came to keep non-persistent messages while they held some.
func (m *Manager) journalQueuedAtStop() {
	for _, q := range m.queues {
		// A claim journaled what it found, and all that came later.
		if q.entries == nil || !q.keepsNonPersistent() || len(q.claims) > 0 {
			continue
		}
		if err := m.journalQueued(q); err != nil {
			m.logger.Warn("some non-persistent messages could not be kept", "queue", q.name, "error", err)
		}
	}
}
