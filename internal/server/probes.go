package server

import (
	"errors"
	"io"
	"net/http"
	"time"

	"mqbridge/internal/api/rest"
	"mqbridge/internal/server/metrics"
)

const (
	probeTimeout = 10 * time.Second
	notServing   = "the queue manager is starting, stopping or being recovered"
)

// openProbes, unless the port is open already, serves /metrics, /healthz, that the
// process is alive, /startupz, that clients can connect, and /readyz, that a durable put
// would succeed. No probe looks at the sinks: beside an application, that would turn an
// outage of Kafka into an outage of the application. The port opens before the journal
// is read, so that a liveness probe does not end a long recovery.
func (s *server) openProbes() (err error) {
	if s.probes != nil {
		return nil
	}
	if s.probes, err = listen("BRIDGE_METRICS_ADDR", s.metricsAddr, controlLimits, s.Logger); err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics.Handler(metrics.Source{Version: s.Version, Serving: s.serving.Load, Replication: s.memberStatus, QMgr: s.settings.QMgr}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	// This passes on a full disk, as the application that waits for it may be the consumer that frees space.
	// It passes on a standby, which would otherwise be ended for never starting.
	mux.HandleFunc("GET /startupz", func(w http.ResponseWriter, _ *http.Request) {
		if s.serving.Load() == nil && !s.inCluster.Load() {
			http.Error(w, notServing, http.StatusServiceUnavailable)
		} else {
			_, _ = io.WriteString(w, "ok\n")
		}
	})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := s.ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		} else {
			_, _ = io.WriteString(w, "ok\n")
		}
	})
	s.probes.server.ReadTimeout, s.probes.server.WriteTimeout = probeTimeout, probeTimeout
	s.probes.serve(mux, refuseInText, nil)
	return nil
}

func (s *server) ready() error {
	parts, status := s.serving.Load(), s.memberStatus()
	switch {
	case parts == nil && status == nil:
		return errors.New(notServing)
	case parts == nil:
		return s.whyNotLeading()
	case status != nil && !status.Connected:
		return rest.ErrCutOff
	}
	return parts.Manager.Ready()
}
