package mqcore

func (o *Options) ReclaimByHand() { o.reclaimByHand = true }

func (m *Manager) Reclaim() { m.reclaim() }
