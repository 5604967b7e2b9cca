package mqcore

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// Space is reclaimed from the oldest end of the log. What is still live there is
// first copied to the head, in this order:
//
//  1. The contents, of entries and of open units of work alike.
//  2. The persistent entries that point at them, restated under their own places.
//  3. The keys.
//
// Then the log is synced, and only then are the segments released. A crash at any
// step leaves the old segments, and a replay that meets an entry twice keeps one.

const (
	reclaimInterval = time.Second
	// toleratedGarbage, in segments, is never worth copying anything for.
	toleratedGarbage = 4
	// restateBatch bounds the entries handled in one hold of the lock.
	restateBatch = 4096
)

func (m *Manager) wantSpace() {
	select {
	case m.spaceWanted <- struct{}{}:
	default:
	}
}

func (m *Manager) reclaimLoop() {
	ticker := time.NewTicker(reclaimInterval)
	defer ticker.Stop()
	for {
		select {
		case <-m.done:
			return
		case <-ticker.C:
		case <-m.spaceWanted:
		}
		m.reclaim()
	}
}

// reclaim releases all that is worth releasing. An error is a full disk, which
// the next round tries again, or has stopped the manager.
func (m *Manager) reclaim() {
	// Commits use the reserve without asking. Asking here refills it while no put
	// does, and notices when a full disk has room again.
	_ = m.Ready()

	m.mu.Lock()
	defer m.mu.Unlock()
	defer m.disk.endRound()
	m.measureDisk()
	// What is copied forward waits for another round, so each round ends.
	use := m.log.Usage()
	lap := reserveIsLow(use) && m.wroteSinceLap
	if lap {
		m.wroteSinceLap = false
	}
	for m.stopped == nil {
		through := m.reclaimable(use.Head, lap)
		if through == 0 || m.reclaimThrough(through) != nil {
			return
		}
		m.disk.wakeWaiters()
	}
}

// On a full disk, commits live off the reserve, and many free nothing: a get of
// an original whose copy stays, or a sink's attempt that fails. Their records are
// garbage, but at the far end of the log. So when the reserve runs low, reclaiming
// makes a lap of the whole log, whatever that costs. The last of the reserve is
// kept for that lap: two segments, since a step copies one segment's contents and
// restates their entries before it releases anything, and several steps in a row
// may each write more than they free.
func reserveIsLow(use journal.Usage) bool { return use.Full && use.SpareBytes < use.SegmentBytes*5/2 }

func reserveIsSpent(use journal.Usage) bool { return use.SpareBytes < 2*use.SegmentBytes }

func (m *Manager) checkReserve() error {
	if use := m.log.Usage(); use.Full && reserveIsSpent(use) {
		m.wantSpace()
		return message.Errorf(message.ReasonQSpaceNotAvailable,
			"%w and its reserve is being won back; try again soon, or give the data folder more space", journal.ErrFull)
	}
	return nil
}

// reclaimable returns the last segment, up to end, to release next, or 0. It
// picks about one segment of live data at most, which the reserve can take.
func (m *Manager) reclaimable(end journal.Segment, lap bool) (through journal.Segment) {
	use, live := m.log.Usage(), m.state.LiveBytes()
	kept := int64(use.Head-use.Oldest) * use.SegmentBytes
	garbage := kept - live
	tolerated := toleratedGarbage * use.SegmentBytes

	pressing := garbage > max(live, tolerated) || use.Full && lap || m.worthCompacting(use)
	var budget int64
	switch {
	case pressing:
		budget = use.SegmentBytes
	case use.Full:
		budget = use.SegmentBytes / 4
	case garbage > tolerated:
		budget = use.SegmentBytes / 16
	}
	for segment := use.Oldest; segment <= end && segment < use.Head; segment++ {
		budget -= m.state.BytesToMove(segment)
		if budget < 0 && (through != 0 || !pressing) {
			break
		}
		through = segment
	}
	return through
}

func (m *Manager) reclaimThrough(through journal.Segment) error {
	if err := m.moveContents(through); err != nil {
		return err
	}
	if err := m.restateEntries(); err != nil {
		return err
	}
	if err := m.restateKeys(through); err != nil {
		return err
	}
	// Every commit carries the last entry number, so one must outlive the release.
	if err := m.writeRecord(&store.Commit{}, true); err != nil {
		return err
	}
	if err := m.awaitDurable(); err != nil {
		return err
	}
	readers := m.readers
	m.readers = new(sync.WaitGroup)
	var err error
	m.unlocked(func() {
		readers.Wait()
		err = m.log.Release(through)
	})
	if err != nil {
		return m.logError(err)
	}
	return nil
}

func (m *Manager) holdsContent(through journal.Segment) bool {
	_, holds := m.state.MissingSegment(through + 1)
	return holds
}

func (m *Manager) moveContents(through journal.Segment) error {
	for next := store.ContentID(1); next != 0 && m.holdsContent(through); {
		var pieces []store.Piece
		pieces, next = m.state.Contents.PiecesThrough(through, next)
		records := make([][]byte, len(pieces))
		err := m.reading(func() (err error) {
			for i := 0; i < len(pieces) && err == nil; i++ {
				records[i], err = m.log.Read(pieces[i].At, pieces[i].Size)
			}
			return err
		})
		if err != nil {
			return err
		}
		for i, piece := range pieces {
			if err := m.movePiece(piece, records[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *Manager) movePiece(piece store.Piece, record []byte) error {
	if !m.state.Contents.Holds(piece) {
		return nil
	}
	extent, err := m.appendPiece(journal.Essential, true, record)
	if err == nil && m.state.Contents.Holds(piece) {
		m.state.Contents.Move(piece, extent.At)
	}
	return err
}

func (m *Manager) restateEntries() error {
	if !m.state.Contents.AnyMoved() {
		return nil
	}
	type moved struct {
		queue   *store.Queue
		place   store.Place
		content store.ContentID
	}
	var entries []moved
	for _, q := range slices.Collect(m.state.Queues()) {
		for next := store.Place(0); next != store.End; m.unlocked(func() {}) {
			next = q.Scan(next, restateBatch, func(e *store.Entry) {
				if e.Persistent && m.state.Contents.Moved(e.Content) {
					entries = append(entries, moved{q, e.Place, e.Content})
				}
			})
		}
	}
	// Entries that share a content must be neighbours to share it after a restart.
	slices.SortStableFunc(entries, func(a, b moved) int { return cmp.Compare(a.content, b.content) })
	for batch := range slices.Chunk(entries, restateBatch) {
		var commit store.Commit
		for _, entry := range batch {
			if e := entry.queue.Entry(entry.place); e != nil {
				commit.Adds = append(commit.Adds, store.Add{Queue: entry.queue.ID, Entry: *e})
			}
		}
		if err := m.writeRecord(&commit, false); err != nil {
			return err
		}
		m.unlocked(func() {})
	}
	m.state.Contents.Restated()
	return nil
}

func (m *Manager) restateKeys(through journal.Segment) error {
	return m.writeRecord(&store.Commit{Keys: slices.Collect(m.state.KeysThrough(through))}, false)
}
