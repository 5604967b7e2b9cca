// Package sinktest is the contract suite for sinks. It drives a sink through
// the real drain loop and a real queue manager, loses requests and replies,
// cuts batches short, crashes at every step, stages long outages and poison
// messages, and then checks what the destination holds.
package sinktest

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"mqbridge/internal/flow/drain"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

// Guarantee is what a sink promises.
type Guarantee int

const (
	// ExactlyOnce means that the destination holds each message once, in order.
	ExactlyOnce Guarantee = iota
	// AtLeastOnce allows repeats after a fault. First arrivals are still in order.
	AtLeastOnce
)

// Destination is an empty place to deliver to, such as a new folder or a new
// topic with one partition.
type Destination struct {
	// New returns a sink for it, as each start of a process would.
	New func() (sinks.Sink, error)
	// Read returns all that it holds, in order, as a consumer would see it. The
	// suite compares ID, MsgID, CorrelID and Body, and no sink is open meanwhile.
	Read func() ([]*message.Record, error)
	// Poison is a message that it can never take. For a destination that takes
	// anything, leave it nil, and the suite rejects a message on the sink's behalf.
	Poison *message.Message
	// FailMidway makes the next Deliver fail once part of its batch has reached
	// the destination. Without it, only ending Deliver's context cuts a batch short.
	FailMidway func()
	// OutlastWindow returns once the destination has forgotten whatever it keeps
	// for a limited time to tell repeats by. It is called while no sink is
	// connected. Leave it nil if there is no such window.
	OutlastWindow func()
}

// Run runs the suite as subtests of t. Each calls setup for a destination of its
// own, and setup may call Parallel.
func Run(t *testing.T, guarantee Guarantee, setup func(*testing.T) Destination) {
	t.Helper()
	run := func(name string, test func(*rig)) {
		t.Run(name, func(t *testing.T) { test(newRig(t, setup(t), guarantee)) })
	}
	run("KeepsOrderAndIDsAcrossRestarts", keepsOrderAndIDs)
	run("RequestLost", func(r *rig) { survives(r, loseRequest, nil, loseRequest, loseRequest) })
	run("ReplyLost", func(r *rig) { survives(r, loseReply, nil, loseReply, loseRequest) })
	run("InterruptedMidBatch", func(r *rig) {
		survives(r, interruptAfter(0), interruptAfter(200*time.Microsecond), interruptAfter(2*time.Millisecond), interruptAfter(15*time.Millisecond))
	})
	run("HalfABatch", halfABatch)
	run("CrashLosesOnlyNonPersistentMembers", crashWithNonPersistentMembers)
	run("OutageOutlastsDeduplication", outageOutlastsDeduplication)
	run("PoisonInMidBatch", func(r *rig) { poisonInMidBatch(r) })
	run("PoisonAndLostReplies", func(r *rig) { poisonInMidBatch(r, loseReply, nil, loseReply) })
	run("CrashWhileRecovering", crashWhileRecovering)
	run("CrashAtEachStep", func(r *rig) {
		r.put(2 * batchMessages)
		steps := r.drain(&faults{}).steps
		for i, name := range steps {
			r.t.Run(fmt.Sprintf("%d_%s", i+1, name), func(t *testing.T) {
				r := newRig(t, setup(t), guarantee)
				r.put(2 * batchMessages)
				r.drain(&faults{crashAt: func(n int, _ string) bool { return n == i }})
				r.put(1)
				r.drain(&faults{})
				r.verify()
			})
		}
	})
}

func keepsOrderAndIDs(r *rig) {
	r.guarantee = ExactlyOnce // without a fault, no sink may repeat a message
	for range 2 {
		r.put(3*batchMessages + 1)
		r.drain(&faults{})
		r.verify()
	}
}

// survives applies the faults to successive calls of Deliver.
func survives(r *rig, deliveries ...fault) {
	r.put(len(deliveries) * batchMessages)
	r.drain(&faults{deliveries: deliveries})
	r.verify()
}

func halfABatch(r *rig) {
	if r.destination.FailMidway == nil {
		r.t.Skip("the destination has no FailMidway")
	}
	midway := after(r.destination.FailMidway)
	f := &faults{deliveries: []fault{midway, nil, midway, midway}}
	r.put(len(f.deliveries) * batchMessages)
	if r.drain(f); f.failures == 0 {
		r.t.Error("no Deliver failed after FailMidway")
	}
	r.verify()
}

// crashWithNonPersistentMembers leaves a batch in doubt that the destination
// holds, and of which the restarted queue manager remembers some members, or none.
func crashWithNonPersistentMembers(r *rig) {
	for _, persistence := range [][]int32{{0, 1, 0, 1}, {0, 0}} {
		for _, p := range persistence {
			m := r.nextMessage()
			m.Persistence = p
			r.putMessage(m)
		}
		r.drain(&faults{crashAt: afterDeliver})
		r.put(1)
		r.drain(&faults{})
	}
	r.verify()
}

// outageOutlastsDeduplication leaves a batch in doubt until the destination
// would take its members for new: held whole, held in part, and across a crash.
func outageOutlastsDeduplication(r *rig) {
	outlast := r.destination.OutlastWindow
	if outlast == nil {
		outlast = func() {}
	}
	doubts := []fault{loseReply}
	if r.destination.FailMidway != nil {
		doubts = append(doubts, after(r.destination.FailMidway))
	}
	for _, doubt := range doubts {
		r.put(batchMessages + 1)
		r.drain(&faults{deliveries: []fault{doubt}, outage: outlast})
	}
	r.put(batchMessages + 1)
	r.drain(&faults{crashAt: afterDeliver})
	outlast()
	r.drain(&faults{})
	r.verify()
}

// crashWhileRecovering crashes with a batch in doubt, and again at each step of
// the Open that is to settle it.
func crashWhileRecovering(r *rig) {
	for i, opened := 0, false; !opened; i++ {
		r.put(batchMessages)
		r.drain(&faults{crashAt: afterDeliver})
		r.drain(&faults{crashAt: func(n int, step string) bool {
			opened = step == stepAfterOpen
			return n == i || opened
		}})
		r.drain(&faults{})
	}
	r.verify()
}

func poisonInMidBatch(r *rig, deliveries ...fault) {
	f := &faults{deliveries: deliveries}
	poison := *cmp.Or(r.destination.Poison, message.NewText("poison"))
	poison.Persistence = message.Persistent
	r.put(2)
	r.putMessage(&poison)
	rejected := r.want[2]
	r.want = r.want[:2]
	r.put(batchMessages)
	if r.destination.Poison == nil {
		f.rejectID = rejected.ID
	}

	status := r.drain(f).status
	r.verify()
	letters := r.browse(deadLetterQueue)
	if len(letters) != 1 || letters[0].MsgID != rejected.MsgID || !slices.Equal(letters[0].Body, rejected.Body) {
		r.t.Errorf("the dead-letter queue holds %d messages, want the poison alone and whole", len(letters))
	}
	if status.State != drain.Running || status.DeadLettered != 1 {
		r.t.Errorf("status is %+v, want running with one dead letter", status)
	}
}
