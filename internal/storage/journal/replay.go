package journal

import (
	"errors"
	"fmt"
	"path/filepath"
)

// Replay implements Log. It changes no file until it has read the whole log and
// found no damage.
func (j *Journal) Replay(apply func(at Position, record []byte) error) error {
	j.layout.Lock()
	defer j.layout.Unlock()
	j.mu.Lock()
	err := j.usableLocked()
	j.mu.Unlock()
	if !errors.Is(err, errNotReplayed) {
		if err == nil {
			err = errors.New("the journal has been replayed already")
		}
		return err
	}

	start := position(j.manifest.oldest, firstFrame)
	s := &survey{scanner: newScanner(&j.folder), manifest: j.manifest.manifest, end: start, confirmed: start}
	defer s.close()
	if err := s.run(apply); err != nil {
		return err
	}
	if err := j.resume(s); err != nil {
		return j.fail(err)
	}
	return nil
}

// survey reads a journal and learns where its log ends. It writes nothing.
type survey struct {
	*scanner
	manifest manifest
	// skippable is a Rehearsal's, and nil in a recovery.
	skippable func(first byte) bool

	end       Position  // where the intact frames stop
	confirmed Position  // how far they say the log was synced
	epoch     uint32    // of the last of them
	tornBytes int64     // what an interrupted write left from end on
	leftovers []Segment // files that a crash left outside the manifest
}

func (s *survey) run(apply func(Position, []byte) error) error {
	if err := s.checkFiles(); err != nil {
		return err
	}
	if s.manifest.last == 0 {
		return nil // new
	}
	if err := s.replayAll(apply); err != nil {
		return err
	}
	if s.end < s.manifest.durable {
		return s.lostFrame()
	}
	if err := s.checkTail(); err != nil {
		return err
	}
	return s.checkSpares()
}

// checkFiles compares the folder with the manifest.
func (s *survey) checkFiles() error {
	entries, err := s.fs.List(s.dir)
	if err != nil {
		return err
	}
	next := s.manifest.oldest
	for _, e := range entries {
		n, ok := parseSegmentName(e.Name)
		switch {
		case !ok:
		case n < s.manifest.oldest || n > s.manifest.last:
			s.leftovers = append(s.leftovers, n)
			if n > s.manifest.last && e.Size == s.segmentBytes {
				if err := s.checkNeverUsed(n); err != nil {
					return err
				}
			}
		case e.Size != s.segmentBytes:
			return damaged(s.path(n), min(e.Size, s.segmentBytes), fmt.Sprintf("the file has %d bytes, not %d", e.Size, s.segmentBytes))
		case n == next:
			next++
		}
	}
	if next <= s.manifest.last {
		return damaged(s.path(next), 0, "the file is missing")
	}
	return nil
}

// checkNeverUsed makes sure that a file beyond the manifest's last is safe to remove.
func (s *survey) checkNeverUsed(n Segment) error {
	if err := s.open(n); err != nil {
		return err
	}
	f, err := s.frameAt(firstFrame)
	if f.intact {
		return s.staleManifest(n)
	}
	return err
}

// replayAll applies records, and moves end, for as long as the frames are intact.
func (s *survey) replayAll(apply func(Position, []byte) error) error {
	for sealed := true; sealed; {
		if s.end.Segment() > s.manifest.last {
			return s.staleManifest(s.manifest.last)
		}
		var err error
		if sealed, err = s.replaySegment(apply); err != nil {
			return err
		}
	}
	return nil
}

// replaySegment applies the records of the segment at end, and moves end past them.
func (s *survey) replaySegment(apply func(Position, []byte) error) (sealed bool, err error) {
	n := s.end.Segment()
	if err := s.openChecked(n); err != nil {
		return false, err
	}
	for {
		skipped, err := s.skip()
		if err != nil {
			return false, err
		}
		if skipped {
			continue
		}
		f, err := s.frameAt(s.end.offset())
		if err != nil || !f.intact || f.epoch < s.epoch {
			return false, err
		}
		if f.epoch > s.manifest.epoch {
			return false, s.staleManifest(n)
		}
		s.epoch, s.confirmed = f.epoch, position(n, f.synced)
		if f.kind == kindSeal {
			s.end = position(n+1, firstFrame)
			return true, nil
		}
		if f.kind == kindRecord {
			if err := apply(s.end, f.payload); err != nil {
				return false, err
			}
		}
		s.end += Position(f.size())
	}
}

// checkTail searches the rest of the head for frames, since sectors reach the
// disk in any order. One that says the log was synced beyond end proves damage.
// Any others are what an interrupted write left.
func (s *survey) checkTail() error {
	cut := s.end.offset()
	for offset := cut; ; {
		var err error
		if offset, err = s.seekStamp(offset, s.epoch, s.manifest.epoch); err != nil || offset == s.segmentBytes {
			return err
		}
		f, err := s.frameAt(offset)
		if err != nil {
			return err
		}
		if f.intact && f.synced > cut {
			return s.lostFrame()
		}
		if f.plausible {
			s.tornBytes = max(s.tornBytes, offset+f.size()-cut)
		}
		if f.intact {
			offset += f.size()
		} else {
			offset++
		}
	}
}

// checkSpares makes sure that the log does not go on after the head. A segment is
// written only once the one before is sealed and synced.
func (s *survey) checkSpares() error {
	for n := s.end.Segment() + 1; n <= s.manifest.last; n++ {
		if err := s.openChecked(n); err != nil {
			return err
		}
		f, err := s.frameAt(firstFrame)
		if err != nil {
			return err
		}
		if f.intact {
			return s.lostFrame()
		}
	}
	return nil
}

func (s *survey) lostFrame() error {
	return damaged(s.path(s.end.Segment()), s.end.offset(), "data that was synced is altered or missing")
}

func (s *survey) staleManifest(newer Segment) error {
	return damaged(filepath.Join(s.dir, manifestName), 0, "the file is older than "+filepath.Base(s.path(newer)))
}
