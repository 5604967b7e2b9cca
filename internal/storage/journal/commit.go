package journal

import (
	"slices"
	"time"
)

// confirmDelay is how long synced records may go without a later frame that says
// they were synced. Until there is one, damage to them looks like a torn write.
const confirmDelay = time.Second

// Sync implements Log. A caller that finds no flush running does one, for all
// that has been appended. Those who arrive meanwhile share the next.
func (j *Journal) Sync(through Position) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.replayed {
		return j.usableLocked()
	}
	target := min(through, j.end-1) + 1
	if j.remote != nil && target > max(j.durable, j.syncing) {
		j.group.join()
	}
	return j.syncLocked(target)
}

// syncLocked makes all before target durable. It releases mu while it waits.
func (j *Journal) syncLocked(target Position) error {
	for j.durable < target {
		switch {
		case j.err != nil:
			return j.err
		case !j.flushing:
			j.flushLocked(true)
		case target <= j.syncing:
			j.thisTurn.Wait()
		default:
			j.nextTurn.Wait()
		}
	}
	return nil
}

// flushLocked writes every chunk, and syncs if asked. It releases mu meanwhile.
func (j *Journal) flushLocked(sync bool) {
	if j.remote != nil {
		sync = true // What the remote has taken is durable.
		j.gatherLocked()
		defer j.group.endFlush(j.group.startFlush())
	}
	batch, zeros := j.chunks, j.wantsZerosLocked()
	for _, c := range batch {
		c.taken = true
	}
	j.flushing, j.syncing = true, j.durable
	if sync {
		j.syncing = j.end
	}
	j.thisTurn, j.nextTurn = j.nextTurn, j.thisTurn

	j.mu.Unlock()
	syncs, err := j.write(batch, zeros, sync)
	j.mu.Lock()

	j.flushing = false
	j.syncs += syncs
	if err != nil || j.err != nil {
		// Once a waiter has been told of a failure, no later record may be confirmed.
		_ = j.failLocked(err)
		return
	}
	j.durable = j.syncing
	for _, c := range batch {
		j.retireChunkLocked(c)
	}
	j.chunks = slices.Delete(j.chunks, 0, len(batch))
	if sync {
		j.confirmLaterLocked()
	}
	// Of those who need another flush only one is woken, to lead it.
	j.thisTurn.Broadcast()
	j.nextTurn.Signal()
}

// write stores the chunks, and returns how many syncs it made.
func (j *Journal) write(batch []*chunk, zeros, sync bool) (syncs int64, err error) {
	if j.remote != nil {
		return j.replicate(batch)
	}
	syncs, err = j.writeBatch(batch, zeros)
	if err != nil || !sync {
		return syncs, err
	}
	return syncs + 1, j.writer.file.Sync()
}

func (j *Journal) writeBatch(batch []*chunk, zeros bool) (syncs int64, err error) {
	w := &j.writer
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range batch {
		if w.file != nil && w.segment != c.start.Segment() {
			// Recovery relies on this: only the last segment with frames can be torn.
			if err := w.file.Sync(); err != nil {
				return syncs, err
			}
			syncs++
		}
		if err := j.writeAt(c.start, c.data); err != nil {
			return syncs, err
		}
		w.batchEnd = c.start + Position(len(c.data))
	}
	if zeros && w.ahead <= w.batchEnd {
		return syncs, j.zeroAhead(batch[len(batch)-1])
	}
	return syncs, nil
}

// writeAt puts frames in their segment's file, which it keeps open.
func (j *Journal) writeAt(at Position, frames []byte) (err error) {
	w := &j.writer
	if w.file == nil || w.segment != at.Segment() {
		if err := j.closeWriter(); err != nil {
			return err
		}
		if w.file, err = j.fs.Open(j.path(at.Segment())); err != nil {
			return err
		}
		w.segment, w.zeroed = at.Segment(), 0
	}
	_, err = w.file.WriteAt(frames, at.offset())
	return err
}

func (j *Journal) closeWriter() error {
	file := j.writer.file
	if file == nil {
		return nil
	}
	j.writer.file = nil
	return file.Close()
}

// confirmLaterLocked sets the timer if a record lacks a frame that vouches for it.
func (j *Journal) confirmLaterLocked() {
	if j.confirmTimer != nil || j.closed || j.confirmed >= j.recordEnd {
		return
	}
	j.confirming.Add(1)
	j.confirmTimer = time.AfterFunc(confirmDelay, func() {
		defer j.confirming.Done()
		err := j.confirm() // a failure is kept for the next caller
		j.mu.Lock()
		defer j.mu.Unlock()
		j.confirmTimer = nil
		if err == nil {
			j.confirmLaterLocked()
		}
	})
}

// confirm syncs every record, and then a marker that says so.
func (j *Journal) confirm() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.syncLocked(j.end); err != nil {
		return err
	}
	if j.err != nil || j.confirmed >= j.recordEnd {
		return j.err
	}
	j.appendMarkerLocked()
	j.confirmed = j.durable
	return j.syncLocked(j.end)
}
