package file

import (
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"mqbridge/internal/archive"
	"mqbridge/internal/vfs"
)

// startFile creates the next file of the series.
func (s *sink) startFile(now time.Time) error {
	dir := s.settings.Dir
	if err := s.fs.MkdirAll(dir); err != nil {
		return err
	}
	if err := s.checkRoom(); err != nil {
		return err
	}
	if err := s.checkMark(dir, s.state.Sequence); err != nil {
		return err
	}
	s.state.Sequence++
	p := &position{Dir: dir, Path: s.id().Path(s.session.Queue, now)}
	s.state.Open = p
	if err := s.save(); err != nil {
		return err
	}
	if err := s.fs.MkdirAll(p.folder()); err != nil {
		return err
	}
	if err := s.acquire(s.fs.Create); err != nil {
		if errors.Is(err, fs.ErrExist) {
			return unrecognised("%s already exists; %s", p.openName(), cloneHint)
		}
		return err
	}
	// The parents too: whoever made them may not have lived to sync them.
	for _, folder := range []string{p.folder(), s.queueFolder(dir), dir} {
		if err := s.fs.SyncDir(folder); err != nil {
			return err
		}
	}
	s.writer = archive.NewWriter(s.file, s.id())
	return nil
}

// acquire opens or creates the open file, and locks it.
func (s *sink) acquire(open func(name string) (vfs.File, error)) error {
	name := s.state.Open.openName()
	file, err := open(name)
	if err != nil {
		return err
	}
	s.file = file
	lock, err := s.fs.Lock(name)
	if errors.Is(err, vfs.ErrLocked) {
		return unrecognised("another process is writing %s; %s", name, cloneHint)
	}
	if err != nil {
		return err
	}
	s.lock = lock
	return nil
}

// seal publishes the open file. Open repeats it if any step is cut short.
func (s *sink) seal() error {
	p := s.state.Open
	p.Sealing = true
	if err := s.save(); err != nil {
		return err
	}
	if err := s.writer.Seal(); err != nil {
		return s.explain(err)
	}
	// The mark comes first, as a collector may take the file the moment it is renamed.
	if err := s.advanceMark(p.Dir); err != nil {
		return err
	}
	err := s.fs.RenameNoReplace(p.openName(), p.sealedName())
	if errors.Is(err, fs.ErrExist) {
		// A rename made of a link and an unlink was cut between the two.
		if err = s.checkSealed(); err == nil {
			err = s.fs.Remove(p.openName())
		}
	}
	if err != nil {
		return err
	}
	s.session.Logger.Debug("sealed an archive file", "file", p.sealedName(), "records", s.writer.Summary().Count)
	return s.forgetFile()
}

// forgetFile saves that no file is open, once its renaming or removal is durable.
func (s *sink) forgetFile() error {
	if err := s.fs.SyncDir(s.state.Open.folder()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	s.state.Open = nil
	return errors.Join(s.Close(), s.save())
}

func (s *sink) queueFolder(dir string) string {
	return filepath.Join(dir, archive.QueueFolder(s.session.Queue))
}

// readMark returns how far the series is marked as sealed in dir, or 0.
func (s *sink) readMark(dir string) (uint64, error) {
	entries, err := s.fs.List(s.queueFolder(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	var highest uint64
	for _, e := range entries {
		if id, ok := archive.SealedMark.Parse(e.Name); ok && id.Series == s.session.Identity {
			highest = max(highest, id.Sequence)
		}
	}
	return highest, nil
}

// checkMark refuses a series that has been sealed beyond the given file.
func (s *sink) checkMark(dir string, sequence uint64) error {
	marked, err := s.readMark(dir)
	if marked > sequence {
		return unrecognised("series %s in %s is sealed up to file %d, but this sink got only to %d; %s",
			s.session.Identity, dir, marked, sequence, cloneHint)
	}
	return err
}

func (s *sink) advanceMark(dir string) error {
	marked, err := s.readMark(dir)
	if err != nil {
		return err
	}
	name := func(sequence uint64) string {
		return filepath.Join(s.queueFolder(dir), archive.SealedMark.Name(archive.ID{Series: s.session.Identity, Sequence: sequence}))
	}
	switch {
	case marked == 0:
		var mark vfs.File
		if mark, err = s.fs.Create(name(s.state.Sequence)); err == nil {
			err = mark.Close()
		}
	case marked < s.state.Sequence:
		err = s.fs.Rename(name(marked), name(s.state.Sequence))
	}
	if err != nil {
		return err
	}
	return s.fs.SyncDir(s.queueFolder(dir))
}
