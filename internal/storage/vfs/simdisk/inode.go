package simdisk

import (
	"maps"
	"slices"
)

const sectorBytes = 512

// sector is never changed once stored, so that images and versions can share it.
type sector [sectorBytes]byte

// content is a sparse file. Missing sectors, and all bytes past size, are zero.
type content struct {
	size    int64
	sectors map[int64]*sector
}

func (c *content) clone() content { return content{c.size, maps.Clone(c.sectors)} }

// edit returns a copy of a sector, already in its place.
func (c *content) edit(index int64) *sector {
	s := new(sector)
	if old := c.sectors[index]; old != nil {
		*s = *old
	}
	c.sectors[index] = s
	return s
}

func (c *content) read(b []byte, offset int64) int {
	b = b[:max(0, min(int64(len(b)), c.size-offset))]
	clear(b)
	for done := 0; done < len(b); {
		at := offset + int64(done)
		if s := c.sectors[at/sectorBytes]; s != nil {
			copy(b[done:], s[at%sectorBytes:])
		}
		done += int(sectorBytes - at%sectorBytes)
	}
	return len(b)
}

// resize sets the size, and returns the sectors that it changed.
func (c *content) resize(size int64) (changed []int64) {
	if size < c.size {
		for index := range c.sectors {
			if (index+1)*sectorBytes > size {
				changed = append(changed, index)
			}
		}
		for _, index := range changed {
			clear(c.edit(index)[max(0, size-index*sectorBytes):])
		}
	}
	c.size = size
	return changed
}

func (c *content) flip(offset int64, bit int) {
	c.edit(offset / sectorBytes)[offset%sectorBytes] ^= 1 << bit
}

// inode is a file as reads see it, and as the disk has it.
type inode struct {
	cache, disk content
	dirty       map[int64][]*sector // each sector's versions since the last sync
}

func newInode(c content) *inode {
	if c.sectors == nil {
		c.sectors = map[int64]*sector{}
	}
	return &inode{cache: c, disk: c.clone(), dirty: map[int64][]*sector{}}
}

func (n *inode) write(b []byte, offset int64) {
	for len(b) > 0 {
		index := offset / sectorBytes
		done := copy(n.cache.edit(index)[offset%sectorBytes:], b)
		n.touch(index)
		b, offset = b[done:], offset+int64(done)
		n.cache.size = max(n.cache.size, offset)
	}
}

func (n *inode) resize(size int64) {
	for _, index := range n.cache.resize(size) {
		n.touch(index)
	}
}

func (n *inode) touch(index int64) {
	n.dirty[index] = append(n.dirty[index], n.cache.sectors[index])
}

func (n *inode) sync() {
	for index := range n.dirty {
		n.disk.sectors[index] = n.cache.sectors[index]
	}
	n.disk.resize(n.cache.size)
	clear(n.dirty)
}

func (n *inode) afterPowerCut(f fate) *inode {
	image := n.disk.clone()
	size := n.disk.size
	if f.keeps() {
		size = n.cache.size
	} else if grown := n.cache.size - size; grown > 0 && f.pick(2) == 1 {
		size += int64(f.pick(int(grown)))
	}
	for _, index := range slices.Sorted(maps.Keys(n.dirty)) {
		versions := n.dirty[index]
		latest := versions[len(versions)-1]
		if f.keeps() {
			image.sectors[index] = latest
			continue
		}
		switch f.pick(4) {
		case 1:
			image.sectors[index] = versions[f.pick(len(versions))]
		case 2:
			s := image.edit(index)
			for i := range s {
				if s[i] != latest[i] {
					s[i] = 0
				}
			}
		}
	}
	image.size = size + 1 // so that resize clears whatever lies beyond
	image.resize(size)
	return newInode(image)
}
