package file

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"mqbridge/internal/archive"
	"mqbridge/internal/storage/vfs"
)

// maxStranded bounds the saved state.
const maxStranded = 100

var errElsewhere = errors.New("the file is not in this machine's folder")

// takeOver seals what earlier sessions have settled, by the rules of shared.go. It
// leaves out any batch in doubt, which is then delivered again.
func (s *sink) takeOver() error {
	defer s.publishWarning()
	for _, f := range slices.Clone(s.state.Stranded) {
		switch err := s.inherit(&f.position, archive.ID{Series: s.session.Identity, Sequence: f.Sequence}); {
		case errors.Is(err, errElsewhere):
			continue
		case err != nil:
			return err
		}
		s.state.Stranded = slices.DeleteFunc(s.state.Stranded, func(other *strandedFile) bool { return other == f })
		if err := s.save(); err != nil {
			return err
		}
		s.session.Logger.Info("sealed an archive file that had been missing", "file", filepath.Join(f.Dir, f.Final))
	}

	p := s.state.Open
	switch {
	case p == nil || !s.session.Replicated && !p.fenced():
		return nil
	case p.Bytes == 0:
		return s.emptyOpenFile()
	}
	err := s.inherit(p, s.id())
	if errors.Is(err, errElsewhere) {
		err = s.strand(p)
	}
	if err != nil {
		return err
	}
	s.state.Open = nil
	return s.save()
}

// inherit publishes the settled part of a file that another session wrote.
func (s *sink) inherit(p *position, id archive.ID) error {
	source, err := s.openSettled(p)
	if errors.Is(err, fs.ErrNotExist) {
		if err := s.checkPublished(p, id); err != nil {
			return err
		}
		return s.removeCopies(p, id)
	} else if err != nil {
		return err
	}
	if p.Ready == "" {
		err = s.copySettled(source, p, id)
	}
	if err := errors.Join(err, source.Close()); err != nil {
		return err
	}
	if err := s.save(); err != nil {
		return err
	}
	return s.publish(p, id)
}

// openSettled tries a file's names in the order in which it has them, so that it is
// found even while it is renamed. It looks in the present dir first, as the archive may have moved.
func (s *sink) openSettled(p *position) (vfs.File, error) {
	names := []string{p.Ready}
	if p.Ready == "" {
		names = []string{p.Draft, p.Path + archive.OpenSuffix}
	}
	for _, dir := range slices.Compact([]string{s.settings.Dir, p.Dir}) {
		for _, name := range names {
			if name == "" {
				continue
			}
			if file, err := s.fs.OpenRead(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
				p.Dir = dir
				return file, err
			}
		}
	}
	return nil, fs.ErrNotExist
}

// checkPublished accounts for a file that has none of its earlier names.
func (s *sink) checkPublished(p *position, id archive.ID) error {
	if err := s.checkSealed(p); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	marked, err := s.readMark(p.Dir)
	if err == nil && (marked != id.Sequence || p.Ready == "" && !p.Sealing) {
		return errElsewhere
	}
	return err // If that is nil, a collector has taken it.
}

// copySettled makes a sealed copy, and notes in p that it is ready.
func (s *sink) copySettled(source vfs.File, p *position, id archive.ID) (err error) {
	draft := s.draftName(id)
	file, err := s.fs.Create(filepath.Join(p.Dir, draft))
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, file.Close()); err != nil {
			_ = s.fs.Remove(filepath.Join(p.Dir, draft)) // Each retry would leave one.
		}
	}()
	if _, err := io.CopyBuffer(io.NewOffsetWriter(file, 0), io.NewSectionReader(source, 0, p.Bytes), make([]byte, 256<<10)); err != nil {
		return err
	}
	writer, err := archive.Resume(file, id, p.Bytes, p.SHA256)
	if errors.Is(err, archive.ErrDamaged) {
		return unrecognised("%s: %w", p.openName(), err)
	} else if err != nil {
		return err
	}
	if err := writer.Seal(); err != nil {
		return err
	}
	p.Ready, p.Final = draft, writer.Summary().Span().SealedPath(p.Path)
	return s.fs.SyncDir(s.queueFolder(p.Dir))
}

// emptyOpenFile deals with a file that one machine began, and settled nothing in, before it
// joined a cluster. Its name will be used again, so it is cut through a handle, and not removed.
func (s *sink) emptyOpenFile() error {
	file, err := s.fs.Open(s.state.Open.openName())
	if errors.Is(err, fs.ErrNotExist) {
		s.state.Open, s.state.Sequence = nil, s.state.Sequence-1
		return s.save()
	} else if err != nil {
		return err
	}
	if err = s.session.Confirm(); err == nil {
		err = errors.Join(file.Truncate(0), file.Sync())
	}
	return errors.Join(err, file.Close())
}

// strand goes on without a file. To halt would bring none of its messages back, and
// would fill the queue just when a machine has been lost.
func (s *sink) strand(p *position) error {
	if len(s.state.Stranded) == maxStranded {
		return unrecognised("%s is missing too; %v", p.openName(), s.strandedProblem())
	}
	f := &strandedFile{s.state.Sequence, *p}
	s.state.Stranded = append(s.state.Stranded, f)
	s.session.Logger.Error("the archive's open file is not on this machine; archiving goes on with the next file", "trouble", f.problem())
	return nil
}

func (s *sink) strandedProblem() error {
	if len(s.state.Stranded) == 0 {
		return nil
	}
	return fmt.Errorf("archive files missing since a failover: %d; the first: %w", len(s.state.Stranded), s.state.Stranded[0].problem())
}

func (f *strandedFile) problem() error {
	return fmt.Errorf("%s is missing, with the messages in its first %d bytes, so dir is probably not shared; "+
		"move the contents of %s, hidden files too, here from the machine that led before, and then pause and resume the sink",
		f.openName(), f.Bytes, filepath.Dir(f.folder()))
}
