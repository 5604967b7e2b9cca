package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"mqbridge/internal/archive"
	"mqbridge/internal/archive/s3"
	"mqbridge/internal/storage/vfs"
)

const (
	// A step is given up after stepTimeout, and a second more for each slowestRate bytes.
	stepTimeout = time.Minute
	slowestRate = 64 << 10
)

var errGone = errors.New("is no longer in")

// transfer uploads a run of sealed files in order, under the names that they have
// in the archive, and then the marks that let a reader tell that none is missing.
// Every step may be repeated, so a crash needs no recovery.
type transfer struct {
	settings      s3.Settings
	fs            vfs.FS
	dirs          []string
	queue, series string
	// first is where the series starts in the bucket, and last is the file to stop at.
	first, last uint64

	through atomic.Uint64
	cancel  context.CancelFunc
	done    chan struct{}
	err     error // may be read once done is closed
}

func (t *transfer) start(through uint64) {
	ctx, cancel := context.WithCancel(context.Background())
	t.through.Store(through)
	t.cancel, t.done = cancel, make(chan struct{})
	go func() {
		defer close(t.done)
		t.err = t.run(ctx)
	}()
}

func (t *transfer) ended() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// localFile is a sealed file and the archive folder that holds it.
type localFile struct {
	archive.File
	dir string
}

func (t *transfer) run(ctx context.Context) error {
	bucket, err := s3.Open(t.settings) // each time, so that a rotated secret is read
	if err != nil {
		return err
	}
	defer bucket.Close()
	marked, err := t.enter(ctx, bucket)
	if err != nil {
		return err
	}
	files, err := t.unsent()
	if err != nil {
		return err
	}
	for sequence := t.through.Load() + 1; sequence <= t.last; sequence++ {
		f, ok := files[sequence]
		if !ok && sequence <= marked {
			// Retention took it once it was uploaded, and the saved progress was then restored.
			t.through.Store(sequence)
			continue
		}
		if !ok {
			return fmt.Errorf("file %s %w %s; put it back, or start a new series with `bridge sink reset`",
				t.id(sequence), errGone, strings.Join(t.dirs, " or "))
		}
		err := t.send(ctx, bucket, f, sequence <= marked)
		if errors.Is(err, s3.ErrDifferent) {
			return unrecognised("%w; %s", err, cloneHint)
		}
		if err == nil && sequence == t.last {
			err = t.advanceMark(ctx, bucket, archive.SealedMark, sequence)
		}
		if err != nil {
			return err
		}
		t.through.Store(sequence)
	}
	return nil
}

// enter marks where the series starts in the bucket, and returns how far it is marked as sealed there.
func (t *transfer) enter(ctx context.Context, bucket *s3.Bucket) (marked uint64, err error) {
	if marked, err = t.findMark(ctx, bucket, archive.SealedMark); err == nil && marked+1 < t.first {
		err = t.advanceMark(ctx, bucket, archive.StartMark, t.first)
	}
	return marked, err
}

func (t *transfer) id(sequence uint64) archive.ID {
	return archive.ID{Series: t.series, Sequence: sequence}
}

func (t *transfer) unsent() (map[uint64]localFile, error) {
	unsent := map[uint64]localFile{}
	for _, dir := range t.dirs {
		files, err := sealedFiles(t.fs, dir, t.queue, t.series)
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			if f.Sequence > t.through.Load() {
				unsent[f.Sequence] = localFile{f, dir}
			}
		}
	}
	return unsent, nil
}

// send uploads a file. If the bucket is marked as having that number, it must
// have this very file: another would have another name, and so not collide.
func (t *transfer) send(ctx context.Context, bucket *s3.Bucket, f localFile, marked bool) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout+time.Duration(f.Size/slowestRate)*time.Second)
	defer cancel()
	if marked {
		_, err := bucket.Stat(ctx, f.Path)
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("upload file %s to %s: %w", f.ID, bucket, s3.ErrDifferent)
		}
		if err != nil {
			return err
		}
	}
	file, err := t.fs.OpenRead(filepath.Join(f.dir, f.Path))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return bucket.Create(ctx, f.Path, io.NewSectionReader(file, 0, f.Size))
}

func (t *transfer) findMark(ctx context.Context, bucket *s3.Bucket, kind archive.Mark) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	return kind.Find(archive.InBucket(ctx, bucket), archive.QueueFolder(t.queue), t.series)
}

func (t *transfer) advanceMark(ctx context.Context, bucket *s3.Bucket, kind archive.Mark, to uint64) error {
	marked, err := t.findMark(ctx, bucket, kind)
	if err != nil || marked >= to {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	name := func(sequence uint64) string {
		return path.Join(archive.QueueFolder(t.queue), kind.Name(t.id(sequence)))
	}
	if err := bucket.Create(ctx, name(to), io.NewSectionReader(strings.NewReader(""), 0, 0)); err != nil {
		return err
	}
	if marked > 0 {
		// The highest mark counts, so a bucket that forbids deleting works too.
		_ = bucket.Remove(ctx, name(marked))
	}
	return nil
}
