// Package file is the archive sink. It writes each message exactly once to
// compressed JSON lines in a folder, and seals the files by size and age. It can
// upload sealed files to S3-compatible storage, and remove old ones.
//
// A batch is appended, tagged with its token, and synced. The file's new length
// is then saved in the commit that settles the batch. So all that can lie beyond
// the saved length is the one batch in doubt, and the tag shows that it is.
//
// Under a replicated queue manager a deposed leader may still be at work, which
// shared.go deals with for a folder, and direct.go for a bucket.
package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync/atomic"
	"time"

	"mqbridge/internal/archive"
	"mqbridge/internal/archive/s3"
	"mqbridge/internal/storage/vfs"
	"mqbridge/sinks"
)

var (
	_ sinks.Maintainer = (*sink)(nil)
	_ sinks.Finisher   = (*sink)(nil)
	_ sinks.Pacer      = (*sink)(nil)
	_ sinks.Warner     = (*sink)(nil)
	_ sinks.Prober     = (*sink)(nil)
)

// New returns an archive sink, which is also a sinks.Maintainer and a
// sinks.Finisher. It does not touch the disk until it is opened.
func New(settings Settings) (sinks.Sink, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	// The folder is saved with the progress, which outlives the working directory.
	dir, err := filepath.Abs(settings.Dir)
	if err != nil {
		return nil, fmt.Errorf("dir: %w", err)
	}
	settings.Dir = dir
	s := &sink{settings: settings.withDefaults(), fs: vfs.OS, now: time.Now}
	if settings.uploads() {
		if s.uploads.target, err = settings.Upload.Target(); err != nil {
			return nil, fmt.Errorf("upload: %w", err)
		}
	}
	return s, nil
}

type sink struct {
	settings Settings
	fs       vfs.FS
	now      func() time.Time

	session sinks.Session
	state   state

	// These are set while a file is open. The lock keeps out a running clone of
	// this data folder, which would have the same position in the same file.
	file   vfs.File
	lock   io.Closer
	writer *archive.Writer
	// drafting says that the open file still has its hidden name.
	drafting bool

	// bucket is set while batches go straight to it. unconditional says that it let an object be replaced.
	bucket        *s3.Bucket
	unconditional bool

	uploads uploads
	sweeps  sweeps
	// warning is what is wrong with uploads or retention. Any goroutine may read it.
	warning atomic.Pointer[string]
}

var (
	_ sinks.Maintainer = (*sink)(nil)
	_ sinks.Finisher   = (*sink)(nil)
)

func (s *sink) Deliver(ctx context.Context, batch sinks.Batch) (sinks.Receipt, error) {
	if err := ctx.Err(); err != nil || len(batch.Records) == 0 {
		return sinks.Receipt{}, err
	}
	now := s.now()
	if _, err := s.Maintain(ctx, now); err != nil {
		return sinks.Receipt{}, err
	}
	if s.direct() {
		return s.send(ctx, batch, now)
	}
	if err := s.ensureRoom(ctx, now); err != nil {
		return sinks.Receipt{}, err
	}
	if s.writer == nil {
		if err := s.startFile(now); err != nil {
			return sinks.Receipt{}, err
		}
	}
	if err := s.writer.Append(batch.Token, batch.Records, now); err != nil {
		if s.drafting {
			_ = s.fs.Remove(s.currentName()) // The journal has not heard of it, and each retry would leave one.
		}
		if vfs.IsNoSpace(err) {
			err = errors.Join(err, s.freeSpace(ctx, now))
		}
		return sinks.Receipt{}, err
	}
	if err := s.checkInPlace(); err != nil {
		return sinks.Receipt{}, err
	}
	return s.receipt(len(batch.Records)), nil
}

// BatchInterval is long, as each batch takes syncs from the disk that puts wait for.
// It is longer still where each batch is an object.
func (s *sink) BatchInterval() time.Duration {
	if s.direct() {
		return min(s.settings.MaxAge, objectInterval)
	}
	return 25 * time.Millisecond
}

// receipt moves the position past a batch. Only the settlement may save it: with
// the batch still in doubt, the next Open would take the batch for missing.
func (s *sink) receipt(held int) sinks.Receipt {
	written := s.writer.Summary()
	s.state.Open.Bytes, s.state.Open.SHA256 = written.Bytes, written.SHA256
	return sinks.Receipt{Held: held, State: s.state.encode()}
}

// ensureRoom frees what it may before the sink pauses. A pause closes the sink,
// which stops its uploads, so a disk that filled in an S3 outage would stay full.
func (s *sink) ensureRoom(ctx context.Context, now time.Time) error {
	if s.writer == nil {
		if err := s.fs.MkdirAll(s.settings.Dir); err != nil {
			return err
		}
	}
	full := s.checkRoom()
	if full == nil || s.unsent() == 0 {
		return full
	}
	uploadErr := s.freeSpace(ctx, now)
	if full = s.checkRoom(); full == nil {
		return nil
	}
	return errors.Join(full, uploadErr)
}

// freeSpace uploads what is sealed, so that retention may remove it.
func (s *sink) freeSpace(ctx context.Context, now time.Time) error {
	if s.unsent() == 0 {
		return nil
	}
	err := s.finishUploads(ctx)
	s.sweep(now)
	return err
}

// checkRoom pauses the sink, as an outage does, so that it leaves space for the disk's other users.
func (s *sink) checkRoom() error {
	free, err := s.fs.FreeSpace(s.settings.Dir)
	if err != nil {
		return err
	}
	if Size(free) < s.settings.MinFree {
		return fmt.Errorf("paused: %s has %v free, less than minFree (%v); free some space or lower minFree",
			s.settings.Dir, Size(free), s.settings.MinFree)
	}
	return nil
}

// checkInPlace notices that the open file was deleted, as writes to it still succeed.
func (s *sink) checkInPlace() error {
	f, err := s.fs.OpenRead(s.currentName())
	if err != nil {
		return fmt.Errorf("look for the open file: %w", err)
	}
	return f.Close()
}

// Maintain seals, uploads and removes files as each falls due.
func (s *sink) Maintain(_ context.Context, now time.Time) (time.Time, error) {
	if err := s.reveal(); err != nil {
		return time.Time{}, err
	}
	sealDue, err := s.sealIfDue(now)
	if err != nil {
		return time.Time{}, err
	}
	uploadDue, err := s.tendUploads(now)
	if err != nil {
		return time.Time{}, err
	}
	return sooner(sealDue, sooner(uploadDue, s.sweepIfDue(now))), nil
}

// sooner takes the zero time for never.
func sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Warning says what is wrong that does not stop archiving, or is blank. Unlike
// the other methods it may be called at any time.
func (s *sink) Warning() string {
	if text := s.warning.Load(); text != nil {
		return *text
	}
	return ""
}

func (s *sink) publishWarning() {
	var text string
	if err := cmp.Or(s.strandedProblem(), s.bucketProblem(), s.uploadProblem(), s.sweeps.failure); err != nil {
		text = err.Error()
	}
	s.warning.Store(&text)
}

// sealIfDue seals the open file if it is full, old, or in a folder that the
// settings no longer name.
func (s *sink) sealIfDue(now time.Time) (time.Time, error) {
	if s.writer == nil {
		return time.Time{}, nil
	}
	written := s.writer.Summary()
	due := written.FirstWritten.Add(s.settings.MaxAge)
	const day = 24 * time.Hour
	if midnight := written.FirstWritten.Truncate(day).Add(day); midnight.Before(due) {
		due = midnight
	}
	clockWentBack := written.FirstWritten.Sub(now) > s.settings.MaxAge
	if now.Before(due) && !clockWentBack && Size(written.Bytes) < s.settings.MaxSize && s.state.Open.Dir == s.settings.Dir {
		return due, nil
	}
	return time.Time{}, s.seal()
}

// Finish seals the open file, and succeeds once every sealed file is uploaded.
func (s *sink) Finish(ctx context.Context) error {
	if s.writer != nil {
		if err := s.seal(); err != nil {
			return err
		}
	}
	err := s.finishUploads(ctx)
	s.sweep(s.now())
	return err
}

// Close stops any upload, and lets go of the open file without sealing it.
func (s *sink) Close() error {
	s.uploads.stop()
	if s.bucket != nil {
		s.bucket.Close()
		s.bucket = nil
	}
	return s.closeFile()
}

func (s *sink) closeFile() error {
	var err error
	if s.file != nil {
		err = s.file.Close()
	}
	if s.lock != nil {
		err = errors.Join(err, s.lock.Close())
	}
	s.file, s.lock, s.writer, s.drafting = nil, nil, nil, false
	return err
}

func (s *sink) id() archive.ID {
	return archive.ID{Series: s.session.Identity, Sequence: s.state.Sequence}
}

func (s *sink) save() error { return s.session.Save(s.state.encode()) }
