package drain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

const (
	// reminderInterval spaces the log lines about trouble that goes on.
	reminderInterval = 5 * time.Minute
	// outageGrace is how long a stop waits for a sink that was failing already.
	outageGrace = time.Second

	// A sink that is waiting out its interval looks every gatherPoll for gatheredEnough
	// messages, which is a fifth of a queue's default depth.
	gatherPoll     = 25 * time.Millisecond
	gatheredEnough = 1000
)

// runner is one sink: its ledger, its condition, and the loop if that is running.
type runner struct {
	manager *mqcore.Manager
	spec    Spec
	peers   func() []Spec // every sink, for finding dead-letter cycles
	options Options
	log     *slog.Logger
	ledger  *ledger
	sieve   sieve

	// membership is the Set's.
	membership *sync.Mutex
	// control is held to start or stop the loop, and throughout a command.
	control sync.Mutex
	loop    *loop
	// closed says that the runner never runs again, though another may have its ledger.
	closed bool

	mu        sync.Mutex
	condition condition
	// blocker is the message at which the sink was last blocked.
	blocker atomic.Pointer[Next]
}

// loop is one run of a runner's goroutine.
type loop struct {
	*runner
	// Ending wanted asks for an orderly stop. Ending allowed interrupts the sink too.
	wanted, allowed context.Context
	ask, interrupt  context.CancelFunc
	done            chan struct{}

	cut cut
	// stride, unless 0, limits a batch. It shrinks at a message that cannot be masked
	// and doubles with each batch, so that a run of them does not cost a full read each.
	stride int

	backoff       time.Duration
	reminded      time.Time
	deadLetterLog rate.Sometimes
	// blockedAt is the held message at which the loop stopped, and err what kept
	// it from finishing. Others may read them once done is closed.
	blockedAt *message.Record
	err       error
}

// newRunner returns a runner that has yet to be given its ledger.
func (s *Set) newRunner(spec Spec) (*runner, error) {
	sieve, err := spec.Filter.compile()
	if err != nil {
		return nil, err
	}
	o := s.options
	o.BatchMessages = min(cmp.Or(spec.BatchMessages, o.BatchMessages), mqcore.MaxTake)
	o.MinBackoff, o.MaxBackoff = cmp.Or(spec.MinBackoff, o.MinBackoff), cmp.Or(spec.MaxBackoff, o.MaxBackoff)
	return &runner{
		manager: s.manager, spec: spec, peers: s.specs, membership: &s.membership,
		options: o, sieve: sieve, log: o.Logger.With("sink", spec.Name),
	}, nil
}

// start runs the loop, unless the sink is in a state that only an operator can end.
func (r *runner) start() {
	if r.reportStandstill() {
		return
	}
	r.report(Running, "", "")
	l := r.newLoop(context.Background())
	r.loop = l
	go func() {
		defer close(l.done)
		defer l.interrupt()
		l.run()
		l.leave()
	}()
}

func (r *runner) newLoop(ctx context.Context) *loop {
	l := &loop{runner: r, done: make(chan struct{}), deadLetterLog: rate.Sometimes{First: 10, Interval: time.Minute}}
	l.allowed, l.interrupt = context.WithCancel(ctx)
	l.wanted, l.ask = context.WithCancel(l.allowed)
	return l
}

// reportStandstill reports why the loop must not run, if there is a reason.
func (r *runner) reportStandstill() bool {
	var state State
	var trouble, step string
	switch p := r.ledger.current(); {
	case r.spec.Sink == nil && r.ledger.remote() != nil:
		state, trouble = Unconfigured, "it is no longer configured, and takes nothing from its remote queue"
		step = fmt.Sprintf("configure it again, or forget it with %s", r.command("remove"))
	case r.spec.Sink == nil:
		state = Unconfigured
		trouble = fmt.Sprintf("it is no longer configured, but %s keeps every message for it and will fill", r.spec.Queue)
		step = fmt.Sprintf("configure it again, or give up its messages with %s", r.command("remove"))
	case p.Kind != r.spec.Kind:
		state = Halted
		trouble = fmt.Sprintf("its progress is that of a %s sink, and it is now configured as %s", p.Kind, r.spec.Kind)
		step = fmt.Sprintf("configure it as before, or start afresh with %s", r.command("reset"))
	case p.Halted != "":
		state, trouble = Halted, p.Halted
		step = fmt.Sprintf("put the destination right and run %s, or start afresh with %s, after which any message now queued may arrive twice",
			r.command("resume"), r.command("reset"))
	case p.Paused && p.Unclaimed:
		state, trouble, step = Paused, "an operator stopped it; applications can get its messages", "run "+r.command("resume")
	case p.Paused:
		state, trouble, step = Paused, "an operator paused it; messages stay queued", "run "+r.command("resume")
	default:
		return false
	}
	if left := r.ledger.unfinished(); left != nil {
		trouble += "; " + left.Error()
	}
	if r.report(state, trouble, step) {
		r.log.Warn("sink is "+string(state), "trouble", trouble, "next", step)
	}
	return true
}

// stop ends the loop in good order, or by force once ctx ends. It returns the
// loop that ended, or nil if none was running.
func (r *runner) stop(ctx context.Context) *loop {
	l := r.loop
	if l == nil {
		return nil
	}
	r.loop = nil
	l.ask()
	defer context.AfterFunc(ctx, l.interrupt)()
	select {
	case <-l.done:
	case <-time.After(outageGrace):
		if r.state() == Retrying {
			l.interrupt()
		}
		<-l.done
	}
	return l
}

// close stops the runner for good. Its control must be held.
func (r *runner) close(ctx context.Context) error {
	if r.closed {
		return nil
	}
	r.closed = true
	var err error
	if l := r.stop(ctx); l != nil {
		err = l.err
	}
	if left := r.ledger.unfinished(); left != nil && !errors.Is(err, ErrInDoubt) {
		err = errors.Join(left, err)
	}
	if err != nil {
		err = fmt.Errorf("sink %s did not finish, and will carry on at the next start: %w", r.spec.Name, err)
	}
	_ = r.ledger.conn.Close() // it has no work to back out
	return err
}

// run opens the sink again and again until it is asked to stop, or must.
func (l *loop) run() {
	for {
		err := l.ledger.claim(l.spec)
		if err == nil {
			err = l.session(l.deliverUntilStopped)
		}
		switch {
		case err == nil:
			return
		case l.manager.Err() != nil || errors.Is(err, message.ReasonCallInterrupted):
			// The journal may be ahead of the progress in memory. A sink opened
			// with that could undo a batch that has been settled.
			l.report(Halted, "the queue manager has stopped: "+err.Error(), "the sink carries on when the queue manager starts again")
			l.err = err
			return
		case errors.Is(err, sinks.ErrUnrecognised):
			if err = l.halt(err); err == nil {
				return
			}
		}
		if l.wanted.Err() == nil {
			l.complainOf(retrying(err))
		}
		if !l.waitToRetry() {
			l.err = err
			return
		}
	}
}

func (l *loop) halt(cause error) error {
	if err := l.ledger.update(func(p *progress) { p.Halted = cause.Error() }); err != nil {
		return errors.Join(cause, err)
	}
	l.reportStandstill()
	return nil
}

// complain reports trouble, and logs it when it begins and now and then after.
func (l *loop) complain(state State, trouble, nextStep string) {
	l.complainOf(condition{state: state, trouble: trouble, nextStep: nextStep})
}

func (l *loop) complainOf(c condition) {
	if l.reportCondition(c) || time.Since(l.reminded) > reminderInterval {
		l.reminded = time.Now()
		l.log.Warn("sink is "+string(c.state), "trouble", c.trouble, "next", c.nextStep, "backlog", l.ledger.source().Status().Backlog)
	}
}

func (l *loop) recovered() {
	l.backoff = 0
	if l.report(Running, "", "") {
		l.log.Info("sink is running again")
	}
}

// waitToRetry backs off, with jitter, and reports whether to go on.
func (l *loop) waitToRetry() bool {
	l.backoff = min(max(2*l.backoff, l.options.MinBackoff), l.options.MaxBackoff)
	return l.sleep(l.backoff - rand.N(l.backoff/2+1))
}

// sleep waits for d, and reports whether to go on.
func (l *loop) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-l.wanted.Done():
	case <-l.manager.Done():
		return false
	}
	return l.wanted.Err() == nil
}
