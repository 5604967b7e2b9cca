package file

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"mqbridge/internal/archive"
	"mqbridge/internal/storage/vfs"
)

// startFile creates the next file of the series.
func (s *sink) startFile(now time.Time) error {
	dir := s.settings.Dir
	if err := s.checkMark(dir, s.state.Sequence); err != nil {
		return err
	}
	if err := s.enterFolder(dir); err != nil {
		return err
	}
	if s.session.Replicated {
		return s.startDraft(now)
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

// enterFolder notes where the next file goes. If the series comes from another
// folder, a mark says so, or its earlier files would seem to be missing here.
func (s *sink) enterFolder(dir string) error {
	dirs := s.state.Dirs
	if len(dirs) > 0 && dirs[len(dirs)-1] != dir {
		marked, err := s.readMark(dir)
		if err == nil && marked < s.state.Sequence {
			err = s.advanceMark(archive.StartMark, dir, s.state.Sequence+1)
		}
		if err != nil {
			return err
		}
	}
	if s.unsent() == 0 {
		dirs = nil
	}
	s.state.Dirs = append(slices.DeleteFunc(slices.Clone(dirs), func(d string) bool { return d == dir }), dir)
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
	if s.session.Replicated {
		return s.sealOwnFile()
	}
	p := s.state.Open
	p.Sealing = true
	if err := s.save(); err != nil {
		return err
	}
	if err := s.writer.Seal(); err != nil {
		return s.explain(err)
	}
	// The mark comes first, as a collector may take the file the moment it is renamed.
	if err := s.advanceMark(archive.SealedMark, p.Dir, s.state.Sequence); err != nil {
		return err
	}
	written := s.writer.Summary()
	name := filepath.Join(p.Dir, written.Span().SealedPath(p.Path))
	err := s.checkSealed(p)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = s.fs.RenameNoReplace(p.openName(), name)
	case err == nil:
		// A rename made of a link and an unlink was cut between the two.
		err = s.fs.Remove(p.openName())
	}
	if err != nil {
		return err
	}
	s.session.Logger.Debug("sealed an archive file", "file", name, "records", written.Count)
	s.sweeps.stale = true
	return s.forgetFile()
}

// forgetFile saves that no file is open, once its renaming or removal is durable.
func (s *sink) forgetFile() error {
	if err := s.fs.SyncDir(s.state.Open.folder()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	s.state.Open = nil
	return errors.Join(s.closeFile(), s.save())
}

func (s *sink) queueFolder(dir string) string {
	return filepath.Join(dir, archive.QueueFolder(s.session.Queue))
}

// readMark returns how far the series is marked as sealed in dir, or 0.
func (s *sink) readMark(dir string) (uint64, error) {
	return s.findMark(archive.SealedMark, dir)
}

func (s *sink) findMark(kind archive.Mark, dir string) (uint64, error) {
	return kind.Find(archive.Dir(s.fs, dir), archive.QueueFolder(s.session.Queue), s.session.Identity)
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

func (s *sink) advanceMark(kind archive.Mark, dir string, to uint64) error {
	marked, err := s.findMark(kind, dir)
	if err != nil {
		return err
	}
	name := func(sequence uint64) string {
		return filepath.Join(s.queueFolder(dir), kind.Name(archive.ID{Series: s.session.Identity, Sequence: sequence}))
	}
	switch {
	case marked == 0:
		err = s.createEmpty(name(to))
	case marked < to:
		err = s.fs.Rename(name(marked), name(to))
	}
	if err != nil {
		return err
	}
	return s.fs.SyncDir(s.queueFolder(dir))
}

func (s *sink) createEmpty(name string) error {
	if err := s.fs.MkdirAll(filepath.Dir(name)); err != nil {
		return err
	}
	file, err := s.fs.Create(name)
	if err != nil {
		return err
	}
	return file.Close()
}

// sealedFiles returns the sealed files of a series in an archive folder, in sequence.
func sealedFiles(fsys vfs.FS, dir, queue, series string) ([]archive.File, error) {
	var files []archive.File
	err := archive.Walk(archive.Dir(fsys, dir), archive.QueueFolder(queue), func(f archive.File) {
		if f.Sealed && f.Series == series {
			files = append(files, f)
		}
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	slices.SortFunc(files, func(a, b archive.File) int { return cmp.Compare(a.Sequence, b.Sequence) })
	return files, nil
}
