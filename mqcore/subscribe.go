package mqcore

import (
	"fmt"

	"mqbridge/internal/catalog"
	"mqbridge/mqcore/message"
)

// SubscribeOptions describe a subscription.
type SubscribeOptions struct {
	// Name is required for a durable subscription, and resumes one that exists.
	Name string
	// Topic may have the wildcards "#" and "+". It may be left out to resume.
	Topic TopicName
	// Durable subscriptions collect publications until Unsubscribe, across restarts.
	// Others end when they are closed.
	Durable bool
	// Destination is the queue for the publications. Blank has one made, which
	// ends with the subscription.
	Destination string
}

// Subscriber is a connection's hold on a subscription.
type Subscriber struct {
	conn   *Conn
	name   string
	queue  *Queue
	closed bool
}

// Subscribe creates or resumes a subscription, and opens its queue.
func (c *Conn) Subscribe(o SubscribeOptions) (subscriber *Subscriber, err error) {
	err = c.locked(func() error {
		m := c.m
		if err := c.checkHandleLimit(); err != nil {
			return err
		}
		if o.Name == "" && !o.Durable {
			m.lastID++
			o.Name = fmt.Sprintf("AMQ.%016X", m.lastID)
		}
		if catalog.CheckName(Subscription, o.Name) != nil || o.Name == catalog.DefaultObject(Subscription, nil) {
			return message.Errorf(message.ReasonSubNameError, "%.60q cannot name a subscription, and a durable one needs a name", o.Name)
		}
		attach := c.resume
		if m.subscriptions[o.Name] == nil {
			attach = c.subscribe
		}
		var to destination
		if err := attach(&to, o); err != nil {
			return err
		}
		m.subscriptions[o.Name].active = true
		subscriber = &Subscriber{conn: c, name: o.Name, queue: c.newHandle(to.hops[0].name, to, subscriberOpen)}
		if c.subscribers == nil {
			c.subscribers = map[*Subscriber]struct{}{}
		}
		c.subscribers[subscriber] = struct{}{}
		return m.awaitDurable()
	})
	return subscriber, err
}

var subscriberOpen = OpenOptions{Input: true, Browse: true, Shared: true}

func (c *Conn) authorizeSubscription(d *definition) error {
	text, err := c.m.topicString(topicNameOf(d))
	if err != nil {
		return err
	}
	fixed, _ := patternOf(d, text).Fixed()
	return c.authorize(AccessSubscribe, Topic, c.m.topicRules(fixed).object)
}

// subscribe creates a subscription, and finds its queue.
func (c *Conn) subscribe(to *destination, o SubscribeOptions) error {
	m := c.m
	d := m.newDefinition(Subscription, o.Name)
	a := d.Attributes
	a["TOPICOBJ"], a["TOPICSTR"], a["DEST"], a["SUBTYPE"] = o.Topic.Object, o.Topic.String, o.Destination, "API"
	a["SUBUSER"] = c.who.User
	if d.transient = !o.Durable; d.transient {
		a["DURABLE"] = "NO"
	}
	if err := c.authorizeSubscription(d); err != nil {
		return err
	}
	if o.Destination == "" {
		a["DESTCLAS"] = "MANAGED"
	} else {
		// Subscribing must not be a way to put to a queue without authority.
		both := subscriberOpen
		both.Output = true
		if err := c.find(to, o.Destination, both); err != nil {
			return err
		}
	}
	definitions, err := m.completeSubscription(nil, d, false)
	if err == nil {
		err = m.change(nil, definitions...)
	}
	if err == nil && isManaged(d) {
		*to = destinationOf(m.queues[a["DEST"]])
	}
	return err
}

// resume checks that a subscription is the one asked for, and finds its queue.
func (c *Conn) resume(to *destination, o SubscribeOptions) error {
	m := c.m
	s := m.subscriptions[o.Name]
	if err := c.authorizeSubscription(s.definition); err != nil {
		return err
	}
	if owner := s.definition.Attributes["SUBUSER"]; owner != c.who.User && !c.allowed(AccessChange, Subscription, s.name) {
		return message.Errorf(message.ReasonIdentityMismatch, "subscription %q belongs to another user; use another name, or set its SUBUSER", s.name)
	}
	if s.active {
		return errSubscriptionInUse(s.name)
	}
	has, _ := m.topicString(topicNameOf(s.definition))
	wants, _ := m.topicString(o.Topic)
	if !o.Durable || o.Topic != (TopicName{}) && wants != has || o.Destination != "" && o.Destination != s.queue {
		return message.Errorf(message.ReasonSubAlreadyExists,
			"%q is a durable subscription to %q with destination %s; resume it as that, or use another name", s.name, has, s.queue)
	}
	if isManaged(s.definition) {
		*to = destinationOf(m.queues[s.queue])
		return to.queue.checkInput(subscriberOpen)
	}
	options := subscriberOpen
	options.QMgr = s.qmgr
	return c.find(to, s.queue, options)
}

// Name returns the subscription's name, which is generated if none was given.
func (s *Subscriber) Name() string { return s.name }

// Queue returns the subscription's queue, open for input and browsing until Close.
func (s *Subscriber) Queue() *Queue { return s.queue }

// Close lets go of the subscription, which ends unless it is durable.
func (s *Subscriber) Close() error {
	if s.closed {
		return nil
	}
	return s.conn.locked(func() error { return s.release(false) })
}

// Unsubscribe is Close that ends a durable subscription too. Its managed queue is
// deleted with its messages, and so must have none that are uncommitted. If
// that fails, the subscriber is closed all the same.
func (s *Subscriber) Unsubscribe() error {
	if s.closed {
		return message.Errorf(message.ReasonHobjError, "the subscriber is closed; resume %q first", s.name)
	}
	return s.conn.locked(func() error {
		if err := s.release(true); err != nil {
			return err
		}
		return s.conn.m.awaitDurable()
	})
}

func (s *Subscriber) release(end bool) error {
	m := s.conn.m
	s.closed = true
	s.queue.release()
	delete(s.conn.subscribers, s)
	held := m.subscriptions[s.name]
	if held.active = false; held.durable() && !end {
		return nil
	}
	parts, err := m.subscriptionParts(held.definition)
	if err != nil {
		return err
	}
	return m.remove(parts...)
}
