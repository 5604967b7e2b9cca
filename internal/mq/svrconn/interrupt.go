package svrconn

import (
	"slices"
	"strings"
	"time"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
)

// A get that waits can end without a message in three ways: it fails, another thread
// of the client interrupts it, or the server has a JMS client ask again.

// The first and the longest time for which a JMS client's request stands.
//
// A JMS client that closes a consumer interrupts its receive. A receive that is just about
// to make its call misses that, and the close then waits for it. So the server cancels each
// wait after a while, and the client checks whether the consumer is closed before it asks
// again. The application does not notice. The time doubles while a handle gets no message.
//
// A browse is left alone, as the application would notice; see interrupts for receiveBody.
// So is the wait after a publication that may be the client's own; see mayBeLocal.
const (
	firstRecheck   = 100 * time.Millisecond
	longestRecheck = 5 * time.Second
)

// scheduleRecheck sets when a JMS client's request is cancelled, unless it ends soon by itself.
func (o *consumer) scheduleRecheck() {
	interval := max(o.recheckInterval, firstRecheck)
	o.recheckAt = time.Now().Add(interval)
	if !o.deadline.IsZero() && o.deadline.Sub(o.recheckAt) < interval {
		o.recheckAt = time.Time{}
	}
	o.recheckInterval = min(2*interval, longestRecheck)
}

func (o *consumer) recheckDue() bool {
	return !o.recheckAt.IsZero() && !time.Now().Before(o.recheckAt)
}

// mayBeLocal reports whether a publication may come from this session's own JMS connection.
//
// A noLocal subscriber drops those by itself and waits again, and the server is not told
// that it is one. If that wait is cancelled, the client hands the dropped message to the
// application. jms.Uci is the id of the publisher's JMS connection.
func (c *conversation) mayBeLocal(m *message.Message) bool {
	value, _ := m.Property("jms.Uci")
	id, _ := value.([]byte)
	if len(id) != len(message.ID{}) {
		return false
	}
	found, connected := c.byID.Load([24]byte(id))
	if !connected {
		return true // The client may have reconnected under a new id.
	}
	publisher := found.(waiter)
	return publisher.user == c.user && publisher.application == c.application
}

// interrupts records those that a conversation has had since its last request.
//
// A JMS client interrupts only while a receive is under way, but may do so before that has
// sent its request. So an interrupt that finds no wait is kept for a receiveBody that follows it closely.
type interrupts struct {
	last time.Time
	// endedWait is set once one has found its wait. The client's repeats are then for that same wait.
	endedWait bool
}

// longestOvertaking is how far an interrupt may be ahead of the request that it is meant for.
const longestOvertaking = 2 * time.Second

func (i interrupts) overtookRequest() bool {
	return !i.endedWait && !i.last.IsZero() && time.Since(i.last) < longestOvertaking
}

// waiter is what one conversation may know of another.
type waiter struct {
	user        string
	application string
	interrupted chan<- message.Reason
}

// interrupt ends the waiting get of a connection of the same user. That is how a
// client closes a consumer on which another of its threads is blocked.
func (c *conversation) interrupt(id [24]byte, reason message.Reason) error {
	own, _ := c.byID.Load(c.conn.ID())
	found, exists := c.byID.Load(id)
	if !exists || found.(waiter).user != own.(waiter).user {
		return message.Errorf(message.ReasonHconnError, "this user has no connection %X to interrupt", id[16:])
	}
	select {
	case found.(waiter).interrupted <- reason:
	default:
	}
	return nil
}

func (c *conversation) endWaits(reason message.Reason) {
	c.interrupts.last = time.Now()
	if c.waiting != nil {
		c.reply(&c.waiting.invocation, reason)
		c.waiting = nil
	}
	c.wanting = slices.DeleteFunc(c.wanting, func(o *object) bool {
		if !o.listener {
			c.interrupts.endedWait = true
			c.endRequest(o, o.interruptedAs(reason))
		}
		return !o.listener
	})
}

// receivesBody reports whether the request is that of JMS's receiveBody, which browses with a lock.
func (o *consumer) receivesBody() bool { return o.jms && o.has(mqwire.GetLock) }

// interruptedAs returns the reason that ends an interrupted wait.
// A receiveBody must return null, but would throw at a cancellation.
func (o *consumer) interruptedAs(reason message.Reason) message.Reason {
	if o.receivesBody() && reason == message.ReasonXwaitCanceled {
		return message.ReasonNoMsgAvailable
	}
	return reason
}

// endRequest ends a handle's standing request with a reason.
//
// IBM's Java clients overlook a notification that arrives between a request and the start
// of its wait. They never overlook a message, so the reason can travel in an empty one,
// which they raise as an exception. JMS hides the difference. Base Java shows it as
// completion code 1, so there it is used only for a wait that would otherwise never end.
func (c *conversation) endRequest(o *object, reason message.Reason) {
	const javaProducts = "MQJ"
	asMessage := o.jms || o.deadline.IsZero() && strings.HasPrefix(c.product, javaProducts)
	if o.listener || !asMessage {
		c.notifyFailure(o.header, o.handle, reason)
		return
	}
	o.lastTaken = false
	c.sendAsync(o, &got{Message: *message.New(nil), warning: reason})
}

func (c *conversation) notifyFailure(h mqwire.Header, handle int32, reason message.Reason) {
	h.Request = unaskedRequestID
	c.notify(h, mqwire.Notification{Handle: handle, Code: mqwire.NotifyStreamingFailure, Value: int32(reason)})
}
