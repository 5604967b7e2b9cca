package channel

import (
	"errors"
	"slices"
	"time"

	"mqbridge/internal/mqwire"
	"mqbridge/mqcore/message"
)

// delivery is a conversation's side of getting messages.
type delivery struct {
	wake    chan struct{}
	waiting *waitingGet
	// wanting holds the handles that have an unanswered request.
	wanting     []*object
	globalIndex int32
}

// consumer is a handle's side of it.
type consumer struct {
	requested bool
	wish
	header         mqwire.Header
	selectionIndex uint16
	index          int32
}

func (c *conversation) request(request *call) error {
	r, err := mqwire.ParseRequest(request.fields())
	if err != nil {
		return err
	}
	o, err := c.queueOf(r.Handle)
	if err != nil {
		c.notify(request.Header, mqwire.Notification{Handle: r.Handle, Code: mqwire.NotifyCheckMessage, Value: int32(message.ReasonHobjError)})
		return nil //nolint:nilerr // The client has been told.
	}
	if r.Selection != nil {
		o.Selection, o.selectionIndex = *r.Selection, r.SelectionIndex
	}
	o.requested, o.header = true, request.Header
	o.options, o.maxLength, o.deadline = r.Options, r.MaxLength, deadlineOf(r.Options, r.WaitMillis)
	if !slices.Contains(c.wanting, o) {
		c.wanting = append(c.wanting, o)
	}
	return nil
}

func (c *conversation) stopConsuming(o *object) {
	c.wanting = slices.DeleteFunc(c.wanting, func(other *object) bool { return other == o })
}

func (c *conversation) endUnit(end func() error) error { return end() }

func (c *conversation) notified(request *call) {
	n := mqwire.ParseNotification(request.fields())
	switch n.Code {
	case mqwire.NotifyConnectionState, mqwire.NotifyQueueState:
		n.Code++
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
	if c.ctx.Err() != nil {
		return next // A message got now could reach nobody.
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
	}
	return next
}

func (c *conversation) answerRequest(o *object) bool {
	o.queue.Notify(c.wake)
	g, err := c.fetch(o.queue, &o.wish)
	if errors.Is(err, message.ReasonNoMsgAvailable) && !o.expired() {
		return false
	}
	if err != nil {
		c.notify(o.header, mqwire.Notification{Handle: o.handle, Code: mqwire.NotifyCheckMessage, Value: int32(message.ReasonOf(err))})
		return true
	}
	o.index++
	c.globalIndex++
	m := mqwire.AsyncMessage{
		Handle: o.handle, Index: o.index, GlobalIndex: c.globalIndex, SelectionIndex: o.selectionIndex,
		Reason: g.warning, TotalLength: g.length, Token: g.token, Descriptor: &g.Descriptor, Data: g.Body,
	}
	m.Queue, _ = o.queue.Resolved()
	c.write(func(dst []byte) []byte { return m.AppendSegments(dst, o.header, int(c.terms.SegmentSize)) })
	return true
}
