package drain

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"mqbridge/sinks"
)

// session opens the sink, settles the batch in doubt, does work, and closes the sink.
func (l *loop) session(work func() error) error {
	l.blockedAt = nil
	// This is no fence. It only spares a new leader the nuisance of being shut out by this one.
	if err := l.manager.Confirm(); err != nil {
		return err
	}
	if err := l.ledger.releaseUnsent(); err != nil {
		return err
	}
	if err := l.ledger.follow(l.spec.destination()); err != nil {
		return err
	}
	if err := l.catchUp(); err != nil {
		return err
	}
	p := l.ledger.current()
	session := sinks.Session{
		Name: l.spec.Name, Queue: l.spec.Queue, QMgr: l.manager.Name(),
		Identity: p.Identity, State: bytes.Clone(p.State), Save: l.ledger.save, Logger: l.log,
		Replicated: l.manager.Replicated(), Confirm: l.manager.Confirm,
	}
	if s := l.ledger.remote(); s != nil {
		session.QMgr = s.account.QMgr
	}
	var inDoubt members
	if p.Token != "" {
		records, err := l.ledger.source().Held()
		if err != nil {
			return fmt.Errorf("read the batch in doubt: %w", err)
		}
		if inDoubt, err = l.sieve.recall(records, p.Fates); err != nil {
			return err
		}
		session.InDoubt = &sinks.Batch{Number: p.Batch, Token: p.Token, Records: inDoubt.sent}
	}

	defer func() {
		if err := l.spec.Sink.Close(); err != nil {
			l.log.Debug("sink did not close cleanly", "error", err)
		}
	}()
	if err := l.open(session, inDoubt); err != nil {
		return err
	}
	return work()
}

func (l *loop) open(session sinks.Session, inDoubt members) error {
	receipt, err := call(l, func(ctx context.Context) (sinks.Receipt, error) { return l.spec.Sink.Open(ctx, session) })
	switch {
	case err != nil:
		return err
	case session.InDoubt == nil && receipt.State == nil:
		return nil
	case session.InDoubt == nil:
		return l.ledger.save(receipt.State)
	case receipt.Held < 0 || receipt.Held > len(session.InDoubt.Records):
		return fmt.Errorf("%w: it reports holding %d of a batch of %d", sinks.ErrUnrecognised, receipt.Held, len(session.InDoubt.Records))
	}
	return l.ledger.delivered(inDoubt, receipt)
}

// call runs one of the sink's methods, for a bounded time.
func call[T any](l *loop, method func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(l.allowed, l.options.CallTimeout)
	defer cancel()
	l.reportCall(time.Now())
	defer l.reportCall(time.Time{})
	return method(ctx)
}

// deliverUntilStopped returns nil only after an orderly stop.
func (l *loop) deliverUntilStopped() error {
	for l.wanted.Err() == nil {
		if err := l.catchUp(); err != nil {
			return err
		}
		due, err := l.maintain()
		if err != nil {
			return err
		}
		if l.ledger.source().Status().Backlog == 0 {
			l.recovered() // with nothing to deliver, an open sink is all the proof there is
		}
		if l.blockedAt != nil {
			err = l.deadLetterOrWait()
		} else {
			err = l.nextBatch(due)
		}
		if err != nil {
			return err
		}
	}
	finisher, ok := l.spec.Sink.(sinks.Finisher)
	if !ok {
		return nil
	}
	_, err := call(l, func(ctx context.Context) (any, error) { return nil, finisher.Finish(ctx) })
	return err
}

func (l *loop) maintain() (due time.Time, err error) {
	maintainer, ok := l.spec.Sink.(sinks.Maintainer)
	if !ok {
		return time.Time{}, nil
	}
	return call(l, func(ctx context.Context) (time.Time, error) { return maintainer.Maintain(ctx, time.Now()) })
}

// nextBatch waits for messages until due, unless that is zero, and delivers them.
func (l *loop) nextBatch(due time.Time) error {
	ctx := l.wanted
	if !due.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, due)
		defer cancel()
	}
	limit := l.cut.limit(cmp.Or(l.stride, l.options.BatchMessages))
	records, err := l.ledger.source().Take(ctx, limit, l.options.BatchBytes)
	if err != nil {
		if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
			return nil
		}
		return fmt.Errorf("take from %s: %w", l.spec.Queue, err)
	}
	if l.cut.reached(records[0]) {
		l.blockedAt = records[0]
		return nil
	}

	began, waiting := time.Now(), l.ledger.source().Status().Backlog-len(records)
	m := l.sieve.sift(records)
	if err := l.deliver(m); err != nil {
		return err
	}
	if len(m.decided) < len(records) {
		l.stride = len(m.decided) + 1
	}
	l.stride = min(2*l.stride, l.options.BatchMessages)
	// Under load a few messages are always waiting, for their commits to be synced.
	if waiting < len(records) && len(records) < limit && l.cut == (cut{}) {
		l.gather(began, limit)
	}
	return nil
}

// gather lets messages collect for what is left of the interval that began with the last
// batch. A long one ends early, so that a burst does not fill the queue meanwhile.
func (l *loop) gather(began time.Time, limit int) {
	interval := l.options.BatchInterval
	if sink, ok := l.spec.Sink.(sinks.Pacer); ok {
		interval = sink.BatchInterval()
	}
	for left := interval - time.Since(began); left > 0; left = interval - time.Since(began) {
		if !l.sleep(min(left, gatherPoll)) || l.ledger.source().Status().Backlog >= min(limit, gatheredEnough) {
			return
		}
	}
}

// deliver takes held messages through intent, delivery and settlement.
func (l *loop) deliver(m members) error {
	receipt, err := l.send(m)
	rejection, rejected := errors.AsType[*sinks.Rejection](err)
	switch {
	case err == nil:
		receipt.Held = len(m.sent)
		l.cut.advance(len(m.decided))
		l.cut = cmp.Or(m.unmaskable, l.cut)
	case !rejected:
		l.cut = cut{} // Open may settle any part of the batch, so the counts no longer hold
		return err
	default:
		if l.cut, err = recut(m, receipt.Held, rejection); err != nil {
			return err
		}
	}
	if err := l.ledger.delivered(m, receipt); err != nil {
		l.cut = cut{}
		return err
	}
	l.recovered()
	return nil
}

// send journals the intent and calls the sink, unless there is nothing to give it.
func (l *loop) send(m members) (sinks.Receipt, error) {
	if len(m.sent) == 0 {
		return sinks.Receipt{}, nil
	}
	if err := l.ledger.intend(l.manager.RunID(), m.fates, l.spec.destination()); err != nil {
		return sinks.Receipt{}, err
	}
	p := l.ledger.current()
	batch := sinks.Batch{Number: p.Batch, Token: p.Token, Records: m.sent}
	return call(l, func(ctx context.Context) (sinks.Receipt, error) { return l.spec.Sink.Deliver(ctx, batch) })
}
