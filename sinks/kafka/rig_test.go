package kafka

import (
	"bytes"
	"crypto/rand"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/mqcore/message"
	"mqbridge/sinks"
	"mqbridge/testenv"
	testkafka "mqbridge/testenv/kafka"
)

const sinkName = "analytics"

// rig plays the drain loop for one sink, with topics of its own.
type rig struct {
	t        testing.TB
	broker   *testkafka.Broker
	settings Settings
	// encoder, unless nil, has the sink made by NewWithEncoder.
	encoder   Encoder
	tolerance Tolerance
	receipt   sinks.Receipt // the latest
	identity  string
	state     []byte
	saveErr   error
	batches   uint64
	log       bytes.Buffer
	sink      *sink
}

func word() string { return strings.ToLower(rand.Text()[:10]) }

func newRig(t testing.TB, broker *testkafka.Broker) *rig {
	name := word()
	r := &rig{t: t, broker: broker, identity: word(), settings: Settings{
		Brokers: []string{broker.Addr}, Topic: name, StateTopic: name + ".state", TransactionalIDPrefix: name + "-",
	}}
	t.Cleanup(r.close)
	return r
}

// clone returns the rig of a copied data folder.
func (r *rig) clone() *rig {
	twin := &rig{t: r.t, broker: r.broker, settings: r.settings, identity: r.identity, state: r.state, batches: r.batches}
	r.t.Cleanup(twin.close)
	return twin
}

func (r *rig) close() {
	if r.sink != nil {
		testenv.Require(r.t, r.sink.Close())
	}
}

func (r *rig) tryOpen(inDoubt *sinks.Batch) (held int, err error) {
	r.t.Helper()
	r.close()
	made, err := New(r.settings)
	if r.encoder != nil {
		made, err = NewWithEncoder(r.settings, r.encoder, r.tolerance)
	}
	testenv.Require(r.t, err)
	r.sink = made.(*sink)
	receipt, err := r.sink.Open(r.t.Context(), sinks.Session{
		Name: sinkName, Identity: r.identity, State: r.state, InDoubt: inDoubt,
		Logger: slog.New(slog.NewTextHandler(&r.log, nil)),
		Save: func(state []byte) error {
			if r.saveErr == nil {
				r.state = state
			}
			return r.saveErr
		},
	})
	r.settle(receipt, err)
	return receipt.Held, err
}

// open retries outages, as the drain loop does.
func (r *rig) open(inDoubt *sinks.Batch) (held int) {
	r.t.Helper()
	testenv.Eventually(r.t, "the sink to open", func() (err error) {
		if held, err = r.tryOpen(inDoubt); errors.Is(err, sinks.ErrUnrecognised) {
			r.t.Fatal(err)
		} else if err != nil {
			r.t.Log("open:", err)
		}
		return err
	})
	return held
}

func (r *rig) settle(receipt sinks.Receipt, err error) {
	r.receipt = receipt
	if err == nil && receipt.State != nil {
		r.state = receipt.State
	}
}

func (r *rig) batch(bodies ...string) sinks.Batch {
	r.batches++
	batch := sinks.Batch{Number: r.batches, Token: word()}
	for _, body := range bodies {
		batch.Records = append(batch.Records, &message.Record{ID: word(), QMgr: "QM1", SourceQueue: "ORDERS", Message: *message.NewText(body)})
	}
	return batch
}

func (r *rig) tryDeliver(batch sinks.Batch) error {
	receipt, err := r.sink.Deliver(r.t.Context(), batch)
	r.settle(receipt, err)
	return err
}

func (r *rig) deliver(bodies ...string) {
	r.t.Helper()
	testenv.Require(r.t, r.tryDeliver(r.batch(bodies...)))
}

// abandon writes a batch and its marker, and dies before the commit.
func (r *rig) abandon(batch sinks.Batch) {
	r.t.Helper()
	conn := r.sink.conn
	out, _ := r.sink.encode(batch.Records)
	testenv.Require(r.t, conn.client.BeginTransaction())
	_, err := conn.produce(r.t.Context(), append(out.records, conn.stateRecord(conn.transactionalID, encodeMarker(batch, refusals{}))))
	testenv.Require(r.t, err)
	r.close()
}

// read returns a topic's committed records, once no transaction is open on it.
func (r *rig) read(topic string) []*kgo.Record {
	r.t.Helper()
	admin := r.broker.Admin(r.t)
	testenv.Eventually(r.t, "transactions to end", func() error {
		ends, endErr := admin.ListEndOffsets(r.t.Context(), topic)
		stable, err := admin.ListCommittedOffsets(r.t.Context(), topic)
		err = errors.Join(err, endErr, ends.Error(), stable.Error())
		ends.Each(func(end kadm.ListedOffset) {
			if stable[topic][end.Partition].Offset != end.Offset {
				err = errors.New("a transaction is open")
			}
		})
		return err
	})
	return r.broker.ReadCommitted(r.t, topic)
}

func (r *rig) wantTopic(want ...string) {
	r.t.Helper()
	var got []string
	for _, record := range r.read(r.settings.Topic) {
		got = append(got, string(record.Value))
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("the topic holds %.20q, want %.20q", got, want)
	}
}

// createTopic makes a topic whose configuration has one setting.
func (r *rig) createTopic(topic, key, value string) {
	r.t.Helper()
	_, err := r.broker.Admin(r.t).CreateTopic(r.t.Context(), 1, 1, map[string]*string{key: &value}, topic)
	testenv.Require(r.t, err)
	r.awaitConfig(topic, key, value)
}

func (r *rig) alterTopic(key, value string) {
	r.t.Helper()
	_, err := r.broker.Admin(r.t).AlterTopicConfigs(r.t.Context(), []kadm.AlterConfig{{Name: key, Value: &value}}, r.settings.Topic)
	testenv.Require(r.t, err)
	r.awaitConfig(r.settings.Topic, key, value)
}

func (r *rig) awaitConfig(topic, key, value string) {
	r.t.Helper()
	admin := r.broker.Admin(r.t)
	testenv.Eventually(r.t, key+"="+value, func() error {
		resources, err := admin.DescribeTopicConfigs(r.t.Context(), topic)
		if err == nil && !slices.ContainsFunc(resources[0].Configs, func(c kadm.Config) bool { return c.Key == key && c.MaybeValue() == value }) {
			err = errors.New("not yet")
		}
		return err
	})
}

func (r *rig) wantOutage(words ...string) {
	r.t.Helper()
	_, err := r.tryOpen(nil)
	wantOutage(r.t, err, words...)
}

func (r *rig) wantHalt(inDoubt *sinks.Batch, words ...string) {
	r.t.Helper()
	_, err := r.tryOpen(inDoubt)
	if !errors.Is(err, sinks.ErrUnrecognised) {
		r.t.Fatalf("Open gave %v, want ErrUnrecognised", err)
	}
	wantError(r.t, err, words...)
}

func wantOutage(t testing.TB, err error, words ...string) {
	t.Helper()
	if errors.Is(err, sinks.ErrUnrecognised) || is[*sinks.Rejection](err) {
		t.Fatalf("got %v, want an outage", err)
	}
	wantError(t, err, words...)
}

func wantRejection(t testing.TB, err error, index int, words ...string) {
	t.Helper()
	if rejection, ok := errors.AsType[*sinks.Rejection](err); !ok || rejection.Index != index {
		t.Fatalf("got %#v (%[1]v), want a rejection of record %d", err, index)
	}
	wantError(t, err, words...)
}

func wantError(t testing.TB, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want one with %q", words)
	}
	t.Log(err)
	for _, w := range words {
		if !strings.Contains(err.Error(), w) {
			t.Fatalf("error %q lacks %q", err, w)
		}
	}
}
