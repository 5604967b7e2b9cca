package main

import (
	"context"
	cryptorand "crypto/rand"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"mqbridge/testenv"
)

const (
	putBodyBytes   = 1 << 10
	manyPutters    = 64
	putsPerSecond  = "puts/s"
	putCPU         = "µs of server CPU a put"
	originalsQueue = "ORDERS"
	copiesQueue    = "COPIES"
)

func init() {
	register(workload{name: "put-64", order: 1, run: func(t *scope) {
		comparePuts(t, "Put with a copy, 64 connections", manyPutters, atLeast(4))
	}})
	register(workload{name: "put-1", order: 2, run: func(t *scope) {
		comparePuts(t, "Put with a copy, one connection", 1, atLeast(1.5))
	}})
}

func comparePuts(t *scope, work string, connections int, goal target) {
	results := alternate(t,
		putContender("bridge", &bridgePuts{copied: true}, connections),
		putContender("RabbitMQ", &rabbitPuts{}, connections),
		putContender("JetStream", &jetStreamPuts{}, connections))
	reportPutRates(t, work, goal, results[0], results[1:]...)
}

func reportPutRates(t *scope, work string, goal target, ours result, peers ...result) {
	r := row{work: work, bridge: ours.median(putsPerSecond, putsPerSecond), target: goal}
	for _, peer := range peers {
		r.beside = append(r.beside, peer.median(putsPerSecond, putsPerSecond))
	}
	t.report(r)
}

// A putSystem is a server, or a cluster, that stores each put and its copy.
type putSystem interface {
	start(t *scope) (pids []int)
	// prepare provides empty queues for one run.
	prepare(t *scope)
	// connect opens a connection that lasts as long as t.
	connect(t *scope) putFunc
	// depths returns how many messages are on each queue that should hold every put.
	depths(t *scope) []int
}

// A putFunc returns once the server has acknowledged the message as durable.
type putFunc func(ctx context.Context, body []byte) error

func putContender(name string, system putSystem, connections int) contender {
	var pids []int
	return contender{
		name:  name,
		start: func(t *scope) []int { pids = system.start(t); return pids },
		run:   func(t *scope) sample { return measurePuts(t, system, connections, pids) },
	}
}

// measurePuts makes one run on a system that has started as the given processes.
func measurePuts(t *scope, system putSystem, connections int, pids []int) sample {
	system.prepare(t)
	putters := connectPutters(t, system, connections)
	warmUp, _ := putFor(t, putters, *runTime/4)
	if b, ours := system.(*bridgePuts); ours {
		defer profile(t, b.server.PID())()
	}
	before := totalCPUTime(t, pids)
	puts, took := putFor(t, putters, *runTime)
	cpu := totalCPUTime(t, pids) - before
	awaitDepths(t, warmUp+puts, system.depths)
	return sample{putsPerSecond: float64(puts) / took.Seconds(), putCPU: float64(cpu.Microseconds()) / float64(puts)}
}

func connectPutters(t *scope, system putSystem, connections int) []putFunc {
	putters := make([]putFunc, connections)
	for i := range putters {
		putters[i] = system.connect(t)
	}
	return putters
}

func totalCPUTime(t *scope, pids []int) (total time.Duration) {
	for _, pid := range pids {
		total += cpuTime(t, pid)
	}
	return total
}

// putFor keeps one put in flight on each connection, and lets the last ones finish.
func putFor(t *scope, putters []putFunc, length time.Duration) (acknowledged int, took time.Duration) {
	ctx, cancel := context.WithTimeout(t.Context(), length+testenv.Patience)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	var total atomic.Int64
	began := time.Now()
	for _, put := range putters {
		group.Go(func() error {
			var seed [32]byte
			cryptorand.Read(seed[:])
			random, body := rand.NewChaCha8(seed), make([]byte, putBodyBytes)
			for puts := int64(1); ; puts++ {
				_, _ = random.Read(body) // never fails
				if err := put(ctx, body); err != nil {
					return err
				}
				if time.Since(began) >= length {
					total.Add(puts)
					return nil
				}
			}
		})
	}
	testenv.Require(t, group.Wait())
	return int(total.Load()), time.Since(began)
}

// awaitDepths fails the run unless each queue holds just what was acknowledged.
// It waits, off the clock, as JetStream fills a mirror after it acknowledges.
func awaitDepths(t *scope, acknowledged int, depths func(*scope) []int) {
	testenv.Eventually(t, "the queues to hold every put", func() error {
		held := depths(t)
		for _, depth := range held {
			if depth != acknowledged {
				return fmt.Errorf("they hold %v messages, and %d were acknowledged", held, acknowledged)
			}
		}
		return nil
	})
}
