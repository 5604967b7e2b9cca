package channels

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"mqbridge/testenv"
)

// A link carries TCP connections to one address, and fails on request.
type link struct {
	port int
	// While deaf is set, what the far end says is lost. swallowed counts those bytes.
	deaf      atomic.Bool
	swallowed atomic.Int64

	mu      sync.Mutex
	current context.Context // ends at the next cut
	end     context.CancelFunc
}

func newLink(t *testing.T, target string) *link {
	listener, err := net.Listen("tcp", testenv.Loopback(0))
	testenv.Require(t, err)
	l := &link{port: listener.Addr().(*net.TCPAddr).Port}
	l.current, l.end = context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { l.carry(near, target) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	return l
}

// cut closes every connection, and lets new ones work.
func (l *link) cut(t *testing.T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.end()
	l.current, l.end = context.WithCancel(t.Context())
	l.deaf.Store(false)
}

func (l *link) carry(near net.Conn, target string) {
	defer near.Close()
	l.mu.Lock()
	ctx, cancel := context.WithCancel(l.current)
	l.mu.Unlock()
	defer cancel()
	far, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		return
	}
	var copying sync.WaitGroup
	copying.Go(func() { _, _ = io.Copy(far, near); cancel() })
	copying.Go(func() { _, _ = io.Copy(&replies{link: l, to: near}, far); cancel() })
	<-ctx.Done()
	_, _ = near.Close(), far.Close()
	copying.Wait()
}

// replies stays deaf once it has been, as TCP never delivers what follows a gap.
type replies struct {
	link *link
	to   io.Writer
	deaf bool
}

func (r *replies) Write(p []byte) (int, error) {
	if r.deaf = r.deaf || r.link.deaf.Load(); r.deaf {
		r.link.swallowed.Add(int64(len(p)))
		return len(p), nil
	}
	return r.to.Write(p)
}
