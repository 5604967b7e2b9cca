package jetstream

import (
	"errors"
	"maps"
	"testing"
	"time"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/testenv"
)

func TestAnEmptyDiskAndOneBehindTheTrimAreRebuilt(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	behind := r.history()
	had := r.state().LastSeq
	n := r.join(simdisk.New(), patient).leads()
	r.commit(n.log, 40)
	r.release(n.log)
	r.awaitTrim(had + 1)
	n.stop()
	r.commit(r.join(behind, patient).leads().log, 20)
}

func TestTheStreamIsTrimmedByTheNextLeaderIfTheLastDidNot(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	n := r.join(simdisk.New(), patient).leads()
	// A standby that is still on its way holds the trim back.
	n.view.hear(heartbeat{Member: newToken()})
	r.commit(n.log, 40)
	r.release(n.log)
	oldest := n.log.Usage().Oldest
	if n.stop(); r.state().FirstSeq != 1 {
		t.Fatal("the stream was trimmed past a standby")
	}
	n = r.join(simdisk.New(), patient).leads()
	r.awaitTrim(1)
	first, err := n.stream.get(t.Context(), messageQuery{Seq: r.state().FirstSeq})
	must(t, err)
	if first.at != oldest.Start() {
		t.Errorf("the stream starts at %x, and the journal at %x", first.at, oldest.Start())
	}
}

func TestADamagedFolderIsRebuilt(t *testing.T) {
	t.Parallel()
	shared := onServer(t)
	for name, harm := range map[string]func(*simdisk.Disk, journal.Segment) error{
		"flipped bit":      func(d *simdisk.Disk, n journal.Segment) error { return d.FlipBit(segmentPath(n), 100, 3) },
		"missing segment":  func(d *simdisk.Disk, n journal.Segment) error { return d.Remove(segmentPath(n)) },
		"missing manifest": func(d *simdisk.Disk, _ journal.Segment) error { return d.Remove(pathOf("manifest")) },
		"one mark":         func(d *simdisk.Disk, _ journal.Segment) error { return d.FlipBit(pathOf(journal.MarkName), 100, 3) },
	} {
		t.Run(name, func(t *testing.T) {
			r := shared.another(t, name)
			disk := r.history()
			must(t, harm(disk, r.kept[0].at.Segment()))
			r.commit(r.join(disk, patient).leads().log, 20)
		})
	}
}

func TestDamageFoundOnlyByRecoveryCostsOneTurn(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	n := r.join(r.history(), patient)
	n.await("a failover", n.done)
	must(t, errors.Join(n.err, n.disk.FlipBit(segmentPath(r.kept[0].at.Segment()), 100, 3)))
	_, err := replay(n.log)
	wantErr(t, err, journal.ErrDamaged, "")
	must(t, n.log.Close())
	n.try()
	n.leads()
}

func TestJoiningAndOpeningRefuseAFolderThatIsNotTheirs(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	single := simdisk.New()
	must(t, r.alone(single).Close())
	before := contents(t, single)
	_, err := Join(t.Context(), r.options(single, patient))
	wantErr(t, err, nil, "bridge cluster import")
	wantUntouched(t, single, before)

	n := r.join(simdisk.New(), patient).leads()
	_, err = Join(t.Context(), n.options)
	wantErr(t, err, journal.ErrLocked, "")
	member := n.stop()
	_, err = journal.Open(journalDir(testDir), journal.Options{FS: member})
	wantErr(t, err, journal.ErrClustered, "bridge cluster export")
	_, err = Join(t.Context(), r.another(t, "QM2").options(member, patient))
	wantErr(t, err, nil, "belongs to queue manager QM1")

	mark := pathOf(journal.MarkName)
	must(t, errors.Join(member.FlipBit(mark, 9, 0), member.FlipBit(mark, markPage+9, 0)))
	_, err = Join(t.Context(), r.options(member, patient))
	wantErr(t, err, journal.ErrDamaged, "move the data folder aside")
}

func wantUntouched(t testing.TB, disk *simdisk.Disk, before map[string]string) {
	t.Helper()
	if !maps.Equal(contents(t, disk), before) {
		t.Error("the folder has changed")
	}
}

func TestAStandbyWithAFullOrFailedDiskSaysSoAndLeadsOnlyOnceItIsMended(t *testing.T) {
	t.Parallel()
	shared := onServer(t)
	for trouble, harm := range map[string]func(*simdisk.Disk){
		"no room":                    func(d *simdisk.Disk) { d.SetCapacity(4*markPage + testSegmentBytes) },
		"the data folder has failed": func(d *simdisk.Disk) { d.Inject(simdisk.Fault{Ops: simdisk.OpSync, Nth: 9, Persistent: true}) },
	} {
		t.Run(trouble, func(t *testing.T) {
			r := shared.another(t, trouble)
			r.history()
			before, disk := r.state().LastSeq, simdisk.New()
			harm(disk)
			n := r.join(disk, eager)
			n.reports(trouble)
			if r.state().LastSeq != before {
				t.Error("it has fenced the stream")
			}
			disk.SetCapacity(1 << 30)
			disk.Inject()
			n.leads()
		})
	}
}

func TestAStandbyThatIsShortOfSpaceLetsAnotherLeadAndLeadsIfThereIsNone(t *testing.T) {
	t.Parallel()
	r, disk := onServer(t), simdisk.New()
	first := r.join(simdisk.New(), patient).leads()
	r.commit(first.log, 1)
	disk.SetCapacity(4*markPage + 2*testSegmentBytes)
	cramped := r.join(disk, patient).follows()
	first.stop()
	cramped.follows()
	r.join(simdisk.New(), patient).leads().stop()
	r.join(cramped.stop(), eager).leads()
}

// everyOperation runs work on a disk that halts at each of its operations in turn, until it gets through.
func everyOperation(t *testing.T, stride int, work func(haltAt int) (halted bool)) {
	for n := 1; work(n); n += stride {
		if t.Failed() {
			t.Fatal("at operation ", n)
		}
	}
}

// powerCut also checks that the checkpoint is true, as a rebuild would hide a false one.
func powerCut(t *testing.T, disk *simdisk.Disk, seed int) *simdisk.Disk {
	t.Helper()
	m, err := lock(Options{Dir: testDir, FS: disk.PowerCut(uint64(seed))})
	must(t, err)
	if m.mark.state == following {
		c, err := m.dir.OpenCopy(m.mark.checkpoint.end)
		must(t, err)
		must(t, c.Close())
	}
	must(t, m.Close())
	return disk.PowerCut(uint64(seed))
}

func TestAPowerCutOfTheLeaderAtAnyPointLosesNothing(t *testing.T) {
	t.Parallel()
	shared := onServer(t)
	everyOperation(t, 3, func(haltAt int) bool {
		r := shared.another(t, haltAt)
		n := r.join(simdisk.New(), eager).leads()
		n.disk.HaltAt(haltAt)
		var inDoubt entry
		var releasing journal.Segment
		var err error
		for i := 0; i < 30 && err == nil; i++ {
			if inDoubt, err = r.tryCommit(n.log, journal.Ordinary); err == nil && i%12 == 11 {
				releasing = n.log.Usage().Head - 1
				if err = n.log.Release(releasing); err == nil {
					r.forget(releasing)
				}
			}
		}
		halted, disk := n.disk.Halted(), powerCut(t, n.disk, haltAt%4)
		n.kill()

		n = r.join(disk, eager)
		n.await("a failover", n.done)
		must(t, n.err)
		if n.log.Usage().Oldest > releasing {
			r.forget(releasing)
		}
		r.commit(n.leads(inDoubt).log, 3)
		n.stop()
		return halted
	})
}

func TestAPowerCutOfAStandbyAtAnyPointLosesNothing(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	// The first is behind the trim, and the second has a release to catch up with.
	behind := r.history()
	had := r.state().LastSeq
	leader := r.join(simdisk.New(), patient).leads()
	r.commit(leader.log, 40)
	r.release(leader.log)
	r.awaitTrim(had + 1)
	lagging := r.join(simdisk.New(), patient).follows().stop()
	leader.view.hear(heartbeat{Member: newToken()})
	r.commit(leader.log, 20)
	r.release(leader.log)
	leader.stop()

	last := r.state().LastSeq
	catchUp := func(disk *simdisk.Disk, haltAt int) *Member {
		m, err := Join(t.Context(), r.options(disk, patient))
		must(t, err)
		if haltAt > 0 {
			disk.HaltAt(haltAt)
		}
		f := &follower{Member: m, goal: kindEpoch, reader: reader{stream: m.stream}}
		defer f.close()
		for !disk.Halted() && (f.replica == nil || f.replica.copy == nil || f.replica.last.seq != last) {
			m.view.hear(heartbeat{Evicting: true}) // so that it only follows
			if err := f.round(t.Context()); errors.Is(err, ErrHalted) {
				t.Fatal(err)
			}
		}
		return m
	}
	for _, start := range []*simdisk.Disk{simdisk.New(), behind, lagging} {
		everyOperation(t, 1, func(haltAt int) bool {
			disk := start.PowerCut(0)
			_ = catchUp(disk, haltAt).Close()
			halted := disk.Halted()
			m := catchUp(powerCut(t, disk, haltAt%5), 0)
			j, err := m.dir.Open(nil)
			must(t, err)
			r.check(j)
			must(t, errors.Join(j.Close(), m.Close()))
			return halted
		})
	}
}

func TestAStandbyThatFollowsIsNeverRebuiltByTheTrim(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	leader := r.join(simdisk.New(), patient).leads()
	standby := r.join(simdisk.New(), patient).follows()
	leader.shows("a standby", func(s Status) bool { return len(s.Standbys) == 1 })
	testenv.Eventually(t, "the standby's manifest", func() error {
		_, err := standby.disk.OpenRead(pathOf("manifest"))
		return err
	})
	standby.disk.Inject(simdisk.Fault{Ops: simdisk.OpRemove, Path: "manifest", Persistent: true})
	for range 20 {
		r.commit(leader.log, 25)
		r.release(leader.log)
	}
	r.awaitTrim(400)
	leader.stop()
	standby.leads()
}

func TestSmallRecordsEndASegmentOnceTheyFillItsShareOfTheStream(t *testing.T) {
	t.Parallel()
	r := onServer(t)
	n := r.join(simdisk.New(), patient).leads()
	log := n.view.openLog()
	for range 50 {
		aged := *log.latest.Load()
		aged.sent = time.Time{}
		log.latest.Store(&aged)
		must(t, log.Confirm())
	}
	head := log.Usage().Head
	if head < 3 {
		t.Fatalf("%d bytes of proofs are all in segment %d", r.state().Bytes, head)
	}
	must(t, log.Release(head-1))
	r.awaitTrim(30)
	n.stop()
	r.join(simdisk.New(), patient).leads()
}
