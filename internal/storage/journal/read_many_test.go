package journal

import (
	"bytes"
	"math/rand/v2"
	"os"
	"testing"

	"mqbridge/internal/storage/vfs/simdisk"
)

func TestReadManyReturnsAnyChoiceOfRecordsInFilesOrInMemory(t *testing.T) {
	j, _ := mustOpen(t, simdisk.New())
	random := rand.New(rand.NewPCG(1, 2))
	var all []Extent
	stored := map[Position][]byte{}
	for i := range 300 { // through several segments, and the last few stay in memory
		record := bytes.Repeat([]byte{byte(i)}, random.IntN(200))
		must(t, j.Admit(Ordinary, len(record)))
		at, err := j.Append(Ordinary, record)
		must(t, err)
		if i < 295 {
			must(t, j.Sync(at))
		}
		all, stored[at] = append(all, Extent{at, len(record)}), record
	}
	for range 100 {
		var chosen []Extent
		for i := 0; i < len(all); i = max(0, i+random.IntN(6)-1) { // with gaps, repeats and steps back
			chosen = append(chosen, all[i])
		}
		records, err := j.ReadMany(chosen)
		must(t, err)
		for i, e := range chosen {
			if !bytes.Equal(records[i], stored[e.At]) || cap(records[i]) != e.Size {
				t.Fatalf("at %v: got %v with capacity %d", e, records[i], cap(records[i]))
			}
		}
	}
}

func TestReadManyNoticesDamageWithinARun(t *testing.T) {
	j, _, err := replay(t.TempDir(), Options{SegmentBytes: minSegmentBytes})
	must(t, err)
	defer j.Close()
	var run []Extent
	for range 3 {
		at, err := j.Append(Ordinary, []byte("record"))
		must(t, err)
		must(t, j.Sync(at))
		run = append(run, Extent{at, len("record")})
	}
	file, err := os.OpenFile(j.path(run[1].At.Segment()), os.O_WRONLY, 0)
	must(t, err)
	defer file.Close()
	_, err = file.WriteAt([]byte("R"), run[1].At.offset()+frameHeaderBytes)
	must(t, err)
	_, err = j.ReadMany(run)
	wantErr(t, err, ErrDamaged)
}
