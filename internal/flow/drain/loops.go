package drain

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mqbridge/mqcore"
	"mqbridge/sinks"
)

// forwarder is a sink that puts to a queue of the manager that it drains.
type forwarder interface {
	sinks.Sink
	sinks.Forwarder
}

// guardForwarders returns a *SpecError for a sink whose target queue is missing or
// leads back to the queue that it drains. Objects can be altered later, so the
// specs that it returns look again before each batch.
func guardForwarders(m *mqcore.Manager, specs []Spec) ([]Spec, error) {
	// To onwardFrom, a target is one more queue that a sink's messages may go to.
	routes := slices.Clone(specs)
	for _, spec := range specs {
		if f, ok := spec.Sink.(forwarder); ok {
			routes = append(routes, Spec{Queue: spec.place(), DeadLetterQueue: f.TargetQueue()})
		}
	}
	guarded := slices.Clone(specs)
	for i, spec := range specs {
		if f, ok := spec.Sink.(forwarder); ok {
			g := &guardedForwarder{f, m, spec.place(), routes}
			if err := g.check(); err != nil {
				return nil, &SpecError{spec.Name, err}
			}
			guarded[i].Sink = g
		}
	}
	return guarded, nil
}

type guardedForwarder struct {
	forwarder
	manager *mqcore.Manager
	queue   string
	routes  []Spec
}

func (g *guardedForwarder) Deliver(ctx context.Context, batch sinks.Batch) (sinks.Receipt, error) {
	if err := g.check(); err != nil {
		return sinks.Receipt{}, err
	}
	return g.forwarder.Deliver(ctx, batch)
}

func (g *guardedForwarder) check() error {
	conn, err := connect(g.manager)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }() // it only reads
	target := g.TargetQueue()
	if _, err := ReachOf(g.manager, conn, target); err != nil {
		return fmt.Errorf("toQueue: %w", withDefineHint(err, target))
	}
	seen := map[string]bool{"": true}
	for paths := [][]string{{g.queue, target}}; len(paths) > 0; paths = paths[1:] {
		path := paths[0]
		switch queue := path[len(path)-1]; {
		case queue == g.queue:
			return fmt.Errorf("its copies would come back to it (%s); choose another toQueue, or break that route", strings.Join(path, " to "))
		case !seen[queue]:
			seen[queue] = true
			for _, next := range onwardFrom(g.manager, conn, queue, g.routes) {
				paths = append(paths, append(slices.Clip(path), next))
			}
		}
	}
	return nil
}
