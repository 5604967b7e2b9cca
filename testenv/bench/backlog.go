package main

import (
	"flag"
	"fmt"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/testenv"
	"mqbridge/testenv/kafka"
)

var backlogDepth = flag.Int("backlog", 1_000_000, "how many messages the workload backlog holds; its targets are for a million")

func init() {
	register(workload{name: "backlog", order: 80, run: func(t *scope) {
		backlogBesideEmptyQueue(t, *backlogDepth, atMost(160), atMost(2))
	}})
	register(workload{name: "backlog10m", order: 90, onRequest: true, run: func(t *scope) {
		backlogBesideEmptyQueue(t, 10_000_000, atMost(1229), atMost(20)) // 1.2 GiB
	}})
}

// A backlog is a queue of copies behind a paused Kafka sink. Each round drains a
// window of them, and puts some back.
type backlog struct {
	drainedQueue
	window int
	// peak is the most memory that any run of the server has had, in MiB.
	peak float64
}

func backlogBesideEmptyQueue(t *scope, depth int, mebibytes, restartSeconds target) {
	broker := startKafka(t)
	window := min(backlogFor(50_000), depth/2)
	deep, empty := &backlog{window: window}, &backlog{window: window}
	round := 0
	results := alternate(t, contender{
		name:  "backlog",
		start: func(t *scope) []int { deep.start(t, broker, "deep"); return nil },
		run: func(t *scope) sample {
			s := deep.measure(t, depth)
			if round++; round == *rounds {
				deep.drainAll()
			}
			return s
		},
	}, contender{
		name:  "empty queue",
		start: func(t *scope) []int { empty.start(t, broker, "empty"); return nil },
		run: func(t *scope) sample {
			s := empty.measure(t, window)
			empty.drainAll()
			return s
		},
	})
	work := fmt.Sprintf("A backlog of %g million 256-byte messages: ", float64(depth)/1e6)
	t.report(measuredRow(work+"puts", results, "put", "a second", atLeast(0.8)))
	t.report(measuredRow(work+"draining", results, "drain", "a second", atLeast(0.8)))
	t.report(row{work: work + "peak RSS", bridge: figure{value: deep.peak, unit: "MiB", problem: results[0].problem}, target: mebibytes})
	t.report(row{work: work + "restart after SIGKILL", bridge: results[0].median("restart", "s"), target: restartSeconds})
}

func (b *backlog) start(t *scope, broker *kafka.Broker, topic string) {
	b.drainedQueue = startKafkaSink(newFeed(t, broker, topic, 256))
	b.steer(apiclient.SinkPause)
	b.fill(b.window)
	b.drainAll() // warms the broker
}

// measure fills the queue to a depth, and then times a restart, a drain and puts.
func (b *backlog) measure(t *scope, depth int) sample {
	b.fill(depth - b.left())
	s := sample{"filled-MiB": b.peakMiB()}
	b.server.Kill()
	began := time.Now()
	b.server.Start()
	s["restart"], s["restarted-MiB"] = time.Since(began).Seconds(), b.peakMiB()
	b.expect(depth)

	stop := profile(t, b.server.PID())
	s["drain"] = b.sinkRate(depth - b.window)
	stop()
	s["put"] = b.putRate(t, b.window/2)
	s["worked-MiB"] = b.peakMiB()
	b.peak = max(b.peak, s["filled-MiB"], s["worked-MiB"])
	return s
}

// putRate puts n messages with their copies from 64 connections, and then clears the originals.
func (b *backlog) putRate(t *scope, n int) float64 {
	before, queues, bodies := b.left(), b.dial(t, 64), make(chan []byte, n)
	for _, body := range b.issue(n) {
		bodies <- body
	}
	close(bodies)
	began := time.Now()
	testenv.Require(t, putAll(t.Context(), queues, bodies))
	rate := float64(n) / time.Since(began).Seconds()
	b.expect(before + n)
	for _, queue := range queues {
		testenv.Require(t, queue.Close(t.Context()))
	}
	b.server.Do("CLEAR QLOCAL("+drainedOriginals+")\n", "mqsc")
	return rate
}

func (b *backlog) expect(depth int) {
	if left := b.left(); left != depth {
		b.t.Fatalf("the queue holds %d copies, not %d", left, depth)
	}
}

// drainAll empties the queue, and checks that Kafka has all that it ever held.
func (b *backlog) drainAll() {
	b.follow(0, func() { b.steer(apiclient.SinkResume) })
	b.steer(apiclient.SinkPause)
	b.peak = max(b.peak, b.peakMiB())
	b.verify()
}
