package auth

import (
	"context"
	"hash/maphash"
	"net/netip"
	"sync"
	"time"
)

// longestWait bounds how long a login is held. One that would wait longer is refused.
const longestWait = 10 * time.Second

// paces are for one user at one address, and for all users at one address. There
// is none for a user alone, with which anyone anywhere could lock that user out.
var paces = [...]struct {
	// Each failure costs this much time, and so many of them are let off.
	cost time.Duration
	free int
}{
	{time.Second, 5},
	{100 * time.Millisecond, 50},
}

const throttleSlots = 1 << 15

// throttle slows guessing. Each failure adds to a debt of time, which the clock
// pays off. Debts live in a fixed table under a secret hash, so that no flood of
// names can grow the table or push a debt out of it. Two keys rarely share a slot.
type throttle struct {
	seed  maphash.Seed
	start time.Time

	mu sync.Mutex
	// paidAt is when each debt will be paid, counted from start.
	paidAt [len(paces)][throttleSlots]time.Duration
}

func newThrottle() *throttle { return &throttle{seed: maphash.MakeSeed(), start: time.Now()} }

// attempt is one login, and the debts that bear on it.
type attempt struct {
	throttle *throttle
	slots    [len(paces)]uint64
}

func (t *throttle) attempt(user string, from netip.Addr) attempt {
	type key struct {
		user string
		from netip.Addr
	}
	if from = from.Unmap(); from.Is6() { // One machine can have a whole /64.
		from = netip.PrefixFrom(from, 64).Masked().Addr()
	}
	return attempt{t, [...]uint64{
		maphash.Comparable(t.seed, key{user, from}) % throttleSlots,
		maphash.Comparable(t.seed, from) % throttleSlots,
	}}
}

// wait returns how long the attempt must be held, and then counts it if it failed.
func (a attempt) wait(failed bool) (wait time.Duration) {
	t := a.throttle
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Since(t.start)
	for i, pace := range paces {
		wait = max(wait, t.paidAt[i][a.slots[i]]-now-time.Duration(pace.free-1)*pace.cost)
	}
	if failed && wait <= longestWait {
		for i, pace := range paces {
			paidAt := &t.paidAt[i][a.slots[i]]
			*paidAt = max(*paidAt, now) + pace.cost
		}
	}
	return wait
}

// hopeless reports that the attempt would be refused whatever the password.
func (a attempt) hopeless() bool { return a.wait(false) > longestWait }

// settle returns nil when the outcome may be told.
func (a attempt) settle(ctx context.Context, right bool) error {
	wait := a.wait(!right)
	if wait > longestWait {
		return ErrTooManyLogins
	}
	return sleep(ctx, wait)
}

func sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
