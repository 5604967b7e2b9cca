package mca

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mqbridge/internal/flow/drain"
	"mqbridge/internal/mq/svrconn"
	"mqbridge/internal/qmgr/catalog"
	"mqbridge/internal/server/auth"
	"mqbridge/internal/storage/journal"
	"mqbridge/internal/support/tlsconfig"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/testenv/logs"
)

const channelName = "A.TO.B"

// node is a queue manager with its channels and listener.
type node struct {
	*Channels
	t                   testing.TB
	name, dir, password string
	tls                 *tls.Config
	trust               tlsconfig.Settings
	conn                *mqcore.Conn
	address             atomic.Value
	down                func()
	// prove, if set, makes the journal a leader's.
	prove func() error
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newNode(t testing.TB, name string, options ...func(*node)) *node {
	n := &node{t: t, name: name, dir: t.TempDir()}
	for _, option := range options {
		option(n)
	}
	n.up()
	t.Cleanup(func() { n.down() })
	return n
}

func (n *node) up() {
	logger, users := slog.New(slog.DiscardHandler), auth.New(n.password, n.password)
	var log journal.Log
	log, err := journal.Open(n.dir, journal.Options{SegmentBytes: 1 << 20, Logger: logger})
	must(n.t, err)
	if n.prove != nil {
		log = logs.Posing(log, n.prove)
	}
	m, err := mqcore.OpenLog(log, mqcore.Options{Name: n.name, Logger: logger, Authorizer: users})
	must(n.t, err)
	gate := auth.NewGate(m, users, logger)
	n.Channels = New(Options{Manager: m, Gate: gate, TLS: n.tls, Trust: n.trust, Logger: logger})
	set, err := drain.Start(m, n.Specs(), drain.Options{MinBackoff: time.Millisecond, MaxBackoff: 20 * time.Millisecond, BatchInterval: time.Microsecond})
	must(n.t, err)
	must(n.t, n.Attach(n.t.Context(), set))
	n.conn, err = m.Connect(mqcore.Identity{User: "orders", Application: "shop", Privileged: true})
	must(n.t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(n.t, err)
	n.address.Store(listener.Addr().String())
	server := svrconn.New(svrconn.Options{Manager: m, Gate: gate, TLS: n.tls, Logger: logger, Receivers: n.Channels})
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	n.down = sync.OnceFunc(func() {
		abruptly, cancel := context.WithCancel(context.Background())
		cancel()
		_, _, _, _ = server.Close(), n.Close(), set.Stop(abruptly), m.Close()
		serving.Wait()
	})
}

func (n *node) restart() { n.down(); n.up() }

// backup returns a copy of the data folder.
func (n *node) backup() string {
	n.down()
	defer n.up()
	dir := n.t.TempDir()
	must(n.t, os.CopyFS(dir, os.DirFS(n.dir)))
	return dir
}

func (n *node) restore(dir string) { n.down(); n.dir = dir; n.up() }

// attributes reads "KEY=value KEY=value".
func attributes(text string) mqcore.Attributes {
	a := mqcore.Attributes{}
	for _, pair := range strings.Fields(text) {
		key, value, _ := strings.Cut(pair, "=")
		a[key] = value
	}
	return a
}

func (n *node) define(kind, name, text string) {
	n.t.Helper()
	must(n.t, n.conn.Define(kind, name, attributes(text), mqcore.DefineOptions{Replace: true}))
}

func (n *node) alter(kind, name, text string) {
	n.t.Helper()
	must(n.t, n.conn.Alter(kind, name, attributes(text), mqcore.AlterOptions{}))
}

func (n *node) rule(text string) {
	text += " CHLAUTH=" + channelName
	n.define(catalog.ChlAuth, catalog.RecordName(catalog.ChlAuth, attributes(text)), text)
}

func (n *node) start() { n.t.Helper(); must(n.t, n.Start(n.t.Context(), channelName)) }

// send commits messages whose bodies are the numbers from first to last.
func (n *node) send(first, last int, change ...func(int, *message.Message)) {
	n.t.Helper()
	for i := first; i <= last; i++ {
		m := message.NewText(strconv.Itoa(i))
		m.Persistence = message.Persistent
		for _, apply := range change {
			apply(i, m)
		}
		must(n.t, n.conn.Put("FAR", m, mqcore.PutOptions{Syncpoint: true}))
	}
	must(n.t, n.conn.Commit())
}

func (n *node) depth(queue string) int {
	status, err := n.conn.QueueStatus(queue)
	must(n.t, err)
	return status.Depth - status.Uncommitted
}

func (n *node) get(queue string) *message.Record {
	n.t.Helper()
	q, err := n.conn.Open(queue, mqcore.OpenOptions{Input: true})
	must(n.t, err)
	defer q.Close()
	record, err := q.Get(n.t.Context(), mqcore.GetOptions{Wait: time.Minute})
	must(n.t, err)
	return record
}

// expect takes the numbers from first to last off IN.
func (n *node) expect(first, last int) {
	n.t.Helper()
	for i := first; i <= last; i++ {
		if got := strings.TrimSpace(string(n.get("IN").Body)); got != strconv.Itoa(i) {
			n.t.Fatalf("message %s came where %d was due", got, i)
		}
	}
}

func (n *node) await(state, trouble string) (s Status) {
	n.t.Helper()
	n.until(func() bool {
		if all := n.Statuses(); len(all) > 0 {
			s = all[0]
		}
		return s.State == state && strings.Contains(s.Trouble, trouble)
	})
	return s
}

func (n *node) until(done func() bool) {
	n.t.Helper()
	for deadline := time.Now().Add(40 * time.Second); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			n.t.Fatalf("gave up waiting, with %+v", n.Statuses())
		}
	}
}

// pair is A, whose FAR is IN at B, and the wire between them.
type pair struct {
	a, b *node
	*wire
}

func newPair(t *testing.T, sender, receiver string, options ...func(*node)) pair {
	t.Parallel()
	p := pair{a: newNode(t, "A", options...), b: newNode(t, "B", options...)}
	p.wire = newWire(t, p.b)
	p.a.sendTo(p.wire, "B", sender)
	p.b.receive(receiver)
	return p
}

func (n *node) sendTo(w *wire, qmgr, text string) {
	n.define(catalog.QLocal, "B", "USAGE=XMITQ")
	n.define(catalog.QRemote, "FAR", "RNAME=IN XMITQ=B RQMNAME="+qmgr)
	n.define(catalog.Channel, channelName, "CHLTYPE=SDR XMITQ=B CONNAME="+w.connName+" "+text)
}

func (n *node) receive(text string) {
	n.define(catalog.QLocal, "IN", "")
	n.define(catalog.Channel, channelName, "CHLTYPE=RCVR "+text)
}

// settled waits until A has nothing left to send, and checks that B has nothing unexpected.
func (p pair) settled() {
	p.a.t.Helper()
	p.a.until(func() bool { return p.a.depth("B") == 0 && !p.a.Statuses()[0].InDoubt })
	if extra := p.b.depth("IN"); extra != 0 {
		p.a.t.Fatalf("%d more messages arrived than were sent", extra)
	}
}

// wire passes whole segments between a sender and a node, as its fault allows.
type wire struct {
	connName string
	fault    atomic.Pointer[fault]
}

// fault sees each segment before it is passed on, and returns whether to cut the connection instead.
type fault func(segment []byte, sender net.Conn) (cut bool)

func (w *wire) inject(f fault) { w.fault.Store(&f) }

func (w *wire) heal() { w.fault.Store(nil) }

func newWire(t *testing.T, to *node) *wire {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	w := &wire{connName: fmt.Sprintf("127.0.0.1(%d)", listener.Addr().(*net.TCPAddr).Port)}
	var running sync.WaitGroup
	t.Cleanup(func() { _ = listener.Close(); running.Wait() })
	running.Go(func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", to.address.Load().(string))
			if err != nil {
				_ = near.Close()
				continue
			}
			context.AfterFunc(t.Context(), func() { _, _ = near.Close(), far.Close() })
			running.Go(func() { w.pass(near, far, near) })
			running.Go(func() { w.pass(far, near, near) })
		}
	})
	return w
}

func (w *wire) pass(from, to, sender net.Conn) {
	defer from.Close()
	defer to.Close()
	for {
		segment := make([]byte, 8)
		if _, err := io.ReadFull(from, segment); err != nil {
			return
		}
		length := int(binary.BigEndian.Uint32(segment[4:]))
		segment = slices.Grow(segment, length)[:length]
		_, err := io.ReadFull(from, segment[8:])
		if f := w.fault.Load(); err != nil || f != nil && (*f)(segment, sender) {
			return
		}
		if _, err := to.Write(segment); err != nil {
			return
		}
	}
}

func wantReason(t *testing.T, err error, reason message.Reason) {
	t.Helper()
	if !errors.Is(err, reason) {
		t.Fatalf("got %v, want %v", err, reason)
	}
}
