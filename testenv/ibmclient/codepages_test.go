package ibmclient

import (
	"fmt"
	"strings"
	"testing"

	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/kafka"
)

// japaneseOrder is what codepages/Japanese.java sends.
const japaneseOrder = "注文 No.17\n東京都 ｶﾀｶﾅ ひらがな"

func TestConvertingGets(t *testing.T) {
	server := Serve(t, bridge.Options{})
	EachClient(t, func(t *testing.T, client Client) {
		client.Compile(t, "codepages").Start(t, server.Plain).RunAll(t)
	})
}

func TestJapaneseTextReachesKafkaAsUTF8UnderTheSendersID(t *testing.T) {
	broker := kafka.Run(t, kafka.Options{})
	broker.CreateTopic(t, "by-sink", 1)
	broker.CreateTopic(t, "by-connector", 1)
	server := Serve(t, bridge.Options{
		MQSC: `DEFINE QLOCAL(SINK.COPY)
DEFINE QLOCAL(DEV.SINK) STREAMQ(SINK.COPY) STRMQOS(MUSTDUP)
DEFINE QLOCAL(CONNECTOR.COPY)
DEFINE QLOCAL(DEV.CONNECTOR) STREAMQ(CONNECTOR.COPY) STRMQOS(MUSTDUP)`,
		Config: fmt.Sprintf("sinks: [{name: orders, queue: SINK.COPY, kafka: {brokers: [%q], topic: by-sink, value: text, key: MsgId}}]", broker.Addr),
		Worker: "bootstrap.servers=" + broker.Addr,
		Connectors: []string{`name=orders
connector.class=com.ibm.eventstreams.connect.mqsource.MQSourceConnector
topic=by-connector
mq.queue.manager=QM1
mq.queue=CONNECTOR.COPY
mq.record.builder=com.ibm.eventstreams.connect.mqsource.builders.DefaultRecordBuilder
mq.record.builder.key.header=JMSMessageID
mq.message.body.jms=true
key.converter=org.apache.kafka.connect.storage.StringConverter
value.converter=org.apache.kafka.connect.storage.StringConverter`},
	})
	EachClient(t, func(t *testing.T, client Client) {
		jvm := client.Compile(t, "codepages").Start(t, server.Plain)
		for ccsid, order := range map[string]string{"930": "\x0E\x49\x44\x45\xCA\x0F", "943": "\x92\x8D\x95\xB6"} {
			sent := jvm.Run(t, "send", ccsid, "DEV.SINK,DEV.CONNECTOR")
			for queue, topic := range map[string]string{"DEV.SINK": "by-sink", "DEV.CONNECTOR": "by-connector"} {
				original, err := message.ParseRecord([]byte(server.Do("", "get", queue, "--json", "--count", "1")))
				testenv.Require(t, err)
				if data := string(original.Payload().Data); !strings.HasPrefix(data, order) {
					t.Fatalf("the client sent %x, which is not in CCSID %s", data, ccsid)
				}
				if got := awaitValue(t, broker, topic, strings.TrimPrefix(sent[queue], "ID:")); got != japaneseOrder {
					t.Errorf("CCSID %s: %s has %q", ccsid, topic, got)
				}
			}
		}
	})
}

// awaitValue returns the value of the record whose key is a message's id.
func awaitValue(t *testing.T, broker *kafka.Broker, topic, id string) (value string) {
	t.Helper()
	testenv.Eventually(t, "the copy in "+topic, func() error {
		records, err := broker.ReadToEnd(t.Context(), topic)
		if err != nil {
			return err
		}
		for _, record := range records {
			if strings.TrimPrefix(string(record.Key), "ID:") == id {
				value = string(record.Value)
				return nil
			}
		}
		return fmt.Errorf("none of its %d records has the key %s", len(records), id)
	})
	return value
}
