package mqcore

import (
	"strconv"
	"strings"
	"time"

	"mqbridge/internal/catalog"
	"mqbridge/internal/store"
	"mqbridge/mqcore/message"
	"mqbridge/streamq"
)

// queue is a local queue: its entries, and all that the manager knows of it.
type queue struct {
	name    string
	entries *store.Queue
	settings
	// copyRoute is the route of the copies that this queue streams.
	copyRoute string
	claims    []*Claim

	// uncommittedPuts hold their share of MAXDEPTH, but are not entries yet.
	uncommittedPuts        int
	handles                int
	inputs, outputs        int
	changed                chan struct{}
	puts, gets             uint64
	expired, copies        uint64
	lostCopies             map[message.Reason]uint64
	lastPut, lastGet       time.Time
	lostCopiesLastReported time.Time
}

// settings are a queue's attributes in the form in which puts and gets use them.
type settings struct {
	putInhibited, getInhibited bool
	persistence, priority      int32
	fifo                       bool
	maxDepth, maxLength        int
	capExpiry                  int32
	streamQ                    string
	streamQoS                  streamq.QoS
}

func settingsOf(a Attributes) settings {
	s := settings{
		putInhibited: a["PUT"] == "DISABLED",
		getInhibited: a["GET"] == "DISABLED",
		priority:     int32(number(a["DEFPRTY"])),
		fifo:         a["MSGDLVSQ"] == "FIFO",
		maxDepth:     number(a["MAXDEPTH"]),
		maxLength:    number(a["MAXMSGL"]),
		capExpiry:    catalog.CapExpiry(a),
		streamQ:      a["STREAMQ"],
		streamQoS:    streamq.QoS(a["STRMQOS"]),
	}
	if a["DEFPSIST"] == "YES" {
		s.persistence = message.Persistent
	}
	return s
}

// limits are the queue manager's attributes in the same form.
type limits struct {
	maxLength, maxUncommitted, maxHandles int
}

func limitsOf(a Attributes) limits {
	return limits{number(a["MAXMSGL"]), number(a["MAXUMSGS"]), number(a["MAXHANDS"])}
}

// number reads an attribute that the catalog has checked.
func number(value string) int {
	n, _ := strconv.Atoi(value)
	return n
}

func (m *Manager) localQueue(name string) (*queue, error) {
	if q := m.queues[name]; q != nil {
		return q, nil
	}
	return nil, unknownObject(LocalQueue, name)
}

// depth is CURDEPTH, which counts uncommitted puts and not uncommitted gets.
func (q *queue) depth() int { return q.entries.Ready() + q.uncommittedPuts }

func (q *queue) uncommitted() int { return q.uncommittedPuts + q.entries.Locked() }

func (q *queue) ref(e *store.Entry) store.Ref {
	return store.Ref{Queue: q.entries.ID, Place: e.Place, Persistent: e.Persistent}
}

func (q *queue) countHandle(o OpenOptions, change int) {
	q.handles += change
	if o.Input {
		q.inputs += change
	}
	if o.Output {
		q.outputs += change
	}
}

func (q *queue) claimNames() []string {
	var names []string
	for _, claim := range q.claims {
		names = append(names, claim.name)
	}
	return names
}

func (q *queue) checkUnclaimed() error {
	if len(q.claims) == 0 {
		return nil
	}
	return message.Errorf(message.ReasonObjectInUse, "%s is drained by sink %s; browse it instead, or remove the sink first",
		q.name, strings.Join(q.claimNames(), " and "))
}

// watch returns a channel that is closed when a waiting reader should look again.
func (q *queue) watch() <-chan struct{} {
	if q.changed == nil {
		q.changed = make(chan struct{})
	}
	return q.changed
}

func (q *queue) wake() {
	if q.changed != nil {
		close(q.changed)
		q.changed = nil
	}
}
