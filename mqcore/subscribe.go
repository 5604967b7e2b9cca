package mqcore

import (
	"cmp"
	"fmt"
	"strings"

	"mqbridge/internal/qmgr/catalog"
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
	// Selector, in the language of JMS, is tried on each message as it is published.
	Selector string
	// CharWildcards makes the wildcards "*" and "?", which stand for characters.
	CharWildcards bool
	// CorrelID is given to each publication. If it is zero one is generated, unless
	// KeepCorrelID leaves the publisher's.
	CorrelID     message.ID
	KeepCorrelID bool

	// MustExist only resumes, and MustBeNew only creates.
	MustExist, MustBeNew bool
	// Alter replaces a durable subscription that has another topic, selector or
	// destination, and so discards what its managed queue holds. Without it that is an
	// error, and a blank Selector resumes whichever there is.
	Alter bool
}

// Subscriber is a connection's hold on a subscription.
type Subscriber struct {
	conn            *Conn
	name            string
	topic, selector string
	correlID        message.ID
	queue           *Queue
	closed          bool
}

// Subscribe creates or resumes a subscription, and opens its queue.
func (c *Conn) Subscribe(o SubscribeOptions) (subscriber *Subscriber, err error) {
	err = c.locked(func() error {
		m := c.m
		if err := c.checkHandleLimit(); err != nil {
			return err
		}
		if o.Name == "" && !o.Durable && !o.MustExist {
			m.lastID++
			o.Name = fmt.Sprintf("AMQ.%016X", m.lastID)
		}
		if catalog.CheckName(Subscription, o.Name) != nil || o.Name == catalog.DefaultObject(Subscription, nil) {
			return message.Errorf(message.ReasonSubNameError, "%.60q cannot name a subscription, and a durable one needs a name", o.Name)
		}
		var to destination
		if err := c.attach(&to, o); err != nil {
			return err
		}
		s := m.subscriptions[o.Name]
		s.active = true
		subscriber = &Subscriber{
			conn: c, name: o.Name, topic: s.topic, selector: s.selector.String(), correlID: s.correlID,
			queue: c.newHandle(to.hops[0].name, to, subscriberOpen),
		}
		if c.subscribers == nil {
			c.subscribers = map[*Subscriber]struct{}{}
		}
		c.subscribers[subscriber] = struct{}{}
		return m.awaitDurable()
	})
	return subscriber, err
}

var subscriberOpen = OpenOptions{Input: true, Browse: true, Shared: true, Cooperative: true}

func (c *Conn) authorizeSubscription(d *definition) error {
	text, err := c.m.topicString(topicNameOf(d))
	if err != nil {
		return err
	}
	fixed, _ := patternOf(d, text).Fixed()
	rules := c.m.topicRules(fixed)
	if err := c.m.checkSubscribable(rules); err != nil {
		return err
	}
	return c.authorize(AccessSubscribe, Topic, rules.object)
}

// attach creates, resumes or replaces a subscription, and finds its queue.
func (c *Conn) attach(to *destination, o SubscribeOptions) error {
	s := c.m.subscriptions[o.Name]
	switch {
	case s == nil && o.MustExist:
		return message.Errorf(message.ReasonNoSubscription, "there is no subscription %q; check the name, or create it", o.Name)
	case s == nil:
		return c.subscribe(to, o, nil)
	case o.MustBeNew:
		return message.Errorf(message.ReasonSubAlreadyExists, "subscription %q exists already; resume it, or use another name", s.name)
	}
	if err := c.checkResumable(s); err != nil {
		return err
	}
	durable := o.Durable || o.MustExist
	switch {
	case durable && c.m.describes(o, s):
		return c.resume(to, s)
	case durable && o.Alter:
		if o.Durable = true; o.Topic == (TopicName{}) {
			o.Topic, o.CharWildcards = topicNameOf(s.definition), hasCharWildcards(s.definition)
		}
		if !isManaged(s.definition) {
			o.Destination = cmp.Or(o.Destination, s.queue)
		}
		return c.subscribe(to, o, s.definition)
	}
	return message.Errorf(message.ReasonSubAlreadyExists,
		"%q is a durable subscription to %q with selector %.80q and destination %s; resume it as that, or use another name",
		s.name, s.topic, s.selector.String(), s.queue)
}

// describes reports whether options ask for a subscription as it is.
func (m *Manager) describes(o SubscribeOptions, s *subscription) bool {
	wanted, _ := m.topicString(o.Topic)
	text := strings.TrimSpace(o.Selector)
	return (o.Topic == TopicName{} || wanted == s.topic) && (o.Destination == "" || o.Destination == s.queue) &&
		(text == "" && !o.Alter || text == strings.TrimSpace(s.selector.String()))
}

// subscribe creates a subscription, and finds its queue. The same commit ends
// the one that it replaces, if that is not nil.
func (c *Conn) subscribe(to *destination, o SubscribeOptions, replaced *definition) error {
	m := c.m
	d := m.newDefinition(Subscription, o.Name)
	a := d.Attributes
	a["TOPICOBJ"], a["TOPICSTR"], a["DEST"], a["SUBTYPE"] = o.Topic.Object, o.Topic.String, o.Destination, "API"
	a["SUBUSER"], a["SELECTOR"] = c.who.User, o.Selector
	if o.CharWildcards {
		a["WSCHEMA"] = "CHAR"
	}
	if o.KeepCorrelID || !o.CorrelID.IsZero() {
		a["DESTCORL"] = strings.ToUpper(o.CorrelID.String())
	}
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
	var oldQueue []*definition
	if replaced != nil {
		parts, err := m.subscriptionParts(replaced)
		if err != nil {
			return err
		}
		oldQueue = parts[1:]
	}
	definitions, err := m.completeSubscription(nil, d, false)
	if err != nil {
		return err
	}
	if err := m.changeWith(deletionOf(oldQueue), replaced, definitions); err != nil {
		return err
	}
	for _, old := range oldQueue {
		m.discard(old)
	}
	if isManaged(d) {
		*to = destinationOf(m.queues[a["DEST"]])
	}
	return nil
}

func (c *Conn) checkResumable(s *subscription) error {
	if err := c.authorizeSubscription(s.definition); err != nil {
		return err
	}
	if owner := s.definition.Attributes["SUBUSER"]; owner != c.who.User && !c.allowed(AccessChange, Subscription, s.name) {
		return message.Errorf(message.ReasonIdentityMismatch, "subscription %q belongs to another user; use another name, or set its SUBUSER", s.name)
	}
	if s.active {
		return errSubscriptionInUse(s.name)
	}
	return nil
}

// resume finds a subscription's queue.
func (c *Conn) resume(to *destination, s *subscription) error {
	if isManaged(s.definition) {
		*to = destinationOf(c.m.queues[s.queue])
		return to.queue.checkInput(subscriberOpen)
	}
	options := subscriberOpen
	options.QMgr = s.qmgr
	return c.find(to, s.queue, options)
}

// Name returns the subscription's name, which is generated if none was given.
func (s *Subscriber) Name() string { return s.name }

// TopicString returns the subscription's whole topic string.
func (s *Subscriber) TopicString() string { return s.topic }

// Selector returns the subscription's selector.
func (s *Subscriber) Selector() string { return s.selector }

// CorrelID returns the one that publications are given, or zero if they keep their own.
func (s *Subscriber) CorrelID() message.ID { return s.correlID }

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
