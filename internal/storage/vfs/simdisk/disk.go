// Package simdisk is an in-memory vfs.FS that loses what a real disk may lose.
//
// A Disk is one process's view of a machine. A crash test runs its workload once
// to count Ops, and then once for each of them:
//
//	disk := simdisk.New()
//	disk.HaltAt(n)
//	run(disk)                  // ends with an error at the nth operation
//	check(disk.PowerCut(seed)) // or disk.Kill(), which keeps the cache
//
// It assumes that a write never harms bytes that it does not change.
package simdisk

import (
	"errors"
	"io/fs"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"mqbridge/internal/storage/vfs"
)

// ErrHalted is the result of every call on a Disk after its process has ended.
var ErrHalted = errors.New("the simulated process has halted")

// Op is a set of kinds of operation.
type Op uint

// The kinds of operation.
const (
	OpWrite Op = 1 << iota
	OpSync
	OpSyncDir
	OpResize // Allocate and Truncate
	OpCreate // and MkdirAll
	OpRename
	OpRemove
	OpRead // ReadAt, Open, OpenRead and List

	// OpMutate is every kind that Ops and HaltAt count.
	OpMutate = OpRead - 1
)

// Fault makes operations fail. A failed Sync drops the file's unsynced data as
// Linux does: reads still show it and the next Sync succeeds, but a power cut
// loses it. Other failed operations change nothing, unless Short is set.
type Fault struct {
	Ops        Op     // which kinds; zero is OpMutate
	Path       string // only those whose path contains this
	Nth        int    // which of them from now on; zero is the first
	Persistent bool   // and all of them after it
	Short      bool   // a failing write stores the first half of its bytes
	Err        error  // nil is syscall.EIO
}

// machine is what outlives a process.
type machine struct {
	mu       sync.Mutex
	names    namespace
	capacity int64
	ignore   func(path string) bool
}

// Disk is a vfs.FS. Its methods are safe for concurrent use.
type Disk struct {
	*machine
	ops, haltAt int
	halted      bool
	faults      []Fault
	locks       map[string]bool
	handles     map[*file]bool
}

var _ vfs.FS = (*Disk)(nil)

// New returns an empty disk of unlimited capacity.
func New() *Disk {
	return boot(&machine{names: newNamespace(), capacity: math.MaxInt64})
}

func boot(m *machine) *Disk {
	return &Disk{machine: m, locks: map[string]bool{}, handles: map[*file]bool{}}
}

// Ops returns how many mutating operations have been tried through d.
func (d *Disk) Ops() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.ops
}

// HaltAt ends the process just before the nth mutating operation from now,
// counting from 1. That call and all later ones return ErrHalted.
func (d *Disk) HaltAt(n int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.haltAt = d.ops + n
}

// Halted reports whether the process has ended.
func (d *Disk) Halted() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.halted
}

// Kill halts d and returns the next process's view of the same machine. Locks
// and faults are gone. What was unsynced is still there, and still unsynced.
func (d *Disk) Kill() *Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.halted = true
	return boot(d.machine)
}

// PowerCut halts d and returns a new machine with what might be found on the
// disk afterwards. The seed decides which unsynced sectors are kept, dropped,
// zeroed or left at an earlier write, and which unsynced sizes and names
// survive. Seed 0 drops them all. It can be called again with other seeds. The
// capacity and IgnoreSyncs carry over.
func (d *Disk) PowerCut(seed uint64) *Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.halted = true
	var f fate
	if seed != 0 {
		f.rand = rand.New(rand.NewPCG(seed, 0))
		f.survival = []float64{0.2, 0.5, 0.5, 0.9, 1}[f.rand.IntN(5)]
	}
	return boot(&machine{names: d.names.afterPowerCut(f), capacity: d.capacity, ignore: d.ignore})
}

// fate decides what survives a power cut. The zero value keeps nothing unsynced.
type fate struct {
	rand     *rand.Rand
	survival float64
}

func (f fate) keeps() bool { return f.rand != nil && f.rand.Float64() < f.survival }

// pick returns a number below n.
func (f fate) pick(n int) int {
	if f.rand == nil {
		return 0
	}
	return f.rand.IntN(n)
}

// Inject replaces the faults in force. With no arguments it heals the disk.
func (d *Disk) Inject(faults ...Fault) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.faults = append([]Fault(nil), faults...)
}

// IgnoreSyncs makes Sync and SyncDir succeed and do nothing for the paths that
// match, to show that a checker notices. Match must not use the disk.
func (d *Disk) IgnoreSyncs(match func(path string) bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.ignore = match
}

// SetCapacity limits the sum of the files' sizes. Growth past it fails with ENOSPC.
func (d *Disk) SetCapacity(bytes int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.capacity = bytes
}

// Used returns the sum of the files' sizes, with those removed but still open.
func (d *Disk) Used() int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.used()
}

// OpenFiles returns how many files are open through d.
func (d *Disk) OpenFiles() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.handles)
}

// FlipBit inverts a bit, from 0 to 7, of one byte of a file, on the disk and in the cache.
func (d *Disk) FlipBit(name string, offset int64, bit int) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	node := d.names.visible[filepath.Clean(name)]
	if node == nil {
		return pathError("flip", name, syscall.ENOENT)
	}
	if offset < 0 || offset >= node.cache.size {
		return pathError("flip", name, syscall.EINVAL)
	}
	node.cache.flip(offset, bit)
	if offset < node.disk.size {
		node.disk.flip(offset, bit)
	}
	return nil
}

func (d *Disk) used() (total int64) {
	nodes := map[*inode]bool{}
	for _, node := range d.names.visible {
		nodes[node] = true
	}
	for f := range d.handles {
		nodes[f.node] = true
	}
	for node := range nodes {
		total += node.cache.size
	}
	return total
}

func (d *Disk) free() int64 {
	if d.capacity == math.MaxInt64 {
		return d.capacity / 2
	}
	return max(0, d.capacity-d.used())
}

// begin counts an operation and returns the error, and the fault, that it meets.
func (d *Disk) begin(op Op, verb, path string) (hit *Fault, err error) {
	if op&OpMutate != 0 && !d.halted {
		d.ops++
		d.halted = d.ops == d.haltAt
	}
	if d.halted {
		return nil, pathError(verb, path, ErrHalted)
	}
	for i := range d.faults {
		if f := &d.faults[i]; f.strikes(op, path) && hit == nil {
			hit, err = f, pathError(verb, path, syscall.EIO)
			if f.Err != nil {
				err = pathError(verb, path, f.Err)
			}
		}
	}
	return hit, err
}

// strikes counts Nth down, to -1 once the fault is spent.
func (f *Fault) strikes(op Op, path string) bool {
	if f.Ops == 0 {
		f.Ops = OpMutate
	}
	if f.Ops&op == 0 || !strings.Contains(path, f.Path) || f.Nth < 0 {
		return false
	}
	if f.Nth > 1 {
		f.Nth--
		return false
	}
	if !f.Persistent {
		f.Nth = -1
	}
	return true
}

func (d *Disk) ignoresSync(path string) bool { return d.ignore != nil && d.ignore(path) }

func pathError(verb, path string, err error) error {
	return &fs.PathError{Op: verb, Path: path, Err: err}
}
