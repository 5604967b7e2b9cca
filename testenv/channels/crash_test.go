package channels

import (
	"context"
	"encoding/hex"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/kafka"
)

var (
	seed   = flag.Uint64("seed", 1, "chooses the faults and their moments")
	rounds = flag.Int("rounds", 2, "how often each kind of fault strikes")
)

const (
	topic = "orders"
	// The pace bounds what an outage can pile up, and the count bounds the run.
	putInterval      = 5 * time.Millisecond
	maxPutsPerWriter = 100_000
)

// An order is what must survive the journey.
type order struct{ body, msgID, correlID string }

func TestAStreamCrossesAChannelToKafkaOnceAndInOrderThroughKillsAndCuts(t *testing.T) {
	if testing.Short() {
		t.Skip("runs real servers")
	}
	t.Parallel()
	broker := kafka.Run(t, kafka.Options{})
	broker.CreateTopic(t, topic, 1)
	p := runPair(t, fmt.Sprintf("sinks: [{name: orders, queue: ORDERS.IN, kafka: {brokers: [%q], topic: %s}}]", broker.Addr, topic))
	stopWriters := startWriters(t, p.a, 4)

	restart := func(s *bridge.Server) { s.Kill(); s.Start() }
	doubt := func() { p.loseNextConfirmation(t, func() {}) }
	faults := []func(){
		func() { restart(p.a) },
		func() { restart(p.b) },
		p.cut,
		func() { doubt(); p.cut() },
		func() { doubt(); p.a.Kill(); p.cut(); p.a.Start() },
		func() { doubt(); p.b.Kill(); p.cut(); p.b.Start() },
	}
	random := rand.New(rand.NewPCG(*seed, 0))
	for range *rounds {
		for _, i := range random.Perm(len(faults)) {
			p.awaitTraffic(t, 1+random.Int64N(150))
			time.Sleep(time.Duration(random.Int64N(int64(2 * putInterval)))) // not a wait: it moves the fault within a batch
			faults[i]()
		}
	}
	p.awaitTraffic(t, 1)
	acknowledged := stopWriters()
	awaitChannel(t, p.a, "to drain", func(c apiclient.ChannelStatus) bool { return c.Backlog == 0 && !c.InDoubt })
	p.b.AwaitDrained("kafka")

	// ORDERS has every put that was stored, acknowledged or not, in the one true order.
	stored, arrived := browseOrders(t, p.a, "ORDERS"), readOrders(t, broker)
	t.Logf("seed %d, %d faults: %d acknowledged, %d stored, %d in Kafka", *seed, *rounds*len(faults), len(acknowledged), len(stored), len(arrived))
	times := map[order]int{}
	for i, o := range arrived {
		if times[o]++; i >= len(stored) || o != stored[i] {
			t.Fatalf("record %d is %v, after %d like it; ORDERS has %v", i, o, times[o]-1, stored[min(i, len(stored)):min(i+1, len(stored))])
		}
	}
	if len(arrived) < len(stored) {
		t.Errorf("%v and all after it are lost", stored[len(arrived)])
	}
	for _, o := range acknowledged {
		if times[o] != 1 {
			t.Fatalf("%v was acknowledged, and arrived %d times", o, times[o])
		}
	}
}

// awaitTraffic waits until the running channel has carried n more messages.
func (p pair) awaitTraffic(t *testing.T, n int64) {
	t.Helper()
	first := awaitChannel(t, p.a, "to run", func(c apiclient.ChannelStatus) bool { return c.State == "running" })
	awaitChannel(t, p.a, "to carry more", func(c apiclient.ChannelStatus) bool { return int64(c.LastSequence-first.LastSequence) >= n })
}

// startWriters puts to ORDERS until stop, which returns what was acknowledged.
func startWriters(t *testing.T, server *bridge.Server, n int) (stop func() []order) {
	stopping, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	var mu sync.Mutex
	var acknowledged []order
	for writer := range n {
		running.Go(func() {
			pace := time.NewTicker(putInterval)
			defer pace.Stop()
			for i := 0; i < maxPutsPerWriter && stopping.Err() == nil; i++ {
				record := &message.Record{Message: *message.NewText(fmt.Sprintf("writer %d order %d", writer, i))}
				copy(record.CorrelID[:], fmt.Sprintf("%d/%d", writer, i))
				record.Persistence = message.Persistent
				if result, err := server.Client.Put(t.Context(), "ORDERS", []*message.Record{record}, apiclient.PutOptions{}); err == nil {
					mu.Lock()
					acknowledged = append(acknowledged, order{string(record.Body), result.MsgIDs[0], hex.EncodeToString(record.CorrelID[:])})
					mu.Unlock()
				}
				<-pace.C
			}
		})
	}
	stop = func() []order {
		cancel()
		running.Wait()
		return acknowledged
	}
	t.Cleanup(func() { stop() })
	return stop
}

func browseOrders(t *testing.T, server *bridge.Server, queue string) (orders []order) {
	t.Helper()
	for line := range strings.Lines(server.Do("", "browse", queue, "--json")) {
		r, err := message.ParseRecord([]byte(line))
		testenv.Require(t, err)
		orders = append(orders, order{string(r.Body), hex.EncodeToString(r.MsgID[:]), hex.EncodeToString(r.CorrelID[:])})
	}
	return orders
}

// readOrders reads the topic once none of its transactions is open. Stopping at an expected count could hide a duplicate.
func readOrders(t *testing.T, broker *kafka.Broker) (orders []order) {
	t.Helper()
	admin := broker.Admin(t)
	testenv.Eventually(t, "the topic's transactions to end", func() error {
		ends, err := admin.ListEndOffsets(t.Context(), topic)
		testenv.Require(t, err)
		stable, err := admin.ListCommittedOffsets(t.Context(), topic)
		testenv.Require(t, err)
		if end, last := ends[topic][0], stable[topic][0]; end.Err != nil || last.Err != nil || last.Offset < end.Offset {
			return fmt.Errorf("the end is %+v and the last stable offset %+v", end, last)
		}
		return nil
	})
	for _, r := range broker.ReadCommitted(t, topic) {
		if source := header(r, "MQ-SourceQueue"); source != "ORDERS" {
			t.Fatalf("the SourceQueue of %q is %q", r.Value, source)
		}
		orders = append(orders, order{string(r.Value), header(r, "MQ-MsgId"), header(r, "MQ-CorrelId")})
	}
	return orders
}

func header(record *kgo.Record, name string) string {
	for _, h := range record.Headers {
		if h.Key == name {
			return string(h.Value)
		}
	}
	return ""
}
