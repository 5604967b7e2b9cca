package connect

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/kafka"
	"mqbridge/testenv/nats"
	"mqbridge/testenv/s3"
)

const bucketURL = "s3://" + s3.Bucket + "/mq"

// awaitSinks waits until the connector and the archive both meet a condition.
func awaitSinks(t *testing.T, server *bridge.Server, what string, met func(apiclient.SinkStatus) bool) {
	t.Helper()
	testenv.Eventually(t, "the sinks to "+what, func() error {
		status, err := server.Client.Status(t.Context())
		if err == nil && (len(status.Sinks) != 2 || !met(status.Sinks[0]) || !met(status.Sinks[1])) {
			err = fmt.Errorf("they are %+v", status.Sinks)
		}
		return err
	})
}

// awaitWork waits until each sink has delivered more than it had when first seen.
func awaitWork(t *testing.T, server *bridge.Server) {
	t.Helper()
	before := map[string]apiclient.SinkStatus{}
	awaitSinks(t, server, "deliver", func(s apiclient.SinkStatus) bool {
		_ = putText(t, server, "work") // The load may be waiting on a frozen leader.
		if _, seen := before[s.Name]; !seen {
			before[s.Name] = s
		}
		return s.Delivered > before[s.Name].Delivered
	})
}

func putText(t *testing.T, server *bridge.Server, text string) error {
	_, err := server.Client.Put(t.Context(), sourceQueue, []*message.Record{{Message: *message.NewText(text)}}, apiclient.PutOptions{})
	return err
}

func inBucket(t *testing.T, server *bridge.Server) (bodies []string) {
	t.Helper()
	server.Do("", "archive", "verify", bucketURL)
	for line := range strings.Lines(server.Do("", "archive", "cat", bucketURL)) {
		record, err := message.ParseRecord([]byte(line))
		testenv.Require(t, err)
		bodies = append(bodies, string(record.Body))
	}
	return bodies
}

// inTopic returns the values up to a last one, which Kafka shows a moment after its commit.
func inTopic(t *testing.T, broker *kafka.Broker, topic, last string) (values []string) {
	t.Helper()
	testenv.Eventually(t, "the last message in Kafka", func() error {
		records, err := broker.ReadToEnd(t.Context(), topic)
		values = nil
		for _, record := range records {
			values = append(values, string(record.Value))
		}
		if err == nil && !slices.Contains(values, last) {
			err = fmt.Errorf("it is not among %d", len(values))
		}
		return err
	})
	return values
}

// The connector names the first leader's address. Each wait is for the only instance that can lead.
func TestAConnectorAndABucketGetEachMessageOnceWhenAFrozenLeaderWakes(t *testing.T) {
	const name, last = "orders", "last"
	store, cluster := s3.Start(t), nats.StartProcesses(t, nats.Options{})
	broker := kafka.Run(t, kafka.Options{})
	broker.CreateTopic(t, name, 1)
	instance := func(env ...string) *bridge.Server {
		for variable, value := range store.Environment() {
			env = append(env, variable+"="+value)
		}
		return bridge.New(t, bridge.Options{
			Env: append(env, "BRIDGE_QMGR=QM1", "BRIDGE_NATS_URL="+cluster.URL), Worker: "bootstrap.servers=" + broker.Addr,
			Config: fmt.Sprintf("sinks: [{name: archive, queue: %s, file: {dir: spool, maxAge: 1s, upload: {url: %q}}}]", sourceQueue, bucketURL),
		})
	}
	a, b := instance("BRIDGE_INSTANCE=a"), instance("BRIDGE_INSTANCE=b")
	application := instance("BRIDGE_URL=" + a.URL + "," + b.URL) // It is never started.
	a.Do("", "cluster", "init")
	a.Start()
	r := rig{t, a, broker, a.ConnectURL}
	r.create(name, newTrial(name, nil, keys{"mq.queue": sourceQueue, "errors.tolerance": "none"}).keys)
	load := application.StartLoad(sourceQueue, nil)
	awaitWork(t, a)

	b.Join()
	a.Signal(syscall.SIGSTOP)
	awaitWork(t, b)
	a.Signal(syscall.SIGCONT)
	testenv.Eventually(t, "the old leader to give up", func() error {
		if !strings.Contains(a.Log(), "back to standing by") {
			return errors.New("it is not in the log")
		}
		return nil
	})
	a.Kill()

	acknowledged, unknown := load.Stop()
	testenv.Eventually(t, "the last put", func() error { return putText(t, b, last) })
	awaitSinks(t, b, "drain", func(s apiclient.SinkStatus) bool { return s.Backlog == 0 })
	if cause := (rig{t: t, api: b.ConnectURL}).taskFailure(name); cause != "" {
		t.Errorf("the task has failed: %s", cause)
	}
	for where, bodies := range map[string][]string{"Kafka": inTopic(t, broker, name, last), "the bucket": inBucket(t, b)} {
		var got []int
		for _, body := range bodies {
			if n, err := strconv.Atoi(body); err == nil {
				got = append(got, n)
			}
		}
		if distinct := slices.Compact(slices.Sorted(slices.Values(got))); len(distinct) != len(got) {
			t.Errorf("%s holds %d messages, of which %d differ", where, len(got), len(distinct))
		}
		if got = slices.DeleteFunc(got, func(n int) bool { return unknown[n] }); len(got) == 0 || !slices.Equal(got, acknowledged) {
			t.Errorf("%v were acknowledged, and %s holds %v", acknowledged, where, got)
		}
	}
}
