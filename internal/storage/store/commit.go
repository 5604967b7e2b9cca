package store

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/pack"
)

// Commit is a set of changes that happen together or not at all. They apply in
// the order of these fields.
//
// Encoded, it is the last entry number given out and then a run of operations.
// Numbers are varints, and text follows its length:
//
//	opQueue    id                the queue of the operations that follow
//	opClear
//	opRemove   place
//	opBackout  place, count
//	opAdd      place, expires, backouts, a byte of marks, two 4-byte hashes, route,
//	           number of extents, then position and size of each;
//	           no extents means the content of the opAdd before
//	opSet      space, name, value
//	opDelete   space, name
//
// A place is its lane, in one byte, and the signed distance of its entry number
// from the one before. Changes to non-persistent entries are left out.
type Commit struct {
	Clears   []QueueID
	Removals []Ref
	Backouts []Backout
	Adds     []Add
	Keys     []KeyChange
}

// Ref names an entry.
type Ref struct {
	Queue      QueueID
	Place      Place
	Persistent bool
}

// Backout sets an entry's backout count.
type Backout struct {
	Ref
	Count int32
}

// Add puts an entry on a queue, or restates one whose content has moved.
type Add struct {
	Queue QueueID
	Entry
}

// KeyChange sets or deletes a key. The state keeps Value.
type KeyChange struct {
	Space, Name string
	Value       []byte
	Delete      bool
}

const (
	opQueue byte = iota + 1
	opClear
	opRemove
	opBackout
	opAdd
	opSet
	opDelete
)

// Reset empties a commit for reuse.
func (c *Commit) Reset() {
	clear(c.Keys)
	*c = Commit{c.Clears[:0], c.Removals[:0], c.Backouts[:0], c.Adds[:0], c.Keys[:0]}
}

type commitWriter struct {
	data  []byte
	queue QueueID
	seq   uint64
}

func (w *commitWriter) number(n uint64) { w.data = binary.AppendUvarint(w.data, n) }

func (w *commitWriter) onQueue(op byte, queue QueueID) {
	if queue != w.queue {
		w.queue = queue
		w.data = append(w.data, opQueue)
		w.number(uint64(queue))
	}
	w.data = append(w.data, op)
}

func (w *commitWriter) onEntry(op byte, queue QueueID, p Place) {
	w.onQueue(op, queue)
	w.data = binary.AppendVarint(append(w.data, byte(p.Lane())), int64(p.Seq()-w.seq))
	w.seq = p.Seq()
}

// AppendCommit appends a commit's encoding, and reports whether it changes
// anything that outlives the process.
func (s *State) AppendCommit(dst []byte, c *Commit) (_ []byte, durable bool) {
	w := commitWriter{data: dst, seq: s.lastSeq}
	w.number(s.lastSeq)
	start := len(w.data)
	for _, queue := range c.Clears {
		w.onQueue(opClear, queue)
	}
	for _, r := range c.Removals {
		if r.Persistent {
			w.onEntry(opRemove, r.Queue, r.Place)
		}
	}
	for _, b := range c.Backouts {
		if b.Persistent {
			w.onEntry(opBackout, b.Queue, b.Place)
			w.number(uint64(b.Count))
		}
	}
	var previous ContentID
	for i := range c.Adds {
		if add := &c.Adds[i]; add.Persistent {
			s.writeAdd(&w, add, add.Content == previous)
			previous = add.Content
		}
	}
	for _, key := range c.Keys {
		if key.Delete {
			w.data = pack.AppendBytes(pack.AppendBytes(append(w.data, opDelete), key.Space), key.Name)
			continue
		}
		w.data = pack.AppendBytes(pack.AppendBytes(append(w.data, opSet), key.Space), key.Name)
		w.data = pack.AppendBytes(w.data, key.Value)
	}
	return w.data, len(w.data) > start
}

func (s *State) writeAdd(w *commitWriter, add *Add, sharesContent bool) {
	w.onEntry(opAdd, add.Queue, add.Place)
	w.number(uint64(add.Expires))
	w.number(uint64(add.Backouts))
	w.data = append(w.data, add.Marks)
	for _, hash := range add.Hashes {
		w.data = binary.LittleEndian.AppendUint32(w.data, hash)
	}
	w.data = pack.AppendBytes(w.data, s.Routes.Text(add.Route))
	var buffer [1]Extent
	extents := buffer[:0]
	if !sharesContent {
		extents = s.Contents.AppendExtents(extents, add.Content)
	}
	w.number(uint64(len(extents)))
	for _, extent := range extents {
		w.number(uint64(extent.At))
		w.number(uint64(extent.Size))
	}
}

// ReleaseAdds drops the references to content and route that were taken for a
// commit's adds while it was being put together.
func (s *State) ReleaseAdds(c *Commit) {
	for i := range c.Adds {
		s.Contents.Release(c.Adds[i].Content)
		s.Routes.Release(c.Adds[i].Route)
	}
}

// readCommit decodes into c, whose adds then hold references: see ReleaseAdds.
func (s *State) readCommit(data []byte, c *Commit) error {
	r := pack.NewReader(data)
	seq := r.Uvarint()
	s.lastSeq = max(s.lastSeq, seq)
	var queue QueueID
	ref := func() Ref {
		lane := int(r.Byte())
		seq += uint64(r.Varint())
		if lane >= Lanes || seq > s.lastSeq || seq>>seqBits != 0 {
			r.Fail()
		}
		return Ref{queue, LaneStart(lane) | Place(seq), true}
	}
	for r.More() {
		switch op := r.Byte(); op {
		case opQueue:
			queue = QueueID(r.Uvarint())
		case opClear:
			c.Clears = append(c.Clears, queue)
		case opRemove:
			c.Removals = append(c.Removals, ref())
		case opBackout:
			c.Backouts = append(c.Backouts, Backout{ref(), int32(r.Uvarint())})
		case opAdd:
			s.readAdd(&r, ref(), c)
		case opSet:
			c.Keys = append(c.Keys, KeyChange{Space: r.Text(), Name: r.Text(), Value: bytes.Clone(r.Bytes())})
		case opDelete:
			c.Keys = append(c.Keys, KeyChange{Space: r.Text(), Name: r.Text(), Delete: true})
		default:
			return fmt.Errorf("operation %d: %w", op, ErrNewerFormat)
		}
	}
	return r.Err()
}

func (s *State) readAdd(r *pack.Reader, ref Ref, c *Commit) {
	e := Entry{Place: ref.Place, Expires: int64(r.Uvarint()), Backouts: int32(r.Uvarint()), Marks: r.Byte(), Persistent: true}
	for kind := range e.Hashes {
		e.Hashes[kind] = r.Uint32()
	}
	e.Route = s.Routes.Add(r.Text())
	extent := func() Extent { return Extent{At: journal.Position(r.Uvarint()), Size: int(uint32(r.Uvarint()))} }
	switch extents := r.Uvarint(); {
	case extents > 0:
		e.Content = s.Contents.Add(extent())
		for ; extents > 1 && r.Err() == nil; extents-- {
			s.Contents.Extend(e.Content, extent())
		}
	case len(c.Adds) > 0:
		e.Content = c.Adds[len(c.Adds)-1].Content
		s.Contents.Retain(e.Content)
	default:
		r.Fail()
	}
	c.Adds = append(c.Adds, Add{ref.Queue, e})
}
