package journal

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"testing"

	"mqbridge/internal/storage/vfs/simdisk"
)

// fixture loads a stored journal. Format 1 was given fixtureRecord 0 to 59 over
// two runs, and released its first segment.
func fixture(t testing.TB, format int) *simdisk.Disk {
	t.Helper()
	archive, err := zip.OpenReader(fmt.Sprintf("testdata/format%d.zip", format))
	must(t, err)
	disk := simdisk.New()
	must(t, disk.MkdirAll(testDir))
	for _, file := range archive.File {
		content, err := fs.ReadFile(archive, file.Name)
		must(t, err)
		save(t, disk, file.Name, content)
	}
	must(t, archive.Close())
	return disk
}

func fixtureRecord(i int) []byte { return fmt.Appendf(nil, "record %-193d", i) }

func TestAFormat1JournalOpens(t *testing.T) {
	j, found := mustOpen(t, fixture(t, 1))
	const released = 18
	if len(found) != 60-released {
		t.Fatalf("found %d records", len(found))
	}
	for i, e := range found {
		if !slices.Equal(e.data, fixtureRecord(released+i)) {
			t.Fatalf("record %d is %q", released+i, e.data)
		}
	}
	commit(t, j, 30, 200)
}

// FuzzRecovery overwrites part of a cleanly closed journal. Recovery must report
// damage or return every record, and then take more.
func FuzzRecovery(f *testing.F) {
	disk := fixture(f, 1)
	files, err := disk.List(testDir)
	must(f, err)
	j, want := mustOpen(f, disk.PowerCut(0))
	must(f, j.Close())
	for i := range files {
		f.Add(uint8(i), uint16(firstFrame+12), []byte{0xff, 0xff, 0x07, 0x01}, false)
		f.Add(uint8(i), uint16(2000), load(f, disk.PowerCut(0), files[0].Name)[firstFrame:1000], false)
		f.Add(uint8(i), uint16(100), []byte{}, true)
	}
	f.Fuzz(func(t *testing.T, which uint8, offset uint16, patch []byte, truncate bool) {
		image, name := disk.PowerCut(0), files[int(which)%len(files)].Name
		content := load(t, image, name)
		at := int(offset) % len(content)
		if end := at + copy(content[at:], patch); truncate {
			content = content[:end]
		}
		save(t, image, name, content)

		j, found, err := replay(testDir, small(image))
		if errors.Is(err, ErrDamaged) {
			return
		}
		must(t, err)
		wantEntries(t, found, want)
		added := commit(t, j, 3, 700)
		must(t, j.Close())
		_, found = mustOpen(t, image)
		wantEntries(t, found, slices.Concat(want, added))
	})
}
