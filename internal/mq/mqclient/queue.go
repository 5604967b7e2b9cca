package mqclient

import (
	"cmp"
	"context"
	"fmt"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
)

// OpenOptions say what a queue is opened for.
type OpenOptions struct {
	// Input shares the queue with other getters, unless Exclusive is set.
	Input, Exclusive        bool
	Browse, Output, Inquire bool
	// SetAllContext allows PutOptions.KeepContext.
	SetAllContext bool
}

func bitIf(set bool, bit int32) int32 {
	if set {
		return bit
	}
	return 0
}

func (o OpenOptions) bits() int32 {
	return mqwire.FailIfQuiescing | bitIf(o.Input && !o.Exclusive, mqwire.OpenInputShared) | bitIf(o.Exclusive, mqwire.OpenInputExclusive) |
		bitIf(o.Browse, mqwire.OpenBrowse) | bitIf(o.Output, mqwire.OpenOutput) |
		bitIf(o.Inquire, mqwire.OpenInquire) | bitIf(o.SetAllContext, mqwire.OpenSetAll)
}

// Queue is an open queue. Its connection's turn guards it.
type Queue struct {
	conn   *Conn
	name   string
	handle int32
	closed bool
	consumer

	resolvedQueue, resolvedQMgr string
}

// Resolved returns where the name leads. Both are blank for a topic, or if the server did not say.
func (q *Queue) Resolved() (queue, qmgr string) { return q.resolvedQueue, q.resolvedQMgr }

// Open opens a queue.
func (c *Conn) Open(ctx context.Context, queue string, o OpenOptions) (*Queue, error) {
	if queue == "" || !isName(queue, 48) {
		return nil, message.Errorf(message.ReasonObjectNameError, "%q is not a queue's name, which has up to 48 %s", queue, nameCharacters)
	}
	if err := c.begin(ctx); err != nil {
		return nil, err
	}
	defer c.finish()
	first := !c.queriedSPI
	if first {
		c.call.QuerySPI()
		reply, err := c.exchange(ctx)
		c.queriedSPI, c.opensSPI = true, err == nil && reply.OpensBySPI()
	}
	if c.opensSPI {
		c.call.OpenBySPI(queue, o.bits(), first)
	} else {
		c.call.Open(mqwire.ObjectQueue, queue, o.bits())
	}
	reply, err := c.exchange(ctx)
	if err != nil {
		return nil, c.explain(err, "open", queue)
	}
	q := &Queue{conn: c, name: queue, handle: reply.Handle}
	if c.opensSPI {
		q.resolvedQueue, q.resolvedQMgr = reply.ResolvedBySPI(c.dialect)
	}
	return q, nil
}

// begin refuses a closed queue, whose handle the server may have given to another.
func (q *Queue) begin(ctx context.Context) error {
	if err := q.conn.begin(ctx); err != nil {
		return err
	}
	if q.closed {
		q.conn.finish()
		return message.Errorf(message.ReasonHobjError, "%s has been closed", q.name)
	}
	return nil
}

// Close closes the queue. What was put or got under syncpoint stays in the unit of work.
func (q *Queue) Close(ctx context.Context) error {
	if err := q.begin(ctx); err != nil {
		return err
	}
	defer q.conn.finish()
	q.closed = true
	q.conn.call.Close(q.handle, q.index)
	_, err := q.conn.exchange(ctx)
	return q.conn.explain(err, "close", q.name)
}

// PutOptions shape a put.
type PutOptions struct {
	Syncpoint bool
	// KeepContext keeps the message's user, application and time.
	KeepContext bool
}

// Put puts a message, whose properties travel in an RFH2. A message without a
// MsgID is given the one that the queue manager chose, and is otherwise unchanged.
func (q *Queue) Put(ctx context.Context, m *message.Message, o PutOptions) error {
	if err := m.Validate(); err != nil {
		return err
	}
	c, sent := q.conn, *m.WithPropertiesInRFH2()
	sent.CCSID = cmp.Or(sent.CCSID, message.CCSIDUTF8) // "The queue manager's" means this one's.
	if len(sent.Body) > c.info.MaxMessageLength {
		return message.Errorf(message.ReasonDataLengthError, "cannot put %d bytes to %s on %s, as the channel takes %d; raise its MAXMSGL",
			len(sent.Body), q.name, c.qmgr, c.info.MaxMessageLength)
	}
	if err := q.begin(ctx); err != nil {
		return err
	}
	defer c.finish()
	c.call.Put(q.handle, mqwire.FailIfQuiescing|mqwire.PutAnswered|bitIf(o.KeepContext, mqwire.PutSetAll)|
		bitIf(o.Syncpoint, mqwire.PutSyncpoint)|bitIf(!o.Syncpoint, mqwire.PutNoSyncpoint), &sent)
	if err := c.sendPut(ctx, len(sent.Body)); err != nil {
		return err
	}
	reply, err := c.awaitReply(ctx)
	if err != nil {
		return c.explain(err, "put to", q.name)
	}
	if m.MsgID.IsZero() {
		m.MsgID = reply.PutMsgID()
	}
	return nil
}

// sendPut lets the context end a write that is long enough to block.
func (c *Conn) sendPut(ctx context.Context, length int) error {
	if length > segmentSize {
		defer context.AfterFunc(ctx, func() { _ = c.fail(fmt.Errorf("a put was cut short: %w", ctx.Err())) })()
	}
	return c.sendCall()
}
