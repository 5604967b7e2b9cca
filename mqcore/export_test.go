package mqcore

func (o *Options) ReclaimByHand() { o.reclaimByHand = true }

func (m *Manager) Reclaim() { m.reclaim() }

// ReclaimOnlyWhenAwaited follows ReclaimByHand, and makes reclaiming as late as it can be.
func (m *Manager) ReclaimOnlyWhenAwaited() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.reclaims = true
	m.background.Go(func() {
		for {
			select {
			case <-m.done:
				return
			case <-m.spaceWanted:
			}
			m.mu.Lock()
			awaited := m.disk.released != nil
			m.mu.Unlock()
			if awaited {
				m.reclaim()
			}
		}
	})
}
