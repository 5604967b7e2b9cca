package server

import (
	"context"
	"slices"

	"mqbridge/internal/admin/mqsc"
	"mqbridge/internal/flow/drain"
	"mqbridge/internal/kafka/connect"
	"mqbridge/internal/mq/mca"
	"mqbridge/internal/server/auth"
	"mqbridge/internal/support/tlsconfig"
	"mqbridge/mqcore"
)

// movers are all that takes messages off queues by itself: sinks, connectors, and senders, which are sinks too.
type movers struct {
	sinks    *drain.Set
	channels *mca.Channels
	// deposed and endWatch are what cutOffWhenDeposed returned.
	deposed  context.Context
	endWatch func()
}

// startMovers takes a nil gate where no port is open for receivers.
func (s *server) startMovers(ctx context.Context, m *mqcore.Manager, gate *auth.Gate, specs []drain.Spec, connectors *connect.Connectors, runScripts bool) (movers, error) {
	channels := mca.New(mca.Options{
		Manager: m, Gate: gate, Budget: s.budget, TLS: s.tls, Trust: tlsconfig.Settings{CAFile: s.settings.TLS.ClientCAFile}, Logger: s.Logger,
	})
	set, err := s.startSinks(ctx, m, slices.Concat(specs, channels.Specs()), connectors)
	if err != nil {
		_ = channels.Close() // Nothing of it runs yet.
		return movers{}, err
	}
	running := movers{sinks: set, channels: channels}
	running.deposed, running.endWatch = cutOffWhenDeposed(m, set)
	if err = channels.Attach(ctx, set); err == nil && runScripts {
		err = s.switchChannels(m, channels)
	}
	if err != nil {
		s.stopMovers(ctx, running)
	}
	return running, err
}

func (s *server) switchChannels(m *mqcore.Manager, channels *mca.Channels) error {
	conn, err := privileged(m)
	if err != nil {
		return err
	}
	startup := mqsc.Startup{Scripts: s.scripts, Logger: s.Logger}
	if err := startup.SwitchChannels(m, mqsc.Session{Conn: conn, Channels: commandable{channels}}); err != nil {
		s.Logger.Warn("the next start may repeat the scripts' START and STOP CHANNEL", "cause", err)
	}
	return conn.Close()
}

// stopMovers ends receivers and triggers first, so that nothing new reaches the sinks while they finish.
func (s *server) stopMovers(ctx context.Context, running movers) {
	if err := running.channels.Close(); err != nil {
		s.Logger.Warn("closing the message channels", "error", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(running.deposed, cancel)()
	s.stopSinks(ctx, running.sinks)
	running.endWatch()
}

// commandable is the channels as MQSC and the status see them.
type commandable struct{ *mca.Channels }

func (c commandable) Statuses() []mqsc.ChannelStatus { return forMQSC(c.Channels.Statuses()) }

func (c commandable) InactiveSenders() []mqsc.ChannelStatus {
	return forMQSC(c.Channels.InactiveSenders())
}

func forMQSC(of []mca.Status) (statuses []mqsc.ChannelStatus) {
	for _, status := range of {
		statuses = append(statuses, mqsc.ChannelStatus(status))
	}
	return statuses
}
