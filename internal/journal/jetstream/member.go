package jetstream

import (
	"context"
	"errors"

	"mqbridge/internal/journal"
)

// Member is one process's part in a cluster.
type Member struct{}

// Join locks the data folder. It fails only for what retrying cannot mend.
func Join(context.Context, Options) (*Member, error) { return nil, errors.ErrUnsupported }

// Lead follows as a standby until it has taken over. An error is a halt, or ctx's.
func (m *Member) Lead(context.Context) (journal.Log, error) { return nil, errors.ErrUnsupported }

// Status does no I/O.
func (m *Member) Status() Status { return Status{} }

// Close unlocks the folder.
func (m *Member) Close() error { return nil }

// Import puts a stopped single-machine folder on an empty stream.
func Import(context.Context, Options) error { return errors.ErrUnsupported }

// Export ends the cluster, and leaves the folder fit for a single machine.
func Export(context.Context, Options) error { return errors.ErrUnsupported }

// Detach is Export without NATS.
func Detach(context.Context, Options) error { return errors.ErrUnsupported }

// Marked reports whether a data folder belongs to a cluster.
func Marked(dir string) bool { return dir == "" }

// StreamName returns the name of a queue manager's stream.
func StreamName(qmgr string) string { return qmgr }
