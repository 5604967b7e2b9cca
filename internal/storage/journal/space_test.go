package journal

import (
	"errors"
	"testing"

	"mqbridge/internal/storage/vfs/simdisk"
)

// fill adds records until the class is refused, and syncs them.
func fill(t *testing.T, j *Journal, class Class) (added []entry) {
	t.Helper()
	for range 1000 {
		e, err := add(j, class, make([]byte, 200))
		if errors.Is(err, ErrFull) {
			return added
		}
		must(t, err)
		must(t, j.Sync(e.at))
		added = append(added, e)
	}
	t.Fatal("the disk never filled")
	return nil
}

func fullDisk(t *testing.T) (*simdisk.Disk, *Journal, []entry) {
	t.Helper()
	disk := simdisk.New()
	disk.SetCapacity(12 * testSegmentBytes)
	j, _ := mustOpen(t, disk)
	return disk, j, fill(t, j, Ordinary)
}

func TestOnAFullDiskOnlyEssentialAppendsUseTheReserve(t *testing.T) {
	disk, j, _ := fullDisk(t)
	ops, before := disk.Ops(), j.Usage()
	wantErr(t, j.Admit(Ordinary, 1), ErrFull)
	_, err := j.Append(Ordinary, []byte("x"))
	wantErr(t, err, ErrFull)
	if !before.Full || disk.Ops() != ops {
		t.Errorf("Full is %v, and refusing took %d operations", before.Full, disk.Ops()-ops)
	}
	fill(t, j, Essential)
	if got := j.Usage().Head - before.Head; got != reserveSegments {
		t.Errorf("essential appends had %d more segments, want %d", got, reserveSegments)
	}
}

func TestReleasedSpaceRefillsTheReserveFirst(t *testing.T) {
	disk, j, _ := fullDisk(t)
	fill(t, j, Essential)
	disk.SetCapacity(0) // someone else takes every byte that is freed
	for n := Segment(1); n <= reserveSegments; n++ {
		must(t, j.Release(n))
		wantErr(t, j.Admit(Ordinary, 200), ErrFull)
		must(t, j.Admit(Essential, 200))
	}
	must(t, j.Release(reserveSegments+1))
	if j.Usage().Full {
		t.Error("still full with the reserve restored and a segment to spare")
	}
	commit(t, j, 1, 200)
}

func TestAFullJournalGoesOnByItselfWhenSpaceReturns(t *testing.T) {
	disk, j, _ := fullDisk(t)
	disk.SetCapacity(1 << 20)
	commit(t, j, 100, 200)
	if j.Usage().Full {
		t.Error("still full")
	}
}

func TestAJournalOpensAgainAndAgainOnAFullDisk(t *testing.T) {
	disk, j, want := fullDisk(t)
	want = append(want, fill(t, j, Essential)...)
	disk.SetCapacity(0)
	for range 30 { // enough to use up the room for markers
		var found []entry
		disk = disk.PowerCut(0)
		j, found = mustOpen(t, disk)
		wantEntries(t, found, want)
		wantErr(t, j.Admit(Ordinary, 1), ErrFull)
	}
	must(t, j.Release(j.Usage().Head-1))
	commit(t, j, 1, 200)
}

func TestATornTailIsCutEvenWithNoRoomToKeepIt(t *testing.T) {
	image, _ := tear(t, simdisk.New())
	image.SetCapacity(0)
	_, found := mustOpen(t, image)
	wantEntries(t, found, nil)
}

func TestANewJournalOnAFullDiskSaysSo(t *testing.T) {
	disk := simdisk.New()
	disk.SetCapacity(2*manifestPage + 100)
	_, _, err := replay(testDir, small(disk))
	wantErr(t, err, ErrFull)
	disk.SetCapacity(1 << 20)
	mustOpen(t, disk)
}

func TestADrainedJournalIsSmallAndFewFilesAreOpen(t *testing.T) {
	disk := simdisk.New()
	j, _ := mustOpen(t, disk)
	for _, e := range commit(t, j, 100, 3000) {
		_, err := j.Read(e.at, len(e.data))
		must(t, err)
	}
	if got, limit := disk.OpenFiles(), len(j.readers)+2; got > limit {
		t.Errorf("%d files are open, want at most %d", got, limit)
	}
	must(t, j.Release(j.Usage().Head-1))
	want := int64(1+maxSpares)*testSegmentBytes + 2*manifestPage
	if disk.Used() != want || j.Usage().DiskBytes != want {
		t.Errorf("the disk holds %d bytes and Usage says %d, want %d", disk.Used(), j.Usage().DiskBytes, want)
	}
}

func TestASteadyLoadRecyclesFilesAndCreatesNone(t *testing.T) {
	disk := simdisk.New()
	j, _ := mustOpen(t, disk)
	commit(t, j, 4, 3000)
	disk.Inject(simdisk.Fault{Ops: simdisk.OpCreate | simdisk.OpResize})
	for range 50 {
		must(t, j.Release(j.Usage().Head-1))
		commit(t, j, 2, 3000)
	}
}
