// Package jetstream replicates a journal through a NATS JetStream stream.
//
// The members that share a queue manager's name share a stream. One leads, and its
// journal's bytes count as stored once the stream has them. The others write the
// same bytes to their own folders, and take over when the leader falls silent.
// docs/journal.md gives the format and the rules.
package jetstream

import (
	"cmp"
	"log/slog"
	"time"

	"mqbridge/internal/storage/vfs"
	"mqbridge/internal/support/tlsconfig"
)

// Options say which cluster a data folder belongs to.
type Options struct {
	// URL lists NATS servers, with commas between them. It may hold a login.
	URL string
	// QMgr is the queue manager's name, which decides the stream's.
	QMgr string
	// Dir is the data folder. The journal is in its subfolder "journal".
	Dir string
	// Instance names this member to people. Nothing relies on its being unique.
	Instance string
	// CredsFile, if set, holds a NATS user's JWT and seed.
	CredsFile string
	TLS       tlsconfig.Settings
	// Replicas is for a stream that has to be created, or 0 for 3.
	Replicas int
	// SegmentBytes is for a journal that has to be created, or 0 for the default.
	SegmentBytes int64
	// FS is the file system, or nil for the operating system's.
	FS vfs.FS
	// Logger, if nil, discards.
	Logger *slog.Logger
	Timing Timing
}

// Timing is for tests. A zero field has its default.
type Timing struct {
	// Heartbeat is how often members speak: 250 ms.
	Heartbeat time.Duration
	// Lease is how long a leader must be silent before it is replaced: 4 s.
	Lease time.Duration
	// Resend is how long a request waits for its answer: 1 s.
	Resend time.Duration
	// StepDown is how long a leader goes on without reaching the stream or its disk: 15 s.
	StepDown time.Duration
	// HandOver is how long Close waits for the stream: the lease, after which a
	// standby is as well off without the resignation.
	HandOver time.Duration
}

func (t Timing) withDefaults() Timing {
	lease := cmp.Or(t.Lease, 4*time.Second)
	return Timing{
		Heartbeat: cmp.Or(t.Heartbeat, 250*time.Millisecond),
		Lease:     lease,
		Resend:    cmp.Or(t.Resend, time.Second),
		StepDown:  cmp.Or(t.StepDown, 15*time.Second),
		HandOver:  cmp.Or(t.HandOver, lease),
	}
}
