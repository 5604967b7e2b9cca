package jetstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	js "github.com/nats-io/nats.go/jetstream"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/testenv"
	testnats "mqbridge/testenv/nats"
	"mqbridge/testenv/relay"
)

func TestACloseHandsOverAtOnceAndBackAgain(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	a := r.join(simdisk.New(), patient).leads()
	o := r.options(simdisk.New(), patient)
	o.Instance = "other"
	b := r.joinWith(o)
	for turn := range uint64(4) {
		r.commit(a.log, 25)
		r.release(a.log)
		b.shows("the leader", func(s Status) bool {
			return s.Role == Standby && s.Leader == a.options.Instance && s.Epoch == turn+1 && s.LagRecords == 0 && s.Connected
		})
		a.shows("the standby", func(s Status) bool {
			return s.Role == Leader && slices.Equal(s.Standbys, []StandbyStatus{{Instance: b.options.Instance}}) && s.Takeovers == int64(turn/2+1)
		})
		must(t, a.log.Close())
		wantErr(t, a.log.Confirm(), journal.ErrClosed, "")
		b.leads()
		a.try()
		a, b = b, a
	}
}

func TestManyWritersAndTheLargestRecordsSurviveTheLossOfANATSServer(t *testing.T) {
	t.Parallel()
	cluster := testnats.StartCluster(t, 3)
	r := newRig(t, cluster.URL, 3)
	o := r.options(nil, patient)
	o.FS, o.Dir, o.SegmentBytes = nil, t.TempDir(), 4<<20
	leader := r.joinWith(o).leads()
	o.Dir = t.TempDir()
	standby := r.joinWith(o)
	lose := sync.OnceFunc(cluster.Servers[r.stream().CachedInfo().Cluster.Leader].Stop)

	var writers sync.WaitGroup
	var mu sync.Mutex
	for w := range 16 {
		writers.Go(func() {
			for i := range 20 {
				data := fmt.Appendf(nil, "writer %d, record %d", w, i)
				if i == w {
					data = bytes.Repeat([]byte{byte(w)}, journal.MaxRecord)
				}
				at, err := journal.Position(0), journal.ErrFull
				for errors.Is(err, journal.ErrFull) {
					if err = leader.log.Admit(journal.Ordinary, len(data)); err == nil {
						at, err = leader.log.Append(journal.Ordinary, data)
					}
				}
				if err = errors.Join(err, leader.log.Sync(at)); err != nil {
					t.Error(err)
					return
				}
				mu.Lock()
				r.kept = append(r.kept, entry{at, data})
				mu.Unlock()
				if i == 10 {
					lose()
				}
			}
		})
	}
	writers.Wait()
	slices.SortFunc(r.kept, func(a, b entry) int { return int(a.at - b.at) })
	leader.stop()
	standby.leads()
	if !Marked(o.Dir) || Marked(t.TempDir()) {
		t.Error("Marked does not tell a member's folder from an empty one")
	}
}

func TestAStandbyTakesOverFromADeadLeaderOnlyAfterTheLease(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	timing := eager
	timing.Lease = 400 * time.Millisecond
	leader := r.join(simdisk.New(), timing).leads()
	r.commit(leader.log, 20)
	sent := time.Now()
	r.commit(leader.log, 1)
	leader.kill()
	r.join(simdisk.New(), timing).leads()
	if waited := time.Since(sent); waited < timing.Lease {
		t.Errorf("it took over %v after the last record was sent", waited)
	}
}

func TestHeartbeatsAloneKeepAStandbyWaitingAndNothingIsAppended(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	leader := r.join(simdisk.New(), eager).leads()
	r.commit(leader.log, 3)
	// The journal follows its last record with one marker, a second later.
	last := r.kept[2]
	testenv.Eventually(t, "the marker", func() error {
		if end := leader.view.heartbeat().End; end <= last.at+journal.Position(len(last.data)+16) {
			return errors.New("not yet")
		}
		return nil
	})
	before := r.state().LastSeq
	m, err := Join(t.Context(), r.options(simdisk.New(), patient))
	must(t, err)
	defer func() { must(t, m.Close()) }()
	f := &follower{Member: m, goal: kindEpoch, reader: reader{stream: m.stream}}
	defer f.close()
	for range 20 {
		must(t, f.round(t.Context()))
	}
	if after := r.state().LastSeq; after != before {
		t.Errorf("an idle cluster went from message %d to %d", before, after)
	}

	testenv.Eventually(t, "a heartbeat", func() error {
		if m.Status().Leader == "" {
			return errors.New("none heard")
		}
		return nil
	})
	long := time.Now().Add(-2 * patient.Lease)
	f.tookAt, f.reachedAt, m.conn.since = long, long, long
	if f.vacant() {
		t.Error("a leader that is heard may be deposed")
	}
	leader.kill()
	testenv.Eventually(t, "silence to count", func() error {
		if m.view.locked(func() { m.view.leader.at = long }); !f.vacant() {
			return errors.New("it does not")
		}
		return nil
	})
	if m.conn.up(nil); f.vacant() {
		t.Error("silence counts from before the connection was made")
	}
}

func TestADeposedLeaderAcknowledgesNothing(t *testing.T) {
	t.Parallel()
	shared := onServer(t)
	for name, act := range map[string]func(*rig, journal.Replicated) error{
		"commit":  func(r *rig, log journal.Replicated) error { _, err := r.tryCommit(log, journal.Ordinary); return err },
		"resync":  func(r *rig, log journal.Replicated) error { return log.Sync(r.kept[0].at) },
		"confirm": func(_ *rig, log journal.Replicated) error { return log.Confirm() },
		"release": func(_ *rig, log journal.Replicated) error { return log.Release(1) },
		"idle":    func(_ *rig, log journal.Replicated) error { <-log.Lost(); return log.Confirm() },
	} {
		t.Run(name, func(t *testing.T) {
			r := shared.another(t, name)
			old := r.joinByWire(simdisk.New(), eager).leads()
			r.commit(old.log, 20)
			old.wire.Set(relay.Stalled)
			// A clone of the folder, under the same instance name, is only another member.
			rival := r.join(clone(t, old.disk), eager).leads()
			result := make(chan error)
			go func() { result <- act(r, old.log) }()
			old.wire.Set(relay.Up)
			wantErr(t, <-result, journal.ErrFailed, "taken over")

			r.commit(rival.log, 3)
			wantErr(t, old.log.Close(), journal.ErrFailed, "")
			rival.stop()
			old.try()
			old.leads()
		})
	}
}

// clone copies the files of a disk whose member is idle.
func clone(t testing.TB, disk *simdisk.Disk) *simdisk.Disk { return diskWith(t, contents(t, disk)) }

func diskWith(t testing.TB, files map[string]string) *simdisk.Disk {
	t.Helper()
	disk := simdisk.New()
	must(t, disk.MkdirAll(journalDir(testDir)))
	for name, content := range files {
		file, err := disk.Create(pathOf(name))
		must(t, err)
		_, err = file.WriteAt([]byte(content), 0)
		must(t, errors.Join(err, file.Sync(), file.Close()))
	}
	must(t, disk.SyncDir(journalDir(testDir)))
	return disk
}

func TestConfirmAppendsOnlyWhenTheLastRecordIsTooOldToProveAnything(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	n := r.join(simdisk.New(), patient).leads()
	log := n.view.openLog()
	before := r.state().LastSeq
	must(t, log.Confirm())
	if after := r.state().LastSeq; after != before {
		t.Fatalf("a fresh proof was not enough: from %d to %d", before, after)
	}
	aged := *log.latest.Load()
	aged.sent = aged.sent.Add(-patient.Lease * 3 / 4)
	log.latest.Store(&aged)
	must(t, errors.Join(log.Sync(0), log.Confirm()))
	if after := r.state().LastSeq; after != before+1 {
		t.Fatalf("a stale proof took from %d to %d to renew", before, after)
	}
}

func TestACommitIsStoredOnceThoughItsAcknowledgementIsLostOrItArrivesLate(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	timing := patient
	timing.Resend = 200 * time.Millisecond
	n := r.joinByWire(simdisk.New(), timing).leads()
	for _, fault := range []relay.State{relay.Deaf, relay.Stalled} {
		n.wire.Set(fault)
		result := make(chan error)
		go func() { _, err := r.tryCommit(n.log, journal.Ordinary); result <- err }()
		sent, seenAt := n.conn.Stats().OutBytes, time.Time{}
		testenv.Eventually(t, "a record to be sent again", func() error {
			if seenAt.IsZero() && n.view.openLog().inFlight.Load() {
				seenAt = time.Now()
			}
			if seenAt.IsZero() || time.Since(seenAt) < 2*timing.Resend || n.conn.Stats().OutBytes == sent {
				return errors.New("not yet")
			}
			return nil
		})
		n.wire.Set(relay.Up)
		must(t, <-result)
		r.commit(n.log, 2)
	}
	n.stop()
	r.join(simdisk.New(), patient).leads()
}

func TestOnlyTheWriterOfARecordIsToldThatItWasStored(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	r.create(func(*js.StreamConfig) {})
	m, err := Join(t.Context(), r.options(simdisk.New(), patient))
	must(t, err)
	defer func() { must(t, m.Close()) }()
	offer := func(after link, run token) (link, error) {
		message, l := after.next(kindEpoch, run).encode(nil, nil, after.end)
		return l, m.stream.append(t.Context(), l, message)
	}
	start, ours := origin(journal.NewIdentity(0), 1, 0), newToken()
	first, err := offer(start, ours)
	must(t, err)
	_, err = offer(first, newToken())
	must(t, err)
	_, err = offer(start, ours) // a late copy
	must(t, err)
	_, err = offer(start, newToken())
	wantErr(t, err, errDeposed, "")
	_, err = offer(first, ours)
	wantErr(t, err, errDeposed, "")
	if last := r.state().LastSeq; last != 2 {
		t.Errorf("the stream has %d messages", last)
	}
}

func TestALeaderThatIsCutOffStepsDownEvenIfIdleAndLeadsAgainLater(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	r.history()
	// This member never replays: on a slow machine it might step down in the middle.
	n := r.joinByWire(simdisk.New(), hasty)
	n.await("a failover", n.done)
	must(t, n.err)
	n.wire.Set(relay.Cut)
	n.await("the leader to step down", n.log.Lost())
	wantErr(t, n.log.Confirm(), journal.ErrFailed, "")
	n.shows("a standby with no connection", func(s Status) bool { return s.Role == Standby && !s.Connected && s.Trouble != "" })
	_ = n.log.Close()
	n.try()
	n.wire.Set(relay.Up)
	n.await("another failover", n.done)
	must(t, n.err)
	r.join(n.kill(), eager).leads()
}

func TestALeaderWhoseDiskFailsStopsAndAStandbyHasAllItAcknowledged(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	leader := r.join(simdisk.New(), patient).leads()
	r.commit(leader.log, 5)
	leader.disk.Inject(simdisk.Fault{Ops: simdisk.OpWrite, Persistent: true})
	inDoubt, err := r.tryCommit(leader.log, journal.Ordinary)
	wantErr(t, err, journal.ErrFailed, "input/output error")
	leader.await("the log to be lost", leader.log.Lost())
	r.join(simdisk.New(), eager).leads(inDoubt)
}

// A NATS server that is cut off from the others keeps its clients, who hear no heartbeat.
func TestAStandbyThatCouldNotReachTheStreamListensAgainBeforeItTakesOver(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	leader := r.join(simdisk.New(), patient).leads()
	leader.kill()
	m, err := Join(t.Context(), r.options(simdisk.New(), patient))
	must(t, err)
	defer func() { must(t, m.Close()) }()
	f := &follower{Member: m, goal: kindEpoch, reader: reader{stream: m.stream}}
	defer f.close()
	last := r.state().LastSeq
	for f.replica == nil || f.replica.last.seq < last {
		_ = f.round(t.Context())
	}
	long := time.Now().Add(-2 * patient.Lease)
	silence := func() {
		m.view.locked(func() { m.view.leader.at = long })
		m.conn.mu.Lock()
		defer m.conn.mu.Unlock()
		f.tookAt, m.conn.since = long, long
	}

	unanswered, cancel := context.WithCancel(t.Context())
	cancel()
	wantErr(t, f.round(unanswered), context.Canceled, "")
	silence()
	began := time.Now()
	for r.state().LastSeq == last {
		silence()
		_ = f.round(t.Context())
	}
	if waited := time.Since(began); waited < 2*patient.Heartbeat {
		t.Errorf("it took over %v after it had the stream again", waited)
	}
}
