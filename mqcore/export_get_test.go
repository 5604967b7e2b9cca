package mqcore

// ExpireNow does what the manager does every second.
func (m *Manager) ExpireNow() { m.expireAll() }

// ReclaimNow releases every segment before the head, whatever has to be copied.
func (m *Manager) ReclaimNow() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.reclaimThrough(m.log.Usage().Head - 1)
}
