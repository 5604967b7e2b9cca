package ibmclient

import (
	"fmt"
	"strings"
	"testing"

	"mqbridge/internal/api/apiclient"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/kafka"
)

func TestJMS(t *testing.T) {
	Serve(t, bridge.Options{}).Matrix(t, func(t *testing.T, client Client, target Target) {
		client.Compile(t, "jms").Start(t, target).RunAll(t)
	})
}

func TestDefiningExampleReachesKafkaUnderTheSendersID(t *testing.T) {
	const topic = "orders"
	broker := kafka.Run(t, kafka.Options{})
	broker.CreateTopic(t, topic, 1)
	server := Serve(t, bridge.Options{
		MQSC: `DEFINE QLOCAL(ORDERS.COPY) MAXDEPTH(1)
DEFINE QLOCAL(ORDERS) STREAMQ(ORDERS.COPY) STRMQOS(MUSTDUP)`,
		Config: fmt.Sprintf("sinks: [{name: analytics, queue: ORDERS.COPY, kafka: {brokers: [%q], topic: %s}}]", broker.Addr, topic),
	})
	copies := 0
	server.Matrix(t, func(t *testing.T, client Client, target Target) {
		// While the sink is paused, the scenario can see the copy on its queue.
		server.Do("", "sink", "pause", "analytics")
		sent := client.Compile(t, "jms").Start(t, target).Run(t, "definingExample", "ORDERS", "ORDERS.COPY")["JMSMessageID"]
		server.Do("", "sink", "resume", "analytics")
		server.AwaitSink("kafka", "to drain", func(sink apiclient.SinkStatus) bool { return sink.Backlog == 0 })
		copies++

		testenv.Eventually(t, "the copy in Kafka", func() error {
			records, err := broker.ReadToEnd(t.Context(), topic)
			if err == nil && len(records) < copies {
				err = fmt.Errorf("the topic has %d records", len(records))
			}
			return err
		})
		records := broker.ReadCommitted(t, topic)
		if len(records) != copies {
			t.Fatalf("the topic has %d records, want %d", len(records), copies)
		}
		record, headers := records[copies-1], map[string]string{}
		for _, header := range record.Headers {
			headers[header.Key] = string(header.Value)
		}
		if string(record.Value) != "message 1" || headers["MQ-MsgId"] != strings.TrimPrefix(sent, "ID:") || headers["region"] != "EU" {
			t.Errorf("the sender saw %s, and Kafka has %q with %v", sent, record.Value, headers)
		}
	})
}

func TestSetAllContextIsKeptAsGiven(t *testing.T) {
	server := Serve(t, bridge.Options{MQSC: `DEFINE QLOCAL(ORDERS)
SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('app') AUTHADD(CONNECT,INQ,SETALL)
SET AUTHREC PROFILE(ORDERS) OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(PUT,GET,BROWSE,INQ,SETALL)`})
	EachClient(t, func(t *testing.T, client Client) {
		client.Compile(t, "jms").Start(t, server.Plain).Run(t, "putDateAndTimeAreKeptAsGiven", "ORDERS")
	})
}
