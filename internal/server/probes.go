package server

import (
	"io"
	"net/http"
	"time"

	"mqbridge/internal/metrics"
)

const probeTimeout = 10 * time.Second

// openProbes, unless the port is open already, serves /metrics, /healthz, that the
// process is alive, and /readyz, that a durable put would succeed. Neither probe looks at
// the sinks: beside an application, that would turn an outage of Kafka into an outage of
// the application. The port opens before the journal is read, so that a liveness probe
// does not end a long recovery.
func (s *server) openProbes() (err error) {
	if s.probes != nil {
		return nil
	}
	if s.probes, err = listen("BRIDGE_METRICS_ADDR", s.metricsAddr, s.Logger); err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics.Handler(metrics.Source{Version: s.Version, Serving: s.serving.Load}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		parts := s.serving.Load()
		if parts == nil {
			http.Error(w, "the queue manager is starting, stopping or being recovered", http.StatusServiceUnavailable)
		} else if err := parts.Manager.Ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		} else {
			_, _ = io.WriteString(w, "ok\n")
		}
	})
	s.probes.server.ReadTimeout, s.probes.server.WriteTimeout = probeTimeout, probeTimeout
	s.probes.serve(mux, nil)
	return nil
}
