package mqclient

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mqbridge/internal/mq/mqclient"
	"mqbridge/internal/mq/mqwire"
	"mqbridge/internal/support/secret"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/ibmclient"
)

// steps returns the first two words of each line of a report.
func steps(report string) string {
	var words []string
	for line := range strings.Lines(report) {
		fields := strings.Fields(line)
		words = append(words, strings.TrimPrefix(fields[0]+" "+fields[1], "ok "))
	}
	return strings.Join(words, ", ")
}

func TestPingReportsEachStepAndTakesNoMessage(t *testing.T) {
	t.Parallel()
	const body = "a private order"
	server := ibmclient.Serve(t, bridge.Options{MQSC: `DEFINE QLOCAL(DEV.ORDERS)
DEFINE QLOCAL(DEV.BUSY)
DEFINE QLOCAL(DEV.SHUT) GET(DISABLED)`})
	server.Do(body, "put", "DEV.ORDERS")
	before := server.Do("", "browse", "DEV.ORDERS", "--json")

	password := server.Plain.Password
	right, wrong := filepath.Join(t.TempDir(), "right"), filepath.Join(t.TempDir(), "wrong")
	testenv.Require(t, os.WriteFile(right, []byte("\ufeff"+password+"\r\n"), 0o600))
	testenv.Require(t, os.WriteFile(wrong, []byte("guess"), 0o600))

	consumer, err := mqclient.Dial(t.Context(), mqclient.Settings{
		Addrs: []string{server.MQAddr}, Channel: ibmclient.PlainChannel, User: "app", Password: secret.Value(password),
	})
	if err != nil {
		t.Fatal(err)
	}
	defer consumer.Close()
	if _, err := consumer.Open(t.Context(), "DEV.BUSY", mqclient.OpenOptions{Input: true}); err != nil {
		t.Fatal(err)
	}

	const (
		connected = "connect, negotiation, login, inquiry, limits, "
		browsed   = "open, browse, close, backout, disconnect"
	)
	relay, nobody := startRelay(t, server.MQAddr, nil, nil), testenv.FreeAddr(t)
	usual := map[string]string{"--conn-name": server.MQAddr, "--channel": ibmclient.PlainChannel, "--user": "app", "--password-file": right}
	for _, c := range []struct{ args, steps, says string }{
		{"", connected + "backout, disconnect", "QM1"},
		{"DEV.ORDERS --exclusive --conn-name " + relay.addr, connected + browsed, "15 bytes"},
		{"DEV.ORDERS --channel TLS.SVRCONN --tls-ca " + server.Authority.CertFile, "connect, TLS, negotiation, login, inquiry, limits, " + browsed, "TLS 1.3"},
		{"DEV.BUSY --conn-name " + nobody + "," + server.MQAddr, connected + browsed, "empty"},
		{"--conn-name " + nobody, "FAIL connect", "2538"},
		{"--channel TLS.SVRCONN --tls", "connect, FAIL TLS", "certificate"},
		{"--channel TLS.SVRCONN", "connect, FAIL negotiation", "SSLCIPH"},
		{"--channel NONE", "connect, FAIL negotiation", "2540"},
		{"--password-file " + wrong, "connect, negotiation, FAIL login", "2035"},
		{"--qmgr OTHER", "connect, negotiation, FAIL login", "2058"},
		{"DEV.NONE", connected + "FAIL open", "2085"},
		{"SYSTEM.ADMIN.QMGR.EVENT", connected + "FAIL open", "2035"},
		{"DEV.BUSY --exclusive", connected + "FAIL open", "2042"},
		{"DEV.SHUT", connected + "open, FAIL browse", "GET(ENABLED)"},
	} {
		args := strings.Fields("ping " + c.args)
		for flag, value := range usual {
			if !slices.Contains(args, flag) {
				args = append(args, flag, value)
			}
		}
		result := server.Try("", args...)
		if steps(result.Stdout) != c.steps || !strings.Contains(result.Stdout, c.says) || (result.ExitCode == 1) != strings.Contains(c.steps, "FAIL") {
			t.Errorf("ping %s exits %d with\n%s%swant %s, and a word of %q", c.args, result.ExitCode, result.Stdout, result.Stderr, c.steps, c.says)
		}
		if printed := result.Stdout + result.Stderr; strings.Contains(printed, password) || strings.Contains(printed, body) {
			t.Errorf("ping %s shows the password or the body:\n%s", c.args, printed)
		}
	}

	if after := server.Do("", "browse", "DEV.ORDERS", "--json"); after != before {
		t.Errorf("the queue held\n%s and now holds\n%s", before, after)
	}
	for _, s := range requestsIn(relay.recording()) {
		destructive := s.kind() == mqwire.TypeRequest && s.body().Int(20)&mqwire.GetBrowseFirst == 0
		if destructive || slices.Contains([]mqwire.Type{mqwire.TypeGet, mqwire.TypePut, mqwire.TypePut1, mqwire.TypeCommit}, s.kind()) {
			t.Errorf("ping sent a request of type %02X that could change a queue", byte(s.kind()))
		}
	}
}
