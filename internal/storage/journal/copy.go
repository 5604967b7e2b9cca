package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
)

// ErrDiverged means that a copy holds intact frames other than those it is given.
var ErrDiverged = errors.New("the folder holds other records")

// Copy is a folder that takes another journal's frames, each at its own position.
// It syncs frames only when asked, so its owner keeps a checkpoint: a position up to
// which it has. Once everything after that has been written again, the folder is an
// ordinary journal, whatever a crash did to it. A Copy is for one goroutine.
type Copy struct {
	j         *Journal // for its care of files; it is never replayed
	held      Position
	leftovers []Segment
}

// NewCopy erases the folder's journal, and starts a copy at the given segment.
func (d *Dir) NewCopy(id Identity, first Segment) (*Copy, error) {
	if err := d.erase(); err != nil {
		return nil, err
	}
	if err := createManifest(d.fs, d.path, id, first); err != nil {
		return nil, err
	}
	m, err := openManifest(d.fs, d.path)
	if err != nil {
		return nil, err
	}
	return &Copy{j: d.newJournal(m), held: first.Start()}, nil
}

// OpenCopy reads the whole folder, and changes nothing. It returns ErrDamaged unless
// all is intact up to the checkpoint. 0 stands for the end of a journal that was closed.
func (d *Dir) OpenCopy(checkpoint Position) (*Copy, error) {
	m, err := openManifest(d.fs, d.path)
	if errors.Is(err, fs.ErrNotExist) {
		err = damaged(filepath.Join(d.path, manifestName), 0, "the file is missing")
	}
	if err != nil {
		return nil, err
	}
	c := &Copy{j: d.newJournal(m)}
	if err := c.survey(checkpoint); err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Copy) survey(checkpoint Position) error {
	m := c.j.manifest.manifest
	s := &survey{scanner: newScanner(&c.j.folder), manifest: m, end: m.oldest.Start()}
	defer s.close()
	if checkpoint == 0 {
		checkpoint = m.durable
	} else if checkpoint < s.end {
		return damaged(filepath.Join(s.dir, MarkName), 0, "the file is older than the manifest")
	}
	if err := s.checkFiles(); err != nil {
		return err
	}
	if err := s.replayAll(func(Position, []byte) error { return nil }); err != nil {
		return err
	}
	if s.end < checkpoint {
		return s.lostFrame()
	}
	for n := s.end.Segment() + 1; n <= m.last; n++ {
		if err := s.openChecked(n); err != nil {
			return err
		}
	}
	c.held, c.leftovers = s.end, s.leftovers
	return nil
}

// Identity returns the journal's.
func (c *Copy) Identity() Identity { return Identity{c.j.id, c.j.segmentBytes} }

// Oldest returns the first segment that is kept.
func (c *Copy) Oldest() Segment { return c.j.manifest.oldest }

// Held returns where the intact frames ended when the copy was opened.
func (c *Copy) Held() Position { return c.held }

// Write stores frames, which may be none, that Identity.After has accepted. After a
// lack of space it may be called again. After any other error, close the copy.
func (c *Copy) Write(at Position, frames []byte) error {
	j := c.j
	if at < c.held && len(frames) > 0 {
		size := int64(len(frames))
		if at.Segment() == c.held.Segment() {
			size = min(size, int64(c.held-at))
		}
		old, err := j.readRange(at, size)
		if err != nil {
			return err
		}
		if !bytes.HasPrefix(frames, old) {
			return fmt.Errorf("%w in %s from offset %d", ErrDiverged, j.path(at.Segment()), at.offset())
		}
	}
	// The manifest comes first: recovery refuses frames that it does not allow for.
	r := j.seed(at.Segment()).firstRun(at, frames)
	if err := c.provide(r.end.Segment()); err != nil || len(frames) == 0 {
		return err
	}
	if r.epoch > j.manifest.epoch {
		j.manifest.epoch = r.epoch
		if err := j.storeManifest(); err != nil {
			return err
		}
	}
	return j.writeAt(at, frames)
}

// provide makes sure of the head's file, and of the reserve if the disk has room.
func (c *Copy) provide(head Segment) error {
	j := c.j
	for ; len(c.leftovers) > 0; c.leftovers = c.leftovers[1:] {
		if err := j.fs.Remove(j.path(c.leftovers[0])); err != nil {
			return err
		}
	}
	if err := j.addSegments(head + reserveSegments); err != nil {
		return err
	}
	if j.manifest.last < head {
		return fmt.Errorf("%w: %s has no room for another %d bytes", ErrFull, j.dir, j.segmentBytes)
	}
	return nil
}

// Cramped reports whether the last Write found no room for the reserve that follows the head.
func (c *Copy) Cramped(head Segment) bool { return c.j.manifest.last < head+reserveSegments }

// Sync makes durable what has been written between two positions.
func (c *Copy) Sync(from, to Position) error { return c.j.SyncFiles(from, to) }

// Release gives up segments before the head. The checkpoint must be past them.
func (c *Copy) Release(through, head Segment) error {
	if err := c.j.closeWriter(); err != nil {
		return err
	}
	return c.j.dropSegments(through, head)
}

// Frames returns the next frames, at most MaxRun bytes of them, from a position before Held.
func (c *Copy) Frames(at Position) ([]byte, error) {
	size := c.j.segmentBytes - at.offset()
	if at.Segment() == c.held.Segment() {
		size = int64(c.held - at)
	}
	b, err := c.j.readRange(at, min(size, MaxRun))
	if err != nil {
		return nil, err
	}
	frames := c.j.seed(at.Segment()).firstRun(at, b).frames
	if _, ok := c.Identity().After(at, frames); !ok || len(frames) == 0 {
		return nil, damaged(c.j.path(at.Segment()), at.offset(), "the file changed while it was being read")
	}
	return frames, nil
}

// Cut makes an ordinary journal of a copy that will be given nothing more. It keeps
// all up to Held. What a power cut left beyond a gap would look like damage, and is wiped.
func (c *Copy) Cut(checkpoint Position) error {
	j := c.j
	if err := j.rewrite(checkpoint, c.held); err != nil {
		return err
	}
	zeros := make([]byte, windowBytes)
	for n := c.held.Segment(); n <= j.manifest.last; n++ {
		for at := max(c.held, n.Start()); at.offset() < j.segmentBytes; at += windowBytes {
			if err := j.writeAt(at, zeros[:min(windowBytes, j.segmentBytes-at.offset())]); err != nil {
				return err
			}
		}
	}
	if err := j.SyncFiles(c.held, position(j.manifest.last, j.segmentBytes)); err != nil {
		return err
	}
	j.manifest.durable = c.held
	return j.storeManifest()
}

// Close syncs nothing.
func (c *Copy) Close() error { return c.j.Close() }
