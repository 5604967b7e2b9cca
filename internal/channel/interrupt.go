package channel

import (
	"slices"

	"mqbridge/internal/mqwire"
	"mqbridge/mqcore/message"
)

// waiter is what one conversation may know of another.
type waiter struct {
	user        string
	interrupted chan<- message.Reason
}

// interrupt ends the waiting get of a connection of the same user. That is how a
// client closes a consumer on which another of its threads is blocked.
func (c *conversation) interrupt(id [24]byte, reason message.Reason) error {
	own, _ := c.byID.Load(c.conn.ID())
	found, exists := c.byID.Load(id)
	if !exists || found.(waiter).user != own.(waiter).user {
		return message.ReasonHconnError
	}
	select {
	case found.(waiter).interrupted <- reason:
	default:
	}
	return nil
}

func (c *conversation) endWaits(reason message.Reason) {
	if c.waiting != nil {
		c.reply(&c.waiting.invocation, reason)
		c.waiting = nil
	}
	c.wanting = slices.DeleteFunc(c.wanting, func(o *object) bool {
		if !o.listener {
			c.fail(o.header, o.handle, reason)
		}
		return !o.listener
	})
}

// fail ends a handle's standing request with a reason.
func (c *conversation) fail(h mqwire.Header, handle int32, reason message.Reason) {
	h.Request = unaskedRequestID
	c.notify(h, mqwire.Notification{Handle: handle, Code: mqwire.NotifyStreamingFailure, Value: int32(reason)})
}
