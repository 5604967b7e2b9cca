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
	// Application and ApplType become PutApplName and PutApplType.
	Application string
	ApplType    int32
	// Privileged connections are not checked, and may use every put option.
	Privileged bool
}

// Conn is a connection, with one unit of work. It and its queues are for one
// goroutine at a time. Connections are cheap: give each goroutine its own.
type Conn struct {
	m   *Manager
	who Identity
	// user and application are cut to the widths of the descriptor.
	user, application string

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

// Connect opens a connection.
func (m *Manager) Connect(who Identity) (*Conn, error) {
	c := m.newConn(who)
	if err := c.locked(func() error { return c.authorize(AccessConnect, QMgr, m.name) }); err != nil {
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
	if c.closed {
		return errConnClosed
	}
	c.m.mu.Lock()
	defer c.m.mu.Unlock()
	if c.m.stopped != nil {
		return c.m.stopped
	}
	err := call()
	c.m.putEvents()
	return err
}

// Commit makes the unit of work permanent. An error with the reason
// CallInterrupted leaves the outcome unknown, and the manager has then failed.
// After any other error the unit of work has been backed out.
func (c *Conn) Commit() error {
	return c.locked(func() error {
		if err := c.m.confirmSettlements(&c.unit); err != nil {
			return err
		}
		return c.m.commit(&c.unit)
	})
}

// Backout undoes the unit of work. The messages that it got return to their
// places, with their backout counts raised.
func (c *Conn) Backout() error { return c.locked(func() error { return c.m.backout(&c.unit) }) }

// Close backs out the unit of work and closes the connection's handles. It does
// nothing more once the connection or the manager is closed.
func (c *Conn) Close() error {
	var err error
	_ = c.locked(func() error { // A stopped manager has let go of all this already.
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
