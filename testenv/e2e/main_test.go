package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/kafka"
)

// What a server has when it is given nothing but brokers.
const (
	sourceQueue = "DEV.QUEUE.1"
	streamQueue = "DEV.STREAM.QUEUE"
	topic       = "mq.stream"
)

// The kinds of sink.
const (
	kafkaSink   = "kafka"
	archiveSink = "file"
)

func TestMain(m *testing.M) { bridge.Main(m) }

// runBesideKafka starts a broker, and a server with no set-up but its address.
func runBesideKafka(t *testing.T) (*bridge.Server, *kafka.Broker) {
	t.Helper()
	broker := kafka.Run(t, kafka.Options{})
	return bridge.Run(t, bridge.Options{Env: []string{"BRIDGE_KAFKA_BROKERS=" + broker.Addr}}), broker
}

// bothSinks is a configuration that drains the stream queue to Kafka and to an
// archive. Its files are tiny, so that crashes meet every stage of sealing one.
func bothSinks(broker *kafka.Broker, archive string) string {
	return fmt.Sprintf(`sinks:
  - {name: analytics, queue: %[1]s, kafka: {brokers: [%[2]q], topic: %[3]s}}
  - {name: recovery, queue: %[1]s, file: {dir: %[4]q, maxSize: 4KiB}}
`, streamQueue, broker.Addr, topic, archive)
}

func defaultArchive(server *bridge.Server) string { return filepath.Join(server.DataDir, "archive") }

// put puts a persistent message for each body with `bridge put`.
func put(t *testing.T, server *bridge.Server, bodies ...string) {
	t.Helper()
	server.Do(strings.Join(bodies, "\n")+"\n", "put", sourceQueue)
}

// browsed returns the bodies on a queue.
func browsed(t *testing.T, server *bridge.Server, queue string) []string {
	t.Helper()
	return recordBodies(t, server.Do("", "browse", queue, "--json"))
}

// archived returns the bodies in an archive, sealed or not.
func archived(t *testing.T, server *bridge.Server, dir string) []string {
	t.Helper()
	return recordBodies(t, server.Do("", "archive", "cat", dir))
}

func recordBodies(t *testing.T, lines string) (bodies []string) {
	t.Helper()
	for line := range strings.Lines(lines) {
		record, err := message.ParseRecord([]byte(line))
		testenv.Require(t, err)
		bodies = append(bodies, string(record.Body))
	}
	return bodies
}

// inKafka returns the topic's committed records, once none of its transactions
// is open. Stopping at an expected count instead could hide a duplicate.
func inKafka(t *testing.T, broker *kafka.Broker) []*kgo.Record {
	t.Helper()
	admin := broker.Admin(t)
	testenv.Eventually(t, "the topic's transactions to end", func() error {
		ends, err := admin.ListEndOffsets(t.Context(), topic)
		if err != nil {
			return err
		}
		stable, err := admin.ListCommittedOffsets(t.Context(), topic)
		if err != nil {
			return err
		}
		for partition, end := range ends[topic] {
			if last := stable[topic][partition]; end.Err != nil || last.Err != nil || last.Offset < end.Offset {
				return fmt.Errorf("the end is %+v and the last stable offset %+v", end, last)
			}
		}
		return nil
	})
	return broker.ReadCommitted(t, topic)
}

func values(records []*kgo.Record) (bodies []string) {
	for _, record := range records {
		bodies = append(bodies, string(record.Value))
	}
	return bodies
}

func header(record *kgo.Record, name string) string {
	for _, h := range record.Headers {
		if h.Key == name {
			return string(h.Value)
		}
	}
	return ""
}

func expect(t *testing.T, place string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s holds %q, want %q", place, got, want)
	}
}
