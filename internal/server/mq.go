package server

import (
	"fmt"
	"net"
	"sync"

	"mqbridge/internal/mq/svrconn"
	"mqbridge/internal/server/auth"
	"mqbridge/mqcore"
)

// listenMQ returns nil if MQ clients are not served.
func (s *server) listenMQ() (listener *net.TCPListener, err error) {
	if s.mqAddr == nil {
		return nil, nil
	}
	if listener, err = listenTCP("BRIDGE_MQ_ADDR", s.mqAddr); err == nil {
		s.mqAddr = listener.Addr().(*net.TCPAddr)
	}
	return listener, err
}

// serveMQ takes MQ clients and senders until stop is called, which cuts them off and backs out
// their units of work. If the listener gives up before that, failed gets the error.
func (s *server) serveMQ(listener *net.TCPListener, m *mqcore.Manager, gate *auth.Gate, receivers svrconn.Receivers) (failed <-chan error, stop func()) {
	channels := svrconn.New(svrconn.Options{
		Manager: m, Gate: gate, TLS: s.tls, RequireTLS: s.clientsNeedTLS(), Receivers: receivers, Budget: s.budget, Logger: s.Logger,
	})
	failure := make(chan error, 1)
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := channels.Serve(listener); err != nil {
			failure <- fmt.Errorf("the MQ port: %w", err)
		}
	})
	return failure, func() {
		if err := channels.Close(); err != nil {
			s.Logger.Warn("closing the MQ port", "error", err)
		}
		_ = listener.Close() // in case Serve had yet to begin
		serving.Wait()
	}
}
