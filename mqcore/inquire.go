package mqcore

import (
	"maps"

	"mqbridge/mqcore/message"
)

// Inquire returns the definition that was opened or, for a model, that of the new
// queue. Only a local queue has a status. It needs no authority beyond the handle.
func (q *Queue) Inquire() (object Object, status QueueStatus, err error) {
	if err := q.usable(true, 0, ""); err != nil {
		return object, status, err
	}
	err = q.conn.locked(func() error {
		if q.destination.length == 0 {
			return message.Errorf(message.ReasonOptionNotValidForType, "%s is a topic; inquire on a queue", q.name)
		}
		if err := q.current(); err != nil {
			return err
		}
		opened := q.destination.hops[0]
		if object = opened.definition.export(); opened.entries != nil {
			status = q.conn.m.statusOf(opened, q.conn.m.lostCopyTotals()[opened.name])
		}
		return nil
	})
	return object, status, err
}

// Attributes returns the queue manager's own.
func (m *Manager) Attributes() Attributes {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.self.Attributes)
}
