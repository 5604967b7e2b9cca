package mqcore

import (
	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// systemUser is the user in the context of what the queue manager puts itself.
const systemUser = "mqm"

// An entry's marks say which reports its removal causes, so that nobody has to
// read a message to find that it causes none.
const (
	markDelivery uint8 = 1 << iota
	markExpiry
)

func marksFor(reports int32) (marks uint8) {
	if reports&message.ReportCOD != 0 {
		marks |= markDelivery
	}
	if reports&message.ReportExpiration != 0 {
		marks |= markExpiry
	}
	return marks
}

func (m *Manager) applName() string { return cut(m.name, 28) }

func (m *Manager) systemConn() *Conn {
	return m.newConn(Identity{User: systemUser, Application: m.name, ApplType: message.ApplTypeQMgr, Privileged: true})
}

// report adds to a unit of work the report that a message asks for. As in IBM MQ,
// one that neither its reply-to queue nor the dead-letter queue can take is
// dropped, and the call that caused it goes on. It may let go of the lock.
func (m *Manager) report(u *unit, original *message.Message, feedback int32) {
	report := original.NewReport(feedback)
	// A dead letter has neither arrived nor been delivered, wherever it is moved.
	confirms := feedback == message.FeedbackCOA || feedback == message.FeedbackCOD
	if report == nil || confirms && original.Format == message.FormatDeadLetter {
		return
	}
	r := &request{
		name: original.ReplyToQ, msg: report,
		PutOptions: PutOptions{QMgr: original.ReplyToQMgr, DeadLetter: true},
		class:      journal.Essential, // A get must be possible on a full disk.
	}
	find := func(to *destination) error { return m.resolve(to, r.name, r.QMgr) }
	r.missing = find(&r.to)
	if _, err := m.systemConn().stagePut(u, r, find); err != nil {
		m.countDropped("a report", err)
	}
}

// reportEntry is report for a stored message.
func (m *Manager) reportEntry(u *unit, q *queue, e *store.Entry, feedback int32) error {
	records, err := m.readRecords(q, m.locate(e))
	if err != nil {
		return err
	}
	original := &records[0].Message
	if original.Format == message.FormatTransmission {
		_, _ = original.RemoveTransmissionHeader() // If it has none, it is its own original.
	}
	m.report(u, original, feedback)
	return nil
}

// confirmSettlements adds a COD report for each message that a unit's settlements
// will remove. Another claim may settle while it reads, so it goes round until
// it finds no more, and the commit follows under the same hold of the lock.
func (m *Manager) confirmSettlements(u *unit) error {
	var confirmed map[store.Place]bool
	for again := len(u.steps) > 0; again; {
		again = false
		for _, step := range u.steps {
			claim, q := step.claim, step.claim.queue
			for _, place := range claim.owed[:min(step.settles, claim.held)] {
				e := q.entries.Entry(place)
				if e.Marks&markDelivery == 0 || confirmed[place] || q.neededBesides(claim, place) {
					continue
				}
				if confirmed == nil {
					confirmed = map[store.Place]bool{}
				}
				confirmed[place], again = true, true
				if err := m.reportEntry(u, q, e, message.FeedbackCOD); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// countDropped notes something of the queue manager's own that had nowhere to go.
func (m *Manager) countDropped(what string, cause error) {
	m.dropped++
	if now := m.now(); now.Sub(m.droppedLastReported).Abs() >= dropLogInterval {
		m.droppedLastReported = now
		m.logger.Warn(what+" was dropped; such drops are logged once a minute at most", "dropped", m.dropped, "error", cause)
	}
}

// Dropped counts the reports, events and publications that have had nowhere to go
// since the start, and whose settings let them be dropped.
func (m *Manager) Dropped() uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.dropped
}
