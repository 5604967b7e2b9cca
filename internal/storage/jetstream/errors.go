package jetstream

import (
	"errors"
	"fmt"
	"time"
)

// ErrHalted wraps what a member has found that only an operator can mend.
// Every other trouble is tried again.
var ErrHalted = errors.New("replication has halted")

func halt(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrHalted, fmt.Errorf(format, args...))
}

// lost halts for a stream that cannot be the journal's any longer.
func lost(stream string, finding error) error {
	if errors.Is(finding, errNewerFormat) {
		return halt("stream %s: %w", stream, finding)
	}
	return halt("stream %s: %w. A data folder may now be the only copy, so keep them all. Check BRIDGE_NATS_URL. "+
		"If the stream is lost, delete it, and on the folder that led last run `bridge cluster export --nats-is-gone` and `bridge cluster import`; "+
		"if this folder is the one that is out of date, move it aside", stream, finding)
}

// doubt is a finding that a NATS server could also report because it is out of date,
// or because the stream changed between two questions. It halts only if it lasts.
type doubt struct {
	error
	patience time.Duration
}

// doubts notes for how long one kind of doubt has been all that was heard.
type doubts struct {
	patience time.Duration // 0 while there is none
	since    time.Time
}

// confirm takes each outcome in turn, and reports whether it is a doubt that has lasted.
func (s *doubts) confirm(err error) bool {
	d, doubtful := errors.AsType[doubt](err)
	if d.patience != s.patience {
		s.patience, s.since = d.patience, time.Now()
	}
	return doubtful && time.Since(s.since) >= d.patience
}

func isDoubt(err error) bool {
	_, doubtful := errors.AsType[doubt](err)
	return doubtful
}

var errSingleMachine = errors.New("holds a single machine's journal")
