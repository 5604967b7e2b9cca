package mqcore

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"mqbridge/mqcore/message"
)

// registry knows the connections from Connect to Close. The manager's lock
// guards it. A connection without a channel costs it one map entry.
type registry struct {
	last     uint64
	open     map[*Conn]struct{}
	channels map[string]*runningChannel
}

// registration is a connection's part of the registry.
type registration struct {
	number   uint64
	started  time.Time
	instance *channelInstance
	// quiescing is set, and stopping closed, once the connection's channel has been stopped.
	quiescing bool
	stopping  chan struct{}
}

// register admits a connection, if its channel has room for it.
func (m *Manager) register(c *Conn) error {
	r := &m.connections
	if r.open == nil {
		r.open, r.channels = map[*Conn]struct{}{}, map[string]*runningChannel{}
	}
	r.last++
	c.number, c.started = r.last, m.now()
	if c.who.Channel != "" {
		if err := m.joinChannel(c); err != nil {
			return err
		}
	}
	r.open[c] = struct{}{}
	return nil
}

func (m *Manager) unregister(c *Conn) {
	delete(m.connections.open, c)
	if c.instance != nil {
		m.leaveChannel(c)
	}
}

// ID returns the connection's id. As in IBM MQ it is "AMQC", the start of the
// queue manager's name, and eight bytes that tell it from all others.
func (c *Conn) ID() (id [24]byte) {
	copy(id[:], "AMQC            ")
	copy(id[4:16], c.m.name)
	binary.BigEndian.PutUint64(id[16:], binary.BigEndian.Uint64(c.m.run[:])+c.number)
	return id
}

// ConnectionStatus is a connection at one moment.
type ConnectionStatus struct {
	ID [24]byte
	// Identity is without its Disconnect.
	Identity
	Started time.Time
	// Uncommitted counts the puts and gets of its unit of work.
	Uncommitted int
	Handles     []HandleStatus
}

// HandleStatus is something that a connection has open.
type HandleStatus struct {
	Name                             string
	Input, Exclusive, Output, Browse bool
}

// Connections returns the open connections, by ID. It needs the authority to
// display the queue manager.
func (c *Conn) Connections() (statuses []ConnectionStatus, err error) {
	err = c.locked(func() error {
		if err := c.authorize(AccessDisplay, QMgr, c.m.name); err != nil {
			return err
		}
		for other := range c.m.connections.open {
			statuses = append(statuses, other.status())
		}
		return nil
	})
	slices.SortFunc(statuses, func(a, b ConnectionStatus) int { return bytes.Compare(a.ID[:], b.ID[:]) })
	return statuses, err
}

func (c *Conn) status() ConnectionStatus {
	status := ConnectionStatus{ID: c.ID(), Identity: c.who, Started: c.started, Uncommitted: c.uncommitted()}
	status.Disconnect = nil
	for handle := range c.handles {
		o := handle.options
		status.Handles = append(status.Handles, HandleStatus{
			Name: handle.name, Input: o.Input, Exclusive: o.Input && handle.destination.queue.exclusive, Output: o.Output, Browse: o.Browse,
		})
	}
	slices.SortFunc(status.Handles, func(a, b HandleStatus) int { return cmp.Compare(a.Name, b.Name) })
	return status
}

// InUnitOfWork reports whether the connection has puts or gets to commit.
func (c *Conn) InUnitOfWork() bool { return c.uncommitted() > 0 }

func (c *Conn) uncommitted() int { return len(c.unit.puts) + len(c.unit.gets) }

// StopConnection cuts off a client, whose unit of work is then backed out. It
// needs the authority to alter the queue manager.
func (c *Conn) StopConnection(id [24]byte) error {
	var disconnect func()
	err := c.locked(func() error {
		if err := c.authorize(AccessChange, QMgr, c.m.name); err != nil {
			return err
		}
		for other := range c.m.connections.open {
			if other.ID() != id {
				continue
			}
			if disconnect = other.who.Disconnect; disconnect == nil {
				return message.Errorf(message.ReasonFunctionNotSupported,
					"connection %X (%s) is not an MQ client's, so it cannot be stopped", id[16:], other.who.Application)
			}
			return nil
		}
		return message.Errorf(message.ReasonHconnError, "there is no connection %X; DISPLAY CONN(*) lists them", id[16:])
	})
	if err == nil {
		disconnect()
	}
	return err
}

// DisconnectIf cuts off the clients for which lapsed is true, and returns who they were. Their units of work are
// backed out. lapsed is called under the manager's lock, so it must be quick and must not call the manager.
func (m *Manager) DisconnectIf(lapsed func(Identity) bool) []Identity {
	var ended []Identity
	m.mu.Lock()
	for c := range m.connections.open {
		if c.who.Disconnect != nil && lapsed(c.who) {
			ended = append(ended, c.who)
		}
	}
	m.mu.Unlock()
	for _, who := range ended {
		who.Disconnect()
	}
	return ended
}
