package rest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"net/http"
	"slices"
	"sync"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

const (
	keySpace    = "rest.idempotency"
	maxKeyBytes = 255

	// A key is kept for keyLifetime. When there are nearly maxKeys the oldest go
	// sooner, but never before leastKeyLifetime: new keys are refused instead.
	keyLifetime      = 24 * time.Hour
	leastKeyLifetime = time.Minute
	maxKeys          = 200_000
	keysPerSweep     = 10_000
)

// keys makes requests with an Idempotency-Key happen once. A key's receipt is
// stored by the very commit that does its work, so neither exists without the other.
type keys struct {
	manager *mqcore.Manager
	now     func() time.Time
	loaded  time.Time

	// sweeping is held by the only one who may take from the front of stored.
	sweeping sync.Mutex

	mu    sync.Mutex
	limit int
	// stored is oldest first.
	stored []storedKey
	// busy has a channel for each key in use, which is closed when that use ends.
	busy map[string]chan struct{}
}

type storedKey struct {
	name string
	at   time.Time
}

func loadKeys(manager *mqcore.Manager, now func() time.Time) *keys {
	k := &keys{manager: manager, now: now, loaded: now(), limit: maxKeys, busy: map[string]chan struct{}{}}
	for name, value := range manager.Keys(keySpace) {
		r, err := decodeReceipt(value)
		if err != nil {
			r.at = now() // A later release's receipt expires like a new one.
		}
		k.stored = append(k.stored, storedKey{name, r.at})
	}
	slices.SortFunc(k.stored, func(a, b storedKey) int { return a.at.Compare(b.at) })
	return k
}

// reservation is the sole use of a key. That of a request without one only commits.
type reservation struct {
	keys        *keys
	name        string
	fingerprint fingerprint
	// earlier is the durable receipt of the request that this one repeats, or nil.
	earlier *receipt
}

// reserveKey waits for any other request with the caller's key. The parts are
// all that makes this request what it is. The reservation must be released.
func (c *call) reserveKey(parts ...[]byte) (*reservation, error) {
	// A commit that began now would end in doubt, which is worse than a refusal.
	if c.h.inTouch != nil {
		if err := c.h.inTouch(c.ctx()); err != nil {
			return nil, notHere(err)
		}
	}
	values := c.r.Header.Values(apiclient.HeaderIdempotencyKey)
	if len(values) == 0 {
		return &reservation{}, nil
	}
	if len(values) > 1 || values[0] == "" || len(values[0]) > maxKeyBytes {
		return nil, badRequest("give one Idempotency-Key of 1 to %d bytes, or none", maxKeyBytes)
	}
	name := digest([]byte(c.user), []byte(values[0]))
	r := &reservation{keys: c.h.keys, name: hex.EncodeToString(name[:]), fingerprint: digest(parts...)}
	if err := r.keys.lock(c.ctx(), r.name); err != nil {
		return nil, err
	}
	if err := r.lookUp(c.conn); err != nil {
		r.release()
		return nil, err
	}
	return r, nil
}

func digest(parts ...[]byte) fingerprint {
	h := sha256.New()
	for _, part := range parts {
		h.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		h.Write(part)
	}
	return fingerprint(h.Sum(nil))
}

func (k *keys) lock(ctx context.Context, name string) error {
	for {
		k.mu.Lock()
		ended, busy := k.busy[name]
		if !busy {
			k.busy[name] = make(chan struct{})
		}
		k.mu.Unlock()
		if !busy {
			return nil
		}
		select {
		case <-ended:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (r *reservation) release() {
	if k := r.keys; k != nil {
		k.mu.Lock()
		defer k.mu.Unlock()
		close(k.busy[r.name])
		delete(k.busy, r.name)
	}
}

func (r *reservation) lookUp(conn *mqcore.Conn) error {
	value, found := r.keys.manager.Key(keySpace, r.name)
	if !found {
		// A deposed leader lacks its successor's keys, and must not say that their work was never done.
		return cmp.Or(r.keys.manager.Confirm(), r.keys.checkRoom())
	}
	earlier, err := decodeReceipt(value)
	if err != nil {
		return err
	}
	if earlier.fingerprint != r.fingerprint {
		return refuse(http.StatusUnprocessableEntity,
			"this Idempotency-Key was used for a different request; give each request its own key")
	}
	// Putting them again could double one that was got, or copied, before the restart.
	if earlier.nonPersistent && earlier.run != r.keys.run() {
		return refuse(http.StatusGone, "the request with this Idempotency-Key put non-persistent messages, and the queue manager "+
			"has restarted since, so any that had not been got may be lost; to put them again, use a new key")
	}
	// A key shows even if its sync failed. An empty commit proves that it did not.
	if err := conn.Commit(); err != nil {
		return message.Errorf(message.ReasonCallInterrupted,
			"the earlier request with this key may or may not have taken effect; repeat it later: %w", err)
	}
	r.earlier = &earlier
	return nil
}

func (k *keys) run() fingerprint { return digest([]byte(k.manager.RunID())) }

func (k *keys) checkRoom() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.stored)+len(k.busy) > k.limit {
		return refuse(http.StatusTooManyRequests,
			"%d idempotency keys are too recent to forget; try again shortly, or put more messages in each request", k.limit)
	}
	return nil
}

// commit commits conn's unit of work, and the key with it.
func (r *reservation) commit(conn *mqcore.Conn, done receipt) error {
	k := r.keys
	if k == nil {
		return conn.Commit()
	}
	done.at, done.fingerprint = k.now(), r.fingerprint
	if done.nonPersistent {
		done.run = k.run()
	}
	if err := conn.SetKey(keySpace, r.name, done.encode()); err != nil {
		return err
	}
	if err := conn.Commit(); err != nil {
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.stored = append(k.stored, storedKey{r.name, done.at})
	return nil
}

// sweep deletes the keys whose time is up.
func (k *keys) sweep() error {
	k.sweeping.Lock()
	defer k.sweeping.Unlock()
	for due := k.due(); len(due) > 0; due = k.due() {
		if err := k.delete(due); err != nil {
			return err
		}
		k.mu.Lock()
		k.stored = k.stored[len(due):]
		k.mu.Unlock()
	}
	return nil
}

func (k *keys) due() []storedKey {
	k.mu.Lock()
	defer k.mu.Unlock()
	// A tenth is kept free for the keys that arrive before the next sweep.
	now, surplus, n := k.now(), len(k.stored)-k.limit*9/10, 0
	// A loaded key's age is by the wall clock, which may have jumped. So none expires
	// until those who lost their answers in the restart have had time to ask again.
	justStarted := now.Sub(k.loaded) < leastKeyLifetime
	for ; n < min(len(k.stored), keysPerSweep); n++ {
		age := now.Sub(k.stored[n].at)
		expired := age >= keyLifetime && !justStarted
		// Without Abs, a clock that was set back would keep a full table full.
		if !expired && (n >= surplus || age.Abs() < leastKeyLifetime) {
			break
		}
	}
	return k.stored[:n:n]
}

func (k *keys) delete(due []storedKey) error {
	conn, err := k.manager.Connect(mqcore.Identity{Application: application, Privileged: true})
	if err != nil {
		return err
	}
	defer conn.Close()
	for _, key := range due {
		if err := conn.DeleteKey(keySpace, key.name); err != nil {
			return err
		}
	}
	return conn.Commit()
}
