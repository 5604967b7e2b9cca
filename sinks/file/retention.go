package file

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"time"

	"mqbridge/internal/archive"
)

const (
	// minSweepGap keeps a busy sink from listing a large archive after every file.
	minSweepGap = 10 * time.Second
	// maxSweepGap bounds the effect of a clock that is set, and of a failure.
	maxSweepGap = 10 * time.Minute
)

// sweeps is when retention ran, and when it must again.
type sweeps struct {
	last, next time.Time
	// stale says that a file has been sealed or uploaded since.
	stale   bool
	failure error
}

func (s *sink) sweepIfDue(now time.Time) (next time.Time) {
	if s.settings.Retention == (Retention{}) {
		return time.Time{}
	}
	w := &s.sweeps
	if w.stale {
		w.next = w.last.Add(minSweepGap)
	}
	if !now.Before(w.next) || now.Before(w.last) {
		s.sweep(now)
	}
	return w.next
}

// sweep applies retention. A failure is no reason to stop archiving.
func (s *sink) sweep(now time.Time) {
	if s.settings.Retention == (Retention{}) {
		return
	}
	next, err := s.removeExpired(now)
	if err != nil {
		err = fmt.Errorf("retention cannot remove old files: %w", err)
		s.session.Logger.Warn("old archive files are kept for now", "cause", err)
	}
	s.sweeps = sweeps{last: now, next: sooner(next, now.Add(maxSweepGap)), failure: err}
	s.publishWarning()
}

// removeExpired removes files from the start of the series, so that the rest has
// no gap. It returns when the oldest that is left will expire, if it knows.
func (s *sink) removeExpired(now time.Time) (next time.Time, err error) {
	limits, dir := s.settings.Retention, s.settings.Dir
	files, err := sealedFiles(s.fs, dir, s.session.Queue, s.session.Identity)
	if err != nil {
		return time.Time{}, err
	}
	var total Size
	for _, f := range files {
		total += Size(f.Size)
	}
	removable, count := s.state.lastSealed()-s.unsent(), 0
	for ; count < len(files) && files[count].Sequence <= removable; count++ {
		if limits.MaxSize == 0 || total <= limits.MaxSize {
			expiry, err := s.expiry(files[count])
			if err != nil {
				return time.Time{}, err
			}
			if expiry.IsZero() || now.Before(expiry) {
				next = expiry
				break
			}
		}
		total -= Size(files[count].Size)
	}
	if count == 0 {
		return next, nil
	}
	return next, s.remove(files[:count], now)
}

// expiry returns when a file becomes too old, or zero for never.
func (s *sink) expiry(f archive.File) (time.Time, error) {
	age := time.Duration(s.settings.Retention.MaxAge)
	if age == 0 {
		return time.Time{}, nil
	}
	seal, err := archive.ReadSeal(archive.Dir(s.fs, s.settings.Dir), f)
	if errors.Is(err, archive.ErrDamaged) {
		// It must not hold up all later files for ever, and it ended within its day.
		if day, ok := f.Day(); ok {
			return day.AddDate(0, 0, 1).Add(age), nil
		}
	}
	return seal.LastWritten.Add(age), err
}

func (s *sink) remove(files []archive.File, now time.Time) error {
	dir, last := s.settings.Dir, files[len(files)-1]
	// The mark comes first, so that these files never seem to be missing.
	if err := s.advanceMark(archive.StartMark, dir, last.Sequence+1); err != nil {
		return err
	}
	for _, f := range files {
		if err := s.fs.Remove(filepath.Join(dir, f.Path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		// Another sink may be about to start a file in today's folder.
		if day, ok := f.Day(); ok && day.AddDate(0, 0, 1).Before(now) {
			_ = s.fs.Remove(filepath.Join(dir, path.Dir(f.Path))) // fails unless it is empty
		}
	}
	s.session.Logger.Info("removed archive files past retention", "files", len(files), "through", last.String())
	return nil
}
