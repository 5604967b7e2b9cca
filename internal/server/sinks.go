package server

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mqbridge/config"
	"mqbridge/internal/drain"
	"mqbridge/mqcore"
)

// sinkSpecs builds the sinks, and checks them against the queues.
func (s *server) sinkSpecs(m *mqcore.Manager) ([]drain.Spec, error) {
	specs := make([]drain.Spec, len(s.settings.Sinks))
	for i, sink := range s.settings.Sinks {
		spec := drain.Spec{Name: sink.Name, Queue: sink.Queue, DeadLetterQueue: sink.DeadLetterQueue, Filter: sink.Filter, MaxBacklog: sink.MaxBacklog}
		var err error
		if spec.Kind, spec.Sink, err = sink.Build(m); err != nil {
			return nil, fmt.Errorf("sink %s: %w", sink.Name, err)
		}
		specs[i] = spec
	}
	if s.settings.File == "" {
		return s.placeDefaultSinks(m, specs), nil
	}
	err := drain.Check(m, specs)
	if fault, ok := errors.AsType[*drain.SpecError](err); ok {
		return nil, fmt.Errorf("%s:%d: %w", s.settings.File, s.sink(fault.Name).Line, err)
	}
	return specs, err
}

// placeDefaultSinks makes do with the queues that there are. Nobody asked for
// these sinks, so they never stop a start.
func (s *server) placeDefaultSinks(m *mqcore.Manager, specs []drain.Spec) []drain.Spec {
	var err error
	for _, deadLetters := range []string{defaultDeadLetterQueue, ""} {
		for i := range specs {
			specs[i].Queue, specs[i].DeadLetterQueue = defaultStreamQueue, deadLetters
		}
		if err = drain.Check(m, specs); err == nil {
			return specs
		}
	}
	s.Logger.Warn("no sink runs, so nothing reaches Kafka or an archive; list sinks in a file and name it in BRIDGE_CONFIG",
		"cause", fmt.Sprintf("the default sinks cannot drain %s: %v", defaultStreamQueue, errors.Unwrap(err)))
	return nil
}

func (s *server) sink(name string) config.Sink {
	return s.settings.Sinks[slices.IndexFunc(s.settings.Sinks, func(sink config.Sink) bool { return sink.Name == name })]
}

// Example is a queue whose messages are copied to an archive.
type Example struct {
	Queue, ArchiveDir string
}

func (s *server) example(m *mqcore.Manager, specs []drain.Spec) *Example {
	conn, err := connect(m)
	if err != nil {
		return nil
	}
	defer func() { _ = conn.Close() }()
	queues, _ := conn.QueueStatuses() // with none, there is no example
	for _, spec := range specs {
		for _, q := range queues {
			if archive := s.sink(spec.Name).File; archive != nil && q.StreamQueue == spec.Queue && !strings.HasPrefix(q.Name, "SYSTEM.") {
				return &Example{Queue: q.Name, ArchiveDir: archive.Dir}
			}
		}
	}
	return nil
}
