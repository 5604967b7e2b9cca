package kafka

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"

	"mqbridge/mqcore/message"
	"mqbridge/sinks"
	"mqbridge/testenv"
	testkafka "mqbridge/testenv/kafka"
)

// picky refuses bodies that start "bad", and dates "future" beyond what brokers accept.
type picky struct{}

var putTime = time.UnixMilli(1_700_000_000_000)

func (picky) Encode(m *message.Record) (Record, error) {
	record := Record{Key: []byte{}, Value: m.Body, Headers: []Header{{Key: "null"}}, Timestamp: putTime}
	if string(m.Body) == "future" {
		record.Timestamp = time.Now().AddDate(1, 0, 0)
	}
	if strings.HasPrefix(string(m.Body), "bad") {
		return Record{}, errors.New("not to my taste")
	}
	return record, nil
}

func (picky) EncodeRefused(m *message.Record, cause error) Record {
	return Record{Value: m.Body, Headers: []Header{{Key: "cause", Value: []byte(cause.Error())}}}
}

func (r *rig) useDeadLetterTopic() {
	r.encoder, r.tolerance = picky{}, Tolerance{DeadLetterTopic: r.settings.Topic + ".dead"}
}

func (r *rig) wantDeadLetters(want ...string) {
	r.t.Helper()
	var got []string
	for _, record := range r.read(r.tolerance.DeadLetterTopic) {
		got = append(got, string(record.Value))
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("the dead letters are %.20q, want %.20q", got, want)
	}
}

func (r *rig) wantReceipt(held, deadLettered, discarded int) {
	r.t.Helper()
	if got := r.receipt; got.Held != held || got.DeadLettered != deadLettered || got.Discarded != discarded {
		r.t.Fatalf("held %d, dead-lettered %d, discarded %d; want %d, %d, %d", got.Held, got.DeadLettered, got.Discarded, held, deadLettered, discarded)
	}
}

func encoderChoosesTheRecord(t *testing.T, r *rig) {
	r.encoder = picky{}
	r.settings.TopicCreation = TopicCreation{Partitions: 7, Configs: map[string]string{"retention.ms": "-1"}}
	r.open(nil)
	r.awaitConfig(r.settings.Topic, "retention.ms", "-1")
	wantRejection(t, r.tryDeliver(r.batch("a", "bad")), 1, "not to my taste")
	r.deliver("a")
	r.wantTopic("a")
	const hashOfEmptyKey = 275646681 // Java hashes an empty key like any other.
	got := r.read(r.settings.Topic)[0]
	if got.Key == nil || got.Partition != hashOfEmptyKey%7 || got.Headers[0].Value != nil || !got.Timestamp.Equal(putTime) {
		t.Errorf("got %+v", got)
	}
	if id, err := ClusterID(t.Context(), Settings{Brokers: r.settings.Brokers}); err != nil || id != r.sink.state.ClusterID {
		t.Errorf("the cluster is %q (%v), want %q", id, err, r.sink.state.ClusterID)
	}
}

func deadLettersShareTheFateOfTheirBatch(t *testing.T, r *rig) {
	r.useDeadLetterTopic()
	r.settings.MaxRecordBytes = 500
	r.open(nil)
	large := strings.Repeat("x", 500)
	batch := r.batch("bad", "a", large)
	r.abandon(batch)
	r.open(&batch)
	r.wantReceipt(0, 0, 0)

	before := r.state
	batch = r.batch("bad", "a", large)
	testenv.Require(t, r.tryDeliver(batch))
	r.wantReceipt(3, 2, 0)
	r.state = before
	r.settings.Delivery = atLeastOnce
	r.wantHalt(&batch, "go back to exactly-once")
	r.settings.Delivery = exactlyOnce
	r.open(&batch)
	r.wantReceipt(3, 2, 0)

	wantRejection(t, r.tryDeliver(r.batch("b", "future")), sinks.UnknownIndex)
	r.deliver("future")
	r.wantReceipt(1, 1, 0)
	wantRejection(t, r.tryDeliver(r.batch("b", strings.Repeat("x", 2<<20))), 1, "dead letter is refused too")
	r.wantTopic("a")
	r.wantDeadLetters("bad", large, "future")
}

func producersRightsAreEnoughAtLeastOnce(t *testing.T, r *rig) {
	r.encoder = picky{}
	r.createTopic(r.settings.Topic, "retention.ms", "-1")
	r.useSASL(SASL{Mechanism: "PLAIN", Username: testkafka.User, Password: testkafka.Password})
	r.grant(r.printedACLs()[0])
	r.wantOutage("mqbridge.delivery=at-least-once")
	r.settings.Delivery = atLeastOnce
	r.open(nil)
	r.deliver("a")
	r.wantTopic("a")
}

func TestDiscardedMessagesAreCountedAndLogged(t *testing.T) {
	for _, delivery := range []string{exactlyOnce, atLeastOnce} {
		f := newFake(t)
		f.encoder, f.tolerance, f.settings.Delivery = picky{}, Tolerance{Discard: true}, delivery
		f.open(nil)
		f.deliver("bad", "a", "bad", "bad", "b", "bad")
		f.wantReceipt(6, 0, 4)
		f.refuse("poison", kerr.InvalidRecord)
		f.deliver("poison")
		f.wantReceipt(1, 0, 1)
		f.refuse("skewed", kerr.InvalidTimestamp)
		wantRejection(t, f.tryDeliver(f.batch("skewed")), 0)
		f.wantTopic("a", "b")
		if n := strings.Count(f.log.String(), "discarded a message"); n != 5 {
			t.Errorf("%d discards were logged, want 5", n)
		}
	}
}

func TestADeadLetterThatTheBrokerRefusesIsNeverDropped(t *testing.T) {
	f := newFake(t)
	f.useDeadLetterTopic()
	f.tolerance.Discard = true
	f.open(nil)
	f.refuse("poison", kerr.InvalidRecord)
	for _, body := range []string{"poison", "bad poison"} {
		wantRejection(t, f.tryDeliver(f.batch(body)), 0, "dead letter is refused too")
		f.wantReceipt(0, 0, 0)
	}
	f.wantDeadLetters()
}

func TestBrokersMayCreateTopicsThatTheSinkMayNot(t *testing.T) {
	t.Parallel()
	willing, unwilling := newFake(t, kfake.AllowAutoTopicCreation()), newFake(t)
	for _, f := range []*fake{willing, unwilling} {
		f.useDeadLetterTopic()
		f.settings.TopicCreation.Disabled = true
	}
	unwilling.wantOutage("the brokers have not created it")
	willing.open(nil)
	willing.deliver("a", "bad")
	willing.wantTopic("a")
	willing.wantDeadLetters("bad")
}

func TestDeadLettersNeedATopicOfTheirOwn(t *testing.T) {
	for _, topic := range []string{"orders", defaultStateTopic, "no spaces"} {
		_, err := NewWithEncoder(Settings{Brokers: []string{"localhost:9092"}, Topic: "orders"}, picky{}, Tolerance{DeadLetterTopic: topic})
		wantError(t, err, "dead-letter topic", topic)
	}
}
