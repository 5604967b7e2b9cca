package drain

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mqbridge/internal/storage/journal"
	"mqbridge/sinks"
)

// fenced is a memory that, like a real destination, refuses a session once a later one has opened.
type fenced struct {
	*memory
	latest *atomic.Int32
	epoch  int32
}

func (f *fenced) Open(ctx context.Context, session sinks.Session) (sinks.Receipt, error) {
	f.epoch = f.latest.Add(1)
	return f.memory.Open(ctx, session)
}

func (f *fenced) Deliver(ctx context.Context, batch sinks.Batch) (sinks.Receipt, error) {
	if f.latest.Load() != f.epoch {
		return sinks.Receipt{}, errOutage
	}
	return f.memory.Deliver(ctx, batch)
}

// The leader is paused just after a proof of leadership. The first 12 span connecting and two batches.
func TestADeposedLeaderNeitherRepeatsNorDisturbsARemoteQueue(t *testing.T) {
	for step := range int32(12) {
		for _, linkLasts := range []bool{true, false} {
			t.Run(fmt.Sprint(step, " ", linkLasts), func(t *testing.T) {
				old, far, sink := newPair(t)
				far.limitUnits(2)
				var latest, proofs atomic.Int32
				var armed atomic.Bool
				paused, woken := make(chan struct{}), make(chan struct{})
				old.stop()
				old.prove = func() error {
					if !armed.Load() {
						return nil
					}
					switch n := proofs.Add(1) - 1; {
					case n > step:
						return journal.ErrFailed
					case n == step:
						close(paused)
						<-woken
					}
					return nil
				}
				old.open()
				old.start(far.spec(&fenced{memory: sink, latest: &latest}))
				old.drainedNow()
				old.do((*Set).Pause)
				far.send(0, numbered("m", 6)...)
				runner := old.set.find("out")
				old.must(runner.ledger.update(func(p *progress) { p.Paused = false }))
				armed.Store(true)
				runner.start()
				<-paused
				wake := sync.OnceFunc(func() {
					close(woken)
					<-runner.loop.done
				})
				defer wake()

				next := &rig{T: t, disk: old.disk.PowerCut(1)}
				next.open()
				defer next.stop()
				next.start(far.spec(&fenced{memory: sink, latest: &latest}))
				if linkLasts {
					wake() // Any exclusive open that it has keeps the new leader waiting until now.
				} else {
					far.setDown(false)
				}
				next.drainedNow()
				next.drained()
				far.send(0, "later")
				wake()
				next.equal(sink.seen().bodies, numbered("m", 6)...)
				next.equal(far.left(next), "later")
				if backouts := far.browse("ORDERS")[0].BackoutCount; backouts != 0 {
					t.Errorf("the deposed leader got a message %d times", backouts)
				}
			})
		}
	}
}

// patient is a memory that would have an hour between batches.
type patient struct{ *memory }

func (patient) BatchInterval() time.Duration { return time.Hour }

func TestALongIntervalEndsOnceABatchIsWaiting(t *testing.T) {
	r, sink := newRig(t), &memory{}
	r.start(spec(patient{sink}))
	r.put("first")
	r.await(Running, 0)
	r.put(numbered("m", 8)...)
	// The last put counts as waiting before it is synced, so it may miss the batch.
	r.eventually("a second batch", func() bool { return len(sink.seen().bodies) >= 8 })
	if seen := sink.seen(); seen.deliveries != 2 {
		t.Errorf("%d batches brought %q", seen.deliveries, seen.bodies)
	}
}
