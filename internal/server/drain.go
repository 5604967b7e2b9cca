package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mqbridge/config"
	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/api/rest"
	"mqbridge/internal/flow/drain"
	"mqbridge/internal/storage/jetstream"
	"mqbridge/internal/storage/journal"
)

const (
	lockPoll = 100 * time.Millisecond
	// answerGrace is how long a server may take, past the timeout, to say what went wrong.
	answerGrace = 30 * time.Second
)

// Drain delivers what is queued in a data folder, and seals the sinks' files. If a
// server has the folder, it asks that server through a client. It never opens a cluster's.
func Drain(ctx context.Context, settings *config.Settings, o Options, client func() (*apiclient.Client, error), timeout time.Duration) (none apiclient.DrainResult, err error) {
	if settings.Replication != nil || jetstream.Marked(settings.DataDir) {
		return drainLeader(ctx, settings, client, time.Now().Add(timeout))
	}
	// Opening would make an empty queue manager, and a job with a mistyped folder would succeed for ever.
	// That is no risk if every queue is on another queue manager, where there may be no server to make the folder.
	allRemote := len(settings.Sinks) > 0 && !slices.ContainsFunc(settings.Sinks, func(s config.Sink) bool { return s.From == nil })
	if err := checkDataFolder(settings.DataDir); err != nil && !allRemote {
		return none, err
	}
	s, err := newServer(settings, o)
	if err != nil {
		return none, err
	}
	deadline := time.Now().Add(timeout)
	limited, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	for {
		result, err := s.drainFolder(limited)
		if !errors.Is(err, journal.ErrLocked) {
			return result, err
		}
		run, err := liveRun(settings.DataDir)
		if err != nil {
			return none, fmt.Errorf("find the server of %s: %w", settings.DataDir, err)
		}
		if run != "" {
			if result, err = drainServer(ctx, client, run, deadline); err != nil {
				err = fmt.Errorf("a server has %s open, and asking it failed: %w", settings.DataDir, err)
			}
			return result, err
		}
		select { // The holder is another drain, or a server that is starting or stopping.
		case <-time.After(lockPoll):
		case <-limited.Done():
			return none, fmt.Errorf("time ran out while another process had %s open, and was not serving it; let it end, or allow longer", settings.DataDir)
		}
	}
}

// drainLeader asks whichever instance leads, as a cluster's sinks must run nowhere else.
func drainLeader(ctx context.Context, settings *config.Settings, client func() (*apiclient.Client, error), deadline time.Time) (result apiclient.DrainResult, err error) {
	c, err := client()
	if err != nil {
		return result, err
	}
	asking, cancel := context.WithDeadline(ctx, deadline.Add(answerGrace))
	defer cancel()
	status, err := c.Status(asking)
	switch {
	case err != nil:
	case status.Replication == nil || settings.QMgr != "" && status.QMgr != settings.QMgr:
		err = fmt.Errorf("%s is another queue manager's; list this one's instances in BRIDGE_URL", c.URL())
	default:
		result, err = c.Drain(asking, "", max(time.Until(deadline), time.Millisecond))
	}
	if err != nil {
		err = fmt.Errorf("the queue manager is replicated, so only its leader can drain, and asking it failed: %w", err)
	}
	return result, err
}

func drainServer(ctx context.Context, client func() (*apiclient.Client, error), run string, deadline time.Time) (apiclient.DrainResult, error) {
	c, err := client()
	if err != nil {
		return apiclient.DrainResult{}, err
	}
	ctx, cancel := context.WithDeadline(ctx, deadline.Add(answerGrace))
	defer cancel()
	return c.Drain(ctx, run, max(time.Until(deadline), time.Millisecond))
}

// drainFolder is a server's life without its ports.
func (s *server) drainFolder(ctx context.Context) (result apiclient.DrainResult, err error) {
	var found setup
	m, err := s.open(s.settings.DataDir, s.managerOptions(&found))
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	specs, connectors, err := s.allSpecs(m, found)
	if err != nil {
		return result, err
	}
	before := drain.Tally(m)
	running, err := s.startMovers(ctx, m, nil, specs, connectors, found.scripts)
	if err != nil {
		return result, err
	}
	defer s.stopMovers(ctx, running)
	conn, err := privileged(m)
	if err != nil {
		return result, err
	}
	defer func() { _ = conn.Close() }() // it only reads
	return rest.DrainResult(running.sinks.DrainNow(ctx, m, before), conn)
}
