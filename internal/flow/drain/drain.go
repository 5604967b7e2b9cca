// Package drain is the one loop from a queue to a sink.
//
// A batch takes four steps: take its members, commit the intent, deliver, and
// commit the settlement. From the second until the fourth the batch is in doubt.
// There is one way out of doubt, whether a crash or an error caused it: open the
// sink afresh and ask what became of the batch.
//
// A filter stands between the held messages and the batch. What it leaves out is
// settled by the same commit as the messages around it.
//
// A queue on another queue manager adds a fifth step, the commit there. The files
// named remote are that source, and docs/remote-input.md explains its recovery.
//
// An operator's command stops the sink's loop, changes what is journaled, and
// starts the loop again, so the loop itself knows nothing of commands.
package drain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"mqbridge/mqcore"
	"mqbridge/sinks"
)

// Spec says what one sink drains, and where to.
type Spec struct {
	Name, Queue string
	// From, unless nil, is the other queue manager that Queue is on.
	From *Remote
	// DeadLetterQueue takes what the destination rejects or the mask cannot read. It may be blank.
	DeadLetterQueue string
	// Kind says who can read the sink's saved state: "kafka", "file" and so on.
	Kind string
	Sink sinks.Sink
	// Filter runs before the sink sees a message. Dead letters are the originals.
	Filter Filter
	// MaxBacklog, unless 0, is how far the sink may fall behind before it skips the oldest.
	MaxBacklog int
	// BatchMessages, unless 0, takes the place of Options.BatchMessages.
	BatchMessages int
	// MinBackoff and MaxBackoff, unless 0, take the place of those in Options.
	MinBackoff, MaxBackoff time.Duration
	// Managed marks a sink that Put and Retire look after, not the sinks file.
	Managed bool
	// StartPaused has Start pause the sink, which so has its claim before any loop runs.
	StartPaused bool
	// CheckResume, unless nil, may refuse to let Resume end a pause.
	CheckResume func() error
}

// Options tune every loop of a Set. The zero value is ready for use.
type Options struct {
	Logger *slog.Logger
	// BatchMessages and BatchBytes bound a batch, which always has at least one message.
	BatchMessages, BatchBytes int
	// BatchInterval is the least time from the start of a batch that was not full
	// to the next, so that a trickle does not cost two commits a message.
	BatchInterval time.Duration
	// MinBackoff and MaxBackoff bound the wait between attempts.
	MinBackoff, MaxBackoff time.Duration
	// CallTimeout bounds each call of a sink's method.
	CallTimeout time.Duration
	// RemoteWait is how long one call waits at an empty remote queue, and so how
	// long DrainNow may take to learn that it is empty.
	RemoteWait time.Duration
}

func (o Options) withDefaults() Options {
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.BatchMessages = min(cmp.Or(o.BatchMessages, 5000), mqcore.MaxTake)
	o.BatchBytes = cmp.Or(o.BatchBytes, 4<<20)
	o.BatchInterval = cmp.Or(o.BatchInterval, 10*time.Millisecond)
	o.MinBackoff = cmp.Or(o.MinBackoff, 100*time.Millisecond)
	o.MaxBackoff = cmp.Or(o.MaxBackoff, 10*time.Second)
	o.CallTimeout = cmp.Or(o.CallTimeout, 5*time.Minute)
	o.RemoteWait = cmp.Or(o.RemoteWait, time.Second)
	return o
}

// Set is the sinks of one queue manager. Its methods are safe for concurrent use.
type Set struct {
	manager *mqcore.Manager
	options Options

	// membership is held throughout Put and Stop, and taken before a runner's control.
	// A loop holds it while it stands aside, and never waits for it.
	membership sync.Mutex
	stopped    bool

	mu      sync.Mutex
	runners []*runner // by name
}

// Start claims each sink's queue and starts its loop. It does not wait for any
// destination. A claim that no spec names is kept, and reported as Unconfigured.
// A manager has one Set at a time, which must be stopped before it is closed.
func Start(m *mqcore.Manager, specs []Spec, o Options) (*Set, error) {
	if err := Check(m, specs); err != nil {
		return nil, err
	}
	specs, err := guardForwarders(m, specs)
	if err != nil {
		return nil, err
	}
	all := slices.Clone(specs)
	for _, claim := range m.Claims() {
		if !slices.ContainsFunc(specs, func(s Spec) bool { return s.Name == claim.Name() }) {
			all = append(all, Spec{Name: claim.Name(), Queue: claim.Queue()})
		}
	}
	for name := range m.Keys(accountKeySpace) {
		if !slices.ContainsFunc(all, func(s Spec) bool { return s.Name == name }) {
			a, _, _ := storedAccount(m, name) // openLedger reports one that cannot be read.
			all = append(all, Spec{Name: name, Queue: a.Queue})
		}
	}
	slices.SortFunc(all, func(a, b Spec) int { return cmp.Compare(a.Name, b.Name) })

	// Every claim is made before any loop runs, or a quick sink would settle
	// queued messages before a new one had claimed them.
	set := &Set{manager: m, options: o.withDefaults()}
	for _, spec := range all {
		r, err := set.newRunner(spec)
		if err == nil {
			r.ledger, err = openLedger(m, spec, func(p *progress) { p.Paused = p.Paused || spec.StartPaused })
		}
		if err != nil {
			_ = set.Stop(context.Background()) // no loop runs yet
			return nil, fmt.Errorf("sink %s: %w", spec.Name, err)
		}
		set.runners = append(set.runners, r)
	}
	for _, r := range set.runners {
		if err := r.claimIfShared(); err != nil {
			_ = set.Stop(context.Background()) // no loop runs yet
			return nil, fmt.Errorf("sink %s: %w", r.spec.Name, err)
		}
	}
	for _, r := range set.runners {
		r.start()
	}
	return set, nil
}

// Stop lets each sink settle the batch in flight and finish, and interrupts
// those still at it when ctx ends. An interrupted batch stays in doubt until the
// next start, so the error is news, and never means a loss.
func (s *Set) Stop(ctx context.Context) error {
	s.membership.Lock()
	defer s.membership.Unlock()
	s.stopped = true
	runners := s.all()
	errs := make([]error, len(runners))
	var wg sync.WaitGroup
	for i, r := range runners {
		wg.Go(func() {
			// A Retire may put another runner in its place first.
			if r := s.lock(r.spec.Name); r != nil {
				defer r.control.Unlock()
				errs[i] = r.close(ctx)
			}
		})
	}
	wg.Wait()
	return errors.Join(errs...)
}

// Statuses reports on every sink, in order of name.
func (s *Set) Statuses() []Status {
	statuses := []Status{}
	for _, r := range s.all() {
		statuses = append(statuses, r.status())
	}
	return statuses
}

// Status reports on one sink, if there is one of that name.
func (s *Set) Status(name string) (Status, bool) {
	if r := s.find(name); r != nil {
		return r.status(), true
	}
	return Status{}, false
}

func (s *Set) find(name string) *runner {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.runners, func(r *runner) bool { return r.spec.Name == name }); i >= 0 {
		return s.runners[i]
	}
	return nil
}

func (s *Set) specs() (specs []Spec) {
	for _, r := range s.all() {
		specs = append(specs, r.spec)
	}
	return specs
}

func (s *Set) all() []*runner {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.runners)
}
