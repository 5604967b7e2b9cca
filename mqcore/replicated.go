package mqcore

// Replicated reports whether the journal is shared with standbys, any of which may
// take over. The manager then stops unprompted, and Done is closed.
func (m *Manager) Replicated() bool { return m.replicated != nil }

// Confirm returns nil only if this process led at some moment after the call began.
// On one machine it always does, and asking costs nothing.
func (m *Manager) Confirm() error {
	if m.replicated == nil {
		return nil
	}
	err := m.replicated.Confirm()
	if err == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.fail(err)
	return m.stopped
}

// stopWhenLost keeps an idle manager from outliving its turn as the leader.
func (m *Manager) stopWhenLost() {
	select {
	case <-m.done:
	case <-m.replicated.Lost():
		_ = m.Confirm() // It fails, and so stops the manager with the cause.
	}
}
