package mqcore

import "slices"

// StreamRoute is where a STREAMQ that is not a local queue leads.
type StreamRoute struct {
	// Queues are the local ones that may get a copy, by name: an alias's target, a
	// transmission queue, or those of a topic's subscriptions.
	Queues                  []string
	Topic                   string
	RemoteQueue, RemoteQMgr string
	// Problem says why the name leads nowhere, if it does not.
	Problem string
}

// streamRoute returns nil if the queue has no STREAMQ, or that is a local queue.
func (m *Manager) streamRoute(source *queue) *StreamRoute {
	if source.streamQ == "" {
		return nil
	}
	var d destination
	if err := m.resolve(&d, source.streamQ, ""); err != nil {
		return &StreamRoute{Problem: err.Error()}
	}
	route := &StreamRoute{Topic: d.topic, RemoteQueue: d.remoteQ, RemoteQMgr: d.remoteQMgr}
	if !d.isTopic() {
		if d.length == 1 {
			return nil
		}
		route.Queues = []string{d.queue.name}
		return route
	}
	for _, s := range m.subscribersOf(d.topic, m.topicRules(d.topic)) {
		var to destination
		if m.resolve(&to, s.queue, s.qmgr) == nil && to.queue != nil {
			route.Queues = append(route.Queues, to.queue.name)
		}
	}
	slices.Sort(route.Queues)
	route.Queues = slices.Compact(route.Queues)
	return route
}
