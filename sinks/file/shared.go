package file

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mqbridge/internal/archive"
)

// In a shared folder a deposed leader may make any call that it was about to. No lock
// can stop it, as it is alive and holds the lock. These rules make each call harmless:
//
//   - A file is written only by the session that created it, and never below its settled
//     length. A later session copies that much to a file of its own, and seals the copy.
//   - A file is created under a hidden name that is never used again. It gets a name that
//     readers see only after the journal has named it, which a deposed leader cannot bring about.
//   - The journal names one copy of each file as ready, and publishing is renaming that
//     copy. Whoever does so first takes the name away from the other.
//   - Only the names of a file that has been published are removed, and none is used again.
//   - Of several marks the highest counts, and none passes what the journal has decided.

const draftSuffix = ".draft"

// draftName returns a new hidden name within the archive. It is not in a day's
// folder, so that one listing finds all that are left over.
func (s *sink) draftName(id archive.ID) string {
	return path.Join(archive.QueueFolder(s.session.Queue), fmt.Sprintf(".%s.%s%s", id, strings.ToLower(rand.Text()[:16]), draftSuffix))
}

// startDraft creates the next file. The journal hears of it with its first batch.
func (s *sink) startDraft(now time.Time) (err error) {
	if s.state.Open == nil { // Otherwise it takes the place of an empty file.
		s.state.Sequence++
		s.state.Open = &position{Dir: s.settings.Dir, Path: s.id().Path(s.session.Queue, now)}
	}
	p := s.state.Open
	p.Draft = s.draftName(s.id())
	if err := s.fs.MkdirAll(s.queueFolder(p.Dir)); err != nil {
		return err
	}
	if s.file, err = s.fs.Create(filepath.Join(p.Dir, p.Draft)); err != nil {
		return err
	}
	s.writer, s.drafting = archive.NewWriter(s.file, s.id()), true
	return errors.Join(s.fs.SyncDir(s.queueFolder(p.Dir)), s.fs.SyncDir(p.Dir))
}

func (s *sink) currentName() string {
	if s.drafting {
		return filepath.Join(s.state.Open.Dir, s.state.Open.Draft)
	}
	return s.state.Open.openName()
}

// reveal lets readers see a file whose first batch has been settled.
func (s *sink) reveal() error {
	if !s.drafting {
		return nil
	}
	p := s.state.Open
	if err := s.move(p, s.currentName(), p.openName()); err != nil {
		return err
	}
	s.drafting = false
	return nil
}

// move renames durably into a file's folder. It is a plain rename, since on NFS one
// that refuses to replace is a link and an unlink, and two leaders could each link.
func (s *sink) move(p *position, from, to string) error {
	if err := s.fs.MkdirAll(p.folder()); err != nil {
		return err
	}
	if err := s.fs.Rename(from, to); err != nil {
		return err
	}
	return s.syncFolders(p)
}

func (s *sink) syncFolders(p *position) error {
	// A collector may have removed the day's folder.
	if err := s.fs.SyncDir(p.folder()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return s.fs.SyncDir(s.queueFolder(p.Dir))
}

// sealOwnFile publishes the file that this session has been writing.
func (s *sink) sealOwnFile() error {
	if err := s.reveal(); err != nil {
		return err
	}
	if err := s.writer.Seal(); err != nil {
		return s.explain(err)
	}
	p := s.state.Open
	p.Ready, p.Final = p.Path+archive.OpenSuffix, s.writer.Summary().Span().SealedPath(p.Path)
	if err := errors.Join(s.closeFile(), s.save()); err != nil {
		return err
	}
	if err := s.publish(p, s.id()); err != nil {
		return err
	}
	s.state.Open = nil
	return s.save()
}

// publish gives the ready copy its final name, unless another leader has, and removes all other copies.
func (s *sink) publish(p *position, id archive.ID) error {
	// The mark comes first, as a collector may take the file the moment it is renamed.
	if err := s.advanceMark(archive.SealedMark, p.Dir, id.Sequence); err != nil {
		return err
	}
	ready := filepath.Join(p.Dir, p.Ready)
	if err := s.checkSealed(p); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := s.move(p, ready, filepath.Join(p.Dir, p.Final)); err != nil {
		if there, lookErr := s.exists(ready); there || lookErr != nil {
			return errors.Join(err, lookErr)
		}
	}
	s.session.Logger.Debug("sealed an archive file", "file", filepath.Join(p.Dir, p.Final))
	s.sweeps.stale = true
	return s.removeCopies(p, id)
}

// removeCopies removes the drafts first, so that none can be revealed afterwards.
// Those of earlier files go too, which a deposed leader made after they were published.
func (s *sink) removeCopies(p *position, id archive.ID) error {
	entries, err := s.fs.List(s.queueFolder(p.Dir))
	if err != nil {
		return err
	}
	var names []string
	for _, e := range entries {
		var sequence uint64
		if _, err := fmt.Sscanf(e.Name, "."+id.Series+"-%d.", &sequence); err != nil || !strings.HasSuffix(e.Name, draftSuffix) {
			continue
		}
		stranded := slices.ContainsFunc(s.state.Stranded, func(f *strandedFile) bool { return f.Sequence == sequence })
		if sequence == id.Sequence || sequence < id.Sequence && !stranded {
			names = append(names, filepath.Join(s.queueFolder(p.Dir), e.Name))
		}
	}
	for _, name := range append(names, p.openName()) {
		if err := s.fs.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return s.syncFolders(p)
}

func (s *sink) exists(name string) (bool, error) {
	file, err := s.fs.OpenRead(name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, file.Close()
}
