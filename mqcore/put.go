package mqcore

import (
	"encoding/binary"
	"time"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
	"mqbridge/streamq"
)

// PutOptions modify a put. The zero value puts at once, outside the unit of work.
type PutOptions struct {
	// Syncpoint makes the put part of the connection's unit of work.
	Syncpoint bool
	// KeepContext stores the message's own user, application and put time. It
	// needs AccessSetContext.
	KeepContext bool
	// KeepIdentity stores the message's own identity context, and stamps the origin
	// context. It needs AccessSetContext.
	KeepIdentity bool
	// PassContext takes the context, or with KeepIdentity only the identity context,
	// from the message last got through that handle. It needs no AccessSetContext.
	PassContext *Queue
	// NewCorrelID replaces the CorrelID by a new one.
	NewCorrelID bool
	// PreferPersistent takes the place of DEFPSIST: a message with PersistenceAsQueue is
	// persistent unless its queue is temporary. A temporary queue that subscribes gets it too.
	PreferPersistent bool
	// QMgr is the queue's queue manager, for Conn.Put. Blank is this one.
	QMgr string
	// Masked marks the message's record, and those of its copies, as masked.
	Masked bool

	// The rest need a privileged connection, or a Forwarder.

	// NoStream makes no copy, for a message whose copy exists.
	NoStream bool
	// SourceQueue is recorded in place of the queue's name, for a message that is being moved.
	SourceQueue string
	// Original is kept beside a stream copy that is being moved.
	Original *message.Original
	// ReplayOf is recorded for a message that is being replayed, or moved after that.
	ReplayOf string
	// Moves is recorded for a message that has been moved, and for its copies.
	Moves int32
	// DeadLetter is for a program that forwards messages, and has nobody to return
	// an error to. A message that is refused goes to the queue manager's DEADQ behind
	// an MQDLH, or is discarded if it has ReportDiscardMsg, and causes an exception
	// report if it asks for one. The put fails only if that cannot be done.
	DeadLetter bool

	// moved is set by MoveTo, whose options come from a stored message and so need no privilege.
	moved bool
}

// forwards reports whether the put passes on a message that an application has put before.
func (o *PutOptions) forwards() bool { return o.NoStream || o.SourceQueue != "" || o.DeadLetter }

// Put stores a message, and its copy if the queue streams. A zero MsgID is
// replaced by a new one. On success msg's descriptor shows what was stored.
func (q *Queue) Put(msg *message.Message, o PutOptions) error {
	if err := q.usable(q.options.Output, message.ReasonNotOpenForOutput, "output"); err != nil {
		return err
	}
	name := q.name
	if q.destination.length == 0 {
		name = "" // A topic.
	}
	return q.conn.put(name, msg, o, func(to *destination) error {
		*to = q.destination
		return q.current()
	})
}

// Put is Open, Put and Close in one call. It cannot put to a model queue.
func (c *Conn) Put(name string, msg *message.Message, o PutOptions) error {
	return c.put(name, msg, o, func(to *destination) error { return c.find(to, name, OpenOptions{Output: true, QMgr: o.QMgr}) })
}

// Publish puts a message to the queue of each subscription that matches a topic.
// Its content is stored once. With no subscription it succeeds, and stores nothing.
func (c *Conn) Publish(topic TopicName, msg *message.Message, o PutOptions) error {
	return c.put("", msg, o, func(to *destination) error { return c.findTopic(to, topic) })
}

// request is a put whose destination has been looked for.
type request struct {
	name    string
	to      destination
	missing error
	msg     *message.Message
	PutOptions
	class journal.Class
	// noRoom is set if the journal refused to admit the message.
	noRoom error
	// noReports is set if the message asks for reports that its putter may not cause.
	noReports bool
}

func (c *Conn) put(name string, msg *message.Message, o PutOptions, find func(*destination) error) error {
	if err := msg.Validate(); err != nil {
		return err
	}
	if err := c.checkContextHandle(o.PassContext); err != nil {
		return err
	}
	m, u, r := c.m, c.unitFor(o.Syncpoint), &c.request
	*r = request{name: name, msg: msg, PutOptions: o, class: u.class()}
	defer func() { r.msg = nil }()
	// Waiting for room comes first, as it is what slows writers down to the disk's pace.
	r.noRoom = m.admit(r.class, min(len(msg.Body), m.pieceBytes))

	return c.locked(func() error {
		if r.missing = find(&r.to); r.missing != nil && !o.DeadLetter {
			return c.noteFault(r.missing, name)
		}
		if err := c.checkPut(u, r); err != nil {
			return err
		}
		stored, err := c.stagePut(u, r, find)
		if err != nil {
			return c.noteFault(err, name)
		}
		if u.counted++; !o.Syncpoint {
			if err := m.commit(u); err != nil {
				return err
			}
		}
		msg.Descriptor = stored
		return nil
	})
}

func (c *Conn) checkPut(u *unit, r *request) error {
	forwards := c.who.Privileged || c.who.Forwarder
	if (r.forwards() || r.Original != nil || r.ReplayOf != "" || r.Moves != 0) && !forwards && !r.moved {
		return message.Errorf(message.ReasonNotAuthorized,
			"user %q may not bypass streaming, name a source queue or forward messages; use an administrator's account", c.who.User)
	}
	if (r.KeepContext || r.KeepIdentity) && r.PassContext == nil && !forwards {
		var kind, name string
		if r.to.length > 0 {
			kind, name = r.to.hops[0].kind(), r.to.hops[0].name
		} else {
			kind, name = Topic, c.m.topicRules(r.to.topic).object
		}
		if err := c.authorize(AccessSetContext, kind, name); err != nil {
			return err
		}
	}
	// The queue manager puts reports, which must not be a way to put without authority.
	if report := r.msg.Report; report != streamq.CopyReport(report) && !c.who.Privileged {
		if err := c.authorizeQueue(AccessPut, r.msg.ReplyToQ, r.msg.ReplyToQMgr); err != nil {
			if !r.DeadLetter {
				return err
			}
			r.missing, r.noReports = err, true
		}
	}
	if deadQ := c.m.self.Attributes["DEADQ"]; r.DeadLetter && !c.who.Privileged && deadQ != "" && r.msg.Report&message.ReportDiscardMsg == 0 {
		if err := c.authorizeQueue(AccessPut, deadQ, ""); err != nil {
			return err
		}
	}
	if err := c.m.checkPropertyLength(r.msg); err != nil {
		return err
	}
	if r.class == journal.Ordinary {
		if err := c.m.checkCapacity(c.who.Privileged && c.who.Channel == "" && !c.who.Forwarder); err != nil {
			return err
		}
	}
	return c.m.checkUnitLimit(u)
}

// stagePut adds a message to a unit of work, with its copies and the reports that
// it causes, or does nothing and says why not. It may let go of the lock, and
// then calls find to look for the destination again.
func (c *Conn) stagePut(u *unit, r *request, find func(*destination) error) (message.Descriptor, error) {
	m, p := c.m, &c.delivery
	m.contents++
	*p = delivery{
		m: m, origin: store.Origin{Run: m.run, Serial: m.contents, ReplayOf: r.ReplayOf}, now: m.now(), quiet: c.raisesEvent,
		placements: p.placements[:0], streamed: p.streamed[:0],
	}
	defaults := m.defaults(&r.to)
	if r.PreferPersistent && r.msg.Persistence == message.PersistenceAsQueue {
		p.persistenceOptional, defaults.persistence = true, r.to.bestPersistence()
	}
	p.descriptor = c.resolveDescriptor(r.msg, defaults, &r.PutOptions, p.now)
	d := &p.descriptor
	if err := p.planWithVerdicts(r, find); err != nil {
		return *d, err
	}
	if len(p.placements) > 0 {
		c.header = store.AppendHeader(c.header[:0], p.origin, d, r.msg.Properties)
		content, err := m.writeContent(r, c.header)
		if err != nil {
			p.giveBackRoom(0)
			return *d, err
		}
		p.stage(u, content)
		m.state.Contents.Release(content)
	}
	u.streamed = append(u.streamed, p.streamed...)

	if d.Report != message.ReportNone {
		stored := &message.Message{Descriptor: *d, Properties: r.msg.Properties, Body: r.msg.Body}
		if p.arrives() {
			m.report(u, stored, message.FeedbackCOA)
		}
		for _, reason := range p.exceptions {
			m.report(u, stored, int32(reason))
		}
	}
	return *d, nil
}

func (p *delivery) plan(r *request) error {
	d := &p.descriptor
	l := leg{msgID: d.MsgID, correlID: d.CorrelID, expiry: d.Expiry, length: r.msg.Length(), reports: d.Report, noStream: r.NoStream}
	l.route, l.hasOriginal = firstSteps(&r.PutOptions, d.PutTime), r.Original != nil
	if r.noReports {
		l.reports = message.ReportNone
	}
	err := r.missing
	if err == nil {
		err = p.attempt(func() error {
			if err := p.send(&r.to, l); err != nil || l.length <= p.m.limits.maxLength {
				return err
			}
			return message.Errorf(message.ReasonMsgTooBigForQMgr,
				"a message of %d bytes is over the queue manager's MAXMSGL(%d); send less, or raise it with ALTER QMGR",
				l.length, p.m.limits.maxLength)
		})
	}
	if err != nil && r.DeadLetter {
		l.noStream = false
		return p.deadLetter(l, err, r.name, r.QMgr)
	}
	return err
}

// resolveDescriptor fills in all that a put leaves to the queue manager. It
// happens once, so the copy has the original's values.
func (c *Conn) resolveDescriptor(msg *message.Message, defaults putRules, o *PutOptions, now time.Time) message.Descriptor {
	d := msg.Descriptor
	if d.Priority == message.PriorityAsQueue {
		d.Priority = defaults.priority
	}
	if d.Persistence == message.PersistenceAsQueue {
		d.Persistence = defaults.persistence
	}
	if d.CCSID == message.CCSIDOfQMgr {
		d.CCSID = message.CCSIDUTF8
	}
	if d.MsgID.IsZero() {
		d.MsgID = c.m.newID()
	}
	if o.NewCorrelID {
		d.CorrelID = c.m.newID()
	}
	if d.MsgFlags != 0 && !o.KeepContext {
		c.m.completeGrouping(&d, len(msg.Body))
	}
	// IBM MQ names itself even where there is no ReplyToQ. A message that is only passed on stays as it was.
	if d.ReplyToQMgr == "" && (d.ReplyToQ != "" || !o.forwards()) {
		d.ReplyToQMgr = c.m.name
		// The name of a remote definition means nothing to a receiver elsewhere.
		if q := c.m.queues[d.ReplyToQ]; q != nil && q.remoteQ != "" && q.remoteQMgr != "" {
			d.ReplyToQ, d.ReplyToQMgr = q.remoteQ, q.remoteQMgr
		}
	}
	d.BackoutCount = 0
	c.setContext(&d, o, now)
	d.PutTime = d.PutTime.UTC().Truncate(10 * time.Millisecond)
	return d
}

func (m *Manager) completeGrouping(d *message.Descriptor, length int) {
	if d.GroupID.IsZero() {
		d.GroupID = m.newID()
	}
	if d.MsgFlags&message.FlagLastMsgInGroup != 0 {
		d.MsgFlags |= message.FlagMsgInGroup
	}
	if d.MsgFlags&message.FlagLastSegment != 0 {
		d.MsgFlags |= message.FlagSegment
	}
	if d.MsgFlags&message.FlagSegment != 0 && d.OriginalLength == message.LengthUndefined {
		d.OriginalLength = int32(length)
	}
}

// newID counts up from a value drawn at this start.
func (m *Manager) newID() message.ID {
	m.lastID++
	return m.idWith(m.lastID)
}

// idWith returns "AMQ ", the manager's name in 12 bytes, and a number.
func (m *Manager) idWith(unique uint64) (id message.ID) {
	copy(id[:], "AMQ             ")
	copy(id[4:16], m.name)
	binary.BigEndian.PutUint64(id[16:], unique)
	return id
}
