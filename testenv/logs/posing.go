package logs

import (
	"errors"

	"mqbridge/internal/storage/journal"
)

// Posing makes one machine's journal pose as a replicated one, so that a test can
// pause a leader at each proof of leadership. Those come from prove.
func Posing(log journal.Log, prove func() error) journal.Replicated { return posing{log, prove} }

type posing struct {
	journal.Log
	prove func() error
}

func (p posing) Sync(through journal.Position) error {
	return errors.Join(p.Log.Sync(through), p.prove())
}

func (p posing) Confirm() error { return p.prove() }

// Lost stays open, as a paused process learns nothing.
func (posing) Lost() <-chan struct{} { return nil }
