package mqcore

import "mqbridge/mqcore/message"

// checkCapacity refuses a put once the queues hold Options.MaxMessages. A sink that
// moves messages puts before it removes, so the server's own connections have an eighth more.
func (m *Manager) checkCapacity(own bool) error {
	most := m.maxMessages
	if own {
		most += most / 8
	}
	if held := m.state.Entries() + m.uncommittedPuts; most > 0 && held >= most {
		return message.Errorf(message.ReasonQSpaceNotAvailable,
			"the queues hold %d messages, and the memory limit has room for %d; drain some queues, or give the server more memory", held, m.maxMessages)
	}
	return nil
}

// holdRoom counts puts that are planned or uncommitted. n is negative when they cease to be.
func (m *Manager) holdRoom(q *queue, n int) {
	q.uncommittedPuts += n
	m.uncommittedPuts += int64(n)
}

func (q *Queue) admit(bytes int) error {
	if q.options.Admit == nil {
		return nil
	}
	return q.options.Admit(bytes)
}
