package drain

import (
	"context"
	"errors"
)

// ErrInDoubt marks a change that had to wait for a batch in doubt. From Retire it means
// that the sink is stopped and kept as Unconfigured; from Put and Release, that nothing changed.
var ErrInDoubt = errors.New("a batch is in doubt")

// Put adds a managed sink, or replaces one in good order.
func (s *Set) Put(context.Context, Spec, bool) error { return errors.ErrUnsupported }

// Retire settles the batch in doubt and forgets the sink.
func (s *Set) Retire(context.Context, string) error { return errors.ErrUnsupported }

// Restart opens a sink afresh. A paused one stays paused.
func (s *Set) Restart(context.Context, string) error { return errors.ErrUnsupported }

// Release pauses a managed sink and lets applications get from its queue, until Resume or Put.
func (s *Set) Release(context.Context, string) error { return errors.ErrUnsupported }

// Status reports on one sink.
func (s *Set) Status(string) (Status, bool) { return Status{}, false }

// SkipTo is Skip that moves the message to a queue.
func (s *Set) SkipTo(context.Context, string, string) (string, error) {
	return "", errors.ErrUnsupported
}
