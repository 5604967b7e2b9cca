package journal

import (
	"bytes"
	"slices"
	"testing"

	"mqbridge/internal/storage/vfs/simdisk"
)

// inUse returns an open journal with a synced record of each size, whose bytes are all its index.
func inUse(t *testing.T, sizes ...int) (*simdisk.Disk, *Journal) {
	disk := simdisk.New()
	j, err := Open("/j", Options{FS: disk, SegmentBytes: 64 << 10})
	must(t, err)
	t.Cleanup(func() { must(t, j.Close()) })
	must(t, j.Replay(func(Position, []byte) error { return nil }))
	for i, size := range sizes {
		e, err := add(j, Ordinary, bytes.Repeat([]byte{byte(i)}, size))
		must(t, err)
		must(t, j.Sync(e.at))
	}
	return disk, j
}

func TestARehearsalReadsAJournalInUseAndPassesOverLargeSkippableRecords(t *testing.T) {
	disk, _ := inUse(t, 10, 40<<10, 40<<10, 10, 40<<10, 20<<10, 10)
	r := &Rehearsal{Dir: "/j", FS: disk, Skippable: func(first byte) bool { return first != 2 }}
	var seen []byte
	must(t, r.Replay(func(_ Position, record []byte) error {
		seen = append(seen, record[0])
		return nil
	}))
	if !slices.Equal(seen, []byte{0, 2, 3, 6}) {
		t.Errorf("it applied the records %v", seen)
	}
}

func TestARehearsalNoticesThatWhatItHadYetToReadWasReleased(t *testing.T) {
	disk, j := inUse(t, 40<<10, 40<<10, 40<<10, 40<<10)
	r := &Rehearsal{Dir: "/j", FS: disk}
	wantErr(t, r.Replay(func(Position, []byte) error { return j.Release(3) }), ErrOvertaken)
	must(t, r.Replay(func(Position, []byte) error { return nil }))
}
