// Package mca is the two ends of a message channel, which moves a transmission
// queue's messages to another bridge, each once and in order.
//
// A sender is a sink, run by the drain loop. The token of a batch gives its unit of
// work id, and opening the sink is the resynchronisation. A receiver commits each
// batch together with its position: the last sequence number and that id. So after
// any failure the position says what became of the batch in doubt.
package mca

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"mqbridge/internal/flow/drain"
	"mqbridge/internal/qmgr/catalog"
	"mqbridge/internal/server/auth"
	"mqbridge/internal/server/budget"
	"mqbridge/internal/support/tlsconfig"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// Kind is that of a sender's sink.
const Kind = drain.ChannelKind

const senderType, receiverType = "SDR", "RCVR"

// Options are what Channels need.
type Options struct {
	Manager *mqcore.Manager
	Gate    *auth.Gate
	// TLS is the server's, whose certificate senders show too. It may be nil.
	TLS *tls.Config
	// Budget is shared with the other ways in. It may be nil.
	Budget *budget.Budget
	// Trust says how senders verify receivers.
	Trust  tlsconfig.Settings
	Logger *slog.Logger
}

// Channels is the message channels of one queue manager. Its methods are safe for
// concurrent use, and privileged: the caller decides who may ask.
type Channels struct {
	Options
	ctx         context.Context
	cancel      context.CancelFunc
	set         atomic.Pointer[drain.Set]
	supervising sync.WaitGroup
	maxPartners int
	// refusalEvents keeps strangers from filling the event queue.
	refusalEvents *rate.Limiter

	// commands is held throughout a command, and newcomers while a receiver adds a partner. Both come before mu.
	commands, newcomers sync.Mutex

	mu        sync.Mutex
	senders   map[string]*sender
	receivers []*receiver
	// retriesOf carries the count of failed puts to a sender's next connection, as MRRTY may outlast several.
	retriesOf map[partnerID]int32
}

// New returns channels that can receive. Give Specs to drain.Start, and then call Attach, for them to send.
func New(o Options) *Channels {
	o.Logger = cmp.Or(o.Logger, slog.Default())
	c := &Channels{
		Options: o, senders: map[string]*sender{}, retriesOf: map[partnerID]int32{},
		maxPartners: maxPartners, refusalEvents: rate.NewLimiter(rate.Every(time.Minute), 20),
	}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c
}

// Specs returns the sinks of the senders that have been started before.
func (c *Channels) Specs() (specs []drain.Spec) {
	for name, stored := range c.Manager.Keys(controlSpace) {
		asked, err := decode[control](stored)
		if err == nil && asked.Queue == "" {
			continue
		}
		channel, missing := c.definition(name, senderType)
		spec := c.spec(channel, asked.Queue)
		if err = cmp.Or(err, missing, drain.Check(c.Manager, []drain.Spec{spec})); err != nil {
			c.Logger.Warn("a channel cannot start", "channel", name, "error", err)
			continue
		}
		spec.StartPaused = asked.Stopped
		specs = append(specs, spec)
	}
	return specs
}

func (c *Channels) spec(channel mqcore.Object, queue string) drain.Spec {
	spec := drain.Spec{
		Name: sinkName(channel.Name), Queue: queue, Kind: Kind, Sink: c.sender(channel.Name), Managed: true,
		BatchMessages: int(integer(channel.Attributes, "BATCHSZ")),
	}
	if channel.Attributes["USEDLQ"] == "YES" {
		// A DEADQ that cannot be used is as good as none, and no reason to hold up the messages that can be sent.
		if spec.DeadLetterQueue = c.Manager.Attributes()["DEADQ"]; drain.Check(c.Manager, []drain.Spec{spec}) != nil {
			spec.DeadLetterQueue = ""
		}
	}
	return spec
}

// Attach lets commands and triggers start senders in set, until Close.
func (c *Channels) Attach(_ context.Context, set *drain.Set) error {
	if !c.set.CompareAndSwap(nil, set) {
		return errors.New("the channels are attached already")
	}
	s := &supervisor{Channels: c, changed: make(chan struct{}, 1)}
	c.Manager.Watch(s)
	c.supervising.Go(s.run)
	return nil
}

// Close ends the receivers and the triggers. Senders end with their drain.Set.
func (c *Channels) Close() error {
	c.cancel()
	c.supervising.Wait()
	for _, r := range c.receiversOf("") {
		r.stop(c.ctx)
	}
	return nil
}

func (c *Channels) sender(name string) *sender {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.senders[name] == nil {
		c.senders[name] = &sender{Channels: c, name: name}
	}
	return c.senders[name]
}

// definition returns a channel that is of one of the types.
func (c *Channels) definition(name string, types ...string) (channel mqcore.Object, err error) {
	err = c.withConn(func(conn *mqcore.Conn) error {
		channel, err = conn.Object(catalog.Channel, name)
		return err
	})
	switch kind := channel.Attributes["CHLTYPE"]; {
	case errors.Is(err, message.ReasonUnknownObjectName):
		return channel, message.Errorf(message.ReasonUnknownChannelName, "channel %q is not defined; define it with DEFINE CHANNEL", name)
	case err == nil && !slices.Contains(types, kind):
		return channel, message.Errorf(message.ReasonChannelConfigError, "channel %s is a %s, and this needs a %s", name, kind, strings.Join(types, " or "))
	}
	return channel, err
}
