// Package clients runs the applications of a fault campaign: JMS through IBM's
// client, both REST APIs and the command line. They put and get in units of
// work, back some out on purpose, outlast any outage, and record in a history
// exactly what they were told.
package clients

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"mqbridge/testenv/campaign/history"
)

const (
	retryPause = 50 * time.Millisecond
	// settleTime is how long Stop lets the units in flight find their outcome.
	settleTime = time.Minute
	// One unit in backoutEvery is backed out on purpose.
	backoutEvery = 10
	// largestBatch is the most that one REST unit puts.
	largestBatch = 500
)

// Config says where the bridge is, and how many clients of each kind to run.
type Config struct {
	// URLs (http://host:port) and MQAddrs (host:port) are tried in turn.
	URLs, MQAddrs []string
	// Replicated gives the commands all the URLs, among which they find the leader themselves.
	Replicated bool
	// QMgr and Channel are for JMS.
	QMgr, Channel string
	// User and Password are sent if Password is set.
	User, Password string
	// Queue is the local queue that all put to and get from. Start a fleet for each queue.
	Queue string
	// Seed decides the sizes and kinds of each client's units.
	Seed uint64

	// RESTProducers put batches, with idempotency keys and in units of work, and carry the volume.
	RESTProducers int
	// RESTConsumers get large batches. One keeps up with several producers.
	RESTConsumers int
	// IBMREST clients put single messages through IBM's messaging API.
	IBMREST int
	// JMS sessions share one JVM, and put and get in the same transactions.
	JMS int
	// CLI clients run `bridge put` and `bridge get`, from Binary.
	CLI    int
	Binary string

	// Rate limits the messages a second of the REST producers together. Zero means no limit.
	Rate int
	// Pause is the rest between the units of IBMREST and JMS clients, 10 ms by default.
	// CLI clients rest 20 times as long.
	Pause time.Duration
}

// Fleet is a set of running clients.
type Fleet struct {
	config  Config
	history *history.History
	limiter *rate.Limiter
	// Clients begin units while working lasts, and go on with them while settling does.
	working, settling      context.Context
	stopWork, stopSettling context.CancelFunc
	running                sync.WaitGroup
	workers                []*worker
	jvm                    *jvm
}

// worker is what every kind of client has. It belongs to that client's goroutine.
type worker struct {
	*Fleet
	name   string
	record *history.Client
	random *rand.Rand
	// address counts the failures that have moved the client along its list.
	address int
	err     error
}

// Start starts the clients, whether or not the server is up. They run until Stop or the end of the test.
func Start(t testing.TB, h *history.History, c Config) *Fleet {
	t.Helper()
	c.Pause = cmp.Or(c.Pause, 10*time.Millisecond)
	f := &Fleet{config: c, history: h, limiter: rate.NewLimiter(rate.Inf, largestBatch)}
	if c.Rate > 0 {
		f.limiter.SetLimit(rate.Limit(c.Rate))
	}
	f.settling, f.stopSettling = context.WithCancel(context.Background())
	f.working, f.stopWork = context.WithCancel(f.settling)
	if c.JMS > 0 {
		f.jvm = startJVM(t, c)
	}
	t.Cleanup(func() {
		f.stopSettling()
		_ = f.Stop() // A caller that wants the verdict has called Stop.
	})
	f.launch("rest-producer", c.RESTProducers, 0, (*worker).produce)
	f.launch("rest-consumer", c.RESTConsumers, consumerPause, (*worker).consume)
	f.launch("ibm-rest", c.IBMREST, c.Pause, (*worker).putThroughIBMAPI)
	f.launch("jms", c.JMS, c.Pause, (*worker).transactInJMS)
	f.launch("cli", c.CLI, 20*c.Pause, (*worker).runCommand)
	return f
}

// launch starts clients that repeat a step. An error from it is no outage, but an answer that makes no sense.
func (f *Fleet) launch(kind string, count int, pause time.Duration, step func(*worker) error) {
	for i := range count {
		w := &worker{Fleet: f, name: fmt.Sprintf("%s-%d", kind, i)}
		w.record = f.history.NewClient(w.name, f.config.Queue)
		w.random = rand.New(rand.NewPCG(f.config.Seed, uint64(len(f.workers))))
		f.workers = append(f.workers, w)
		f.running.Go(func() {
			for w.err == nil && rest(f.working, pause) {
				w.err = step(w)
			}
		})
	}
}

// Totals returns what each client has done so far, by a name such as "jms-0".
func (f *Fleet) Totals() map[string]history.Totals {
	totals := map[string]history.Totals{}
	for _, w := range f.workers {
		totals[w.name] = w.record.Totals()
	}
	return totals
}

// Stop lets the units in flight end, for which the server should be up. It
// reports the clients that broke down, after which the history is not to be trusted.
//
// A `bridge get` that was cut off may leave its unit open for a minute, so wait
// until the queue has no uncommitted messages, or restart the server, before reading it.
func (f *Fleet) Stop() error {
	f.stopWork()
	deadline := time.AfterFunc(settleTime, f.stopSettling)
	f.running.Wait()
	deadline.Stop()
	f.stopSettling()
	if f.jvm != nil {
		f.jvm.stop()
	}
	var errs []error
	for _, w := range f.workers {
		if w.err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", w.name, w.err))
		}
	}
	return errors.Join(errs...)
}

func (w *worker) url() string { return w.config.URLs[w.address%len(w.config.URLs)] }

// moveOn turns to the next address after a failure.
func (w *worker) moveOn() {
	w.address++
	rest(w.settling, retryPause)
}

func (w *worker) backsOut() bool { return w.random.IntN(backoutEvery) == 0 }

// rest reports whether ctx outlasted the pause.
func rest(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
	return ctx.Err() == nil
}
