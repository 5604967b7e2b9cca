package journal

import (
	"fmt"
	"path/filepath"
	"strings"

	"mqbridge/internal/storage/vfs"
)

const (
	tornPrefix = "torn-"
	// maxTornFiles keeps a machine that crashes over and over from filling its disk.
	maxTornFiles = 8
)

// resume makes a surveyed log durable as it was read, and ready for appends.
// Each step can be interrupted and done again.
func (j *Journal) resume(s *survey) error {
	j.manifest.epoch++
	if err := j.storeManifest(); err != nil {
		return err
	}
	for _, n := range s.leftovers {
		if err := j.fs.Remove(j.path(n)); err != nil {
			return err
		}
	}
	if err := j.rewrite(s.confirmed, s.end); err != nil {
		return err
	}

	j.mu.Lock()
	j.epoch, j.end, j.durable = j.manifest.epoch, s.end, s.end
	wanted := j.wantedLocked(0)
	j.mu.Unlock()
	if err := j.addSegments(wanted); err != nil {
		return err
	}
	if j.manifest.last == 0 {
		return fmt.Errorf("%w: a new journal in %s needs %d bytes", ErrFull, j.dir, int64(wanted)*j.segmentBytes)
	}
	if s.tornBytes > 0 {
		if err := j.setAside(s.end, s.tornBytes); err != nil {
			return err
		}
	}

	// The marker is the cut: no frame of an earlier epoch can follow it.
	j.mu.Lock()
	j.appendMarkerLocked()
	err := j.syncLocked(j.end)
	j.replayed = err == nil
	j.mu.Unlock()
	if err == nil {
		j.setFull(wanted) // Only now has a remote measured its room from the log's true end.
	}
	return err
}

// rewrite stores a range of the log again. After a kill or a failed sync it may
// be only in the cache, even marked clean, where a sync alone would pass it over.
func (j *Journal) rewrite(from, to Position) error {
	for ; from < to; from = position(from.Segment()+1, firstFrame) {
		end := j.segmentBytes
		if from.Segment() == to.Segment() {
			end = to.offset()
		}
		b, err := j.readRange(from, end-from.offset())
		if err != nil {
			return err
		}
		// Had the cache dropped those pages since the survey, these would be other bytes.
		if !j.seed(from.Segment()).verifyRun(b, from.offset()) {
			return fmt.Errorf("%s changed while it was being recovered: start again", j.path(from.Segment()))
		}
		file, err := j.fs.Open(j.path(from.Segment()))
		if err != nil {
			return err
		}
		if err := writeAndClose(file, b, from.offset()); err != nil {
			return err
		}
	}
	return nil
}

func (j *Journal) readRange(from Position, size int64) ([]byte, error) {
	b := make([]byte, size)
	return b, j.readers.readAt(&j.folder, from.Segment(), b, from.offset())
}

// setAside reports a torn tail and copies it to a file, if the disk has room.
func (j *Journal) setAside(cut Position, size int64) error {
	b, err := j.readRange(cut, size)
	if err != nil {
		return err
	}
	if err := j.pruneTornFiles(); err != nil {
		return err
	}
	saved := filepath.Join(j.dir, fmt.Sprintf("%s%010d", tornPrefix, j.manifest.epoch))
	if err = writeFile(j.fs, saved, b); err == nil {
		err = j.fs.SyncDir(j.dir)
	} else if vfs.IsNoSpace(err) {
		saved, err = "nowhere: the disk is full", nil
	}
	if err != nil {
		return err
	}
	j.logger.Warn("cut an unfinished write from the end of the journal, as is usual after a crash",
		"file", j.path(cut.Segment()), "offset", cut.offset(), "bytes", size, "saved", saved)
	return nil
}

// pruneTornFiles removes the oldest, to leave room for one more.
func (j *Journal) pruneTornFiles() error {
	entries, err := j.fs.List(j.dir)
	if err != nil {
		return err
	}
	var names []string
	for _, e := range entries {
		if strings.HasPrefix(e.Name, tornPrefix) {
			names = append(names, e.Name)
		}
	}
	for ; len(names) >= maxTornFiles; names = names[1:] {
		if err := j.fs.Remove(filepath.Join(j.dir, names[0])); err != nil {
			return err
		}
	}
	return nil
}
