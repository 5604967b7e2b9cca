package svrconn

import (
	"cmp"
	"errors"
	"log/slog"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"mqbridge/internal/admin/mqsc"
	"mqbridge/internal/mq/mqwire"
	"mqbridge/internal/server/auth"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// patience is how long a test waits for what should happen at once.
const patience = 30 * time.Second

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// world is a server with the channel C, the queue Q and the user app, whose password is "pw".
type world struct {
	*Server
	t       testing.TB
	admin   *mqcore.Conn
	address string
}

// newUnreachableWorld has no listener, so it can run on synctest's clock.
func newUnreachableWorld(t testing.TB, o Options, script string) *world {
	users := auth.New("", "pw")
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.Manager = must(mqcore.Open(t.TempDir(), mqcore.Options{Authorizer: users, Logger: o.Logger}))
	o.Gate = auth.NewGate(o.Manager, users, o.Logger)
	w := &world{Server: New(o), t: t, admin: must(o.Manager.Connect(mqcore.Identity{Privileged: true}))}
	t.Cleanup(func() { check(t, errors.Join(w.Close(), w.Manager.Close())) })
	w.run("DEFINE CHANNEL(C) CHLTYPE(SVRCONN)\nDEFINE QLOCAL(Q)\n" + failDelay("0") + script)
	return w
}

func newWorld(t testing.TB, o Options, script string) *world {
	w := newUnreachableWorld(t, o, script)
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	w.address = listener.Addr().String()
	served := make(chan error)
	go func() { served <- w.Serve(listener) }()
	t.Cleanup(func() { check(t, errors.Join(w.Close(), <-served)) })
	return w
}

func failDelay(seconds string) string {
	return "ALTER AUTHINFO(SYSTEM.DEFAULT.AUTHINFO.IDPWOS) AUTHTYPE(IDPWOS) FAILDLAY(" + seconds + ")\n"
}

func (w *world) run(script string) {
	w.t.Helper()
	for line := range strings.Lines(script) {
		if result := mqsc.Run(w.admin, strings.TrimSpace(line)); result.Reason != 0 {
			w.t.Fatalf("%s: %v", line, result.Text)
		}
	}
}

func (w *world) dial() *client {
	conn := must(new(net.Dialer).DialContext(w.t.Context(), "tcp", w.address))
	w.t.Cleanup(func() { _ = conn.Close() })
	return newClient(w.t, conn)
}

func (w *world) pipe() *client {
	near, far := net.Pipe()
	w.admit(far)
	return newClient(w.t, near)
}

func (w *world) put(body string) {
	check(w.t, w.admin.Put("Q", message.NewText(body), mqcore.PutOptions{}))
}

func (w *world) awaitNoSockets() {
	w.t.Helper()
	eventually(w.t, "every socket has ended", func() bool { return len(w.sockets)+w.preLogin.Taken() == 0 })
}

// wantQueue checks that Q holds these bodies and nothing uncommitted, and returns its messages.
func (w *world) wantQueue(want ...string) (records []*message.Record) {
	w.t.Helper()
	queue := must(w.admin.Open("Q", mqcore.OpenOptions{Browse: true}))
	defer queue.Close()
	var bodies []string
	for {
		record, err := queue.Browse(w.t.Context(), mqcore.GetOptions{})
		if errors.Is(err, message.ReasonNoMsgAvailable) {
			break
		}
		check(w.t, err)
		records, bodies = append(records, record), append(bodies, string(record.Body))
	}
	if uncommitted := must(w.admin.QueueStatus("Q")).Uncommitted; !slices.Equal(bodies, want) || uncommitted != 0 {
		w.t.Fatalf("the queue has %.40q and %d uncommitted, want %.40q", bodies, uncommitted, want)
	}
	return records
}

func inBothOrders(t *testing.T, test func(*testing.T, mqwire.Order)) {
	t.Run("big-endian", func(t *testing.T) { test(t, mqwire.BigEndian) })
	t.Run("little-endian", func(t *testing.T) { test(t, mqwire.LittleEndian) })
}
