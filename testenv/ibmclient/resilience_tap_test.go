package ibmclient

import (
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"mqbridge/testenv"
)

// wireTap relays connections to a server, and counts the heartbeats
// that the server sends, whether as questions or as answers.
type wireTap struct {
	addr       string
	heartbeats atomic.Int64
}

// tapWire reads TLS by holding the server's certificate, and opening a TLS connection of its own.
func tapWire(t *testing.T, bridge *Server, target Target) *wireTap {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Require(t, err)
	dial := net.Dial
	if target.CAFile != "" {
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{bridge.Certificate.TLS}, MinVersion: tls.VersionTLS12})
		dial = (&tls.Dialer{Config: &tls.Config{RootCAs: bridge.Authority.Pool(), MinVersion: tls.VersionTLS12}}).Dial
	}
	tap := &wireTap{addr: listener.Addr().String()}
	var relays sync.WaitGroup
	relays.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := dial("tcp", target.Addr)
			if err != nil {
				client.Close()
				continue
			}
			relays.Go(func() {
				defer server.Close()
				_, _ = io.Copy(server, client) // the client reports a broken connection
			})
			relays.Go(func() {
				defer client.Close()
				tap.count(io.TeeReader(server, client))
			})
		}
	})
	// The JVM starts later and so is killed earlier, which ends the relays.
	t.Cleanup(func() {
		listener.Close()
		relays.Wait()
	})
	return tap
}

// count reads segments until the stream ends.
func (w *wireTap) count(segments io.Reader) {
	const heartbeat = 0x09
	var header [28]byte
	for {
		if _, err := io.ReadFull(segments, header[:]); err != nil {
			return
		}
		segmentType := header[9]
		if string(header[:4]) == "TSHM" {
			segmentType = header[17]
		}
		if segmentType == heartbeat {
			w.heartbeats.Add(1)
		}
		rest := int64(binary.BigEndian.Uint32(header[4:])) - int64(len(header))
		if _, err := io.CopyN(io.Discard, segments, rest); err != nil {
			return
		}
	}
}

func (w *wireTap) awaitHeartbeats(t *testing.T, more int64) {
	t.Helper()
	before := w.heartbeats.Load()
	testenv.Eventually(t, fmt.Sprint(more, " heartbeats"), func() error {
		if seen := w.heartbeats.Load() - before; seen < more {
			return fmt.Errorf("the server sent %d", seen)
		}
		return nil
	})
}
