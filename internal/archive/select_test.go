package archive

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mqbridge/internal/qmgr/selector"
	"mqbridge/internal/storage/vfs"
	"mqbridge/mqcore/message"
)

func second(n int) time.Time { return epoch.Add(time.Duration(n) * time.Second) }

// writeSeries seals a file for each run of records, named and marked as a sink does it.
func writeSeries(t testing.TB, dir, series string, at time.Time, files ...[]*message.Record) (names []string) {
	for i, batch := range files {
		plain := must(writeFile(dir, ID{series, uint64(i + 1)}, at, true, batch))
		seal := must(ReadSeal(Dir(vfs.OS, filepath.Dir(plain)), File{Path: filepath.Base(plain)}))
		names = append(names, seal.Span().SealedPath(plain))
		check(t, os.Rename(plain, names[i]))
	}
	check(t, os.WriteFile(filepath.Join(dir, QueueFolder("Q"), SealedMark.Name(ID{series, uint64(len(files))})), nil, 0o600))
	return names
}

// watched records which files are opened, and how many at once.
type watched struct {
	Folder
	opened     []uint64
	open, most int
}

type watchedBlob struct {
	Blob
	folder *watched
}

func (w *watched) Open(name string) (Blob, error) {
	f, _ := FileAt(name, 0)
	w.opened = append(w.opened, f.Sequence)
	w.open++
	w.most = max(w.most, w.open)
	blob, err := w.Folder.Open(name)
	return watchedBlob{blob, w}, err
}

func (b watchedBlob) Close() error {
	b.folder.open--
	return b.Blob.Close()
}

func selected(t *testing.T, folder Folder, s Selection, o Observer) (numbers []int) {
	t.Helper()
	for r, err := range Select(t.Context(), folder, s, o) {
		check(t, err)
		numbers = append(numbers, must(strconv.Atoi(r.ID)))
	}
	return numbers
}

func TestEachConditionSelects(t *testing.T) {
	dir, all := t.TempDir(), records(1, 2, 3, 4)
	all[1].SourceQueue, all[3].Priority = "PAYMENTS", 9
	all[2].CorrelID = message.ID{0xD6, 0xD9, 0xC4, 0xF1} // ORD1 in EBCDIC, which must not be converted
	writeSeries(t, dir, "a", epoch, all[:3])
	must(writeFile(dir, ID{"a", 2}, epoch, false, all[3:]))
	for _, c := range []struct {
		Selection
		want []int
	}{
		{Selection{}, []int{1, 2, 3, 4}},
		{Selection{Since: second(2), Until: second(4)}, []int{2, 3}},
		{Selection{SourceQueue: []string{"PAYMENTS"}}, []int{2}},
		{Selection{MsgID: []message.ID{all[0].MsgID}}, []int{1}},
		{Selection{MsgID: []message.ID{all[2].MsgID, all[0].MsgID}}, []int{1, 3}},
		{Selection{CorrelID: []message.ID{must(message.ParseID("D6D9C4F1" + strings.Repeat("0", 40)))}}, []int{3}},
		{Selection{Selector: must(selector.Parse("JMSPriority > 4"))}, []int{4}},
		{Selection{SourceQueue: []string{"PAYMENTS"}, Since: second(3)}, nil},
	} {
		if got := selected(t, Dir(vfs.OS, dir), c.Selection, Observer{}); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v, want %v", c.Selection, got, c.want)
		}
	}
}

func TestTimeRangeOpensOnlyTheFilesThatItTouches(t *testing.T) {
	dir := t.TempDir()
	// File 4 holds an old message, as after a wait at low priority.
	writeSeries(t, dir, "a", epoch, records(1, 2), records(3, 4), records(5, 6), records(9, 4), records(10))
	folder := &watched{Folder: Dir(vfs.OS, dir)}
	var done, total int64
	got := selected(t, folder, Selection{Since: second(4), Until: second(5)}, Observer{Progress: func(d, t int64) { done, total = d, t }})
	if !slices.Equal(got, []int{4, 4}) || !slices.Equal(folder.opened, []uint64{2, 4}) || done != total || total == 0 {
		t.Fatalf("got %v from files %v, and read %d of %d", got, folder.opened, done, total)
	}
}

func TestAnyRangeGivesWhatAFullScanWould(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	instant := func() time.Time { return epoch.Add(time.Duration(random.IntN(40)) * 250 * time.Millisecond) }
	all := records(random.Perm(60)...)
	for _, r := range all {
		r.PutTime = instant()
	}
	writeSeries(t, dir, "a", epoch, slices.Collect(slices.Chunk(all[:50], 2))...)
	must(writeFile(dir, ID{"a", 26}, epoch, false, slices.Collect(slices.Chunk(all[50:], 2))...))
	for range 50 {
		s := Selection{Since: instant(), Until: instant()}
		var want []int
		for _, r := range all {
			if !r.PutTime.Before(s.Since) && r.PutTime.Before(s.Until) {
				want = append(want, must(strconv.Atoi(r.ID)))
			}
		}
		if got := selected(t, Dir(vfs.OS, dir), s, Observer{}); !slices.Equal(got, want) {
			t.Fatalf("%s: got %v, want %v", s.Window(), got, want)
		}
	}
}

func TestSeriesAreMergedByPutTimeAndEachKeepsItsOrder(t *testing.T) {
	dir, tie := t.TempDir(), record(50)
	tie.PutTime = second(8)
	writeSeries(t, dir, "z", epoch, records(1, 5), records(3, 8))
	writeSeries(t, dir, "a", second(1), records(2, 4), append(records(6), tie))
	if got := selected(t, Dir(vfs.OS, dir), Selection{}, Observer{}); !slices.Equal(got, []int{1, 2, 4, 5, 3, 6, 8, 50}) {
		t.Fatal(got)
	}
}

func TestSeriesThatFollowEachOtherAreNotOpenTogether(t *testing.T) {
	dir := t.TempDir()
	for n := range 20 {
		writeSeries(t, dir, fmt.Sprint("s", n), second(n), records(2*n, 2*n+1))
	}
	folder := &watched{Folder: Dir(vfs.OS, dir)}
	if got := selected(t, folder, Selection{}, Observer{}); len(got) != 40 || !slices.IsSorted(got) || folder.most != 1 {
		t.Fatalf("got %v, with %d files open at once", got, folder.most)
	}
}

func TestReadingThatIsCancelledSaysSoAndClosesItsFiles(t *testing.T) {
	dir := t.TempDir()
	writeSeries(t, dir, "a", epoch, records(1, 2))
	folder := &watched{Folder: Dir(vfs.OS, dir)}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range Select(ctx, folder, Selection{}, Observer{}) {
		cancel()
	}
	if !errors.Is(last, context.Canceled) || folder.open != 0 {
		t.Fatalf("ended with %v and %d files open", last, folder.open)
	}
}

func TestMissingFileIsWarnedOfOnlyNearTheRange(t *testing.T) {
	dir := t.TempDir()
	check(t, os.Remove(writeSeries(t, dir, "a", epoch, records(1), records(2), records(3), records(4))[1]))
	for since, want := range map[int]string{2: "file a-0000000002 is missing", 4: ""} {
		var warning string
		selected(t, Dir(vfs.OS, dir), Selection{Since: second(since)}, Observer{Warn: func(text string) { warning = text }})
		if warning != want {
			t.Errorf("since %d: %q", since, warning)
		}
	}
}
