// Package sinks is the contract between the drain loop and a destination.
//
// The loop journals a batch, hands it to Deliver, and journals its settlement.
// One batch at most is unsettled. After a crash or an error the loop closes the
// sink and opens it again with that batch, and the sink says what became of it.
// A sink that can tell delivers exactly once. One that cannot returns a zero
// Receipt, and delivers at least once.
package sinks

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"mqbridge/mqcore/message"
)

// Sink is one destination. The loop never calls two of its methods at once, and
// each must return soon after its context ends.
//
// An error is an outage, retried for ever through Close and Open, unless it is
// a *Rejection or wraps ErrUnrecognised.
type Sink interface {
	// Open connects, shuts out any earlier attempt that may still be under way,
	// and reports how much of session.InDoubt the destination holds. The rest of
	// that batch is delivered again under a new number.
	Open(ctx context.Context, session Session) (Receipt, error)

	// Deliver returns a nil error once the destination durably holds the whole
	// batch; the receipt's Held is then not read. With a *Rejection, the receipt
	// says exactly what was delivered. With any other error the outcome is in
	// doubt and the receipt is ignored. Deliver must not change or keep the records.
	Deliver(ctx context.Context, batch Batch) (Receipt, error)

	// Close releases what Open acquired. It follows every Open, even a failed one.
	Close() error
}

// Session is what a sink knows of itself when it opens.
type Session struct {
	// Name is the sink's name, and Queue and QMgr say what it drains.
	Name, Queue, QMgr string
	// Identity is a random word of lower-case letters and digits that tells this
	// sink of this store from every other. It lasts until the sink is reset.
	Identity string
	// State is what the sink last saved or returned in a receipt. It is nil for
	// a new Identity.
	State []byte
	// InDoubt is the batch whose outcome is unknown, or nil. One that the first release
	// left lacks its non-persistent members, and so may hold no records. Of a queue on
	// another queue manager it has all, but with no body for those that have gone.
	// A record's ID depends on the sink's mask, which may have changed: match a saved one with IsFrom.
	InDoubt *Batch
	// Save durably replaces State. It may be called from any method until Close.
	Save func(state []byte) error
	// Replicated says that another machine may take the queue manager over, and open
	// the sink there, while this process is merely paused. It can be paused between any
	// check and what follows, so the destination must refuse its late actions, or they
	// must be harmless. Once it is deposed, Save fails and no receipt is acted on.
	Replicated bool
	// Confirm returns nil only if this process led at some moment after the call began.
	// So a fence that was taken before the call is older than that of any later leader.
	// It is set if Replicated is.
	Confirm func() error
	// Logger is never nil, and already names the sink.
	Logger *slog.Logger
}

// Batch is a run of messages in queue order.
type Batch struct {
	// Number rises with each attempt, from 1, and may leave gaps.
	Number uint64
	// Token names this attempt among all others, even those of a cloned or
	// restored data folder. It is at most 64 letters, digits and hyphens.
	Token   string
	Records []*message.Record
}

// Receipt is a sink's account of a batch.
type Receipt struct {
	// Held is how many records, counted from the first, the destination holds.
	Held int
	// DeadLettered and Discarded count those of Held that the sink, as it was told
	// to, set aside at the destination or dropped. They are not counted as delivered.
	DeadLettered, Discarded int
	// State, unless nil, replaces the saved state in the commit that settles them.
	State []byte
}

// Maintainer is a Sink with work that falls due by the clock, such as sealing a file.
type Maintainer interface {
	// Maintain runs after Open, between batches, and when the time that it last
	// returned has come. The zero time means that nothing is due.
	Maintain(ctx context.Context, now time.Time) (next time.Time, err error)
}

// Finisher is a Sink with work to complete before an orderly stop.
type Finisher interface {
	// Finish runs while no batch is in doubt. More batches may follow it.
	Finish(ctx context.Context) error
}

// Pacer is a Sink that chooses how often it is given a batch.
type Pacer interface {
	// BatchInterval is the least time between the starts of two batches, once the
	// sink has caught up. It may depend on the session.
	BatchInterval() time.Duration
}

// Warner is a Sink that can have a fault which does not stop delivery, such as a failing upload.
type Warner interface {
	// Warning is blank when all is well. It is called from any goroutine, at any time.
	Warning() string
}

// Prober is a Sink that can test its destination, for `bridge check --connect`.
type Prober interface {
	// Probe writes nothing there, and does not disturb a running sink of the same
	// name. What it says that it found holds no secret.
	Probe(ctx context.Context) (found string, err error)
}

// Addresser is a Sink whose settings can be replaced while a batch is in doubt, as a connector's are.
type Addresser interface {
	// Destination says where the settings lead, in words with no secret. Two sinks
	// with the same Destination can settle each other's batches.
	Destination() string
}

// Forwarder is a Sink that puts to a queue of the queue manager that it drains.
type Forwarder interface {
	// TargetQueue names that queue, so that a route back to the sink's own can be refused.
	TargetQueue() string
}

// ErrUnrecognised marks a destination whose progress is not what the journal
// expects, as after a restore from backup. Going on could lose or double
// messages, so the sink halts until an operator resets it.
var ErrUnrecognised = errors.New("the destination's progress is not recognised")

// UnknownIndex is the Index of a Rejection that cannot name the record at fault.
// The loop finds it by delivering smaller batches.
const UnknownIndex = -1

// Rejection says that the destination can never take a record. The sink stays
// open. The loop delivers the records before it, and then dead-letters it.
type Rejection struct {
	// Index is the record's place in the batch, or UnknownIndex.
	Index int
	// Cause is shown to operators, so it must not quote the body.
	Cause error
}

func (r *Rejection) Error() string { return fmt.Sprintf("message rejected: %v", r.Cause) }

func (r *Rejection) Unwrap() error { return r.Cause }
