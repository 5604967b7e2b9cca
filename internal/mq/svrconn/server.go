// Package svrconn is the server end of IBM MQ's client channel. It translates the
// calls of IBM's clients into those of mqcore, and holds no queue rule.
//
// A socket has one goroutine that reads it, and one for each of its conversations.
// A conversation is one MQI connection: it owns an mqcore.Conn, and so a unit of work.
package svrconn

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/internal/server/auth"
	"mqbridge/internal/server/budget"
	"mqbridge/mqcore"
)

const (
	// maxPreLogin bounds the connections that have yet to log in, as the budget
	// bounds them all. Past either, a new one is closed at once.
	maxPreLogin = 2048
	// Before its login a client may send segments of preLoginSegmentBytes, in preLoginConversations, for loginTimeout.
	preLoginSegmentBytes  = 4 << 10
	preLoginConversations = 10
	loginTimeout          = 20 * time.Second

	// writeTimeout is how long a client may leave one write unread.
	writeTimeout = 2 * time.Minute
	acceptPause  = 100 * time.Millisecond
)

// Options are what a Server needs.
type Options struct {
	Manager *mqcore.Manager
	Gate    *auth.Gate
	// TLS is offered to clients that start with it. With nil they are refused.
	TLS *tls.Config
	// RequireTLS refuses the first offer of a client on a plain socket, so that it sends no
	// password. Senders have none, and follow their channel's SSLCIPH alone.
	RequireTLS bool
	Logger     *slog.Logger
	// Receivers takes the sockets of sender channels. With nil they are refused.
	Receivers Receivers
	// Budget is shared with the other ways in. It may be nil.
	Budget *budget.Budget

	// loginTimeout lets tests shorten the constant.
	loginTimeout time.Duration
}

// Receivers is the receiving end of message channels.
type Receivers interface {
	// Receive answers a sender's offer, and serves it until it or ctx ends. What follows the offer
	// is read from in. It calls admitted once the sender has been accepted.
	Receive(ctx context.Context, conn net.Conn, in *bufio.Reader, peer auth.Peer, offer mqwire.InitialData, admitted func()) error
}

// Server serves MQ clients.
type Server struct {
	Options
	ctx     context.Context
	stop    context.CancelFunc
	sockets chan struct{}
	// preLogin counts the sockets that have not logged in.
	preLogin *budget.Seats
	// complaints spaces the log lines that peers can cause.
	complaints rate.Sometimes
	refusals   refusalLog

	// byID holds a waiter for each connection id.
	byID sync.Map

	mu      sync.Mutex
	running sync.WaitGroup
}

// New returns a server that serves nothing until Serve.
func New(o Options) *Server {
	o.Logger, o.loginTimeout = cmp.Or(o.Logger, slog.Default()), cmp.Or(o.loginTimeout, loginTimeout)
	sockets := o.Budget.Connections()
	s := &Server{
		Options: o, sockets: make(chan struct{}, sockets), preLogin: budget.NewSeats(min(maxPreLogin, sockets)),
		complaints: rate.Sometimes{First: 20, Interval: 5 * time.Second},
		refusals:   refusalLog{logger: o.Logger, kinds: map[refusalKind]*refusalCount{}},
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	return s
}

// Serve takes connections until Close, and then returns nil.
func (s *Server) Serve(listener net.Listener) error {
	defer listener.Close()
	if !s.enter() {
		return nil
	}
	defer s.running.Done()
	defer context.AfterFunc(s.ctx, func() { _ = listener.Close() })()
	for {
		conn, err := listener.Accept()
		switch {
		case err == nil:
			s.admit(conn)
		case s.ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default: // Out of file descriptors, most likely, which passes.
			s.complain("cannot accept an MQ connection", "error", err)
			select {
			case <-time.After(acceptPause):
			case <-s.ctx.Done():
			}
		}
	}
}

func (s *Server) enter() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return false
	}
	s.running.Add(1)
	return true
}

func (s *Server) admit(conn net.Conn) {
	if tryAcquire(s.sockets) {
		if leave, ok := s.preLogin.Take(conn.RemoteAddr()); ok {
			s.running.Go(func() {
				defer func() { <-s.sockets }()
				newSocket(s, conn, leave).serve()
			})
			return
		}
		<-s.sockets
	}
	s.complain("an MQ connection was refused, as there are too many", "address", conn.RemoteAddr().String(),
		"limit", cap(s.sockets), "limitBeforeLogin", min(maxPreLogin, cap(s.sockets)), "limitBeforeLoginForAddress", min(maxPreLogin, cap(s.sockets))/2)
	_ = conn.Close()
}

func tryAcquire(tokens chan struct{}) bool {
	select {
	case tokens <- struct{}{}:
		return true
	default:
		return false
	}
}

func (s *Server) complain(text string, args ...any) {
	s.complaints.Do(func() { s.Logger.Warn(text, args...) })
}

// Close ends every connection, which backs out its unit of work, and waits for that.
func (s *Server) Close() error {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.running.Wait()
	return nil
}
