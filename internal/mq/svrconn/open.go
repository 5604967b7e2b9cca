package svrconn

import (
	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// object is what a handle stands for: a queue or topic, a subscription, or else
// the queue manager.
type object struct {
	handle     int32
	queue      *mqcore.Queue
	subscriber *mqcore.Subscriber
	// managed is set if the queue is a subscriber's, and closes with that.
	managed     bool
	openOptions int32
	consumer
}

// maxObjects bounds the handles that mqcore does not count.
const maxObjects = 100_000

func (c *conversation) add(o *object) int32 {
	// Even numbers, as IBM's server gives, and never one that is in use.
	for o.handle == 0 || c.objects[o.handle] != nil {
		c.lastHandle = c.lastHandle%(1<<30) + 2
		o.handle = c.lastHandle
	}
	c.objects[o.handle] = o
	return o.handle
}

func (c *conversation) queueOf(handle int32) (*object, error) {
	if o := c.objects[handle]; o != nil && o.queue != nil {
		return o, nil
	}
	return nil, message.ReasonHobjError
}

// openPlainly is MQOPEN: a descriptor, the options, and a block for the queue's defaults.
func (c *conversation) openPlainly(in *invocation) error {
	od, rest, err := mqwire.CutObjectDescriptor(in.arguments)
	if err != nil {
		return message.Errorf(message.ReasonODError, "%w", err)
	}
	o, err := c.open(od, rest.Int(0))
	if err != nil {
		return err
	}
	in.handle = o.handle
	defaults := rest.From(4)
	setDefaults(defaults.From(12), o)
	defaults.SetInt(76, defaults.Int(8))
	defaults.SetInt(80, 0)
	return nil
}

// setDefaults tells a client the persistence, put response, read ahead and property
// control of a queue. Puts are always answered, and nothing is ever read ahead.
func setDefaults(f mqwire.Fields, o *object) {
	const synchronous, readAheadDisabled = 1, 2
	values := [...]int32{-1, -1, -1, -1}
	if o.queue != nil {
		definition, _, _ := o.queue.Inquire() // A topic has none, which leaves the zeros.
		values = [...]int32{0, synchronous, readAheadDisabled, 0}
		values[0], _ = attributeNumber(definition, "DEFPSIST")
		values[3], _ = attributeNumber(definition, "PROPCTL")
	}
	for i, value := range values {
		f.SetInt(4*i, value)
	}
}

func (c *conversation) open(od mqwire.ObjectDescriptor, options int32) (*object, error) {
	switch {
	case len(c.objects) >= maxObjects:
		return nil, message.ReasonHandleNotAvailable
	case od.Type() == mqwire.ObjectQMgr:
		return c.openQMgr(options)
	}
	queue, err := c.openQueue(od, options)
	if err != nil {
		return nil, err
	}
	o := &object{queue: queue, openOptions: options}
	c.add(o)
	return o, nil
}

// openQMgr needs the authority to inquire, as that is all that its handle is good for.
func (c *conversation) openQMgr(options int32) (*object, error) {
	if _, err := c.conn.ObjectFor(mqcore.AccessInquire, mqcore.QMgr, ""); err != nil {
		return nil, err
	}
	o := &object{openOptions: options}
	c.add(o)
	return o, nil
}

// commandQueue is where PCF administration would be sent.
const commandQueue = "SYSTEM.ADMIN.COMMAND.QUEUE"

func (c *conversation) openQueue(od mqwire.ObjectDescriptor, options int32) (queue *mqcore.Queue, err error) {
	name, qmgr, dynamicName := od.Names()
	topic, selector, err := od.Strings()
	has := func(bits int32) bool { return options&bits != 0 }
	switch {
	case err != nil:
	case od.IsList():
		err = unsupported("a distribution list (RecsPresent in the MQOD)")
	case has(mqwire.OpenAlternateUser):
		err = unsupported("MQOO_ALTERNATE_USER_AUTHORITY")
	case name == commandQueue:
		err = unsupported("PCF administration")
	case od.Type() == mqwire.ObjectTopic:
		queue, err = c.conn.OpenTopic(mqcore.TopicName{Object: name, String: topic})
	case od.Type() == mqwire.ObjectQueue:
		queue, err = c.conn.Open(name, mqcore.OpenOptions{
			Input:     has(mqwire.OpenInputAsQueue | mqwire.OpenInputShared | mqwire.OpenInputExclusive),
			Exclusive: has(mqwire.OpenInputExclusive), Shared: has(mqwire.OpenInputShared),
			Output: has(mqwire.OpenOutput), Browse: has(mqwire.OpenBrowse), Inquire: has(mqwire.OpenInquire),
			SetContext: has(mqwire.OpenSetIdentity | mqwire.OpenSetAll), Cooperative: has(mqwire.OpenCooperative),
			QMgr: qmgr, DynamicName: dynamicName, Selector: selector,
		})
		if err == nil {
			name = queue.Name()
		}
	default:
		err = message.Errorf(message.ReasonObjectTypeError, "ObjectType %d cannot be opened here; open a queue, a topic or the queue manager", od.Type())
	}
	if err != nil {
		return nil, err
	}
	resolvedQueue, resolvedQMgr := queue.Resolved()
	od.SetOpened(name, resolvedQueue, resolvedQMgr)
	return queue, nil
}

func (c *conversation) close(in *invocation) (err error) {
	o, options := c.objects[in.handle], in.arguments.Int(0)
	in.results = nil
	if o == nil {
		return message.ReasonHobjError
	}
	c.closeConsumer(o, in.completion)
	switch {
	case o.subscriber != nil && options&mqwire.CloseRemoveSub != 0:
		err = o.subscriber.Unsubscribe()
	case o.subscriber != nil:
		err = o.subscriber.Close()
	case o.queue == nil || o.managed:
	case options&(mqwire.CloseDelete|mqwire.CloseDeletePurge) != 0:
		if err := o.queue.CloseAndDelete(mqcore.DeleteOptions{Purge: options&mqwire.CloseDeletePurge != 0}); err != nil {
			return err
		}
	default:
		err = o.queue.Close()
	}
	delete(c.objects, in.handle)
	// A client finds what it has kept for a consumer by the handle in the reply.
	if !o.requested {
		in.handle = -1
	}
	return err
}
