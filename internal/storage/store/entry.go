package store

import (
	"hash/crc32"
	"math"

	"mqbridge/mqcore/message"
)

// Lanes is the number of priorities.
const Lanes = message.MaxPriority + 1

const seqBits = 60

// Place is an entry's identity on its queue, and its turn: places sort by
// priority, highest first, and then by entry number.
//
// Entries are numbered when they are committed, not when they are put. So none
// ever appears behind a later one of its priority, and a reader's progress is
// just one place for each priority.
type Place uint64

// End is after every place.
const End Place = math.MaxUint64

// NewPlace returns the place of an entry number at a priority.
func NewPlace(priority int32, seq uint64) Place {
	return Place(message.MaxPriority-priority)<<seqBits | Place(seq)
}

// LaneStart returns the place just before the first of a lane.
func LaneStart(lane int) Place { return Place(lane) << seqBits }

// Lane counts priorities from the highest.
func (p Place) Lane() int { return int(p >> seqBits) }

// Seq returns the entry number, which is unique in the store.
func (p Place) Seq() uint64 { return uint64(p) & (1<<seqBits - 1) }

// provisionalBit is set in the numbers of provisional places, and is beyond any entry number.
const provisionalBit = 1 << (seqBits - 1)

// Provisional reports whether the place is from State.ProvisionalPlace.
func (p Place) Provisional() bool { return p&provisionalBit != 0 }

// Entry is one message on one queue. It holds what may differ between the
// entries that share a content, and what a get must know without reading it.
type Entry struct {
	Place Place
	// Expires is in Unix milliseconds, or 0 for never.
	Expires int64
	Content ContentID
	Route   RouteID
	// Hashes are those of the ids, by IDKind.
	Hashes   [idKinds]uint32
	Backouts int32
	// Persistent entries are journaled. The message itself may be non-persistent.
	Persistent bool
	// Marks are the queue manager's, and are stored as they are.
	Marks uint8
}

func (e Entry) key() sortKey { return sortKey{place: e.Place} }

// IDKind names an id by which entries can be looked up.
type IDKind int

// The kinds of id.
const (
	MsgID IDKind = iota
	CorrelID
	idKinds
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// HashID returns 0 for the zero ID and for no other. Hashes are stored in the
// journal, so this function can never change.
func HashID(id *message.ID) uint32 {
	if id.IsZero() {
		return 0
	}
	return max(crc32.Checksum(id[:], castagnoli), 1)
}
