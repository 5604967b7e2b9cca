//go:build linux && amd64

package campaign

import (
	"net"
	"sync"
	"testing"

	"mqbridge/testenv"
)

// linkState is what a relay does with the bytes that reach it.
type linkState int

const (
	linkUp      linkState = iota
	linkCut               // connections are closed, new ones too
	linkStalled           // bytes wait, and arrive late
	linkDeaf              // requests arrive, and their replies are dropped
)

// relay carries TCP from front to back.
type relay struct {
	front, back string

	mu      sync.Mutex
	changed sync.Cond
	state   linkState
	open    map[net.Conn]struct{}
}

func startRelay(t *testing.T, front, back string) *relay {
	r := &relay{front: front, back: back, open: map[net.Conn]struct{}{}}
	r.changed.L = &r.mu
	listener, err := net.Listen("tcp", front)
	testenv.Require(t, err)
	var running sync.WaitGroup
	t.Cleanup(func() {
		listener.Close()
		r.set(linkCut)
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

// set changes the state. A stream that has lost bytes cannot go on, so the end
// of deafness closes the connections too.
func (r *relay) set(state linkState) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if state == linkCut || r.state == linkDeaf {
		for client := range r.open {
			client.Close()
		}
	}
	r.state = state
	r.changed.Broadcast()
}

func (r *relay) admit(client net.Conn) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open[client] = struct{}{}
	return r.state != linkCut
}

func (r *relay) forget(client net.Conn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.open, client)
	client.Close()
}

// await returns the state once it is not linkStalled.
func (r *relay) await() linkState {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.state == linkStalled {
		r.changed.Wait()
	}
	return r.state
}

func (r *relay) carry(client net.Conn) {
	defer r.forget(client)
	if !r.admit(client) {
		return
	}
	server, err := net.Dial("tcp", r.back)
	if err != nil {
		return
	}
	var replying sync.WaitGroup
	replying.Go(func() { r.pump(client, server, true) })
	r.pump(server, client, false)
	replying.Wait()
}

func (r *relay) pump(to, from net.Conn, replies bool) {
	defer to.Close()
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if r.await() == linkDeaf && replies {
			continue
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
