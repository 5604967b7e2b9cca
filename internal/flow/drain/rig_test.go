package drain

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
	"mqbridge/testenv/logs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errOutage = errors.New("connection refused")

// memory is an exactly-once destination that rejects bodies starting "bad".
type memory struct {
	mu sync.Mutex
	memoryState
}

type memoryState struct {
	bodies []string
	// token and held describe the last batch that was stored.
	token string
	held  int

	vague, lenient bool // rejects without an index; rejects nothing
	openErr        error
	// before may fail a delivery, and after may lose its reply.
	before, after func(context.Context, sinks.Batch) error

	sessions             []sinks.Session
	deliveries, finishes int
	closes, maintenances int
	due                  time.Duration
}

func (s *memory) change(change func(*memoryState)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.memoryState)
}

func (s *memory) seen() (state memoryState) {
	s.change(func(m *memoryState) { state = *m })
	return state
}

func (s *memory) Open(_ context.Context, session sinks.Session) (receipt sinks.Receipt, err error) {
	s.change(func(m *memoryState) {
		m.sessions, err = append(m.sessions, session), m.openErr
		if session.InDoubt != nil && session.InDoubt.Token == m.token {
			receipt.Held = m.held
		}
	})
	return receipt, err
}

func (s *memory) Deliver(ctx context.Context, batch sinks.Batch) (sinks.Receipt, error) {
	s.change(func(m *memoryState) { m.deliveries++ })
	settings := s.seen()
	if settings.before != nil {
		if err := settings.before(ctx, batch); err != nil {
			return sinks.Receipt{}, err
		}
	}
	bad := slices.IndexFunc(batch.Records, func(r *message.Record) bool { return strings.HasPrefix(string(r.Body), "bad") })
	if bad >= 0 && !settings.lenient {
		if settings.vague {
			bad = sinks.UnknownIndex
		}
		return sinks.Receipt{}, &sinks.Rejection{Index: bad, Cause: errors.New("too large")}
	}
	s.change(func(m *memoryState) {
		m.bodies, m.token, m.held = append(m.bodies, bodies(batch.Records)...), batch.Token, len(batch.Records)
	})
	if settings.after != nil {
		if err := settings.after(ctx, batch); err != nil {
			return sinks.Receipt{}, err
		}
	}
	return sinks.Receipt{State: []byte(batch.Token)}, nil
}

func (s *memory) Maintain(_ context.Context, now time.Time) (next time.Time, err error) {
	s.change(func(m *memoryState) {
		if m.maintenances++; m.due > 0 {
			next = now.Add(m.due)
		}
	})
	return next, nil
}

func (s *memory) Finish(context.Context) error {
	s.change(func(m *memoryState) { m.finishes++ })
	return nil
}

func (s *memory) Close() error {
	s.change(func(m *memoryState) { m.closes++ })
	return nil
}

func bodies(records []*message.Record) (list []string) {
	for _, r := range records {
		list = append(list, string(r.Body))
	}
	return list
}

// lines collects a log.
type lines struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *lines) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *lines) count(text string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Count(l.text.String(), text)
}

// rig is a real queue manager on a simulated disk, in which IN streams to COPY.
type rig struct {
	*testing.T
	disk *simdisk.Disk
	m    *mqcore.Manager
	conn *mqcore.Conn
	set  *Set
	log  lines
	// prove, if set, makes the journal a leader's.
	prove func() error
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	return newSerialRig(t)
}

func newSerialRig(t *testing.T) *rig {
	r := &rig{T: t, disk: simdisk.New()}
	r.open()
	t.Cleanup(r.stop)
	for _, queue := range []string{"COPY", "DEAD", "OTHER", "IN"} {
		r.must(r.conn.Define(mqcore.LocalQueue, queue, nil, mqcore.DefineOptions{}))
	}
	r.alter("IN", mqcore.Attributes{"STREAMQ": "COPY", "STRMQOS": "MUSTDUP", "DEFPSIST": "YES"})
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) open() {
	quiet := slog.New(slog.DiscardHandler)
	var log journal.Log
	log, err := journal.Open("/journal", journal.Options{FS: r.disk, SegmentBytes: 64 << 10, Logger: quiet})
	r.must(err)
	if r.prove != nil {
		log = logs.Posing(log, r.prove)
	}
	m, err := mqcore.OpenLog(log, mqcore.Options{Logger: quiet})
	r.must(err)
	r.m = m
	r.conn, err = m.Connect(mqcore.Identity{User: "alice", Application: "shop", Privileged: true})
	r.must(err)
}

func (r *rig) stop() {
	if r.set != nil {
		_ = r.set.Stop(context.Background())
	}
	_ = r.m.Close()
}

// restart cuts the power, recovers, and starts the given sinks.
func (r *rig) restart(specs ...Spec) {
	next := r.disk.PowerCut(1)
	r.stop()
	r.disk = next
	r.open()
	r.start(specs...)
}

func (r *rig) start(specs ...Spec) {
	r.Helper()
	var err error
	r.set, err = Start(r.m, specs, Options{
		Logger: slog.New(slog.NewTextHandler(&r.log, nil)), BatchMessages: 8, BatchInterval: time.Nanosecond,
		MinBackoff: time.Millisecond, MaxBackoff: 4 * time.Millisecond, RemoteWait: 5 * time.Millisecond,
	})
	r.must(err)
}

func spec(sink sinks.Sink) Spec { return Spec{Name: "out", Queue: "COPY", Kind: "memory", Sink: sink} }

func withDeadLetters(s Spec) Spec {
	s.DeadLetterQueue = "DEAD"
	return s
}

func named(name string, s Spec) Spec {
	s.Name = name
	return s
}

func (r *rig) alter(queue string, attributes mqcore.Attributes) {
	r.Helper()
	r.must(r.conn.Alter(mqcore.LocalQueue, queue, attributes, mqcore.AlterOptions{}))
}

func (r *rig) put(bodies ...string) {
	r.Helper()
	for _, body := range bodies {
		r.must(r.conn.Put("IN", message.NewText(body), mqcore.PutOptions{}))
	}
}

func (r *rig) browse(name string) (records []*message.Record) {
	r.Helper()
	queue, err := r.conn.Open(name, mqcore.OpenOptions{Browse: true})
	r.must(err)
	for {
		record, err := queue.Browse(r.Context(), mqcore.GetOptions{})
		if errors.Is(err, message.ReasonNoMsgAvailable) {
			r.must(queue.Close())
			return records
		}
		r.must(err)
		records = append(records, record)
	}
}

func (r *rig) eventually(what string, done func() bool) {
	r.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("still waiting for %s: %+v", what, r.set.Statuses())
		}
	}
}

// await waits for the sink "out" to have a state and a backlog.
func (r *rig) await(state State, backlog int) Status {
	r.Helper()
	r.eventually(string(state), func() bool { s := r.status(); return s.State == state && s.Backlog == backlog })
	return r.status()
}

// drained waits for "out" to settle everything, and stops so that its counts are final.
func (r *rig) drained() Status {
	r.Helper()
	r.await(Running, 0)
	r.must(r.set.Stop(r.Context()))
	return r.status()
}

func (r *rig) status() Status {
	all := r.set.Statuses()
	return all[slices.IndexFunc(all, func(s Status) bool { return s.Name == "out" })]
}

type command func(*Set, context.Context, string) (string, error)

func (r *rig) do(apply command) string {
	r.Helper()
	notice, err := apply(r.set, r.Context(), "out")
	r.must(err)
	return notice
}

func (r *rig) refuses(apply command, why string) {
	r.Helper()
	_, err := apply(r.set, r.Context(), "out")
	if !errors.Is(err, ErrWrongState) {
		r.Fatalf("got %v, want a refusal", err)
	}
	r.mentions(err.Error(), why)
}

func (r *rig) equal(got []string, want ...string) {
	r.Helper()
	if !slices.Equal(got, want) {
		r.Fatalf("got %q, want %q", got, want)
	}
}

func (r *rig) mentions(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.Errorf("%q does not mention %q", text, part)
		}
	}
}
