package cases

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/kafka"
)

// allowUser lets the broker's SASL user do anything with a rig's topics.
func (r *rig) allowUser() {
	r.t.Helper()
	r.createACLs(kadm.NewACLs().Allow(kafka.Principal).Operations(kadm.OpAll).
		Topics(r.prefix).TransactionalIDs(r.prefix).ResourcePatternType(kadm.ACLPatternPrefixed))
}

func (r *rig) createACLs(acls *kadm.ACLBuilder) {
	r.t.Helper()
	results, err := r.broker.Admin(r.t).CreateACLs(r.t.Context(), acls)
	testenv.Require(r.t, err)
	for _, result := range results {
		testenv.Require(r.t, result.Err)
	}
}

// asUser has a connector log in as the broker's SASL user.
func (r *rig) asUser() keys {
	return keys{
		"mqbridge.transactional.id.prefix":      r.prefix,
		"producer.override.bootstrap.servers":   r.broker.SASLAddr,
		"producer.override.security.protocol":   "SASL_SSL",
		"producer.override.ssl.truststore.type": "PEM",
		"producer.override.sasl.mechanism":      "PLAIN",
		"producer.override.sasl.jaas.config": fmt.Sprintf(
			"org.apache.kafka.common.security.plain.PlainLoginModule required username=%q password=%q;", kafka.User, kafka.Password),
		"producer.override.ssl.truststore.certificates": readFile(r.t, r.broker.Authority.CertFile),
	}
}

func TestRefusedWritesAndAKillLoseNothing(t *testing.T) {
	r := newRig(t)
	denial := kadm.NewACLs().Deny(kafka.Principal).DenyHosts("*").Operations(kadm.OpWrite).
		Topics(r.prefix + "orders").ResourcePatternType(kadm.ACLPatternLiteral)
	r.createACLs(denial) // first, as the broker applies them in order
	r.allowUser()
	bodies := numbers(100)
	r.put("IN", texts(bodies...)...)
	r.create("orders", 1, text, r.asUser())
	for range 2 {
		r.await("orders", "to be refused", retrying)
		if depth := r.queue("IN").Depth; depth != len(bodies) {
			t.Fatalf("the queue has %d messages while Kafka refuses them", depth)
		}
		r.Kill()
		r.Start()
	}
	_, err := r.broker.Admin(t).DeleteACLs(t.Context(), denial)
	testenv.Require(t, err)
	expect(t, "Kafka", values(r.delivered("orders")), bodies...)
}

// killAfterAck kills a bridge that Kafka has answered for the first of several
// batches, and that has not heard. It returns the topic once all is delivered.
func killAfterAck(t *testing.T, ack kmsg.Key, delivery string) (records []*kgo.Record, ids []string) {
	r, link := relayedRig(t)
	r.create("orders", 1, text, keys{"mq.batch.size": "10", "mqbridge.delivery": delivery})
	ids = r.put("IN", message.NewText("first"))
	r.delivered("orders")

	link.muteAfter.Store(&ack)
	ids = append(ids, r.put("IN", texts(numbers(30)...)...)...)
	testenv.Eventually(t, "Kafka to hold the batch", func() error {
		records, err := r.broker.ReadToEnd(t.Context(), r.prefix+"orders")
		if err == nil && len(records) == 1 {
			return fmt.Errorf("it has %q", values(records))
		}
		return err
	})
	if depth := r.queue("IN").Depth; depth != 30 {
		t.Fatalf("the queue has %d messages before the ack has come, want 30", depth)
	}
	r.Kill()
	link.muteAfter.Store(nil)
	r.Start()
	return r.delivered("orders"), ids
}

func TestAKillBetweenKafkasAckAndTheMQCommitRepeatsNothing(t *testing.T) {
	records, ids := killAfterAck(t, kmsg.EndTxn, "exactly-once")
	expect(t, "the ids in Kafka", headers("MQ-MsgId", records...), ids...)
}

func TestAtLeastOnceRepeatsAtMostOneBatchWithTheSameIDs(t *testing.T) {
	records, ids := killAfterAck(t, kmsg.Produce, "at-least-once")
	repeats := len(records) - len(ids)
	if repeats < 1 || repeats > 10 {
		t.Fatalf("%d records repeat, want some of one batch of 10", repeats)
	}
	expect(t, "the ids in Kafka", headers("MQ-MsgId", records...), slices.Concat(ids[:1+repeats], ids[1:])...)
}

// This test restarts the shared broker, so it is not parallel.
func TestFourTasksKeepEachKeyInOrderThroughABrokerRestart(t *testing.T) {
	broker := sharedBroker(t)
	r := rigWith(t, broker, "bootstrap.servers="+broker.Addr)
	const count, keyCount = 10_000, 10
	updates, want := texts(numbers(count)...), map[message.ID][]string{}
	for i, m := range updates {
		m.CorrelID = message.ID{byte(1 + i%keyCount)}
		want[m.CorrelID] = append(want[m.CorrelID], strconv.Itoa(i))
	}
	r.create("updates", 6, text, keys{"tasks.max": "4", "mq.record.builder.key.header": "JMSCorrelationID"})
	r.put("IN", updates[:count-1000]...)
	r.await("updates", "to begin", func(sink apiclient.SinkStatus) bool { return sink.Delivered > 0 })
	testenv.Require(t, broker.Stop())
	r.put("IN", updates[count-1000:]...)
	testenv.Require(t, broker.Start(t.Context()))

	got := map[string][]string{}
	records := r.delivered("updates")
	for _, record := range records {
		got[string(record.Key)] = append(got[string(record.Key)], string(record.Value))
	}
	if len(records) != count {
		t.Errorf("Kafka has %d records, want %d", len(records), count)
	}
	for key, updates := range want {
		expect(t, "the updates of "+key.String(), got[key.String()], updates...)
	}
}
