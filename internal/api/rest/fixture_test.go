package rest

import (
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"mqbridge/internal/admin/mqsc"
	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/flow/drain"
	"mqbridge/internal/server/auth"
	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fixture is a server with a queue Q, on a simulated disk and a clock that tests can advance.
type fixture struct {
	t       testing.TB
	users   *auth.Users
	disk    *simdisk.Disk
	ahead   atomic.Int64
	manager *mqcore.Manager
	handler *Handler
	server  *httptest.Server
	client  *apiclient.Client
}

var quiet = slog.New(slog.DiscardHandler)

func start(t testing.TB, commands ...string) *fixture {
	return startWith(t, auth.New("", ""), commands...)
}

func startWith(t testing.TB, users *auth.Users, commands ...string) *fixture {
	f := &fixture{t: t, users: users, disk: simdisk.New()}
	f.open()
	t.Cleanup(f.close)
	f.mqsc(append([]string{"DEFINE QLOCAL(Q) MAXDEPTH(999999999)"}, commands...)...)
	return f
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f *fixture) open() {
	log := must(journal.Open("/journal", journal.Options{FS: f.disk, SegmentBytes: 4 << 20, Logger: quiet}))
	f.manager = must(mqcore.OpenLog(log, mqcore.Options{Authorizer: f.users, Logger: quiet}))
	f.serve(nil)
}

func (f *fixture) serve(sinks *drain.Set) {
	now := func() time.Time { return time.Now().Add(time.Duration(f.ahead.Load())) }
	f.handler = New(Options{Manager: f.manager, Users: f.users, Sinks: sinks, Logger: quiet, Now: now})
	f.server = httptest.NewServer(f.handler)
	f.client = must(apiclient.New(apiclient.Options{URL: f.server.URL}))
}

func (f *fixture) stopServing() {
	f.handler.Close()
	f.server.Close()
}

func (f *fixture) close() {
	f.stopServing()
	f.manager.Close()
}

func (f *fixture) cutPower(seed uint64) {
	disk := f.disk.PowerCut(seed)
	f.close()
	f.disk = disk
	f.open()
}

func (f *fixture) advance(d time.Duration) {
	f.ahead.Add(int64(d))
	f.handler.sweep()
}

func (f *fixture) conn() *mqcore.Conn {
	return must(f.manager.Connect(mqcore.Identity{Privileged: true}))
}

func (f *fixture) mqsc(commands ...string) {
	f.t.Helper()
	for _, command := range commands {
		if r := mqsc.Run(f.conn(), command); r.Failed() {
			f.t.Fatal(r.Text)
		}
	}
}

func (f *fixture) queued(queue string) (records []*message.Record) {
	q := must(f.conn().Open(queue, mqcore.OpenOptions{Browse: true}))
	defer q.Close()
	for {
		r, err := q.Browse(f.t.Context(), mqcore.GetOptions{})
		if noMessage(err) {
			return records
		}
		records = append(records, must(r, err))
	}
}

func (f *fixture) wantBodies(queue string, want ...string) {
	f.t.Helper()
	var got []string
	for _, r := range f.queued(queue) {
		got = append(got, string(r.Body))
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("%s holds %q, want %q", queue, got, want)
	}
}

func (f *fixture) awaitQueue(condition func(mqcore.QueueStatus) bool) {
	f.t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(must(f.conn().QueueStatus("Q"))); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatal("Q never reached the expected state")
		}
	}
}

func hasGetter(s mqcore.QueueStatus) bool { return s.InputHandles == 1 }

type reply struct {
	t      testing.TB
	status int
	header http.Header
	body   string
}

// do sends "METHOD /path", with headers written as "Name: value".
func (f *fixture) do(request, body string, headers ...string) reply {
	method, path, _ := strings.Cut(request, " ")
	req := must(http.NewRequest(method, f.server.URL+path, strings.NewReader(body)))
	for _, header := range headers {
		switch name, value, _ := strings.Cut(header, ": "); name {
		case "Host":
			req.Host = value
		case "User":
			user, password, _ := strings.Cut(value, ":")
			req.SetBasicAuth(user, password)
		default:
			req.Header.Set(name, value)
		}
	}
	resp, err := f.server.Client().Do(req)
	if err != nil {
		return reply{t: f.t, body: err.Error()}
	}
	defer resp.Body.Close()
	return reply{f.t, resp.StatusCode, resp.Header, string(must(io.ReadAll(resp.Body)))}
}

func (r reply) want(status int, parts ...string) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("got %d %.500s, want %d", r.status, r.body, status)
	}
	for _, part := range parts {
		if !strings.Contains(r.body, part) {
			r.t.Fatalf("%.500s lacks %s", r.body, part)
		}
	}
	return r
}

func (r reply) wantHeaders(headers ...string) reply {
	r.t.Helper()
	for _, header := range headers {
		if name, value, _ := strings.Cut(header, ": "); r.header.Get(name) != value {
			r.t.Errorf("%s is %q, want %q", name, r.header.Get(name), value)
		}
	}
	return r
}

func (f *fixture) begin(headers ...string) string {
	f.t.Helper()
	var unit apiclient.Unit
	if err := json.Unmarshal([]byte(f.do("POST /api/v1/units", "", headers...).want(201).body), &unit); err != nil {
		f.t.Fatal(err)
	}
	return unit.ID
}

func lines(bodies ...string) (text string) {
	for _, body := range bodies {
		text += `{"headers":{"Persistence":1},"body":"` + body + "\"}\n"
	}
	return text
}

const (
	putRaw   = "POST /api/v1/queues/Q/messages"
	putBatch = "POST /api/v1/queues/Q/records"
	getRaw   = "DELETE /api/v1/queues/Q/messages/next"
	getBatch = "DELETE /api/v1/queues/Q/records"
	someID   = "0102030405060708090a0b0c0d0e0f101112131415161718"
)
