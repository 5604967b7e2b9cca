package rest

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/flow/replay"
	"mqbridge/mqcore/message"
)

// NewStandby returns the Handler of an instance that has no queue manager. It gives
// the status, and the console's logins. It refuses all else with what why returns.
// Of the options it needs Users and Replication.
func NewStandby(o Options, qmgr string, why func() error) *Handler {
	h := &Handler{
		users: o.Users, version: o.Version, log: cmp.Or(o.Logger, slog.Default()),
		mux: http.NewServeMux(), origins: http.NewCrossOriginProtection(), units: newUnits(time.Now), logins: newLogins(time.Now),
	}
	h.replayAudit = replay.NewAudit(h.log, time.Now)
	h.closing, h.cancel = context.WithCancel(context.Background())
	h.mount(apiRoot, []route{{method: http.MethodGet, path: "/status", handle: func(c *call) error {
		return c.sendJSON(http.StatusOK, apiclient.Status{
			QMgr: qmgr, Version: o.Version, Problem: why().Error(), Replication: o.Replication(),
			Queues: []apiclient.QueueStatus{}, Sinks: []apiclient.SinkStatus{},
		})
	}}})
	for _, name := range ibmVersions {
		h.mount(ibmRoot+name, loginRoutes())
	}
	h.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		// The answer is never 401, which would send a caller with the leader's cookie to log in here.
		cause := ErrNotLeading
		if _, err := h.authenticate(r); err == nil {
			cause = why()
		}
		writeError(w, r, notHere(cause))
	})
	return h
}

// ErrNotLeading is all that a standby tells a caller who has not logged in.
var ErrNotLeading = errors.New("this instance does not lead; call the leader, which `bridge status` names")

// ErrCutOff is why a leader is not ready.
var ErrCutOff = errors.New("the leader is not connected to NATS, so no put can be acknowledged; see that NATS is running and in reach")

func notHere(cause error) error {
	return &failure{error: message.Errorf(message.ReasonQMgrNotAvailable, "nothing was done: %w", cause), standby: true}
}
