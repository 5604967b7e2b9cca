package mqcore

import (
	"cmp"

	"mqbridge/mqcore/message"
)

// maxHops bounds a resolution, and so ends one that goes round in a circle.
const maxHops = 6

// destination is what a name resolves to: a local queue, a model, a queue of
// another queue manager by way of a transmission queue, or a topic.
type destination struct {
	// hops holds each definition on the way, from the one that was named.
	hops   [maxHops]*queue
	length int
	// queue is the last of them, unless the destination is a topic.
	queue               *queue
	remoteQ, remoteQMgr string
	topic               string
	// byDefault is set if the way depends on DEFXMITQ.
	byDefault *reliance
	// missing is a queue that was needed and is not defined.
	missing string
}

func (d *destination) path() []*queue { return d.hops[:d.length] }

func (d *destination) isRemote() bool { return d.remoteQMgr != "" }

func (d *destination) isTopic() bool { return d.topic != "" }

func (d *destination) pass(q *queue) error {
	if d.length == maxHops {
		return message.Errorf(message.ReasonRemoteQNameError,
			"the definitions behind %s go round in a circle; check their TARGET, RNAME and RQMNAME", d.hops[0].name)
	}
	d.hops[d.length] = q
	d.length++
	return nil
}

// resolve follows a queue name, and a queue manager name that may be blank, as
// IBM MQ does. After an error the destination shows how far it came.
func (m *Manager) resolve(d *destination, name, qmgr string) error {
	var alias *queue
	for {
		if qmgr != "" && qmgr != m.name {
			var err error
			if qmgr, err = m.resolveQMgr(d, name, qmgr); err != nil || qmgr == "" {
				return err
			}
			alias = nil
			continue
		}
		q := m.queues[name]
		if q == nil {
			if d.missing = name; alias != nil {
				return message.Errorf(message.ReasonUnknownAliasBaseQ,
					"alias %s has TARGET(%s), which is not defined; define it, or alter the alias", alias.name, cmp.Or(name, " "))
			}
			return unknownObject(LocalQueue, name)
		}
		if err := d.pass(q); err != nil {
			return err
		}
		switch kind := q.kind(); {
		case alias != nil && (kind == AliasQueue || kind == ModelQueue):
			return message.Errorf(message.ReasonAliasBaseQTypeError,
				"alias %s has TARGET(%s), which is a %s; name a local or remote queue", alias.name, name, kind)
		case kind == AliasQueue && q.targetIsTopic:
			return m.resolveTopicAlias(d, q)
		case kind == AliasQueue:
			alias, name, qmgr = q, q.target, ""
		case kind == RemoteQueue && q.remoteQ == "":
			return message.Errorf(message.ReasonRemoteQNameError, "%s has no RNAME, so it names a queue manager and not a queue", name)
		case kind == RemoteQueue && q.xmitQ != "":
			return m.resolveTransmission(d, q.xmitQ, q.remoteQ, q.remoteQMgr, message.ReasonUnknownXmitQ)
		case kind == RemoteQueue && q.remoteQMgr == "":
			return message.Errorf(message.ReasonUnknownRemoteQMgr, "%s has no RQMNAME; set it", name)
		case kind == RemoteQueue:
			alias, name, qmgr = nil, q.remoteQ, q.remoteQMgr
		case kind == ModelQueue && d.length > 1:
			return message.Errorf(message.ReasonQTypeError, "%s leads to %s, which is a model queue; name a local one", d.hops[0].name, name)
		default:
			d.queue = q
			return nil
		}
	}
}

// resolveQMgr finds the way to another queue manager. If its name is an alias,
// it returns the name to go on with.
func (m *Manager) resolveQMgr(d *destination, name, qmgr string) (next string, err error) {
	q, fallback := m.queues[qmgr], m.self.Attributes["DEFXMITQ"]
	switch {
	case q != nil && q.kind() == LocalQueue:
		return "", m.resolveTransmission(d, qmgr, name, qmgr, message.ReasonUnknownXmitQ)
	case q != nil && q.kind() == RemoteQueue && q.remoteQ == "":
		if err := d.pass(q); err != nil {
			return "", err
		}
		if q.xmitQ != "" {
			return "", m.resolveTransmission(d, q.xmitQ, name, q.remoteQMgr, message.ReasonUnknownXmitQ)
		}
		return cmp.Or(q.remoteQMgr, m.name), nil
	case fallback != "":
		d.byDefault = &m.defaultXmitQ
		return "", m.resolveTransmission(d, fallback, name, qmgr, message.ReasonUnknownDefXmitQ)
	}
	return "", message.Errorf(message.ReasonUnknownRemoteQMgr,
		"there is no way to queue manager %q; define a transmission queue of that name, or set XMITQ or DEFXMITQ", qmgr)
}

func (m *Manager) resolveTransmission(d *destination, xmitQ, name, qmgr string, ifMissing message.Reason) error {
	q := m.queues[xmitQ]
	wrongType, wrongUsage := message.ReasonXmitQTypeError, message.ReasonXmitQUsageError
	if ifMissing == message.ReasonUnknownDefXmitQ {
		wrongType, wrongUsage = message.ReasonDefXmitQTypeError, message.ReasonDefXmitQUsageError
	}
	switch {
	case qmgr == "":
		return message.Errorf(message.ReasonUnknownRemoteQMgr, "the definition that leads to %s has no RQMNAME; set it", xmitQ)
	case q == nil:
		return message.Errorf(ifMissing, "transmission queue %s is not defined; define it with USAGE(XMITQ)", xmitQ)
	case q.kind() != LocalQueue:
		return message.Errorf(wrongType, "%s is a %s; a transmission queue must be a local one", xmitQ, q.kind())
	case !q.transmission:
		return message.Errorf(wrongUsage, "%s is not a transmission queue; give it USAGE(XMITQ)", xmitQ)
	}
	d.queue, d.remoteQ, d.remoteQMgr = q, name, qmgr
	return d.pass(q)
}

func (m *Manager) resolveTopicAlias(d *destination, alias *queue) error {
	target, err := m.definition(Topic, alias.target)
	if err != nil {
		return message.Errorf(message.ReasonUnknownAliasBaseQ,
			"alias %s has TARGET(%s), and no topic has that name; define it, or alter the alias", alias.name, alias.target)
	}
	d.topic = target.Attributes["TOPICSTR"]
	return checkTopicString(d.topic)
}

// defaults returns the rules from which a put takes "as queue default" values:
// those of the first definition on the way.
func (m *Manager) defaults(d *destination) putRules {
	switch {
	case d.length > 0:
		return d.hops[0].putRules
	case d.isTopic():
		return m.topicRules(d.topic).putRules
	}
	return putRules{persistence: message.Persistent}
}

// bestPersistence is Persistent, unless the destination cannot hold such a message.
func (d *destination) bestPersistence() int32 {
	if d.queue != nil && d.queue.temporary() {
		return message.NotPersistent
	}
	return message.Persistent
}

func (q *queue) temporary() bool {
	return q.definition.transient && q.definition.Attributes["DEFTYPE"] == temporaryDynamic
}
