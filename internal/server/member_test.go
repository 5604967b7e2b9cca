package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mqbridge/config"
	"mqbridge/internal/admin/mqsc"
	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/storage/jetstream"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/nats"
)

// instance is a replicated server in this process.
type instance struct {
	running
	t *testing.T
}

func memberSettings(t *testing.T, url string, environ ...string) []string {
	return append([]string{
		"BRIDGE_NATS_URL=" + url, "BRIDGE_NATS_REPLICAS=1", "BRIDGE_DATA_DIR=" + t.TempDir(),
		"BRIDGE_QMGR=QM1", "BRIDGE_CONFIG=" + textFile(t, "sinks: []"),
		"BRIDGE_MQ_ADDR=" + testenv.FreeAddr(t), "BRIDGE_HTTP_ADDR=127.0.0.1:0", "BRIDGE_METRICS_ADDR=127.0.0.1:0",
	}, environ...)
}

func initCluster(t *testing.T, environ []string) {
	t.Helper()
	settings, err := config.Load(environ)
	must(t, err)
	_, err = Init(t.Context(), settings, Options{})
	must(t, err)
}

// join creates the queue manager if need be, and returns once the instance leads or has heard the leader.
func join(t *testing.T, timing jetstream.Timing, environ []string) *instance {
	t.Helper()
	initCluster(t, environ)
	ctx, cancel := context.WithCancel(t.Context())
	i := &instance{running{cancel: cancel}, t}
	i.launch(ctx, t, environ, Options{timing: timing})
	return i
}

// steady is a timing under which no load on the machine changes the leader.
var steady = jetstream.Timing{Heartbeat: 20 * time.Millisecond, Lease: time.Minute, StepDown: time.Minute}

func (i *instance) awaitLead() {
	i.t.Helper()
	eventually(i.t, "the lead", func() bool { return i.probe(i.t, "/readyz") == http.StatusOK })
}

func (i *instance) handOverTo(next *instance) {
	i.t.Helper()
	i.cancel()
	must(i.t, i.wait())
	next.awaitLead()
}

func (i *instance) mqsc(command string) string {
	i.t.Helper()
	result, err := i.client.MQSC(i.t.Context(), command)
	must(i.t, err)
	if result.Completion != 0 {
		i.t.Fatalf("%s: %q", command, result.Text)
	}
	return strings.Join(result.Text, "\n")
}

func (i *instance) status() *apiclient.Status {
	i.t.Helper()
	status, err := i.client.Status(i.t.Context())
	must(i.t, err)
	return status
}

func (i *instance) awaitSinks(want string) {
	i.t.Helper()
	testenv.Eventually(i.t, "the sinks to be "+want, func() error {
		var got []string
		for _, sink := range i.status().Sinks {
			got = append(got, fmt.Sprint(sink.Name, " ", sink.State, " ", sink.Backlog))
		}
		if text := strings.Join(got, ", "); text != want {
			return errors.New("they are " + text)
		}
		return nil
	})
}

func textFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestATakeOverKeepsAnOperatorsChangesAndBringsInChangedScripts(t *testing.T) {
	t.Parallel()
	url := nats.Start(t).URL
	withScript := func(depth int) *instance {
		script := fmt.Sprintf("DEFINE QLOCAL(PAY) MAXDEPTH(%d) REPLACE\n", depth)
		return join(t, steady, memberSettings(t, url, "BRIDGE_MQSC="+textFile(t, script)))
	}
	leader := withScript(1)
	leader.awaitLead()
	passTo := func(next *instance, put, depth string) {
		t.Helper()
		leader.handOverTo(next)
		leader = next
		if got := leader.mqsc("DISPLAY QLOCAL(PAY) PUT MAXDEPTH"); !strings.Contains(got, put) || !strings.Contains(got, depth) {
			t.Fatalf("want %s and %s in %s", put, depth, got)
		}
	}
	leader.mqsc("ALTER QLOCAL(PAY) PUT(DISABLED)")
	passTo(withScript(1), "PUT(DISABLED)", "MAXDEPTH(1)")
	passTo(withScript(2), "PUT(DISABLED)", "MAXDEPTH(2)")
	passTo(withScript(1), "PUT(DISABLED)", "MAXDEPTH(1)")
}

func TestAStandbyThatAnUpdateHasYetToReachLeavesTheNewerFilesInForce(t *testing.T) {
	t.Parallel()
	m, err := openOn(simdisk.New(), mqcore.Options{Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	defer func() { must(t, m.Close()) }()
	declaring := func(topic string, joined time.Time) string {
		s := &server{Options: Options{Logger: slog.New(slog.DiscardHandler)}, member: &member{joined: joined}, declared: make([]Connector, 2)}
		s.scripts = []mqsc.Script{{Statements: []mqsc.Statement{{Text: topic}}}}
		s.declared[0].Name, s.declared[0].Config = "orders", map[string]string{"topic": topic}
		s.declared[1].Name = "payments"
		d, err := s.due(m)
		must(t, errors.Join(err, d.record(m)))
		return fmt.Sprint(d.scripts, len(d.connectors))
	}
	early, late := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	got := [...]string{declaring("a", early), declaring("b", early), declaring("a", early), declaring("b", early), declaring("a", late)}
	if got != [...]string{"true 2", "true 2", "false 1", "true 2", "true 2"} {
		t.Errorf("the scripts and the numbers of connectors that are due are %q", got)
	}
}

func TestAClusterThatRanItsScriptsWithoutARecordOfThemChangesNothing(t *testing.T) {
	t.Parallel()
	quiet := slog.New(slog.DiscardHandler)
	statements, err := mqsc.Split(strings.NewReader("DEFINE QLOCAL(PAY) MAXDEPTH(1) REPLACE\nDEFINE QLOCAL(GONE)\n"))
	must(t, err)
	s := &server{
		Options: Options{Logger: quiet}, settings: &config.Settings{Replication: &config.Replication{}},
		member: &member{}, scripts: []mqsc.Script{{Statements: statements}},
	}
	m, err := openOn(simdisk.New(), mqcore.Options{Logger: quiet})
	must(t, err)
	defer func() { must(t, m.Close()) }()
	conn, err := privileged(m)
	must(t, err)
	must(t, conn.Define(mqcore.LocalQueue, "PAY", mqcore.Attributes{"MAXDEPTH": "2"}, mqcore.DefineOptions{}))
	must(t, errors.Join(conn.SetKey(keySpace, keySeeded, []byte("1")), conn.Commit()))
	d, err := s.due(m)
	must(t, errors.Join(err, d.record(m)))

	changes, err := s.configure(m)
	must(t, err)
	if len(changes) != 2 || changes[0].Action != mqsc.Kept || changes[1].Action != mqsc.Kept {
		t.Errorf("the changes are %+v", changes)
	}
}

func TestALeaderWithOtherSinksKeepsTheMessagesOfThoseThatItLacks(t *testing.T) {
	t.Parallel()
	url := nats.Start(t).URL
	const toQueue = "  - {name: %s, queue: %s, toQueue: {name: %s}}\n"
	both := "sinks:\n" + fmt.Sprintf(toQueue, "one", "DEV.STREAM.QUEUE", "DEV.QUEUE.2") + fmt.Sprintf(toQueue, "two", "DEV.STREAM.QUEUE", "DEV.QUEUE.3")
	first := join(t, steady, memberSettings(t, url, "BRIDGE_CONFIG="+textFile(t, both)))
	first.awaitLead()

	file := textFile(t, "sinks: []\n")
	second := join(t, steady, memberSettings(t, url, "BRIDGE_CONFIG="+file))
	reload := func(text string) {
		must(t, os.WriteFile(file, []byte(text), 0o600))
		second.reload <- os.Interrupt
		second.reload <- os.Interrupt // which is taken once the first is done
	}
	reload("sinks:\n" + fmt.Sprintf(toQueue, "one", "DEV.STREAM.QUEUE", "DEV.QUEUE.2") + fmt.Sprintf(toQueue, "odd", "NO.SUCH.QUEUE", "DEV.QUEUE.2"))
	first.handOverTo(second)
	must(t, second.put(t, "kept"))
	second.awaitSinks("one running 0, two unconfigured 1")
	if warnings := fmt.Sprint(second.status().Replication.Warnings); !strings.Contains(warnings, "NO.SUCH.QUEUE") {
		t.Errorf("the warnings are %s", warnings)
	}

	reload(both)
	second.awaitSinks("one running 0, two running 0")
	for _, queue := range []string{"DEV.QUEUE.2", "DEV.QUEUE.3"} {
		if got := second.mqsc("DISPLAY QLOCAL(" + queue + ") CURDEPTH"); !strings.Contains(got, "CURDEPTH(1)") {
			t.Error(got)
		}
	}
	if warnings := fmt.Sprint(second.status().Replication.Warnings); strings.Contains(warnings, "NO.SUCH.QUEUE") {
		t.Errorf("the warnings are still %s", warnings)
	}
}

func TestLosingNATSIsNeverAReasonToGiveUp(t *testing.T) {
	t.Parallel()
	broker := nats.Start(t)
	quick := jetstream.Timing{Heartbeat: 20 * time.Millisecond, Lease: 200 * time.Millisecond, Resend: 100 * time.Millisecond, StepDown: 500 * time.Millisecond}
	i := join(t, quick, memberSettings(t, broker.URL))
	for range maxRecoveries + 1 {
		i.awaitLead()
		broker.Stop()
		eventually(t, "a refusal", func() bool {
			_, err := i.client.MQSC(t.Context(), "ALTER QLOCAL(DEV.QUEUE.2) DESCR(X)")
			refusal, ok := errors.AsType[*apiclient.Error](err)
			return ok && refusal.Standby && errors.Is(err, message.ReasonQMgrNotAvailable)
		})
		if code := i.probe(t, "/healthz"); code != http.StatusOK {
			t.Fatalf("/healthz is %d", code)
		}
		broker.Restart()
	}
	eventually(t, "a put", func() bool { return i.put(t, "resumed") == nil })
}

func TestAStandbyFindsAtItsStartWhatWouldSpoilATakeOver(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { _ = taken.Close() }()
	for want, setting := range map[string]string{
		"BRIDGE_MQ_ADDR": "BRIDGE_MQ_ADDR=" + taken.Addr().String(),
		"file:1":         "BRIDGE_MQSC=" + textFile(t, "DEFINE QLOCAL(A) MAXDEPTH(many)\n"),
	} {
		settings, err := config.Load(memberSettings(t, "nats://"+testenv.FreeAddr(t), setting))
		must(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
		if err := Run(ctx, settings, Options{Logger: slog.New(slog.DiscardHandler)}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v", setting, err)
		}
		cancel()
	}
}

func TestCheckSaysWhichArchivesMustBeShared(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	sinks := fmt.Sprintf(`sinks:
  - {name: beside, queue: DEV.STREAM.QUEUE, file: {dir: %[1]s-archive}}
  - {name: uploaded, queue: DEV.STREAM.QUEUE, file: {dir: %[1]s/spool, upload: {url: "s3://bucket/mq"}}}
`, data)
	settings, err := config.Load([]string{"BRIDGE_QMGR=QM1", "BRIDGE_NATS_URL=nats://127.0.0.1:1", "BRIDGE_DATA_DIR=" + data, "BRIDGE_CONFIG=" + textFile(t, sinks)})
	must(t, err)
	var log strings.Builder
	report, err := Check(settings, Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	must(t, err)
	if !strings.Contains(log.String(), "sink beside: ") || strings.Contains(log.String(), "sink uploaded") {
		t.Errorf("the log is %s", &log)
	}
	if len(report.Notes) != 1 || !strings.Contains(report.Notes[0], data+"-archive must be shared") {
		t.Errorf("the notes are %q", report.Notes)
	}
}
