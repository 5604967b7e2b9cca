package cases

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/kafka/connect"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/kafka"
)

const (
	builders        = "com.ibm.eventstreams.connect.mqsource.builders."
	byteConverter   = "org.apache.kafka.connect.converters.ByteArrayConverter"
	stringConverter = "org.apache.kafka.connect.storage.StringConverter"

	queues = `DEFINE QLOCAL(IN) DEFPSIST(YES) MAXDEPTH(999999999) REPLACE
DEFINE QLOCAL(IN2) DEFPSIST(YES)
DEFINE QLOCAL(HELD)
`
)

// keys are part of a connector's config.
type keys map[string]string

var (
	raw    = keys{"mq.message.body.jms": "false", "value.converter": byteConverter}
	text   = keys{"mq.message.body.jms": "true", "value.converter": stringConverter}
	asJSON = keys{
		"mq.record.builder": builders + "JsonRecordBuilder", "mq.message.body.jms": "true",
		"value.converter": "org.apache.kafka.connect.json.JsonConverter", "value.converter.schemas.enable": "false",
	}
	copying = keys{"mq.jms.properties.copy.to.kafka.headers": "true"}
)

// rig is a bridge whose connectors each write to a topic of their own.
type rig struct {
	*bridge.Server
	t      testing.TB
	broker *kafka.Broker
	prefix string
}

var rigCount atomic.Int32

// newRig starts a bridge beside the shared broker, and makes the test parallel.
func newRig(t *testing.T) *rig {
	t.Parallel()
	broker := sharedBroker(t)
	return rigWith(t, broker, "bootstrap.servers="+broker.Addr)
}

func rigWith(t testing.TB, broker *kafka.Broker, worker string, env ...string) *rig {
	r := &rig{t: t, broker: broker, prefix: newPrefix()}
	r.Server = bridge.Run(t, bridge.Options{MQSC: queues, Worker: r.workerFile(worker), Env: env})
	return r
}

func newPrefix() string { return fmt.Sprintf("case%d.", rigCount.Add(1)) }

// workerFile adds what every rig's worker has to the lines given.
func (r *rig) workerFile(lines string) string {
	// A transaction that one test leaves open must not hold up another's recovery.
	return lines + fmt.Sprintf("\nmqbridge.state.topic=%sstate\nkey.converter=%s\nvalue.converter=%s\n", r.prefix, stringConverter, byteConverter)
}

// config is that of a connector from the queue IN to the topic of its name.
func (r *rig) config(name string, parts ...keys) keys {
	config := keys{
		"connector.class":  "com.ibm.eventstreams.connect.mqsource.MQSourceConnector",
		"mq.queue.manager": "QM1", "mq.queue": "IN", "topic": r.prefix + name,
		"mq.record.builder": builders + "DefaultRecordBuilder",
	}
	for _, part := range parts {
		maps.Copy(config, part)
	}
	return config
}

// file saves a connector's config as JSON, and returns the path.
func (r *rig) file(name string, parts ...keys) string {
	r.t.Helper()
	content, err := json.Marshal(map[string]any{"name": name, "config": r.config(name, parts...)})
	testenv.Require(r.t, err)
	path := filepath.Join(r.Dir, name+".json")
	testenv.Require(r.t, os.WriteFile(path, content, 0o600))
	return path
}

func (r *rig) create(name string, partitions int32, parts ...keys) {
	r.t.Helper()
	r.broker.CreateTopic(r.t, r.prefix+name, partitions)
	r.call(http.StatusCreated, "PUT", "/connectors/"+name+"/config", r.config(name, parts...))
}

// call makes a request of the Connect API, and returns the reply.
func (r *rig) call(status int, method, path string, body keys) string {
	r.t.Helper()
	var content []byte
	if body != nil {
		var err error
		content, err = json.Marshal(body)
		testenv.Require(r.t, err)
	}
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.ConnectURL+path, bytes.NewReader(content))
	testenv.Require(r.t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	testenv.Require(r.t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	testenv.Require(r.t, err)
	if response.StatusCode != status {
		r.t.Fatalf("%s %s answered %s, want %d: %s", method, path, response.Status, status, reply)
	}
	return string(reply)
}

// awaitFailure returns the status of a connector once its task has failed.
func (r *rig) awaitFailure(name string) (status string) {
	r.t.Helper()
	testenv.Eventually(r.t, name+" to fail", func() error {
		if status = r.call(http.StatusOK, "GET", "/connectors/"+name+"/status", nil); !strings.Contains(status, `"FAILED"`) {
			return fmt.Errorf("its status is %s", status)
		}
		return nil
	})
	return status
}

// put returns the messages' ids.
func (r *rig) put(queue string, messages ...*message.Message) []string {
	r.t.Helper()
	var ids []string
	for batch := range slices.Chunk(messages, 1000) {
		var records []*message.Record
		for _, m := range batch {
			records = append(records, &message.Record{Message: *m})
		}
		result, err := r.Client.Put(r.t.Context(), queue, records, apiclient.PutOptions{})
		testenv.Require(r.t, err)
		ids = append(ids, result.MsgIDs...)
	}
	return ids
}

func (r *rig) browse(queue string) (records []*message.Record) {
	r.t.Helper()
	testenv.Require(r.t, r.Client.Browse(r.t.Context(), queue, apiclient.GetOptions{}, func(m *message.Record) error {
		records = append(records, m)
		return nil
	}))
	return records
}

func (r *rig) queue(name string) apiclient.QueueStatus {
	r.t.Helper()
	status, err := r.Client.Status(r.t.Context())
	testenv.Require(r.t, err)
	return status.Queues[slices.IndexFunc(status.Queues, func(q apiclient.QueueStatus) bool { return q.Name == name })]
}

// await waits until a connector's sink meets a condition.
func (r *rig) await(name, what string, met func(apiclient.SinkStatus) bool) (sink apiclient.SinkStatus) {
	r.t.Helper()
	testenv.Eventually(r.t, name+" "+what, func() error {
		status, err := r.Client.Status(r.t.Context())
		testenv.Require(r.t, err)
		for _, sink = range status.Sinks {
			if sink.Name == connect.SinkName(name) && met(sink) {
				return nil
			}
		}
		return fmt.Errorf("the sinks are %+v", status.Sinks)
	})
	return sink
}

func drained(sink apiclient.SinkStatus) bool  { return sink.Backlog == 0 && sink.State == "running" }
func retrying(sink apiclient.SinkStatus) bool { return sink.State == "retrying" }

// delivered waits until a connector has settled every message, and returns its topic's records.
func (r *rig) delivered(name string) []*kgo.Record {
	r.t.Helper()
	r.await(name, "to drain", drained)
	return r.committed(name)
}

// committed returns a topic's records once none of its transactions is open.
// Stopping at an expected count instead could hide a duplicate.
func (r *rig) committed(name string) []*kgo.Record {
	r.t.Helper()
	topic, admin := r.prefix+name, r.broker.Admin(r.t)
	testenv.Eventually(r.t, "the transactions of "+topic+" to end", func() error {
		ends, err := admin.ListEndOffsets(r.t.Context(), topic)
		if err != nil {
			return err
		}
		stable, err := admin.ListCommittedOffsets(r.t.Context(), topic)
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
	return r.broker.ReadCommitted(r.t, topic)
}

// only is delivered for a topic that must have one record.
func (r *rig) only(name string) *kgo.Record {
	r.t.Helper()
	records := r.delivered(name)
	if len(records) != 1 {
		r.t.Fatalf("%s delivered %q, want one record", name, values(records))
	}
	return records[0]
}

func values(records []*kgo.Record) (list []string) {
	for _, record := range records {
		list = append(list, string(record.Value))
	}
	return list
}

// headers returns one header of each record.
func headers(name string, records ...*kgo.Record) []string {
	list := make([]string, len(records))
	for i, record := range records {
		for _, h := range record.Headers {
			if h.Key == name {
				list[i] = string(h.Value)
			}
		}
	}
	return list
}

func expect(t testing.TB, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s: got %d, want %d:\n%.1000s\n%.1000s", what, len(got), len(want), fmt.Sprintf("%q", got), fmt.Sprintf("%q", want))
	}
}

func mention(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no mention of %q in %s", want, text)
		}
	}
}
