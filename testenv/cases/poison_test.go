package cases

import (
	"encoding/json"
	"net/http"
	"testing"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/kafka/connect"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
)

func TestAMapMessageStaysQueuedUntilOneCommandMovesItWhole(t *testing.T) {
	r := newRig(t)
	r.create("text", 1, text)
	poison := jms(bigEndian, "jms_map", `<map><elt name="a">1</elt></map>`)
	ids := r.put("IN", message.NewText("before"), poison, message.NewText("after"))
	mention(t, r.awaitFailure("text"), ids[1])
	expect(t, "Kafka", values(r.committed("text")), "before")
	if depth := r.queue("IN").Depth; depth != 2 {
		t.Fatalf("the queue has %d messages, want 2", depth)
	}

	next, err := r.Client.Next(t.Context(), connect.SinkName("text"))
	if err != nil {
		t.Fatal(err)
	}
	r.Do("", "sink", "skip", connect.SinkName("text"), "--message", next.Message, "--to", "HELD")
	expect(t, "Kafka", values(r.delivered("text")), "before", "after")
	var held []string
	for _, m := range r.browse("HELD") {
		held = append(held, m.MsgID.String(), string(m.Body))
	}
	expect(t, "HELD", held, ids[1], string(poison.Body))
}

func TestTheDeadLetterTopicGetsTheOriginalBytes(t *testing.T) {
	r := newRig(t)
	r.broker.CreateTopic(t, r.prefix+"dlq", 1)
	r.create("json", 1, asJSON, keys{"errors.tolerance": "all", "errors.deadletterqueue.topic.name": r.prefix + "dlq"})
	r.put("IN", message.New([]byte("not json")), message.NewText(`{"a":1}`))
	expect(t, "the topic", values(r.delivered("json")), `{"a":1}`)
	var recovered []string
	for _, record := range r.committed("dlq") {
		var original []byte // JsonConverter writes bytes in base64
		testenv.Require(t, json.Unmarshal(record.Value, &original))
		recovered = append(recovered, string(original))
	}
	expect(t, "the dead letters", recovered, "not json")
}

func TestAConverterErrorLeavesEveryUndeliveredMessageAvailable(t *testing.T) {
	r := newRig(t)
	bodies := numbers(250)
	r.put("IN", texts(bodies...)...)
	r.create("wrong", 1, text, keys{"value.converter": "org.apache.kafka.connect.converters.ByteArrayConverter"})
	r.awaitFailure("wrong")
	if q := r.queue("IN"); q.Depth != len(bodies) || q.Uncommitted != 0 {
		t.Errorf("the queue has %d messages, and %d uncommitted", q.Depth, q.Uncommitted)
	}
	var browsed, got []string
	for _, m := range r.browse("IN") {
		browsed = append(browsed, string(m.Body))
	}
	expect(t, "a browse", browsed, bodies...)

	r.call(http.StatusNoContent, "DELETE", "/connectors/wrong", nil)
	testenv.Require(t, r.Client.Get(t.Context(), "IN", apiclient.GetOptions{Count: len(bodies)}, func(m *message.Record) error {
		got = append(got, string(m.Body))
		return nil
	}))
	expect(t, "a get", got, bodies...)
	expect(t, "Kafka", values(r.committed("wrong")))
}
