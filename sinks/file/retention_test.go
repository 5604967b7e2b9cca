package file

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"mqbridge/internal/archive"
	"mqbridge/internal/storage/vfs/simdisk"
)

const day = 24 * time.Hour

// verify returns the problems that `bridge archive verify` would report.
func verify(folder archive.Folder) error {
	var problems []error
	_, err := archive.Verification{Problem: func(err error) { problems = append(problems, err) }}.Run(ctx, folder)
	return errors.Join(append(problems, err)...)
}

// sealDaily seals a file of two records on each of n days, and ends on the last.
func (r *rig) sealDaily(t *testing.T, n int) {
	for range n {
		r.now = r.now.Add(day)
		check(t, r.drain(r.settled+2))
	}
}

func TestRetentionByAgeRemovesOnlyItsOwnOldFiles(t *testing.T) {
	disk := simdisk.New()
	neighbour := newRig(disk)
	neighbour.identity, neighbour.settled = "two", 100
	check(t, neighbour.drain(102))

	r := newRig(disk)
	r.settings.Retention.MaxAge = Age(36 * time.Hour)
	r.sealDaily(t, 4)
	expect(t, disk, "/archive", 100, 101, 4, 5, 6, 7)
	check(t, verify(archive.Dir(disk, "/archive")))
	if _, err := disk.List("/archive/queue=Q/date=2026-12-26"); err == nil {
		t.Error("an emptied folder was left")
	}
}

func TestIdleSinkRemovesAFileWhenItExpiresAndLeavesTheOpenOne(t *testing.T) {
	r := newRig(simdisk.New())
	r.settings.Retention.MaxAge = Age(time.Minute)
	check(t, r.open())
	defer r.close()
	r.play(t, "bs f bs")
	next := must(r.sink.Maintain(ctx, epoch.Add(59*time.Second)))
	expect(t, r.fs, "/archive", 0, 1, 2, 3)
	if !next.Equal(epoch.Add(time.Minute)) {
		t.Fatalf("next due at %v", next)
	}
	must(r.sink.Maintain(ctx, next))
	expect(t, r.fs, "/archive", 2, 3)
}

func TestRetentionBySizeKeepsTheNewestFilesThatFit(t *testing.T) {
	r := newRig(simdisk.New())
	r.settings.MaxSize = 1
	r.sealDaily(t, 1)
	r.settings.Retention.MaxSize = Size(r.files()[0].Size * 5 / 2)
	r.sealDaily(t, 4)
	expect(t, r.fs, "/archive", 6, 7, 8, 9)
	check(t, verify(archive.Dir(r.fs, "/archive")))

	check(t, r.fs.Remove(filepath.Join("/archive", r.files()[0].Path)))
	if err := verify(archive.Dir(r.fs, "/archive")); err == nil || err.Error() != "file one-0000000004 is missing" {
		t.Fatalf("with the first kept file gone: %v", err)
	}
}

func TestDamagedFileDoesNotHoldUpRetention(t *testing.T) {
	r := newRig(simdisk.New())
	r.settings.Retention.MaxAge = Age(time.Hour)
	r.sealDaily(t, 1)
	check(t, must(r.fs.Open(r.lastFile())).Truncate(100))
	r.sealDaily(t, 2)
	expect(t, r.fs, "/archive", 4, 5)
}

func TestFailedRemovalIsShownRaisesNoAlarmAndIsRetried(t *testing.T) {
	disk := simdisk.New()
	r := newRig(disk)
	r.sealDaily(t, 3)
	r.settings.Retention.MaxAge = Age(time.Hour)
	check(t, r.open())
	defer r.close()
	disk.Inject(simdisk.Fault{Ops: simdisk.OpRemove, Path: "one-0000000002"})
	check(t, r.deliver())
	if warning := r.sink.Warning(); !strings.Contains(warning, "retention") {
		t.Errorf("the warning is %q", warning)
	}
	check(t, verify(archive.Dir(disk, "/archive")))
	check(t, r.sink.Finish(ctx))
	expect(t, disk, "/archive", 4, 5, 6, 7)
	if warning := r.sink.Warning(); warning != "" {
		t.Errorf("the warning stays: %s", warning)
	}
}

func TestSeriesThatChangedFolderVerifiesInBoth(t *testing.T) {
	r := newRig(simdisk.New())
	for _, dir := range []string{"/archive", "/other", "/archive"} {
		r.settings.Dir = dir
		r.sealDaily(t, 2)
	}
	check(t, errors.Join(verify(archive.Dir(r.fs, "/archive")), verify(archive.Dir(r.fs, "/other"))))
}

func TestRetentionIsReadAsPeopleTypeIt(t *testing.T) {
	read := func(age string) (Settings, error) {
		var s Settings
		err := yaml.Unmarshal([]byte("{dir: a, retention: {maxSize: 1GB, maxAge: "+age+"}}"), &s)
		return s, errors.Join(err, s.Validate())
	}
	for typed, want := range map[string]time.Duration{"30d": 30 * day, "1D 12H": 36 * time.Hour, "0.5d": day / 2, "90m": 90 * time.Minute, "0": 0} {
		if s, err := read(typed); err != nil || s.Retention != (Retention{Age(want), 1e9}) {
			t.Errorf("%s: got %+v and %v", typed, s.Retention, err)
		}
	}
	for _, typed := range []string{"30", "6M", "1y", "-1d", "1d-1h", "999999999d"} {
		if _, err := read(typed); err == nil || !strings.Contains(err.Error(), "30d") {
			t.Errorf("%s: %v", typed, err)
		}
	}
	if err := (Settings{Dir: "a", Retention: Retention{MaxSize: 100}}).Validate(); err == nil {
		t.Error("a limit that would remove each file at once was accepted")
	}
}

func TestWarningWhenTheArchiveSharesTheJournalsDisk(t *testing.T) {
	root := t.TempDir()
	data := filepath.Join(root, "data")
	if got := (Settings{Dir: filepath.Join(root, "not/yet")}).Warnings(data); len(got) != 1 || !strings.Contains(got[0], "same disk") {
		t.Errorf("on one disk: %q", got)
	}
	if got := (Settings{Dir: "/dev/archive"}).Warnings(data); got != nil {
		t.Errorf("on another file system: %q", got)
	}
}
