package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mqbridge/mqcore/message"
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

// Skip discards the message at which a sink is blocked, or the next of a paused one.
func (s *Set) Skip(ctx context.Context, name string) (string, error) {
	return s.operate(ctx, name, (*runner).skip)
}

// Reset gives a sink a new identity and has it deliver all that it has not settled.
func (s *Set) Reset(ctx context.Context, name string) (string, error) {
	return s.operate(ctx, name, (*runner).reset)
}

// Remove forgets a sink that is unconfigured, paused or halted, and gives up its messages.
func (s *Set) Remove(ctx context.Context, name string) (string, error) {
	return s.operate(ctx, name, (*runner).remove)
}

// operate runs a command, and starts the loop again if the command stopped it.
func (s *Set) operate(ctx context.Context, name string, apply func(*runner, context.Context) (string, error)) (string, error) {
	runners := s.all()
	i := slices.IndexFunc(runners, func(r *runner) bool { return r.spec.Name == name })
	if i < 0 {
		return "", fmt.Errorf("%w: %q; `bridge status` lists them", ErrUnknownSink, name)
	}
	r := runners[i]
	r.control.Lock()
	defer r.control.Unlock()
	if err := r.manager.Err(); err != nil {
		return "", err
	}
	if r.closed {
		return "", fmt.Errorf("%w: sink %s has been stopped", ErrWrongState, name)
	}
	ctx, cancel := context.WithTimeout(ctx, commandGrace)
	defer cancel()
	notice, err := apply(r, ctx)
	if err == nil {
		r.log.Warn("an operator ran a command", "outcome", notice)
	}
	if r.closed {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.runners = slices.DeleteFunc(s.runners, func(other *runner) bool { return other == r })
	} else if r.loop == nil && r.manager.Err() == nil {
		r.start()
	}
	return notice, err
}

// refuse explains that a command does not apply in the sink's state.
func (r *runner) refuse(advice string) (string, error) {
	return "", fmt.Errorf("%w: sink %s is %s; %s", ErrWrongState, r.spec.Name, r.state(), advice)
}

const adviceUnconfigured = "configure it again, or remove it"

func (r *runner) pause(ctx context.Context) (string, error) {
	if r.state() == Unconfigured {
		return r.refuse(adviceUnconfigured)
	}
	r.stop(ctx)
	if err := r.ledger.releaseUnsent(); err != nil {
		return "", err
	}
	if err := r.ledger.update(func(p *progress) { p.Paused = true }); err != nil {
		return "", err
	}
	return fmt.Sprintf("Sink %s is paused. Its messages stay on %s, which can fill.", r.spec.Name, r.spec.Queue), nil
}

func (r *runner) resume(ctx context.Context) (string, error) {
	switch state := r.state(); {
	case state == Unconfigured:
		return r.refuse(adviceUnconfigured)
	case r.ledger.current().Kind != r.spec.Kind:
		return r.refuse("its kind has changed, so configure it as before, or reset it")
	case state == Running:
		return fmt.Sprintf("Sink %s is running already.", r.spec.Name), nil
	}
	r.stop(ctx)
	if err := r.ledger.update(func(p *progress) { p.Paused, p.Halted = false, "" }); err != nil {
		return "", err
	}
	return fmt.Sprintf("Sink %s is resumed; `bridge status` shows how it fares.", r.spec.Name), nil
}

func (r *runner) skip(ctx context.Context) (string, error) {
	var record *message.Record
	switch r.state() {
	case Blocked:
		if record = r.stop(ctx).blockedAt; record == nil || r.state() != Blocked {
			return r.refuse("it has moved on, so nothing was skipped")
		}
	case Paused:
		var err error
		if record, err = r.takeNext(ctx); err != nil {
			return r.refuse(err.Error())
		}
	default:
		return r.refuse("only a blocked or a paused sink can skip a message")
	}
	if err := r.ledger.settle(1, func(p *progress) { p.Skipped++ }); err != nil {
		return "", err
	}
	return fmt.Sprintf("Sink %s skipped %s, and will never deliver it.", r.spec.Name, describe(record)), nil
}

// takeNext holds the next message that the destination is known not to have.
func (r *runner) takeNext(ctx context.Context) (*message.Record, error) {
	if r.ledger.current().Token != "" {
		l := r.newLoop(ctx)
		defer l.interrupt()
		if err := l.session(func() error { return nil }); err != nil {
			return nil, fmt.Errorf("a batch is in doubt, and the destination cannot say what became of it (%w); %s ends the doubt", err, r.command("reset"))
		}
	}
	if err := r.ledger.releaseUnsent(); err != nil {
		return nil, err
	}
	ended, cancel := context.WithCancel(ctx)
	cancel()
	records, err := r.ledger.source.Take(ended, 1, r.options.BatchBytes)
	if errors.Is(err, ended.Err()) {
		return nil, errors.New("it has no message to skip")
	} else if err != nil {
		return nil, err
	}
	return records[0], nil
}

func (r *runner) reset(ctx context.Context) (string, error) {
	if r.state() == Unconfigured {
		return r.refuse(adviceUnconfigured)
	}
	r.stop(ctx)
	before, queued := r.ledger.current(), r.ledger.source.Status()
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

func (r *runner) remove(ctx context.Context) (string, error) {
	if state := r.state(); state != Unconfigured && state != Paused && state != Halted {
		return r.refuse("pause it first, or take it out of the configuration")
	}
	r.stop(ctx)
	backlog := r.ledger.source.Status().Backlog
	if err := r.ledger.remove(); err != nil {
		return "", err
	}
	r.closed = true
	_ = r.ledger.conn.Close() // it has no work to back out

	fate := "No other sink drains %s, so what is there stays."
	for _, claim := range r.manager.Claims() {
		if claim.Queue() == r.spec.Queue {
			fate = "They leave %s as the other sinks settle them."
		}
	}
	notice := fmt.Sprintf("Sink %s is removed, with %s not settled. "+fate, r.spec.Name, messages(backlog), r.spec.Queue)
	if r.spec.Sink != nil {
		notice += " Take it out of the configuration, or the next start brings it back as a new sink, which may repeat what is then queued."
	}
	return notice, nil
}
