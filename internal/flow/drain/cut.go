package drain

import (
	"fmt"

	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

// cut sizes the batches that follow a rejection, until the message at fault is
// alone at the head of the queue. It is not journaled: after a restart the
// destination rejects the message again.
type cut struct {
	// suspects is how many messages at the head include one that is not yet identified.
	suspects int
	// id is the record that was rejected for cause, and ahead how many precede it.
	id, cause string
	ahead     int
}

// recut plans for what is left of a rejected batch, of which held were delivered.
// The sink counts what it was sent, and a cut counts filtered messages too.
func recut(m members, held int, r *sinks.Rejection) (cut, error) {
	records, index := m.sent, r.Index
	if index == sinks.UnknownIndex && len(records) == 1 {
		index = 0
	}
	switch {
	case held >= 0 && held < len(records) && index == sinks.UnknownIndex:
		return cut{suspects: len(m.decided) - m.before(held)}, nil
	case held >= 0 && held <= index && index < len(records):
		return cut{id: m.decided[m.places[index]].ID, cause: fmt.Sprint(r.Cause), ahead: m.before(index) - m.before(held)}, nil
	}
	return cut{}, fmt.Errorf("the sink broke its contract: it holds %d of a batch of %d and rejects index %d: %w", held, len(records), r.Index, r.Cause)
}

// limit is the most messages that the next batch may have.
func (c *cut) limit(usual int) int {
	switch {
	case c.id != "":
		return max(c.ahead, 1)
	case c.suspects > 0:
		return max(c.suspects/2, 1)
	}
	return usual
}

// reached reports whether head, taken alone, is the rejected message. That may
// have expired, or been overtaken, since it was released.
func (c *cut) reached(head *message.Record) bool { return c.ahead == 0 && c.id == head.ID }

// advance notes that n messages were delivered or filtered.
func (c *cut) advance(n int) {
	if c.id != "" && n <= c.ahead {
		c.ahead -= n
		return
	}
	*c = cut{suspects: max(c.suspects-n, 0)}
}
