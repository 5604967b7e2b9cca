package mqcore

import (
	"context"
	"time"

	"mqbridge/mqcore/message"
)

// Notify sends to wake once, without blocking, at the next change that could give
// the handle a message or an error. So that one goroutine can wait on many handles,
// call it with a buffered channel before each Get or Browse that does not wait.
func (q *Queue) Notify(wake chan<- struct{}) {
	err := q.conn.locked(func() error {
		if err := q.usable(q.options.Input || q.options.Browse, message.ReasonNotOpenForInput, "input"); err != nil {
			return err
		}
		local := q.destination.queue
		if local.notified == nil {
			local.notified = map[*Queue]struct{}{}
		}
		q.wake, local.notified[q] = wake, struct{}{}
		return nil
	})
	if err != nil {
		signal(wake)
	}
}

// await tries until it finds a message, looking again at each change to the queue.
func (q *Queue) await(ctx context.Context, wait time.Duration, try func() (bool, error)) error {
	m, local := q.conn.m, q.destination.queue
	var timeout <-chan time.Time
	for {
		// An attempt lets go of the lock to read, so the watch starts before it.
		var changed <-chan struct{}
		if wait > 0 {
			changed = local.watch()
		}
		if err := m.expire(local); err != nil {
			return err
		}
		if err := q.checkGet(); err != nil {
			return q.conn.noteFault(err, q.name)
		}
		if found, err := try(); found || err != nil {
			return err
		}
		if err := q.admit(0); err != nil {
			return err
		}
		if wait > 0 && timeout == nil {
			timeout = time.After(wait)
		}
		if wait <= 0 || !m.waitFor(ctx, changed, timeout) {
			if err := ctx.Err(); err != nil {
				return err
			}
			return message.Errorf(message.ReasonNoMsgAvailable, "no message is available on %s", q.name)
		}
	}
}

func (q *Queue) checkGet() error {
	if err := q.current(); err != nil {
		return err
	}
	for _, hop := range q.destination.path() {
		if hop.getInhibited {
			return message.Errorf(message.ReasonGetInhibited, "%s is GET(DISABLED); enable it with ALTER", hop.name)
		}
	}
	return nil
}

// waitFor waits without the lock, and reports whether to look again.
func (m *Manager) waitFor(ctx context.Context, changed <-chan struct{}, timeout <-chan time.Time) (again bool) {
	m.unlocked(func() {
		select {
		case <-changed:
			again = ctx.Err() == nil
		case <-m.done:
			again = true
		case <-ctx.Done():
		case <-timeout:
		}
	})
	return again
}
