package drain

import (
	"context"
	"errors"
	"fmt"

	"mqbridge/mqcore/message"
)

// Next is the message that a blocked or paused sink would skip.
type Next struct {
	// Name is what Skip takes. Unlike a MsgId, it belongs to this message alone.
	Name  string
	MsgID message.ID
}

// Next returns the message at which a sink is blocked, or the next of a paused one.
func (s *Set) Next(ctx context.Context, name string) (next Next, err error) {
	s.shareQueueOf(ctx, name)
	err = s.control(name, func(r *runner) error {
		ctx, cancel := context.WithTimeout(ctx, commandGrace)
		defer cancel()
		next, err = r.peek(ctx)
		return err
	})
	return next, err
}

// Skip discards the message that Next named, or moves it as a dead letter to a queue unless
// that is blank. It is refused if another is next by now, so repeating it does no harm.
func (s *Set) Skip(ctx context.Context, name, messageName, queue string) (string, error) {
	return s.operate(ctx, name, func(r *runner, ctx context.Context) (string, error) { return r.skip(ctx, messageName, queue) })
}

const (
	adviceMovedOn    = "it has moved on, so nothing was skipped"
	adviceNotStopped = "only a blocked or a paused sink can skip a message"
)

// nextOf names a remote message by its content, as its id lasts only while the sink keeps account of it.
func (r *runner) nextOf(record *message.Record) Next {
	if r.spec.From != nil {
		return Next{"remote-" + string(fingerprintOf(&record.Message)), record.MsgID}
	}
	return Next{record.ID, record.MsgID}
}

func (r *runner) skipCommand(next Next) string {
	return fmt.Sprintf("`bridge sink skip %s --message %s`", r.spec.Name, next.Name)
}

// noteBlocker must come before the report that the sink is blocked. It returns the command that skips the message.
func (l *loop) noteBlocker() string {
	next := l.nextOf(l.blockedAt)
	l.blocker.Store(&next)
	return l.skipCommand(next)
}

func (r *runner) wrongMessage(named string, next Next) error {
	if named == "" {
		return r.refusal(fmt.Sprintf("a skip must name its message. The next has MsgId %s; to skip that, run %s", next.MsgID, r.skipCommand(next)))
	}
	return r.refusal(fmt.Sprintf("nothing was skipped, as message %.80q is not its next and may have been skipped already; the next is %s (MsgId %s)",
		named, next.Name, next.MsgID))
}

func (r *runner) peek(ctx context.Context) (next Next, err error) {
	switch state := r.state(); {
	case state == Blocked:
		return *r.blocker.Load(), nil
	case state != Paused:
		return next, r.refusal(adviceNotStopped)
	}
	defer func() { _ = r.letGo(ctx) }() // What is left unfinished shows in the status.
	if r.ledger.current().Unclaimed && r.drainsAlone() {
		defer func() { err = errors.Join(err, r.ledger.giveUpClaim()) }()
	}
	record, err := r.takeNext(ctx)
	if err != nil {
		return next, r.refusal(err.Error())
	}
	return r.nextOf(record), r.ledger.releaseUnsent()
}

func (r *runner) skip(ctx context.Context, named, queue string) (notice string, err error) {
	state := r.state()
	if state != Blocked && state != Paused {
		return "", r.refusal(adviceNotStopped)
	}
	if next := r.blocker.Load(); state == Blocked && next.Name != named {
		return "", r.wrongMessage(named, *next)
	}
	defer func() {
		if left := r.letGo(ctx); left != nil && err == nil {
			notice += noticeUnfinished(left)
		}
	}()
	var blocker *message.Record
	cause := "an operator skipped it"
	if state == Blocked {
		l := r.stop(ctx)
		if l.blockedAt == nil || r.state() != Blocked {
			return "", r.refusal(adviceMovedOn)
		}
		blocker, cause = l.blockedAt, l.cut.cause
	} else if r.ledger.current().Unclaimed && r.drainsAlone() {
		defer func() { err = errors.Join(err, r.ledger.giveUpClaim()) }()
	}
	record := blocker
	if blocker == nil || r.ledger.current().Unclaimed {
		if record, err = r.takeNext(ctx); err != nil {
			return "", r.refusal(err.Error())
		}
	}
	// While the sink had no claim, an application may have taken the message.
	if blocker != nil && record.ID != blocker.ID {
		return "", r.refusal(adviceMovedOn)
	}
	if next := r.nextOf(record); next.Name != named {
		return "", errors.Join(r.wrongMessage(named, next), r.ledger.releaseUnsent())
	}
	if queue != "" {
		return r.moveHeld(record, queue, cause)
	}
	if err := r.ledger.settle(1, func(p *progress) { p.Skipped++ }); err != nil {
		return "", err
	}
	return fmt.Sprintf("Sink %s skipped %s, and will never deliver it.", r.spec.Name, describe(record)), nil
}

// moveHeld puts the one held message to a queue, in the commit that settles it.
func (r *runner) moveHeld(record *message.Record, queue, cause string) (string, error) {
	r.ledger.source().Settle(r.ledger.conn, 1)
	if err := r.putDeadLetter(queue, record, cause); err != nil {
		return "", errors.Join(r.refusal("nothing was skipped: "+err.Error()), r.ledger.backout(), r.ledger.releaseUnsent())
	}
	if err := r.ledger.update(func(p *progress) { p.DeadLettered++ }); err != nil {
		return "", err
	}
	return fmt.Sprintf("Sink %s skipped %s, which is now on %s.", r.spec.Name, describe(record), queue), nil
}

// takeNext holds the next message that the destination is known not to have.
func (r *runner) takeNext(ctx context.Context) (*message.Record, error) {
	if err := r.settleDoubt(ctx); err != nil {
		return nil, fmt.Errorf("%w; %s ends the doubt", err, r.command("reset"))
	}
	if err := r.ledger.claim(r.spec); err != nil {
		return nil, err
	}
	if err := r.ledger.releaseUnsent(); err != nil {
		return nil, err
	}
	if s := r.ledger.remote(); s != nil {
		if err := s.catchUp(ctx, r); err != nil {
			return nil, err
		}
	}
	ended, cancel := context.WithCancel(ctx)
	cancel()
	records, err := r.ledger.source().Take(ended, 1, r.options.BatchBytes)
	if errors.Is(err, ended.Err()) {
		return nil, errors.New("it has no message to skip")
	} else if err != nil {
		return nil, err
	}
	return records[0], nil
}
