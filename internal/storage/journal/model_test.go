package journal

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"go.uber.org/goleak"

	"mqbridge/internal/storage/vfs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	testDir          = "/data/journal"
	testSegmentBytes = 4096
)

type entry struct {
	at   Position
	data []byte
}

func (e entry) equal(o entry) bool { return e.at == o.at && bytes.Equal(e.data, o.data) }

// replay opens a journal and returns its records.
func replay(dir string, o Options) (*Journal, []entry, error) {
	j, err := Open(dir, o)
	if err != nil {
		return nil, nil, err
	}
	var found []entry
	err = j.Replay(func(at Position, record []byte) error {
		found = append(found, entry{at, bytes.Clone(record)})
		return nil
	})
	if err != nil {
		_ = j.Close()
		return nil, nil, err
	}
	return j, found, nil
}

func small(fsys vfs.FS) Options { return Options{FS: fsys, SegmentBytes: testSegmentBytes} }

func mustOpen(t testing.TB, fsys vfs.FS) (*Journal, []entry) {
	t.Helper()
	j, found, err := replay(testDir, small(fsys))
	must(t, err)
	t.Cleanup(func() { _ = j.Close() })
	return j, found
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantErr(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func wantEntries(t testing.TB, got, want []entry) {
	t.Helper()
	if !slices.EqualFunc(got, want, entry.equal) {
		t.Fatalf("got %d records that are not the %d expected", len(got), len(want))
	}
}

// add appends as the contract asks: Admit, Append, and again if others took the room.
func add(j *Journal, class Class, data []byte) (entry, error) {
	for {
		if err := j.Admit(class, len(data)); err != nil {
			return entry{}, err
		}
		at, err := j.Append(class, data[:len(data)/2], data[len(data)/2:])
		if !errors.Is(err, ErrFull) {
			return entry{at, data}, err
		}
	}
}

// commit adds count records of size bytes, and syncs each.
func commit(t testing.TB, j *Journal, count, size int) (added []entry) {
	t.Helper()
	for i := range count {
		e, err := add(j, Ordinary, bytes.Repeat([]byte{byte(i%255 + 1)}, size))
		must(t, err)
		must(t, j.Sync(e.at))
		added = append(added, e)
	}
	return added
}

// model is what a journal's user knows, and so what recovery owes it.
type model struct {
	appended            []entry
	synced              int     // how many of them
	released, releasing Segment // confirmed, and asked for
}

// open recovers the journal and holds it to the model. What it shows is then owed for ever.
func (m *model) open(fsys vfs.FS) (*Journal, error) {
	j, found, err := replay(testDir, small(fsys))
	if err != nil {
		return nil, err
	}
	oldest := j.Usage().Oldest
	if err := m.check(oldest, found); err != nil {
		_ = j.Close()
		return nil, err
	}
	*m = model{found, len(found), oldest - 1, oldest - 1}
	return j, nil
}

var errBrokenPromise = errors.New("broken promise")

func (m *model) check(oldest Segment, found []entry) error {
	if oldest <= m.released || oldest > m.releasing+1 {
		return fmt.Errorf("%w: the oldest segment is %d after releasing %d to %d", errBrokenPromise, oldest, m.released, m.releasing)
	}
	gone := 0
	for gone < len(m.appended) && m.appended[gone].at.Segment() < oldest {
		gone++
	}
	kept := m.appended[gone:]
	if len(found) > len(kept) || !slices.EqualFunc(found, kept[:len(found)], entry.equal) {
		return fmt.Errorf("%w: the %d records are not a prefix of the %d appended", errBrokenPromise, len(found), len(kept))
	}
	if gone+len(found) < m.synced {
		return fmt.Errorf("%w: %d synced records are lost", errBrokenPromise, m.synced-gone-len(found))
	}
	return nil
}

// run opens the journal, takes seeded steps, and closes it. It stops at the first error.
func (m *model) run(fsys vfs.FS, seed uint64, steps int) (err error) {
	j, err := m.open(fsys)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, j.Close()) }()
	r := rand.New(rand.NewPCG(seed, 1))
	for range steps {
		if err := m.step(j, r); err != nil {
			return err
		}
	}
	return nil
}

func (m *model) step(j *Journal, r *rand.Rand) error {
	switch choice, n := r.IntN(20), len(m.appended); {
	case choice < 12 || n == 0:
		// Few sizes, so that new frames often line up with stale ones.
		data := make([]byte, []int{0, 40, 496, 496, 496, 1300}[r.IntN(6)])
		for i := range data {
			data[i] = byte(r.Uint32())
		}
		e, err := add(j, Class(choice == 0), data)
		if err != nil {
			return err
		}
		m.appended = append(m.appended, e)
	case choice < 16:
		if err := j.Sync(m.appended[n-1].at); err != nil {
			return err
		}
		m.synced = n
	case choice < 18:
		if e := m.appended[r.IntN(n)]; e.at.Segment() > m.releasing {
			got, err := j.Read(e.at, len(e.data))
			if err == nil && !bytes.Equal(got, e.data) {
				return fmt.Errorf("%w: Read returned other bytes", errBrokenPromise)
			}
			return err
		}
	default:
		if use := j.Usage(); use.Head > use.Oldest {
			m.releasing = use.Oldest + Segment(r.IntN(int(use.Head-use.Oldest)))
			if err := j.Release(m.releasing); err != nil {
				return err
			}
			m.released = m.releasing
		}
	}
	return nil
}

// verify recovers a copy of the model, adds to it, and recovers it again.
func (m model) verify(fsys vfs.FS) error {
	if err := m.run(fsys, 99, 4); err != nil {
		return err
	}
	m.synced = len(m.appended)
	return m.run(fsys, 0, 0)
}
