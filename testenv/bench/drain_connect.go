package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/connect"
	"mqbridge/testenv/kafka"
)

var connectorBatch = flag.Int("connector-batch", 5000, "mq.batch.size for IBM's connector and the bridge's, below 10000")

func init() { register(workload{name: "connect", order: 60, run: drainBesideKafkaConnect}) }

func drainBesideKafkaConnect(t *scope) {
	broker := startKafka(t)
	results := alternate(t,
		connectorContender("bridge", broker, "bridge", func(_ *scope, s *bridge.Server) (string, int) {
			return s.ConnectURL, s.PID()
		}),
		connectorContender("IBM's connector on Kafka Connect", broker, "ibm", func(t *scope, _ *bridge.Server) (string, int) {
			worker := connect.Run(t, connect.Options{Broker: broker, ExactlyOnce: true})
			return worker.URL, worker.PID
		}))
	t.report(measuredRow("Draining with a connector config, exactly once", results, "rate", "a second", atLeast(5)))
	t.report(measuredRow("The same: peak RSS", results, "peak", "MiB", atMost(0.1)))
}

// connectorContender has a worker, which it is given by the address of its Connect
// API and its process id, drain the queue of a bridge.
func connectorContender(name string, broker *kafka.Broker, topic string, worker func(*scope, *bridge.Server) (url string, pid int)) contender {
	var c connector
	var pid int
	messages := backlogFor(20_000)
	return contender{
		name: name,
		start: func(t *scope) []int {
			server := bridge.Run(t, bridge.Options{
				MQSC: drainedQueues + "DEFINE QLOCAL(STATE)\n", Worker: "bootstrap.servers=" + broker.Addr,
			})
			c.drainedQueue = drainedQueue{newFeed(t, broker, topic, 1<<10), server}
			c.workerURL, pid = worker(t, server)
			c.call(http.MethodPut, "/config", c.config())
			c.await("RUNNING")
			c.pause()
			c.rate(messages) // warms the JVMs
			return nil
		},
		run: func(t *scope) sample {
			rate := c.rate(messages)
			var kibibytes float64
			_, err := fmt.Sscan(procField(t, fmt.Sprintf("/proc/%d/status", pid), "VmHWM"), &kibibytes)
			testenv.Require(t, err)
			return sample{"rate": rate, "peak": kibibytes / (1 << 10)}
		},
	}
}

// A connector drains a queue under either kind of worker, and has its topic's name.
type connector struct {
	drainedQueue
	workerURL string
}

func (c connector) config() []byte {
	const bytesConverter = "org.apache.kafka.connect.converters.ByteArrayConverter"
	config, err := json.Marshal(map[string]string{
		"connector.class":         connect.ConnectorClass,
		"topic":                   c.topic,
		"tasks.max":               "1", // all that IBM's exactly-once mode allows
		"mq.queue.manager":        "QM1",
		"mq.connection.name.list": c.server.ConnName(),
		"mq.channel.name":         drainedChannel,
		"mq.queue":                drainedCopies,
		"mq.record.builder":       "com.ibm.eventstreams.connect.mqsource.builders.DefaultRecordBuilder",
		"key.converter":           bytesConverter,
		"value.converter":         bytesConverter,

		"exactly.once.support":        "required",
		"transaction.boundary":        "poll",
		"mq.exactly.once.state.queue": "STATE",
		"mq.client.reconnect.options": "QMGR",

		"mq.batch.size":                      strconv.Itoa(*connectorBatch),
		"mq.message.receive.timeout":         "100", // so that a pause is prompt
		"producer.override.batch.size":       "524288",
		"producer.override.compression.type": "none",
	})
	testenv.Require(c.t, err)
	return config
}

// rate has the paused connector drain a backlog of n, and leaves it paused.
func (c connector) rate(n int) float64 {
	c.fill(n)
	rate := c.drainRate(0, func() { c.call(http.MethodPut, "/resume", nil) })
	c.pause()
	c.verify()
	return rate
}

func (c connector) pause() {
	c.call(http.MethodPut, "/pause", nil)
	c.await("PAUSED")
}

func (c connector) await(state string) {
	testenv.Eventually(c.t, "the task to be "+state, func() error {
		reply, err := c.try(http.MethodGet, "/tasks/0/status", nil)
		if err != nil {
			return err
		}
		var task struct{ State, Trace string }
		testenv.Require(c.t, json.Unmarshal(reply, &task))
		if task.State == "FAILED" {
			c.t.Fatalf("the task failed: %s", task.Trace)
		}
		if task.State != state {
			return fmt.Errorf("it is %s", task.State)
		}
		return nil
	})
}

func (c connector) call(method, path string, body []byte) {
	_, err := c.try(method, path, body)
	testenv.Require(c.t, err)
}

func (c connector) try(method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.workerURL+"/connectors/"+c.topic+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: testenv.Patience}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %s", method, request.URL, response.Status, reply)
	}
	return reply, err
}
