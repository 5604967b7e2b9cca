package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mqbridge/config"
	"mqbridge/internal/flow/drain"
	"mqbridge/internal/kafka/connect"
	"mqbridge/mqcore"
)

// allSpecs returns the specs of the configured sinks, and then of the connectors.
func (s *server) allSpecs(m *mqcore.Manager, found setup) ([]drain.Spec, *connect.Connectors, error) {
	specs, err := s.sinkSpecs(m, *s.configured.Load())
	if found.takeover {
		specs, err = s.withoutMisfits(m, specs, err)
	}
	if err != nil {
		return nil, nil, err
	}
	connectors, err := s.openConnectors(m, found.declarations)
	if err != nil {
		return nil, nil, err
	}
	specs = append(specs, connectors.Specs()...)
	// A connector that is paused or has failed has no spec yet, but it has its claim or its remote account.
	if len(specs) == 0 && len(drain.Tally(m)) == 0 && s.connectAddr == nil && s.settings.File == "" {
		s.Logger.Warn("no sink runs, so nothing reaches Kafka or an archive; list sinks in a file and name it in BRIDGE_CONFIG",
			"cause", "the default sinks need the local queue "+defaultStreamQueue)
	}
	return specs, connectors, nil
}

func (s *server) startSinks(ctx context.Context, m *mqcore.Manager, specs []drain.Spec, connectors *connect.Connectors) (*drain.Set, error) {
	set, err := drain.Start(m, specs, drain.Options{Logger: s.Logger})
	if err != nil {
		return nil, err
	}
	// A stop that comes meanwhile is not a failure to start.
	if err := connectors.Attach(context.WithoutCancel(ctx), set); err != nil {
		s.stopSinks(ctx, set)
		return nil, err
	}
	return set, nil
}

func (s *server) stopSinks(ctx context.Context, set *drain.Set) {
	grace := sinkGrace
	if status := s.memberStatus(); status != nil && len(status.Standbys) > 0 {
		grace = handOverGrace
	}
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	if err := set.Stop(ctx); err != nil {
		s.Logger.Warn("messages stay queued", "cause", err)
	}
}

// cutOffWhenDeposed interrupts a leader's sinks the moment that its queue manager stops,
// ahead of all that an orderly stop waits for: another leader may be running them by then.
func cutOffWhenDeposed(m *mqcore.Manager, set *drain.Set) (deposed context.Context, endWatch func()) {
	if !m.Replicated() {
		return context.Background(), func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() {
		select {
		case <-ctx.Done():
		case <-m.Done():
			cancel()
			_ = set.Stop(ctx) // What it leaves in doubt is the next leader's to settle.
		}
	})
	return ctx, func() {
		cancel()
		watching.Wait()
	}
}

// withoutMisfits takes what sinkSpecs returned, and leaves out the sinks that the queues refuse.
// Those may have changed since this instance started, and no sink is worth a failed
// failover. One that has run before keeps its place, and its messages wait.
func (s *server) withoutMisfits(m *mqcore.Manager, specs []drain.Spec, err error) ([]drain.Spec, error) {
	var notes []string
	for {
		fault, ok := errors.AsType[*drain.SpecError](err)
		if !ok {
			break
		}
		i := slices.IndexFunc(specs, func(spec drain.Spec) bool { return spec.Name == fault.Name })
		if i < 0 {
			break
		}
		note := fmt.Sprintf("a sink does not run on this leader until it is mended and SIGHUP is sent: %v", err)
		s.Logger.Error(note)
		notes, specs = append(notes, note), slices.Delete(specs, i, i+1)
		err = s.withLine(*s.configured.Load(), drain.Check(m, specs))
	}
	s.member.leftOut.Store(&notes)
	return specs, err
}

// sinkSpecs builds the configured sinks, and checks them against the queues.
func (s *server) sinkSpecs(m *mqcore.Manager, sinks []config.Sink) ([]drain.Spec, error) {
	specs := make([]drain.Spec, len(sinks))
	for i, sink := range sinks {
		spec := drain.Spec{Name: sink.Name, Queue: sink.Queue, DeadLetterQueue: sink.DeadLetterQueue, Filter: sink.Filter, MaxBacklog: sink.MaxBacklog}
		err := s.checkRemoteTarget(sink)
		if err == nil {
			spec.From, err = s.remoteInput(sink)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: sink %s: %w", s.settings.File, sink.Line, sink.Name, err)
		}
		if sink.File != nil && sink.From == nil {
			sink.File = new(sink.File.ForJournal(s.settings.DataDir))
		}
		if spec.Kind, spec.Sink, err = sink.Build(m); err != nil {
			return nil, fmt.Errorf("sink %s: %w", sink.Name, err)
		}
		specs[i] = spec
	}
	if s.settings.File == "" {
		return placeDefaultSinks(m, specs), nil
	}
	for _, spec := range specs {
		if spec.From == nil {
			m.ExpectSink(spec.Name, spec.Queue) // It has no claim yet, and a failover may leave it out.
		}
	}
	return specs, s.withLine(sinks, drain.Check(m, specs))
}

// placeDefaultSinks makes do with the queues that there are. Nobody asked for
// these sinks, so they never stop a start.
func placeDefaultSinks(m *mqcore.Manager, specs []drain.Spec) []drain.Spec {
	for _, deadLetters := range []string{defaultDeadLetterQueue, ""} {
		for i := range specs {
			specs[i].Queue, specs[i].DeadLetterQueue = defaultStreamQueue, deadLetters
		}
		if drain.Check(m, specs) == nil {
			return specs
		}
	}
	return nil
}

// sink returns the settings of a configured sink, and none for a connector's.
func (s *server) sink(name string) config.Sink { return sinkNamed(*s.configured.Load(), name) }

func sinkNamed(sinks []config.Sink, name string) config.Sink {
	for _, sink := range sinks {
		if sink.Name == name {
			return sink
		}
	}
	return config.Sink{}
}

// Example is a queue whose messages are copied to an archive.
type Example struct {
	Queue, ArchiveDir string
}

func (s *server) example(m *mqcore.Manager, specs []drain.Spec) *Example {
	conn, err := privileged(m)
	if err != nil {
		return nil
	}
	defer func() { _ = conn.Close() }()
	queues, _ := conn.QueueStatuses() // with none, there is no example
	for _, spec := range specs {
		for _, q := range queues {
			if archive := s.sink(spec.Name).File; archive != nil && spec.From == nil && q.StreamQueue == spec.Queue && !strings.HasPrefix(q.Name, "SYSTEM.") {
				return &Example{Queue: q.Name, ArchiveDir: archive.Dir}
			}
		}
	}
	return nil
}
