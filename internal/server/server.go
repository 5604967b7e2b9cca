// Package server assembles a queue manager, its sinks and its ports, and starts
// and stops them in order.
//
// The start is: lock and recover the data folder, run the scripts, open the
// ports, start the sinks and senders, serve. The stop is the reverse. A queue manager
// that fails is stopped in the same way and recovered afresh, within the process.
//
// A replicated server is a member of a cluster. It stands by, with its HTTP ports open
// and no queue manager, and each turn as the leader is one such life.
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
	"mqbridge/internal/admin/mqsc"
	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/kafka/connect/conf"
	"mqbridge/internal/server/auth"
	"mqbridge/internal/server/budget"
	"mqbridge/internal/server/metrics"
	"mqbridge/internal/storage/jetstream"
	"mqbridge/internal/storage/journal"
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
	// Started, if set, is called once, when the server first takes requests or settles as a standby.
	Started func(Info)
	// At each signal on Reload, which may be nil, the sinks and users become those that Load returns.
	Reload <-chan os.Signal
	Load   func() (*config.Settings, error)

	// open stands in for mqcore.Open in tests.
	open func(dir string, o mqcore.Options) (*mqcore.Manager, error)
	// timing shortens a member's waits in tests.
	timing jetstream.Timing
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
	// ClientsNeedTLS is set if no client channel takes a plain socket.
	ClientsNeedTLS bool
	// Example is nil unless some queue streams to an archive.
	Example *Example
	// Replication is nil on one machine.
	Replication *apiclient.Replication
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
	// started is set once a queue manager has served, and greeted once Started has been called.
	started, greeted bool

	// member is nil on one machine. The ports' goroutines may read it once inCluster is set.
	member    *member
	inCluster atomic.Bool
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
	if settings.Replication != nil {
		return s.runMember(ctx)
	}
	return s.keepRunning(ctx, func() error {
		return s.runManager(ctx, func(o mqcore.Options) (*mqcore.Manager, error) { return s.open(settings.DataDir, o) })
	})
}

// keepRunning calls life again each time that it fails, while there is hope.
func (s *server) keepRunning(ctx context.Context, life func() error) error {
	for failures := 0; ; {
		began := time.Now()
		err := life()
		if time.Since(began) > steadyAfter {
			failures = 0
		}
		switch failures++; {
		case err == nil || !s.mayRecover(err):
			return err
		case failures > maxRecoveries:
			return fmt.Errorf("gave up after %d recoveries: %w; check the disk of %s", maxRecoveries, err, s.settings.DataDir)
		}
		s.Logger.Error("recovering the queue manager", "cause", err)
		select {
		case <-ctx.Done():
			return err
		case <-time.After(recoveryPause << failures):
		}
	}
}

func (s *server) mayRecover(err error) bool {
	if _, is := errors.AsType[fatal](err); is {
		return false
	}
	if errors.Is(err, journal.ErrDamaged) {
		return s.member != nil // which rebuilds its folder from the stream
	}
	return s.started && !errors.Is(err, journal.ErrLocked)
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
	if err := checkArchivesSurvive(settings); err != nil {
		return nil, err
	}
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
