package archive

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"mqbridge/internal/storage/vfs"
	"mqbridge/mqcore/message"
)

var epoch = time.Date(2026, 12, 25, 9, 30, 0, 0, time.UTC)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func record(n int) *message.Record {
	m := message.NewText(fmt.Sprintf("order %d", n))
	m.Priority, m.Persistence, m.PutTime = 4, message.Persistent, epoch.Add(time.Duration(n)*time.Second)
	m.MsgID[23], m.CorrelID[0] = byte(n), 0xD6
	return &message.Record{ID: fmt.Sprint(n), QMgr: "QM1", SourceQueue: "ORDERS", Message: *m}
}

func records(numbers ...int) (rs []*message.Record) {
	for _, n := range numbers {
		rs = append(rs, record(n))
	}
	return rs
}

// writeFile returns the file's name. Its batches are written at the given time.
func writeFile(dir string, id ID, at time.Time, seal bool, batches ...[]*message.Record) (string, error) {
	name := filepath.Join(dir, id.Path("Q", at))
	if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
		return "", err
	}
	file, err := vfs.OS.Create(name + OpenSuffix)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	w := NewWriter(unsynced{file}, id)
	for i, b := range batches {
		if err := w.Append(fmt.Sprint("token-", i), b, at); err != nil {
			return "", err
		}
	}
	if !seal {
		return name + OpenSuffix, nil
	}
	return name, errors.Join(w.Seal(), os.Rename(name+OpenSuffix, name))
}

type unsynced struct{ vfs.File }

func (unsynced) Sync() error { return nil }

// oneFile is a Folder in which every name has the same contents.
type oneFile struct {
	data []byte
	read int
}

func (*oneFile) List(string) ([]vfs.Entry, error) { return nil, fs.ErrNotExist }
func (f *oneFile) Open(string) (Blob, error)      { return f, nil }
func (f *oneFile) Size() (int64, error)           { return int64(len(f.data)), nil }
func (*oneFile) Close() error                     { return nil }
func (f *oneFile) ReadAt(p []byte, offset int64) (int, error) {
	f.read += len(p)
	return bytes.NewReader(f.data).ReadAt(p, offset)
}

func readFile(folder Folder, f File) (got []*message.Record, err error) {
	r, err := Open(folder, f)
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	for {
		record, err := r.Record()
		if errors.Is(err, io.EOF) {
			return got, nil
		}
		if err != nil {
			return got, err
		}
		got = append(got, record)
	}
}

func readBytes(data []byte, sealed bool) (string, error) {
	got, err := readFile(&oneFile{data: data}, File{ID: ID{"a", 1}, Path: "f", Sealed: sealed})
	return ids(got), err
}

func readAll(folder Folder) (all []*message.Record, err error) {
	files, err := List(folder)
	for _, f := range files {
		got, err := readFile(folder, f)
		if all = append(all, got...); err != nil {
			return all, err
		}
	}
	return all, err
}

func ids(rs []*message.Record) string {
	var all []string
	for _, r := range rs {
		all = append(all, r.ID)
	}
	return strings.Join(all, " ")
}

func contents(t testing.TB, seal bool, batches ...[]*message.Record) []byte {
	return must(os.ReadFile(must(writeFile(t.TempDir(), ID{"a", 1}, epoch, seal, batches...))))
}

func TestRecordsComeBackExactly(t *testing.T) {
	want := records(1, 2, 3, 4)
	want[0].Body = make([]byte, 3<<20)
	must(rand.NewChaCha8([32]byte{}).Read(want[0].Body))
	want[1].Body = []byte("two\nlines\r\n\x00\u2028")
	want[2].Body, want[2].CCSID = []byte{0xD6, 0xD9, 0xC4, 0xF1}, 500
	want[3].Properties = []message.Property{{Name: "total", Value: int64(1<<53 + 1)}}
	dir := t.TempDir()
	must(writeFile(dir, ID{"a", 1}, epoch, true, want[:2], want[2:]))
	if got := must(readAll(Dir(vfs.OS, dir))); !reflect.DeepEqual(got, want) {
		t.Fatalf("records %s differ from those written", ids(got))
	}
}

func TestSealIsReadFromTheLastBytesAlone(t *testing.T) {
	folder := &oneFile{data: contents(t, true, records(5, 9, 4), records(2, 7))}
	s := must(ReadSeal(folder, File{Sealed: true}))
	want := Summary{
		Version: 1, Series: "a", Sequence: 1, Count: 5, MinPutTime: record(2).PutTime, MaxPutTime: record(9).PutTime,
		FirstWritten: epoch, LastWritten: epoch, Bytes: int64(len(folder.data) - 528), SHA256: s.SHA256,
	}
	if s != want || folder.read != 528 {
		t.Fatalf("read %d bytes and got %+v, want 528 and %+v", folder.read, s, want)
	}
}

func TestLargestSealFits(t *testing.T) {
	at := epoch.Add(123456 * time.Microsecond)
	must(encodeSeal(Summary{Version, strings.Repeat("a", 64), 1<<64 - 1, 1<<63 - 1, at, at, at, at, 1<<63 - 1, strings.Repeat("0", 64)}))
}

func TestEveryCutAndFlipOfASealedFileIsAnError(t *testing.T) {
	data := contents(t, true, records(1, 2), records(3))
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 1 << (i % 8)
		for what, bad := range map[string][]byte{"cut": data[:i], "flip": flipped, "zeros added": append(slices.Clone(data), make([]byte, i+1)...)} {
			if got, err := readBytes(bad, true); !errors.Is(err, ErrDamaged) || !strings.HasPrefix("1 2 3", got) {
				t.Fatalf("%s at %d: got %q and %v", what, i, got, err)
			}
		}
	}
}

func TestSwappedBatchesAndFilesAreErrors(t *testing.T) {
	data := contents(t, true, records(1), records(2))
	first, end := len(contents(t, false, records(1))), len(data)-sealBytes
	if _, err := readBytes(slices.Concat(data[first:end], data[:first], data[end:]), true); !errors.Is(err, ErrDamaged) {
		t.Errorf("swapped batches: %v", err)
	}
	if _, err := readFile(&oneFile{data: data}, File{ID: ID{"a", 2}, Sealed: true}); !errors.Is(err, ErrDamaged) {
		t.Errorf("file 1 under the name of file 2: %v", err)
	}
}

func TestOpenFileGivesItsWholeBatches(t *testing.T) {
	data := contents(t, true, records(1, 2), records(3))
	first := len(contents(t, false, records(1, 2)))
	for size := range len(data) + 1 {
		want := "1 2 3"
		if size < first {
			want = ""
		} else if size < len(data)-sealBytes {
			want = "1 2"
		}
		if got, err := readBytes(data[:size], false); got != want || err != nil {
			t.Fatalf("at %d bytes: got %q and %v, want %q", size, got, err, want)
		}
	}
}

func TestDamageWithinAnOpenFileIsNotTakenForATornEnd(t *testing.T) {
	data := contents(t, false, records(1), records(2))
	for i := range contents(t, false, records(1)) {
		flipped := slices.Clone(data)
		flipped[i] ^= 4
		if _, err := readBytes(flipped, false); !errors.Is(err, ErrDamaged) {
			t.Fatalf("flip at %d: %v", i, err)
		}
	}
}

func TestNewerFormatAsksForANewerRelease(t *testing.T) {
	data := contents(t, false, records(1))
	le.PutUint32(data[12:], Version+1)
	le.PutUint32(data[8:], checksum(data[12:8+le.Uint32(data[4:])]))
	if _, err := readBytes(data, false); err == nil || !strings.Contains(err.Error(), "newer release") {
		t.Fatal(err)
	}
}

func TestQueueNameCannotLeaveItsFolder(t *testing.T) {
	for queue, want := range map[string]string{
		"ORDERS.COPY_1": "queue=ORDERS.COPY_1", "..": "queue=..", "../../x": "queue=..%2F..%2Fx", "/A": "queue=%2FA", "%2FA": "queue=%252FA",
	} {
		if got := (ID{"a", 7}).Path(queue, epoch); got != want+"/date=2026-12-25/a-0000000007.jsonl.zst" {
			t.Errorf("%q is kept in %s", queue, got)
		}
	}
}

func TestListOrdersSeriesByAgeAndFilesBySequence(t *testing.T) {
	dir := t.TempDir()
	must(writeFile(dir, ID{"z", 9}, epoch, true, records(1)))
	must(writeFile(dir, ID{"z", 10}, epoch.AddDate(0, 0, -3), false, records(2))) // the clock went back
	linked := must(writeFile(dir, ID{"a", 1}, epoch.Add(time.Millisecond), true, records(3)))
	check(t, os.Link(linked, linked+OpenSuffix))
	renamed := must(writeFile(dir, ID{"b", 1}, epoch.Add(time.Hour), true, records(4)))
	check(t, os.Rename(renamed, filepath.Join(dir, "kept.jsonl.zst")))
	must(writeFile(filepath.Join(dir, ".snapshot"), ID{"z", 9}, epoch, true, records(1)))
	check(t, os.WriteFile(filepath.Join(dir, "README"), nil, 0o600))

	if got := ids(must(readAll(Dir(vfs.OS, dir)))); got != "1 2 3 4" {
		t.Fatalf("got %q", got)
	}
}

func TestFileSealedAfterListingIsFollowed(t *testing.T) {
	dir := t.TempDir()
	open := must(writeFile(dir, ID{"a", 1}, epoch, false, records(1)))
	folder := Dir(vfs.OS, dir)
	files := must(List(folder))
	check(t, os.Remove(open))
	if _, err := readFile(folder, files[0]); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("a file that vanished gave %v", err)
	}
	must(writeFile(dir, ID{"a", 1}, epoch, true, records(1), records(2)))
	if got := ids(must(readFile(folder, files[0]))); got != "1 2" {
		t.Fatalf("got %q", got)
	}
}

func TestReaderSeesAnUnbrokenPrefixWhileAWriterRolls(t *testing.T) {
	const files = 150
	dir, done := t.TempDir(), make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < files && err == nil; i++ {
			_, err = writeFile(dir, ID{"a", uint64(i + 1)}, epoch, true, records(2*i), records(2*i+1))
		}
		done <- err
	}()
	for last, seen := false, 0; !last; {
		last = len(done) > 0
		got, err := readAll(Dir(vfs.OS, dir))
		broken := err != nil || len(got) < seen || last && len(got) != 2*files
		for i, r := range got {
			broken = broken || r.ID != fmt.Sprint(i)
		}
		if seen = len(got); broken {
			t.Errorf("got %s and %v", ids(got), err)
			break
		}
	}
	check(t, <-done)
}

// The fixture must never be rewritten: it stands for the archives that users hold.
func TestFormat1StillOpens(t *testing.T) {
	folder := Dir(vfs.OS, "testdata/format1")
	if got := must(readAll(folder)); !reflect.DeepEqual(got, records(1, 2, 3, 4)) {
		t.Fatalf("records %s differ from those written", ids(got))
	}
	files := must(List(folder))
	if s := must(ReadSeal(folder, files[0])); s.Count != 3 || s.Series != "fixture" || !s.MaxPutTime.Equal(record(3).PutTime) || files[1].Sealed {
		t.Fatalf("seal %+v, files %+v", s, files)
	}
}

func FuzzReader(f *testing.F) {
	data := contents(f, true, records(1, 2), records(3))
	f.Add(data, uint8(0))
	f.Add(must(readBatch(bytes.NewReader(data), nil, 0, int64(len(data)))).frame(), uint8(2))
	f.Fuzz(func(t *testing.T, data []byte, count uint8) {
		asSealed, sealedErr := readBytes(data, true)
		asOpen, openErr := readBytes(data, false)
		if asSealed != asOpen || sealedErr == nil && openErr != nil {
			t.Fatalf("sealed: %q, %v; open: %q, %v", asSealed, sealedErr, asOpen, openErr)
		}
		if _, err := ReadSeal(&oneFile{data: data}, File{}); sealedErr == nil && err != nil {
			t.Fatalf("the file reads, but its seal does not: %v", err)
		}
		// Behind a valid tag, the input gets past the checksum to the decoder.
		tagged := append(tag{frameBytes: uint64(len(data)), frameCRC: checksum(data), count: uint32(count), token: "t"}.append(nil), data...)
		if got, err := readFile(&oneFile{data: tagged}, File{}); err == nil && len(got) != int(count) {
			t.Fatalf("read %d records from a batch of %d", len(got), count)
		}
	})
}
