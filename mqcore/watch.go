package mqcore

// A Watcher follows the stored definitions, as an Authorizer that decides by them must.
// Its methods are called under the manager's lock. They must be quick, and must not call the manager.
type Watcher interface {
	// Defined is told of an object that is new or changed.
	Defined(Object)
	Deleted(Object)
}

// Watch tells w of every stored definition, and from then on of each Define, Alter
// and Delete as it takes effect.
func (m *Manager) Watch(w Watcher) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.watchers = append(m.watchers, w)
	for _, d := range m.objects {
		if !d.transient {
			w.Defined(d.export())
		}
	}
}

// tellWatchers reports a change. Either side may be nil.
func (m *Manager) tellWatchers(before, after *definition) {
	for _, w := range m.watchers {
		switch {
		case after != nil && !after.transient:
			w.Defined(after.export())
		case after == nil && !before.transient:
			w.Deleted(before.export())
		}
	}
}
