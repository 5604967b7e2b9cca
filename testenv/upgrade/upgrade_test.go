package upgrade

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/kafka"
	"mqbridge/testenv/nats"
)

func TestADataFolderOfVersion1OpensWholeWithItsBatchesInDoubt(t *testing.T) {
	t.Parallel()
	f := openFixture(t, "version1-local.zip")
	dir := t.TempDir()
	broker, err := kafka.New(t.Context(), dir, kafka.Options{Properties: keepRecords})
	testenv.Require(t, err)
	t.Cleanup(broker.Kill)
	testenv.Require(t, os.RemoveAll(kafkaData(dir)))
	f.unpack("kafka", kafkaData(dir))
	testenv.Require(t, broker.Start(t.Context()))
	f.broker = broker.Addr
	expectOrders(t, "Kafka, before the upgrade", inKafka(t, broker), released)

	s := bridge.New(t, bridge.Options{MQSC: script, Config: f.webhookSinks()})
	f.unpack("data", s.DataDir)
	f.upgrade(s, "archive", "kafka", "masked-nats", "nats")
	checkMixedArchive(t, s, "1112")
	expectOrders(t, "Kafka", inKafka(t, broker), released+group)
}

func TestAReplicatedStreamOfVersion1OpensWholeWithItsBatchesInDoubt(t *testing.T) {
	t.Parallel()
	f := openFixture(t, "version1-replicated.zip")
	s := bridge.New(t, bridge.Options{MQSC: script, Config: f.webhookSinks(), Env: replicatedOver(f.natsURL)})
	f.upgrade(s, "archive", "masked-nats", "nats")
	checkMixedArchive(t, s, "1122") // A new leader keeps only what was settled, and writes the batch in doubt itself.
}

// fixture is a zip file, and destinations that hold what they held when it was written.
type fixture struct {
	t     *testing.T
	files fs.FS
	destinations
	js jetstream.JetStream
}

func openFixture(t *testing.T, name string) *fixture {
	files, err := zip.OpenReader(filepath.Join("testdata", name))
	testenv.Require(t, err)
	t.Cleanup(func() { files.Close() })
	f := &fixture{t: t, files: files, destinations: destinations{hook: newWebhook(t)}}
	requests, err := fs.ReadFile(files, "webhook.json")
	testenv.Require(t, err)
	testenv.Require(t, json.Unmarshal(requests, &f.hook.requests))
	f.natsURL = nats.Start(t, func(o *server.Options) { f.unpack("nats", o.StoreDir) }).URL
	f.js = nats.Connect(t, f.natsURL)
	return f
}

func (f *fixture) unpack(folder, to string) {
	files, err := fs.Sub(f.files, folder)
	testenv.Require(f.t, err)
	testenv.Require(f.t, os.CopyFS(to, files))
}

func kafkaData(brokerDir string) string { return filepath.Join(brokerDir, "data") }

// upgrade first starts without the sinks named, to show that their destinations hold a batch that they have not settled.
func (f *fixture) upgrade(s *bridge.Server, inDoubt ...string) {
	t, earlier := f.t, f.hook.received()
	f.unpack("archive", filepath.Join(s.Dir, "archive"))
	expectOrders(t, "the archive, before the upgrade", lines(s.Do("", "archive", "cat", "archive")), released)
	expectOrders(t, "NATS, before the upgrade", inStream(t, f.js, "WHOLE"), released)
	s.Start()
	var unsettled []string
	for _, sink := range s.Status().Sinks {
		if sink.State == "unconfigured" && sink.Backlog == group {
			unsettled = append(unsettled, sink.Name)
		}
	}
	slices.Sort(unsettled)
	if !slices.Equal(unsettled, inDoubt) {
		t.Fatalf("%q have a batch in doubt, want %q", unsettled, inDoubt)
	}
	s.Stop()

	testenv.Require(t, os.WriteFile(filepath.Join(s.Dir, "bridge.yaml"), []byte(f.allSinks()), 0o600))
	s.Start()
	s.Do(orders(t, released), "put", "ORDERS", "--json")
	s.Do(orders(t, released), "put", "PAYMENTS", "--json")
	s.Do("", "drain")
	const all = released + group
	expectOrders(t, "the queue", lines(s.Do("", "browse", "ORDERS", "--json")), all)
	expectOrders(t, "NATS", inStream(t, f.js, "WHOLE"), all)
	expectMasked(t, "NATS", inStream(t, f.js, "MASKED"), all)
	requests := f.hook.received()
	expectOrders(t, "the webhook", applied(t, requests, "/whole"), all)
	expectMasked(t, "the webhook", applied(t, requests, "/masked"), all)
	for _, path := range []string{"/whole", "/masked"} {
		if !slices.ContainsFunc(requests[len(earlier):], func(r request) bool { return r.Path == path && slices.Contains(earlier, r) }) {
			t.Errorf("the request in doubt to %s was not repeated as it was", path)
		}
	}
}

// checkMixedArchive takes the record version in which each group should be stored.
func checkMixedArchive(t *testing.T, s *bridge.Server, versions string) {
	const count = released + group
	s.Do("", "archive", "verify", "archive")
	testenv.RequireTools(t, "zstdcat", "jq")
	const versionsOfJMSText = `zstdcat archive/*/*/*.jsonl.zst | jq 'select(.headers.Format == "MQHRF2") | .version // 1' | sort | tr -d '\n'`
	if got := s.Shell(versionsOfJMSText); got != versions {
		t.Errorf("the archive's JMS messages have the versions %s", got)
	}
	for number, body := range lines(s.Shell("bridge archive cat archive | jq -r .body")) {
		if body != text(number)+"\n" {
			t.Errorf("jq reads order %d as %q", number, body)
		}
	}
	expectOrders(t, "the archive", lines(s.Do("", "archive", "cat", "archive")), count)
	s.Do("", "replay", "archive", "--to", "RESTORED")
	expectOrders(t, "the replay", lines(s.Do("", "browse", "RESTORED", "--json")), count)
}

func lines(text string) []string { return slices.Collect(strings.Lines(text)) }

func inStream(t *testing.T, js jetstream.JetStream, name string) (lines []string) {
	messages, err := nats.Messages(t.Context(), js, name)
	testenv.Require(t, err)
	for _, m := range messages {
		lines = append(lines, string(m.Data))
	}
	return lines
}

func parse(t *testing.T, place string, lines []string, count int) (records []*message.Record) {
	t.Helper()
	if len(lines) != count {
		t.Fatalf("%s holds %d records, want %d:\n%s", place, len(lines), count, strings.Join(lines, "\n"))
	}
	for _, line := range lines {
		r, err := message.ParseRecord([]byte(line))
		testenv.Require(t, err)
		records = append(records, r)
	}
	return records
}

// expectOrders wants each order once, in order, and byte for byte.
func expectOrders(t *testing.T, place string, lines []string, count int) {
	t.Helper()
	for number, got := range parse(t, place, lines, count) {
		want := order(t, number)
		if got.MsgID != want.MsgID || got.Format != want.Format || got.CCSID != want.CCSID || !bytes.Equal(got.Body, want.Body) {
			t.Errorf("%s holds, as order %d, %s", place, number, lines[number])
		}
	}
}

func expectMasked(t *testing.T, place string, lines []string, count int) {
	t.Helper()
	for number, got := range parse(t, place, lines, count) {
		marked := got.Masked && strings.HasPrefix(got.ID, "masked-")
		if string(got.Body) != fmt.Sprintf(`{"n":%d}`, number) || marked != (number >= released) {
			t.Errorf("%s holds, as masked order %d, %s", place, number, lines[number])
		}
	}
}
