package file

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"mqbridge/internal/archive"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/sinks"
)

// play runs a script: b begins a batch, s sends it, f seals, and c collects.
func (r *rig) play(t *testing.T, script string) {
	t.Helper()
	for _, step := range script {
		switch step {
		case 'b':
			r.begin()
		case 's':
			check(t, r.send())
		case 'f':
			check(t, r.sink.Finish(ctx))
		case 'c':
			r.collect(t, "/collected")
		}
	}
}

func (r *rig) mustHalt(t *testing.T) {
	t.Helper()
	before := snapshot(r.fs, "/archive")
	if err := r.open(); !errors.Is(err, sinks.ErrUnrecognised) {
		t.Fatalf("Open gave %v", err)
	}
	r.close()
	if !maps.Equal(before, snapshot(r.fs, "/archive")) {
		t.Fatal("the halted sink changed the archive")
	}
}

func TestRestoredStateHaltsAndTouchesNothing(t *testing.T) {
	for name, script := range map[string]struct{ beforeBackup, after string }{
		"a first file since":                  {"", "bs"},
		"a further batch":                     {"bs", "bs"},
		"a batch after the one in doubt":      {"bs b", "s bs"},
		"another batch than the one in doubt": {"bs b", "bs"},
		"sealed further":                      {"bs", "bs f"},
		"sealed after the batch in doubt":     {"bs b", "s f"},
		"sealed further and collected":        {"bs", "bs f c"},
		"a later open file":                   {"bs f", "bs"},
		"a later sealed file":                 {"bs", "f bs f"},
		"a later file that was collected":     {"bs f", "bs f c"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(simdisk.New())
			check(t, r.open())
			r.play(t, script.beforeBackup)
			restored := r.backup()
			r.play(t, script.after)
			r.close()
			restored.mustHalt(t)
		})
	}
}

func TestRestoredStateThatMissedOnlyTheSealGoesOn(t *testing.T) {
	r := newRig(simdisk.New())
	check(t, r.open())
	r.play(t, "bs")
	restored := r.backup()
	r.play(t, "f")
	check(t, restored.drain(4))
	check(t, restored.audit())
}

func TestRunningCloneHaltsAndTheOriginalGoesOn(t *testing.T) {
	for _, script := range []string{"bs", "bs f", "bs f c"} {
		r := newRig(simdisk.New())
		check(t, r.open())
		idleClone := r.backup()
		check(t, idleClone.open())
		r.play(t, script)
		if err := idleClone.deliver(); !errors.Is(err, sinks.ErrUnrecognised) {
			t.Fatalf("after %q the clone's delivery gave %v", script, err)
		}
		idleClone.mustHalt(t)

		r.play(t, "bs")
		r.backup().mustHalt(t)
		r.play(t, "f c")
		expect(t, r.fs, "/collected", 0, 1, 2, 3)
	}
}

func TestHarmedOpenFileHalts(t *testing.T) {
	for name, harm := range map[string]func(d *simdisk.Disk, name string) error{
		"removed": (*simdisk.Disk).Remove,
		"flipped": func(d *simdisk.Disk, name string) error { return d.FlipBit(name, 700, 1) },
		"cut":     func(d *simdisk.Disk, name string) error { return must(d.Open(name)).Truncate(700) },
	} {
		t.Run(name, func(t *testing.T) {
			disk := simdisk.New()
			r := newRig(disk)
			check(t, r.open())
			r.play(t, "bs b")
			check(t, harm(disk, r.lastFile()))
			r.mustHalt(t)
		})
	}
}

func TestCorruptBatchInDoubtIsNotCutWhenOthersFollow(t *testing.T) {
	disk := simdisk.New()
	r := newRig(disk)
	check(t, r.open())
	r.play(t, "bs b")
	restored, tagAt := r.backup(), r.files()[0].Size
	r.play(t, "s bs")
	r.close()
	check(t, disk.FlipBit(r.lastFile(), tagAt, 0))
	restored.mustHalt(t)
}

func TestNothingIsSettledIntoADeletedFile(t *testing.T) {
	r := newRig(simdisk.New())
	check(t, r.open())
	r.play(t, "bs")
	check(t, r.fs.Remove(r.lastFile()))
	if err := r.deliver(); err == nil {
		t.Fatal("the batch counted as delivered")
	}
}

func TestResetStartsANewSeriesAndTheOrphanStaysReadable(t *testing.T) {
	r := newRig(simdisk.New())
	check(t, r.open())
	r.play(t, "bs")
	r.identity, r.state, r.now = "afresh", nil, epoch.Add(1e6)
	check(t, r.drain(4))
	expect(t, r.fs, "/archive", 0, 1, 2, 3)
	if files := r.files(); files[0].Sealed || files[1].ID != (archive.ID{Series: "afresh", Sequence: 1}) {
		t.Fatalf("files %v", files)
	}
}

func TestChangedDirSealsTheOldFileWithItsBatchInDoubt(t *testing.T) {
	r := newRig(simdisk.New())
	check(t, r.open())
	r.play(t, "bs b")
	must(r.sink.Deliver(ctx, *r.doubt))
	r.settings.Dir = "/elsewhere"
	check(t, r.drain(6))
	expect(t, r.fs, "/elsewhere", 4, 5)
	r.settings.Dir, r.settled = "/archive", 4
	check(t, r.audit())
}

func TestMovedArchiveGoesOnInItsNewPlace(t *testing.T) {
	r := newRig(simdisk.New())
	check(t, r.open())
	r.play(t, "bs f bs")
	r.close()
	check(t, r.fs.MkdirAll("/moved/queue=Q/date=2026-12-25"))
	for name := range snapshot(r.fs, "/archive") {
		check(t, r.fs.Rename(name, strings.Replace(name, "/archive", "/moved", 1)))
	}
	r.settings.Dir = "/moved"
	check(t, r.drain(6))
	check(t, r.audit())
}

func TestRenameCutBetweenLinkAndUnlinkIsCompleted(t *testing.T) {
	disk := simdisk.New()
	r := newRig(disk)
	check(t, r.open())
	r.play(t, "bs")
	disk.Inject(simdisk.Fault{Ops: simdisk.OpRename, Path: archive.SealedSuffix})
	if err := r.sink.Finish(ctx); err == nil {
		t.Fatal("the rename did not fail")
	}
	open := r.lastFile()
	linked := must(disk.Create(strings.TrimSuffix(open, archive.OpenSuffix)))
	must(linked.WriteAt([]byte(snapshot(disk, "/archive")[open]), 0))
	check(t, r.drain(4))
	check(t, r.audit())
}

func TestSavedStateOfVersion1StillOpens(t *testing.T) {
	got := must(decodeState([]byte(`{"version":1,"sequence":7,"open":{"dir":"/a","path":"p","bytes":9,"sha256":"ab","sealing":true}}`)))
	if got.Sequence != 7 || *got.Open != (position{Dir: "/a", Path: "p", Bytes: 9, SHA256: "ab", Sealing: true}) {
		t.Fatalf("got %+v", got)
	}
	for _, other := range []string{`{"version":3}`, `{}`, "\x01"} {
		if _, err := decodeState([]byte(other)); !errors.Is(err, sinks.ErrUnrecognised) {
			t.Errorf("%q gave %v", other, err)
		}
	}
}
