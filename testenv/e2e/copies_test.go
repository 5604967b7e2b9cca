package e2e

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/kafka"
)

const twoPlainDefines = "DEFINE QL(COPY)\nDEFINE QL(APP) STREAMQ(COPY)\n"

// runWithPausedArchive starts a server whose sink on COPY is behind until it is resumed.
func runWithPausedArchive(t *testing.T, script string) (server *bridge.Server, archive string) {
	t.Helper()
	archive = t.TempDir()
	server = bridge.Run(t, bridge.Options{MQSC: script, Config: fmt.Sprintf("sinks:\n  - {name: out, queue: COPY, file: {dir: %q}}\n", archive)})
	server.Do("", "sink", "pause", "out")
	return server, archive
}

// catchUp resumes that sink, and returns the bodies in its archive.
func catchUp(t *testing.T, server *bridge.Server, archive string) []string {
	t.Helper()
	server.Do("", "sink", "resume", "out")
	server.Do("", "drain")
	return recordBodies(t, server.Do("", "archive", "cat", archive))
}

func text(body string, persistence, priority int32) *message.Record {
	r := &message.Record{Message: *message.NewText(body)}
	r.Persistence, r.Priority = persistence, priority
	return r
}

func putRecords(t *testing.T, server *bridge.Server, queue string, records ...*message.Record) {
	t.Helper()
	_, err := server.Client.Put(t.Context(), queue, records, apiclient.PutOptions{})
	testenv.Require(t, err)
}

// putAndConsume is an application whose own consumer keeps up.
func putAndConsume(t *testing.T, server *bridge.Server, queue string, records ...*message.Record) {
	t.Helper()
	putRecords(t, server, queue, records...)
	for left := len(records); left > 0; {
		before := left
		testenv.Require(t, server.Client.Get(t.Context(), queue, apiclient.GetOptions{Count: min(left, 1000)}, func(*message.Record) error {
			left--
			return nil
		}))
		if left == before {
			t.Fatalf("%s lacks %d originals", queue, left)
		}
	}
}

// putNumbers passes the numbers below n through APP, with the queue's own persistence, and returns them.
func putNumbers(t *testing.T, server *bridge.Server, n int) (bodies []string) {
	t.Helper()
	var records []*message.Record
	for i := range n {
		bodies = append(bodies, strconv.Itoa(i))
		records = append(records, text(bodies[i], message.PersistenceAsQueue, 0))
	}
	for batch := range slices.Chunk(records, 1000) {
		putAndConsume(t, server, "APP", batch...)
	}
	return bodies
}

func wantBodies(t *testing.T, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %d messages, want %d in order:\n%.200s\n%.200s", len(got), len(want), fmt.Sprint(got), fmt.Sprint(want))
	}
}

func TestTwoPlainDefinesKeepSixThousandCopiesAcrossARestart(t *testing.T) {
	server, archive := runWithPausedArchive(t, twoPlainDefines)
	want := putNumbers(t, server, 6000)
	server.Stop()
	server.Start()
	wantBodies(t, catchUp(t, server, archive), want)
}

func TestTwoPlainDefinesLoseNoCopyInAnOutageOfAHundredThousand(t *testing.T) {
	broker := kafka.Run(t, kafka.Options{})
	testenv.Require(t, broker.Stop())
	server := bridge.Run(t, bridge.Options{
		MQSC:   twoPlainDefines,
		Config: fmt.Sprintf("sinks:\n  - {name: out, queue: COPY, kafka: {brokers: [%q], topic: %s}}\n", broker.Addr, topic),
	})
	want := putNumbers(t, server, 100_000)
	server.Kill()
	testenv.Require(t, broker.Start(t.Context()))
	server.Start()
	server.Do("", "drain")

	records, err := broker.ReadToEnd(t.Context(), topic)
	testenv.Require(t, err)
	var got []string
	for _, r := range records {
		got = append(got, string(r.Value))
	}
	slices.Sort(got) // Partitions have no order among them.
	slices.Sort(want)
	wantBodies(t, got, want)
}

func TestACopyForASinkIsAsLargeAsItsOriginal(t *testing.T) {
	server, archive := runWithPausedArchive(t, "ALTER QMGR MAXMSGL(10000000)\n"+twoPlainDefines+"ALTER QL(APP) MAXMSGL(10000000)\n")
	body := strings.Repeat("x", 5<<20)
	server.Do(body+"\n", "put", "APP")
	wantBodies(t, catchUp(t, server, archive), []string{body})
}

func TestNonPersistentCopiesAndNPMCLASSHighOutlastAStopAndAKill(t *testing.T) {
	server, archive := runWithPausedArchive(t, twoPlainDefines+"DEFINE QL(HIGH) NPMCLASS(HIGH)\n")
	putToBoth := func(body string) {
		for _, queue := range []string{"APP", "HIGH"} {
			// IBM's API, as a put through the client has an idempotency key, whose commit is always synced.
			request, err := http.NewRequestWithContext(t.Context(), http.MethodPost,
				server.URL+"/ibmmq/rest/v2/messaging/qmgr/QM1/queue/"+queue+"/message", strings.NewReader(body))
			testenv.Require(t, err)
			request.Header = http.Header{"Content-Type": {"text/plain"}, "Ibm-Mq-Rest-Csrf-Token": {"x"}, "Ibm-Mq-Md-Persistence": {"nonPersistent"}}
			response, err := http.DefaultClient.Do(request)
			testenv.Require(t, err)
			testenv.Require(t, response.Body.Close())
			if response.StatusCode != http.StatusCreated {
				t.Fatalf("the put to %s got %s", queue, response.Status)
			}
		}
	}
	putToBoth("before the stop")
	server.Stop()
	server.Start()
	putToBoth("before the kill")
	server.Kill()
	server.Start()

	want := []string{"before the stop", "before the kill"}
	wantBodies(t, browsed(t, server, "APP"), nil)
	wantBodies(t, browsed(t, server, "HIGH"), want)
	wantBodies(t, catchUp(t, server, archive), want)
}

func TestASinkSeesTheOrderOfAFIFOSource(t *testing.T) {
	server, archive := runWithPausedArchive(t, twoPlainDefines+"ALTER QL(APP) MSGDLVSQ(FIFO)\n")
	putRecords(t, server, "APP", text("create", message.Persistent, 1))
	putRecords(t, server, "APP", text("cancel", message.Persistent, 8))
	server.Kill()
	server.Start()
	if copies := server.Do("", "browse", "COPY", "--json"); !strings.Contains(copies, `"Priority":8`) {
		t.Errorf("the copy has lost its priority: %s", copies)
	}
	wantBodies(t, catchUp(t, server, archive), []string{"create", "cancel"})
}

func TestATopicWithoutASubscriberFailsThePutOrCountsALoss(t *testing.T) {
	server := bridge.Run(t, bridge.Options{MQSC: `DEFINE TOPIC(FEED) TOPICSTR('feed')
DEFINE QA(COPY) TARGET(FEED) TARGTYPE(TOPIC)
DEFINE QL(STRICT) STREAMQ(COPY) STRMQOS(MUSTDUP)
DEFINE QL(APP) STREAMQ(COPY)
`})
	if result := server.Try("m\n", "put", "STRICT"); result.ExitCode == 0 || !strings.Contains(result.Stderr, "2550") {
		t.Errorf("the MUSTDUP put gave %+v", result)
	}
	wantBodies(t, browsed(t, server, "STRICT"), nil)
	server.Do("m\n", "put", "APP")
	want := []apiclient.LostCopies{{Queue: "APP", Reason: 2550, ReasonName: "MQRC_NO_SUBS_MATCHED", Count: 1, Total: 1}}
	if got := server.Status().LostCopies; !slices.Equal(got, want) {
		t.Errorf("the lost copies are %+v", got)
	}
}

func TestLostCopiesFailADrainUntilTheyAreAcknowledged(t *testing.T) {
	server, _ := runWithPausedArchive(t, "DEFINE QL(COPY) MAXDEPTH(1)\nDEFINE QL(APP) STREAMQ(COPY)\n")
	server.Do("kept\nlost\nlost\n", "put", "APP")
	server.Kill()
	server.Start()
	const command = "bridge acknowledge APP --reason 2053 --total 2"
	if status := server.Do("", "status"); !strings.Contains(status, "lost copies: 2 ") || !strings.Contains(status, command) {
		t.Fatalf("the status is\n%s", status)
	}
	server.Do("lost since the operator looked\n", "put", "APP")
	for range 2 {
		server.Do("", strings.Fields(command)[1:]...)
	}
	server.Do("DELETE QL(APP) PURGE", "mqsc")
	wantMetric(t, server, "mqbridge_stream_copies_lost_total", 3)
	wantMetric(t, server, "mqbridge_stream_copies_lost_unacknowledged", 1)

	server.Do("", "sink", "resume", "out")
	drainFails := func() {
		t.Helper()
		if result := server.Try("", "drain"); result.ExitCode != 1 || !strings.Contains(result.Stderr, "lost copies: 1 ") {
			t.Fatalf("the drain gave %+v", result)
		}
	}
	drainFails()
	server.Stop()
	drainFails()
	server.Start()
	if result := server.Try("", "acknowledge", "APP", "--reason", "2053", "--total", "4"); result.ExitCode == 0 {
		t.Fatal("a loss was acknowledged before it happened")
	}
	server.Do("", "acknowledge", "APP", "--reason", "2053", "--total", "3")
	server.Kill()
	server.Start()
	server.Do("", "drain")
	wantMetric(t, server, "mqbridge_stream_copies_lost_unacknowledged", 0)
}

// wantMetric checks the series of a metric that counts APP's copies with reason 2053.
func wantMetric(t *testing.T, server *bridge.Server, name string, want int) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.MetricsURL+"/metrics", nil)
	testenv.Require(t, err)
	response, err := http.DefaultClient.Do(request)
	testenv.Require(t, err)
	page, err := io.ReadAll(response.Body)
	testenv.Require(t, errors.Join(err, response.Body.Close()))
	for line := range strings.Lines(string(page)) {
		if strings.HasPrefix(line, name+"{") && strings.Contains(line, `queue="APP"`) && strings.Contains(line, `code="2053"`) {
			if !strings.HasSuffix(line, fmt.Sprintf(" %d\n", want)) {
				t.Errorf("got %s, want %d", line, want)
			}
			return
		}
	}
	t.Errorf("there is no %s", name)
}

// The application puts and consumes more than the volume holds, while the default archive is paused.
func TestPutsOutlastABESTEFBacklogOnASmallVolume(t *testing.T) {
	const volume, size, puts = 384 << 20, 1 << 20, 512
	dataDir := filepath.Join(testenv.Tmpfs(t, strconv.Itoa(volume)), "data")
	server := bridge.Run(t, bridge.Options{Env: []string{"BRIDGE_DATA_DIR=" + dataDir}})
	server.Do("DEFINE QL(APP) STREAMQ("+streamQueue+")", "mqsc")
	server.Do("", "sink", "pause", "archive")

	body, random := make([]byte, size), rand.NewChaCha8([32]byte{})
	for i := range puts {
		_, _ = random.Read(body[:size/10])
		putAndConsume(t, server, "APP", persistent(body))
		if i == puts*3/4 || i == puts-1 {
			server.Kill()
			server.Start()
		}
	}
	status := server.Status()
	kept := status.Sinks[0].Backlog
	lost := uint64(puts - kept)
	t.Logf("%d copies were kept, and %d lost", kept, lost)
	want := []apiclient.LostCopies{{Queue: "APP", Reason: 2056, ReasonName: "MQRC_Q_SPACE_NOT_AVAILABLE", Count: lost, Total: lost}}
	if kept*size < volume/2 || !slices.Equal(status.LostCopies, want) {
		t.Fatalf("of %d copies %d are queued, and the lost are %+v", puts, kept, status.LostCopies)
	}

	server.Do("", "sink", "resume", "archive")
	server.AwaitDrained(archiveSink)
	putAndConsume(t, server, "APP", persistent(body))
	server.Do("", "acknowledge", "APP", "--reason", "2056", "--total", fmt.Sprint(lost))
	server.Do("", "drain")
	report := server.Try("", "archive", "verify", filepath.Join(dataDir, "archive"))
	if want := fmt.Sprintf(" %d messages", kept+1); report.ExitCode != 0 || !strings.Contains(report.Stdout+report.Stderr, want) {
		t.Fatalf("want%s, got %+v", want, report)
	}
}

func TestADumpStatesOnlyTheLimitsThatWereStated(t *testing.T) {
	server := bridge.Run(t, bridge.Options{MQSC: "DEFINE QL(PLAIN)\nDEFINE QL(STATED) MAXDEPTH(5000)\n"})
	dump := server.Do("", "mqsc", "--dump")
	_, rest, _ := strings.Cut(dump, "STATED")
	if strings.Count(dump, "MAXDEPTH(5000)") != 1 || !strings.Contains(rest, "MAXDEPTH(5000)") {
		t.Fatalf("the dump is\n%s", dump)
	}
}
