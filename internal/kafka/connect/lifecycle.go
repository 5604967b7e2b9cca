package connect

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"mqbridge/internal/flow/drain"
)

// The functions of this file need the turn.

// launch gives the Set a sink that has no working forerunner, or leaves its connector FAILED.
func (c *Connectors) launch(ctx context.Context, k connector) error {
	if k.fault == nil {
		c.logWarnings(k)
		k.refused = c.put(ctx, k)
	}
	if err := cmp.Or(k.fault, k.refused); err != nil {
		c.o.Logger.Error("a connector has failed; its messages stay queued", "connector", k.Name, "cause", k.conceal(err.Error()))
		c.show(k)
		return nil
	}
	return c.confirm(k)
}

// put gives the Set the connector's sink, in the connector's state.
func (c *Connectors) put(ctx context.Context, k connector) error {
	if err := c.checkCutOver(k); err != nil {
		return err
	}
	if err := c.sinks().Put(ctx, k.spec, k.State != running); err != nil {
		return err
	}
	if k.State == stopped {
		c.release(ctx, k)
	}
	return nil
}

// release lets applications get from a stopped connector's queue, as they can under
// Connect. With a batch in doubt the sink stays merely paused.
func (c *Connectors) release(ctx context.Context, k connector) {
	if err := c.sinks().Release(ctx, k.spec.Name); err != nil {
		c.o.Logger.Warn("a stopped connector still holds its queue; stop it again when Kafka is reachable",
			"connector", k.Name, "cause", k.conceal(err.Error()))
	}
}

// confirm records that the sink is as k says.
func (c *Connectors) confirm(k connector) error {
	k.live, k.Pending, k.refused = true, false, nil
	return c.save(k)
}

// create adds a connector. As under Connect, one whose queue is missing is created, and fails.
func (c *Connectors) create(ctx context.Context, s stored) error {
	k := c.prepare(s)
	if k.fault != nil {
		return k.fault
	}
	if _, err := c.find(s.Name); err == nil {
		return refuse(http.StatusConflict, "Connector %s already exists", s.Name)
	}
	return c.replace(ctx, connector{}, k)
}

// update replaces a connector's config.
func (c *Connectors) update(ctx context.Context, old connector, s stored) error {
	s.succeed(old.stored)
	next := c.prepare(s)
	if next.fault != nil {
		return next.fault
	}
	if old.live {
		c.logWarnings(next) // Otherwise launch does.
	}
	return c.replace(ctx, old, next)
}

// replace puts next in the place of old. A sink that works is never given up for
// one that does not: it would lose its place in the queue, or a batch in doubt.
func (c *Connectors) replace(ctx context.Context, old, next connector) error {
	next.Pending = true
	if err := c.write(next); err != nil {
		return err
	}
	if !old.live {
		return c.launch(ctx, next)
	}
	refused := c.put(ctx, next)
	if refused == nil {
		return c.confirm(next)
	}
	if err := c.write(old); err != nil {
		return err
	}
	code := http.StatusBadRequest
	if errors.Is(refused, drain.ErrInDoubt) || errors.Is(refused, drain.ErrWrongState) || errors.Is(refused, errStateQueue) {
		code = http.StatusConflict
	}
	return refuse(code, "Connector %s is unchanged: %s", old.Name, old.conceal(next.conceal(refused.Error())))
}

// moveTo pauses, stops or resumes a connector.
func (c *Connectors) moveTo(ctx context.Context, k connector, target state) error {
	next := k
	next.State, next.PausedTasks = target, len(k.taskIDs())
	switch {
	case !k.live:
		return c.replace(ctx, k, c.prepare(next.stored))
	case target == running && k.State == running && c.sinkStatus(k).State != drain.Paused:
		return nil // A resume is no restart.
	}
	return c.replace(ctx, k, next)
}

// restart resolves the config afresh, which picks up new secrets, and opens the sink again.
func (c *Connectors) restart(ctx context.Context, k connector) error {
	next := c.prepare(k.stored)
	switch sink := c.sinkStatus(k); {
	case k.live && next.fault != nil:
		return badRequest("Connector %s is unchanged: %s", k.Name, next.fault)
	case sink.State == drain.Paused && k.State == running:
		return nil // `bridge sink pause` lasts until a resume.
	}
	return c.replace(ctx, k, next)
}

// remove deletes a connector. Its messages stay queued. If Kafka cannot say what became
// of a batch, the sink outlives it, for a new connector of the same name to settle.
func (c *Connectors) remove(ctx context.Context, k connector) error {
	// The config goes first: one that outlived its sink in a crash would start afresh, and could repeat messages.
	if err := c.erase(k.Name); err != nil {
		return err
	}
	switch err := c.sinks().Retire(ctx, SinkName(k.Name)); {
	case errors.Is(err, drain.ErrInDoubt):
		c.o.Logger.Warn("a deleted connector was halted or had a batch in doubt, so its sink is kept; create the connector again to settle it",
			"connector", k.Name, "sink", SinkName(k.Name))
	case errors.Is(err, drain.ErrUnknownSink), errors.Is(err, drain.ErrWrongState) && !k.live:
		// It has no sink, or a sink of the configuration file has that name.
	case err != nil:
		return errors.Join(errors.New(k.conceal(err.Error())), c.write(k))
	}
	c.hide(k.Name)
	return nil
}
