package mqcore

import (
	"slices"

	"mqbridge/internal/qmgr/selector"
	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// OpenOptions say what a queue is opened for.
type OpenOptions struct {
	Input, Output, Browse, Inquire bool
	// SetContext asks at once for the AccessSetContext that puts will need.
	SetContext bool
	// Exclusive input keeps other getters out, and Shared lets them in if the queue
	// has SHARE. With neither, the queue's DEFSOPT decides.
	Exclusive, Shared bool
	// Cooperative, with Browse, joins the handles that share the queue's MarkCooperative marks.
	Cooperative bool
	// QMgr is the queue's queue manager. Blank is this one.
	QMgr string
	// DynamicName names the queue that opening a model creates. A final "*" is
	// replaced by a unique suffix, and the default is "AMQ.*".
	DynamicName string
	// Selector, in the language of JMS, limits every get and browse of the handle.
	Selector string
	// Admit, if set, hears the stored size of each message before a get or a browse reads
	// it, and 0 before one waits. Its error fails the call, and leaves the message as it
	// was. It runs under the manager's lock, so it must not wait or call the manager.
	Admit func(bytes int) error

	// yields lets the queue be deleted or cleared while the handle is open.
	yields bool
}

// Queue is a connection's handle on a queue, or on a topic.
type Queue struct {
	conn        *Conn
	name        string
	destination destination
	// generation is the sum of those along the path when it was opened.
	generation int
	options    OpenOptions
	// created is set if opening made the queue.
	created bool
	cursor  cursor
	// selector may be nil, and sieves is until a search needs them.
	selector *selector.Selector
	sieves   *sieves
	// lastRead is the place of the message last got or browsed, and lastGot the
	// descriptor of the one last got.
	lastRead store.Place
	lastGot  message.Descriptor
	hasGot   bool
	// wake is the channel last given to Notify.
	wake   chan<- struct{}
	closed bool
}

// Open opens a queue. While it is open it cannot be deleted or cleared. Opening
// a model creates a dynamic queue, and opens that.
func (c *Conn) Open(name string, o OpenOptions) (handle *Queue, err error) {
	wanted, err := selector.Parse(o.Selector)
	if err != nil {
		return nil, err
	}
	err = c.locked(func() error {
		if err := c.checkHandleLimit(); err != nil {
			return err
		}
		var d destination
		if err := c.find(&d, name, o); err != nil {
			return c.noteFault(err, name)
		}
		if d.queue == nil || d.queue.kind() != ModelQueue {
			handle = c.newHandle(name, d, o)
			handle.selector = wanted
			return nil
		}
		q, err := c.createDynamic(d.queue, o.DynamicName)
		if err != nil {
			return err
		}
		handle = c.newHandle(q.name, destinationOf(q), o)
		handle.selector = wanted
		handle.created = true
		return c.m.awaitDurable()
	})
	return handle, err
}

// OpenTopic returns a handle on which Put publishes.
func (c *Conn) OpenTopic(topic TopicName) (handle *Queue, err error) {
	err = c.locked(func() error {
		if err := c.checkHandleLimit(); err != nil {
			return err
		}
		var d destination
		if err := c.findTopic(&d, topic); err != nil {
			return err
		}
		handle = c.newHandle(d.topic, d, OpenOptions{Output: true})
		return nil
	})
	return handle, err
}

func (c *Conn) findTopic(d *destination, topic TopicName) (err error) {
	if d.topic, err = c.m.topicString(topic); err != nil {
		return err
	}
	return c.checkPublish(d.topic)
}

func (c *Conn) checkPublish(topic string) error {
	if err := c.m.checkPubSubMode(); err != nil {
		return err
	}
	return c.authorize(AccessPublish, Topic, c.m.topicRules(topic).object)
}

func destinationOf(q *queue) destination {
	return destination{hops: [maxHops]*queue{q}, length: 1, queue: q}
}

func (c *Conn) checkHandleLimit() error {
	if len(c.handles) < c.m.limits.maxHandles {
		return nil
	}
	return message.Errorf(message.ReasonHandleNotAvailable,
		"the connection has %d queues open; close some, or raise MAXHANDS", len(c.handles))
}

// find resolves a name that the connection may use as it wants to. Authority is
// needed on the first definition only.
func (c *Conn) find(d *destination, name string, o OpenOptions) error {
	if err := c.m.resolve(d, name, o.QMgr); err != nil {
		return err
	}
	for _, use := range [...]struct {
		wanted bool
		access Access
	}{
		{o.Input, AccessGet}, {o.Output, AccessPut}, {o.Browse, AccessBrowse}, {o.Inquire, AccessInquire}, {o.SetContext, AccessSetContext},
		{!o.Input && !o.Output && !o.Browse && !o.Inquire, AccessDisplay},
	} {
		if use.wanted {
			if err := c.authorize(use.access, d.hops[0].kind(), d.hops[0].name); err != nil {
				return err
			}
		}
	}
	switch {
	case (o.Input || o.Browse) && (d.isTopic() || d.isRemote() || slices.ContainsFunc(d.path(), (*queue).isRemoteDefinition)):
		return message.Errorf(message.ReasonOptionNotValidForType, "%s leads to a remote queue or a topic, so it can only be put to", name)
	case o.Exclusive && o.Shared:
		return message.Errorf(message.ReasonOptionsError, "input is either exclusive or shared; choose one")
	case o.Cooperative && !o.Browse:
		return message.Errorf(message.ReasonOptionsError, "MQOO_CO_OP is only for browsing; add MQOO_BROWSE")
	case o.Output && d.isTopic():
		return c.checkPublish(d.topic)
	case o.Input:
		return d.queue.checkInput(o)
	}
	return nil
}

func (q *queue) wantsExclusive(o OpenOptions) bool {
	return o.Exclusive || !q.shareable || q.exclusiveByDefault && !o.Shared
}

func (q *queue) checkInput(o OpenOptions) error {
	if q.exclusive || q.inputs > 0 && q.wantsExclusive(o) {
		return message.Errorf(message.ReasonObjectInUse,
			"%s is open for input already, and one of the two opens is exclusive; wait until it is closed", q.name)
	}
	return q.checkUnclaimed()
}

func (c *Conn) newHandle(name string, d destination, o OpenOptions) *Queue {
	handle := &Queue{conn: c, name: name, destination: d, generation: d.generation(), options: o}
	if c.handles == nil {
		c.handles = map[*Queue]struct{}{}
	}
	c.handles[handle] = struct{}{}
	handle.count(+1)
	return handle
}

func (q *Queue) count(change int) {
	for _, hop := range q.destination.path() {
		if !q.options.yields {
			hop.handles += change
		}
	}
	if byDefault := q.destination.byDefault; byDefault != nil {
		byDefault.handles += change
	}
	local := q.destination.queue
	if q.options.Input {
		local.inputs += change
		local.exclusive = change > 0 && local.wantsExclusive(q.options)
	}
	if q.options.Cooperative {
		local.marks.cooperators += change
	}
	if q.options.Output && local != nil {
		local.outputs += change
	}
}

func (d *destination) generation() (sum int) {
	for _, hop := range d.path() {
		sum += hop.generation
	}
	if d.byDefault != nil {
		sum += d.byDefault.generation
	}
	return sum
}

// Name returns the name that was opened or, for a model, that of the new queue.
func (q *Queue) Name() string { return q.name }

// TopicString returns the topic that a put publishes on. For a queue it is blank.
func (q *Queue) TopicString() string { return q.destination.topic }

// Resolved returns where the name leads. For a topic both are blank.
func (q *Queue) Resolved() (queue, qmgr string) {
	switch d := &q.destination; {
	case d.isRemote():
		return d.remoteQ, d.remoteQMgr
	case d.isTopic():
		return "", ""
	default:
		return d.queue.name, q.conn.m.name
	}
}

// Close closes the handle. What it put and got stays in the unit of work. A
// temporary dynamic queue is deleted when the handle that created it closes.
func (q *Queue) Close() error {
	if q.closed {
		return nil
	}
	return q.conn.finishing(func() error {
		q.release()
		return nil
	})
}

func (q *Queue) release() {
	if q.closed {
		return
	}
	q.closed = true
	q.count(-1)
	delete(q.conn.handles, q)
	if q.options.Browse {
		q.destination.queue.endTail(q.conn.m, q)
		q.countLockedAsSeen()
		q.unlock()
		q.releaseMarks()
	}
	if local := q.destination.queue; local != nil {
		delete(local.sieves, q.sieves)
		delete(local.notified, q)
	}
	if local := q.destination.queue; q.created && local.definition.transient && !local.deleted {
		q.conn.m.discard(local.definition)
	}
}

// usable checks that the handle is open, and was opened for a purpose.
func (q *Queue) usable(opened bool, otherwise message.Reason, purpose string) error {
	if q.closed {
		return message.Errorf(message.ReasonHobjError, "the handle on %s is closed; open the queue again", q.name)
	}
	if !opened {
		return message.Errorf(otherwise, "%s was not opened for %s", q.name, purpose)
	}
	return nil
}

// current checks that the name still leads where it did.
func (q *Queue) current() error {
	if local := q.destination.queue; local != nil && local.deleted {
		return message.Errorf(message.ReasonQDeleted, "%s has been deleted", local.name)
	}
	if q.destination.generation() != q.generation {
		return message.Errorf(message.ReasonObjectChanged, "%s was changed with FORCE; close it and open it again", q.name)
	}
	return nil
}
