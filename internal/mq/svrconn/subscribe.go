package svrconn

import (
	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// subscribePlainly is MQSUB: room for the subscription's handle, a number that is not
// used here, and the descriptor.
func (c *conversation) subscribePlainly(in *invocation) error {
	return c.subscribe(in, in.arguments, in.arguments.From(8))
}

// spiSubscribe is the same with a block of further options in between. Only JMS uses it.
func (c *conversation) spiSubscribe(in *invocation, block mqwire.Fields) error {
	const sharedSubscription = 0x50
	arguments := block.From(spiBlockBytes)
	extra := arguments.From(4)
	if extra.Int(8)&sharedSubscription != 0 {
		return unsupported("a shared subscription")
	}
	if extra.Int(extraOptions)&subscribeByID != 0 {
		return c.openSubscriptionQueue(in, arguments, extra)
	}
	if err := c.subscribe(in, arguments, spiSubscription(block)); err != nil {
		return err
	}
	c.markJMSConsumer(in.handle)
	c.describeSubscription(arguments, extra)
	return nil
}

// spiSubscription returns the descriptor. The options in front of it end in their one string.
func spiSubscription(block mqwire.Fields) mqwire.Fields {
	extra := block.From(spiBlockBytes + 4)
	return extra.From(int(extra.Int(16)+extra.Int(24)+3) &^ 3)
}

// subscribe returns two handles: the call's is the queue's, and the first of the
// arguments is the subscription's.
func (c *conversation) subscribe(in *invocation, arguments, descriptor mqwire.Fields) error {
	sd, _, err := mqwire.CutSubscriptionDescriptor(descriptor)
	if err != nil {
		return message.Errorf(message.ReasonSDError, "%w", err)
	}
	has := func(bits int32) bool { return sd.Options()&bits != 0 }
	o := mqcore.SubscribeOptions{
		Durable: has(mqwire.SubDurable), Alter: has(mqwire.SubAlter), CharWildcards: has(mqwire.SubWildcardChar),
		MustExist: !has(mqwire.SubCreate), MustBeNew: !has(mqwire.SubResume | mqwire.SubAlter),
	}
	o.Topic.Object = sd.Object()
	if o.Topic.String, o.Name, o.Selector, err = sd.Strings(); err != nil {
		return err
	}
	if has(mqwire.SubSetCorrelID) {
		o.CorrelID = sd.CorrelID()
		o.KeepCorrelID = o.CorrelID.IsZero()
	}
	switch {
	case has(mqwire.SubOnRequest):
		return unsupported("asking for retained publications")
	case !has(mqwire.SubManaged) && !o.MustExist:
		return unsupported("a subscription with a queue of the application's own")
	}
	subscriber, err := c.conn.Subscribe(o)
	if err != nil {
		return err
	}
	in.handle = c.add(&object{queue: subscriber.Queue(), managed: true, openOptions: mqwire.OpenInquire})
	arguments.SetInt(0, c.add(&object{subscriber: subscriber}))
	return nil
}
