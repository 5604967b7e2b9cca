package mqcore

import (
	"strings"
	"time"

	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// queue is a queue of any type. Only a local one has entries.
type queue struct {
	name       string
	definition *definition
	settings
	reliance
	// creator is the user who opened the model, if this is a dynamic queue of this run.
	creator string
	deleted bool

	entries *store.Queue
	// copyStep is how the copies that this queue streams differ from their originals.
	copyStep route
	claims   []*Claim
	tails    []*Tail
	// expectsSink is set while ExpectSink names the queue.
	expectsSink bool
	// uncommittedPuts hold their share of MAXDEPTH, but are not entries yet.
	uncommittedPuts int
	// takenPuts counts those of them that their own unit of work has got.
	takenPuts       int
	inputs, outputs int
	exclusive       bool
	changed         chan struct{}
	// notified holds the handles that have called Notify since the last change.
	notified map[*Queue]struct{}
	sieves   map[*sieves]struct{}
	// returns counts the times that an entry has become available again.
	returns uint64
	// locks holds the entries that a browse has locked. They stay among the ready ones.
	locks map[store.Place]*Queue
	marks browseMarks

	counts
	// sinceEvent is where the figures of the next performance event start.
	sinceEvent struct {
		time       time.Time
		puts, gets uint64
		highDepth  int
	}
}

// reliance counts the handles whose names resolve through a definition. They
// fail once its generation has risen.
type reliance struct{ handles, generation int }

type counts struct {
	puts, gets, expired, copies uint64
	lastPut, lastGet            time.Time
	lostCopiesLastReported      time.Time
}

func (q *queue) kind() ObjectType { return q.definition.Type }

func (q *queue) isRemoteDefinition() bool { return q.kind() == RemoteQueue }

func (m *Manager) localQueue(name string) (*queue, error) {
	if _, err := m.definition(LocalQueue, name); err != nil {
		return nil, err
	}
	return m.queues[name], nil
}

// depth is CURDEPTH, which counts uncommitted puts and not uncommitted gets.
func (q *queue) depth() int { return q.entries.Ready() + q.uncommittedPuts - q.takenPuts }

func (q *queue) uncommitted() int { return q.uncommittedPuts + q.entries.Locked() }

func (q *queue) ref(e *store.Entry) store.Ref {
	return store.Ref{Queue: q.entries.ID, Place: e.Place, Persistent: e.Persistent}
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
	if len(q.notified) > 0 {
		for handle := range q.notified {
			signal(handle.wake)
		}
		clear(q.notified)
	}
}

// offerAgain must follow whatever makes a message available again, as readers may
// have passed its place meanwhile.
func (q *queue) offerAgain(place store.Place) {
	for s := range q.sieves {
		s.of(place.Provisional()).reconsider(place)
	}
	q.returns++
	q.wake()
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// ready returns the entry at a place, unless it has gone or a unit of work has it.
func (q *queue) ready(place store.Place) *store.Entry { return q.entries.ReadyAt(place) }
