package cases

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"mqbridge/testenv"
)

// relay is one test's way to the shared broker, on which it can make faults.
type relay struct {
	route
	// refused counts the connections that came while the relay was cut.
	refused atomic.Int32
	// muteAfter is the kind of request after which a connection gets no more replies.
	muteAfter atomic.Pointer[kmsg.Key]

	mu sync.Mutex
	// up ends when the relay is cut.
	up  context.Context
	cut context.CancelFunc
}

// relayedRig is newRig with a relay between the bridge and the broker.
func relayedRig(t *testing.T) (*rig, *relay) {
	t.Parallel()
	r := newRelay(t)
	return rigWith(t, sharedBroker(t), "bootstrap.servers="+r.front), r
}

func newRelay(t *testing.T) *relay {
	sharedBroker(t) // which provides the routes
	r := &relay{route: <-spareRoutes}
	t.Cleanup(func() { spareRoutes <- r.route })
	listener, err := net.Listen("tcp", r.front)
	testenv.Require(t, err)
	r.restore(t)
	var running sync.WaitGroup
	t.Cleanup(func() {
		listener.Close()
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

func (r *relay) restore(t *testing.T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.up, r.cut = context.WithCancel(t.Context())
}

func (r *relay) carry(client net.Conn) {
	defer client.Close()
	r.mu.Lock()
	up := r.up
	r.mu.Unlock()
	broker, err := new(net.Dialer).DialContext(up, "tcp", r.back)
	if err != nil {
		r.refused.Add(1)
		return
	}
	defer context.AfterFunc(up, func() { client.Close() })()
	var muted atomic.Bool
	var replying sync.WaitGroup
	defer replying.Wait()
	defer broker.Close()
	replying.Go(func() {
		defer client.Close()
		for buffer := make([]byte, 32<<10); ; {
			n, err := broker.Read(buffer)
			if err == nil && !muted.Load() {
				_, err = client.Write(buffer[:n])
			}
			if err != nil {
				return
			}
		}
	})
	for {
		var head [6]byte // a request starts with its length and its kind
		if _, err := io.ReadFull(client, head[:]); err != nil {
			return
		}
		if key := r.muteAfter.Load(); key != nil && *key == kmsg.Key(binary.BigEndian.Uint16(head[4:])) {
			muted.Store(true)
		}
		if _, err := broker.Write(head[:]); err != nil {
			return
		}
		if _, err := io.CopyN(broker, client, int64(binary.BigEndian.Uint32(head[:]))-2); err != nil {
			return
		}
	}
}
