package mca

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/internal/server/auth"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

var (
	errAdopted = errors.New("a new connection from its sender took over")
	errStopped = errors.New("it was stopped")
	errTerms   = errors.New("the sender is not a bridge, or offers impossible terms; message channels only join two bridges")
	errWrap    = errors.New("the two ends differ in SEQWRAP")
)

// Receive implements channel.Receivers.
func (c *Channels) Receive(ctx context.Context, conn net.Conn, in *bufio.Reader, peer auth.Peer, offer mqwire.InitialData, admitted func()) error {
	theirs := offer.ChannelTerms()
	r := &receiver{Channels: c, name: theirs.Channel, key: theirs.QMgr + " " + theirs.QMgrID, done: make(chan struct{})}
	r.link = newLink(conn, in, &r.meter)
	ctx, r.end = context.WithCancelCause(ctx)
	defer r.end(nil)
	defer r.link.closeWith(ctx)()

	peer.QMgr = theirs.QMgr
	if err := r.admit(peer, theirs); err != nil {
		r.link.closeChannel(report{status: statusFor(err)}) // A stranger is told no more than the code.
		if errors.Is(err, message.ReasonNotAuthorized) && c.refusalEvents.Allow() {
			c.announceEnd(Status{Name: r.name, Type: receiverType, ConnName: peer.Address.String()}, err)
		}
		return err
	}
	defer func() { _ = r.conn.Close() }() // Its work is committed or backed out by then.
	admitted()
	f, err := r.greet()
	if err != nil {
		return err
	}
	if f.kind == mqwire.TypePing {
		return r.link.send(mqwire.TypePing, 0, 0, f.Data)
	}
	if f.kind != mqwire.TypeResync {
		return fmt.Errorf("%w: a sender starts with a frame of type %d", mqwire.ErrMalformed, f.kind)
	}
	r.meter.connected(conn.RemoteAddr().String(), theirs.QMgr)
	if err := c.adopt(ctx, r); err != nil {
		return err
	}
	defer c.leave(r)
	c.announce(mqcore.ChannelStarted, r.status(), nil)
	err = r.serve(f)
	if cause := context.Cause(ctx); cause != nil {
		err = cause
	}
	if errors.Is(err, errStopped) || errors.Is(err, context.Canceled) {
		err = nil
	}
	c.announceEnd(r.status(), err)
	return err
}

// admit decides whether the sender may come in, as whom, and on what terms.
func (r *receiver) admit(peer auth.Peer, theirs mqwire.ChannelTerms) (err error) {
	if !usable(theirs) {
		return errTerms
	}
	if r.channel, err = r.definition(r.name, receiverType); err != nil {
		return err
	}
	who, err := r.Gate.AdmitSender(peer)
	if err != nil {
		return message.Errorf(message.ReasonNotAuthorized, "the sender is not let in: %w", err)
	}
	if err := r.checkStarted(r.name); err != nil {
		return err
	}
	t := r.termsOf(r.channel)
	if t.SequenceWrap != theirs.SequenceWrap {
		return errWrap
	}
	t.BatchSize = uint16(min(int32(t.BatchSize), int32(theirs.BatchSize), integer(r.Manager.Attributes(), "MAXUMSGS")))
	t.MessageSize = min(t.MessageSize, theirs.MessageSize)
	// The less frequent heartbeat wins, and none is the least frequent.
	if t.Heartbeat > 0 && (theirs.Heartbeat == 0 || theirs.Heartbeat > t.Heartbeat) {
		t.Heartbeat = theirs.Heartbeat
	}
	r.terms = t
	who.Forwarder, who.Application, who.ApplType = true, r.name, message.ApplTypeQMgr
	who.Disconnect = func() { r.end(errStopped) }
	r.conn, err = r.Manager.Connect(who)
	return err
}

func (r *receiver) greet() (frame, error) {
	if err := r.link.send(mqwire.TypeInitialData, 0, 0, r.terms.InitialData(order).Data); err != nil {
		return frame{}, err
	}
	return r.link.read()
}

func (c *Channels) checkStarted(name string) error {
	asked, err := c.control(name)
	if err == nil && asked.Stopped {
		return message.Errorf(message.ReasonChannelNotAvailable, "channel %s is stopped; run START CHANNEL", name)
	}
	return err
}

func statusFor(err error) mqwire.Status {
	switch {
	case errors.Is(err, errTerms):
		return mqwire.StatusNegotiationFailed
	case errors.Is(err, errWrap):
		return mqwire.StatusWrapValue
	}
	return auth.RefusalStatus(err)
}

// adopt makes r its sender's one connection. It ends any other and waits for it, so
// the position that r then reads is final: no late batch can be committed after it.
func (c *Channels) adopt(ctx context.Context, r *receiver) error {
	for {
		old, err := c.enter(r)
		if old == nil {
			return err
		}
		old.end(errAdopted)
		select {
		case <-old.done:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// enter lists r, or returns the connection that is in its way.
func (c *Channels) enter(r *receiver) (old *receiver, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Under the lock, so that a STOP either is seen here or sees r.
	if err := c.checkStarted(r.name); err != nil {
		return nil, err
	}
	if c.ctx.Err() != nil {
		return nil, errStopped
	}
	if i := slices.IndexFunc(c.receivers, func(o *receiver) bool { return o.partnerID() == r.partnerID() }); i >= 0 {
		return c.receivers[i], nil
	}
	c.receivers = append(c.receivers, r)
	r.retries = c.retriesOf[r.partnerID()]
	delete(c.retriesOf, r.partnerID())
	return nil, nil
}

func (c *Channels) leave(r *receiver) {
	_ = r.conn.Backout() // It fails only once the manager has stopped.
	c.mu.Lock()
	defer c.mu.Unlock()
	c.receivers = slices.DeleteFunc(c.receivers, func(o *receiver) bool { return o == r })
	if r.retries > 0 && len(c.retriesOf) < c.maxPartners {
		c.retriesOf[r.partnerID()] = r.retries
	}
	close(r.done)
}

// partnerID names one sender of one channel.
type partnerID struct{ channel, key string }

func (r *receiver) partnerID() partnerID { return partnerID{r.name, r.key} }

// receiversOf returns the connections of one channel, or of all for a blank name.
func (c *Channels) receiversOf(name string) []*receiver {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.receivers), func(r *receiver) bool { return name != "" && r.name != name })
}

func (c *Channels) withConn(use func(*mqcore.Conn) error) error {
	conn, err := c.Manager.Connect(mqcore.Identity{Application: "bridge channels", ApplType: message.ApplTypeQMgr, Privileged: true})
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }() // What is not committed is not wanted.
	return use(conn)
}
