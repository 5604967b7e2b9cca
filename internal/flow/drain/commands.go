package drain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Errors of the operator's commands.
var (
	ErrUnknownSink = errors.New("no such sink")
	// ErrWrongState marks a command that does not apply to the sink as it is. Nothing changed.
	ErrWrongState = errors.New("refused")
)

// commandGrace bounds how long a command waits for a destination.
const commandGrace = 10 * time.Second

// Pause stops a sink in good order until Resume, across restarts too. Like every
// command, it returns a notice that tells the operator what it did.
func (s *Set) Pause(ctx context.Context, name string) (string, error) {
	return s.operate(ctx, name, (*runner).pause)
}

// Resume ends a pause, or has a sink that is in trouble try again now. A halted
// sink halts again unless it now recognises its destination.
func (s *Set) Resume(ctx context.Context, name string) (string, error) {
	return s.operate(ctx, name, (*runner).resume)
}

// Reset gives a sink a new identity and has it deliver all that it has not settled.
func (s *Set) Reset(ctx context.Context, name string) (string, error) {
	return s.operate(ctx, name, (*runner).reset)
}

// Remove forgets a sink that is unconfigured, paused or halted, and gives up its messages.
func (s *Set) Remove(ctx context.Context, name string) (string, error) {
	return s.operate(ctx, name, (*runner).remove)
}

// operate runs an operator's command, and logs what it did.
func (s *Set) operate(ctx context.Context, name string, apply func(*runner, context.Context) (string, error)) (notice string, err error) {
	s.shareQueueOf(ctx, name)
	err = s.control(name, func(r *runner) error {
		ctx, cancel := context.WithTimeout(ctx, commandGrace)
		defer cancel()
		if notice, err = apply(r, ctx); err == nil {
			r.log.Warn("an operator ran a command", "outcome", notice)
		}
		return err
	})
	return notice, err
}

// control applies a change to a sink, which no other change can overlap.
func (s *Set) control(name string, apply func(*runner) error) error {
	r := s.lock(name)
	if r == nil {
		return fmt.Errorf("%w: %q; `bridge status` lists them", ErrUnknownSink, name)
	}
	if r.closed {
		r.control.Unlock()
		return cmp.Or(r.manager.Err(), fmt.Errorf("%w: sink %s has been stopped", ErrWrongState, name))
	}
	defer s.unlock(r)
	if err := r.manager.Err(); err != nil {
		return err
	}
	return apply(r)
}

// lock returns the named runner with its control held, or nil.
func (s *Set) lock(name string) *runner {
	for r := s.find(name); r != nil; r = s.find(name) {
		r.control.Lock()
		if s.find(name) == r {
			return r
		}
		r.control.Unlock() // It was replaced or removed meanwhile.
	}
	return nil
}

// unlock drops a runner that a change closed, and starts a loop that it stopped.
func (s *Set) unlock(r *runner) {
	defer r.control.Unlock()
	if r.closed {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.runners = slices.DeleteFunc(s.runners, func(other *runner) bool { return other == r })
	} else if r.loop == nil && r.manager.Err() == nil {
		r.start()
	}
}

// refusal explains that a command does not apply in the sink's state.
func (r *runner) refusal(advice string) error {
	return fmt.Errorf("%w: sink %s is %s; %s", ErrWrongState, r.spec.Name, r.state(), advice)
}

const adviceUnconfigured = "configure it again, or remove it"

func (r *runner) pause(ctx context.Context) (string, error) {
	if r.state() == Unconfigured {
		return "", r.refusal(adviceUnconfigured)
	}
	r.stop(ctx)
	if err := r.ledger.releaseUnsent(); err != nil {
		return "", err
	}
	if err := r.ledger.update(func(p *progress) { p.Paused = true }); err != nil {
		return "", err
	}
	notice := fmt.Sprintf("Sink %s is paused. Its messages stay on %s, which can fill.", r.spec.Name, r.spec.Queue)
	return notice + noticeUnfinished(r.ledger.unfinished()), nil
}

// noticeUnfinished is a sentence about work left on a remote queue, if any is.
func noticeUnfinished(left error) string {
	if left == nil {
		return ""
	}
	return fmt.Sprintf(" Take care, as %v.", left)
}

func (r *runner) resume(ctx context.Context) (string, error) {
	switch state := r.state(); {
	case state == Unconfigured:
		return "", r.refusal(adviceUnconfigured)
	case r.ledger.current().Kind != r.spec.Kind:
		return "", r.refusal("its kind has changed, so configure it as before, or reset it")
	case state == Running:
		return fmt.Sprintf("Sink %s is running already.", r.spec.Name), nil
	case r.ledger.current().Paused && r.spec.CheckResume != nil:
		if err := r.spec.CheckResume(); err != nil {
			return "", r.refusal(err.Error())
		}
	}
	r.stop(ctx)
	if err := r.ledger.update(func(p *progress) { p.Paused, p.Halted = false, "" }); err != nil {
		return "", err
	}
	return fmt.Sprintf("Sink %s is resumed; `bridge status` shows how it fares.", r.spec.Name), nil
}

func (r *runner) reset(ctx context.Context) (string, error) {
	if r.state() == Unconfigured {
		return "", r.refusal(adviceUnconfigured)
	}
	state := r.state()
	r.stop(ctx)
	before, queued := r.ledger.current(), r.ledger.source().Status()
	// A reset that is repeated finds the sink at work again, and must not double the batch that it has sent since.
	if before.Token != "" && state != Halted && state != Paused {
		return "", r.refusal("a reset could double its batch in doubt, which it will settle unaided; to reset it all the same, pause it first")
	}
	err := r.ledger.settle(0, func(p *progress) {
		p.Kind, p.Identity, p.State, p.Halted = r.spec.Kind, newIdentity(), nil, ""
	})
	if err != nil {
		return "", err
	}
	repeats := "No batch was in doubt, so nothing will repeat unless this data folder is a restored copy."
	switch {
	case before.Halted != "":
		repeats = fmt.Sprintf("What the destination holds is not known, so all that is queued (%s) may arrive twice.", messages(queued.Backlog))
	case before.Token != "":
		repeats = fmt.Sprintf("The batch in doubt (%s) is delivered again, and may arrive twice.", messages(queued.Held))
	}
	return fmt.Sprintf("Sink %s starts afresh, with a new identity. %s", r.spec.Name, repeats), nil
}

// ChannelKind is the Kind of a sender channel's sink.
const ChannelKind = "channel"

func (r *runner) remove(ctx context.Context) (string, error) {
	if r.spec.Managed && r.spec.Kind == ChannelKind {
		return "", r.refusal("it belongs to a sender channel, so delete that with DELETE CHANNEL")
	}
	if r.spec.Managed {
		return "", r.refusal("it belongs to a connector, so delete that")
	}
	if state := r.state(); state != Unconfigured && state != Paused && state != Halted {
		return "", r.refusal("pause it first, or take it out of the configuration")
	}
	r.stop(ctx)
	left := r.letGo(ctx)
	backlog := r.ledger.source().Status().Backlog
	if err := r.forget(); err != nil {
		return "", err
	}

	fate := "No other sink drains %s, so what is there stays."
	if !r.drainsAlone() {
		fate = "They leave %s as the other sinks settle them."
	}
	notice := fmt.Sprintf("Sink %s is removed, with %s not settled. "+fate, r.spec.Name, messages(backlog), r.spec.Queue) + noticeUnfinished(left)
	if r.spec.Sink != nil {
		notice += " Take it out of the configuration, or the next start brings it back as a new sink, which may repeat what is then queued."
	}
	return notice, nil
}

// forget drops the claim and the progress of a sink whose loop is stopped.
func (r *runner) forget() error {
	if err := r.ledger.remove(); err != nil {
		return err
	}
	r.manager.ExpectSink(r.spec.Name, "")
	r.closed = true
	_ = r.ledger.conn.Close() // it has no work to back out
	return nil
}
