package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

const headerTimeout = 10 * time.Second

// port is a listener and its HTTP server.
type port struct {
	listener  *net.TCPListener
	server    *http.Server
	admission *admission
	serving   sync.WaitGroup
	// failed gets the error if the listener gives up unasked.
	failed chan error
}

func listenTCP(setting string, addr *net.TCPAddr) (*net.TCPListener, error) {
	listener, err := net.ListenTCP("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("%w; free that address, or choose another with %s", err, setting)
	}
	return listener, nil
}

func listen(setting string, addr *net.TCPAddr, limits portLimits, log *slog.Logger) (*port, error) {
	listener, err := listenTCP(setting, addr)
	if err != nil {
		return nil, err
	}
	admission := newAdmission(setting, limits.connections, log)
	// Handlers set their own deadlines for bodies, as a get may wait for minutes.
	return &port{listener: listener, admission: admission, failed: make(chan error, 1), server: &http.Server{
		ReadHeaderTimeout: headerTimeout,
		MaxHeaderBytes:    limits.headerBytes,
		ConnContext:       admission.arrive,
		ConnState:         admission.change,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}}, nil
}

func (p *port) addr() *net.TCPAddr { return p.listener.Addr().(*net.TCPAddr) }

// serve takes requests, over TLS unless secure is nil.
func (p *port) serve(handler http.Handler, refuse refuser, secure *tls.Config) {
	var listener net.Listener = p.listener
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	p.server.Handler = p.admission.guard(handler, refuse)
	p.serving.Go(func() {
		if err := p.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			p.failed <- err
		}
	})
}

// close stops taking requests, and cuts off those that outlast requestGrace.
// closeHandler runs meanwhile, to end the requests that are only waiting.
func (p *port) close(closeHandler func()) {
	p.serving.Go(closeHandler)
	ctx, cancel := context.WithTimeout(context.Background(), requestGrace)
	defer cancel()
	if err := p.server.Shutdown(ctx); err != nil {
		_ = p.server.Close()
	}
	_ = p.listener.Close() // in case it was never served
	p.serving.Wait()
}
