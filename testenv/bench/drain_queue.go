package main

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/mq/mqclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/kafka"
)

const (
	drainedOriginals, drainedCopies = "ORDERS", "ORDERS.COPY"
	drainedChannel                  = "ORDERS.SVRCONN"

	drainedQueues = `DEFINE QLOCAL(ORDERS.COPY) MAXDEPTH(999999999)
DEFINE QLOCAL(ORDERS) MAXDEPTH(999999999) STREAMQ(ORDERS.COPY) STRMQOS(MUSTDUP)
DEFINE CHANNEL(ORDERS.SVRCONN) CHLTYPE(SVRCONN)
`
)

// A drainedQueue is a bridge whose queue of copies is bound for a feed's topic.
type drainedQueue struct {
	*feed
	server *bridge.Server
}

// startKafkaSink runs a bridge with a Kafka sink whose settings are the defaults.
func startKafkaSink(f *feed) drainedQueue {
	config := fmt.Sprintf("sinks:\n  - {name: kafka, queue: %s, kafka: {brokers: [%q], topic: %s}}\n", drainedCopies, f.broker.Addr, f.topic)
	q := drainedQueue{f, bridge.Run(f.t, bridge.Options{Config: config, MQSC: drainedQueues})}
	q.server.AwaitDrained("kafka")
	return q
}

func (q drainedQueue) steer(action apiclient.SinkAction) {
	_, err := q.server.Client.Sink(q.t.Context(), "kafka", action)
	testenv.Require(q.t, err)
}

func persistentMessage(body []byte) *message.Message {
	m := message.New(body)
	m.Persistence = message.Persistent
	return m
}

// fill puts n messages straight on the queue of copies, in batches over /api/v1.
func (q drainedQueue) fill(n int) {
	const batchSize, callers = 500, 3
	calls, ctx := errgroup.WithContext(q.t.Context())
	calls.SetLimit(callers)
	for ; n > 0 && ctx.Err() == nil; n -= batchSize {
		var batch []*message.Record
		for _, body := range q.issue(min(n, batchSize)) {
			batch = append(batch, &message.Record{Message: *persistentMessage(body)})
		}
		calls.Go(func() error {
			_, err := q.server.Client.Put(ctx, drainedCopies, batch, apiclient.PutOptions{})
			return err
		})
	}
	testenv.Require(q.t, calls.Wait())
}

// left counts the copies whose removal has not been committed.
func (q drainedQueue) left() int {
	status, err := q.server.Client.Status(q.t.Context())
	testenv.Require(q.t, err)
	for _, queue := range status.Queues {
		if queue.Name == drainedCopies {
			return queue.Depth + queue.Uncommitted
		}
	}
	q.t.Fatalf("the bridge has no queue %s", drainedCopies)
	return 0
}

// follow calls start, and waits until at most floor copies are left. It returns
// how many left after the first batch, and in what time.
func (q drainedQueue) follow(floor int, start func()) (drained int, took time.Duration) {
	const pollEvery = 5 * time.Millisecond
	var began time.Time
	left, moved := q.left(), time.Now()
	start()
	for polls := time.Tick(pollEvery); left > floor; <-polls {
		now := q.left()
		switch {
		case now < left && began.IsZero():
			began = time.Now()
			left, moved = now, began
		case now < left:
			drained += left - now
			left, moved = now, time.Now()
		case time.Since(moved) > testenv.Patience:
			q.t.Fatalf("the drain to topic %s has stalled with %d messages left", q.topic, left)
		}
	}
	return drained, moved.Sub(began)
}

// drainRate is follow as messages a second. The time to connect is no part of it.
func (q drainedQueue) drainRate(floor int, start func()) float64 {
	drained, took := q.follow(floor, start)
	if drained == 0 {
		q.t.Fatalf("the drain to topic %s was too short to time; raise -time", q.topic)
	}
	return float64(drained) / took.Seconds()
}

// sinkRate is drainRate for a paused Kafka sink, which it leaves paused.
func (q drainedQueue) sinkRate(floor int) float64 {
	defer q.steer(apiclient.SinkPause)
	return q.drainRate(floor, func() { q.steer(apiclient.SinkResume) })
}

// backlogFor scales a backlog with -time. The least is several of the largest batches.
func backlogFor(perSecond int) int {
	return max(20_000, int(runTime.Seconds()*float64(perSecond)))
}

func (q drainedQueue) peakMiB() float64 { return float64(q.server.PeakRSS()) / (1 << 20) }

// dial opens the queue of originals on n MQ connections, which last as long as t.
func (q drainedQueue) dial(t *scope, n int) []*mqclient.Queue {
	queues := make([]*mqclient.Queue, n)
	for i := range queues {
		conn, err := mqclient.Dial(t.Context(), mqclient.Settings{Addrs: []string{q.server.MQAddr}, Channel: drainedChannel})
		testenv.Require(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		queues[i], err = conn.Open(t.Context(), drainedOriginals, mqclient.OpenOptions{Output: true})
		testenv.Require(t, err)
	}
	return queues
}

// putAll shares the bodies among the connections, each with one put in flight.
func putAll(ctx context.Context, queues []*mqclient.Queue, bodies <-chan []byte) error {
	putters, ctx := errgroup.WithContext(ctx)
	for _, queue := range queues {
		putters.Go(func() error {
			for body := range bodies {
				if err := queue.Put(ctx, persistentMessage(body), mqclient.PutOptions{}); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return putters.Wait()
}

// sinkHeaders returns the headers that a Kafka sink gives a record, for a bare producer to send too.
func sinkHeaders(t *scope, broker *kafka.Broker) (headers []kgo.RecordHeader) {
	problem := t.within("headers", func(t *scope) {
		q := startKafkaSink(newFeed(t, broker, "headers", 1<<10))
		q.fill(1)
		q.verify()
		headers = q.headers
	})
	if problem != "" {
		t.Fatal(problem)
	}
	return headers
}
