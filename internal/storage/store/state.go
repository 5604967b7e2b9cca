// Package store is the state that a queue manager's journal describes: entries
// on queues, the content that they point at, and keys. It defines the journal's
// records, and the one function that applies a commit, both when it is made and
// when it is replayed.
//
// It knows no queue rule, takes no lock and does no I/O.
package store

import (
	"iter"
	"maps"

	"mqbridge/internal/storage/journal"
)

// State is what the log holds, as far as it has been appended, together with
// the non-persistent entries and the content of open units of work.
type State struct {
	Contents Contents
	Routes   Routes

	queues  map[QueueID]*Queue
	spaces  map[string]map[string]keyValue
	keyUse  usage
	entries int64
	lastSeq uint64
	// provisionals counts the provisional places given out.
	provisionals uint64
}

type keyValue struct {
	value []byte
	// segment holds the start of the commit that last set the key.
	segment journal.Segment
}

// New returns the state of an empty log.
func New() *State {
	return &State{
		Contents: newContents(),
		Routes:   newRoutes(),
		queues:   map[QueueID]*Queue{},
		spaces:   map[string]map[string]keyValue{},
	}
}

// Queue returns the entries of a queue, which exists from its first mention.
// Replay depends on that: reclaiming may move a definition behind its messages.
func (s *State) Queue(id QueueID) *Queue {
	q := s.queues[id]
	if q == nil {
		q = &Queue{ID: id}
		s.queues[id] = q
	}
	return q
}

// Queues returns every queue, in no order.
func (s *State) Queues() iter.Seq[*Queue] { return maps.Values(s.queues) }

// Forget drops an empty queue that will not be mentioned again.
func (s *State) Forget(id QueueID) { delete(s.queues, id) }

// LastSeq is the highest entry number given out.
func (s *State) LastSeq() uint64 { return s.lastSeq }

// NextSeq gives out an entry number.
func (s *State) NextSeq() uint64 {
	s.lastSeq++
	return s.lastSeq
}

// ProvisionalPlace gives out a place for a put that has no entry number yet. It sorts
// after every entry of its lane, as the put will once it commits, and is never stored.
func (s *State) ProvisionalPlace(lane int) Place {
	s.provisionals++
	return LaneStart(lane) | provisionalBit | Place(s.provisionals)
}

// Key returns a key's value, which the caller must not change.
func (s *State) Key(space, name string) ([]byte, bool) {
	key, ok := s.spaces[space][name]
	return key.value, ok
}

// Keys returns the keys of a space, in no order.
func (s *State) Keys(space string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for name, key := range s.spaces[space] {
			if !yield(name, key.value) {
				return
			}
		}
	}
}

// Apply makes a commit's changes. Its first record is in the given segment.
//
// A log starts at its oldest kept segment, so a replayed commit may remove an
// entry that is not there, or restate one that is. Neither is an error.
func (s *State) Apply(c *Commit, segment journal.Segment) {
	for _, id := range c.Clears {
		for e := range s.Queue(id).clear() {
			s.release(e)
		}
	}
	for _, r := range c.Removals {
		if e, ok := s.Queue(r.Queue).remove(r.Place); ok {
			s.release(&e)
		}
	}
	for _, b := range c.Backouts {
		if e := s.Queue(b.Queue).Entry(b.Place); e != nil {
			e.Backouts = b.Count
		}
	}
	for i := range c.Adds {
		add := &c.Adds[i]
		s.Contents.Retain(add.Content)
		s.Routes.retain(add.Route)
		s.entries++
		if old, restated := s.Queue(add.Queue).put(add.Entry); restated {
			s.release(&old)
		}
	}
	for _, change := range c.Keys {
		s.changeKey(change, segment)
	}
}

func (s *State) release(e *Entry) {
	s.Contents.Release(e.Content)
	s.Routes.Release(e.Route)
	s.entries--
}

func (s *State) changeKey(change KeyChange, segment journal.Segment) {
	space := s.spaces[change.Space]
	if old, ok := space[change.Name]; ok {
		s.keyUse.add(old.segment, -keySize(change.Space, change.Name, old.value))
		delete(space, change.Name)
	}
	if change.Delete {
		return
	}
	if space == nil {
		space = map[string]keyValue{}
		s.spaces[change.Space] = space
	}
	space[change.Name] = keyValue{change.Value, segment}
	s.keyUse.add(segment, keySize(change.Space, change.Name, change.Value))
}

func keySize(space, name string, value []byte) int64 {
	const lengths = 8
	return int64(len(space) + len(name) + len(value) + lengths)
}
