package svrconn

import (
	"errors"
	"slices"
	"time"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
)

// On a shared socket a client asks for each message with a request, in one of three ways:
//
//   - A get that does not wait asks for confirmation. It is answered at once with
//     any message, and then a notice that holds the reason code.
//   - A get that waits is answered only with a message. The client keeps the time,
//     and ends by asking again without waiting.
//   - A listener's request stands until there is a message, and the client has said
//     that its conversation is started and may begin a transaction.
//
// The server never sends a message that was not asked for, so at most one for each
// handle is on its way. Clients hand that to a listener before their stop returns,
// and closeConsumer takes it back if they close first.

// delivery is a conversation's side of getting messages.
type delivery struct {
	wake    chan struct{}
	waiting *waitingGet
	// wanting holds the handles that have an unanswered request, in their turn.
	wanting     []*object
	globalIndex int32
	interrupts  interrupts

	// listening is set while the client has its listeners started.
	listening bool
	// busy is the listener whose message the client has yet to finish with. Until
	// it has, a message for another would join the same unit of work.
	busy    *object
	revoked bool
}

// consumer is a handle's side of it.
type consumer struct {
	wish
	requested, listener, suspended bool
	// inhibited is set while a listener waits for its queue to allow gets again.
	inhibited bool
	// jms is set if the handle is a JMS consumer's, whose waits are cancelled at recheckAt.
	jms             bool
	recheckAt       time.Time
	recheckInterval time.Duration
	// lastMayBeLocal is set if a noLocal subscriber may have dropped the last message sent.
	lastMayBeLocal bool
	header         mqwire.Header
	// lastTaken is set if the last message sent was removed from the queue.
	lastTaken      bool
	selectionIndex uint16
	// index counts the handle's messages, and lastGlobal is the conversation's count at its last.
	index, lastGlobal int32
}

// unaskedRequestID marks a segment that is not the reply for which a client's thread waits.
const unaskedRequestID = 1

func (c *conversation) request(request *call) error {
	r, err := mqwire.ParseRequest(request.fields())
	if err != nil {
		return err
	}
	reason := message.ReasonHobjError
	if o, err := c.queueOf(r.Handle); err == nil {
		reason = c.want(o, &r, request.Header)
	} else {
		c.logRefusal("MQGET", "", mqwire.GetOptionNames(r.Options), err)
	}
	if c.refusedAsQuiescing {
		return nil
	}
	if request.Flags&mqwire.FlagConfirm != 0 {
		c.notify(request.Header, mqwire.Notification{Handle: r.Handle, Code: mqwire.NotifyCheckMessage, Value: int32(reason)})
	} else if reason == message.ReasonHobjError {
		c.notifyFailure(request.Header, r.Handle, reason)
	}
	return nil
}

// want replaces a handle's request. If that does not wait, it returns its outcome.
func (c *conversation) want(o *object, r *mqwire.Request, h mqwire.Header) message.Reason {
	c.stopConsuming(o)
	if r.Selection != nil {
		o.Selection, o.selectionIndex = *r.Selection, r.SelectionIndex
	}
	o.requested = true
	// A listener's request lacks its flag if the client makes it while suspending its listeners.
	o.listener = r.Flags&mqwire.RequestForListener != 0 || o.listener && r.Flags&mqwire.RequestOfGet == 0 && h.Flags&mqwire.FlagConfirm == 0
	o.header, o.header.Request = h, unaskedRequestID
	o.recheckAt = time.Time{}
	overtaken := c.interrupts.overtookRequest()
	c.interrupts = interrupts{}
	o.options, o.maxLength, o.deadline = r.Options, r.MaxLength, deadlineOf(r.Options, r.WaitMillis)
	if r.LastIndex-o.lastGlobal < 0 {
		return message.ReasonNone // It crossed a message on the way, which answers it.
	}
	if c.busy == o {
		c.busy = nil
	}
	switch {
	case r.Wanted <= 0:
		return message.ReasonNoMsgAvailable
	case o.listener:
		o.deadline = time.Time{}
	case r.Flags&mqwire.RequestOfGet == 0 && o.browses() && h.Flags&mqwire.FlagConfirm == 0:
		o.deadline = time.Time{} // A connection consumer asks once, with a wait of 0, and then expects the next message.
	case h.Flags&mqwire.FlagConfirm != 0:
		err := c.sendMessage(o)
		reason := message.ReasonOf(err)
		if err != nil && reason != message.ReasonNoMsgAvailable && !c.withholds(err) {
			c.logRefusedRequest(o, err)
			c.notifyFailure(o.header, o.handle, reason) // The client takes any reason in its confirmation for "no message".
		}
		return reason
	case o.jms && !o.browses() && !o.lastMayBeLocal:
		o.scheduleRecheck()
	case o.receivesBody() && overtaken:
		o.recheckAt = time.Now()
	}
	c.wanting = append(c.wanting, o)
	return message.ReasonNone
}

func (c *conversation) stopConsuming(o *object) {
	c.wanting = slices.DeleteFunc(c.wanting, func(other *object) bool { return other == o })
}

// closeConsumer ends a handle's requests. The client says how many of its messages
// reached the application. One that did not must not be committed as got.
func (c *conversation) closeConsumer(o *object, received int32) {
	c.stopConsuming(o)
	if c.busy == o {
		c.busy = nil
	}
	if !o.lastTaken || received == o.index {
		return
	}
	unget := o.queue.Unget
	if o.listener {
		// A listener's thread can take the message after another thread has counted for the close.
		unget = o.queue.UngetAsSeen
	}
	if err := unget(); errors.Is(err, message.ReasonNoMsgAvailable) {
		c.complain("an MQ client closed a queue as a message was on its way, and has not seen it; unless it was backed out, it is lost",
			"channel", c.peer.Channel, "queue", o.queue.Name())
	} else if err != nil {
		c.rollbackOnly = true
	}
}

func (c *conversation) notified(request *call) {
	n := mqwire.ParseNotification(request.fields())
	switch n.Code {
	case mqwire.NotifyConnectionState:
		c.listening = n.Value == mqwire.ConnectionStarted
	case mqwire.NotifyQueueState:
		if o := c.objects[n.Handle]; o != nil {
			o.suspended = n.Value != mqwire.QueueListening
		}
	case mqwire.NotifyTransactionAllowed:
		if c.revoked = false; n.Value == c.globalIndex {
			c.busy = nil
		}
	case mqwire.NotifyTransactionRevoke:
		c.revoked = true
	case mqwire.NotifyBrowseFirst:
		if o, err := c.queueOf(n.Handle); err == nil {
			o.queue.Rewind()
		}
	}
	if request.Flags&mqwire.FlagConfirm != 0 {
		n.Code++ // Each reply's code follows its question's.
		c.notify(request.Header, n)
	}
}

func (c *conversation) notify(h mqwire.Header, n mqwire.Notification) {
	h.Type, h.Flags = mqwire.TypeNotification, mqwire.FlagsWhole
	c.scratch = n.Append(c.scratch[:0], h.Order)
	c.send(h, c.scratch)
}

// deliver answers what can be answered now, and returns when a wait next ends.
func (c *conversation) deliver() (next time.Time) {
	soonest := func(deadline time.Time) {
		if next.IsZero() || !deadline.IsZero() && deadline.Before(next) {
			next = deadline
		}
	}
	if c.ctx.Err() != nil || c.ended.Load() || len(c.calls) > 0 {
		return next // A message got now might reach nobody, or a client that has asked to stop.
	}
	if c.waiting != nil {
		if c.answerGet(c.waiting) {
			c.waiting = nil
		} else {
			soonest(c.waiting.deadline)
		}
	}
	c.wanting = slices.DeleteFunc(c.wanting, c.answerRequest)
	for _, o := range c.wanting {
		soonest(o.deadline)
		soonest(o.recheckAt)
	}
	return next
}

// answerRequest reports whether a standing request is over.
func (c *conversation) answerRequest(o *object) bool {
	if o.listener && (!c.listening || o.suspended || c.revoked || c.busy != nil) {
		return false
	}
	o.queue.Notify(c.wake)
	err := c.sendMessage(o)
	wasInhibited := o.inhibited
	o.inhibited = o.listener && errors.Is(err, message.ReasonGetInhibited)
	if o.inhibited {
		// The request stands. A client that is told would never ask again, nor tell its application.
		if !wasInhibited {
			c.logRefusedRequest(o, err)
		}
		return false
	}
	if errors.Is(err, message.ReasonNoMsgAvailable) {
		if o.expired() || !o.recheckDue() {
			return o.expired()
		}
		err = o.interruptedAs(message.ReasonXwaitCanceled)
	}
	if err != nil && !c.withholds(err) {
		c.logRefusedRequest(o, err)
		c.endRequest(o, message.ReasonOf(err))
	}
	return true
}

func (c *conversation) sendMessage(o *object) error {
	g, err := c.fetch(o, &o.wish)
	if err != nil {
		return err
	}
	o.lastTaken = !o.browses() && g.warning != message.ReasonTruncatedMsgFailed
	o.recheckInterval = 0
	o.lastMayBeLocal = o.jms && o.managed && !o.listener && c.mayBeLocal(&g.Message)
	c.sendAsync(o, &g)
	return nil
}

func (c *conversation) sendAsync(o *object, g *got) {
	o.index++
	c.globalIndex++
	o.lastGlobal = c.globalIndex
	if o.listener {
		c.busy = o
	}
	m := mqwire.AsyncMessage{
		Handle: o.handle, Index: o.index, GlobalIndex: c.globalIndex, SelectionIndex: o.selectionIndex,
		Reason: g.warning, TotalLength: g.length, Token: g.token, Descriptor: &g.Descriptor, Data: g.Body,
	}
	m.Queue, _ = o.queue.Resolved()
	c.write(func(dst []byte) []byte { return m.AppendSegments(dst, o.header, int(c.terms.SegmentSize)) })
}
