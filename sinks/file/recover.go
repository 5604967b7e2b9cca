package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"mqbridge/internal/archive"
	"mqbridge/sinks"
)

const cloneHint = "the data folder may have been restored or cloned"

// Open compares the folder with the saved state, and finishes what a crash cut
// short. It changes no file until it has accounted for all that it finds.
func (s *sink) Open(ctx context.Context, session sinks.Session) (sinks.Receipt, error) {
	if err := errors.Join(ctx.Err(), s.Close()); err != nil {
		return sinks.Receipt{}, err
	}
	if !archive.ValidSeries(session.Identity) {
		return sinks.Receipt{}, fmt.Errorf("identity %q is not 1 to 64 lower-case letters and digits", session.Identity)
	}
	saved, err := decodeState(session.State)
	if err != nil {
		return sinks.Receipt{}, err
	}
	s.session, s.state, s.sweeps = session, saved, sweeps{stale: true}
	if saved.Sending != nil && (!s.settings.uploads() || saved.Upload.Target != s.uploads.target) {
		return sinks.Receipt{}, unrecognised("upload changed while a batch was in doubt; go back to %s until it is settled", saved.Upload.Target)
	}
	if err := s.adoptUploadTarget(); err != nil {
		return sinks.Receipt{}, err
	}

	if err := s.checkNoLaterFiles(s.settings.Dir); err != nil {
		return sinks.Receipt{}, err
	}
	if session.Replicated || saved.Open.fenced() || len(saved.Stranded) > 0 {
		if err := s.takeOver(); err != nil {
			return sinks.Receipt{}, err
		}
	}
	if s.direct() || saved.Sending != nil {
		return s.openBucket(ctx)
	}
	return s.resume()
}

// resume goes on with the open file, if there is one and no other machine can write to it.
func (s *sink) resume() (sinks.Receipt, error) {
	if s.state.Open == nil || s.session.Replicated {
		// A folder that cannot be made shows now, and not at the first message.
		return sinks.Receipt{}, s.fs.MkdirAll(s.settings.Dir)
	}
	switch err := s.findFile(); {
	case errors.Is(err, fs.ErrNotExist):
		return sinks.Receipt{}, s.accountForMissingFile()
	case err != nil:
		return sinks.Receipt{}, err
	}
	return s.resumeFile()
}

func (s *sink) checkNoLaterFiles(dir string) error {
	var later string
	err := archive.Walk(archive.Dir(s.fs, dir), archive.QueueFolder(s.session.Queue), func(f archive.File) {
		if f.Series == s.session.Identity && f.Sequence > s.state.Sequence {
			later = f.Path
		}
	})
	if later != "" {
		return unrecognised("%s holds %s, but this sink got only to file %d; %s", dir, later, s.state.Sequence, cloneHint)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return s.checkMark(dir, s.state.Sequence)
}

// findFile acquires the open file. If the settings name another folder than it
// was started in, that one comes first, as the archive may have moved there.
func (s *sink) findFile() error {
	p := s.state.Open
	startedIn := p.Dir
	p.Dir = s.settings.Dir
	err := s.acquire(s.fs.Open)
	if startedIn == p.Dir || !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	marked, err := s.readMark(p.Dir)
	if err != nil {
		return err
	}
	if marked == s.state.Sequence {
		return fs.ErrNotExist // it was sealed, and then the archive moved
	}
	p.Dir = startedIn
	if err := s.checkNoLaterFiles(p.Dir); err != nil {
		return err
	}
	return s.acquire(s.fs.Open)
}

func (s *sink) resumeFile() (sinks.Receipt, error) {
	p := s.state.Open
	writer, err := archive.Resume(s.file, s.id(), p.Bytes, p.SHA256)
	if err != nil {
		return sinks.Receipt{}, s.explain(err)
	}
	s.writer = writer
	if p.Sealing {
		return sinks.Receipt{}, s.seal()
	}
	if err := s.checkMark(p.Dir, s.state.Sequence-1); err != nil {
		return sinks.Receipt{}, err
	}

	var doubt sinks.Batch
	if s.session.InDoubt != nil {
		doubt = *s.session.InDoubt
	}
	held, err := writer.Recover(doubt.Token)
	switch {
	case err != nil:
		return sinks.Receipt{}, s.explain(err)
	case held:
		return s.receipt(len(doubt.Records)), nil
	case p.Bytes > 0:
		return sinks.Receipt{}, nil
	}
	// The name of an empty file may never have been synced, so start afresh.
	if err := s.fs.Remove(p.openName()); err != nil {
		return sinks.Receipt{}, err
	}
	s.state.Sequence--
	return sinks.Receipt{}, s.forgetFile()
}

// accountForMissingFile accepts that the open file is gone if it was sealed with
// just what is settled, or was never created.
func (s *sink) accountForMissingFile() error {
	p := s.state.Open
	err := s.checkSealed(p)
	if err == nil {
		return s.forgetFile()
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	marked, err := s.readMark(p.Dir)
	switch {
	case err != nil:
		return err
	case marked == s.state.Sequence && p.Sealing:
		// A collector has taken it.
	case marked == s.state.Sequence:
		return unrecognised("%s was sealed without this sink's knowledge, and is gone; %s", p.openName(), cloneHint)
	case p.Bytes == 0:
		s.state.Sequence--
	default:
		return unrecognised("%s is missing, with the messages in its %d bytes; put it back if it was moved", p.openName(), p.Bytes)
	}
	return s.forgetFile()
}

// checkSealed returns nil if the file is there, sealed at the saved position.
func (s *sink) checkSealed(p *position) error {
	folder := archive.Dir(s.fs, p.Dir)
	f, err := archive.FindSealed(folder, p.Path+archive.OpenSuffix)
	if err != nil {
		return err
	}
	seal, err := archive.ReadSeal(folder, f)
	if errors.Is(err, archive.ErrDamaged) {
		return unrecognised("in %s: %w", p.Dir, err)
	}
	if err == nil && (seal.Bytes != p.Bytes || seal.SHA256 != p.SHA256) {
		return unrecognised("%s is sealed with other batches than this sink wrote; %s", filepath.Join(p.Dir, f.Path), cloneHint)
	}
	return err
}

// explain makes a halt of an error about the open file that no retry can mend.
func (s *sink) explain(err error) error {
	switch name := s.state.Open.openName(); {
	case errors.Is(err, archive.ErrForeign):
		return unrecognised("%s: %w; %s", name, err, cloneHint)
	case errors.Is(err, archive.ErrDamaged):
		return unrecognised("%s: %w", name, err)
	}
	return err
}
