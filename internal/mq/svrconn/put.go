package svrconn

import (
	"cmp"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// put is MQPUT: a descriptor, options, a length and the data. MQPUT1 has an object
// descriptor in front. The reply is the same without the data.
func (c *conversation) put(in *invocation) (err error) {
	var od mqwire.ObjectDescriptor
	md := in.arguments
	in.results = nil
	if in.header.Type == mqwire.TypePut1 {
		if od, md, err = mqwire.CutObjectDescriptor(md); err != nil {
			return message.Errorf(message.ReasonODError, "%w", err)
		}
	}
	msg := &c.putting
	defer func() { *msg = message.Message{} }()
	descriptor, version, rest, err := mqwire.CutDescriptor(md)
	if err != nil {
		return message.Errorf(message.ReasonMDError, "%w", err)
	}
	pmo, rest, err := mqwire.CutPutOptions(rest)
	if err != nil {
		return message.Errorf(message.ReasonPMOError, "%w", err)
	}
	in.results = in.arguments.Data[:len(in.arguments.Data)-len(rest.From(4).Data)]
	if pmo.Options()&mqwire.PutAsync != 0 {
		in.unanswered = true
		defer func() {
			c.async.count(err)
			c.rollbackOnly = c.rollbackOnly || err != nil && pmo.Options()&mqwire.PutSyncpoint != 0
		}()
	}
	if in.refused != nil {
		return in.refused
	}
	// The data is padded to a multiple of four bytes.
	if msg.Descriptor, msg.Body = descriptor, rest.Bytes(4, int(rest.Int(0))); msg.Body == nil || len(msg.Body) > int(c.terms.MessageSize) {
		return message.ReasonDataLengthError
	}
	options, err := c.putOptions(pmo, msg)
	if err != nil {
		return err
	}
	if msg.Priority > message.MaxPriority {
		msg.Priority, in.warning = message.MaxPriority, message.ReasonPriorityExceedsMaximum
	}

	var queue *mqcore.Queue
	if in.header.Type == mqwire.TypePut {
		o, err := c.queueOf(in.handle)
		if err != nil {
			return err
		}
		switch queue = o.queue; {
		case options.KeepContext && o.openOptions&mqwire.OpenSetAll == 0:
			return message.ReasonNotOpenForSetAll
		case pmo.Options()&mqwire.PutSetIdentity != 0 && o.openOptions&(mqwire.OpenSetIdentity|mqwire.OpenSetAll) == 0:
			return message.ReasonNotOpenForSetIdent
		}
	} else {
		if queue, err = c.openQueue(od, mqwire.OpenOutput); err != nil {
			return err
		}
		defer func() { _ = queue.Close() }() // The put's outcome is what matters.
	}
	if err := queue.Put(msg, options); err != nil {
		return err
	}
	// "As queue default" stays as it was, since applications put again with the same descriptor.
	msg.Priority, msg.Persistence, msg.CCSID = descriptor.Priority, descriptor.Persistence, descriptor.CCSID
	msg.ReplyToQ, msg.ReplyToQMgr = descriptor.ReplyToQ, descriptor.ReplyToQMgr
	msg.AppendMQMD(md.Data[:0], version, md.Order.Encoding())
	pmo.SetPut(queue.Resolved())
	return nil
}

// asyncPuts is what became of the puts for which the client wanted no reply.
type asyncPuts struct {
	succeeded, failed int32
	firstFailure      message.Reason
}

func (a *asyncPuts) count(err error) {
	if err == nil {
		a.succeeded++
		return
	}
	a.failed++
	a.firstFailure = cmp.Or(a.firstFailure, message.ReasonOf(err))
}

// stat is MQSTAT: a type and an MQSTS. Type 0 asks about the puts since it was last asked.
func (c *conversation) stat(in *invocation) error {
	if in.arguments.Int(0) != 0 {
		return nil
	}
	status, a := in.arguments.From(4), c.async
	if a.failed > 0 {
		status.SetInt(8, mqwire.CompletionFailed)
		status.SetInt(12, int32(a.firstFailure))
	}
	status.SetInt(16, a.succeeded)
	status.SetInt(24, a.failed)
	c.async = asyncPuts{}
	return nil
}

func (c *conversation) commit() error {
	if !c.rollbackOnly {
		return c.conn.Commit()
	}
	return cmp.Or[error](c.backout(), message.ReasonBackedOut)
}

func (c *conversation) backout() error {
	c.rollbackOnly = false
	return c.conn.Backout()
}

func (c *conversation) putOptions(pmo mqwire.PutOptions, msg *message.Message) (o mqcore.PutOptions, err error) {
	has := func(bits int32) bool { return pmo.Options()&bits != 0 }
	switch {
	case has(mqwire.PutLogicalOrder):
		return o, unsupported("MQPMO_LOGICAL_ORDER")
	case has(mqwire.PutRetain):
		return o, unsupported("a retained publication")
	case has(mqwire.PutAlternateUser):
		return o, unsupported("alternate user authority")
	case has(mqwire.PutSyncpoint) && has(mqwire.PutNoSyncpoint):
		return o, message.ReasonOptionsError
	case has(mqwire.PutPassAll | mqwire.PutPassIdentity):
		source, err := c.queueOf(pmo.Context())
		if err != nil {
			return o, message.ReasonContextHandleError
		}
		o.PassContext = source.queue
	}
	if has(mqwire.PutNewMsgID) {
		msg.MsgID = message.ID{}
	}
	o.Syncpoint, o.NewCorrelID = has(mqwire.PutSyncpoint), has(mqwire.PutNewCorrelID)
	o.KeepContext, o.KeepIdentity = has(mqwire.PutSetAll), has(mqwire.PutSetIdentity|mqwire.PutPassIdentity)
	return o, nil
}
