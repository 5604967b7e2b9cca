package logs

import (
	"errors"
	"sync"

	"mqbridge/internal/journal"
)

// hurriedLog is the log of a leader with the short lease. Close gives up on the stream
// after one lease, which a slow machine can outlast. So this one first syncs, which
// waits as long as it takes, and then minds only errors other than that giving up.
type hurriedLog struct {
	journal.Replicated
	mu   sync.Mutex
	last journal.Position
}

func (l *hurriedLog) Append(class journal.Class, parts ...[]byte) (journal.Position, error) {
	at, err := l.Replicated.Append(class, parts...)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last = max(l.last, at)
	return at, err
}

func (l *hurriedLog) Close() error {
	l.mu.Lock()
	last := l.last
	l.mu.Unlock()
	synced := l.Sync(last)
	if err := l.Replicated.Close(); !errors.Is(err, journal.ErrFailed) {
		return errors.Join(synced, err)
	}
	return synced
}
