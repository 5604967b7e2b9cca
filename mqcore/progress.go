package mqcore

import (
	"encoding/binary"
	"fmt"
	"slices"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/pack"
	"mqbridge/internal/storage/store"
)

// progress is a claim's account of its queue. The claim has settled every entry
// that it has passed, except for those that it still owes.
type progress struct {
	// passed is the last entry number taken, for each lane.
	passed [store.Lanes]uint64
	// owed is what is left of the last batch, in queue order. Each is on the queue.
	// It is never changed in place, so a copy of a progress stays as it was.
	owed []store.Place
	// held is how many of owed, from the first, are in the sink's hands.
	held int
	// heldDurably is set from Hold to Settle.
	heldDurably bool
	backlog     int

	expired, nonPersistent, lostAtStop, overflowed uint64
}

func (p *progress) needs(place store.Place) bool {
	_, owed := slices.BinarySearch(p.owed, place)
	return owed || place.Seq() > p.passed[place.Lane()]
}

func (p *progress) holds(place store.Place) bool {
	_, held := slices.BinarySearch(p.owed[:p.held], place)
	return held
}

// countExpired tells a queue's claims of the expired entries that a commit
// removes, and adds their counts to it. If it cannot be written, call undo.
func countExpired(q *queue, commit *store.Commit) (undo func()) {
	before := make([]progress, len(q.claims))
	for i, c := range q.claims {
		before[i] = c.progress
		c.owed = slices.Clone(c.owed)
		for _, removal := range commit.Removals {
			if !c.needs(removal.Place) {
				continue
			}
			c.backlog--
			c.expired++
			if at, owed := slices.BinarySearch(c.owed, removal.Place); owed {
				c.owed = slices.Delete(c.owed, at, at+1)
			}
		}
		if c.expired != before[i].expired {
			commit.Keys = append(commit.Keys, c.key())
		}
	}
	return func() {
		for i, c := range q.claims {
			c.progress = before[i]
		}
	}
}

// oldestAfter returns the longest-queued entry beyond the given entry numbers, or nil.
func oldestAfter(q *queue, passed *[store.Lanes]uint64) (oldest *store.Entry) {
	for lane, seq := range passed {
		e := q.entries.First(store.LaneStart(lane) + store.Place(seq) + 1)
		if e != nil && e.Place.Lane() == lane && (oldest == nil || e.Place.Seq() < oldest.Place.Seq()) {
			oldest = e
		}
	}
	return oldest
}

// key stores a claim as its queue's name and then varints: the four counts,
// maxBacklog, passed, held, and the distance of each owed place from the one before.
func (c *Claim) key() store.KeyChange {
	if c.removed {
		return store.KeyChange{Space: spaceClaims, Name: c.name, Delete: true}
	}
	value := pack.AppendBytes(make([]byte, 0, 128+2*len(c.owed)), c.queue.name)
	var held uint64
	if c.heldDurably {
		held = uint64(c.held)
	}
	counts := []uint64{c.expired, c.nonPersistent, c.lostAtStop, c.overflowed, uint64(c.maxBacklog)}
	for _, n := range slices.Concat(counts, c.passed[:], []uint64{held}) {
		value = binary.AppendUvarint(value, n)
	}
	var previous store.Place
	for _, place := range c.owed {
		value, previous = binary.AppendUvarint(value, uint64(place-previous)), place
	}
	return store.KeyChange{Space: spaceClaims, Name: c.name, Value: value}
}

func (m *Manager) loadClaims() error {
	for name, value := range m.state.Keys(spaceClaims) {
		r := pack.NewReader(value)
		c := &Claim{m: m, name: name, queue: m.queues[r.Text()]}
		if c.queue == nil {
			return fmt.Errorf("%w: the queue of sink %s is not defined", journal.ErrDamaged, name)
		}
		c.expired, c.nonPersistent, c.lostAtStop = r.Uvarint(), r.Uvarint(), r.Uvarint()
		c.overflowed, c.maxBacklog = r.Uvarint(), int(r.Uvarint())
		for lane := range c.passed {
			c.passed[lane] = r.Uvarint()
		}
		held := r.Uvarint()
		for i, place := uint64(0), store.Place(0); r.More(); i++ {
			// The first release did not keep non-persistent members.
			if place += store.Place(r.Uvarint()); c.queue.entries.Entry(place) != nil {
				c.owed = append(c.owed, place)
				if i < held {
					c.held, c.heldDurably = c.held+1, true
				}
			}
		}
		if err := r.Err(); err != nil {
			return fmt.Errorf("%w: the progress of sink %s: %w", journal.ErrDamaged, name, err)
		}
		for e := range c.queue.entries.From(0) {
			if c.needs(e.Place) {
				c.backlog++
			}
		}
		m.attach(c)
	}
	return nil
}
