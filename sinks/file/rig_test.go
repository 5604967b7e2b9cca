package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"mqbridge/internal/archive"
	"mqbridge/internal/storage/vfs"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

var (
	ctx        = context.Background()
	errDeposed = errors.New("deposed")
	epoch      = time.Date(2026, 12, 25, 9, 30, 0, 0, time.UTC)
)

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

// record's body does not compress, so that a batch spans several sectors.
func record(n int) *message.Record {
	m := message.New(make([]byte, 600))
	must(rand.NewChaCha8([32]byte{byte(n)}).Read(m.Body))
	m.Priority, m.Persistence, m.PutTime = 4, message.Persistent, epoch
	m.MsgID[23], m.CorrelID[23] = byte(n), 0xff
	return &message.Record{ID: strconv.Itoa(n), QMgr: "QM1", SourceQueue: "ORDERS", Message: *m}
}

// rig plays the drain loop and its journal, for a queue of the records 0, 1, 2…
// A copy of it is a backup of the data folder.
type rig struct {
	fs       vfs.FS
	settings Settings
	now      time.Time
	identity string

	state   []byte
	doubt   *sinks.Batch
	settled int
	// run and attempts make the tokens.
	run      string
	attempts int

	// replicated makes it a leader, and deposed one that can journal nothing more.
	replicated, deposed bool

	sink *sink
}

func newRig(fsys vfs.FS) *rig {
	return &rig{fs: fsys, settings: Settings{Dir: "/archive", MinFree: 1}, now: epoch, identity: "one", run: "r"}
}

// commit counts as an operation of a simulated disk, so that a crash can come
// just before it too.
func (r *rig) commit() error {
	if r.deposed {
		return errDeposed
	}
	if disk, ok := r.fs.(*simdisk.Disk); ok {
		return disk.MkdirAll("/journal")
	}
	return nil
}

func (r *rig) save(state []byte) error {
	err := r.commit()
	if err == nil {
		r.state = state
	}
	return err
}

func (r *rig) settle(receipt sinks.Receipt) error {
	if err := r.commit(); err != nil {
		return err
	}
	if receipt.State != nil {
		r.state = receipt.State
	}
	r.settled, r.doubt = r.settled+receipt.Held, nil
	return nil
}

func (r *rig) open() error {
	r.close()
	r.sink = must(New(r.settings)).(*sink)
	r.sink.fs, r.sink.now = r.fs, func() time.Time { return r.now }
	receipt, err := r.sink.Open(ctx, sinks.Session{
		Name: "recovery", Queue: "Q", QMgr: "QM1", Identity: r.identity,
		State: r.state, InDoubt: r.doubt, Save: r.save, Logger: slog.New(slog.DiscardHandler),
		Replicated: r.replicated, Confirm: r.commit,
	})
	if err != nil {
		return err
	}
	return r.settle(receipt)
}

func (r *rig) close() {
	if r.sink != nil {
		_ = r.sink.Close() // it fails on a halted disk
	}
}

// begin journals a batch of the next two records.
func (r *rig) begin() {
	r.attempts++
	r.doubt = &sinks.Batch{Token: fmt.Sprintf("%s-%d", r.run, r.attempts), Records: []*message.Record{record(r.settled), record(r.settled + 1)}}
}

func (r *rig) send() error {
	receipt, err := r.sink.Deliver(ctx, *r.doubt)
	if err != nil {
		return err
	}
	return r.settle(sinks.Receipt{Held: len(r.doubt.Records), State: receipt.State})
}

func (r *rig) deliver() error {
	r.begin()
	return r.send()
}

// drain opens the sink, archives until total records are settled, and seals.
func (r *rig) drain(total int) error {
	defer r.close()
	if err := r.open(); err != nil {
		return err
	}
	for r.settled < total {
		if err := r.deliver(); err != nil {
			return err
		}
	}
	return r.sink.Finish(ctx)
}

func (r *rig) backup() *rig {
	copied := *r
	copied.sink, copied.run = nil, r.run+"r"
	return &copied
}

func (r *rig) files() []archive.File {
	files, err := archive.List(archive.Dir(r.fs, r.settings.Dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		panic(err)
	}
	return files
}

func (r *rig) lastFile() string {
	files := r.files()
	return filepath.Join(r.settings.Dir, files[len(files)-1].Path)
}

// collect moves the sealed files to another folder.
func (r *rig) collect(t testing.TB, to string) {
	check(t, r.fs.MkdirAll(to))
	for _, f := range r.files() {
		if f.Sealed {
			check(t, r.fs.RenameNoReplace(filepath.Join(r.settings.Dir, f.Path), filepath.Join(to, filepath.Base(f.Path))))
		}
	}
}

func readArchive(fsys vfs.FS, dir string) (records []*message.Record, err error) {
	folder := archive.Dir(fsys, dir)
	files, err := archive.List(folder)
	for _, f := range files {
		reader := must(archive.Open(folder, f))
		record, err := reader.Record()
		for ; err == nil; record, err = reader.Record() {
			records = append(records, record)
		}
		if _ = reader.Close(); !errors.Is(err, io.EOF) {
			return records, err
		}
	}
	return records, err
}

// archived returns the numbers of the records under dir, in order.
func archived(fsys vfs.FS, dir string) (numbers []int, err error) {
	records, err := readArchive(fsys, dir)
	for _, r := range records {
		numbers = append(numbers, must(strconv.Atoi(r.ID)))
	}
	return numbers, err
}

func expect(t testing.TB, fsys vfs.FS, dir string, want ...int) {
	t.Helper()
	if got, err := archived(fsys, dir); err != nil || !slices.Equal(got, want) {
		t.Fatalf("%s holds %v (%v), want %v", dir, got, err, want)
	}
}

// audit checks that each settled record is there once and in order, in sealed
// files that are numbered without gaps.
func (r *rig) audit() error {
	got, err := archived(r.fs, r.settings.Dir)
	if err != nil {
		return err
	}
	for i := range max(len(got), r.settled) {
		if len(got) != r.settled || got[i] != i {
			return fmt.Errorf("the archive holds %v, with %d settled", got, r.settled)
		}
	}
	entries := 0
	err = archive.Walk(archive.Dir(r.fs, r.settings.Dir), ".", func(archive.File) { entries++ })
	files := r.files()
	for i, f := range files {
		if !f.Sealed || f.Sequence != uint64(i+1) || entries != len(files) {
			return fmt.Errorf("%d names for the files %v", entries, files)
		}
	}
	return err
}

// snapshot returns the contents of every file under dir.
func snapshot(fsys vfs.FS, dir string) map[string]string {
	all := map[string]string{}
	var walk func(dir string)
	walk = func(dir string) {
		for _, e := range must(fsys.List(dir)) {
			name := filepath.Join(dir, e.Name)
			if e.IsDir {
				walk(name)
				continue
			}
			f := must(fsys.OpenRead(name))
			all[name] = string(must(io.ReadAll(io.NewSectionReader(f, 0, e.Size))))
			_ = f.Close()
		}
	}
	walk(dir)
	return all
}
