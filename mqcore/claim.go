package mqcore

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// MaxTake is the most messages that a claim holds at once.
const MaxTake = 10_000

// Claim is a sink's durable place in a queue. Every claim on a queue gets every
// message, at its own pace, and a message leaves when the last has settled it.
// Others may browse such a queue, but not get from it. Its non-persistent messages outlast a restart.
//
// Status, Mark and Settled may be called from any goroutine, and the rest from one at a time.
type Claim struct {
	m     *Manager
	name  string
	queue *queue
	progress
	maxBacklog int
	// unstored is set while the claim has skipped more than its key says.
	removed, unstored bool
}

// ClaimStatus is how far a claim has come. Its counts last as long as the claim.
type ClaimStatus struct {
	// Backlog counts the messages not yet settled, of which Held are in hand.
	Backlog, Held int
	// OldestPut is the put time of the one that has waited longest.
	OldestPut time.Time
	// Expired counts the messages that expired before they were taken.
	Expired uint64
	// NonPersistent and LostAtStop are as the first release left them: the arrivals that a restart
	// would have lost, and those that an orderly stop did lose. A claim now keeps them all.
	NonPersistent, LostAtStop uint64
	// Overflowed counts the messages skipped under SetMaxBacklog.
	Overflowed uint64
}

// Claim returns the claim of that name. A new one starts with what is queued,
// and lasts until it is removed.
func (m *Manager) Claim(name, queueName string) (*Claim, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if c := m.claims[name]; c != nil {
		if c.queue.name != queueName {
			return nil, message.Errorf(message.ReasonObjectInUse,
				"sink %s drains %s, not %s; remove the sink first, or give the new one another name", name, c.queue.name, queueName)
		}
		return c, nil
	}
	q, err := m.localQueue(queueName)
	if err != nil {
		return nil, err
	}
	if q.definition.transient {
		return nil, message.Errorf(message.ReasonQTypeError, "%s is a temporary queue, which a sink cannot drain", q.name)
	}
	if q.entries.Locked() > 0 || q.takenPuts > 0 || len(q.locks) > 0 || q.exclusive {
		return nil, message.Errorf(message.ReasonObjectInUse,
			"an application is getting from %s; stop it, or drain a stream queue instead", q.name)
	}
	if err := m.journalQueued(q); err != nil {
		return nil, err
	}
	c := &Claim{m: m, name: name, queue: q, progress: progress{backlog: q.entries.Ready()}}
	if err := m.write(&store.Commit{Keys: []store.KeyChange{c.key()}}); err != nil {
		return nil, err
	}
	m.attach(c)
	q.wake()
	return c, m.awaitDurable()
}

func (m *Manager) attach(c *Claim) {
	m.claims[c.name] = c
	c.queue.claims = append(c.queue.claims, c)
	slices.SortFunc(c.queue.claims, compareClaims)
}

func compareClaims(a, b *Claim) int { return cmp.Compare(a.name, b.name) }

// Claims returns every claim, by name.
func (m *Manager) Claims() []*Claim {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.SortedFunc(maps.Values(m.claims), compareClaims)
}

// Name returns the claim's name.
func (c *Claim) Name() string { return c.name }

// Queue returns the name of the claim's queue.
func (c *Claim) Queue() string { return c.queue.name }

// Status returns how far the claim has come.
func (c *Claim) Status() ClaimStatus {
	c.m.mu.Lock()
	defer c.m.mu.Unlock()
	status := ClaimStatus{
		Backlog: c.backlog, Held: c.held,
		Expired: c.expired, NonPersistent: c.nonPersistent, LostAtStop: c.lostAtStop, Overflowed: c.overflowed,
	}
	status.OldestPut = c.m.putTimeOf(c.oldest())
	return status
}

// Mark is a moment in the order of commits.
type Mark uint64

// Mark returns the present moment.
func (c *Claim) Mark() Mark {
	c.m.mu.Lock()
	defer c.m.mu.Unlock()
	return Mark(c.m.state.LastSeq())
}

// Settled reports whether the claim has settled all that was committed before a mark.
func (c *Claim) Settled(mark Mark) bool {
	c.m.mu.Lock()
	defer c.m.mu.Unlock()
	oldest := c.oldest()
	return oldest == nil || oldest.Place.Seq() > uint64(mark)
}

func (c *Claim) oldest() *store.Entry {
	oldest := oldestAfter(c.queue, &c.passed)
	for _, place := range c.owed {
		if oldest == nil || place.Seq() < oldest.Place.Seq() {
			oldest = c.queue.entries.Entry(place)
		}
	}
	return oldest
}

// Take waits for messages and holds the first of them: at least one, and no more
// than the limits. Held messages do not expire, and their queue cannot be
// cleared. What is there already is returned even if the context has ended.
func (c *Claim) Take(ctx context.Context, maxMessages, maxBytes int) ([]*message.Record, error) {
	m, q := c.m, c.queue
	m.mu.Lock()
	defer m.mu.Unlock()
	for {
		if err := m.expire(q); err != nil {
			return nil, err
		}
		if c.removed || c.held > 0 {
			return nil, message.Errorf(message.ReasonOptionsError, "claim %s is removed, or has yet to settle what it holds", c.name)
		}
		if c.maxBacklog > 0 {
			// What is held cannot be skipped, so it must leave room for newer messages.
			maxMessages = min(maxMessages, c.maxBacklog/2)
		}
		if !q.getInhibited {
			if batch := c.take(min(maxMessages, MaxTake), maxBytes); len(batch) > 0 {
				return m.readRecords(q, batch...)
			}
		}
		if !m.waitFor(ctx, q.watch(), nil) {
			return nil, ctx.Err()
		}
	}
}

// take holds what the claim owes from an earlier batch, or else passes new entries.
func (c *Claim) take(maxMessages, maxBytes int) (batch []stored) {
	batch = make([]stored, 0, max(0, min(maxMessages, c.backlog)))
	fits := func(e *store.Entry) bool {
		located := c.m.locate(e)
		maxBytes -= located.size()
		if len(batch) > 0 && (len(batch) >= maxMessages || maxBytes < 0) {
			return false
		}
		batch = append(batch, located)
		return true
	}
	defer func() { c.held = len(batch) }()

	if len(c.owed) > 0 {
		for _, place := range c.owed {
			if !fits(c.queue.entries.Entry(place)) {
				break
			}
		}
		return batch
	}
	for lane := range store.Lanes {
		for e := range c.queue.entries.From(store.LaneStart(lane) + store.Place(c.passed[lane]) + 1) {
			if e.Place.Lane() != lane || e.Place.Seq() > c.m.visible {
				break
			}
			if !fits(e) {
				return batch
			}
			c.passed[lane], c.owed = e.Place.Seq(), append(c.owed, e.Place)
		}
	}
	return batch
}

// Held reads the held messages again. After a restart they are those of the last
// committed Hold.
func (c *Claim) Held() ([]*message.Record, error) {
	c.m.mu.Lock()
	defer c.m.mu.Unlock()
	if c.m.stopped != nil {
		return nil, c.m.stopped
	}
	batch := make([]stored, c.held)
	for i := range batch {
		batch[i] = c.m.locate(c.queue.entries.Entry(c.owed[i]))
	}
	return c.m.readRecords(c.queue, batch...)
}

// Hold makes the held messages stay held across a restart, once conn commits.
func (c *Claim) Hold(conn *Conn) { c.inUnit(conn, 0, func(*store.Commit) { c.heldDurably = true }) }

// Settle ends the hold, once conn commits. The claim is done with the first n
// messages, and takes the others again before any new ones. Puts that follow it
// in the unit of work, such as dead letters, succeed even on a full disk.
func (c *Claim) Settle(conn *Conn, n int) {
	n = max(n, 0)
	c.inUnit(conn, n, func(commit *store.Commit) {
		settled := c.owed[:min(n, c.held)]
		c.owed, c.backlog = c.owed[len(settled):], c.backlog-len(settled)
		c.held, c.heldDurably = 0, false
		for _, place := range settled {
			c.queue.removeIfSettled(c.queue.entries.Entry(place), commit)
		}
	})
}

// Remove gives up the claim, once conn commits. The messages that all other
// claims have settled then leave the queue. If there is no other, all stay.
func (c *Claim) Remove(conn *Conn) {
	c.inUnit(conn, 0, func(commit *store.Commit) {
		c.removed = true
		if len(c.queue.claims) > 1 {
			for e := range c.queue.entries.From(0) {
				c.queue.removeIfSettled(e, commit)
			}
		}
	})
}

func (q *queue) removeIfSettled(e *store.Entry, commit *store.Commit) {
	if !q.neededBesides(nil, e.Place) {
		commit.Removals = append(commit.Removals, q.ref(e))
	}
}

// neededBesides reports whether any claim but one has yet to settle an entry.
func (q *queue) neededBesides(one *Claim, place store.Place) bool {
	return slices.ContainsFunc(q.claims, func(c *Claim) bool { return c != one && !c.removed && c.needs(place) })
}

// held reports whether any sink has an entry in hand, or a browse has locked it.
func (q *queue) held(place store.Place) bool {
	return q.locks[place] != nil || slices.ContainsFunc(q.claims, func(c *Claim) bool { return c.holds(place) })
}
