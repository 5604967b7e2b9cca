package server

import (
	"io"
	"net/http"
	"time"
)

const probeTimeout = 10 * time.Second

// serveProbes serves /healthz, that the process is alive, and /readyz, that a
// durable put would succeed. Neither looks at the sinks: beside an application,
// that would turn an outage of Kafka into an outage of the application.
func (s *server) serveProbes() {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		m := s.serving.Load()
		if m == nil {
			http.Error(w, "the queue manager is starting, stopping or being recovered", http.StatusServiceUnavailable)
		} else if err := m.Ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		} else {
			_, _ = io.WriteString(w, "ok\n")
		}
	})
	s.probes.server.ReadTimeout, s.probes.server.WriteTimeout = probeTimeout, probeTimeout
	s.probes.serve(mux, nil)
}
