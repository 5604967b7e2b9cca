package file

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mqbridge/sinks"
)

const (
	uploadPoll      = 250 * time.Millisecond
	firstUploadWait = time.Second
	maxUploadWait   = time.Minute
	uploadLogGap    = 5 * time.Minute
)

// uploads is the sink's side of uploading. A transfer runs in the background, so
// that an outage holds up no batch, and the sink's methods save its progress.
type uploads struct {
	target  string
	running *transfer
	// failure is that of the last transfer, and wait the pause that follows it.
	failure         error
	wait            time.Duration
	retryAt, logged time.Time
}

func (u *uploads) stop() {
	if u.running != nil {
		u.running.cancel()
		<-u.running.done
		u.running = nil
	}
}

// adoptUploadTarget starts a new target at the oldest file that is still here.
func (s *sink) adoptUploadTarget() error {
	if !s.settings.uploads() {
		s.state.Upload = nil
		return nil
	}
	if s.state.Upload != nil && s.state.Upload.Target == s.uploads.target {
		return nil
	}
	first := s.state.lastSealed() + 1
	files, err := sealedFiles(s.fs, s.settings.Dir, s.session.Queue, s.session.Identity)
	if len(files) > 0 && !s.state.wentDirect() {
		first = min(first, files[0].Sequence)
	}
	if s.state.Upload != nil {
		first = min(first, s.state.Upload.Through+1) // these may be in an earlier dir
	}
	s.state.Upload = &uploaded{Target: s.uploads.target, First: first, Through: first - 1}
	return err
}

// unsent counts the sealed files that are still to be uploaded.
func (s *sink) unsent() uint64 {
	if s.state.Upload == nil {
		return 0
	}
	return s.state.lastSealed() - s.state.Upload.Through
}

// tendUploads never waits for the network. It returns when to call it again.
func (s *sink) tendUploads(now time.Time) (time.Time, error) {
	u := &s.uploads
	if err := s.collectTransfer(now); err != nil || s.unsent() == 0 && u.running == nil {
		return time.Time{}, err
	}
	if u.running == nil {
		if left := u.retryAt.Sub(now); left > 0 && left <= maxUploadWait {
			return u.retryAt, nil
		}
		s.startTransfer()
	}
	return now.Add(uploadPoll), nil
}

// finishUploads waits until all is uploaded, or a transfer that it started fails.
func (s *sink) finishUploads(ctx context.Context) error {
	for u := &s.uploads; s.unsent() > 0; {
		fresh := u.running == nil
		if fresh {
			s.startTransfer()
		}
		select {
		case <-u.running.done:
		case <-ctx.Done():
		}
		switch err := s.collectTransfer(s.now()); {
		case err != nil || s.unsent() == 0:
			return err
		case ctx.Err() != nil:
			return s.describeUnsent(errors.Join(ctx.Err(), u.failure))
		case fresh && u.failure != nil:
			return s.uploadProblem()
		}
	}
	return nil
}

func (s *sink) startTransfer() {
	s.uploads.running = s.newTransfer()
	s.uploads.running.start(s.state.Upload.Through)
}

func (s *sink) newTransfer() *transfer {
	return &transfer{
		settings: s.settings.Upload, fs: s.fs, queue: s.session.Queue, series: s.session.Identity,
		dirs:  slices.Compact(append(slices.Clone(s.state.Dirs), s.settings.Dir)),
		first: s.state.Upload.First, last: s.state.lastSealed(),
	}
}

// collectTransfer saves how far the transfer has come, which lets retention have
// those files, and takes its outcome if it has ended.
func (s *sink) collectTransfer(now time.Time) error {
	t := s.uploads.running
	if t == nil {
		return nil
	}
	ended := t.ended() // before reading its progress, so that none is missed
	if through := t.through.Load(); through > s.state.Upload.Through {
		before := s.state.Upload.Through
		s.state.Upload.Through, s.sweeps.stale = through, true
		if err := s.save(); err != nil {
			s.state.Upload.Through = before
			return err
		}
	}
	if !ended {
		return nil
	}
	s.uploads.stop()
	if errors.Is(t.err, sinks.ErrUnrecognised) {
		return t.err
	}
	s.noteOutcome(t.err, now)
	return nil
}

func (s *sink) noteOutcome(failure error, now time.Time) {
	u := &s.uploads
	defer s.publishWarning()
	if failure == nil {
		if u.failure != nil {
			s.session.Logger.Info("uploads work again", "to", u.target)
		}
		*u = uploads{target: u.target}
		return
	}
	u.failure, u.wait = failure, min(max(firstUploadWait, 2*u.wait), maxUploadWait)
	u.retryAt = now.Add(u.wait)
	if now.Sub(u.logged).Abs() >= uploadLogGap {
		u.logged = now
		s.session.Logger.Warn("uploads are failing; archiving goes on, and the files are kept until they are uploaded",
			"waiting", s.unsent(), "cause", failure)
	}
}

func (s *sink) uploadProblem() error {
	if s.uploads.failure == nil {
		return nil
	}
	return s.describeUnsent(s.uploads.failure)
}

func (s *sink) describeUnsent(cause error) error {
	return fmt.Errorf("sealed files not yet uploaded: %d: %w", s.unsent(), cause)
}
