// Package budget divides the process's memory limit among bodies in flight,
// connections and the backlog. Nothing here waits: what does not fit is refused.
package budget

import (
	"math"
	"runtime/debug"
	"sync"

	"mqbridge/mqcore/message"
)

const (
	// SmallBytes is the longest body that needs no share. Such bodies are bounded
	// by the number of connections, and take no lock.
	SmallBytes = 64 << 10

	// A body is in memory up to three times over while it is parsed and stored, and
	// more often than that while a sink encodes it. So bodies get an eighth of the limit.
	limitPerBodyByte = 8
	// A queued message takes 56 bytes, and more once its queue is searched by id.
	limitPerMessage    = 256
	limitPerConnection = 128 << 10

	unlimitedBodyBytes = 1 << 30
	mostConnections    = 10_000
	leastConnections   = 128
)

// Budget is what callers may use of one process's memory. It is safe for
// concurrent use. A nil Budget refuses no body.
type Budget struct {
	// limit is 0 if there is none.
	limit, bodyBytes int64

	mu       sync.Mutex
	inFlight int64
}

// New divides a memory limit, which is 0 if there is none.
func New(limit int64) *Budget {
	if limit == 0 {
		return &Budget{bodyBytes: unlimitedBodyBytes}
	}
	return &Budget{limit: limit, bodyBytes: limit / limitPerBodyByte}
}

// OfProcess divides the limit that the garbage collector has.
func OfProcess() *Budget {
	if limit := debug.SetMemoryLimit(-1); limit != math.MaxInt64 {
		return New(limit)
	}
	return New(0)
}

// Messages returns how many messages all queues together may hold, or 0 for any number.
func (b *Budget) Messages() int64 { return b.limit / limitPerMessage }

// Connections returns how many connections a port for messages may have.
func (b *Budget) Connections() int {
	if b == nil || b.limit == 0 {
		return mostConnections
	}
	return int(min(max(b.limit/limitPerConnection, leastConnections), mostConnections))
}

// Share is what one body holds of a Budget. The zero value holds nothing.
type Share struct {
	from  *Budget
	bytes int64
}

// Grow makes a share cover a body of length bytes. If it cannot, it releases the
// share in the same step, so that of bodies that arrive together one always gets
// through, and returns Refusal(length).
func (b *Budget) Grow(s *Share, length int64) error {
	if b == nil || length <= max(SmallBytes, s.bytes) {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.inFlight -= s.bytes
	if b.inFlight+length > b.bodyBytes {
		*s = Share{}
		return b.Refusal(length)
	}
	b.inFlight += length
	*s = Share{b, length}
	return nil
}

// GrowToRead is Grow for a stored message. One that is over the whole budget takes
// all of it, as a message that was stored under a higher limit must still get out.
func (b *Budget) GrowToRead(s *Share, length int64) error {
	if b == nil {
		return nil
	}
	return b.Grow(s, min(length, b.bodyBytes))
}

// Refusal says why a body did not fit, and so whether it is worth sending again.
func (b *Budget) Refusal(length int64) error {
	if length > b.bodyBytes {
		return message.Errorf(message.ReasonMsgTooBigForQMgr,
			"the body is over the %d bytes that the server's memory limit allows; send less, or give the server more memory", b.bodyBytes)
	}
	return message.Errorf(message.ReasonStorageNotAvailable,
		"other large bodies are using the %d bytes of memory that the server has for them; try again shortly", b.bodyBytes)
}

// Release gives the share back. It may be called again.
func (s *Share) Release() {
	if s.from == nil {
		return
	}
	s.from.mu.Lock()
	defer s.from.mu.Unlock()
	s.from.inFlight -= s.bytes
	*s = Share{}
}
