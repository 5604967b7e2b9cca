package mqcore

import (
	"mqbridge/internal/store"
	"mqbridge/mqcore/message"
)

// OpenOptions say what a queue is opened for.
type OpenOptions struct {
	Input, Output, Browse bool
}

// Queue is a connection's handle on a queue.
type Queue struct {
	conn    *Conn
	queue   *queue
	options OpenOptions
	// cursor is the place from which Browse goes on.
	cursor store.Place
	closed bool
}

// Open opens a queue. While it is open the queue cannot be deleted or cleared.
func (c *Conn) Open(name string, o OpenOptions) (*Queue, error) {
	var handle *Queue
	err := c.locked(func() error {
		if len(c.handles) >= c.m.limits.maxHandles {
			return message.Errorf(message.ReasonHandleNotAvailable,
				"the connection has %d queues open; close some, or raise MAXHANDS", len(c.handles))
		}
		q, err := c.find(name, o)
		if err != nil {
			return err
		}
		handle = &Queue{conn: c, queue: q, options: o}
		if c.handles == nil {
			c.handles = map[*Queue]struct{}{}
		}
		c.handles[handle] = struct{}{}
		q.countHandle(o, +1)
		return nil
	})
	return handle, err
}

// find returns a queue that the connection may use as it wants to.
func (c *Conn) find(name string, o OpenOptions) (*queue, error) {
	q, err := c.m.localQueue(name)
	if err != nil {
		return nil, err
	}
	for _, use := range [...]struct {
		wanted bool
		access Access
	}{{o.Input, AccessGet}, {o.Output, AccessPut}, {o.Browse, AccessBrowse}} {
		if use.wanted {
			if err := c.authorize(use.access, LocalQueue, name); err != nil {
				return nil, err
			}
		}
	}
	if o.Input {
		return q, q.checkUnclaimed()
	}
	return q, nil
}

// Close closes the handle. What it put and got stays in the unit of work.
func (q *Queue) Close() error {
	if q.closed {
		return nil
	}
	return q.conn.locked(func() error {
		q.release()
		return nil
	})
}

func (q *Queue) release() {
	q.closed = true
	q.queue.countHandle(q.options, -1)
	delete(q.conn.handles, q)
}

// usable checks that the handle is open, and was opened for a purpose.
func (q *Queue) usable(opened bool, otherwise message.Reason, purpose string) error {
	if q.closed {
		return message.Errorf(message.ReasonHobjError, "the handle on %s is closed; open the queue again", q.queue.name)
	}
	if !opened {
		return message.Errorf(otherwise, "%s was not opened for %s", q.queue.name, purpose)
	}
	return nil
}
