package sinktest

import (
	"context"
	"sync"
	"testing"
	"time"

	"mqbridge/internal/flow/drain"
)

// RunTakeOvers is the suite for a sink of a replicated queue manager. A leader is paused
// at each step in turn, a new one takes over, and the old one is then let go on. The steps
// include the instants after Save and Confirm have succeeded, so a sink that relies on
// a check, and not on its destination, fails.
func RunTakeOvers(t *testing.T, guarantee Guarantee, setup func(*testing.T) Destination) {
	t.Helper()
	for name, early := range map[string]bool{"WokenBeforeTheNewLeaderDelivers": true, "WokenLongAfter": false} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, setup(t), guarantee)
			r.replicated = true
			for step, last := 0, false; !last && !t.Failed(); step++ {
				// The leader that is paused has a doubt of its own to settle first.
				r.put(batchMessages + 2)
				r.drain(&faults{crashAt: afterDeliver})
				var wake func()
				wake, last = r.pauseLeader(step)
				r.succeed(wake, early)
			}
			r.verify()
		})
	}
}

// pauseLeader runs a leader up to a step, or to its Finish if that comes first, and deposes
// it there. Wake lets it go on, and returns when it has stopped.
func (r *rig) pauseLeader(step int) (wake func(), last bool) {
	paused, woken := make(chan string, 1), make(chan struct{})
	f := &faults{}
	f.pauseAt = func(n int, name string) {
		if n == step || name == stepBeforeFinish {
			f.pauseAt = nil
			paused <- name
			<-woken
		}
	}
	set := r.start(f)
	stopped := make(chan struct{})
	stop := sync.OnceFunc(func() {
		go func() {
			defer close(stopped)
			_ = set.Stop(context.Background()) // It has been deposed, and says so.
		}()
	})
	wake = sync.OnceFunc(func() {
		close(woken)
		stop()
		<-stopped
	})
	r.t.Cleanup(wake)

	for deadline := time.After(patience); ; {
		select {
		case name := <-paused:
			r.must(r.manager.Close())
			r.open()
			return wake, name == stepBeforeFinish
		case <-time.After(2 * time.Millisecond):
			if status := set.Statuses()[0]; status.Backlog == 0 && status.State == drain.Running {
				stop()
			}
		case <-deadline:
			r.t.Fatalf("the leader did not reach step %d: %+v", step, set.Statuses()[0])
		}
	}
}

// succeed runs the new leader, and wakes the old one just before a delivery of the new.
// Late, that is once all that the old one knew of has been delivered and forgotten.
func (r *rig) succeed(wake func(), early bool) {
	r.put(1)
	if !early {
		r.drain(&faults{})
		if r.destination.OutlastWindow != nil {
			r.destination.OutlastWindow()
		}
		r.put(1)
	}
	r.drain(&faults{deliveries: []fault{after(wake)}})
}
