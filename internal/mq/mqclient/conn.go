// Package mqclient is a client of IBM MQ's channel protocol. It sends what IBM's
// base Java classes send; docs/remote-client.md lists where it differs.
//
// A Conn is one socket with one conversation, and so one unit of work. It never
// reconnects: a new connection has a new unit of work, and only the caller knows
// what that means for its own. Errors carry a message.Reason.
package mqclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
)

// grace is how long a call that has been sent may outlast its context. Its
// outcome is worth the wait, as the only other way out is to break the connection.
const grace = 5 * time.Second

// Info is what a connection has learnt of its queue manager.
type Info struct {
	Address, QMgrID, Product string
	// Cipher is blank without TLS.
	Cipher string
	// CommandLevel is 0 if the user may not inquire of the queue manager.
	ProtocolLevel, CommandLevel int
	// MaxMessageLength and Heartbeat are the channel's.
	MaxMessageLength int
	Heartbeat        time.Duration
}

// Conn is one MQI connection. It is safe for concurrent use, and its calls take turns.
type Conn struct {
	*link
	qmgr, user string
	info       Info

	// turn holds a token during a call, and guards what follows.
	turn chan struct{}
	call mqwire.Call
	// lastIndex counts the messages that have arrived on any handle.
	lastIndex            int32
	queriedSPI, opensSPI bool
}

// QMgr returns the queue manager's name.
func (c *Conn) QMgr() string { return c.qmgr }

// Info returns what was learnt while connecting.
func (c *Conn) Info() Info { return c.info }

// Err returns why the connection has ended, or nil.
func (c *Conn) Err() error { return context.Cause(c.life) }

func (c *Conn) begin(ctx context.Context) error {
	if err := cmp.Or(c.Err(), ctx.Err()); err != nil {
		return err
	}
	select {
	case c.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *Conn) finish() { <-c.turn }

// exchange sends c.call and awaits its reply. A call that fails gives a bare reason.
func (c *Conn) exchange(ctx context.Context) (mqwire.Reply, error) {
	if err := c.sendCall(); err != nil {
		return mqwire.Reply{}, err
	}
	return c.awaitReply(ctx)
}

func (c *Conn) sendCall() error {
	return c.write(func(dst []byte) []byte {
		return c.call.AppendSegments(dst, c.header(0, 0), int(c.terms.SegmentSize))
	})
}

func (c *Conn) awaitReply(ctx context.Context) (mqwire.Reply, error) {
	a, err := c.await(ctx, c.call.Type.Reply())
	if err == nil && a.reply.Completion != mqwire.CompletionOK && a.reply.Completion != mqwire.CompletionWarning {
		err = cmp.Or(a.reply.Reason, message.ReasonUnexpectedError)
	}
	return a.reply, err
}

// await returns the next arrival, which must be of the given type. Notices may come at any time.
func (c *Conn) await(ctx context.Context, t mqwire.Type) (got arrival, err error) {
	err = c.receive(ctx, func(a arrival) (bool, error) {
		if got = a; a.Type != t && a.Type != mqwire.TypeNotification {
			return false, unexpected(a.Header)
		}
		return a.Type == t, nil
	})
	return got, err
}

// receive passes arrivals to take until that is done. Any error has ended the connection.
func (c *Conn) receive(ctx context.Context, take func(arrival) (done bool, err error)) error {
	now := time.Now()
	c.waitingSince.Store(&now)
	defer c.waitingSince.Store(nil)
	var overdue <-chan time.Time
	for ended := ctx.Done(); ; {
		select {
		case a, open := <-c.arrivals:
			if !open {
				return c.Err()
			}
			if done, err := take(a); err != nil {
				return c.fail(err)
			} else if done {
				return nil
			}
		case <-ended:
			ended, overdue = nil, time.After(grace)
		case <-overdue:
			return c.fail(fmt.Errorf("a call went unanswered: %w", ctx.Err()))
		}
	}
}

// Commit commits the unit of work. If the connection breaks meanwhile, which Err
// then shows, it may or may not have been committed.
func (c *Conn) Commit(ctx context.Context) error { return c.resolve(ctx, mqwire.TypeCommit, "commit") }

// Backout undoes the unit of work.
func (c *Conn) Backout(ctx context.Context) error {
	return c.resolve(ctx, mqwire.TypeBackout, "back out")
}

func (c *Conn) resolve(ctx context.Context, t mqwire.Type, verb string) error {
	if err := c.begin(ctx); err != nil {
		return err
	}
	defer c.finish()
	c.call.Start(t, 0)
	reply, err := c.exchange(ctx)
	// A commit that became a backout may be reported as a mere warning.
	if err == nil && t == mqwire.TypeCommit && reply.Reason == message.ReasonBackedOut {
		err = reply.Reason
	}
	return c.explain(err, verb, "the unit of work")
}

// Close backs out the unit of work and disconnects. A call in progress fails.
// It reports no error for a connection that had ended already.
func (c *Conn) Close() error {
	defer c.hangUp()
	select {
	case c.turn <- struct{}{}:
		defer c.finish()
	default:
		return nil
	}
	if c.Err() != nil {
		return nil
	}
	defer time.AfterFunc(grace, func() { _ = c.fail(errors.New("the disconnect went unanswered")) }).Stop()
	// MQDISC commits, so it is sent only once there is nothing to commit.
	for _, t := range [...]mqwire.Type{mqwire.TypeBackout, mqwire.TypeDisconnect} {
		c.call.Start(t, 0)
		if _, err := c.exchange(context.Background()); err != nil {
			return c.explain(err, "end", "the connection")
		}
	}
	// The last word is a courtesy. The server hangs up at it, which must not pass for a break.
	c.end(c.errClosed())
	if c.shared() {
		end := mqwire.SocketAction{Conversation: conversation, Action: mqwire.ActionEnd}
		_ = c.send(c.control(mqwire.TypeSocketAction, mqwire.FlagsWhole|mqwire.FlagClose), end.Append(nil, c.dialect.Order))
	} else {
		_ = c.send(c.header(mqwire.TypeStatus, mqwire.FlagsWhole|mqwire.FlagClose), nil)
	}
	return nil
}

// hangUp closes the socket, and waits for its reader.
func (c *Conn) hangUp() {
	_ = c.fail(c.errClosed())
	<-c.listened
}

func (c *Conn) errClosed() error {
	return message.Errorf(message.ReasonHconnError, "the connection to %s is closed", c.address)
}
