// Package file is the archive sink. It writes each message exactly once to
// compressed JSON lines in a folder, and seals the files by size and age.
//
// A batch is appended, tagged with its token, and synced. The file's new length
// is then saved in the commit that settles the batch. So all that can lie beyond
// the saved length is the one batch in doubt, and the tag shows that it is.
package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"mqbridge/internal/archive"
	"mqbridge/internal/vfs"
	"mqbridge/sinks"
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
	return &sink{settings: settings.withDefaults(), fs: vfs.OS, now: time.Now}, nil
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
	if s.writer == nil {
		if err := s.startFile(now); err != nil {
			return sinks.Receipt{}, err
		}
	} else if err := s.checkRoom(); err != nil {
		return sinks.Receipt{}, err
	}
	if err := s.writer.Append(batch.Token, batch.Records, now); err != nil {
		return sinks.Receipt{}, err
	}
	if err := s.checkInPlace(); err != nil {
		return sinks.Receipt{}, err
	}
	return s.receipt(len(batch.Records)), nil
}

// receipt moves the position past a batch. Only the settlement may save it: with
// the batch still in doubt, the next Open would take the batch for missing.
func (s *sink) receipt(held int) sinks.Receipt {
	written := s.writer.Summary()
	s.state.Open.Bytes, s.state.Open.SHA256 = written.Bytes, written.SHA256
	return sinks.Receipt{Held: held, State: s.state.encode()}
}

// checkRoom pauses the sink, as an outage does, so that an archive on the
// journal's disk cannot take the space that puts need.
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
	f, err := s.fs.OpenRead(s.state.Open.openName())
	if err != nil {
		return fmt.Errorf("look for the open file: %w", err)
	}
	return f.Close()
}

// Maintain seals the open file if it is full, old, or in a folder that the
// settings no longer name.
func (s *sink) Maintain(_ context.Context, now time.Time) (time.Time, error) {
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

// Finish seals the open file.
func (s *sink) Finish(context.Context) error {
	if s.writer == nil {
		return nil
	}
	return s.seal()
}

// Close lets go of the open file, without sealing it.
func (s *sink) Close() error {
	var err error
	if s.file != nil {
		err = s.file.Close()
	}
	if s.lock != nil {
		err = errors.Join(err, s.lock.Close())
	}
	s.file, s.lock, s.writer = nil, nil, nil
	return err
}

func (s *sink) id() archive.ID {
	return archive.ID{Series: s.session.Identity, Sequence: s.state.Sequence}
}

func (s *sink) save() error { return s.session.Save(s.state.encode()) }
