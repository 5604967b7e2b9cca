package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/kafka"
	"mqbridge/testenv/nats"
	"mqbridge/testenv/s3"
)

// everyDestination has a sink of each kind that leaves the queue manager.
func everyDestination(broker, natsURL, hook, storage, bucket, connName string) string {
	return fmt.Sprintf(`sinks:
  - {name: kafka, queue: %[1]s, kafka: {brokers: [%[2]q], topic: %[3]s}}
  - {name: nats, queue: %[1]s, nats: {url: %[4]q, subject: orders}}
  - {name: hook, queue: %[1]s, http: {url: %[5]q}}
  - {name: upload, queue: %[1]s, file: {dir: kept, upload: {url: "s3://%[7]s/orders", endpoint: %[6]q, region: us-east-1, accessKeyId: %[9]s, secretAccessKey: %[10]s}}}
  - {name: from, queue: DEV.QUEUE.2, from: &far {connName: %[8]q, channel: DEV.APP.SVRCONN}, toQueue: {name: DEV.QUEUE.3, at: *far}}
`, streamQueue, broker, topic, natsURL, hook, storage, bucket, connName, s3.AccessKeyID, s3.SecretAccessKey)
}

func TestCheckTestsEachDestinationAndDisturbsNone(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs Kafka")
	}
	t.Parallel()
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the hook got a %s", r.Method) }))
	t.Cleanup(hook.Close)
	broker, storage, far := kafka.Run(t, kafka.Options{}), s3.Start(t), bridge.Run(t, bridge.Options{})
	server := bridge.New(t, bridge.Options{Config: everyDestination(broker.Addr, nats.Start(t).URL, hook.URL, storage.Endpoint, s3.Bucket, far.ConnName())})
	for name, text := range map[string]string{
		"worker": "bootstrap.servers=" + broker.Addr + "\nkey.converter=org.apache.kafka.connect.storage.StringConverter\nvalue.converter=org.apache.kafka.connect.storage.StringConverter\n",
		"orders": "name=orders\nconnector.class=com.ibm.eventstreams.connect.mqsource.MQSourceConnector\ntopic=orders\nmq.queue=DEV.QUEUE.1\nmq.queue.manager=QM1\n" +
			"mq.channel.name=DEV.APP.SVRCONN\nmq.record.builder=com.ibm.eventstreams.connect.mqsource.builders.DefaultRecordBuilder\nmq.connection.name.list=" + far.ConnName() + "\n",
	} {
		testenv.Require(t, os.WriteFile(filepath.Join(server.Dir, name+".properties"), []byte(text), 0o600))
	}
	for range 2 { // The second would see anything that the first had made.
		wantIn(t, server.Do("", "check", "--connect", "worker.properties", "orders.properties"),
			"topic mq.stream has yet to be created", "ok    sink nats: JetStream answers; stream", "no request was sent", "s3://archive/orders can be listed",
			"DEV.QUEUE.2 on queue manager QM1 opens for browsing", "DEV.QUEUE.3 on queue manager QM1 opens for output",
			"ok    connector orders: DEV.QUEUE.1 on", "ok    connector orders: Kafka answers", "sinks: 5, connectors: 1. Nothing was delivered.")
	}
	if _, err := os.Stat(filepath.Join(server.Dir, "kept")); err == nil {
		t.Error("the archive's folder was made")
	}

	server.Start()
	testenv.Eventually(t, "the sinks to have made their topic and stream", func() error {
		if out := server.Do("", "check", "--connect"); strings.Contains(out, "yet to be created") {
			return fmt.Errorf("check says %s", out)
		}
		return nil
	})
	server.Do("", "sink", "pause", "hook")
	put(t, server, "one")
	server.AwaitDrained(kafkaSink)
	if log := server.Log(); strings.Contains(log, "sink is retrying") {
		t.Errorf("a running sink was disturbed:\n%s", log)
	}
}

func TestCheckNamesEachDestinationThatFails(t *testing.T) {
	t.Parallel()
	closed := testenv.FreeAddr(t)
	connName := strings.Replace(closed, ":", "(", 1) + ")"
	config := everyDestination(closed, "nats://"+closed, "http://"+closed+"/HUSH", s3.Start(t).Endpoint, "absent", connName)
	result := bridge.New(t, bridge.Options{Config: config}).Try("", "check", "--connect")
	wantIn(t, result.Stdout+result.Stderr, "FAIL  sink kafka", "FAIL  sink nats", "FAIL  sink hook", "FAIL  sink upload", "FAIL  sink from", "6 of 6")
	if result.ExitCode != 1 || strings.Contains(result.Stdout, "HUSH") {
		t.Errorf("got %+v", result)
	}
}
