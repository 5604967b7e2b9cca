package store

import "mqbridge/internal/storage/journal"

// ContentID names a content in memory only; the journal names its extents.
// It is never zero.
type ContentID uint32

// Extent is one record of a content.
type Extent = journal.Extent

// Contents knows where in the log each live content is, and how many entries
// and open puts share it. Moving a content changes one slot, whoever points at it.
type Contents struct {
	pages []*[slotsPerPage]slot
	// slots counts those ever used. Free ones are chained through their size field.
	slots ContentID
	free  ContentID
	// tails holds the extents after the first, of the few contents that have any.
	tails map[ContentID][]Extent
	// moved marks the contents whose entries have yet to be restated.
	moved    []uint64
	anyMoved bool
	use      usage
}

const slotsPerPage = 1024

type slot struct {
	at   journal.Position
	size uint32
	refs uint32
}

func newContents() Contents {
	return Contents{slots: 1, tails: map[ContentID][]Extent{}}
}

func (c *Contents) slot(id ContentID) *slot { return &c.pages[id/slotsPerPage][id%slotsPerPage] }

// Add registers a content by its first extent. The caller holds one reference.
func (c *Contents) Add(first Extent) ContentID {
	id := c.free
	if id != 0 {
		c.free = ContentID(c.slot(id).size)
	} else {
		id = c.slots
		c.slots++
		if int(id/slotsPerPage) == len(c.pages) {
			c.pages = append(c.pages, new([slotsPerPage]slot))
			c.moved = append(c.moved, make([]uint64, slotsPerPage/64)...)
		}
	}
	*c.slot(id) = slot{at: first.At, size: uint32(first.Size), refs: 1}
	c.use.add(first.At.Segment(), int64(first.Size))
	return id
}

// Extend adds an extent to the end of a content.
func (c *Contents) Extend(id ContentID, next Extent) {
	c.tails[id] = append(c.tails[id], next)
	c.use.add(next.At.Segment(), int64(next.Size))
}

// Retain adds a reference.
func (c *Contents) Retain(id ContentID) { c.slot(id).refs++ }

// Release drops a reference. With the last, the content becomes garbage.
func (c *Contents) Release(id ContentID) {
	s := c.slot(id)
	if s.refs--; s.refs > 0 {
		return
	}
	var buffer [1]Extent
	for _, extent := range c.AppendExtents(buffer[:0], id) {
		c.use.add(extent.At.Segment(), -int64(extent.Size))
	}
	delete(c.tails, id)
	c.moved[id/64] &^= 1 << (id % 64)
	*s = slot{size: uint32(c.free)}
	c.free = id
}

// AppendExtents appends a content's extents, in order.
func (c *Contents) AppendExtents(dst []Extent, id ContentID) []Extent {
	s := c.slot(id)
	return append(append(dst, Extent{At: s.at, Size: int(s.size)}), c.tails[id]...)
}

// Piece is one extent of one content.
type Piece struct {
	Content ContentID
	Index   int
	Extent
}

// PiecesThrough returns the live pieces in or before a segment, among a page of
// contents that starts at from. It returns where to go on, or 0 at the end.
func (c *Contents) PiecesThrough(segment journal.Segment, from ContentID) (pieces []Piece, next ContentID) {
	var extents []Extent
	for id := max(from, 1); id < c.slots; id++ {
		if id >= from+slotsPerPage {
			return pieces, id
		}
		if c.slot(id).refs == 0 {
			continue
		}
		extents = c.AppendExtents(extents[:0], id)
		for i, extent := range extents {
			if extent.At.Segment() <= segment {
				pieces = append(pieces, Piece{id, i, extent})
			}
		}
	}
	return pieces, 0
}

// position returns where a piece's position is kept, or nil if it is no longer live.
func (c *Contents) position(p Piece) *journal.Position {
	at := &c.slot(p.Content).at
	if p.Index > 0 {
		tail := c.tails[p.Content]
		if p.Index > len(tail) {
			return nil
		}
		at = &tail[p.Index-1].At
	}
	if *at != p.At {
		return nil
	}
	return at
}

// Holds reports whether a piece is still live.
func (c *Contents) Holds(p Piece) bool { return c.position(p) != nil }

// Move records that a live piece was copied, and marks its content as moved.
func (c *Contents) Move(p Piece, to journal.Position) {
	*c.position(p) = to
	c.use.add(p.At.Segment(), -int64(p.Size))
	c.use.add(to.Segment(), int64(p.Size))
	c.moved[p.Content/64] |= 1 << (p.Content % 64)
	c.anyMoved = true
}

// Moved reports whether commits in the log still name a content's old extents.
func (c *Contents) Moved(id ContentID) bool { return c.moved[id/64]&(1<<(id%64)) != 0 }

// AnyMoved reports whether Moved may be true of any content.
func (c *Contents) AnyMoved() bool { return c.anyMoved }

// Restated clears the marks, once the entries of all moved contents are restated.
func (c *Contents) Restated() {
	clear(c.moved)
	c.anyMoved = false
}
