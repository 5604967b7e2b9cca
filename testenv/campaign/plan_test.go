//go:build linux && amd64

package campaign

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"mqbridge/testenv"
)

// meanGap is the time from one fault to the next, if the clients keep up.
const meanGap = 450 * time.Millisecond

// step is one fault of a plan.
type step struct {
	strike
	kind      string
	gap, hold time.Duration
}

// newPlan has each kind of fault once, and then draws them by weight.
func newPlan(r *rig, seed uint64, count int) []step {
	dice := rand.New(rand.NewPCG(seed, 0))
	var weighted []fault
	for _, f := range faults {
		for range f.weight {
			weighted = append(weighted, f)
		}
	}
	plan := make([]step, count)
	for i := range plan {
		f := pick(dice, weighted)
		if i < len(faults) {
			f = faults[i]
		}
		plan[i] = step{
			strike: f.aim(r, dice), kind: f.name,
			gap:  time.Duration(dice.Int64N(int64(2 * meanGap))),
			hold: f.longest/10 + time.Duration(dice.Int64N(int64(f.longest*9/10))),
		}
	}
	return plan
}

// inflict carries out a plan, and returns when all is healed. Step i waits for
// its gap and for due(i), and is reported as it begins.
func inflict(ctx context.Context, plan []step, due func(ctx context.Context, i int) error, report func(int, step)) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		victims := map[string]*sync.Mutex{}
		for i, s := range plan {
			gap := time.After(s.gap)
			if err := due(ctx, i); err != nil {
				return err
			}
			<-gap
			if victims[s.victim] == nil {
				victims[s.victim] = new(sync.Mutex)
			}
			turn := victims[s.victim]
			group.Go(func() error {
				turn.Lock()
				defer turn.Unlock()
				if err := ctx.Err(); err != nil {
					return err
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
		case <-time.After(20 * time.Millisecond):
		}
	}
}
