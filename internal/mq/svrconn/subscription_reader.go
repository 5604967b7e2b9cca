package svrconn

import (
	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
)

// A connection consumer on a topic subscribes once, and browses. Each session of its
// pool then subscribes by the id in the reply, which only opens the same queue.
// These are the fields of an SPI subscribe's block of further options.
const (
	extraOptions          = 8
	extraSubscriptionID   = 32
	extraDestinationQMgr  = 64
	extraDestinationQueue = 112

	subscribeByID = 0x20000
)

// describeSubscription tells the client where the subscription that it has just opened delivers.
func (c *conversation) describeSubscription(arguments, extra mqwire.Fields) {
	const nameBytes = 48
	subscriber := c.objects[arguments.Int(0)].subscriber
	id := subscriber.ID()
	queue, qmgr := subscriber.Queue().Resolved()
	extra.SetBytes(extraSubscriptionID, id[:]...)
	extra.SetText(extraDestinationQMgr, nameBytes, qmgr)
	extra.SetText(extraDestinationQueue, nameBytes, queue)
}

// openSubscriptionQueue answers a subscribe by id. Its second handle stands for nothing.
func (c *conversation) openSubscriptionQueue(in *invocation, arguments, extra mqwire.Fields) error {
	if len(c.objects) >= maxObjects {
		return message.ReasonHandleNotAvailable
	}
	var id message.ID
	copy(id[:], extra.Bytes(extraSubscriptionID, len(id)))
	queue, err := c.conn.OpenSubscriptionQueue(id)
	if err != nil {
		return err
	}
	in.handle = c.add(&object{queue: queue, openOptions: mqwire.OpenInquire})
	arguments.SetInt(0, c.add(&object{}))
	return nil
}
