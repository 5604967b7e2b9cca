//go:build linux && amd64

package campaign

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"mqbridge/testenv"
)

// mostPending bounds the steps that have begun or wait for their victims, so that
// the quick ones stay among the slow and do not run ahead.
const mostPending = 12

// step is one fault of a plan.
type step struct {
	strike
	kind      string
	gap, hold time.Duration
}

// newPlan has each kind of fault once, and then draws them by weight.
func newPlan(r *rig, seed uint64, count int) []step {
	dice := rand.New(rand.NewPCG(seed, 0))
	kinds, weighted := r.faults(), []fault(nil)
	for _, f := range kinds {
		for range f.weight {
			weighted = append(weighted, f)
		}
	}
	plan := make([]step, count)
	for i := range plan {
		f := pick(dice, weighted)
		if i < len(kinds) {
			f = kinds[i]
		}
		plan[i] = step{
			strike: f.aim(r, dice), kind: f.name,
			gap:  time.Duration(dice.Int64N(int64(2 * r.meanGap))),
			hold: f.longest/10 + time.Duration(dice.Int64N(int64(f.longest*9/10))),
		}
	}
	return plan
}

// inflict carries out a plan, and returns when all is healed. Step i waits for
// its gap and for due(i), and is reported as it begins.
func (r *rig) inflict(ctx context.Context, plan []step, due func(ctx context.Context, i int) error, report func(int, step)) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(1 + mostPending)
	group.Go(func() error {
		for i, s := range plan {
			gap := time.After(s.gap)
			if err := due(ctx, i); err != nil {
				return err
			}
			<-gap
			group.Go(func() error {
				// In one order, so that no two steps wait for each other.
				for _, victim := range slices.Sorted(slices.Values(s.victims)) {
					if err := r.turns.take(ctx, victim); err != nil {
						return err
					}
					defer r.turns.end(victim)
				}
				report(i, s)
				if err := s.run(ctx); err != nil {
					return fmt.Errorf("fault %d, %s: %w", i+1, s.kind, err)
				}
				return nil
			})
		}
		return nil
	})
	return group.Wait()
}

// turns lets each victim suffer one strike at a time.
type turns struct{ byVictim sync.Map }

// of returns a channel that is full while the victim is being struck.
func (t *turns) of(victim string) chan struct{} {
	turn, _ := t.byVictim.LoadOrStore(victim, make(chan struct{}, 1))
	return turn.(chan struct{})
}

func (t *turns) take(ctx context.Context, victim string) error {
	select {
	case t.of(victim) <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *turns) end(victim string) { <-t.of(victim) }

func (s step) run(ctx context.Context) error {
	if err := s.harm(ctx); err != nil {
		return err
	}
	time.Sleep(s.hold)
	return s.heal(ctx)
}

// persist repeats an attempt that other faults may spoil, for up to testenv.Patience.
func persist(ctx context.Context, attempt func() error) error {
	ctx, cancel := context.WithTimeout(ctx, testenv.Patience)
	defer cancel()
	for {
		err := attempt()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), err)
		case <-time.After(40 * time.Millisecond):
		}
	}
}
