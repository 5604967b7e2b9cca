package drain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mqbridge/internal/mq/mqclient"
	"mqbridge/mqcore/message"
)

// Remote is the queue manager on which a sink's queue is.
type Remote struct {
	Settings mqclient.Settings
	// MustBeEmpty, unless blank, is a queue there on which a message keeps the sink
	// from taking anything: the state queue of the connector that it replaces.
	MustBeEmpty string
}

// String names the queue manager and its addresses, and no credential.
func (r *Remote) String() string {
	if r == nil {
		return ""
	}
	return strings.TrimPrefix(r.Settings.QMgr+" at "+strings.Join(r.Settings.Addrs, ","), " at ")
}

// place names a spec's queue in a way that no local queue shares with a remote one.
func (s Spec) place() string {
	if s.From == nil {
		return s.Queue
	}
	return s.Queue + " on " + s.From.String()
}

// checkRemote makes no connection. The exclusive open keeps apart two sinks that
// reach one queue by different addresses or aliases.
func checkRemote(spec Spec, all []Spec) error {
	addrs := spec.From.Settings.Addrs
	if len(addrs) == 0 {
		return errors.New("from: it needs a connName, such as mq1(1414)")
	}
	if spec.MaxBacklog != 0 {
		return errors.New("maxBacklog applies only to a queue of this queue manager; leave it out")
	}
	for _, other := range all {
		if other.From == nil || other.Name == spec.Name || other.Queue != spec.Queue {
			continue
		}
		for _, addr := range other.From.Settings.Addrs {
			if slices.ContainsFunc(addrs, func(a string) bool { return strings.EqualFold(a, addr) }) {
				return fmt.Errorf("sink %s drains %s too, and a remote queue has one sink; give each a queue of its own", other.Name, spec.place())
			}
		}
	}
	return nil
}

// ErrStateQueue marks a MustBeEmpty queue that holds a message.
var ErrStateQueue = errors.New("the old connector's state queue holds a message")

const (
	stepStateQueue = "have the old connector finish its last batch, as docs/migration.md says under \"Emptying the state queue\""
	stepRemote     = "check the other queue manager and the way to it, which `bridge ping` does step by step; the sink goes on unaided"
	stepInUse      = "stop whatever else gets from that queue; after a cut link it is the sink's own last connection, which ends at the channel's heartbeat"
)

// CheckStateQueue connects, and returns ErrStateQueue if from.MustBeEmpty holds a
// message. Any other error means that it could not look. It takes nothing.
func CheckStateQueue(ctx context.Context, from Remote) error {
	if from.MustBeEmpty == "" {
		return nil
	}
	conn, err := mqclient.Dial(ctx, from.Settings)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }() // it only reads
	if err = checkEmpty(ctx, conn, from.MustBeEmpty); errors.Is(err, ErrStateQueue) {
		return fmt.Errorf("%w; %s", err, stepStateQueue)
	}
	return err
}

func checkEmpty(ctx context.Context, conn *mqclient.Conn, name string) error {
	if name == "" {
		return nil
	}
	queue, err := conn.Open(ctx, name, mqclient.OpenOptions{Browse: true})
	if errors.Is(err, message.ReasonUnknownObjectName) {
		return nil // It was deleted after the cut-over.
	} else if err != nil {
		return fmt.Errorf("open the state queue %s: %w", name, err)
	}
	switch _, err = queue.Get(ctx, mqclient.GetOptions{BrowseFirst: true}); {
	case err == nil:
		return fmt.Errorf("%w (%s), so messages that it has delivered may still be queued", ErrStateQueue, name)
	case !errors.Is(err, message.ReasonNoMsgAvailable):
		return fmt.Errorf("browse the state queue %s: %w", name, err)
	}
	return queue.Close(ctx)
}

// remoteError is a failure at the far end. It hides its cause, whose reason code
// would pass for one of this queue manager's.
type remoteError struct {
	text, nextStep string
	awaitsCutOver  bool
}

func (e *remoteError) Error() string { return e.text }

func newRemoteError(place string, cause error) error {
	e := &remoteError{text: fmt.Sprintf("%s: %v", place, cause), nextStep: stepRemote}
	switch {
	case errors.Is(cause, ErrStateQueue):
		e.nextStep, e.awaitsCutOver = stepStateQueue+"; the sink goes on unaided", true
	case errors.Is(cause, message.ReasonObjectInUse):
		e.nextStep = stepInUse
	}
	return e
}

// retrying is the condition of a loop that will try again after err.
func retrying(err error) condition {
	c := condition{state: Retrying, trouble: err.Error(), nextStep: stepOutage}
	if e, ok := errors.AsType[*remoteError](err); ok {
		c.nextStep, c.awaitsCutOver = e.nextStep, e.awaitsCutOver
	}
	return c
}

// remote returns the sink's source if that is on another queue manager, or nil.
func (l *ledger) remote() *remoteSource {
	if place := l.place.Load(); place != nil {
		s, _ := (*place).(*remoteSource)
		return s
	}
	return nil
}

// claimRemote gives the sink an account of its remote queue. It makes no connection.
func (l *ledger) claimRemote(spec Spec) error {
	if s := l.remote(); s != nil && s.account.Queue == spec.Queue {
		return nil
	}
	if err := l.dropRemote(); err != nil {
		return err
	}
	s := newRemoteSource(l, account{Version: accountVersion, Queue: spec.Queue})
	l.setSource(s)
	return s.record(func(*account) {})
}

// dropRemote closes the account of a remote queue, if there is one and it is clear.
func (l *ledger) dropRemote() error {
	s := l.remote()
	if s == nil {
		return nil
	}
	if err := l.unfinished(); err != nil {
		return fmt.Errorf("it cannot leave %s yet, so run it once more as it was: %w", s.account.Queue, err)
	}
	s.Remove(l.conn)
	if err := l.update(func(p *progress) { p.Unclaimed = true }); err != nil {
		return err
	}
	l.setSource(unclaimed{})
	return nil
}

// unfinished says why another program cannot safely take over the sink's remote queue.
func (l *ledger) unfinished() error {
	s := l.remote()
	if s == nil {
		return nil
	}
	a := s.view().account
	if n := len(a.Batch) + len(a.Owed) + len(a.Leaving); n > 0 {
		return fmt.Errorf("%w: up to %s that the destination holds may still be on %s of %s, and anything else that drains it would repeat them",
			ErrInDoubt, messages(n), a.Queue, a.QMgr)
	}
	return nil
}

// catchUp connects to a remote queue, and removes from it what the sink has settled.
func (l *loop) catchUp() error {
	if s := l.ledger.remote(); s != nil {
		return s.catchUp(l.allowed, l.runner)
	}
	return nil
}

// letGo removes from a remote queue what the sink has settled, and leaves the queue
// to others. The loop must be stopped, or be the caller.
func (r *runner) letGo(ctx context.Context) error {
	s := r.ledger.remote()
	if s == nil {
		return nil
	}
	defer s.hangUp()
	var err error
	if a := s.account; len(a.Owed)+len(a.Leaving) > 0 && r.manager.Err() == nil {
		err = s.catchUp(ctx, r)
	}
	if left := r.ledger.unfinished(); left != nil {
		return errors.Join(left, err)
	}
	return nil
}

// leave ends a loop's run, with a last try at what a remote queue should not be left with.
func (l *loop) leave() {
	if l.ledger.remote() == nil {
		return
	}
	if p := l.ledger.current(); p.Token != "" && p.Halted == "" && l.allowed.Err() == nil && l.manager.Err() == nil {
		l.err = cmp.Or(l.session(func() error { return nil }), l.err)
	}
	if err := l.letGo(l.allowed); err != nil {
		l.log.Error("sink stopped with work unfinished on its remote queue", "trouble", err,
			"next", "run this sink again before anything else drains that queue")
		l.err = cmp.Or(l.err, err)
	}
}
