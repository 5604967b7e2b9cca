package jetstream

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	js "github.com/nats-io/nats.go/jetstream"
	"go.uber.org/goleak"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/testenv"
	testnats "mqbridge/testenv/nats"
	"mqbridge/testenv/relay"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	testDir          = "/data"
	testSegmentBytes = 4096
)

// A member has a short wait only where the test needs it to run out, so a slow machine changes no outcome.
var (
	patient = Timing{Heartbeat: 10 * time.Millisecond, Lease: time.Hour, StepDown: time.Hour}
	eager   = Timing{Heartbeat: 10 * time.Millisecond, Lease: 80 * time.Millisecond, StepDown: time.Hour, HandOver: time.Hour}
	hasty   = Timing{Heartbeat: 10 * time.Millisecond, Lease: 80 * time.Millisecond, StepDown: 200 * time.Millisecond, HandOver: time.Hour}
	// unhurried is for tests that rely on the first answer to a question.
	unhurried = Timing{Heartbeat: 10 * time.Millisecond, Lease: time.Hour, StepDown: time.Hour, Resend: testenv.Patience}
)

// rig is one queue manager's stream, and what its members have been promised.
type rig struct {
	t        testing.TB
	url      string
	qmgr     string
	replicas int
	admin    js.JetStream
	// kept has been acknowledged and not released. Each record is unlike all others.
	kept    []entry
	written int
	// initialised is set once the first member has joined, which is preceded by Init.
	initialised bool
}

type entry struct {
	at   journal.Position
	data []byte
}

func (e entry) equal(o entry) bool { return e.at == o.at && bytes.Equal(e.data, o.data) }

func onServer(t testing.TB) *rig { return newRig(t, testnats.Start(t).URL, 1) }

func newRig(t testing.TB, url string, replicas int) *rig {
	return &rig{t: t, url: url, qmgr: "QM1", replicas: replicas, admin: testnats.Connect(t, url)}
}

// another returns a rig for another queue manager on the same servers.
func (r *rig) another(t testing.TB, qmgr any) *rig {
	return &rig{t: t, url: r.url, qmgr: fmt.Sprint(qmgr), replicas: r.replicas, admin: r.admin}
}

func (r *rig) options(disk *simdisk.Disk, timing Timing) Options {
	return Options{URL: r.url, QMgr: r.qmgr, Dir: testDir, Instance: "same", Replicas: r.replicas, SegmentBytes: testSegmentBytes, FS: disk, Timing: timing}
}

func (r *rig) stream() js.Stream {
	r.t.Helper()
	s, err := r.admin.Stream(r.t.Context(), StreamName(r.qmgr))
	must(r.t, err)
	return s
}

func (r *rig) state() js.StreamState { return r.stream().CachedInfo().State }

func (r *rig) config() js.StreamConfig {
	return js.StreamConfig{Name: StreamName(r.qmgr), Subjects: []string{"mqbridge." + escape(r.qmgr) + ".log.*"}, Discard: js.DiscardNew}
}

func (r *rig) create(change func(*js.StreamConfig)) {
	r.t.Helper()
	c := r.config()
	change(&c)
	_, err := r.admin.CreateStream(r.t.Context(), c)
	must(r.t, err)
}

func (r *rig) deleteStream() { must(r.t, r.admin.DeleteStream(r.t.Context(), StreamName(r.qmgr))) }

// node is a member that is trying to lead.
type node struct {
	*Member
	r    *rig
	disk *simdisk.Disk
	wire *relay.Relay
	// log and err are the results of Lead, and are set before done is closed.
	done chan struct{}
	log  journal.Replicated
	err  error
}

func (r *rig) join(disk *simdisk.Disk, timing Timing) *node {
	return r.joinWith(r.options(disk, timing))
}

// joinByWire puts a relay between the member and a single server.
func (r *rig) joinByWire(disk *simdisk.Disk, timing Timing) *node {
	o, wire := r.options(disk, timing), relay.To(r.t, strings.TrimPrefix(r.url, "nats://"))
	o.URL = wire.Front
	n := r.joinWith(o)
	n.wire = wire
	return n
}

// initOnce leaves a stream that Init halts at for the member to meet.
func (r *rig) initOnce(o Options) {
	r.t.Helper()
	if r.initialised {
		return
	}
	r.initialised = true
	o.FS, o.Timing.StepDown = simdisk.New(), testenv.Patience
	_, err := Init(r.t.Context(), o)
	if !errors.Is(err, ErrHalted) {
		must(r.t, err)
	}
}

func (r *rig) joinWith(o Options) *node {
	r.t.Helper()
	r.initOnce(o)
	m, err := Join(r.t.Context(), o)
	must(r.t, err)
	n := &node{Member: m, r: r}
	n.disk, _ = o.FS.(*simdisk.Disk)
	n.try()
	r.t.Cleanup(func() { n.kill() })
	return n
}

func (n *node) try() {
	n.done, n.log = make(chan struct{}), nil
	go func() {
		defer close(n.done)
		var log journal.Log
		if log, n.err = n.Lead(context.Background()); n.err == nil {
			n.log = log.(journal.Replicated)
		}
	}()
}

func (n *node) await(what string, done <-chan struct{}) {
	n.r.t.Helper()
	select {
	case <-done:
	case <-time.After(testenv.Patience):
		n.r.t.Fatalf("waited in vain for %s: %+v", what, n.Status())
	}
}

func replay(log journal.Log) (found []entry, err error) {
	err = log.Replay(func(at journal.Position, record []byte) error {
		found = append(found, entry{at, bytes.Clone(record)})
		return nil
	})
	return found, err
}

// leads waits for the failover, and holds the log to the promises. It may also have those in doubt.
func (n *node) leads(inDoubt ...entry) *node {
	t := n.r.t
	t.Helper()
	n.await("a failover", n.done)
	must(t, n.err)
	n.r.check(n.log, inDoubt...)
	return n
}

func (r *rig) check(log journal.Log, inDoubt ...entry) {
	r.t.Helper()
	found, err := replay(log)
	must(r.t, err)
	if !slices.EqualFunc(found, r.kept, entry.equal) && !slices.EqualFunc(found, slices.Concat(r.kept, inDoubt), entry.equal) {
		r.t.Fatalf("found %d records that are not the %d acknowledged", len(found), len(r.kept))
	}
	r.kept = found
}

// halts waits for Lead to give up.
func (n *node) halts(want string) {
	n.r.t.Helper()
	n.await("a halt", n.done)
	wantErr(n.r.t, n.err, ErrHalted, want)
}

// follows waits until the folder has all of the stream.
func (n *node) follows() *node {
	n.r.t.Helper()
	testenv.Eventually(n.r.t, "a standby to catch up", func() error {
		if seq, last := n.view.heartbeat().Seq, n.r.state().LastSeq; seq != last {
			return fmt.Errorf("it has %d of %d: %+v", seq, last, n.Status())
		}
		return nil
	})
	return n
}

func (n *node) reports(trouble string) {
	n.r.t.Helper()
	n.shows("trouble with "+trouble, func(s Status) bool { return strings.Contains(s.Trouble, trouble) })
}

func (n *node) shows(what string, holds func(Status) bool) {
	n.r.t.Helper()
	testenv.Eventually(n.r.t, what, func() error {
		if s := n.Status(); !holds(s) {
			return fmt.Errorf("the status is %+v", s)
		}
		return nil
	})
}

// stop closes the member in good order, and returns its disk.
func (n *node) stop() *simdisk.Disk {
	n.r.t.Helper()
	must(n.r.t, n.Close())
	<-n.done
	return n.disk
}

// kill ends the member with no hand-over and no sync, and returns its disk.
func (n *node) kill() (disk *simdisk.Disk) {
	if n.disk != nil {
		disk = n.disk.Kill()
	}
	if log := n.view.openLog(); log != nil {
		log.Fail(errors.New("killed"))
	}
	_ = n.Close()
	<-n.done
	return disk
}

// add appends a record, which it does not sync.
func (r *rig) add(log journal.Log, class journal.Class) (e entry, err error) {
	r.written++
	e.data = fmt.Appendf(nil, "%-*d", 100+r.written%5*150, r.written)
	for {
		if err := log.Admit(class, len(e.data)); err != nil {
			return e, err
		}
		if e.at, err = log.Append(class, e.data); !errors.Is(err, journal.ErrFull) {
			return e, err
		}
	}
}

func (r *rig) tryCommit(log journal.Log, class journal.Class) (entry, error) {
	e, err := r.add(log, class)
	if err == nil {
		err = log.Sync(e.at)
	}
	if err == nil {
		r.kept = append(r.kept, e)
	}
	return e, err
}

func (r *rig) commit(log journal.Log, count int) {
	r.t.Helper()
	for range count {
		_, err := r.tryCommit(log, journal.Ordinary)
		must(r.t, err)
	}
}

func (r *rig) forget(through journal.Segment) {
	r.kept = slices.DeleteFunc(r.kept, func(e entry) bool { return e.at.Segment() <= through })
}

// release gives up all but the last two segments.
func (r *rig) release(log journal.Log) {
	r.t.Helper()
	through := log.Usage().Head - 2
	must(r.t, log.Release(through))
	r.forget(through)
}

func (r *rig) awaitTrim(past uint64) {
	r.t.Helper()
	testenv.Eventually(r.t, "the stream to be trimmed", func() error {
		if first := r.state().FirstSeq; first <= past {
			return fmt.Errorf("it starts at %d", first)
		}
		return nil
	})
}

// history leads, writes several segments, releases some, and returns the disk after a clean stop.
func (r *rig) history() *simdisk.Disk {
	r.t.Helper()
	n := r.join(simdisk.New(), patient).leads()
	r.commit(n.log, 30)
	r.release(n.log)
	r.commit(n.log, 5)
	r.awaitTrim(1)
	return n.stop()
}

// alone opens a folder as a single machine does, and holds it to the promises.
func (r *rig) alone(disk *simdisk.Disk) *journal.Journal {
	r.t.Helper()
	j, err := journal.Open(journalDir(testDir), journal.Options{FS: disk, SegmentBytes: testSegmentBytes})
	must(r.t, err)
	r.t.Cleanup(func() { _ = j.Close() })
	r.check(j)
	return j
}

// contents returns every file of the journal's folder.
func contents(t testing.TB, disk *simdisk.Disk) map[string]string {
	t.Helper()
	entries, err := disk.List(journalDir(testDir))
	must(t, err)
	files := map[string]string{}
	for _, e := range entries {
		file, err := disk.OpenRead(pathOf(e.Name))
		must(t, err)
		b := make([]byte, e.Size)
		if e.Size > 0 {
			_, err = file.ReadAt(b, 0)
		}
		must(t, cmp.Or(err, file.Close()))
		files[e.Name] = string(b)
	}
	return files
}

func pathOf(name string) string { return journalDir(testDir) + "/" + name }

func segmentPath(n journal.Segment) string { return pathOf(fmt.Sprintf("%010d.seg", n)) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantErr checks an error's text and, unless it is nil, its kind.
func wantErr(t testing.TB, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want %v with %q", err, kind, text)
	}
}
