package limits

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"mqbridge/internal/mq/mqclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
)

const (
	mib = 1 << 20

	messagePath = "/api/v1/queues/Q/messages"
	recordsPath = "/api/v1/queues/Q/records"
	ibmPath     = "/ibmmq/rest/v3/messaging/qmgr/QM1/queue/Q/message"

	script = `ALTER QMGR MAXMSGL(104857600)
DEFINE QLOCAL(Q) MAXDEPTH(999999999) MAXMSGL(104857600) REPLACE
DEFINE QLOCAL(OTHER) REPLACE
DEFINE CHANNEL(APP) CHLTYPE(SVRCONN) MAXMSGL(104857600) REPLACE
`
)

func TestMain(m *testing.M) { bridge.Main(m) }

type rig struct {
	*bridge.Server
	t *testing.T
}

// start runs a server under a GOMEMLIMIT, in a test that runs beside the others.
func start(t *testing.T, memory string, o bridge.Options) rig {
	t.Parallel()
	o.MQSC, o.Env = script+o.MQSC, append(o.Env, "GOMEMLIMIT="+memory)
	return rig{bridge.Run(t, o), t}
}

type answer struct {
	status     int
	retryAfter string
	// text is the start of the body.
	text string
}

func (a answer) want(t *testing.T, status int, text string) {
	t.Helper()
	if a.status != status || !strings.Contains(a.text, text) || status == http.StatusServiceUnavailable && a.retryAfter == "" {
		t.Errorf("got %+v, want status %d with %q", a, status, text)
	}
}

func answerOf(response *http.Response, err error) answer {
	if err != nil {
		return answer{text: err.Error()}
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10))
	_, _ = io.Copy(io.Discard, response.Body)
	return answer{response.StatusCode, response.Header.Get("Retry-After"), string(text)}
}

// call is safe for concurrent use. Headers are names and values in turn.
func (r rig) call(method, url string, body io.Reader, headers ...string) answer {
	request, err := http.NewRequestWithContext(r.t.Context(), method, url, body)
	if err != nil {
		return answer{text: err.Error()}
	}
	request.Header.Set("Content-Type", "text/plain")
	request.Header.Set("ibm-mq-rest-csrf-token", "x")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return answerOf(http.DefaultClient.Do(request))
}

func (r rig) post(path string, body []byte) answer {
	return r.call("POST", r.URL+path, bytes.NewReader(body))
}

func text(length int) []byte { return bytes.Repeat([]byte("x"), length) }

// dial connects from 127.0.0.host. Every other caller has 127.0.0.1.
func (r rig) dial(host byte, url string) net.Conn {
	r.t.Helper()
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, host)}}
	conn, err := dialer.DialContext(r.t.Context(), "tcp", strings.TrimPrefix(url, "http://"))
	testenv.Require(r.t, err)
	r.t.Cleanup(func() { _ = conn.Close() })
	testenv.Require(r.t, conn.SetDeadline(time.Now().Add(testenv.Patience)))
	return conn
}

// ask sends a request without its body, and returns the first answer.
func ask(conn net.Conn, method, path string, headers ...string) answer {
	lines := append([]string{method + " " + path + " HTTP/1.1", "Host: localhost"}, headers...)
	if _, err := fmt.Fprint(conn, strings.Join(lines, "\r\n"), "\r\n\r\n"); err != nil {
		return answer{text: err.Error()}
	}
	return answerOf(http.ReadResponse(bufio.NewReader(conn), nil))
}

func (r rig) openMQ(queue string) (*mqclient.Conn, *mqclient.Queue) {
	r.t.Helper()
	conn, err := mqclient.Dial(r.t.Context(), mqclient.Settings{Addrs: []string{r.MQAddr}, Channel: "APP"})
	testenv.Require(r.t, err)
	r.t.Cleanup(func() { _ = conn.Close() })
	q, err := conn.Open(r.t.Context(), queue, mqclient.OpenOptions{Output: true, Input: true, Inquire: true})
	testenv.Require(r.t, err)
	return conn, q
}

func (r rig) putMQ(q *mqclient.Queue, body []byte) error {
	m := message.NewText("")
	m.Body = body
	return q.Put(r.t.Context(), m, mqclient.PutOptions{})
}

// othersGoOn puts a small message over HTTP, and gets it over a new MQ connection.
func (r rig) othersGoOn() {
	r.t.Helper()
	r.post("/api/v1/queues/OTHER/messages", []byte("small")).want(r.t, http.StatusCreated, "")
	conn, q := r.openMQ("OTHER")
	_, err := q.Get(r.t.Context(), mqclient.GetOptions{})
	testenv.Require(r.t, err)
	testenv.Require(r.t, conn.Close())
}

func (r rig) wantDepth(q *mqclient.Queue, want int) {
	r.t.Helper()
	if depth, err := q.Depth(r.t.Context()); err != nil || depth != want {
		r.t.Fatalf("the depth is %d (%v), want %d", depth, err, want)
	}
}
