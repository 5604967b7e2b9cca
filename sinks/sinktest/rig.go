package sinktest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"mqbridge/internal/flow/drain"
	"mqbridge/internal/storage/journal"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

const (
	sourceQueue     = "ORDERS"
	streamQueue     = "ORDERS.COPY"
	deadLetterQueue = "ORDERS.REJECTED"

	batchMessages = 5
	patience      = 2 * time.Minute
)

// rig is a queue manager that outlives its crashes, and what it has been given.
type rig struct {
	t           *testing.T
	destination Destination
	guarantee   Guarantee
	replicated  bool
	logger      *slog.Logger

	dir     string
	manager *mqcore.Manager
	conn    *mqcore.Conn
	made    int
	want    []*message.Record
}

func newRig(t *testing.T, destination Destination, guarantee Guarantee) *rig {
	logger := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	r := &rig{t: t, destination: destination, guarantee: guarantee, logger: logger, dir: t.TempDir()}
	r.open()
	t.Cleanup(func() { _ = r.manager.Close() })

	largest := fmt.Sprint(message.MaxLength)
	r.must(r.conn.Alter(mqcore.QMgr, "", mqcore.Attributes{"MAXMSGL": largest}, mqcore.AlterOptions{}))
	for _, queue := range []string{streamQueue, deadLetterQueue, sourceQueue} {
		r.must(r.conn.Define(mqcore.LocalQueue, queue, mqcore.Attributes{"MAXMSGL": largest}, mqcore.DefineOptions{}))
	}
	r.must(r.conn.Alter(mqcore.LocalQueue, sourceQueue, mqcore.Attributes{"STREAMQ": streamQueue, "STRMQOS": "MUSTDUP"}, mqcore.AlterOptions{}))
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) open() {
	log, err := journal.Open(r.dir, journal.Options{SegmentBytes: 256 << 10, Logger: r.logger})
	r.must(err)
	manager, err := mqcore.OpenLog(log, mqcore.Options{Logger: r.logger})
	r.must(err)
	r.manager = manager
	r.conn, err = manager.Connect(mqcore.Identity{User: "app", Application: "sinktest", Privileged: true})
	r.must(err)
}

// nextMessage returns text or binary. Every third has the same MsgId, so a sink
// that takes a MsgId for unique loses messages.
func (r *rig) nextMessage() *message.Message {
	r.made++
	m := message.NewText(fmt.Sprintf("order %d:\n\"größe\"", r.made))
	if r.made%4 == 0 {
		m = message.New([]byte{0xff, 0, byte(r.made), '\n'})
	}
	if r.made%3 == 0 {
		m.MsgID = message.ID{1, 2, 3}
	}
	m.CorrelID = message.ID{0xc0, byte(r.made)}
	m.Persistence = message.Persistent
	m.Properties = []message.Property{{Name: "number", Value: int32(r.made)}}
	return m
}

func (r *rig) put(n int) {
	for range n {
		r.putMessage(r.nextMessage())
	}
}

func (r *rig) putMessage(m *message.Message) {
	r.must(r.conn.Put(sourceQueue, m, mqcore.PutOptions{}))
	copies := r.browse(streamQueue)
	r.want = append(r.want, copies[len(copies)-1])
}

func (r *rig) browse(name string) []*message.Record {
	queue, err := r.conn.Open(name, mqcore.OpenOptions{Browse: true})
	r.must(err)
	var records []*message.Record
	for {
		record, err := queue.Browse(context.Background(), mqcore.GetOptions{})
		if errors.Is(err, message.ReasonNoMsgAvailable) {
			r.must(queue.Close())
			return records
		}
		r.must(err)
		records = append(records, record)
	}
}

// outcome is how one run of the queue manager ended.
type outcome struct {
	steps  []string
	status drain.Status
}

// start runs a new sink.
func (r *rig) start(f *faults) *drain.Set {
	r.t.Helper()
	var err error
	f.sink, err = r.destination.New()
	r.must(err)
	manager := r.manager
	f.crash = func() { _ = manager.Close() }
	if r.replicated {
		f.confirm = manager.Err
	}
	set, err := drain.Start(manager,
		[]drain.Spec{{Name: "contract", Queue: streamQueue, DeadLetterQueue: deadLetterQueue, Kind: "test", Sink: f}},
		drain.Options{Logger: r.logger, BatchMessages: batchMessages, BatchBytes: message.MaxLength, MinBackoff: 5 * time.Millisecond, MaxBackoff: time.Second})
	r.must(err)
	return set
}

// drain runs a new sink until the queue is empty or f crashes, and then restarts
// the queue manager.
func (r *rig) drain(f *faults) outcome {
	r.t.Helper()
	manager, set := r.manager, r.start(f)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	poll := time.NewTicker(2 * time.Millisecond)
	defer poll.Stop()
	status := set.Statuses()[0]
	for ctx.Err() == nil && manager.Err() == nil && status.State != drain.Halted && (status.Backlog > 0 || status.State != drain.Running) {
		<-poll.C
		status = set.Statuses()[0]
	}
	stopErr := set.Stop(ctx)
	if status = set.Statuses()[0]; !f.crashed && (status.Backlog > 0 || stopErr != nil) {
		r.t.Fatalf("the sink is %s with %d messages to go: %s (stop: %v)", status.State, status.Backlog, status.Trouble, stopErr)
	}
	r.must(manager.Close())
	r.open()
	return outcome{f.steps, status}
}

// verify compares the destination with all that was put.
func (r *rig) verify() {
	r.t.Helper()
	got, err := r.destination.Read()
	r.must(err)
	r.must(compare(got, r.want, r.guarantee))
}

func compare(got, want []*message.Record, guarantee Guarantee) error {
	next := 0
	for _, g := range got {
		i := slices.IndexFunc(want, func(w *message.Record) bool { return w.ID == g.ID })
		switch {
		case i < 0:
			return fmt.Errorf("the destination holds record %q, which it should not", g.ID)
		case g.MsgID != want[i].MsgID || g.CorrelID != want[i].CorrelID || !bytes.Equal(g.Body, want[i].Body):
			return fmt.Errorf("message %d arrived with another MsgId, CorrelId or body", i+1)
		case i > next:
			return fmt.Errorf("message %d is lost or out of order: message %d came in its place", next+1, i+1)
		case i == next:
			next++
		case guarantee == ExactlyOnce:
			return fmt.Errorf("message %d arrived twice", i+1)
		}
	}
	if next < len(want) {
		return fmt.Errorf("only %d of %d messages arrived", next, len(want))
	}
	return nil
}
