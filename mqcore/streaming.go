package mqcore

import "mqbridge/streamq"

// checkStreaming judges the whole configuration, since a change to any object may
// break a rule for a source elsewhere. Of several faults it prefers that of the
// changed object, and then goes by name, so that the error is always the same.
func (m *Manager) checkStreaming(changed string) (err error) {
	if len(m.sources) == 0 {
		return nil
	}
	subscribers := m.subscriberQueues()
	describe := func(q *queue) streamq.Queue {
		var to destination
		var streamsTo string
		if q.streamQ != "" && m.resolve(&to, q.streamQ, "") == nil && to.queue != nil {
			streamsTo = to.queue.name
		}
		return streamq.Queue{
			Name: q.name, StreamQ: q.streamQ, StreamsTo: streamsTo, Subscription: subscribers[q],
			Model: q.kind() == ModelQueue, Transmission: q.transmission, Shared: q.sharedDisposition,
		}
	}
	var atFault string
	var path []streamq.Queue
	for name, source := range m.sources {
		var d destination
		_ = m.resolve(&d, source.streamQ, "") // As far as it leads: the rest may be defined later.
		path = path[:0]
		for _, hop := range d.path() {
			if !d.isRemote() || hop != d.queue {
				path = append(path, describe(hop))
			}
		}
		if d.missing != "" {
			path = append(path, streamq.Queue{Name: d.missing})
		}
		fault := streamq.Check(describe(source), path)
		if fault != nil && (err == nil || name == changed || name < atFault && atFault != changed) {
			err, atFault = fault, name
		}
	}
	return err
}

// subscriberQueues returns each queue that receives publications, with the name
// of one of its subscriptions.
func (m *Manager) subscriberQueues() map[*queue]string {
	queues := map[*queue]string{}
	for _, s := range m.subscriptions {
		var d destination
		if m.resolve(&d, s.queue, s.qmgr) != nil || d.queue == nil || d.isRemote() {
			continue
		}
		if other, taken := queues[d.queue]; !taken || s.name < other {
			queues[d.queue] = s.name
		}
	}
	return queues
}
