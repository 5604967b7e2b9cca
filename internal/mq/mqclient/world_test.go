package mqclient

import (
	"errors"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"mqbridge/internal/admin/mqsc"
	"mqbridge/internal/mq/svrconn"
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

func wantReason(t testing.TB, err error, reason message.Reason, text string) {
	t.Helper()
	if message.ReasonOf(err) != reason || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want %v and %q", err, reason, text)
	}
}

// world is a real server with the channel C, the queue Q and the user app, whose password is "pw".
type world struct {
	Settings
	t      testing.TB
	server *svrconn.Server
	admin  *mqcore.Conn
}

func newWorld(t testing.TB, o svrconn.Options, script string) *world {
	users := auth.New("", "pw")
	o.Logger = slog.New(slog.DiscardHandler)
	o.Manager = must(mqcore.Open(t.TempDir(), mqcore.Options{Authorizer: users, Logger: o.Logger}))
	o.Gate = auth.NewGate(o.Manager, users, o.Logger)
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	w := &world{
		Settings: Settings{Addrs: []string{listener.Addr().String()}, QMgr: o.Manager.Name(), Channel: "C", User: "app", Password: "pw"},
		t:        t, server: svrconn.New(o), admin: must(o.Manager.Connect(mqcore.Identity{Privileged: true})),
	}
	served := make(chan error)
	go func() { served <- w.server.Serve(listener) }()
	t.Cleanup(func() { check(t, errors.Join(w.server.Close(), <-served, o.Manager.Close())) })
	w.run("DEFINE CHANNEL(C) CHLTYPE(SVRCONN)\nDEFINE QLOCAL(Q)\nALTER AUTHINFO(SYSTEM.DEFAULT.AUTHINFO.IDPWOS) AUTHTYPE(IDPWOS) FAILDLAY(0)\n" + script)
	return w
}

func (w *world) run(script string) {
	w.t.Helper()
	for line := range strings.Lines(script) {
		if result := mqsc.Run(w.admin, strings.TrimSpace(line)); result.Reason != 0 {
			w.t.Fatalf("%s: %v", line, result.Text)
		}
	}
}

func (w *world) open() (*Conn, *Queue) {
	w.t.Helper()
	c, err := Dial(w.t.Context(), w.Settings)
	check(w.t, err)
	w.t.Cleanup(func() { _ = c.Close() })
	return c, must(c.Open(w.t.Context(), "Q", OpenOptions{Input: true, Browse: true, Output: true, Inquire: true}))
}

func (w *world) put(body string) {
	check(w.t, w.admin.Put("Q", message.NewText(body), mqcore.PutOptions{}))
}

// eachFlow runs a test with gets by request, and with MQGET.
func eachFlow(t *testing.T, test func(*testing.T, *world)) {
	for _, sharing := range []string{"SHARECNV(10)", "SHARECNV(0)"} {
		t.Run(sharing, func(t *testing.T) {
			t.Parallel()
			test(t, newWorld(t, svrconn.Options{}, "ALTER CHANNEL(C) CHLTYPE(SVRCONN) "+sharing))
		})
	}
}

func wantBody(t testing.TB, q *Queue, o GetOptions, body string) *message.Message {
	t.Helper()
	m, err := q.Get(t.Context(), o)
	check(t, err)
	if string(m.Body) != body {
		t.Fatalf("got %.40q of %d bytes, want %.40q of %d", m.Body, len(m.Body), body, len(body))
	}
	return m
}

func wantNone(t testing.TB, q *Queue, o GetOptions) {
	t.Helper()
	_, err := q.Get(t.Context(), o)
	wantReason(t, err, message.ReasonNoMsgAvailable, "")
}
