// Package sinkrun lets a program that embeds a queue manager drain one of its
// queues to a sink, with the loop and the guarantees of the bridge itself.
package sinkrun

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"mqbridge/internal/flow/drain"
	"mqbridge/internal/payload/mask"
	"mqbridge/internal/support/secret"
	"mqbridge/mqcore"
	"mqbridge/sinks"
)

// Route joins a queue to a sink.
type Route struct {
	// Name identifies the sink's progress, and must stay the same from run to run.
	Name string
	// Queue is a local queue. Each route that names it gets every message.
	Queue string
	// DeadLetterQueue takes what the sink rejects. Without one the route stops there.
	DeadLetterQueue string
	Sink            sinks.Sink
	// Filter runs before the sink sees a message.
	Filter Filter
	// MaxBacklog, unless 0, is how far the sink may fall behind before it skips the oldest.
	MaxBacklog int
}

type (
	// Filter has the fields Selector, Sample, SampleBy and Mask. The zero value passes all.
	Filter = drain.Filter
	// Mask has the lists Keep, Hash and Blank, and Key or KeyFile. What it does not list is removed.
	Mask = mask.Settings
	// Secret is a string that is never printed, such as a Mask's Key.
	Secret = secret.Value
)

// Runner runs routes. It is safe for concurrent use.
type Runner struct{ set *drain.Set }

// Start runs all of a manager's routes, each in a goroutine of its own, and
// retries their outages for ever. The logger may be nil. Stop the runner before
// closing the manager, and before starting another on it.
func Start(m *mqcore.Manager, logger *slog.Logger, routes ...Route) (*Runner, error) {
	specs := make([]drain.Spec, len(routes))
	for i, r := range routes {
		specs[i] = drain.Spec{
			Name: r.Name, Queue: r.Queue, DeadLetterQueue: r.DeadLetterQueue, Kind: "custom", Sink: r.Sink,
			Filter: r.Filter, MaxBacklog: r.MaxBacklog,
		}
	}
	set, err := drain.Start(m, specs, drain.Options{Logger: cmp.Or(logger, slog.Default())})
	if err != nil {
		return nil, err
	}
	return &Runner{set}, nil
}

// Stop lets each sink settle the batch in flight and finish, until ctx ends. An
// error means only that a batch is left for the next start to settle.
func (r *Runner) Stop(ctx context.Context) error { return r.set.Stop(ctx) }

// Status is how a route fares.
type Status struct {
	// State is running, retrying, blocked, halted, paused or unconfigured.
	State string
	// Trouble says what is wrong, and is blank when all is well.
	Trouble string
	// Backlog counts the messages not yet settled.
	Backlog int
	// Filtered counts the messages that the Filter left out, and Overflowed those
	// skipped to keep within MaxBacklog.
	Filtered, Overflowed uint64
}

// Statuses reports on every route by name, and on those of earlier runs that
// were never removed.
func (r *Runner) Statuses() map[string]Status {
	statuses := map[string]Status{}
	for _, s := range r.set.Statuses() {
		statuses[s.Name] = Status{State: string(s.State), Trouble: s.Trouble, Backlog: s.Backlog, Filtered: s.Filtered, Overflowed: s.Overflowed}
	}
	return statuses
}

// Do is `bridge sink COMMAND NAME`, where the command is pause, resume, reset or
// remove. The notice says what it did, and what may repeat. The command skip is
// refused with the name of the next message, which Skip takes.
func (r *Runner) Do(ctx context.Context, command, name string) (notice string, err error) {
	skip := func(ctx context.Context, name string) (string, error) { return r.Skip(ctx, name, "") }
	apply := map[string]func(context.Context, string) (string, error){
		"pause": r.set.Pause, "resume": r.set.Resume, "skip": skip, "reset": r.set.Reset, "remove": r.set.Remove,
	}[command]
	if apply == nil {
		return "", fmt.Errorf("%q is not one of pause, resume, skip, reset and remove", command)
	}
	return apply(ctx, name)
}

// Next returns the name of the message at which a route is blocked, or of a paused one's next.
func (r *Runner) Next(ctx context.Context, name string) (message string, err error) {
	next, err := r.set.Next(ctx, name)
	return next.Name, err
}

// Skip discards the message that Next named. It is refused if that is no longer next.
func (r *Runner) Skip(ctx context.Context, name, message string) (notice string, err error) {
	return r.set.Skip(ctx, name, message, "")
}
