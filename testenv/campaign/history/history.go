// Package history records what the clients of a fault campaign were told, and
// checks that against what the queues and sinks hold.
//
// Clients record units of work. Each queue and sink is declared with
// [History.Expect] and fed its messages in order, during the run or after it.
// [History.Check] then gives the verdict. Everything is safe for concurrent use.
//
// A message costs 4 bytes, 8 for each get, 1 for each destination, and 4 more
// where that is at-least-once.
package history

import (
	"sync"

	"mqbridge/mqcore/message"
)

// Outcome is what a client was told about a unit of work.
type Outcome uint8

// The outcomes. A unit is Unknown until it ends.
const (
	Unknown Outcome = iota
	Committed
	// BackedOut also covers a unit that was refused, or whose commit was never asked for.
	BackedOut
)

func (o Outcome) String() string { return [...]string{"unknown", "committed", "backed out"}[o] }

// History is the record of one campaign.
type History struct {
	mu       sync.Mutex
	clients  []*Client
	holdings []*Holding
	totals   Totals
	// found has the violations that show in one message alone.
	found Report
}

// Totals count the units of work that have ended.
type Totals struct {
	// Committed, BackedOut and Unknown count units.
	Committed, BackedOut, Unknown int
	// Puts and Gets count the messages of the committed units.
	Puts, Gets int
}

// New returns an empty history.
func New() *History { return &History{} }

// Totals returns the counts so far.
func (h *History) Totals() Totals {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.totals
}

// Client is an application that runs one unit of work after another.
type Client struct {
	h           *History
	id          uint32
	name, queue string
	units       []*Unit
	// msgIDs has a digest for each number given out.
	msgIDs []uint32
}

// NewClient adds a client that puts to one queue, and gets from the same.
func (h *History) NewClient(name, queue string) *Client {
	h.mu.Lock()
	defer h.mu.Unlock()
	c := &Client{h: h, id: uint32(len(h.clients)), name: name, queue: queue}
	h.clients = append(h.clients, c)
	return c
}

// Totals returns the client's own counts. Units in flight count as unknown.
func (c *Client) Totals() (t Totals) {
	c.h.mu.Lock()
	defer c.h.mu.Unlock()
	for _, u := range c.units {
		t.add(u)
	}
	return t
}

// Unit is a unit of work.
type Unit struct {
	client       *Client
	first, count uint32
	gets         []Key
	outcome      Outcome
}

// Begin numbers the puts of a unit. It must come before any of them is sent.
func (c *Client) Begin(puts int) *Unit {
	c.h.mu.Lock()
	defer c.h.mu.Unlock()
	u := &Unit{client: c, first: uint32(len(c.msgIDs)), count: uint32(puts)}
	c.msgIDs = append(c.msgIDs, make([]uint32, puts)...)
	c.units = append(c.units, u)
	return u
}

// Puts returns the messages to put, in order.
func (u *Unit) Puts() []Key {
	keys := make([]Key, u.count)
	for i := range keys {
		keys[i] = Key{u.client.id, u.first + uint32(i)}
	}
	return keys
}

// Sent records the MsgId that the client chose for a put, or was given.
func (u *Unit) Sent(key Key, msgID message.ID) {
	h := u.client.h
	h.mu.Lock()
	defer h.mu.Unlock()
	h.matchMsgID(u.client.name, key, msgID)
}

// Got records a message that the unit got.
func (u *Unit) Got(m Message) {
	h := u.client.h
	h.mu.Lock()
	defer h.mu.Unlock()
	key, ok := h.inspect(u.client.name, m, true)
	switch {
	case !ok:
	case h.clients[key.Client].queue != u.client.queue:
		h.found.add(Foreign, u.client.name, "%v was not put to %s", key, u.client.queue)
	default:
		u.gets = append(u.gets, key)
	}
}

// End records what the client was told. It is called once.
func (u *Unit) End(outcome Outcome) {
	h := u.client.h
	h.mu.Lock()
	defer h.mu.Unlock()
	u.outcome = outcome
	h.totals.add(u)
}

func (t *Totals) add(u *Unit) {
	switch u.outcome {
	case Committed:
		t.Committed++
		t.Puts += int(u.count)
		t.Gets += len(u.gets)
	case BackedOut:
		t.BackedOut++
	case Unknown:
		t.Unknown++
	}
}
