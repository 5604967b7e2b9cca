package connect

import (
	"context"
	"net/http"
	"strings"

	"mqbridge/internal/kafka/connect/conf"
)

// change is a route that alters the connector that the path names, in its turn.
func (c *Connectors) change(alter func(context.Context, *http.Request, connector) (reply, error)) route {
	return func(r *http.Request) (reply, error) {
		return c.inTurn(r, func(ctx context.Context) (reply, error) {
			k, err := c.find(r.PathValue("name"))
			if err != nil {
				return reply{}, err
			}
			return alter(ctx, r, k)
		})
	}
}

func (c *Connectors) postConnector(r *http.Request) (reply, error) {
	var given struct {
		Name         string   `json:"name"`
		Config       settings `json:"config"`
		InitialState string   `json:"initial_state"`
	}
	if err := readJSON(r, &given); err != nil {
		return reply{}, err
	}
	if given.Config == nil {
		return reply{}, malformed(`it has no "config"; send {"name": …, "config": {…}}`)
	}
	s, err := newStored(strings.TrimSpace(given.Name), given.Config.over(nil), given.InitialState)
	if err != nil {
		return reply{}, err
	}
	return c.inTurn(r, func(ctx context.Context) (reply, error) { return created(r, s), c.create(ctx, s) })
}

// created lists no tasks, as Connect has made none by the time it answers.
func created(r *http.Request, s stored) reply {
	return reply{http.StatusCreated, connectorInfo{s.Name, s.Config, []taskID{}, connectorType}, locationOf(r, s.Name)}
}

func (c *Connectors) putConfig(r *http.Request) (reply, error) {
	given, err := readSettings(r)
	if err != nil {
		return reply{}, err
	}
	return c.inTurn(r, func(ctx context.Context) (reply, error) {
		if k, err := c.find(r.PathValue("name")); err == nil {
			return c.updated(ctx, k, given.over(nil))
		}
		s, err := newStored(r.PathValue("name"), given.over(nil), "")
		if err != nil {
			return reply{}, err
		}
		return created(r, s), c.create(ctx, s)
	})
}

func (c *Connectors) patchConfig(r *http.Request) (reply, error) {
	given, err := readSettings(r)
	if err != nil {
		return reply{}, err
	}
	return c.change(func(ctx context.Context, _ *http.Request, k connector) (reply, error) {
		return c.updated(ctx, k, given.over(k.Config))
	})(r)
}

// updated lists the tasks as they were, as Connect does.
func (c *Connectors) updated(ctx context.Context, k connector, config conf.Config) (reply, error) {
	s, err := newStored(k.Name, config, "")
	if err != nil {
		return reply{}, err
	}
	return reply{code: http.StatusOK, body: connectorInfo{k.Name, s.Config, k.taskIDs(), connectorType}}, c.update(ctx, k, s)
}

func (c *Connectors) deleteConnector(ctx context.Context, _ *http.Request, k connector) (reply, error) {
	return reply{code: http.StatusNoContent}, c.remove(ctx, k)
}

func (c *Connectors) putState(target state, code int) route {
	return c.change(func(ctx context.Context, _ *http.Request, k connector) (reply, error) {
		return reply{code: code}, c.moveTo(ctx, k, target)
	})
}

// postRestart restarts the one loop if it is asked to restart any part of the connector.
func (c *Connectors) postRestart(ctx context.Context, r *http.Request, k connector) (reply, error) {
	includeTasks, onlyFailed := flag(r, "includeTasks"), flag(r, "onlyFailed")
	if !includeTasks && !onlyFailed {
		return reply{code: http.StatusNoContent}, c.restart(ctx, k)
	}
	status, due := c.status(k), false
	mark := func(part *condition) {
		if !onlyFailed || part.State == failed {
			part.State, due = restarting, true
		}
	}
	mark(&status.Connector)
	for i := range status.Tasks {
		if includeTasks {
			mark(&status.Tasks[i].condition)
		}
	}
	accepted := reply{code: http.StatusAccepted, body: status}
	if !due {
		return accepted, nil
	}
	return accepted, c.restart(ctx, k)
}

func (c *Connectors) postTaskRestart(ctx context.Context, r *http.Request, k connector) (reply, error) {
	if _, exists := taskOf(r, k); !exists {
		return reply{}, notFound("Unknown task: %s-%s", k.Name, r.PathValue("task"))
	}
	return reply{code: http.StatusNoContent}, c.restart(ctx, k)
}

// resetTopics accepts a connector that does not exist too, as Connect does.
func (c *Connectors) resetTopics(r *http.Request) (reply, error) {
	return c.inTurn(r, func(context.Context) (_ reply, err error) {
		if k, missing := c.find(r.PathValue("name")); missing == nil {
			k.TopicsResetAt = c.sinkStatus(k).Delivered
			err = c.save(k)
		}
		return reply{code: http.StatusAccepted}, err
	})
}

func (c *Connectors) changeOffsets(r *http.Request) (reply, error) {
	if _, err := c.find(r.PathValue("name")); err != nil {
		return reply{}, err
	}
	return reply{}, badRequest("a connector has no offsets to change, as its place is the head of its queue; " +
		"use `bridge sink skip` to pass a message, or `bridge replay` to send some again")
}
