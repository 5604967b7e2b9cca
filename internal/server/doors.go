package server

import (
	"errors"
	"net/http"
	"sync/atomic"

	"mqbridge/internal/api/console"
	"mqbridge/internal/api/rest"
	"mqbridge/internal/kafka/connect"
)

// doors are the HTTP port and the Connect API's. On one machine they last as
// long as a queue manager. A member's stay open as it changes role, and what
// answers behind them is swapped.
type doors struct {
	server *server
	// connect is nil if the Connect API is not served.
	api, connect *port
	behind       atomic.Pointer[handlers]
}

type handlers struct{ api, connect http.Handler }

// openDoors takes the addresses. Requests wait until the first call of answerWith.
func (s *server) openDoors() (d *doors, err error) {
	d = &doors{server: s}
	if d.api, err = listen("BRIDGE_HTTP_ADDR", s.httpAddr, portLimits{s.budget.Connections(), rest.MaxHeaderBytes}, s.Logger); err != nil {
		return nil, err
	}
	s.httpAddr = d.api.addr() // port 0 must stay the same port after a recovery
	if s.connectAddr != nil {
		if d.connect, err = listen("BRIDGE_CONNECT_ADDR", s.connectAddr, controlLimits, s.Logger); err != nil {
			_ = d.api.listener.Close()
			return nil, err
		}
		s.connectAddr = d.connect.addr()
	}
	return d, nil
}

func (d *doors) answerWith(h handlers) {
	if d.behind.Swap(&h) != nil {
		return
	}
	d.api.serve(console.Handler(http.HandlerFunc(d.serveAPI)), rest.Unavailable, d.server.httpTLS())
	if d.connect != nil {
		connectAPI := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { d.behind.Load().connect.ServeHTTP(w, r) })
		d.connect.serve(connectAPI, connect.Unavailable, d.server.httpTLS())
	}
}

func (d *doors) serveAPI(w http.ResponseWriter, r *http.Request) {
	// A handler that closes interrupts reads with a deadline, at which net/http ends the
	// context of the whole connection. Every later request on it would fail.
	if r.Context().Err() != nil {
		w.Header().Set("Connection", "close")
		rest.Unavailable(w, r, errors.New("nothing was done, as this connection dates from before a change of role; try again"))
		return
	}
	d.behind.Load().api.ServeHTTP(w, r)
}

// connectFailed is d.connect.failed, or else a channel that never yields.
func (d *doors) connectFailed() <-chan error {
	if d.connect == nil {
		return nil
	}
	return d.connect.failed
}

// close gives the two ports one requestGrace. It may be called again.
func (d *doors) close(closeHandler func()) {
	d.api.close(func() {
		closeHandler()
		if d.connect != nil {
			d.connect.close(func() {})
		}
	})
}
