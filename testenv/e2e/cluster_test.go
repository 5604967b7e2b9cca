package e2e

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"mqbridge/internal/api/apiclient"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/nats"
)

const adminPassword = "cluster-admin"

// newInstance describes a replicated server whose archive is in a folder that the instances share.
func newInstance(t *testing.T, natsURL, name, archive string) *bridge.Server {
	return bridge.New(t, bridge.Options{
		AdminPassword: adminPassword, AppPassword: "cluster-app",
		Worker: "bootstrap.servers=127.0.0.1:1\n" + converters,
		Config: archiveIn(archive),
		Env:    []string{"BRIDGE_QMGR=PAY", "BRIDGE_INSTANCE=" + name, "BRIDGE_NATS_URL=" + natsURL},
	})
}

func archiveIn(dir string) string {
	return fmt.Sprintf("sinks: [{name: recovery, queue: %s, file: {dir: %q}}]", streamQueue, dir)
}

const converters = "key.converter=org.apache.kafka.connect.storage.StringConverter\nvalue.converter=org.apache.kafka.connect.storage.StringConverter\n"

func mentions(t testing.TB, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

func refuses(t testing.TB, server *bridge.Server, command string, wants ...string) {
	t.Helper()
	result := server.Try("refused\n", strings.Fields(command)...)
	if result.ExitCode != 1 {
		t.Errorf("bridge %s exits %d: %s", command, result.ExitCode, result.Stdout)
	}
	mentions(t, result.Stderr, wants...)
}

func awaitLog(t *testing.T, server *bridge.Server, from int, text string) {
	t.Helper()
	testenv.Eventually(t, "the log to say "+text, func() error {
		if !strings.Contains(server.Log()[from:], text) {
			return errors.New("it does not")
		}
		return nil
	})
}

// findings holds back a test's errors.
type findings struct {
	testing.TB
	errors []string
}

func (f *findings) Errorf(format string, args ...any) {
	f.errors = append(f.errors, fmt.Sprintf(format, args...))
}

// whileFollowing runs a check of a standby. The lease is real, so a stall of the machine
// can make a standby forget its leader, or take over. A fault of its own shows twice.
func whileFollowing(t *testing.T, leader, standby *bridge.Server, check func(testing.TB)) {
	t.Helper()
	first := &findings{TB: t}
	standby.Follow(leader)
	if check(first); len(first.errors) > 0 {
		t.Logf("the first look found %q", first.errors)
		standby.Follow(leader)
		check(t)
	}
}

func answer(t testing.TB, method, url, password string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	testenv.Require(t, err)
	request.SetBasicAuth("admin", password)
	response, err := http.DefaultClient.Do(request)
	testenv.Require(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	testenv.Require(t, err)
	return fmt.Sprintf("%s %s", response.Status, body)
}

func checkStandby(t testing.TB, standby *bridge.Server) {
	t.Helper()
	const refusal = "503 Service Unavailable"
	for url, wants := range map[string][]string{
		"GET " + standby.MetricsURL + "/healthz":                            {"200 OK"},
		"GET " + standby.MetricsURL + "/startupz":                           {"200 OK"},
		"GET " + standby.MetricsURL + "/readyz":                             {refusal, "a leads"},
		"GET " + standby.URL + "/console/":                                  {"200 OK", "<html"},
		"GET " + standby.URL + "/api/v1/status":                             {"200 OK", `"ready":false`, `"queues":[]`, `"role":"standby"`},
		"POST " + standby.URL + "/api/v1/queues/DEV.QUEUE.2/messages":       {refusal, "nothing was done", "a leads", `"outcome":"failed"`, `"standby":true`},
		"POST " + standby.URL + "/ibmmq/rest/v2/admin/action/qmgr/PAY/mqsc": {refusal, "nothing was done", "a leads", `"reasonCode":2059`},
		"POST " + standby.ConnectURL + "/connectors":                        {refusal, "nothing was done", "does not lead", `"error_code":503`},
	} {
		method, url, _ := strings.Cut(url, " ")
		mentions(t, answer(t, method, url, adminPassword), wants...)
	}
	mentions(t, answer(t, http.MethodGet, standby.URL+"/api/v1/status", "wrong"), "401 Unauthorized")
	if conn, err := net.Dial("tcp", standby.MQAddr); err == nil {
		t.Errorf("a standby accepts MQ clients: %v", conn.Close())
	}
	mentions(t, standby.Do("", "status"), "PAY is not served here", "a leader", "b standby")
	refuses(t, standby, "put DEV.QUEUE.2", "nothing was done", "a leads")
	refuses(t, standby, "drain", "only its leader can drain", "a leads")
}

// runSender starts another queue manager, which sends what is put to FAR to DEV.QUEUE.3 at one of some addresses.
func runSender(t *testing.T, receiver *bridge.Server, connName string) *bridge.Server {
	receiver.Do(`DEFINE CHANNEL(TO.PAY) CHLTYPE(RCVR)
SET CHLAUTH(TO.PAY) TYPE(QMGRMAP) QMNAME(QM1) ADDRESS('127.0.0.1') USERSRC(MAP) MCAUSER('app')`, "mqsc")
	return bridge.Run(t, bridge.Options{MQSC: fmt.Sprintf(`DEFINE QLOCAL(PAY) USAGE(XMITQ)
DEFINE QREMOTE(FAR) RNAME(DEV.QUEUE.3) RQMNAME(PAY)
DEFINE CHANNEL(TO.PAY) CHLTYPE(SDR) XMITQ(PAY) CONNAME('%s') SHORTRTY(999) SHORTTMR(1)
START CHANNEL(TO.PAY)`, connName)})
}

func awaitMessages(t *testing.T, server *bridge.Server, queue string, want ...string) {
	t.Helper()
	testenv.Eventually(t, "the messages on "+queue, func() error {
		if got := browsed(t, server, queue); !slices.Equal(got, want) {
			return fmt.Errorf("it holds %q", got)
		}
		return nil
	})
}

func TestStandbysTakeOverFromALeaderThatStopsDiesOrFreezes(t *testing.T) {
	t.Parallel()
	cluster, archive := nats.StartProcesses(t, nats.Options{}), t.TempDir()
	a, b := newInstance(t, cluster.URL, "a", archive), newInstance(t, cluster.URL, "b", archive)
	operator := newInstance(t, cluster.URL, "operator", archive) // It is never started.
	operator.Setenv("BRIDGE_URL", b.URL+","+a.URL)
	operator.Do("", "cluster", "init")
	a.Start()
	b.Join()
	whileFollowing(t, a, b, func(t testing.TB) {
		checkStandby(t, b)
		mentions(t, operator.Do("", "status"), "PAY is ready", "a leader", "b standby")
	})
	awaitLog(t, b, 0, "Instance b of queue manager PAY is standing by")
	mentions(t, b.Log(), "must be shared by every instance")
	mentions(t, b.Reload("sinks: 3"), "refused")
	mentions(t, b.Reload(archiveIn(archive)), "reloaded")
	put(t, operator, "first")
	operator.Do("ALTER QLOCAL(DEV.QUEUE.2) PUT(DISABLED)", "mqsc")
	sender := runSender(t, operator, b.ConnName()+","+a.ConnName())
	sender.Do("sent to a", "put", "FAR")
	awaitMessages(t, operator, "DEV.QUEUE.3", "sent to a")

	b.Follow(a)
	a.Stop()
	sender.Do("sent to b", "put", "FAR")
	b.AwaitLead()
	awaitMessages(t, operator, "DEV.QUEUE.3", "sent to a", "sent to b")
	put(t, operator, "after a hand-over")
	a.Join()
	a.Follow(b)

	frozenAt := len(b.Log())
	b.Signal(syscall.SIGSTOP)
	a.AwaitLead()
	put(t, operator, "after a freeze")
	b.Signal(syscall.SIGCONT)
	awaitLog(t, b, frozenAt, "back to standing by")
	b.Follow(a)

	a.Kill()
	b.AwaitLead()
	put(t, operator, "after a death")
	operator.Do("", "drain")
	all := []string{"first", "after a hand-over", "after a freeze", "after a death"}
	expect(t, "the queue", browsed(t, operator, sourceQueue), all...)
	expect(t, "the archive", archived(t, operator, archive), all...)
	mentions(t, operator.Do("DISPLAY QLOCAL(DEV.QUEUE.2) PUT", "mqsc"), "PUT(DISABLED)")
	b.Stop()
}

func TestADataFolderMovesOntoAClusterAndBack(t *testing.T) {
	t.Parallel()
	cluster, archive := nats.StartProcesses(t, nats.Options{}), t.TempDir()
	a, b := newInstance(t, "", "a", archive), newInstance(t, cluster.URL, "b", archive)
	a.Start()
	a.Do("DEFINE QLOCAL(ALONE) MAXDEPTH(7)", "mqsc")
	put(t, a, "archived alone")
	a.AwaitDrained(archiveSink)
	a.Do("", "sink", "pause", "recovery")
	put(t, a, "queued alone")

	refuses(t, a, "cluster import", "set BRIDGE_NATS_URL")
	a.Setenv("BRIDGE_NATS_URL", cluster.URL)
	refuses(t, a, "cluster import", "stop the server")
	a.Stop()
	refuses(t, a, "cluster export", "belongs to no cluster")
	refuses(t, a, "serve", "bridge cluster import")
	a.Setenv("BRIDGE_QMGR", "OTHER")
	refuses(t, a, "cluster import", "belongs to queue manager PAY", "BRIDGE_QMGR")
	a.Setenv("BRIDGE_QMGR", "PAY")
	mentions(t, a.Do("", "cluster", "import"), "PAY is now on the stream")

	b.Start()
	b.AwaitSink(archiveSink, "to be as it was", func(s apiclient.SinkStatus) bool { return s.State == "paused" && s.Backlog == 1 })
	b.Do("", "sink", "resume", "recovery")
	b.Do("DEFINE QLOCAL(TOGETHER) MAXDEPTH(8)", "mqsc")
	put(t, b, "replicated")
	refuses(t, b, "cluster export", "stop the server")
	b.Stop()

	a.Setenv("BRIDGE_NATS_URL", "")
	refuses(t, a, "serve", "bridge cluster export")
	refuses(t, a, "drain", "only its leader can drain")
	refuses(t, a, "cluster export", "--nats-is-gone")
	a.Setenv("BRIDGE_NATS_URL", cluster.URL)
	mentions(t, a.Do("", "cluster", "export"), "now stands alone")
	refuses(t, b, "serve", "export")
	for _, server := range cluster.Servers {
		testenv.Require(t, server.Kill())
	}

	a.Setenv("BRIDGE_NATS_URL", "")
	a.Start()
	put(t, a, "alone again")
	a.Do("", "drain")
	all := []string{"archived alone", "queued alone", "replicated", "alone again"}
	expect(t, "the queue", browsed(t, a, sourceQueue), all...)
	expect(t, "the archive", archived(t, a, archive), all...)
	mentions(t, a.Do("DISPLAY QLOCAL(*) MAXDEPTH", "mqsc"), "QUEUE(ALONE)", "MAXDEPTH(7)", "QUEUE(TOGETHER)", "MAXDEPTH(8)")
	a.Stop()

	b.Setenv("BRIDGE_NATS_URL", "")
	b.Do("", "cluster", "export", "--nats-is-gone")
	b.Start()
	expect(t, "the last leader's queue", browsed(t, b, sourceQueue), all[:3]...)
}
