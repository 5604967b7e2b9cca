package drain

import (
	"bytes"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"testing"
	"time"

	"mqbridge/internal/admin/mqsc"
	"mqbridge/internal/mq/mqclient"
	"mqbridge/internal/mq/svrconn"
	"mqbridge/internal/server/auth"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

// farEnd is a second real queue manager with the queues ORDERS and STATE, behind
// the real channel server and a relay that can break the link at any packet.
type farEnd struct {
	*rig
	address string
	server  *svrconn.Server
	running sync.WaitGroup

	mu      sync.Mutex
	behind  string
	sockets []net.Conn
	down    bool
	// trap sees each packet before it passes, and takes the link down by returning true.
	trap func(toServer bool, packet []byte) bool
}

func listen(t *testing.T) net.Listener {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func newFarEnd(t *testing.T) *farEnd {
	f := &farEnd{rig: &rig{T: t, disk: simdisk.New()}}
	f.open()
	for _, queue := range []string{"ORDERS", "STATE"} {
		f.must(f.conn.Define(mqcore.LocalQueue, queue, mqcore.Attributes{"DEFPSIST": "YES"}, mqcore.DefineOptions{}))
	}
	if result := mqsc.Run(f.conn, "DEFINE CHANNEL(C) CHLTYPE(SVRCONN)"); result.Reason != 0 {
		t.Fatal(result.Text)
	}
	f.serve()
	front := listen(t)
	f.address = front.Addr().String()
	f.running.Go(func() {
		for client, err := front.Accept(); err == nil; client, err = front.Accept() {
			f.relay(client)
		}
	})
	t.Cleanup(func() {
		_ = front.Close()
		f.setDown(true)
		_ = f.server.Close()
		f.running.Wait()
		f.stop()
	})
	return f
}

func (f *farEnd) serve() {
	quiet, listener := slog.New(slog.DiscardHandler), listen(f.T)
	server := svrconn.New(svrconn.Options{Manager: f.m, Gate: auth.NewGate(f.m, auth.New("", "pw"), quiet), Logger: quiet})
	f.running.Go(func() { _ = server.Serve(listener) })
	f.mu.Lock()
	defer f.mu.Unlock()
	f.server, f.behind = server, listener.Addr().String()
}

// crash cuts the power, so that open units of work leave no backout counts.
func (f *farEnd) crash() {
	next := f.disk.PowerCut(1)
	f.setDown(true)
	_ = f.server.Close()
	f.stop()
	f.disk = next
	f.open()
	f.serve()
}

func (f *farEnd) relay(client net.Conn) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.down {
		_ = client.Close()
		return
	}
	server, err := new(net.Dialer).DialContext(f.Context(), "tcp", f.behind)
	if err != nil {
		_ = client.Close()
		return
	}
	f.sockets = append(f.sockets, client, server)
	f.running.Go(func() { f.pass(client, server, true) })
	f.running.Go(func() { f.pass(server, client, false) })
}

func (f *farEnd) pass(from, to net.Conn, toServer bool) {
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		f.mu.Lock()
		if err == nil && f.trap != nil && f.trap(toServer, buffer[:n]) {
			f.trap, f.down = nil, true
		}
		down := f.down
		f.mu.Unlock()
		if down {
			return // Neither end knows until the test cuts the link or the power.
		} else if err != nil {
			_, _ = from.Close(), to.Close()
			return
		}
		_, _ = to.Write(buffer[:n])
	}
}

// setDown cuts every connection, and says whether new ones are refused.
func (f *farEnd) setDown(down bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, socket := range f.sockets {
		_ = socket.Close()
	}
	f.sockets, f.down, f.trap = nil, down, nil
}

func (f *farEnd) setTrap(trap func(toServer bool, packet []byte) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.trap = trap
}

func (f *farEnd) isDown() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.down
}

// trapCommit loses the next MQCMIT or, if it is to land, its reply.
func (f *farEnd) trapCommit(lands bool) {
	const commit, commitReply = 0x8A, 0x9A
	f.setTrap(func(_ bool, packet []byte) bool {
		typeAt := 9
		if bytes.HasPrefix(packet, []byte("TSHM")) {
			typeAt = 17
		}
		return len(packet) > typeAt && (!lands && packet[typeAt] == commit || packet[typeAt] == commitReply)
	})
}

// send puts messages that differ in nothing but their bodies and priority.
func (f *farEnd) send(priority int32, bodies ...string) {
	f.Helper()
	for _, body := range bodies {
		f.sendAs(body, func(m *message.Message) { m.Priority = priority })
	}
}

func (f *farEnd) sendAs(body string, change func(*message.Message)) {
	f.Helper()
	m := message.NewText(body)
	m.MsgID, m.PutTime = message.ID{1}, time.Unix(1e9, 0)
	change(m)
	// With NoStream the descriptor is stored exactly as given, which the fingerprints of the fixture need.
	f.must(f.conn.Put("ORDERS", m, mqcore.PutOptions{KeepContext: true, NoStream: true}))
}

func (f *farEnd) limitUnits(n int) {
	f.must(f.conn.Alter(mqcore.QMgr, "", mqcore.Attributes{"MAXUMSGS": fmt.Sprint(n)}, mqcore.AlterOptions{}))
}

func (f *farEnd) spec(sink sinks.Sink) Spec {
	return Spec{Name: "out", Queue: "ORDERS", Kind: "memory", Sink: sink,
		From: &Remote{Settings: mqclient.Settings{Addrs: []string{f.address}, Channel: "C", User: "app", Password: "pw"}}}
}

// left opens ORDERS exclusively, as the next consumer would, and returns what it holds.
func (f *farEnd) left(near *rig) []string {
	f.Helper()
	near.eventually("the queue to be free", func() bool {
		queue, err := f.conn.Open("ORDERS", mqcore.OpenOptions{Input: true, Exclusive: true})
		return err == nil && queue.Close() == nil
	})
	return bodies(f.browse("ORDERS"))
}

// newPair returns the two ends. The near one is stopped first.
func newPair(t *testing.T) (*rig, *farEnd, *memory) {
	t.Parallel()
	far := newFarEnd(t)
	return newSerialRig(t), far, &memory{}
}

// drainedNow waits for the sink to come to the end of its remote queue.
func (r *rig) drainedNow() {
	r.Helper()
	now := time.Now()
	r.eventually("the end of the queue", func() bool { return r.set.find("out").ledger.remote().view().drained.After(now) })
}

func numbered(prefix string, n int) (bodies []string) {
	for i := range n {
		bodies = append(bodies, fmt.Sprint(prefix, i))
	}
	return bodies
}
