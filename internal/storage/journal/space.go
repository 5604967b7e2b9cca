package journal

import (
	"fmt"

	"mqbridge/internal/storage/vfs"
)

// The segments after the head are spares: allocated, numbered and in the
// manifest, so that moving on to one needs no space and changes no name.
const (
	// reserveSegments is how many spares only Essential appends may use.
	reserveSegments = 3
	// maxSpares is where Release stops recycling files and removes them.
	maxSpares = reserveSegments + 3
	// headroomSegments is the space that a backlog leaves free on the disk. An
	// archive there must write a segment's messages before the segment can be released.
	headroomSegments = 3
	// smallJournalSegments is the size up to which a journal takes the headroom too.
	smallJournalSegments = maxSpares + 2
)

// leavesHeadroom reports whether the journal may have so many files, if that takes more bytes from the disk.
func (j *Journal) leavesHeadroom(files Segment, more int64) bool {
	if files <= smallJournalSegments {
		return true
	}
	free, err := j.fs.FreeSpace(j.dir)
	return err != nil || free-more >= headroomSegments*j.segmentBytes
}

// segmentRoom is the size of the largest record that an empty segment holds.
func (j *Journal) segmentRoom() int64 { return j.segmentBytes - firstFrame - recordOverhead }

// landingLocked returns the segment in which size more bytes would end.
func (j *Journal) landingLocked(size int64) Segment {
	head := j.end.Segment()
	if j.end.offset()+recordOverhead+size <= j.segmentBytes {
		return head
	}
	return head + 1 + Segment((size-1)/j.segmentRoom())
}

func (j *Journal) fitsLocked(class Class, size int64) bool {
	if class == Essential {
		return j.landingLocked(size) <= j.reachLocked()
	}
	return !j.full && j.landingLocked(size)+reserveSegments <= j.reachLocked()
}

// reachLocked returns the last segment that may be appended to.
func (j *Journal) reachLocked() Segment { return min(j.last, max(j.ceiling, j.end.Segment())) }

// wantedLocked returns the last segment that should exist. It looks half a
// segment ahead, so that one caller adds a file while the others carry on.
func (j *Journal) wantedLocked(size int64) Segment {
	return j.landingLocked(max(size, j.segmentBytes/2)) + reserveSegments
}

// Admit implements Log.
func (j *Journal) Admit(class Class, size int) error {
	j.mu.Lock()
	for j.usableLocked() == nil && j.buffered >= flushBytes {
		if j.flushing {
			j.thisTurn.Wait()
		} else {
			j.flushLocked(false)
		}
	}
	err := j.usableLocked()
	ample := !j.full && j.wantedLocked(int64(size)) <= j.reachLocked()
	fits := j.fitsLocked(class, int64(size))
	j.mu.Unlock()

	switch {
	case err != nil || ample:
		return err
	case !fits:
		j.layout.Lock()
	case !j.layout.TryLock():
		return nil
	}
	defer j.layout.Unlock()
	if err := j.grow(int64(size)); err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.full && !j.fitsLocked(class, int64(size)) {
		return ErrFull
	}
	return nil
}

// grow adds the spares wanted for size more bytes, or as many as the disk takes.
// The caller holds layout.
func (j *Journal) grow(size int64) error {
	j.mu.Lock()
	wanted, err := j.wantedLocked(size), j.usableLocked()
	j.mu.Unlock()
	if err != nil {
		return err
	}
	if err := j.addSegments(wanted); err != nil {
		return j.fail(err)
	}
	j.setFull(wanted)
	return nil
}

// addSegments creates files up to wanted. Running out of space is not an error.
func (j *Journal) addSegments(wanted Segment) error {
	last := j.manifest.last
	for ; last < wanted && j.leavesHeadroom(last+2-j.manifest.oldest, j.segmentBytes); last++ {
		if err := j.create(last + 1); vfs.IsNoSpace(err) {
			break
		} else if err != nil {
			return err
		}
	}
	return j.publish(last)
}

// publish puts the prepared files up to last into use.
func (j *Journal) publish(last Segment) error {
	if last == j.manifest.last {
		return nil
	}
	if err := j.fs.SyncDir(j.dir); err != nil {
		return err
	}
	j.manifest.last = last
	return j.storeManifest()
}

// storeManifest makes the manifest durable, and only then lets appends rely on it.
func (j *Journal) storeManifest() error {
	m := j.manifest
	j.mu.Lock()
	m.durable = max(m.durable, j.durable)
	j.mu.Unlock()
	if err := m.store(); err != nil {
		return err
	}
	j.mu.Lock()
	j.oldest, j.last = m.oldest, m.last
	j.mu.Unlock()
	return nil
}

// setFull notes whether the segments up to wanted are lacking.
func (j *Journal) setFull(wanted Segment) {
	j.mu.Lock()
	was, full, diskHasRoom := j.full, j.reachLocked() < wanted, j.last >= wanted
	j.full = full
	j.mu.Unlock()
	switch {
	case full && !was && diskHasRoom:
		j.logger.Warn("the journal's stream is near its byte limit, or its account's: new data is refused until space is freed")
	case full && !was:
		j.logger.Warn("the journal's disk is full: new data is refused until space is freed", "dir", j.dir)
	case was && !full:
		j.logger.Info("the journal's disk has space again", "dir", j.dir)
	}
}

// Release implements Log.
func (j *Journal) Release(through Segment) error {
	j.layout.Lock()
	defer j.layout.Unlock()

	j.mu.Lock()
	head, err := j.end.Segment(), j.usableLocked()
	if err == nil && through >= head {
		err = fmt.Errorf("journal segment %d cannot be released while the head is %d", through, head)
	}
	if err == nil {
		// The writer must have left these files, and the log must go on beyond them.
		err = j.syncLocked(position(through+1, firstFrame))
	}
	j.mu.Unlock()
	if err != nil || through < j.manifest.oldest {
		return err
	}
	if j.remote != nil {
		if err := j.remote.Release(through); err != nil {
			return j.fail(err)
		}
	}
	if err := j.dropSegments(through, head); err != nil {
		return j.fail(err)
	}
	return j.grow(0)
}

// dropSegments disowns the files in the manifest first. After a crash, recovery
// removes any that are left.
func (j *Journal) dropSegments(through, head Segment) error {
	from, last := j.manifest.oldest, j.manifest.last
	j.manifest.oldest = through + 1
	if err := j.storeManifest(); err != nil {
		return err
	}
	for n := from; n <= through; n++ {
		j.readers.forget(n)
		j.setRecycled(n, false)
		if last >= head+maxSpares || last >= head+reserveSegments && !j.leavesHeadroom(last+1-n, 0) {
			if err := j.fs.Remove(j.path(n)); err != nil {
				return err
			}
		} else if err := j.recycle(n, last+1); err == nil {
			last++
			j.setRecycled(last, true)
		} else if !vfs.IsNoSpace(err) {
			return err
		}
	}
	return j.publish(last)
}
