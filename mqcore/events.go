package mqcore

import (
	"maps"
	"strings"

	"mqbridge/internal/mq/pcf"
	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// Events are raised in the middle of calls, and put when the call is over, outside
// its unit of work.

// raise queues events that belong together.
func (m *Manager) raise(events ...pcf.Event) { m.events = append(m.events, events) }

func (m *Manager) switchedOn(keyword string) bool { return m.self.Attributes[keyword] == enabled }

// putEvents puts the events that have been raised. It may let go of the lock.
func (m *Manager) putEvents() {
	if len(m.events) == 0 || m.stopped != nil || m.gathered != nil {
		return
	}
	groups, conn := m.events, m.systemConn()
	m.events, conn.raisesEvent = nil, true
	for _, events := range groups {
		var shared message.ID
		if len(events) > 1 {
			shared = m.newID()
		}
		for _, event := range events {
			r := &request{name: event.Queue, msg: message.New(event.Body)}
			r.msg.Format, r.msg.CorrelID = message.FormatEvent, shared
			find := func(to *destination) error { return m.resolve(to, r.name, "") }
			r.missing = find(&r.to)
			if _, err := conn.stagePut(&conn.single, r, find); err != nil {
				m.countDropped("an event", err)
			}
		}
	}
	if err := m.commit(&conn.single); err != nil {
		m.countDropped("an event", err)
	}
}

func (m *Manager) raiseStartOrStop(event func(qmgr string) pcf.Event) {
	if m.switchedOn("STRSTPEV") {
		m.raise(event(m.name))
		m.putEvents()
	}
}

func (c *Conn) caller() pcf.Caller {
	return pcf.Caller{User: c.user, Application: c.application, ApplType: c.who.ApplType}
}

// faultSwitches names the queue manager attribute that makes an event of each reason.
var faultSwitches = map[message.Reason]string{
	message.ReasonGetInhibited:        "INHIBTEV",
	message.ReasonPutInhibited:        "INHIBTEV",
	message.ReasonUnknownObjectName:   "LOCALEV",
	message.ReasonUnknownAliasBaseQ:   "LOCALEV",
	message.ReasonAliasBaseQTypeError: "LOCALEV",
	message.ReasonQTypeError:          "REMOTEEV",
	message.ReasonRemoteQNameError:    "REMOTEEV",
	message.ReasonUnknownRemoteQMgr:   "REMOTEEV",
	message.ReasonUnknownXmitQ:        "REMOTEEV",
	message.ReasonXmitQTypeError:      "REMOTEEV",
	message.ReasonXmitQUsageError:     "REMOTEEV",
	message.ReasonUnknownDefXmitQ:     "REMOTEEV",
	message.ReasonDefXmitQTypeError:   "REMOTEEV",
	message.ReasonDefXmitQUsageError:  "REMOTEEV",
}

// noteFault raises the event, if any, of an open, put or get that failed, and returns its error.
func (c *Conn) noteFault(err error, queue string) error {
	if reason := message.ReasonOf(err); c.m.switchedOn(faultSwitches[reason]) {
		c.m.raise(pcf.QueueFault(c.m.name, c.caller(), reason, queue))
	}
	return err
}

func (c *Conn) noteRefusal(access Access, name string) {
	if !c.m.switchedOn("AUTHOREV") {
		return
	}
	var qualifier int32 = pcf.QualifierCommand
	switch access {
	case AccessConnect:
		qualifier, name = pcf.QualifierConnect, ""
	case AccessPut, AccessGet, AccessBrowse, AccessSetContext, AccessPublish, AccessSubscribe, AccessInquire:
		qualifier = pcf.QualifierOpen
	default:
	}
	c.m.raise(pcf.NotAuthorized(c.m.name, c.caller(), qualifier, name))
}

// raiseConfig raises the events of a change. Either side may be nil.
func (c *Conn) raiseConfig(before, after *definition) {
	c.m.tellWatchers(before, after)
	var object *definition
	var was, is Attributes
	if before != nil {
		object, was = before, before.Attributes
	}
	if after != nil {
		object, is = after, after.Attributes
	}
	// Switching the events off is the last change that they show.
	if !object.transient && (c.m.switchedOn("CONFIGEV") || object.Type == QMgr && was["CONFIGEV"] == enabled) {
		c.m.raise(pcf.Config(c.m.name, c.user, object.Type, object.Name, was, is)...)
	}
}

// RecordCommand raises the command event of an administrative command that has
// succeeded, if CMDEV asks for it. The text must hold no secret.
func (c *Conn) RecordCommand(verb string, kind ObjectType, text string) {
	_ = c.locked(func() error { // A stopped manager raises nothing.
		if mode := c.m.self.Attributes["CMDEV"]; mode == enabled || mode == "NODISPLAY" && verb != "DISPLAY" {
			c.m.raise(pcf.Command(c.m.name, c.user, verb, kind, text))
		}
		return nil
	})
}

// As in IBM MQ, each depth event switches itself off and its opposites on, so a
// queue that hovers at a threshold raises one event and not a stream of them.

func (m *Manager) noteDeeper(q *queue) {
	q.sinceEvent.highDepth = max(q.sinceEvent.highDepth, q.depth())
	if q.highEvent && q.depth()*100 >= q.highDepth*q.maxDepth {
		m.raiseDepth(q, message.ReasonQDepthHigh, Attributes{"QDPHIEV": disabled, "QDPLOEV": enabled, "QDPMAXEV": enabled})
	}
}

func (m *Manager) noteShallower(q *queue) {
	if q.lowEvent && q.depth()*100 <= q.lowDepth*q.maxDepth {
		m.raiseDepth(q, message.ReasonQDepthLow, Attributes{"QDPHIEV": enabled, "QDPLOEV": disabled, "QDPMAXEV": enabled})
	}
}

func (m *Manager) noteFull(q *queue) {
	if q.fullEvent {
		m.raiseDepth(q, message.ReasonQFull, Attributes{"QDPLOEV": enabled, "QDPMAXEV": disabled})
	}
}

func (m *Manager) raiseDepth(q *queue, reason message.Reason, switches Attributes) {
	isEventQueue := strings.HasPrefix(q.name, "SYSTEM.ADMIN.") && strings.HasSuffix(q.name, ".EVENT")
	if !m.switchedOn("PERFMEV") || isEventQueue || q.deleted {
		return
	}
	d := *q.definition
	d.Attributes = maps.Clone(d.Attributes)
	maps.Copy(d.Attributes, switches)
	if !d.transient && m.write(&store.Commit{Keys: []store.KeyChange{d.key()}}) != nil {
		return
	}
	m.install(&d)

	since, now, puts := &q.sinceEvent, m.now(), q.puts+uint64(q.uncommittedPuts)
	m.raise(pcf.Performance(m.name, q.name, reason, pcf.Statistics{
		Since: now.Sub(since.time), HighDepth: max(since.highDepth, q.depth()),
		Puts: max(int(puts-since.puts), 0), Gets: int(q.gets - since.gets),
	}))
	since.time, since.puts, since.gets, since.highDepth = now, puts, q.gets, q.depth()
}
