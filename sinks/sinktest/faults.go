package sinktest

import (
	"context"
	"errors"
	"slices"
	"time"

	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

var errInjected = errors.New("injected fault")

// fault stands between the loop and one call of Deliver. A nil one does nothing.
type fault func(context.Context, sinks.Sink, sinks.Batch) (sinks.Receipt, error)

func loseRequest(context.Context, sinks.Sink, sinks.Batch) (sinks.Receipt, error) {
	return sinks.Receipt{}, errInjected
}

func loseReply(ctx context.Context, sink sinks.Sink, batch sinks.Batch) (sinks.Receipt, error) {
	if _, err := sink.Deliver(ctx, batch); errors.Is(err, sinks.ErrUnrecognised) {
		return sinks.Receipt{}, err
	}
	return sinks.Receipt{}, errInjected // A rejection is a reply too.
}

func interruptAfter(d time.Duration) fault {
	return func(ctx context.Context, sink sinks.Sink, batch sinks.Batch) (sinks.Receipt, error) {
		ctx, cancel := context.WithTimeout(ctx, d)
		defer cancel()
		return sink.Deliver(ctx, batch)
	}
}

func after(prepare func()) fault {
	return func(ctx context.Context, sink sinks.Sink, batch sinks.Batch) (sinks.Receipt, error) {
		prepare()
		return sink.Deliver(ctx, batch)
	}
}

const (
	stepAfterOpen    = "AfterOpen"
	stepAfterDeliver = "AfterDeliver"
	stepBeforeFinish = "BeforeFinish"

	// outageOpens is how many attempts to open fail in an outage.
	outageOpens = 3
)

func afterDeliver(_ int, step string) bool { return step == stepAfterDeliver }

// faults wraps a sink for one run of the queue manager.
type faults struct {
	// deliveries apply to successive calls of Deliver.
	deliveries []fault
	// crashAt picks the step, counted from 0, at which the queue manager stops dead.
	crashAt func(n int, step string) bool
	// pauseAt, if set, is called at each step, and holds the sink there until it returns.
	pauseAt func(n int, step string)
	// outage, if set, keeps the sink from opening for a while once a batch is in
	// doubt, and is called before it ends.
	outage func()
	// rejectID names a record that is rejected before the sink sees its batch.
	rejectID string

	refusedOpens int
	failures     int
	opened       bool
	sink         sinks.Sink
	crash        func()
	crashed      bool
	// confirm, if set, makes the session that of a replicated queue manager.
	confirm func() error
	steps   []string
}

// step notes a point at which a process could die. From a crash on, nothing
// more is journaled, and the sink is only closed.
func (f *faults) step(name string) error {
	if f.pauseAt != nil {
		f.pauseAt(len(f.steps), name)
	}
	if !f.crashed && f.crashAt != nil && f.crashAt(len(f.steps), name) {
		f.crashed = true
		f.crash()
	}
	if f.crashed {
		return errInjected
	}
	f.steps = append(f.steps, name)
	return nil
}

func (f *faults) Open(ctx context.Context, session sinks.Session) (sinks.Receipt, error) {
	if f.outage != nil && session.InDoubt != nil && f.refusedOpens < outageOpens {
		if f.refusedOpens++; f.refusedOpens == outageOpens {
			f.outage()
		}
		return sinks.Receipt{}, errInjected
	}
	f.opened = true
	save := session.Save
	session.Save = func(state []byte) error {
		if err := f.step("BeforeSave"); err != nil {
			return err
		}
		return errors.Join(save(state), f.step("AfterSave"))
	}
	if f.confirm != nil {
		session.Replicated = true
		session.Confirm = func() error { return errors.Join(f.confirm(), f.step("AfterConfirm")) }
		if err := f.step("BeforeOpen"); err != nil {
			return sinks.Receipt{}, err
		}
	}
	receipt, err := f.sink.Open(ctx, session)
	return receipt, errors.Join(err, f.step(stepAfterOpen))
}

func (f *faults) Deliver(ctx context.Context, batch sinks.Batch) (sinks.Receipt, error) {
	if err := f.step("BeforeDeliver"); err != nil {
		return sinks.Receipt{}, err
	}
	if i := slices.IndexFunc(batch.Records, func(r *message.Record) bool { return r.ID == f.rejectID }); i >= 0 {
		return sinks.Receipt{}, &sinks.Rejection{Index: i, Cause: errInjected}
	}
	deliver := after(func() {})
	if len(f.deliveries) > 0 {
		if f.deliveries[0] != nil {
			deliver = f.deliveries[0]
		}
		f.deliveries = f.deliveries[1:]
	}
	receipt, err := deliver(ctx, f.sink, batch)
	if err != nil {
		f.failures++
	}
	if crash := f.step(stepAfterDeliver); crash != nil {
		return sinks.Receipt{}, crash
	}
	return receipt, err
}

func (f *faults) Maintain(ctx context.Context, now time.Time) (time.Time, error) {
	if maintainer, ok := f.sink.(sinks.Maintainer); ok && !f.crashed {
		return maintainer.Maintain(ctx, now)
	}
	return time.Time{}, nil
}

func (f *faults) Finish(ctx context.Context) error {
	finisher, ok := f.sink.(sinks.Finisher)
	if !ok && f.pauseAt == nil {
		return nil
	}
	if err := f.step(stepBeforeFinish); err != nil || !ok {
		return err
	}
	return finisher.Finish(ctx)
}

func (f *faults) Close() error {
	if !f.opened {
		return nil
	}
	f.opened = false
	return f.sink.Close()
}
