package mqcore

import (
	"encoding/binary"
	"time"

	"mqbridge/internal/store"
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
	// NoStream makes no copy, for a message whose copy exists. It needs a
	// privileged connection.
	NoStream bool
	// SourceQueue is recorded in place of the queue's name, for a message that is
	// being moved. It needs a privileged connection.
	SourceQueue string
}

// Put stores a message, and its copy if the queue streams. A zero MsgID is
// replaced by a new one. On success msg's descriptor shows what was stored.
func (q *Queue) Put(msg *message.Message, o PutOptions) error {
	if err := q.usable(q.options.Output, message.ReasonNotOpenForOutput, "output"); err != nil {
		return err
	}
	return q.conn.put(msg, o, func() (*queue, error) { return q.queue, nil })
}

// Put is Open, Put and Close in one call.
func (c *Conn) Put(name string, msg *message.Message, o PutOptions) error {
	return c.put(msg, o, func() (*queue, error) { return c.find(name, OpenOptions{Output: true}) })
}

// placement is an entry that a put will add.
type placement struct {
	unitPut
	route  string
	expiry int32
}

// delivery is all that a put will do. It is settled before anything is stored,
// which makes the original and its copy a unit of their own: if either is
// refused, the application's unit of work has not been touched.
type delivery struct {
	placements []placement
	lost       lostCopy
}

func (c *Conn) put(msg *message.Message, o PutOptions, find func() (*queue, error)) error {
	if err := msg.Validate(); err != nil {
		return err
	}
	m, length, u := c.m, msg.Length(), &c.single
	if o.Syncpoint {
		u = &c.unit
	}
	// Waiting for room comes first, as it is what slows writers down to the disk's pace.
	admitted := m.log.Admit(u.class(), min(length, m.pieceBytes))

	return c.locked(func() error {
		q, err := find()
		if err != nil {
			return err
		}
		if err := c.checkPut(u, q, o); err != nil {
			return err
		}
		now := m.now()
		d := c.resolveDescriptor(msg.Descriptor, q, o, now)
		var buffer [2]placement
		plan, err := m.planDelivery(buffer[:0], q, d.Expiry, length, o)
		if err != nil {
			return err
		}
		if admitted != nil {
			return m.logError(admitted)
		}
		m.contents++
		c.header = store.AppendHeader(c.header[:0], store.Origin{Run: m.run, Serial: m.contents}, &d, msg.Properties)
		err = m.stage(u, plan, &d, c.header, msg.Body, now)
		if err == nil && !o.Syncpoint {
			err = m.commit(u)
		}
		if err == nil {
			msg.Descriptor = d
		}
		return err
	})
}

func (c *Conn) checkPut(u *unit, q *queue, o PutOptions) error {
	if (o.NoStream || o.SourceQueue != "") && !c.who.Privileged {
		return message.Errorf(message.ReasonNotAuthorized,
			"user %q may not bypass streaming or name a source queue; use an administrator's account", c.who.User)
	}
	if o.KeepContext {
		if err := c.authorize(AccessSetContext, LocalQueue, q.name); err != nil {
			return err
		}
	}
	return c.m.checkUnitLimit(u)
}

// resolveDescriptor fills in all that a put leaves to the queue manager. It
// happens once, so the copy has the original's values.
func (c *Conn) resolveDescriptor(d message.Descriptor, q *queue, o PutOptions, now time.Time) message.Descriptor {
	if d.Priority == message.PriorityAsQueue {
		d.Priority = q.priority
	}
	if d.Persistence == message.PersistenceAsQueue {
		d.Persistence = q.persistence
	}
	if d.CCSID == message.CCSIDOfQMgr {
		d.CCSID = message.CCSIDUTF8
	}
	if d.MsgID.IsZero() {
		d.MsgID = c.m.newID()
	}
	if d.ReplyToQ != "" && d.ReplyToQMgr == "" {
		d.ReplyToQMgr = c.m.name
	}
	d.BackoutCount = 0
	if !o.KeepContext {
		d.UserIdentifier, d.AccountingToken, d.ApplIdentityData = c.user, [32]byte{}, ""
		d.PutApplType, d.PutApplName, d.ApplOriginData = c.who.ApplType, c.application, ""
		d.PutTime = now
	}
	d.PutTime = d.PutTime.UTC().Truncate(10 * time.Millisecond)
	return d
}

// newID returns "AMQ ", the manager's name in 12 bytes, and 8 bytes that count
// up from a value drawn at this start.
func (m *Manager) newID() (id message.ID) {
	copy(id[:], "AMQ             ")
	copy(id[4:16], m.name)
	m.lastID++
	binary.BigEndian.PutUint64(id[16:], m.lastID)
	return id
}

// planDelivery tries the original first, and then the copy.
func (m *Manager) planDelivery(placements []placement, q *queue, expiry int32, length int, o PutOptions) (delivery, error) {
	if err := m.accepts(q, length); err != nil {
		return delivery{}, err
	}
	plan := delivery{placements: append(placements, placement{
		unitPut: unitPut{queue: q},
		route:   route{source: o.SourceQueue}.encode(),
		expiry:  streamq.CapExpiry(expiry, q.capExpiry),
	})}
	if q.streamQ == "" || o.NoStream {
		return plan, nil
	}
	target, err := m.localQueue(q.streamQ)
	if err == nil {
		err = m.accepts(target, length)
	}
	if err != nil {
		plan.lost = lostCopy{q, err}
		return plan, streamq.Outcome(q.streamQoS, q.name, q.streamQ, err)
	}
	plan.placements = append(plan.placements, placement{
		unitPut: unitPut{queue: target, copyOf: q},
		route:   q.copyRoute,
		expiry:  streamq.CopyExpiry(target.capExpiry),
	})
	return plan, nil
}

// accepts returns why a queue cannot take a message now, or nil.
func (m *Manager) accepts(q *queue, length int) error {
	switch {
	case q.putInhibited:
		return message.Errorf(message.ReasonPutInhibited, "%s is PUT(DISABLED); enable it with ALTER", q.name)
	case length > q.maxLength:
		return message.Errorf(message.ReasonMsgTooBigForQ,
			"a message of %d bytes is over MAXMSGL(%d) of %s; send less, or raise MAXMSGL", length, q.maxLength, q.name)
	case length > m.limits.maxLength:
		return message.Errorf(message.ReasonMsgTooBigForQMgr,
			"a message of %d bytes is over the queue manager's MAXMSGL(%d); send less, or raise it with ALTER QMGR",
			length, m.limits.maxLength)
	}
	if q.depth() >= q.maxDepth {
		m.expireSome(q)
	}
	if q.depth() >= q.maxDepth {
		return message.Errorf(message.ReasonQFull, "%s is full at %d messages; drain it, or raise MAXDEPTH", q.name, q.depth())
	}
	return nil
}

// stage stores a content and adds its entries to a unit of work.
func (m *Manager) stage(u *unit, plan delivery, d *message.Descriptor, header, body []byte, now time.Time) error {
	// The room is taken first, since storing a large content lets go of the lock.
	for _, p := range plan.placements {
		p.queue.uncommittedPuts++
	}
	content, err := m.writeContent(u.class(), header, body)
	if err != nil {
		for _, p := range plan.placements {
			p.queue.uncommittedPuts--
		}
		return err
	}
	entry := store.Entry{Content: content, Persistent: d.Persistence == message.Persistent}
	entry.Hashes[store.MsgID], entry.Hashes[store.CorrelID] = store.HashID(&d.MsgID), store.HashID(&d.CorrelID)
	for _, p := range plan.placements {
		priority := min(d.Priority, message.MaxPriority)
		if p.queue.fifo {
			priority = p.queue.priority
		}
		entry.Place = store.NewPlace(priority, 0)
		entry.Expires = expiresAt(now, p.expiry)
		entry.Route = m.state.Routes.Add(p.route)
		m.state.Contents.Retain(content)
		u.commit.Adds = append(u.commit.Adds, store.Add{Queue: p.queue.entries.ID, Entry: entry})
		u.puts = append(u.puts, p.unitPut)
	}
	m.state.Contents.Release(content)
	if plan.lost.cause != nil {
		u.lost = append(u.lost, plan.lost)
	}
	u.counted++
	return nil
}
