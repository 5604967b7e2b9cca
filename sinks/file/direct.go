package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"mqbridge/internal/archive"
	"mqbridge/internal/archive/s3"
	"mqbridge/sinks"
)

// A replicated queue manager's spool would be lost with its machine. So each batch is a
// sealed file of its own, goes straight to the bucket, and is settled only once it is there.
//
// The file's name is journaled before it is sent, and the write is conditional. To end a
// doubt the sink writes a void file under that name. If that is refused, the batch is there.
// If not, it can never get there, however late a deposed leader sends it.

// objectInterval is how long a trickle of messages collects for one object.
const objectInterval = 5 * time.Second

func (s *sink) direct() bool { return s.session.Replicated && s.settings.uploads() }

// wentDirect reports whether the latest file is in no folder.
func (s state) wentDirect() bool {
	return len(s.Dirs) > 0 && strings.Contains(s.Dirs[len(s.Dirs)-1], "://")
}

// openBucket uploads any files that are left in the folder, and settles the batch in doubt.
func (s *sink) openBucket(ctx context.Context) (receipt sinks.Receipt, err error) {
	if s.state.Open != nil { // It is empty, and its number goes to the first object.
		if err := s.fs.Remove(s.state.Open.openName()); err != nil {
			return receipt, err
		}
		s.state.Open, s.state.Sequence = nil, s.state.Sequence-1
	}
	if err := s.finishUploads(ctx); errors.Is(err, errGone) && s.session.Replicated {
		return receipt, fmt.Errorf("files from before the import are on the machine that was imported, so first let that one lead; %w", err)
	} else if err != nil {
		return receipt, err
	}
	if s.bucket, err = s3.Open(s.settings.Upload); err != nil {
		return receipt, err
	}
	marked, err := s.newTransfer().enter(ctx, s.bucket)
	if err != nil {
		return receipt, err
	}
	if marked > s.state.Sequence {
		return receipt, unrecognised("series %s in %s is sealed up to file %d, but this sink got only to %d; %s",
			s.session.Identity, s.bucket, marked, s.state.Sequence, cloneHint)
	}
	if err := s.checkConditions(ctx); err != nil || s.state.Sending == nil {
		return receipt, err
	}
	held, err := s.shutOut(ctx, marked)
	if err != nil {
		return receipt, err
	}
	if held {
		if s.session.InDoubt != nil {
			receipt.Held = len(s.session.InDoubt.Records)
		}
		return s.sent(ctx, receipt.Held)
	}
	s.state.Sending, s.state.Upload.Through = nil, s.state.Sequence
	return sinks.Receipt{State: s.state.encode()}, nil
}

func (s *sink) checkConditions(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	honoured, err := s.bucket.HonoursConditions(ctx, path.Join(archive.QueueFolder(s.session.Queue), ".conditional"))
	if err != nil {
		return err
	}
	if s.unconditional = !honoured; s.unconditional {
		s.session.Logger.Warn("the bucket cannot shut out a deposed leader", "trouble", s.bucketProblem())
	}
	s.publishWarning()
	return nil
}

func (s *sink) bucketProblem() error {
	if !s.unconditional {
		return nil
	}
	return fmt.Errorf("%s ignores If-None-Match, so a leader that wakes from a pause could archive one batch twice; use a server that honours it", s.uploads.target)
}

// shutOut reports whether the file in doubt is in the bucket. If not, it never will be.
func (s *sink) shutOut(ctx context.Context, marked uint64) (held bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	sending := s.state.Sending
	// A void file is never marked, so a mark vouches for the batch even if it has been collected.
	if marked < s.state.Sequence {
		void, _, err := archive.Encode(s.id(), "", nil, time.Time{})
		if err == nil {
			err = s.create(ctx, void)
		}
		if !errors.Is(err, s3.ErrDifferent) {
			return false, err
		}
	}
	seal, err := archive.ReadSeal(archive.InBucket(ctx, s.bucket), archive.File{ID: s.id(), Path: sending.Path})
	switch {
	case errors.Is(err, fs.ErrNotExist) && marked == s.state.Sequence:
		return true, nil
	case errors.Is(err, archive.ErrDamaged), err == nil && seal.SHA256 != sending.SHA256:
		return false, unrecognised("%s in %s is not the file that this sink sent; %s", sending.Path, s.bucket, cloneHint)
	}
	return err == nil, err
}

func (s *sink) send(ctx context.Context, batch sinks.Batch, now time.Time) (sinks.Receipt, error) {
	s.state.Sequence++
	contents, summary, err := archive.Encode(s.id(), batch.Token, batch.Records, now)
	if err != nil {
		return sinks.Receipt{}, err
	}
	s.state.Sending = &object{Path: summary.Span().SealedPath(s.id().Path(s.session.Queue, now)), SHA256: summary.SHA256}
	s.state.Dirs = []string{s.uploads.target} // A later file in a folder then marks a new start there.
	if err := s.save(); err != nil {
		return sinks.Receipt{}, err
	}
	if err := s.create(ctx, contents); err != nil {
		return sinks.Receipt{}, err
	}
	return s.sent(ctx, len(batch.Records))
}

func (s *sink) create(ctx context.Context, contents []byte) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout+time.Duration(len(contents)/slowestRate)*time.Second)
	defer cancel()
	return s.bucket.Create(ctx, s.state.Sending.Path, io.NewSectionReader(bytes.NewReader(contents), 0, int64(len(contents))))
}

// sent marks a batch that the bucket holds, and returns its receipt.
func (s *sink) sent(ctx context.Context, held int) (sinks.Receipt, error) {
	if err := s.newTransfer().advanceMark(ctx, s.bucket, archive.SealedMark, s.state.Sequence); err != nil {
		return sinks.Receipt{}, err
	}
	s.state.Sending, s.state.Upload.Through = nil, s.state.Sequence
	return sinks.Receipt{Held: held, State: s.state.encode()}, nil
}
