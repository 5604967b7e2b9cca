package drain

import (
	"context"
	"errors"
	"fmt"

	"mqbridge/mqcore/message"
)

// Skip discards the message at which a sink is blocked, or the next of a paused one.
func (s *Set) Skip(ctx context.Context, name string) (string, error) { return s.SkipTo(ctx, name, "") }

// SkipTo is Skip that moves the message to a queue, as a dead letter. A blank queue discards it.
func (s *Set) SkipTo(ctx context.Context, name, queue string) (string, error) {
	return s.operate(ctx, name, func(r *runner, ctx context.Context) (string, error) { return r.skip(ctx, queue) })
}

const adviceMovedOn = "it has moved on, so nothing was skipped"

func (r *runner) skip(ctx context.Context, queue string) (notice string, err error) {
	state := r.state()
	if state != Blocked && state != Paused {
		return "", r.refusal("only a blocked or a paused sink can skip a message")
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
