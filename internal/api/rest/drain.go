package rest

import (
	"context"
	"net/http"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/flow/drain"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

const defaultDrainTimeout = 10 * time.Minute

func drainNow(c *call) (err error) {
	if !c.h.users.Administers(c.user) {
		return message.Errorf(message.ReasonNotAuthorized, "user %q may not drain sinks; use an administrator's account", c.user)
	}
	if c.query.Has("run") && c.query.Get("run") != c.h.manager.RunID() {
		return refuse(http.StatusConflict, "this is not the server of that data folder; set BRIDGE_URL to the one that is")
	}
	if c.h.sinks == nil {
		return refuse(http.StatusNotFound, "this server runs no sinks")
	}
	timeout := defaultDrainTimeout
	if text := c.query.Get("timeout"); text != "" {
		if timeout, err = time.ParseDuration(text); err != nil || timeout <= 0 || timeout > apiclient.MaxWait {
			return badRequest("timeout is %.40q; use a time with its unit, such as 30s or 10m, up to %v", text, apiclient.MaxWait)
		}
	}
	ctx, cancel := context.WithTimeout(c.ctx(), timeout)
	defer cancel()
	outcomes := c.h.sinks.DrainNow(ctx, c.h.manager, drain.Tally(c.h.manager))
	if err := c.ctx().Err(); err != nil {
		return err
	}
	result, err := DrainResult(outcomes, c.conn)
	if err != nil {
		return err
	}
	return c.sendJSON(http.StatusOK, result)
}

// DrainResult is the API's account of a drain, which one without a server gives too.
func DrainResult(outcomes []drain.Outcome, conn *mqcore.Conn) (apiclient.DrainResult, error) {
	lost, err := unacknowledged(conn)
	if err != nil {
		return apiclient.DrainResult{}, err
	}
	result := apiclient.DrainResult{Drained: len(outcomes) > 0 && len(lost) == 0, Sinks: []apiclient.DrainedSink{}, LostCopies: lost}
	for _, o := range outcomes {
		sink := apiclient.DrainedSink{Name: o.Name, Delivered: o.Delivered, DeadLettered: o.DeadLettered, Filtered: o.Filtered}
		if o.Err != nil {
			result.Drained, sink.Problem = false, o.Err.Error()
		}
		result.Sinks = append(result.Sinks, sink)
	}
	return result, nil
}
