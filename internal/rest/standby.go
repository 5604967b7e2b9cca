package rest

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"time"

	"mqbridge/internal/apiclient"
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
		writeError(w, r, &failure{error: message.Errorf(message.ReasonQMgrNotAvailable, "nothing was done: %w", why()), standby: true})
	})
	return h
}
