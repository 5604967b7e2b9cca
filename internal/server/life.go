package server

import (
	"cmp"
	"context"
	"net"
	"time"

	"mqbridge/internal/api/rest"
	"mqbridge/internal/flow/drain"
	"mqbridge/internal/server/auth"
	"mqbridge/internal/server/metrics"
	"mqbridge/mqcore"
)

// loginCheck is how long a removed user may stay connected.
const loginCheck = time.Second

// setup is what one life of a queue manager learns as it opens.
type setup struct {
	declarations
	// takeover is set if a member finds a queue manager that has served before.
	takeover bool
}

// managerOptions are those of a queue manager that fills in *found as it opens.
func (s *server) managerOptions(found *setup) mqcore.Options {
	return mqcore.Options{Name: s.settings.QMgr, Logger: s.Logger, MaxMessages: s.budget.Messages(), Prepare: func(m *mqcore.Manager) (err error) {
		_, seeded := m.Key(keySpace, keySeeded)
		found.takeover = seeded && s.member != nil
		if found.declarations, err = s.due(m); err != nil || !found.scripts {
			return err
		}
		return s.prepare(m)
	}}
}

// runManager is the life of one queue manager. It returns nil if ctx ended it.
func (s *server) runManager(ctx context.Context, open func(mqcore.Options) (*mqcore.Manager, error)) (err error) {
	var found setup
	options := s.managerOptions(&found)
	options.Authorizer = s.users
	m, err := open(options)
	if err != nil {
		return err
	}
	defer func() {
		failure := m.Err()
		if closeErr := m.Close(); err == nil {
			err = cmp.Or(failure, closeErr)
		}
	}()
	gate := auth.NewGate(m, s.users, s.Logger)
	specs, connectors, err := s.allSpecs(m, found)
	if err != nil {
		return err
	}
	if err := s.warnOfSetup(m, specs); err != nil {
		return err
	}

	if err := s.openProbes(); err != nil {
		return err
	}
	doors, leaveDoors, err := s.takeDoors()
	if err != nil {
		return err
	}
	defer leaveDoors(func() {})
	clients, err := s.listenMQ()
	if err != nil {
		return err
	} else if clients != nil {
		defer func() { _ = clients.Close() }()
	}

	running, err := s.startMovers(ctx, m, gate, specs, connectors, found.scripts)
	if err != nil {
		return err
	}
	defer s.stopMovers(context.Background(), running)
	if err := found.record(m); err != nil {
		s.Logger.Warn("the next leader may run the start-up scripts again", "cause", err)
	}

	handler := rest.New(rest.Options{
		Manager: m, Users: s.users, Sinks: running.sinks, Channels: commandable{running.channels}, Archives: s.archives,
		MQAddr: s.mqAddr, Replication: s.replication, InTouch: s.inTouch, Budget: s.budget, Version: s.Version, Logger: s.Logger,
	})
	doors.answerWith(handlers{handler, connectors.Handler()})
	defer leaveDoors(func() { _ = handler.Close() })
	var mqFailed <-chan error
	if clients != nil {
		var stopMQ func()
		mqFailed, stopMQ = s.serveMQ(clients, m, gate, running.channels)
		defer stopMQ()
	}
	if published, err := publishRun(s.settings.DataDir, m.RunID()); err != nil {
		s.Logger.Warn("`bridge drain` will not find this server", "cause", err)
	} else {
		defer func() { _ = published.Close() }()
	}
	s.serving.Store(&metrics.Parts{Manager: m, Sinks: running.sinks, Channels: running.channels, Connectors: connectors})
	defer s.serving.Store(nil)
	s.announce(m, specs)

	logins := time.NewTicker(loginCheck)
	defer logins.Stop()
	for {
		select {
		case <-logins.C:
			gate.DisconnectRemoved(m)
		case <-s.Reload:
			s.reload(ctx, m, running.sinks)
		case <-ctx.Done():
			s.Logger.Info("stopping")
			return nil
		case <-m.Done():
			return m.Err()
		case err := <-mqFailed:
			return err
		case err := <-doors.connectFailed():
			return err
		case err := <-doors.api.failed:
			return err
		}
	}
}

// takeDoors returns the doors for one life, and how to turn its callers away at the end.
func (s *server) takeDoors() (d *doors, leave func(closeHandler func()), err error) {
	if s.member == nil {
		if d, err = s.openDoors(); err != nil {
			return nil, nil, err
		}
		return d, d.close, nil
	}
	return s.member.doors, func(closeHandler func()) {
		s.member.doors.answerWith(s.member.standby)
		closeHandler()
	}, nil
}

func (s *server) announce(m *mqcore.Manager, specs []drain.Spec) {
	s.Logger.Info("ready", "qmgr", m.Name(), "version", s.Version, "mq", addrOrOff(s.mqAddr), "connect", addrOrOff(s.connectAddr), "http", s.httpAddr.String(),
		"metrics", s.probes.addr().String(), "data", s.settings.DataDir, "sinks", len(specs))
	s.greet(func() Info {
		info := s.info(m.Name())
		info.Example = s.example(m, specs)
		if _, err := m.Channel(defaultChannel); err == nil {
			info.Channel = defaultChannel
		}
		return info
	})
	s.started = true
}

func (s *server) greet(info func() Info) {
	if !s.greeted && s.Started != nil {
		s.Started(info())
	}
	s.greeted = true
}

func (s *server) info(qmgr string) Info {
	info := Info{
		QMgr: qmgr, MQAddr: s.mqAddr, HTTPAddr: s.httpAddr, MetricsAddr: s.probes.addr(), ConnectAddr: s.connectAddr,
		Passwords: !s.users.TrustsLocal(), ClientsNeedTLS: s.clientsNeedTLS(), Replication: s.replication(),
	}
	for _, c := range s.declared {
		info.Connectors = append(info.Connectors, c.Name)
	}
	return info
}

func addrOrOff(addr *net.TCPAddr) string {
	if addr == nil {
		return "off"
	}
	return addr.String()
}
