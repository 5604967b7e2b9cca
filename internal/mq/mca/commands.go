package mca

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"mqbridge/internal/flow/drain"
	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// stopGrace is how long a stop waits for the batch under way.
const stopGrace = 10 * time.Second

// subject is the channel that a command acts on.
type subject struct {
	mqcore.Object
	control
	set *drain.Set
}

func (s subject) sends() bool { return s.Attributes["CHLTYPE"] == senderType }

// command runs one command at a time.
func (c *Channels) command(name string, apply func(subject) error) (err error) {
	c.commands.Lock()
	defer c.commands.Unlock()
	s := subject{set: c.set.Load()}
	if s.set == nil || c.ctx.Err() != nil {
		return message.Errorf(message.ReasonQMgrNotAvailable, "channels are not running; try again once the queue manager has started")
	}
	if s.Object, err = c.definition(name, senderType, receiverType); err != nil {
		return err
	}
	if s.control, err = c.control(name); err != nil {
		return err
	}
	return apply(s)
}

// Start has a sender run, or a receiver let senders in, from now on and after restarts. It does not wait for the far end.
func (c *Channels) Start(ctx context.Context, name string) error {
	return c.command(name, func(s subject) error { return c.start(ctx, s) })
}

func (c *Channels) start(ctx context.Context, s subject) error {
	asked := s.control
	if asked.Stopped = false; !s.sends() {
		return c.setControl(s.Name, asked)
	}
	asked.Queue = s.Attributes["XMITQ"]
	if status, _ := c.senderStatus(s.Name); status.State == Running && asked == s.control {
		return nil
	}
	if _, err := addressesOf(s.Object); err != nil {
		return err
	}
	if err := c.takeQueue(ctx, s, asked.Queue); err != nil {
		return err
	}
	if err := c.setControl(s.Name, asked); err != nil {
		return err
	}
	if err := s.set.Put(ctx, c.spec(s.Object, asked.Queue), false); err != nil {
		return errors.Join(err, c.setControl(s.Name, s.control))
	}
	return nil
}

// takeQueue makes sure that no other sender has the transmission queue, as each would get every message.
func (c *Channels) takeQueue(ctx context.Context, s subject, queue string) error {
	err := c.withConn(func(conn *mqcore.Conn) error {
		if q, err := conn.Object(mqcore.LocalQueue, queue); err != nil || q.Attributes["USAGE"] != "XMITQ" {
			return message.Errorf(message.ReasonUnknownXmitQ, "%s has XMITQ(%s); that must be a local queue with USAGE(XMITQ)", s.Name, queue)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for name, stored := range c.Manager.Keys(controlSpace) {
		other, err := decode[control](stored)
		switch {
		case err != nil:
			return err
		case name == s.Name || other.Queue != queue:
			continue
		case !other.Stopped:
			return message.Errorf(message.ReasonObjectInUse, "channel %s is sending from %s; stop it first", name, queue)
		}
		if err := retire(ctx, s.set, name); err != nil {
			return message.Errorf(message.ReasonObjectInUse, "channel %s still has %s; start it, or resolve it: %w", name, queue, err)
		}
		if err := c.setControl(name, control{Stopped: true}); err != nil {
			return err
		}
	}
	return nil
}

func retire(ctx context.Context, set *drain.Set, channel string) error {
	if err := set.Retire(ctx, sinkName(channel)); !errors.Is(err, drain.ErrUnknownSink) {
		return err
	}
	return nil
}

// Stop ends a channel until Start, across restarts too. With force it does not wait for the batch under way.
func (c *Channels) Stop(ctx context.Context, name string, force bool) error {
	return c.command(name, func(s subject) error {
		s.Stopped = true
		if err := c.setControl(name, s.control); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, stopGrace)
		defer cancel()
		if force {
			cancel()
		}
		for _, r := range c.receiversOf(name) {
			r.stop(ctx)
		}
		if s.Queue == "" {
			return nil
		}
		if _, err := s.set.Pause(ctx, sinkName(name)); err != nil {
			return err
		}
		if _, inDoubt := s.set.Saved(sinkName(name)); inDoubt {
			return nil // The claim keeps the batch as it is, until the next start or a Resolve.
		}
		return s.set.Release(ctx, sinkName(name))
	})
}

// Reset has both ends number the next message seq, whatever each remembers, when the sender next connects.
func (c *Channels) Reset(ctx context.Context, name string, seq int32) error {
	return c.command(name, func(s subject) error {
		if !s.sends() {
			return message.Errorf(message.ReasonChannelConfigError,
				"%s is a receiver, which keeps a number for each of its senders; run RESET CHANNEL at the sender, which resets both ends", name)
		}
		if wrap := integer(s.Attributes, "SEQWRAP"); seq < 1 || seq > wrap {
			return message.Errorf(message.ReasonAttrValueError, "SEQNUM must be from 1 to the channel's SEQWRAP, %d", wrap)
		}
		s.Resets, s.ResetTo = s.Resets+1, seq
		if err := c.setControl(name, s.control); err != nil {
			return err
		}
		if status, _ := c.senderStatus(name); status.State == Stopped {
			return nil
		}
		return s.set.Restart(ctx, sinkName(name))
	})
}

// Resolve settles a stopped sender's batch in doubt on an operator's word: commit
// removes its messages, and otherwise they are sent again.
func (c *Channels) Resolve(ctx context.Context, name string, commit bool) error {
	return c.command(name, func(s subject) error {
		switch status, _ := c.senderStatus(name); {
		case !status.InDoubt:
			return message.Errorf(message.ReasonCommandFailed, "channel %s has no batch in doubt", name)
		case status.State != Stopped:
			return message.Errorf(message.ReasonObjectInUse, "channel %s is %s, and settles its batch itself once it connects; to overrule it, stop it first", name, status.State)
		}
		s.Stopped = true
		if err := c.setControl(name, s.control); err != nil {
			return err
		}
		verdict := &c.sender(name).verdict
		verdict.Store(&commit)
		defer verdict.Store(nil)
		if err := s.set.Put(ctx, c.spec(s.Object, s.Queue), true); err != nil {
			return err
		}
		if err := s.set.Release(ctx, sinkName(name)); err != nil {
			return err
		}
		c.Logger.Warn("an operator resolved a batch in doubt", "channel", name, "committed", commit)
		return nil
	})
}

// Ping checks that a sender can reach its receiver and is let in. It moves no message, and leaves a running channel alone.
func (c *Channels) Ping(ctx context.Context, name string) error {
	channel, err := c.definition(name, senderType)
	if err != nil {
		return err
	}
	addresses, err := addressesOf(channel)
	if err != nil {
		return err
	}
	var failures []error
	for _, address := range addresses {
		if err = c.ping(ctx, channel, address); err == nil {
			return nil
		}
		failures = append(failures, fmt.Errorf("%s: %w", address, err))
	}
	reason := message.ReasonHostNotAvailable
	if _, answered := errors.AsType[*refusal](errors.Join(failures...)); answered {
		reason = message.ReasonChannelNotAvailable
	}
	return message.Errorf(reason, "%w", errors.Join(failures...))
}

func (c *Channels) ping(ctx context.Context, channel mqcore.Object, address string) error {
	l, _, err := c.dial(ctx, channel, address, "", &meter{})
	if err != nil {
		return err
	}
	defer func() { _ = l.conn.Close() }() // The answer is in by then.
	defer l.closeWith(ctx)()
	l.patience = greetingTimeout
	data := rand.Text()
	body := append(order.Append(nil, int32(4+len(data))), data...)
	f, err := l.ask(mqwire.TypePing, 0, body, mqwire.TypePing)
	if err == nil && !bytes.Equal(f.Data, body) {
		return fmt.Errorf("%w: the ping came back changed", mqwire.ErrMalformed)
	}
	return err
}
