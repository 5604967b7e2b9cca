package journal

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mqbridge/internal/storage/vfs"
	"mqbridge/internal/storage/vfs/simdisk"
)

func segmentFile(n int) string { return fmt.Sprintf("%010d.seg", n) }
func inDir(name string) string { return filepath.Join(testDir, name) }

func load(t testing.TB, fsys vfs.FS, name string) []byte {
	t.Helper()
	file, err := fsys.OpenRead(inDir(name))
	must(t, err)
	size, err := file.Size()
	must(t, err)
	b := make([]byte, size)
	_, err = file.ReadAt(b, 0)
	must(t, errors.Join(err, file.Close()))
	return b
}

func save(t testing.TB, fsys vfs.FS, name string, content []byte) {
	t.Helper()
	_ = fsys.Remove(inDir(name))
	must(t, writeFile(fsys, inDir(name), content))
	must(t, fsys.SyncDir(testDir))
}

func wantDamage(t *testing.T, disk *simdisk.Disk, mentions string) {
	t.Helper()
	disk.Inject(simdisk.Fault{Ops: simdisk.OpWrite | simdisk.OpRemove | simdisk.OpRename, Persistent: true})
	_, _, err := replay(testDir, small(disk))
	wantErr(t, err, ErrDamaged) // and not the EIO that any change would have met
	if !strings.Contains(err.Error(), mentions) {
		t.Fatalf("%q does not mention %q", err, mentions)
	}
}

func TestAFlippedBitIsReportedOrHarmless(t *testing.T) {
	disk := simdisk.New()
	j, _ := mustOpen(t, disk)
	want := commit(t, j, 30, 200)
	must(t, j.Close())

	for _, name := range []string{manifestName, segmentFile(1), segmentFile(2), segmentFile(3)} {
		for offset := int64(0); offset < int64(len(load(t, disk.PowerCut(0), name))); offset += 7 {
			image := disk.PowerCut(0)
			must(t, image.FlipBit(inDir(name), offset, int(offset%8)))
			j, got, err := replay(testDir, small(image))
			if err == nil {
				must(t, j.Close())
				wantEntries(t, got, want)
			} else if !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), name) || name == manifestName {
				t.Fatalf("a flip in %s at %d: %v", name, offset, err)
			}
		}
	}
}

func TestDamageBeforeALaterFrameIsRefusedWithFileAndOffset(t *testing.T) {
	disk := simdisk.New()
	j, _ := mustOpen(t, disk)
	records := commit(t, j, 30, 200)
	for _, e := range records[:len(records)-1] {
		for _, within := range []int64{0, 5, 12, 100} {
			image, name := disk.PowerCut(0), segmentFile(int(e.at.Segment()))
			must(t, image.FlipBit(inDir(name), e.at.offset()+within, 3))
			wantDamage(t, image, fmt.Sprintf("%s, offset %d", name, e.at.offset()))
		}
	}
}

func TestAnIdleJournalVouchesForItsLastRecordOnceAndThenRests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := simdisk.New()
		j, _ := mustOpen(t, disk)
		last := commit(t, j, 3, 200)[2]
		ops := disk.Ops()
		time.Sleep(time.Hour)
		if got := disk.Ops() - ops; got != 2 {
			t.Errorf("an idle hour took %d operations, want a write and a sync", got)
		}
		image := disk.PowerCut(0)
		must(t, image.FlipBit(inDir(segmentFile(1)), last.at.offset()+50, 0))
		wantDamage(t, image, fmt.Sprint("offset ", last.at.offset()))
	})
}

func TestReadReportsDamage(t *testing.T) {
	disk := simdisk.New()
	j, _ := mustOpen(t, disk)
	e := commit(t, j, 1, 200)[0]
	_, err := j.Read(e.at, 199)
	wantErr(t, err, ErrDamaged)
	must(t, disk.FlipBit(inDir(segmentFile(1)), e.at.offset()+50, 0))
	_, err = j.Read(e.at, 200)
	wantErr(t, err, ErrDamaged)
}

func TestMisplacedFilesAreReported(t *testing.T) {
	other := simdisk.New()
	j, _ := mustOpen(t, other)
	commit(t, j, 50, 200)

	// Segments 1 to 3 hold records, and 4 to 7 are spares.
	disk, old := simdisk.New(), map[string][]byte{}
	j, _ = mustOpen(t, disk)
	for i := range 3 {
		commit(t, j, 14, 200)
		old[segmentFile(i+1)] = load(t, disk, segmentFile(i+1))
		if i == 0 {
			old[manifestName] = load(t, disk, manifestName)
		}
	}
	must(t, j.Close())
	j, _ = mustOpen(t, disk)
	commit(t, j, 8, 200)
	must(t, j.Close())

	for _, name := range []string{manifestName, segmentFile(1), segmentFile(2), segmentFile(3)} {
		for harm, do := range map[string]func(*testing.T, *simdisk.Disk){
			"missing":   func(t *testing.T, d *simdisk.Disk) { must(t, d.Remove(inDir(name))) },
			"truncated": func(t *testing.T, d *simdisk.Disk) { save(t, d, name, load(t, d, name)[:40]) },
			"zeroed":    func(t *testing.T, d *simdisk.Disk) { save(t, d, name, make([]byte, testSegmentBytes)) },
			"stale":     func(t *testing.T, d *simdisk.Disk) { save(t, d, name, old[name]) },
			"swapped":   func(t *testing.T, d *simdisk.Disk) { save(t, d, name, load(t, d, segmentFile(4))) },
			"foreign":   func(t *testing.T, d *simdisk.Disk) { save(t, d, name, load(t, other, name)) },
		} {
			t.Run(harm+" "+name, func(t *testing.T) {
				image := disk.PowerCut(0)
				do(t, image)
				if harm == "foreign" {
					wantDamage(t, image, "another journal")
				} else {
					wantDamage(t, image, name)
				}
			})
		}
	}
	t.Run("missing head and spares", func(t *testing.T) {
		image := disk.PowerCut(0)
		for n := 3; n <= 7; n++ {
			must(t, image.Remove(inDir(segmentFile(n))))
		}
		wantDamage(t, image, segmentFile(3))
	})
}

// tear leaves a group of three records of which the first did not reach the disk whole.
func tear(t *testing.T, disk *simdisk.Disk) (image *simdisk.Disk, group []entry) {
	t.Helper()
	j, _ := mustOpen(t, disk)
	for _, fill := range "abc" {
		e, err := add(j, Ordinary, bytes.Repeat([]byte{byte(fill)}, 100))
		must(t, err)
		group = append(group, e)
	}
	must(t, j.Sync(group[2].at))
	image = disk.PowerCut(0)
	must(t, image.FlipBit(inDir(segmentFile(1)), group[0].at.offset()+50, 0))
	return image, group
}

func TestATornTailIsCutKeptAndReported(t *testing.T) {
	image, group := tear(t, simdisk.New())
	cut := group[0].at.offset()
	torn := load(t, image, segmentFile(1))[cut:][:3*(frameHeaderBytes+100)]

	var log bytes.Buffer
	o := Options{FS: image, Logger: slog.New(slog.NewTextHandler(&log, nil))}
	for range 2 {
		j, found, err := replay(testDir, o)
		must(t, err)
		must(t, j.Close())
		wantEntries(t, found, nil)
	}
	if got := log.String(); strings.Count(got, "\n") != 1 || !strings.Contains(got, fmt.Sprintf("%s offset=%d", segmentFile(1), cut)) {
		t.Errorf("want one report with the file and the offset, got %q", got)
	}
	if !bytes.Equal(load(t, image, "torn-0000000002"), torn) {
		t.Error("the file set aside does not hold the bytes that were cut")
	}
}

func TestOnlyAFewTornTailsAreKept(t *testing.T) {
	disk := simdisk.New()
	for range 2 * maxTornFiles {
		disk, _ = tear(t, disk)
	}
	entries, err := disk.List(testDir)
	must(t, err)
	if got := strings.Count(fmt.Sprint(entries), tornPrefix); got != maxTornFiles {
		t.Errorf("%d torn tails are kept, want %d", got, maxTornFiles)
	}
}

func TestFramesBeyondACutNeverComeBack(t *testing.T) {
	image, group := tear(t, simdisk.New())
	j, _ := mustOpen(t, image)
	// After recovery's marker, this ends exactly where the intact second record begins.
	want := commit(t, j, 1, 100-frameHeaderBytes)
	if end := want[0].at + 100; end != group[1].at {
		t.Fatalf("the new record ends at %x, not at %x", end, group[1].at)
	}
	_, found := mustOpen(t, image.PowerCut(0))
	wantEntries(t, found, want)
}

func TestRecycledBytesAreNotMistakenForATornTail(t *testing.T) {
	disk := simdisk.New()
	j, _ := mustOpen(t, disk)
	for range 20 {
		commit(t, j, 19, 200)
		must(t, j.Release(j.Usage().Head-1))
	}
	var log bytes.Buffer
	j, _, err := replay(testDir, Options{FS: disk.PowerCut(0), Logger: slog.New(slog.NewTextHandler(&log, nil))})
	must(t, err)
	must(t, j.Close())
	if log.Len() > 0 {
		t.Errorf("recovery reported %q", log.String())
	}
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	disk := simdisk.New()
	j, _ := mustOpen(t, disk)
	must(t, j.Close())
	b := load(t, disk, manifestName)
	le.PutUint32(b[8:], formatVersion+1)
	le.PutUint32(b[60:], crc32.Checksum(b[:60], castagnoli))
	save(t, disk, manifestName, b)

	_, err := Open(testDir, small(disk))
	if err == nil || errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "has format 2") {
		t.Fatalf("got %v", err)
	}
}

func TestRecoveryDoesNotVouchForBytesThatChangeUnderIt(t *testing.T) {
	disk := simdisk.New()
	j, _ := mustOpen(t, disk)
	commit(t, j, 1, 200)
	image := disk.PowerCut(0)
	j, err := Open(testDir, small(image))
	must(t, err)
	wantErr(t, j.Replay(func(at Position, _ []byte) error {
		return image.FlipBit(inDir(segmentFile(1)), at.offset()+50, 0)
	}), ErrFailed)
	must(t, j.Close())
	mustOpen(t, image)
}
