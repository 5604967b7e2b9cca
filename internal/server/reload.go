package server

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"

	"mqbridge/config"
	"mqbridge/internal/admin/mqsc"
	"mqbridge/internal/flow/drain"
	"mqbridge/mqcore"
)

// reload reads the sinks and users again, and applies all of them or none. A standby has
// no manager or set, and keeps the sinks for its next turn.
func (s *server) reload(ctx context.Context, m *mqcore.Manager, set *drain.Set) {
	changes, err := s.applySettings(ctx, m, set)
	if err != nil {
		s.Logger.Error("the reload is refused, and the old settings stay in force", "cause", err)
		return
	}
	warnOfArchives(s.Logger, s.settings, *s.configured.Load())
	if m == nil {
		s.Logger.Info("reloaded sinks and users, for when this standby takes over")
		return
	}
	s.Logger.Info("reloaded sinks and users", "added", changes.Added, "changed", changes.Changed, "removed", changes.Removed)
}

func (s *server) applySettings(ctx context.Context, m *mqcore.Manager, set *drain.Set) (none drain.Changes, err error) {
	next, err := s.Load()
	if err != nil {
		return none, err
	}
	// This comes first, as a script that has not run may be why a sink is refused.
	if stale := s.needRestart(next); len(stale) > 0 {
		s.Logger.Warn("these have changed, and take effect only at a restart", "settings", stale)
	}
	if err := checkArchivesSurvive(next); err != nil {
		return none, err
	}
	applyUsers, err := s.users.Stage(string(next.AdminPassword), string(next.AppPassword))
	if err != nil {
		return none, err
	}
	var changes drain.Changes
	if s.settings.File != "" { // The default sinks come from the environment, which cannot change.
		if changes, err = s.reloadSinks(ctx, m, set, next.Sinks); err != nil {
			return none, err
		}
	}
	applyUsers()
	for _, warning := range next.Warnings {
		s.Logger.Warn(warning)
	}
	return changes, nil
}

func (s *server) reloadSinks(ctx context.Context, m *mqcore.Manager, set *drain.Set, sinks []config.Sink) (drain.Changes, error) {
	if m == nil {
		s.configured.Store(&sinks)
		return drain.Changes{}, nil
	}
	specs, err := s.sinkSpecs(m, sinks)
	if err != nil {
		return drain.Changes{}, err
	}
	changes, err := set.Reconfigure(ctx, specs, func(name string) bool {
		before, after := s.sink(name), sinkNamed(sinks, name)
		before.Line = after.Line
		return reflect.DeepEqual(before, after)
	})
	if err != nil {
		return changes, s.withLine(sinks, err)
	}
	s.configured.Store(&sinks)
	if s.member != nil {
		s.member.leftOut.Store(nil)
	}
	if err := s.warnOfSetup(m, specs); err != nil {
		s.Logger.Warn("the new sinks run, but their set-up could not be looked over", "cause", err)
	}
	return changes, nil
}

// withLine puts the file and line in front of a fault in one of sinks.
func (s *server) withLine(sinks []config.Sink, err error) error {
	if fault, ok := errors.AsType[*drain.SpecError](err); ok {
		return fmt.Errorf("%s: %w", Place(s.settings.File, sinkNamed(sinks, fault.Name).Line), err)
	}
	return err
}

// needRestart names what differs from the start and is read only then. Only files can, as a process keeps its environment.
func (s *server) needRestart(next *config.Settings) (names []string) {
	if next.MQSC != "" {
		if scripts, err := mqsc.Load(next.MQSC); err != nil || !reflect.DeepEqual(scripts, s.scripts) {
			names = append(names, "the scripts in "+next.MQSC)
		}
	}
	if !reflect.DeepEqual(next.Replication, s.settings.Replication) {
		names = append(names, "replication")
	}
	for path, sum := range connectSums(next) {
		if sum != s.connectSums[path] {
			names = append(names, path)
		}
	}
	slices.Sort(names)
	return names
}

// connectSums returns a checksum for the worker's file and each connector's, by path.
func connectSums(settings *config.Settings) map[string][sha256.Size]byte {
	sums := map[string][sha256.Size]byte{}
	for _, path := range append([]string{settings.Connect.Worker}, settings.Connect.Files...) {
		// A pipe, as from a shell's <(...), has nothing more to give.
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			text, _ := os.ReadFile(path) // One that has become unreadable has changed.
			sums[path] = sha256.Sum256(text)
		}
	}
	return sums
}
