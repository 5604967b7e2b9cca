package kafka

import (
	"bytes"
	"context"
	"errors"
	"net"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"mqbridge/sinks"
	"mqbridge/testenv"
	testkafka "mqbridge/testenv/kafka"
)

// fake is an in-process cluster whose requests and replies can be lost.
type fake struct {
	*kfake.Cluster
	*rig
	loseNextReply atomic.Bool
}

func newFake(t *testing.T, options ...kfake.Opt) *fake {
	f := &fake{}
	listen := kfake.ListenFn(func(network, address string) (net.Listener, error) {
		listener, err := new(net.ListenConfig).Listen(t.Context(), network, address)
		return lossyListener{listener, &f.loseNextReply}, err
	})
	var err error
	f.Cluster, err = kfake.NewCluster(append(options, kfake.NumBrokers(1), kfake.DefaultNumPartitions(1), listen)...)
	testenv.Require(t, err)
	t.Cleanup(f.Close)
	f.rig = newRig(t, &testkafka.Broker{Addr: f.ListenAddrs()[0]})
	f.settings.Compression = "none" // so that refuse can see into requests
	return f
}

type lossyListener struct {
	net.Listener
	lose *atomic.Bool
}

func (l lossyListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return lossyConn{conn, l.lose}, err
}

type lossyConn struct {
	net.Conn
	lose *atomic.Bool
}

func (c lossyConn) Write(p []byte) (int, error) {
	if c.lose.Swap(false) {
		_ = c.Close()
	}
	return c.Conn.Write(p)
}

// loseRequest drops the next request of a kind with its connection, and hands it over.
func (f *fake) loseRequest(key kmsg.Key) <-chan kmsg.Request {
	lost := make(chan kmsg.Request, 1)
	f.ControlKey(key.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		lost <- request
		return nil, errors.New("lost"), true
	})
	return lost
}

// loseReply lets the next request of a kind take effect, and drops its reply.
func (f *fake) loseReply(key kmsg.Key) {
	f.ControlKey(key.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		f.DropControl()
		f.loseNextReply.Store(true)
		return nil, nil, false
	})
}

// refuse fails every produce request that holds the text.
func (f *fake) refuse(text string, code *kerr.Error) {
	f.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		f.KeepControl()
		if !bytes.Contains(request.AppendTo(nil), []byte(text)) {
			return nil, nil, false
		}
		response := request.ResponseKind().(*kmsg.ProduceResponse)
		for _, topic := range request.(*kmsg.ProduceRequest).Topics {
			response.Topics = append(response.Topics, kmsg.ProduceResponseTopic{
				Topic: topic.Topic, TopicID: topic.TopicID, Partitions: []kmsg.ProduceResponseTopicPartition{{ErrorCode: code.Code}},
			})
		}
		return response, nil, true
	})
}

// onBothProtocols runs a test with and without an epoch for each transaction.
func onBothProtocols(t *testing.T, test func(*testing.T, *fake)) {
	for name, options := range map[string][]kfake.Opt{"Kafka3": {kfake.MaxVersions(kversion.V3_6_0())}, "Kafka4": nil} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFake(t, options...)
			f.open(nil)
			if got := f.sink.conn.epochPerTransaction; got != (name == "Kafka4") {
				t.Fatalf("epochPerTransaction is %v", got)
			}
			test(t, f)
		})
	}
}

func TestLostRequestsAndRepliesNeitherLoseNorDouble(t *testing.T) {
	onBothProtocols(t, func(_ *testing.T, f *fake) {
		for _, key := range []kmsg.Key{kmsg.Produce, kmsg.EndTxn} {
			f.loseRequest(key)
			f.deliver("request")
			f.open(nil)
			f.loseReply(key)
			f.deliver("reply")
			f.deliver("next")
		}
		f.wantTopic("request", "reply", "next", "request", "reply", "next")
	})
}

func TestDelayedCommitCannotEndTheNextTransaction(t *testing.T) {
	onBothProtocols(t, func(t *testing.T, f *fake) {
		delayed := f.loseRequest(kmsg.EndTxn)
		f.deliver("a")
		unfinished := f.batch("b")
		f.refuse(unfinished.Token, kerr.TopicAuthorizationFailed)
		wantOutage(t, f.tryDeliver(unfinished))

		_, err := f.broker.Client(t).Request(t.Context(), <-delayed)
		testenv.Require(t, err)
		if held := f.open(&unfinished); held != 0 {
			t.Fatalf("Kafka holds %d of the unfinished batch", held)
		}
		f.deliver("b")
		f.wantTopic("a", "b")
	})
}

func TestCommitThatArrivesAfterRecoveryIsShutOut(t *testing.T) {
	onBothProtocols(t, func(t *testing.T, f *fake) {
		ctx, crash := context.WithCancel(t.Context())
		defer crash()
		delayed := make(chan kmsg.Request, 1)
		f.ControlKey(kmsg.EndTxn.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
			delayed <- request
			crash()
			return nil, nil, true
		})
		batch := f.batch("a")
		_, err := f.sink.Deliver(ctx, batch)
		wantOutage(t, err, "canceled")
		if held := f.open(&batch); held != 0 {
			t.Fatalf("Kafka holds %d of a batch whose commit has not arrived", held)
		}
		_, err = f.broker.Client(t).Request(t.Context(), <-delayed)
		testenv.Require(t, err)
		f.deliver("a")
		f.wantTopic("a")
	})
}

func TestBrokersVerdictIsARejectionAndCommitsNothing(t *testing.T) {
	onBothProtocols(t, func(t *testing.T, f *fake) {
		f.refuse("poison", kerr.InvalidRecord)
		wantRejection(t, f.tryDeliver(f.batch("a", "poison")), sinks.UnknownIndex, "INVALID_RECORD")
		f.deliver("a")
		wantRejection(t, f.tryDeliver(f.batch("poison")), 0, "INVALID_RECORD")
		f.deliver("b")
		f.wantTopic("a", "b")
	})
}

func TestDeposedLeaderWritesNothingAfterFencing(t *testing.T) {
	f := newFake(t)
	f.open(nil)
	f.saveErr = errors.New("no longer the leader")
	f.wantOutage("no longer the leader")
	if n := len(f.read(f.settings.StateTopic)); n != 2 {
		t.Errorf("the state topic has %d records, want the first probe and marker 0", n)
	}
}

func TestLostMarkerHalts(t *testing.T) {
	f := newFake(t)
	f.open(nil)
	f.deliver("a")
	var offsets kadm.Offsets
	offsets.AddOffset(f.settings.StateTopic, statePartition, f.sink.state.Marker.Offset+1, -1)
	deleted, err := f.broker.Admin(t).DeleteRecords(t.Context(), offsets)
	testenv.Require(t, errors.Join(err, deleted.Error()))
	f.wantHalt(nil, "no longer holds the marker of batch 1")
}

func TestStateAheadOfKafkaHalts(t *testing.T) {
	f := newFake(t)
	f.open(nil)
	ahead := f.sink.state
	ahead.Marker = &position{Batch: 9, Token: "later", Offset: 1000}
	f.state = ahead.encode()
	f.wantHalt(nil, "no longer holds the marker of batch 9")
}

func TestAnotherClusterHalts(t *testing.T) {
	f := newFake(t, kfake.ClusterID("first"))
	f.open(nil)
	f.settings.Brokers = newFake(t, kfake.ClusterID("second")).ListenAddrs()
	f.wantHalt(nil, "cluster second", "cluster first")
}

func TestAtLeastOnceIsNeverChosenSilently(t *testing.T) {
	for _, missing := range []kmsg.Key{kmsg.InitProducerID, kmsg.EndTxn} {
		versions := kversion.V3_6_0()
		versions.SetMaxKeyVersion(missing.Int16(), -1)
		f := newFake(t, kfake.MaxVersions(versions))
		f.wantOutage("delivery: at-least-once")
		f.settings.Delivery = "At-Least-Once"
		f.open(nil)
		f.deliver("a", "b")
		f.wantTopic("a", "b")
	}
}

func TestSilentBrokerIsReported(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	f.open(nil)
	f.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		f.KeepControl()
		return nil, nil, true
	})
	wantOutage(t, f.tryDeliver(f.batch("a")), "cannot reach Kafka", "no answer")
}

func TestRecreatedTopicStopsARunningSink(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	f.open(nil)
	f.deliver("a")
	_, err := f.broker.Admin(t).DeleteTopic(t.Context(), f.settings.Topic)
	testenv.Require(t, err)
	f.broker.CreateTopic(t, f.settings.Topic, 1)
	batch := f.batch("b")
	wantOutage(t, f.tryDeliver(batch))
	f.wantHalt(&batch, "created again")
}
