package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"mqbridge/internal/api/apiclient"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
)

func wantJSONLines(t *testing.T, log string) {
	t.Helper()
	for line := range strings.Lines(log) {
		var entry struct{ Time, Level, Msg string }
		if err := json.Unmarshal([]byte(line), &entry); err != nil || entry.Level == "" {
			t.Errorf("not a JSON log line: %s", line)
		}
	}
}

func TestTheLogIsJSONAndHoldsNoBodyOrSecretWhenAllGoesWrong(t *testing.T) {
	t.Parallel()
	const mark = "HUSH" // in every body and secret
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		http.Error(w, fmt.Sprint(r.URL, r.Header, string(body)), http.StatusBadRequest)
	}))
	t.Cleanup(echo.Close)
	far := bridge.Run(t, bridge.Options{AppPassword: "another"})
	config := fmt.Sprintf(`sinks:
  - name: hook
    queue: %[1]s
    deadLetterQueue: DEV.DEAD.LETTER.QUEUE
    http: {url: "%[2]s/HUSH-path?token=HUSH-query", customHeaders: [{name: Authorization, value: HUSH-header}]}
  - {name: masked, queue: %[1]s, mask: {hash: [id], key: HUSH-0123456789abcdef0123456789abcdef}, toQueue: {name: DEV.QUEUE.2}}
  - {name: kafka, queue: %[1]s, kafka: {brokers: [%[3]q], sasl: {mechanism: PLAIN, username: u, password: HUSH-kafka}}}
  - {name: nats, queue: %[1]s, nats: {url: "nats://%[3]s", subject: s, token: HUSH-nats}}
  - {name: far, queue: %[1]s, toQueue: {name: Q, at: {connName: %[4]q, channel: DEV.APP.SVRCONN, user: app, password: HUSH-mq}}}
`, streamQueue, echo.URL, testenv.FreeAddr(t), far.ConnName())
	server := bridge.Run(t, bridge.Options{Config: config, AdminPassword: "HUSH-admin", Env: []string{"BRIDGE_LOG_FORMAT=json", "BRIDGE_LOG_LEVEL=debug"}})

	put(t, server, `{"id": HUSH-body`)
	server.Try("HUSH-body\n", "put", "NO.SUCH.QUEUE")
	stranger, err := apiclient.New(apiclient.Options{URL: server.URL, User: "admin", Password: "HUSH-wrong"})
	testenv.Require(t, err)
	if _, err := stranger.Status(t.Context()); err == nil {
		t.Error("a wrong password was taken")
	}
	testenv.Eventually(t, "every sink to fail", func() error {
		sinks := server.Status().Sinks
		if slices.ContainsFunc(sinks, func(s apiclient.SinkStatus) bool { return s.State == "running" && s.DeadLettered == 0 }) {
			return fmt.Errorf("they are %+v", sinks)
		}
		return nil
	})
	wantIn(t, server.Reload(strings.Replace(config, "token: HUSH-nats", "token: [HUSH-nats]", 1)), "refused")
	wantIn(t, server.Reload(strings.Replace(config, `"http://`, `"ht tp://`, 1)), "refused")
	fatal := server.Try("", "serve")
	server.Stop()

	log := server.Log() + fatal.Stderr
	wantJSONLines(t, log)
	wantIn(t, log, `"msg":"welcome"`, "refused a login", "sink is retrying", "sink is blocked", `"msg":"the server cannot run"`)
	if fatal.ExitCode != 1 {
		t.Errorf("a start with a bad file exited %d", fatal.ExitCode)
	}
	for line := range strings.Lines(log + far.Log()) {
		if strings.Contains(line, mark) {
			t.Errorf("the log gives something away: %s", line)
		}
	}
}

func TestGOMEMLIMITWinsOverTheCgroup(t *testing.T) {
	t.Parallel()
	wantIn(t, bridge.Run(t, bridge.Options{Env: []string{"GOMEMLIMIT=200MiB"}}).Log(), `"memory is limited" bytes=209715200`)
}
