package mqcore

import "mqbridge/streamq"

// A change to any object may break a rule for a source elsewhere. The sources at
// risk are those whose STREAMQ leads through the object's name, and those that
// have become a subscription's destination.

// mention adds a queue to the index of who names whom, or takes it out.
func (m *Manager) mention(q *queue, add bool) {
	for _, name := range [...]string{q.streamQ, q.target, q.remoteQ, q.remoteQMgr} {
		switch {
		case name == "":
		case !add:
			if delete(m.mentions[name], q); len(m.mentions[name]) == 0 {
				delete(m.mentions, name)
			}
		case m.mentions[name] == nil:
			m.mentions[name] = map[*queue]bool{q: true}
		default:
			m.mentions[name][q] = true
		}
	}
}

// collectMentions adds the queues that lead to a name, directly or not.
func (m *Manager) collectMentions(name string, into map[*queue]bool) {
	for q := range m.mentions[name] {
		if !into[q] {
			into[q] = true
			m.collectMentions(q.name, into)
		}
	}
}

// checkStreaming judges the configuration after an object has changed. Of several
// faults it prefers that object's, and then goes by name, so that the error is
// always the same.
func (m *Manager) checkStreaming(changed string) (err error) {
	subscribers := m.subscriberQueues()
	atRisk := map[*queue]bool{m.queues[changed]: true}
	m.collectMentions(changed, atRisk)
	for q := range subscribers {
		atRisk[q] = true
	}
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
	for source := range atRisk {
		if source == nil || source.streamQ == "" {
			continue
		}
		name := source.name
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
		if m.resolve(&d, s.queue, s.qmgr) != nil || d.queue == nil || d.queue.entries == nil || d.isRemote() {
			continue
		}
		if other, taken := queues[d.queue]; !taken || s.name < other {
			queues[d.queue] = s.name
		}
	}
	return queues
}
