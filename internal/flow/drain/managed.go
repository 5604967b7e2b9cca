package drain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"mqbridge/sinks"
)

// ErrInDoubt marks a change that had to wait for a batch in doubt. From Retire it means
// that the sink is stopped and kept as Unconfigured; from Put and Release, that nothing changed.
var ErrInDoubt = errors.New("a batch is in doubt")

// destination is blank unless the spec may be given another by Put.
func (s Spec) destination() string {
	if sink, ok := s.Sink.(sinks.Addresser); ok && s.Managed {
		return sink.Destination()
	}
	return ""
}

// Put adds a managed sink, or replaces one in good order, keeping its place and counts.
// It also takes over an Unconfigured sink. A batch in doubt passes to the new sink,
// unless the queue or destination changes: then it is settled first, or Put fails.
func (s *Set) Put(ctx context.Context, spec Spec, paused bool) error {
	spec.Managed = true
	s.membership.Lock()
	defer s.membership.Unlock()
	if s.stopped {
		return fmt.Errorf("%w: the sinks have been stopped", ErrWrongState)
	}
	next, err := s.prepare(spec)
	if err != nil {
		return err
	}
	old := s.lock(spec.Name)
	if old == nil {
		return s.add(ctx, next, paused)
	}
	defer s.unlock(old)
	if old.spec.Sink != nil && !old.spec.Managed {
		return fmt.Errorf("%w: the configuration file has a sink named %s; choose another name", ErrWrongState, spec.Name)
	}
	next.ledger = old.ledger
	if err := old.handOver(ctx, next, paused); err != nil {
		return err
	}
	s.join(ctx, old, next)
	return nil
}

// prepare checks a spec against the other sinks, and returns its runner, which has no ledger yet.
func (s *Set) prepare(spec Spec) (*runner, error) {
	conn, err := connect(s.manager)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }() // it only reads
	all := append(slices.DeleteFunc(s.specs(), func(other Spec) bool { return other.Name == spec.Name }), spec)
	if err := checkSpec(s.manager, conn, spec, all); err != nil {
		return nil, &SpecError{spec.Name, err}
	}
	if all, err = guardForwarders(s.manager, all); err != nil {
		return nil, err
	}
	return s.newRunner(all[len(all)-1])
}

func (s *Set) add(ctx context.Context, r *runner, paused bool) (err error) {
	if r.ledger, err = openLedger(s.manager, r.spec, func(p *progress) { p.Paused = paused }); err != nil {
		return &SpecError{r.spec.Name, err}
	}
	s.join(ctx, nil, r)
	return nil
}

// join installs next once all the sinks that share its queue have their claims.
func (s *Set) join(ctx context.Context, old, next *runner) {
	if p := next.ledger.current(); !p.Unclaimed || !p.Paused {
		s.shareQueue(ctx, next)
	}
	if err := next.claimIfShared(); err != nil {
		next.log.Warn("sink could not take its place in a queue that it shares", "error", err)
	}
	s.install(old, next)
}

// install starts next, in the place of old unless that is nil.
func (s *Set) install(old, next *runner) {
	if old != nil {
		old.closed = true
	}
	next.start()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runners = append(slices.DeleteFunc(s.runners, func(r *runner) bool { return r == old }), next)
	slices.SortFunc(s.runners, func(a, b *runner) int { return cmp.Compare(a.spec.Name, b.spec.Name) })
}

// handOver stops the loop, and readies the ledger for the runner that shares it.
func (r *runner) handOver(ctx context.Context, next *runner, paused bool) error {
	r.stopWithinGrace(ctx)
	moves, destination := r.spec.Queue != next.spec.Queue || (r.ledger.remote() == nil) != (next.spec.From == nil), next.spec.destination()
	if moves || r.ledger.current().Destination != destination {
		// The new settings may be another way to the same place, and now the only one that works.
		if err := r.settleDoubt(ctx); err != nil && next.settleDoubt(ctx) != nil {
			return fmt.Errorf("sink %s cannot change its queue or destination yet: %w", r.spec.Name, err)
		}
	}
	if err := r.ledger.releaseUnsent(); err != nil {
		return err
	}
	if moves {
		if err := r.ledger.move(next.spec); err != nil {
			return err
		}
	}
	return r.ledger.update(func(p *progress) {
		if p.Halted != "" {
			p.Destination = destination // The sink keeps its state, so that a change of settings does not hide the cause.
		}
		p.Kind, p.Paused = cmp.Or(p.Kind, next.spec.Kind), paused
		if !paused {
			p.Halted = "" // Only a run can show that the cause has gone.
		}
	})
}

// move gives up the sink's place in its queue. It claims a local one when it next runs.
func (l *ledger) move(to Spec) error {
	leave := l.giveUpClaim
	if l.remote() != nil {
		leave = l.dropRemote
	}
	if err := leave(); err != nil || to.From == nil {
		return err
	}
	return l.claim(to)
}

func (r *runner) stopWithinGrace(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, commandGrace)
	defer cancel()
	r.stop(ctx)
}

// settleDoubt asks the destination about the batch in doubt, if there is one,
// and removes from a remote queue what is settled. The loop must be stopped.
func (r *runner) settleDoubt(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, commandGrace)
	defer cancel()
	err := r.askDestination(ctx)
	return cmp.Or(err, r.letGo(ctx))
}

func (r *runner) askDestination(ctx context.Context) error {
	if r.ledger.current().Token == "" {
		return nil
	}
	if r.spec.Sink == nil {
		return fmt.Errorf("%w, which only the settings that sent it can settle", ErrInDoubt)
	}
	l := r.newLoop(ctx)
	defer l.interrupt()
	if err := l.session(func() error { return nil }); err != nil {
		return fmt.Errorf("%w, and the destination cannot say what became of it (%w)", ErrInDoubt, err)
	}
	return nil
}

// Retire settles the batch in doubt and forgets a managed sink. Its undelivered
// messages stay queued, or leave as the queue's other sinks settle them.
// After ErrInDoubt the sink is Unconfigured, and a Put of its name carries on. That
// goes for a halted sink too, whose successor would otherwise be a silent Reset.
func (s *Set) Retire(ctx context.Context, name string) error {
	return s.manage(name, func(r *runner) error {
		r.stopWithinGrace(ctx)
		doubt := r.settleDoubt(ctx)
		if cause := r.ledger.current().Halted; doubt == nil && cause != "" {
			doubt = fmt.Errorf("%w, as the sink is halted: %s", ErrInDoubt, cause)
		}
		if doubt == nil {
			return r.forget()
		}
		kept, err := s.newRunner(Spec{Name: name, Queue: r.spec.Queue})
		if err != nil {
			return err
		}
		kept.ledger = r.ledger
		s.install(r, kept)
		return fmt.Errorf("sink %s is stopped, but keeps its place in %s until it is configured again: %w", name, r.spec.Queue, doubt)
	})
}

// Release pauses a managed sink and lets applications get from its queue, until it
// next runs. It keeps its place if other sinks drain the queue, as they would
// otherwise take its messages away.
func (s *Set) Release(ctx context.Context, name string) error {
	return s.manage(name, func(r *runner) error {
		if r.spec.Sink == nil {
			return r.refusal(adviceUnconfigured)
		}
		r.stopWithinGrace(ctx)
		if err := r.settleDoubt(ctx); err != nil {
			return fmt.Errorf("sink %s cannot let go of %s yet: %w", name, r.spec.Queue, err)
		}
		if _, err := r.pause(ctx); err != nil || !r.drainsAlone() {
			return err
		}
		return r.ledger.giveUpClaim()
	})
}

// Restart opens a sink afresh, even a blocked or halted one. A paused one stays paused.
func (s *Set) Restart(ctx context.Context, name string) error {
	s.shareQueueOf(ctx, name)
	return s.control(name, func(r *runner) error {
		if r.spec.Sink == nil {
			return r.refusal(adviceUnconfigured)
		}
		r.stopWithinGrace(ctx)
		return r.ledger.update(func(p *progress) { p.Halted = "" })
	})
}

// manage is control for a change that a sink of the configuration file does not take.
func (s *Set) manage(name string, apply func(*runner) error) error {
	return s.control(name, func(r *runner) error {
		if r.spec.Sink != nil && !r.spec.Managed {
			return r.refusal("it belongs to the configuration file, so change it there")
		}
		return apply(r)
	})
}
