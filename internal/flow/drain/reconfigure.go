package drain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// Changes names the sinks that Reconfigure touched.
type Changes struct {
	Added, Changed, Removed []string
}

// Reconfigure makes specs the sinks of the configuration file, with the outcome that a
// restart would have. A sink that unchanged names is not disturbed, and nor is a managed
// one. After an error, all is as it was.
func (s *Set) Reconfigure(ctx context.Context, specs []Spec, unchanged func(name string) bool) (Changes, error) {
	s.membership.Lock()
	defer s.membership.Unlock()
	if s.stopped {
		return Changes{}, fmt.Errorf("%w: the sinks have been stopped", ErrWrongState)
	}
	specs, err := s.checkBesideManaged(specs)
	if err != nil {
		return Changes{}, err
	}

	var changes Changes
	var fresh, successors []*runner
	for _, spec := range specs {
		next, err := s.newRunner(spec)
		switch old := s.find(spec.Name); {
		case err != nil:
			return Changes{}, &SpecError{spec.Name, err}
		case old == nil:
			fresh, changes.Added = append(fresh, next), append(changes.Added, spec.Name)
		case old.spec.Sink == nil:
			successors, changes.Added = append(successors, next), append(changes.Added, spec.Name)
		case !unchanged(spec.Name):
			successors, changes.Changed = append(successors, next), append(changes.Changed, spec.Name)
		}
	}
	for _, old := range s.specs() {
		if old.Sink == nil || old.Managed || slices.ContainsFunc(specs, func(spec Spec) bool { return spec.Name == old.Name }) {
			continue
		}
		unconfigured, err := s.newRunner(Spec{Name: old.Name, Queue: old.Queue})
		if err != nil {
			return Changes{}, err
		}
		successors, changes.Removed = append(successors, unconfigured), append(changes.Removed, old.Name)
	}

	// This is the last step that can be refused. As in Start, it comes before any new loop runs.
	if err := s.claimAll(fresh); err != nil {
		return Changes{}, err
	}
	for _, next := range slices.Concat(fresh, successors) {
		if next.spec.Sink != nil {
			s.shareQueue(ctx, next)
		}
	}
	var replacing sync.WaitGroup
	for _, next := range successors {
		replacing.Go(func() { s.succeed(ctx, next) })
	}
	replacing.Wait()
	for _, next := range fresh {
		s.install(nil, next)
	}
	return changes, nil
}

// checkBesideManaged is Check for specs that will run beside the managed sinks. It returns them ready to run.
func (s *Set) checkBesideManaged(specs []Spec) ([]Spec, error) {
	conn, err := connect(s.manager)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }() // it only reads
	all := slices.Concat(specs, slices.DeleteFunc(s.specs(), func(spec Spec) bool { return !spec.Managed }))
	for i, spec := range specs {
		if slices.ContainsFunc(all[i+1:], func(other Spec) bool { return other.Name == spec.Name }) {
			return nil, &SpecError{spec.Name, errors.New("another sink, a connector or a channel has this name; choose another")}
		}
		if err := cmp.Or(checkSpec(s.manager, conn, spec, all), s.checkStays(spec)); err != nil {
			return nil, &SpecError{spec.Name, err}
		}
	}
	if all, err = guardForwarders(s.manager, all); err != nil {
		return nil, err
	}
	return all[:len(specs)], nil
}

// checkStays refuses to take a sink off its remote queue. Whether it has work left
// there is known only once it has stopped, which is too late to refuse.
func (s *Set) checkStays(spec Spec) error {
	if old := s.find(spec.Name); old != nil && old.ledger.remote() != nil && (spec.From == nil || spec.Queue != old.spec.Queue) {
		return fmt.Errorf("it cannot leave the remote queue %s while the server runs; give it a new name, or restart", old.spec.Queue)
	}
	return nil
}

// claimAll gives every new runner its ledger, or none.
func (s *Set) claimAll(fresh []*runner) (err error) {
	for i, r := range fresh {
		if r.ledger, err = openLedger(s.manager, r.spec, func(*progress) {}); err == nil {
			continue
		}
		for _, claimed := range fresh[:i] {
			err = errors.Join(err, claimed.forget())
		}
		return &SpecError{r.spec.Name, err}
	}
	return nil
}

// succeed stops the sink that has the name of next, and passes on its ledger with any batch in doubt.
func (s *Set) succeed(ctx context.Context, next *runner) {
	var err error
	if old := s.lock(next.spec.Name); old != nil {
		defer s.unlock(old)
		old.stopWithinGrace(ctx)
		next.ledger = old.ledger
		if next.spec.Sink != nil { // The loop claims too, but a paused sink must also get its new MaxBacklog.
			err = next.ledger.claim(next.spec)
		}
		s.install(old, next)
	} else if next.spec.Sink != nil { // An operator has removed it meanwhile.
		err = s.add(ctx, next, false)
	}
	if err != nil {
		next.log.Warn("sink could not take its place in its queue", "error", err)
	}
}
