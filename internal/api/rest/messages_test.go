package rest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/server/auth"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func TestARawMessageComesBackWithItsDescriptor(t *testing.T) {
	f := start(t)
	const body, properties = "\x00\xff<script>", `[{"name":"Count","type":"int32","value":"5"}]`
	f.do(putRaw, body, "MQ-CorrelId: "+someID, "MQ-Priority: 7", "MQ-ReplyToQ: R", "MQ-Properties: "+properties).want(201, `"count":1`)
	f.do("GET /api/v1/queues/Q/messages/next", "").want(200, body)
	f.do(getRaw+"?correlId="+strings.Repeat("1", 48), "").want(204)
	f.do(getRaw+"?correlId="+someID, "").want(200, body).wantHeaders(
		"MQ-Priority: 7", "MQ-Persistence: 1", "MQ-ReplyToQ: R", "MQ-Format: ", "MQ-Properties: "+properties,
		"Content-Type: application/octet-stream", "X-Content-Type-Options: nosniff",
		"Content-Security-Policy: sandbox; default-src 'none'; frame-ancestors 'none'")
	f.do(getRaw, "").want(204)

	f.do(putRaw, "<b>é</b>", "Content-Type: text/html").want(201)
	f.do(getRaw, "").want(200, "<b>é</b>").wantHeaders("MQ-Format: MQSTR", "Content-Type: text/plain; charset=utf-8")
}

func TestABatchIsPutWholeOrNotAtAll(t *testing.T) {
	f := start(t, "ALTER QLOCAL(Q) MAXDEPTH(2)")
	f.do(putBatch, lines("a", "b", "c")).want(507, `"reason":2053`, `"record":3`, `"outcome":"failed"`)
	f.do(putBatch, lines("a")+`{"bdy":1}`).want(400, `"record":2`, "bdy")
	f.wantBodies("Q")
	f.do(putBatch, "\uFEFF"+strings.ReplaceAll(lines("a", "b"), "\n", "\r\n\r\n")).want(201, `"count":2`)
	f.wantBodies("Q", "a", "b")
}

func TestBadRequestsAreExplainedAndChangeNothing(t *testing.T) {
	f := start(t)
	f.do(putRaw, "kept").want(201)
	for request, cause := range map[string]string{
		getRaw + "?correlid=" + someID:               "correlId",
		getRaw + "?correlId=":                        "exactly one value",
		getRaw + "?msgId=" + strings.Repeat("0", 48): "zeros",
		getRaw + "?msgId=12":                         "48",
		getRaw + "?wait=5":                           "unit",
		getRaw + "?msgId=%zz":                        "malformed",
		getBatch + "?count=10001":                    "10000",
		putBatch:                                     "no records",
		putRaw + "?keepContext=perhaps":              "true or false",
	} {
		f.do(request, "").want(400, cause)
	}
	f.do(putRaw, "x", "MQ-Priorty: 1").want(400, "Priorty")
	f.do(putRaw, "x", "MQ-Priority: 12").want(400, `"reason":2050`)
	f.do(putBatch, strings.Repeat("{}\n", apiclient.MaxBatch+1)).want(413)
	f.do("POST /api/v1/queues/NONE/messages", "x").want(404, "MQRC_UNKNOWN_OBJECT_NAME")
	f.do("PUT /api/v1/queues/Q/messages", "x").want(405, `"error"`).wantHeaders("Allow: POST")
	f.do("GET /api/v2", "").want(404, "openapi.yaml")
	f.wantBodies("Q", "kept")
}

func TestNamesWithSlashesPercentsAndDotsReachTheirQueues(t *testing.T) {
	f := start(t)
	for _, name := range []string{"a/b%2F", ".."} {
		f.mqsc("DEFINE QLOCAL('" + name + "')")
		must(f.client.Put(t.Context(), name, []*message.Record{{Message: *message.NewText(name)}}, apiclient.PutOptions{}))
		f.wantBodies(name, name)
	}
}

// sendHead sends the head of a put, and leaves the body to the caller.
func (f *fixture) sendHead(length int) net.Conn {
	conn := must(net.Dial("tcp", f.server.Listener.Addr().String()))
	f.t.Cleanup(func() { conn.Close() })
	must(fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", putRaw, length))
	return conn
}

func statusLine(conn net.Conn) string { return must(bufio.NewReader(conn).ReadString('\n')) }

func TestABodyOverTheLimitIsRefusedUnread(t *testing.T) {
	if line := statusLine(start(t).sendHead(message.MaxLength + 1)); !strings.Contains(line, "413") {
		t.Error(line)
	}
}

func TestABodyOfUnknownLengthIsReadUpToTheLimit(t *testing.T) {
	f := start(t)
	for _, c := range []struct {
		request        string
		length, status int
	}{{putRaw, 5, 201}, {putRaw, 2 * smallBodyBytes, 201}, {"POST /api/v1/mqsc", smallBodyBytes + 1, 413}} {
		method, path, _ := strings.Cut(c.request, " ")
		r := httptest.NewRequest(method, "http://localhost"+path, io.MultiReader(bytes.NewReader(make([]byte, c.length))))
		r.RemoteAddr = "127.0.0.1:1"
		w := httptest.NewRecorder()
		if f.handler.ServeHTTP(w, r); w.Code != c.status {
			t.Errorf("%d bytes: got %d %s", c.length, w.Code, w.Body)
		}
	}
	if got := f.queued("Q"); len(got[0].Body) != 5 || len(got[1].Body) != 2*smallBodyBytes {
		t.Error("a body changed length")
	}
}

func TestTheLargestMessageGoesThrough(t *testing.T) {
	f := start(t, "ALTER QMGR MAXMSGL(104857600)", "ALTER QLOCAL(Q) MAXMSGL(104857600)")
	body := strings.Repeat("0123456789abcde\xff", message.MaxLength/16)
	f.do(putRaw, body).want(201)
	if f.do(getRaw, "").want(200).body != body {
		t.Error("the body changed")
	}
}

func TestAGetWaitsForItsFirstMessageOnly(t *testing.T) {
	f := start(t)
	got := make(chan reply)
	go func() { got <- f.do(getBatch+"?wait=1h&count=5", "") }()
	f.awaitQueue(hasGetter)
	f.do(putBatch, lines("a", "b")).want(201)
	(<-got).want(200, `"body":"a"`, `"body":"b"`)
	f.wantBodies("Q")
}

func TestAGetStopsAtTheSyncpointLimit(t *testing.T) {
	f := start(t)
	f.do(putBatch, lines("a", "b", "c")).want(201)
	f.mqsc("ALTER QMGR MAXUMSGS(2)")
	f.do(getBatch+"?count=3", "").want(200, `"body":"b"`)
	f.wantBodies("Q", "c")
}

func TestABrowseStreamsAndReportsAFailureMidway(t *testing.T) {
	f := start(t)
	f.do(putBatch, strings.Repeat(lines("x"), 500)).want(201)
	seen := 0
	err := f.client.Browse(t.Context(), "Q", apiclient.GetOptions{Wait: time.Hour}, func(*message.Record) error {
		if seen++; seen == 500 {
			f.mqsc("ALTER QLOCAL(Q) GET(DISABLED)")
		}
		return nil
	})
	if seen != 500 || !errors.Is(err, message.ReasonGetInhibited) {
		t.Errorf("saw %d and then %v", seen, err)
	}
}

func TestCloseEndsWaitsAndUploadsAndBacksOutUnits(t *testing.T) {
	f := start(t)
	f.do(putRaw, "held").want(201)
	f.do(getRaw+"?unit="+f.begin(), "").want(200)
	got := make(chan reply)
	go func() { got <- f.do(getRaw+"?wait=1h", "") }()
	f.awaitQueue(hasGetter)
	if line := statusLine(f.sendHead(10)); !strings.Contains(line, "100") {
		t.Fatal(line)
	}

	f.handler.Close()
	(<-got).want(http.StatusServiceUnavailable, `"reason":2162`)
	f.do(putRaw, "late").want(http.StatusServiceUnavailable)
	f.wantBodies("Q", "held")
}

func BenchmarkPutBatch(b *testing.B) {
	f := &fixture{t: b, users: auth.New("", "")}
	f.manager = must(mqcore.Open(b.TempDir(), mqcore.Options{Logger: quiet}))
	f.serve(nil)
	defer f.close()
	f.mqsc("DEFINE QLOCAL(Q) MAXDEPTH(999999999)")
	const size = 1000
	batch := strings.Repeat(lines(strings.Repeat("x", 1024)), size)
	for b.Loop() {
		f.do(putBatch, batch).want(201)
	}
	b.ReportMetric(float64(b.N*size)/b.Elapsed().Seconds(), "msgs/s")
}
