package simdisk

import (
	"maps"
	"path/filepath"
	"slices"
)

// namespace is the names as a process sees them, and as the disk has them.
// Directories themselves are always durable.
type namespace struct {
	dirs             map[string]bool
	visible, durable map[string]*inode
	pending          []nameChange // what turns durable into visible, in order
}

// nameChange is atomic. Changes reach the disk in any order, except that those
// which involve the same name keep theirs.
type nameChange struct {
	dir      string            // the directory whose sync makes it durable
	set      map[string]*inode // nil removes a name
	involves []string
}

func newNamespace() namespace {
	return namespace{
		dirs:    map[string]bool{".": true, "/": true},
		visible: map[string]*inode{},
		durable: map[string]*inode{},
	}
}

func (c nameChange) apply(names map[string]*inode) {
	for name, node := range c.set {
		if node == nil {
			delete(names, name)
		} else {
			names[name] = node
		}
	}
}

func (c nameChange) involvesAny(names map[string]bool) bool {
	return slices.ContainsFunc(c.involves, func(name string) bool { return names[name] })
}

func (c nameChange) mark(names map[string]bool) {
	for _, name := range c.involves {
		names[name] = true
	}
}

func (n *namespace) change(c nameChange) {
	c.apply(n.visible)
	n.pending = append(n.pending, c)
}

func (n *namespace) bind(name string, node *inode) {
	n.change(nameChange{filepath.Dir(name), map[string]*inode{name: node}, []string{name}})
}

func (n *namespace) rename(from, to string) {
	node, both := n.visible[from], []string{from, to}
	if filepath.Dir(from) == filepath.Dir(to) {
		n.change(nameChange{filepath.Dir(to), map[string]*inode{from: nil, to: node}, both})
		return
	}
	// Between directories a crash can leave both names, but never neither.
	n.change(nameChange{filepath.Dir(to), map[string]*inode{to: node}, both})
	n.change(nameChange{filepath.Dir(from), map[string]*inode{from: nil}, both})
}

func (n *namespace) mkdirAll(dir string) {
	for ; !n.dirs[dir]; dir = filepath.Dir(dir) {
		n.dirs[dir] = true
	}
}

// sync makes durable the changes in dir, and the earlier ones that they rest on.
func (n *namespace) sync(dir string) {
	due, needed := make([]bool, len(n.pending)), map[string]bool{}
	for i, c := range slices.Backward(n.pending) {
		if due[i] = c.dir == dir || c.involvesAny(needed); due[i] {
			c.mark(needed)
		}
	}
	var rest []nameChange
	for i, c := range n.pending {
		if due[i] {
			c.apply(n.durable)
		} else {
			rest = append(rest, c)
		}
	}
	n.pending = rest
}

func (n *namespace) afterPowerCut(f fate) namespace {
	names, lost := maps.Clone(n.durable), map[string]bool{}
	for _, c := range n.pending {
		if !c.involvesAny(lost) && f.keeps() {
			c.apply(names)
		} else {
			c.mark(lost)
		}
	}
	after, images := namespace{dirs: maps.Clone(n.dirs), visible: names}, map[*inode]*inode{}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		node := names[name]
		if images[node] == nil {
			images[node] = node.afterPowerCut(f)
		}
		names[name] = images[node]
		after.mkdirAll(filepath.Dir(name))
	}
	after.durable = maps.Clone(names)
	return after
}
