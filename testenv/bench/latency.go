package main

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"mqbridge/testenv"
)

func init() { register(workload{name: "latency", order: 70, run: latencyBesideBareProducer}) }

// latencyWarmUps is how many untimed runs each contender has. The broker's compiler
// counts transactions, and a run has few.
const latencyWarmUps = 2

// A pacedSender sends each body as soon as it can, until the channel is closed.
type pacedSender func(ctx context.Context, due <-chan []byte) error

func latencyBesideBareProducer(t *scope) {
	broker := startKafka(t)
	headers := sinkHeaders(t, broker)
	results := alternate(t,
		latencyContender("bridge", func(t *scope) (*feed, pacedSender) {
			q := startKafkaSink(newFeed(t, broker, "bridge", 1<<10))
			queues := q.dial(t, 16)
			return q.feed, func(ctx context.Context, due <-chan []byte) error { return putAll(ctx, queues, due) }
		}),
		latencyContender("bare franz-go producer", func(t *scope) (*feed, pacedSender) {
			bare := newBareProducer(newFeed(t, broker, "bare", 1<<10))
			return bare.feed, func(ctx context.Context, due <-chan []byte) error { return bare.commitAll(ctx, due, headers) }
		}))
	t.report(measuredRow("Put to a `read_committed` consumer at 1,000 a second, p99", results, "p99", "ms", atMost(2)))
}

func latencyContender(name string, start func(*scope) (*feed, pacedSender)) contender {
	var f *feed
	var send pacedSender
	return contender{
		name: name,
		start: func(t *scope) []int {
			f, send = start(t)
			for range latencyWarmUps {
				f.latencies(t, send)
			}
			return nil
		},
		run: func(t *scope) sample {
			ms := f.latencies(t, send)
			return sample{"p50": ms[len(ms)/2], "p99": ms[len(ms)*99/100]}
		},
	}
}

// commitAll runs transactions back to back, each with all that is due by then.
func (p bareProducer) commitAll(ctx context.Context, due <-chan []byte, headers []kgo.RecordHeader) error {
	for first := range due {
		bodies := [][]byte{first}
		for range len(due) {
			bodies = append(bodies, <-due)
		}
		if err := p.commit(ctx, bareRecords(bodies, headers)); err != nil {
			return err
		}
	}
	return nil
}

// latencies offers a message every millisecond, however the sender is doing. It
// returns, sorted, the milliseconds from when each was due until it was consumed.
func (f *feed) latencies(t *scope, send pacedSender) (ms []float64) {
	const interval = time.Millisecond
	// The lead gives the consumer time to connect.
	const lead = 200 * time.Millisecond
	first := f.issued
	bodies := f.issue(max(100, int(*runTime/interval)))
	consumer := f.consumer()
	defer consumer.Close()
	ctx, cancel := context.WithTimeout(t.Context(), *runTime+testenv.Patience)
	defer cancel()

	began, due := time.Now().Add(lead), make(chan []byte, len(bodies))
	dueAt := func(body []byte) time.Time { return began.Add(time.Duration(bodyNumber(body)-first) * interval) }
	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error {
		defer close(due)
		for _, body := range bodies {
			select {
			case <-time.After(time.Until(dueAt(body))):
				due <- body
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	parts.Go(func() error { return send(ctx, due) })
	parts.Go(func() error {
		for len(ms) < len(bodies) {
			fetches := consumer.PollFetches(ctx)
			if err := fetches.Err(); err != nil {
				return err
			}
			for record := range fetches.RecordsAll() {
				if !record.Attrs.IsControl() {
					ms = append(ms, time.Since(dueAt(record.Value)).Seconds()*1000)
				}
			}
		}
		return nil
	})
	testenv.Require(t, parts.Wait())
	f.verify()
	slices.Sort(ms)
	return ms
}
