package drain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"mqbridge/mqcore"
)

const (
	settledPoll = 10 * time.Millisecond
	finishRetry = time.Second
)

// Counts say what has become of a sink's messages.
type Counts struct {
	Delivered, DeadLettered, Filtered uint64
	// Dropped is those that overflowed, expired or were skipped by an operator.
	Dropped uint64
}

func (c Counts) since(before Counts) Counts {
	return Counts{c.Delivered - before.Delivered, c.DeadLettered - before.DeadLettered, c.Filtered - before.Filtered, c.Dropped - before.Dropped}
}

// Tally returns every sink's counts, by name. It needs no Set, so a caller who is
// about to start one misses nothing that its loops do.
func Tally(m *mqcore.Manager) map[string]Counts {
	tally := map[string]Counts{}
	for _, claim := range m.Claims() {
		tally[claim.Name()] = countsOf(m, claim.Name(), claim)
	}
	for name := range m.Keys(accountKeySpace) {
		tally[name] = countsOf(m, name, unclaimed{})
	}
	return tally
}

// countsOf reads the journal's key, which unlike the ledger changes with the claim.
func countsOf(m *mqcore.Manager, name string, claim source) Counts {
	stored, _ := m.Key(keySpace, name)
	p, _ := parseProgress(stored) // Start reports a key that cannot be read.
	status := claim.Status()
	return Counts{p.Delivered, p.DeadLettered, p.Filtered, p.Skipped + status.Expired + status.Overflowed}
}

// Outcome is how DrainNow went for one sink.
type Outcome struct {
	Name string
	// Counts may include messages that arrived meanwhile.
	Counts
	// Err is nil only if the sink has settled all that was queued, dropped none, and finished.
	Err error
}

// DrainNow waits until each sink has settled what is queued now, and has it finish,
// as at a stop. The sinks then run on. It waits out an outage until ctx ends, but
// not a state that needs an operator. The outcomes count from before, a Tally.
func (s *Set) DrainNow(ctx context.Context, m *mqcore.Manager, before map[string]Counts) []Outcome {
	runners, claims := s.all(), m.Claims()
	outcomes := make([]Outcome, len(runners))
	var wg sync.WaitGroup
	for i, r := range runners {
		outcomes[i] = Outcome{Name: r.spec.Name, Err: cmp.Or(r.needsOperator(), errRemoved)}
		if at := slices.IndexFunc(claims, func(c *mqcore.Claim) bool { return c.Name() == r.spec.Name }); at >= 0 {
			mark := claims[at].Mark()
			settled := func() bool { return claims[at].Settled(mark) }
			wg.Go(func() { outcomes[i] = r.drainTo(ctx, claims[at], settled, before[r.spec.Name]) })
		} else if remote := r.ledger.remote(); remote != nil {
			// A remote queue has no marks, so the sink must come to its end.
			now := time.Now()
			settled := func() bool { return remote.view().drained.After(now) }
			wg.Go(func() { outcomes[i] = r.drainTo(ctx, remote, settled, before[r.spec.Name]) })
		}
	}
	wg.Wait()
	return outcomes
}

var errRemoved = errors.New("it has been stopped or removed")

func (r *runner) drainTo(ctx context.Context, claim source, settled func() bool, before Counts) Outcome {
	err := r.awaitSettled(ctx, claim, settled)
	dropped := countsOf(r.manager, r.spec.Name, claim).since(before).Dropped
	if err == nil {
		err = r.awaitFinished(ctx)
	}
	if err == nil && dropped > 0 {
		err = fmt.Errorf("%s will never be delivered, having overflowed maxBacklog, expired or been skipped; `bridge status` counts each",
			messages(int(dropped)))
	}
	counts := countsOf(r.manager, r.spec.Name, claim).since(before)
	counts.Dropped = dropped
	return Outcome{r.spec.Name, counts, err}
}

func (r *runner) awaitSettled(ctx context.Context, claim source, settled func() bool) error {
	for !settled() {
		if err := r.needsOperator(); err != nil {
			return err
		}
		select {
		case <-time.After(settledPoll):
		case <-ctx.Done():
			return fmt.Errorf("time ran out with a backlog of %s: %s", messages(claim.Status().Backlog), r.whyBehind())
		}
	}
	return nil
}

func (r *runner) whyBehind() string {
	if status := r.status(); status.Trouble != "" {
		return status.Trouble + "; " + status.NextStep
	}
	if !r.currentCondition().calling.IsZero() {
		return "it was waiting for its destination; check that, or allow longer"
	}
	return fmt.Sprintf("no fault shows; allow longer, and see that %s is not GET(DISABLED)", r.spec.Queue)
}

func (r *runner) needsOperator() error {
	if err := r.manager.Err(); err != nil {
		return err
	}
	if c := r.currentCondition(); c.state != Running && c.state != Retrying {
		return fmt.Errorf("it is %s: %s; %s", c.state, c.trouble, c.nextStep)
	}
	return nil
}

func (r *runner) awaitFinished(ctx context.Context) error {
	for {
		outage, err := r.finish(ctx)
		if outage == nil || err != nil {
			return err
		}
		select {
		case <-time.After(finishRetry):
		case <-ctx.Done():
			return fmt.Errorf("time ran out before it could finish: %w; %s", outage, stepOutage)
		}
	}
}

// finish stops the loop in good order, which seals its files, and starts it again.
func (r *runner) finish(ctx context.Context) (outage, err error) {
	r.control.Lock()
	defer r.control.Unlock()
	if r.closed {
		return nil, errRemoved
	}
	if err := r.needsOperator(); err != nil {
		return nil, err
	}
	trouble := r.currentCondition().trouble
	if l := r.stop(ctx); l != nil {
		outage = l.err
	}
	if trouble != "" && errors.Is(outage, context.Canceled) {
		outage = errors.New(trouble) // The stop cut an attempt short, which says less.
	}
	if r.manager.Err() == nil {
		r.start()
	}
	return outage, r.needsOperator()
}
