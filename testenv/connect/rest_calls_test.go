package connect_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"mqbridge/testenv"
	"mqbridge/testenv/connect"
)

// restCall is a request of testdata/rest.txt, and what real Kafka Connect answers.
type restCall struct{ request, want string }

func readRESTCalls(t *testing.T) (calls []restCall) {
	text, err := os.ReadFile("testdata/rest.txt")
	testenv.Require(t, err)
	for line := range strings.Lines(string(text)) {
		if trimmed := strings.TrimSpace(line); line[0] == '\t' {
			calls[len(calls)-1].want = trimmed
		} else if trimmed != "" && line[0] != '#' {
			calls = append(calls, restCall{request: trimmed})
		}
	}
	return calls
}

// restServer is a Connect API whose connectors read queue Q of QM1 at mqAddr.
type restServer struct{ url, mqAddr string }

// replay makes the calls in order. Connect's status trails its changes, so a GET
// is repeated until it agrees.
func (s restServer) replay(t *testing.T, calls []restCall) {
	for i, call := range calls {
		check := func() error {
			if got, body := s.send(t, call.request); got != call.want {
				return fmt.Errorf("call %d, %s\n got %s\nwant %s\nbody %.400s", i+1, call.request, got, call.want, body)
			}
			return nil
		}
		if strings.HasPrefix(call.request, "GET") {
			testenv.Eventually(t, call.request, check)
		} else if err := check(); err != nil {
			t.Error(err)
		}
	}
}

// send returns the reply's status, Location and shape on one line, and its body.
func (s restServer) send(t *testing.T, line string) (string, []byte) {
	host, port, _ := net.SplitHostPort(s.mqAddr)
	class := fmt.Sprintf(`"connector.class":%q`, connect.ConnectorClass)
	good := fmt.Sprintf(`%s,"topic":"t","mq.queue":"Q","mq.queue.manager":"QM1","mq.channel.name":"DEV.APP.SVRCONN",`+
		`"mq.connection.name.list":"%s(%s)","mq.record.builder":"com.ibm.eventstreams.connect.mqsource.builders.DefaultRecordBuilder"`,
		class, host, port)
	method, rest, _ := strings.Cut(strings.NewReplacer("$CLASS", class, "$GOOD", good).Replace(line), " ")
	path, body, _ := strings.Cut(rest, " ")
	contentType := "application/json"
	if method == "FORM" {
		method, contentType = http.MethodPost, "application/x-www-form-urlencoded"
	}
	request, err := http.NewRequestWithContext(t.Context(), method, s.url+path, strings.NewReader(body))
	testenv.Require(t, err)
	request.Header.Set("Content-Type", contentType)
	response, err := http.DefaultClient.Do(request)
	testenv.Require(t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	testenv.Require(t, err)
	location := strings.TrimPrefix(response.Header.Get("Location"), s.url)
	return strings.Join(strings.Fields(fmt.Sprintln(response.StatusCode, location, shapeOf(reply))), " "), reply
}
