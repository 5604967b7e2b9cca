package mqclient

import (
	"crypto/tls"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"sync"
	"testing"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/testenv"
)

// segment is one segment as it crossed the socket. It is read here without the
// client's own parser, so that a fault in that cannot hide itself.
type segment struct {
	fromClient bool
	raw        []byte
}

// common returns the part of the header that all its forms share, and what follows.
func (s segment) common() []byte {
	if mqwire.Form(s.raw[3]) == mqwire.Multiplexed {
		return s.raw[16:]
	}
	return s.raw[8:]
}

func (s segment) order() mqwire.Order { return mqwire.Order(s.common()[0]) }
func (s segment) kind() mqwire.Type   { return mqwire.Type(s.common()[1]) }
func (s segment) flags() byte         { return s.common()[2] }
func (s segment) body() mqwire.Fields { return mqwire.Fields{Data: s.common()[20:], Order: s.order()} }

func readSegment(from io.Reader) ([]byte, error) {
	raw := make([]byte, 8)
	if _, err := io.ReadFull(from, raw); err != nil {
		return nil, err
	}
	raw = append(raw, make([]byte, binary.BigEndian.Uint32(raw[4:])-8)...)
	_, err := io.ReadFull(from, raw[8:])
	return raw, err
}

// relay carries one socket to a server, and records its segments as the client sees them.
type relay struct {
	addr    string
	rewrite rewrite
	running sync.WaitGroup

	mu       sync.Mutex
	segments []segment
}

// rewrite changes a segment in place, on its way in either direction.
type rewrite func(segment)

// startRelay speaks TLS on both sides if secure is set, and records what is within.
func startRelay(t *testing.T, serverAddr string, secure *tls.Config, rewrite rewrite) *relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Require(t, err)
	server, err := net.Dial("tcp", serverAddr)
	testenv.Require(t, err)
	if secure != nil {
		listener, server = tls.NewListener(listener, secure), tls.Client(server, secure)
	}
	r := &relay{addr: listener.Addr().String(), rewrite: rewrite}
	r.running.Go(func() {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		r.running.Go(func() { r.carry(client, server, true) })
		r.carry(server, client, false)
	})
	t.Cleanup(func() {
		listener.Close()
		server.Close()
		r.running.Wait()
	})
	return r
}

func (r *relay) carry(from, to net.Conn, fromClient bool) {
	defer to.Close()
	for {
		raw, err := readSegment(from)
		if err != nil {
			return
		}
		recorded := segment{fromClient, raw}
		if fromClient {
			recorded.raw = slices.Clone(raw)
		}
		if r.rewrite != nil {
			r.rewrite(segment{fromClient, raw})
		}
		r.mu.Lock()
		r.segments = append(r.segments, recorded)
		r.mu.Unlock()
		if _, err := to.Write(raw); err != nil {
			return
		}
	}
}

// recording waits for the socket to close, and returns all that crossed it.
func (r *relay) recording() []segment {
	r.running.Wait()
	return r.segments
}
