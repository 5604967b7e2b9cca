package mqclient

import (
	"cmp"
	"context"
	"errors"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
)

// The selectors of MQINQ.
const (
	selectCCSID          = 2
	selectDepth          = 3
	selectCommandLevel   = 31
	selectPlatform       = 32
	selectMaxUncommitted = 33
	selectAdvanced       = 273
	selectQMgrName       = 2015
	selectQMgrID         = 2032
)

func (c *Conn) inquire(ctx context.Context, handle, count, characters int32, selectors ...int32) (numbers, text mqwire.Fields, err error) {
	c.call.Inquire(handle, count, characters, selectors...)
	reply, err := c.exchange(ctx)
	if err == nil && reply.Reason == message.ReasonSelectorNotForType {
		err = reply.Reason
	}
	if err != nil {
		return numbers, text, err
	}
	if numbers, text, err = reply.Attributes(len(selectors), int(count)); err != nil {
		err = c.fail(err)
	}
	return numbers, text, err
}

// withQMgr opens the queue manager for as long as ask runs.
func (c *Conn) withQMgr(ctx context.Context, ask func(handle int32) error) error {
	c.call.Open(mqwire.ObjectQMgr, "", mqwire.OpenInquire|mqwire.FailIfQuiescing)
	opened, err := c.exchange(ctx)
	if err != nil {
		return err
	}
	err = ask(opened.Handle)
	c.call.Close(opened.Handle, 0)
	_, closeErr := c.exchange(ctx)
	return cmp.Or(err, closeErr)
}

// inquireIdentity asks what IBM's client asks. Nothing depends on the answer, so the user need not have the right.
func (c *Conn) inquireIdentity(ctx context.Context) error {
	err := c.withQMgr(ctx, func(handle int32) error {
		selectors := []int32{selectCommandLevel, selectPlatform, selectCCSID, selectQMgrName, selectQMgrID, selectAdvanced}
		numbers, text, err := c.inquire(ctx, handle, 4, 100, selectors...)
		if errors.Is(err, message.ReasonSelectorError) { // An older queue manager lacks the last.
			numbers, text, err = c.inquire(ctx, handle, 3, 100, selectors[:5]...)
		}
		c.info.CommandLevel = int(numbers.Int(0))
		c.qmgr, c.info.QMgrID = cmp.Or(c.dialect.Text(text, 0, 48), c.qmgr), cmp.Or(c.dialect.Text(text, 48, 48), c.info.QMgrID)
		return err
	})
	if errors.Is(err, message.ReasonNotAuthorized) {
		return c.Err()
	}
	return c.explain(err, "inquire of", "the queue manager")
}

// MaxUncommitted returns the queue manager's MAXUMSGS.
func (c *Conn) MaxUncommitted(ctx context.Context) (int, error) {
	if err := c.begin(ctx); err != nil {
		return 0, err
	}
	defer c.finish()
	var numbers mqwire.Fields
	err := c.withQMgr(ctx, func(handle int32) (err error) {
		numbers, _, err = c.inquire(ctx, handle, 1, 0, selectMaxUncommitted)
		return err
	})
	return int(numbers.Int(0)), c.explain(err, "inquire of", "the queue manager")
}

// Depth returns how many messages a queue that is open for Inquire holds. An alias
// or a remote queue has none to give, which is ReasonSelectorNotForType.
func (q *Queue) Depth(ctx context.Context) (int, error) {
	if err := q.begin(ctx); err != nil {
		return 0, err
	}
	defer q.conn.finish()
	numbers, _, err := q.conn.inquire(ctx, q.handle, 1, 0, selectDepth)
	return int(numbers.Int(0)), q.conn.explain(err, "read the depth of", q.name)
}
