// Package server assembles a queue manager, its sinks and its ports, and starts
// and stops them in order.
//
// The start is: lock and recover the data folder, run the scripts, open the
// ports, start the sinks and senders, serve. The stop is the reverse. A queue manager
// that fails is stopped in the same way and recovered afresh, within the process.
package server

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync/atomic"
	"time"

	"mqbridge/config"
	"mqbridge/internal/auth"
	"mqbridge/internal/budget"
	"mqbridge/internal/connect"
	"mqbridge/internal/connect/conf"
	"mqbridge/internal/console"
	"mqbridge/internal/drain"
	"mqbridge/internal/journal"
	"mqbridge/internal/metrics"
	"mqbridge/internal/mqsc"
	"mqbridge/internal/rest"
	"mqbridge/mqcore"
)

const (
	// Together these keep a stop within the 30 s that Kubernetes allows by default.
	requestGrace = 5 * time.Second
	sinkGrace    = 15 * time.Second

	// A queue manager that fails maxRecoveries times, never lasting steadyAfter,
	// is beyond the help of a restart.
	maxRecoveries = 5
	steadyAfter   = time.Minute
	recoveryPause = 100 * time.Millisecond
)

// Options are what a server needs besides its settings.
type Options struct {
	Logger  *slog.Logger
	Version string
	// Started, if set, is called once, when the server first takes requests.
	Started func(Info)
	// At each signal on Reload, which may be nil, the sinks and users become those that Load returns.
	Reload <-chan os.Signal
	Load   func() (*config.Settings, error)

	// open stands in for mqcore.Open in tests.
	open func(dir string, o mqcore.Options) (*mqcore.Manager, error)
}

// Info describes a server that has started.
type Info struct {
	QMgr string
	// MQAddr is nil if MQ clients are not served.
	MQAddr, HTTPAddr, MetricsAddr *net.TCPAddr
	// ConnectAddr is nil if the Connect API is not served.
	ConnectAddr *net.TCPAddr
	// Connectors are the names of those that were declared in files.
	Connectors []string
	// Channel is blank unless the default channel for applications can be used.
	Channel string
	// Passwords is set if callers must log in.
	Passwords bool
	// Example is nil unless some queue streams to an archive.
	Example *Example
}

type server struct {
	Options
	settings *config.Settings
	users    *auth.Users
	tls      *tls.Config
	budget   *budget.Budget
	scripts  []mqsc.Script
	// worker is nil without a worker file.
	worker   *conf.Worker
	declared []Connector
	// configured takes the place of settings.Sinks, which a reload leaves behind.
	configured  atomic.Pointer[[]config.Sink]
	connectSums map[string][sha256.Size]byte

	mqAddr, httpAddr, connectAddr, metricsAddr *net.TCPAddr
	// probes stays open through a recovery, and serving is nil during one.
	probes  *port
	serving atomic.Pointer[metrics.Parts]
	started bool
}

// Run serves until ctx ends, and then returns nil after an orderly stop.
func Run(ctx context.Context, settings *config.Settings, o Options) error {
	s, err := newServer(settings, o)
	if err != nil {
		return err
	}
	defer func() {
		if s.probes != nil {
			s.probes.close(func() {})
		}
	}()
	// A failure is met again once the folder is locked: that another server has the folder says more than that it has the port.
	_ = s.openProbes()
	for failures := 0; ; {
		began := time.Now()
		err := s.runManager(ctx)
		if time.Since(began) > steadyAfter {
			failures = 0
		}
		switch failures++; {
		case err == nil || !s.started || errors.Is(err, journal.ErrDamaged) || errors.Is(err, journal.ErrLocked):
			return err
		case failures > maxRecoveries:
			return fmt.Errorf("gave up after %d recoveries: %w; check the disk of %s", maxRecoveries, err, settings.DataDir)
		}
		s.Logger.Error("recovering the queue manager", "cause", err)
		select {
		case <-ctx.Done():
			return err
		case <-time.After(recoveryPause << failures):
		}
	}
}

// newServer does all the checking that needs no data folder.
func newServer(settings *config.Settings, o Options) (s *server, err error) {
	o.Logger = cmp.Or(o.Logger, slog.Default())
	if o.open == nil {
		o.open = mqcore.Open
	}
	for _, warning := range settings.Warnings {
		o.Logger.Warn(warning)
	}
	s = &server{Options: o, settings: settings, budget: budget.OfProcess()}
	s.configured.Store(&settings.Sinks)
	s.connectSums = connectSums(settings)
	if err := s.loadAccess(); err != nil {
		return nil, err
	}
	if err := s.loadConnect(); err != nil {
		return nil, err
	}
	if settings.MQSC != "" {
		if s.scripts, err = mqsc.Load(settings.MQSC); err != nil {
			return nil, fmt.Errorf("BRIDGE_MQSC: %w", err)
		}
	}
	return s, nil
}

// runManager is the life of one queue manager. It returns nil if ctx ended it.
func (s *server) runManager(ctx context.Context) (err error) {
	options := mqcore.Options{Name: s.settings.QMgr, Logger: s.Logger, Authorizer: s.users, MaxMessages: s.budget.Messages()}
	if !s.started { // a recovery must not undo what operators have altered since the start
		options.Prepare = s.prepare
	}
	m, err := s.open(s.settings.DataDir, options)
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
	specs, connectors, err := s.allSpecs(m)
	if err != nil {
		return err
	}
	if err := s.warnOfSetup(m, specs); err != nil {
		return err
	}

	if err := s.openProbes(); err != nil {
		return err
	}
	api, err := listen("BRIDGE_HTTP_ADDR", s.httpAddr, portLimits{s.budget.Connections(), rest.MaxHeaderBytes}, s.Logger)
	if err != nil {
		return err
	}
	defer func() { _ = api.listener.Close() }()
	s.httpAddr = api.addr() // port 0 must stay the same port after a recovery
	var clients *net.TCPListener
	if s.mqAddr != nil {
		if clients, err = listenTCP("BRIDGE_MQ_ADDR", s.mqAddr); err != nil {
			return err
		}
		defer func() { _ = clients.Close() }()
		s.mqAddr = clients.Addr().(*net.TCPAddr)
	}
	var connectAPI *port
	if s.connectAddr != nil {
		if connectAPI, err = listen("BRIDGE_CONNECT_ADDR", s.connectAddr, controlLimits, s.Logger); err != nil {
			return err
		}
		defer func() { _ = connectAPI.listener.Close() }()
		s.connectAddr = connectAPI.addr()
	}

	running, err := s.startMovers(ctx, m, gate, specs, connectors)
	if err != nil {
		return err
	}
	defer s.stopMovers(context.Background(), running)

	handler := rest.New(rest.Options{Manager: m, Users: s.users, Sinks: running.sinks, Channels: commandable{running.channels}, Archives: s.archives, Budget: s.budget, Version: s.Version, Logger: s.Logger})
	api.serve(console.Handler(handler), rest.Unavailable, s.httpTLS())
	var mqFailed, connectFailed <-chan error
	closeConnect := func() {}
	if connectAPI != nil {
		connectAPI.serve(connectors.Handler(), connect.Unavailable, s.httpTLS())
		connectFailed, closeConnect = connectAPI.failed, func() { connectAPI.close(func() {}) }
	}
	defer api.close(func() { // so the two ports share one requestGrace
		_ = handler.Close()
		closeConnect()
	})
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

	for {
		select {
		case <-s.Reload:
			s.reload(ctx, m, running.sinks)
		case <-ctx.Done():
			s.Logger.Info("stopping")
			return nil
		case <-m.Done():
			return m.Err()
		case err := <-mqFailed:
			return err
		case err := <-connectFailed:
			return err
		case err := <-api.failed:
			return err
		}
	}
}

func (s *server) announce(m *mqcore.Manager, specs []drain.Spec) {
	s.Logger.Info("ready", "qmgr", m.Name(), "version", s.Version, "mq", addrOrOff(s.mqAddr), "connect", addrOrOff(s.connectAddr), "http", s.httpAddr.String(),
		"metrics", s.probes.addr().String(), "data", s.settings.DataDir, "sinks", len(specs))
	if !s.started && s.Started != nil {
		info := Info{
			QMgr: m.Name(), MQAddr: s.mqAddr, HTTPAddr: s.httpAddr, MetricsAddr: s.probes.addr(), ConnectAddr: s.connectAddr,
			Passwords: !s.users.TrustsLocal(), Example: s.example(m, specs),
		}
		if _, err := m.Channel(defaultChannel); err == nil {
			info.Channel = defaultChannel
		}
		for _, c := range s.declared {
			info.Connectors = append(info.Connectors, c.Name)
		}
		s.Started(info)
	}
	s.started = true
}

func addrOrOff(addr *net.TCPAddr) string {
	if addr == nil {
		return "off"
	}
	return addr.String()
}

func (s *server) stopSinks(ctx context.Context, set *drain.Set) {
	ctx, cancel := context.WithTimeout(ctx, sinkGrace)
	defer cancel()
	if err := set.Stop(ctx); err != nil {
		s.Logger.Warn("messages stay queued", "cause", err)
	}
}
