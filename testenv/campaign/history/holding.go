package history

import "slices"

// Destination describes a queue or a sink.
type Destination struct {
	Name string
	// Queues are those whose puts it should hold. None means all.
	Queues []string
	// Original marks the queue that clients put to and get from, which should hold what they have not got.
	Original bool
	// AtLeastOnce allows a message to come again with the same Message.ID.
	AtLeastOnce bool
	// Takes says which messages it should hold, usually by Key.Share. Nil means all.
	Takes func(Key) bool
	// Unordered is for a destination that promises no order.
	Unordered bool
	// BodyOnly is for one that carries no MsgId or CorrelId.
	BodyOnly bool
}

// Holding gathers what one destination holds.
type Holding struct {
	h *History
	d Destination
	// marks and ids are by client and number, and next is by client.
	marks table[mark]
	ids   table[uint32]
	next  map[uint32]uint32
	held  int
	// repeats counts the duplicates that are allowed.
	repeats int
}

type mark uint8

const (
	present mark = 1 << iota
	// late came after a higher number of its client, and overtaken after the very next.
	late
	overtaken
)

// table holds a value for each key, and grows as it is written.
type table[T any] [][]T

func (t table[T]) get(k Key) (value T) {
	if int(k.Client) < len(t) && int(k.Number) < len(t[k.Client]) {
		return t[k.Client][k.Number]
	}
	return value
}

func (t *table[T]) at(k Key) *T {
	*t = append(*t, make([][]T, max(0, int(k.Client)+1-len(*t)))...)
	row := &(*t)[k.Client]
	*row = append(*row, make([]T, max(0, int(k.Number)+1-len(*row)))...)
	return &(*row)[k.Number]
}

// Expect declares a destination. One that is then fed nothing has lost everything.
func (h *History) Expect(d Destination) *Holding {
	h.mu.Lock()
	defer h.mu.Unlock()
	o := &Holding{h: h, d: d, next: map[uint32]uint32{}}
	h.holdings = append(h.holdings, o)
	return o
}

// Add records the destination's next message.
func (o *Holding) Add(m Message) {
	h := o.h
	h.mu.Lock()
	defer h.mu.Unlock()
	key, ok := h.inspect(o.d.Name, m, !o.d.BodyOnly)
	switch {
	case !ok:
	case !o.covers(h.clients[key.Client]) || !o.takes(key):
		h.found.add(Foreign, o.d.Name, "%v belongs elsewhere", key)
	case !o.has(key):
		o.addFirst(key, m.ID)
	case !o.d.AtLeastOnce:
		h.found.add(Duplicate, o.d.Name, "%v is there again", key)
	case m.ID == "" || o.ids.get(key) != digest([]byte(m.ID)):
		h.found.add(Duplicate, o.d.Name, "%v is there again, and its id %q does not show that", key, m.ID)
	default:
		o.repeats++
	}
}

func (o *Holding) addFirst(key Key, id string) {
	marks := present
	if key.Number < o.next[key.Client] {
		marks |= late
		if o.has(Key{key.Client, key.Number + 1}) {
			marks |= overtaken
		}
	} else {
		o.next[key.Client] = key.Number + 1
	}
	*o.marks.at(key) = marks
	if o.d.AtLeastOnce {
		*o.ids.at(key) = digest([]byte(id))
	}
	o.held++
}

// NextPartition says that what follows has an order of its own.
func (o *Holding) NextPartition() {
	o.h.mu.Lock()
	defer o.h.mu.Unlock()
	clear(o.next)
}

func (o *Holding) has(key Key) bool   { return o.marks.get(key)&present != 0 }
func (o *Holding) takes(key Key) bool { return o.d.Takes == nil || o.d.Takes(key) }

func (o *Holding) covers(c *Client) bool {
	return len(o.d.Queues) == 0 || slices.Contains(o.d.Queues, c.queue)
}
