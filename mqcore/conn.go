package mqcore

import (
	"cmp"
	"errors"
	"strings"

	"mqbridge/mqcore/message"
)

// Identity says who is behind a connection.
type Identity struct {
	// User is checked by the Authorizer, and goes into the context of messages.
	User string
	// Login is the user whose password an MQ client gave, if any. It may run as another.
	Login string
	// Application and ApplType become PutApplName and PutApplType.
	Application string
	ApplType    int32
	// Privileged connections are not checked, and may use every put option.
	Privileged bool
	// Forwarder connections may use every put option too, as a receiver channel must,
	// but only on the queues that User may put to, the dead-letter queue included.
	Forwarder bool

	// Channel is the SVRCONN channel of an MQ client, and blank for anyone else.
	Channel string
	// Address is the client's IP address and port. Connections with the same
	// one share a socket, and are one instance of their channel.
	Address string
	// Product and Cipher describe the client and its TLS, for status displays.
	Product, Cipher string
	// Disconnect cuts the client off, for StopChannel and StopConnection. It
	// must not block, and may be called more than once.
	Disconnect func()
}

// Conn is a connection, with one unit of work. It and its queues are for one
// goroutine at a time. Connections are cheap: give each goroutine its own.
type Conn struct {
	m   *Manager
	who Identity
	// user and application are cut to the widths of the descriptor.
	user, application string
	registration

	handles     map[*Queue]struct{}
	subscribers map[*Subscriber]struct{}
	// unit is the application's unit of work, and single that of one call outside it.
	unit, single unit
	closed       bool
	// raisesEvent is set on the connection that puts event messages.
	raisesEvent bool

	// These belong to the put under way, and are kept to save allocations.
	request  request
	delivery delivery
	header   []byte
}

var errConnClosed = message.Errorf(message.ReasonHconnError, "the connection is closed; connect again")

// Connect opens a connection, which the caller must close. It fails with the reason
// ChannelNotAvailable while its channel is stopped, or at its MAXINST or MAXINSTC.
func (m *Manager) Connect(who Identity) (*Conn, error) {
	c := m.newConn(who)
	err := c.locked(func() error {
		if err := c.authorize(AccessConnect, QMgr, m.name); err != nil {
			return err
		}
		return m.register(c)
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (m *Manager) newConn(who Identity) *Conn {
	who.ApplType = cmp.Or(who.ApplType, message.ApplTypeUnix)
	return &Conn{m: m, who: who, user: cut(who.User, 12), application: cut(who.Application, 28)}
}

func cut(text string, width int) string {
	return strings.TrimRight(strings.ToValidUTF8(text[:min(len(text), width)], ""), " ")
}

// locked runs a call under the manager's lock, if the connection can still make one.
func (c *Conn) locked(call func() error) error {
	return c.finishing(func() error {
		if err := c.checkQuiescing(); err != nil {
			return err
		}
		return call()
	})
}

// finishing is locked for calls that end work, which a quiescing connection may make too.
func (c *Conn) finishing(call func() error) error {
	if c.closed {
		return errConnClosed
	}
	c.m.mu.Lock()
	defer c.m.mu.Unlock()
	if c.m.stopped != nil {
		return c.m.stopped
	}
	err := call()
	c.announcePuts()
	c.m.putEvents()
	return err
}

// Commit makes the unit of work permanent. An error with the reason
// CallInterrupted leaves the outcome unknown, and the manager has then failed.
// After any other error the unit of work has been backed out.
func (c *Conn) Commit() error {
	return c.finishing(func() error {
		c.m.awaitReserve()
		if err := c.m.confirmSettlements(&c.unit); err != nil {
			return err
		}
		return c.m.commit(&c.unit)
	})
}

// Backout undoes the unit of work. The messages that it got return to their
// places, with their backout counts raised.
func (c *Conn) Backout() error { return c.finishing(func() error { return c.m.backout(&c.unit) }) }

// Close backs out the unit of work and closes the connection's handles. It does
// nothing more once the connection or the manager is closed.
func (c *Conn) Close() error {
	var err error
	_ = c.finishing(func() error { // A stopped manager has let go of all this already.
		c.m.unregister(c)
		err = c.m.backout(&c.unit)
		for subscriber := range c.subscribers {
			err = errors.Join(err, subscriber.release(false))
		}
		for handle := range c.handles {
			handle.release()
		}
		return nil
	})
	c.closed = true
	return err
}
