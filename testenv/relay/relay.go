// Package relay carries TCP between two loopback addresses, and fails on
// request as a network does.
package relay

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"mqbridge/testenv"
)

// State is what a relay does with the bytes that reach it.
type State int

// The states. A relay starts Up.
const (
	Up      State = iota
	Cut           // connections are closed, new ones too
	Stalled       // bytes wait, and arrive late
	Deaf          // requests arrive, and their replies are dropped
)

// Forwarder copies one connection's requests until either end fails. One that
// knows the protocol can call deafen, which drops that connection's replies from then on.
type Forwarder func(server io.Writer, client io.Reader, deafen func())

// Relay carries TCP from Front to Back until the test ends. It is safe for concurrent use.
type Relay struct {
	Front, Back string

	forward          Forwarder
	refused, dropped atomic.Int64

	mu      sync.Mutex
	changed sync.Cond
	state   State
	open    map[*connection]struct{}
}

type connection struct {
	client, server net.Conn
	deaf           atomic.Bool
}

func (c *connection) close() {
	c.client.Close()
	c.server.Close()
}

// To starts a relay on a free port.
func To(t testing.TB, back string) *Relay {
	t.Helper()
	return Start(t, testenv.FreeAddr(t), back, nil)
}

// Start starts a relay at front. With a nil Forwarder, requests are copied as they come.
func Start(t testing.TB, front, back string, forward Forwarder) *Relay {
	t.Helper()
	if forward == nil {
		forward = func(server io.Writer, client io.Reader, _ func()) { _, _ = io.Copy(server, client) }
	}
	r := &Relay{Front: front, Back: back, forward: forward, open: map[*connection]struct{}{}}
	r.changed.L = &r.mu
	listener, err := net.Listen("tcp", front)
	testenv.Require(t, err)
	var running sync.WaitGroup
	t.Cleanup(func() {
		listener.Close()
		r.Set(Cut)
		running.Wait()
	})
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { r.carry(client) })
		}
	})
	return r
}

// Set changes the state. A stream that has lost bytes cannot go on, so the end
// of deafness closes the connections too.
func (r *Relay) Set(state State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if state == Cut || r.state == Deaf {
		for c := range r.open {
			c.close()
		}
	}
	r.state = state
	r.changed.Broadcast()
}

// Refused counts the connections that came while the relay was cut or Back was not listening.
func (r *Relay) Refused() int64 { return r.refused.Load() }

// Dropped counts the bytes of replies that were lost.
func (r *Relay) Dropped() int64 { return r.dropped.Load() }

func (r *Relay) carry(client net.Conn) {
	c := r.admit(client)
	if c == nil {
		r.refused.Add(1)
		client.Close()
		return
	}
	defer r.forget(c)
	var replying sync.WaitGroup
	defer replying.Wait()
	replying.Go(func() {
		defer client.Close()
		_, _ = io.Copy(writerFunc(func(reply []byte) (int, error) {
			if r.await() == Deaf || c.deaf.Load() {
				r.dropped.Add(int64(len(reply)))
				return len(reply), nil
			}
			return client.Write(reply)
		}), c.server)
	})
	defer c.server.Close()
	r.forward(writerFunc(func(request []byte) (int, error) {
		r.await()
		return c.server.Write(request)
	}), client, func() { c.deaf.Store(true) })
}

// admit returns nil for a connection that is refused.
func (r *Relay) admit(client net.Conn) *connection {
	if r.current() == Cut {
		return nil
	}
	server, err := net.Dial("tcp", r.Back)
	if err != nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.state == Cut { // since the dial began
		server.Close()
		return nil
	}
	c := &connection{client: client, server: server}
	r.open[c] = struct{}{}
	return c
}

func (r *Relay) current() State {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state
}

func (r *Relay) forget(c *connection) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.open, c)
}

// await returns the state once it is not Stalled.
func (r *Relay) await() State {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.state == Stalled {
		r.changed.Wait()
	}
	return r.state
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
