package mqcore

import (
	"slices"
	"strconv"
	"strings"

	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

const (
	// crowd is the number of messages with one MsgId from which a census keeps what
	// it has read of them, so that it reads them once and not for every question.
	crowd = 8
	// censusStep bounds the entries that a census locates in one hold of the lock.
	censusStep = 1024
)

// Census tells whether a message is on a queue, or was when the census began. So
// its answer does not depend on how fast the queue's consumers are.
//
// It reads nothing but the messages that have the MsgId in question, and those that
// are got. Of each message that was queued at its start it may keep a Sighting,
// so it should be closed soon. It is safe for concurrent use.
type Census struct {
	m *Manager
	// start is the last entry number before the census.
	start uint64
	// The manager's lock guards these.
	kept    map[sightingKey][]Sighting
	crowded map[crowdKey]bool
}

// Sighting is a message that a census has seen on a queue.
type Sighting struct {
	// ID, ReplayOf and Moves are those of its record.
	ID, ReplayOf string
	Moves        int32
	Persistent   bool
}

type sightingKey struct {
	queue  store.QueueID
	digest message.Digest
}

type crowdKey struct {
	queue store.QueueID
	hash  uint32
}

type sighted struct {
	sightingKey
	Sighting
}

func sight(q *queue, r *message.Record) sighted {
	persistent := r.Persistence == message.Persistent && !q.definition.transient
	return sighted{sightingKey{q.entries.ID, r.Digest()}, Sighting{r.ID, r.ReplayOf, r.Moves, persistent}}
}

// BeginCensus starts a census of all queues. It counts the messages that open units
// of work have got as queued, since they may come back.
func (m *Manager) BeginCensus() (*Census, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := &Census{m: m, start: m.state.LastSeq(), kept: map[sightingKey][]Sighting{}, crowded: map[crowdKey]bool{}}
	var held []queuedEntry
	for _, q := range m.queues {
		if q.entries == nil {
			continue
		}
		for e := range q.entries.LockedFrom(0) {
			held = append(held, queuedEntry{q, m.locate(e)})
		}
	}
	m.censuses = append(m.censuses, c)
	seen, err := c.read(held)
	if err != nil {
		c.end()
		return nil, err
	}
	c.keep(seen...)
	return c, nil
}

// Close ends the census.
func (c *Census) Close() {
	c.m.mu.Lock()
	defer c.m.mu.Unlock()
	c.end()
}

func (c *Census) end() {
	c.m.censuses = slices.DeleteFunc(c.m.censuses, func(other *Census) bool { return other == c })
}

// Precedes reports whether a record is of a message that this manager stored after the census began.
func (c *Census) Precedes(recordID string) bool {
	run, digits, _ := strings.Cut(recordID, "-")
	seq, err := strconv.ParseUint(digits, 10, 64)
	return err == nil && seq > c.start && run == c.m.RunID()
}

// Find returns the messages with the same Digest as msg on the local queue that a
// handle leads to. It may list one twice. A topic and a remote queue have none.
func (c *Census) Find(handle *Queue, msg *message.Message) ([]Sighting, error) {
	if to := &handle.destination; to.isTopic() || to.isRemote() {
		return nil, nil
	}
	q := handle.destination.queue
	digest := msg.Digest()
	c.m.mu.Lock()
	defer c.m.mu.Unlock()
	if q.entries == nil {
		return nil, nil
	}
	seen, err := c.withMsgID(q, hashOf(&msg.MsgID))
	key := sightingKey{q.entries.ID, digest}
	found := slices.Clone(c.kept[key])
	for _, s := range seen {
		if s.sightingKey == key {
			found = append(found, s.Sighting)
		}
	}
	return found, err
}

// withMsgID reads the ready entries whose MsgId has a hash, but returns none of a
// crowd, which it keeps. What is got while it has let go of the lock is kept too.
func (c *Census) withMsgID(q *queue, hash uint32) (seen []sighted, _ error) {
	key := crowdKey{q.entries.ID, hash}
	if hash == 0 || c.crowded[key] {
		return nil, nil
	}
	last := c.m.state.LastSeq()
	for e := q.entries.FirstWithID(store.MsgID, hash, 0); e != nil; {
		var step []queuedEntry
		var next store.Place
		for ; e != nil && len(step) < censusStep; e = q.entries.FirstWithID(store.MsgID, hash, next) {
			next = e.Place + 1
			if e.Place.Seq() <= last && !c.m.hasExpired(e) {
				step = append(step, queuedEntry{q, c.m.locate(e)})
			}
		}
		read, err := c.read(step)
		if err != nil {
			return nil, err
		}
		seen = append(seen, read...)
		e = q.entries.FirstWithID(store.MsgID, hash, next)
	}
	if len(seen) < crowd {
		return seen, nil
	}
	c.crowded[key] = true
	for _, s := range seen {
		c.kept[s.sightingKey] = append(c.kept[s.sightingKey], s.Sighting)
	}
	return nil, nil
}

type queuedEntry struct {
	queue *queue
	stored
}

// read lets go of the lock, and holds one message in memory at a time.
func (c *Census) read(entries []queuedEntry) ([]sighted, error) {
	if len(entries) == 0 || c.m.stopped != nil {
		return nil, c.m.stopped
	}
	seen, now := make([]sighted, len(entries)), c.m.now()
	for i, e := range entries {
		seen[i].queue, seen[i].Persistent = e.queue.entries.ID, e.Persistent
	}
	err := c.m.reading(func() error {
		for i := range entries {
			r, err := c.m.readRecord(entries[i].queue.name, &entries[i].stored, now)
			if err != nil {
				return err
			}
			seen[i].digest, seen[i].ID, seen[i].ReplayOf, seen[i].Moves = r.Digest(), r.ID, r.ReplayOf, r.Moves
		}
		return nil
	})
	return seen, err
}

// keep lists a message once, however often it is got and backed out.
func (c *Census) keep(seen ...sighted) {
	for _, s := range seen {
		if !slices.Contains(c.kept[s.sightingKey], s.Sighting) {
			c.kept[s.sightingKey] = append(c.kept[s.sightingKey], s.Sighting)
		}
	}
}

// censuses are those under way.
type censuses []*Census

// noteGet must be called before the get commits, while the entry is still on its queue.
func (all censuses) noteGet(q *queue, got found) {
	var s sighted
	for _, c := range all {
		if got.place.Seq() > c.start {
			continue
		}
		if s.ID == "" {
			s = sight(q, got.stored)
		}
		c.keep(s)
	}
}
