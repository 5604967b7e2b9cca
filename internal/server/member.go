package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"mqbridge/config"
	"mqbridge/internal/admin/mqsc"
	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/api/rest"
	"mqbridge/internal/kafka/connect"
	"mqbridge/internal/storage/jetstream"
	"mqbridge/internal/storage/journal"
	"mqbridge/mqcore"
)

const (
	// handOverGrace takes the place of sinkGrace while a standby waits, as no client
	// is served meanwhile, and the next leader settles what is left in doubt.
	handOverGrace = 2 * time.Second

	// A new member says that it stands by once it hears a leader, or after greetAfter.
	// Until then it may yet turn out to be the leader itself.
	greetAfter = 6 * time.Second
	statusPoll = 100 * time.Millisecond

	// reconnectGrace is ample for moving from a lost NATS server to another.
	reconnectGrace = 5 * time.Second
)

// errDeposed ends a turn as the leader that the cluster took away.
var errDeposed = errors.New("this instance no longer leads")

// member is what a replicated server keeps from one turn as the leader to the next.
type member struct {
	*jetstream.Member
	doors   *doors
	standby handlers
	// joined is about when the scripts and connectors' files were read.
	joined time.Time
	// leftOut says which sinks this turn goes without, and why.
	leftOut atomic.Pointer[[]string]
}

func memberOptions(settings *config.Settings, o Options) jetstream.Options {
	r := settings.Replication
	return jetstream.Options{
		URL: string(r.URL), QMgr: settings.QMgr, Dir: settings.DataDir, Instance: r.Instance,
		CredsFile: r.CredsFile, TLS: r.TLS, Replicas: r.Replicas, Logger: o.Logger, Timing: o.timing,
	}
}

// runMember stands by and leads in turn, until ctx ends.
func (s *server) runMember(ctx context.Context) (err error) {
	if err := s.checkScripts(); err != nil {
		return err
	}
	joined, err := jetstream.Join(ctx, memberOptions(s.settings, s.Options))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, joined.Close()) }()
	s.member = &member{Member: joined, joined: time.Now()}
	if err := errors.Join(s.openProbes(), s.tryMQPort()); err != nil {
		return err
	}
	if s.member.doors, err = s.openDoors(); err != nil {
		return err
	}
	api := rest.NewStandby(rest.Options{Users: s.users, Version: s.Version, Logger: s.Logger, Replication: s.replication}, s.settings.QMgr, s.whyNotLeading)
	defer s.member.doors.close(func() { _ = api.Close() })
	s.member.standby = handlers{api, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "1")
		connect.Unavailable(w, r, fmt.Errorf("nothing was done: %w", rest.ErrNotLeading))
	})}
	s.member.doors.answerWith(s.member.standby)
	s.inCluster.Store(true)
	warnOfArchives(s.Logger, s.settings, s.settings.Sinks)

	return s.keepRunning(ctx, func() error {
		for {
			log, err := s.standBy(ctx)
			if log == nil {
				return err
			}
			if err = s.lead(ctx, log); !errors.Is(err, errDeposed) {
				return err
			}
			s.Logger.Warn("back to standing by", "cause", err)
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(recoveryPause):
			}
		}
	})
}

// checkScripts finds now what it can of the faults that would spoil a failover.
func (s *server) checkScripts() error {
	var faults []error
	for _, problem := range mqsc.Check(s.scripts) {
		if problem.Fatal {
			faults = append(faults, problem)
		}
	}
	return errors.Join(faults...)
}

// tryMQPort finds a conflict at the start. The port is then closed until a failover,
// because a refused connection sends every MQ client on to its next address at once.
func (s *server) tryMQPort() error {
	listener, err := s.listenMQ()
	if listener == nil {
		return err
	}
	return listener.Close()
}

// fatal marks an error after which keepRunning does not try again.
type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

// standBy follows the leader until this instance has taken over. It returns no log if ctx ends first.
func (s *server) standBy(ctx context.Context) (journal.Log, error) {
	following, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var log journal.Log
	done := make(chan error)
	go func() {
		var err error
		log, err = s.member.Lead(following)
		done <- err
	}()
	greeting := time.NewTicker(statusPoll)
	defer greeting.Stop()
	for {
		select {
		case <-s.Reload:
			s.reload(ctx, nil, nil)
		case <-greeting.C:
			status := s.member.Status()
			if status.Role == jetstream.Standby && (status.Leader != "" || time.Since(s.member.joined) > greetAfter) {
				greeting.Stop()
				s.announceStandby()
			}
		case err := <-s.member.doors.api.failed:
			stop(err)
		case err := <-s.member.doors.connectFailed():
			stop(err)
		case err := <-done:
			if err == nil && following.Err() == nil {
				return log, nil
			}
			if err == nil {
				_ = log.Close() // It hands over, and if it cannot, the lease runs out.
			}
			if ctx.Err() != nil {
				s.Logger.Info("stopping")
				return nil, nil
			}
			return nil, fatal{cmp.Or(context.Cause(following), err)}
		}
	}
}

func (s *server) announceStandby() {
	status := s.replication()
	s.Logger.Info("standing by", "qmgr", s.settings.QMgr, "version", s.Version, "instance", status.Instance, "leader", status.Leader,
		"http", s.httpAddr.String(), "metrics", s.probes.addr().String(), "data", s.settings.DataDir)
	s.greet(func() Info { return s.info(s.settings.QMgr) })
}

// turn notes whether the cluster took a log away before it was closed.
type turn struct {
	journal.Replicated
	lost error
}

func (t *turn) Close() error {
	select {
	case <-t.Lost():
		t.lost = t.Confirm()
		return t.Replicated.Close()
	default:
		t.lost = t.Replicated.Close()
		return t.lost
	}
}

// lead is one turn as the leader. Whatever fails because the log was lost is errDeposed.
func (s *server) lead(ctx context.Context, log journal.Log) error {
	t := &turn{Replicated: log.(journal.Replicated)}
	defer s.member.leftOut.Store(nil)
	err := s.runManager(ctx, func(o mqcore.Options) (*mqcore.Manager, error) { return mqcore.OpenLog(t, o) })
	if err != nil && errors.Is(t.lost, journal.ErrFailed) && !errors.Is(err, journal.ErrDamaged) {
		return fmt.Errorf("%w: %w", errDeposed, t.lost)
	}
	return err
}

// inTouch waits a little for a leader that has lost its connection to NATS.
func (s *server) inTouch(ctx context.Context) error {
	if s.member == nil {
		return nil
	}
	for began := time.Now(); !s.member.Status().Connected; {
		if time.Since(began) > reconnectGrace {
			return rest.ErrCutOff
		}
		select {
		case <-ctx.Done():
			return rest.ErrCutOff
		case <-time.After(statusPoll):
		}
	}
	return nil
}

// memberStatus returns nil on one machine, and until a member has joined.
func (s *server) memberStatus() *jetstream.Status {
	if !s.inCluster.Load() {
		return nil
	}
	status := s.member.Status()
	if leftOut := s.member.leftOut.Load(); leftOut != nil {
		status.Warnings = slices.Concat(status.Warnings, *leftOut)
	}
	return &status
}

// replication is memberStatus for the API.
func (s *server) replication() *apiclient.Replication {
	status := s.memberStatus()
	if status == nil {
		return nil
	}
	r := &apiclient.Replication{
		Role: string(status.Role), Instance: status.Instance, Leader: status.Leader, Epoch: status.Epoch,
		LagRecords: status.LagRecords, LagBytes: status.LagBytes, Connected: status.Connected, Trouble: status.Trouble,
		Warnings: status.Warnings, Takeovers: status.Takeovers, Stream: status.Stream, StreamBytes: status.StreamBytes,
	}
	for _, standby := range status.Standbys {
		r.Standbys = append(r.Standbys, apiclient.Standby(standby))
	}
	return r
}

// whyNotLeading is what a member tells callers while it has no queue manager.
func (s *server) whyNotLeading() error {
	status := s.member.Status()
	who := fmt.Sprintf("instance %s of queue manager %s", status.Instance, s.settings.QMgr)
	switch {
	case status.Role == jetstream.Leader:
		return fmt.Errorf("%s is taking over, or handing over; try again in a few seconds", who)
	case status.Leader != "":
		return fmt.Errorf("%s is a standby, and %s leads; call that one, or list both in BRIDGE_URL", who, status.Leader)
	case !status.Connected:
		return fmt.Errorf("%s is a standby: %s; it carries on by itself once NATS answers at BRIDGE_NATS_URL", who, status.Trouble)
	case status.Trouble != "":
		return fmt.Errorf("%s is a standby, and knows of no leader: %s", who, status.Trouble)
	}
	return fmt.Errorf("%s is a standby, and hears no leader; try again in a few seconds, when one has taken over", who)
}
