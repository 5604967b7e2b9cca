package mqcore

import (
	"errors"
	"log/slog"
	"path/filepath"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/store"
)

// rehearsalAttempts bounds how often a journal is read again because its server released what was yet to be read.
const rehearsalAttempts = 20

var errRehearsed = errors.New("the rehearsal is over")

// Rehearse runs work on a copy, in memory, of the queue manager in a data folder, or on a new one if there is none
// or dir is blank. The folder is neither changed nor locked, and may be in use. The copy has the definitions, the
// keys and the depths of the queues, but no message can be read from it. Options.Prepare runs before work.
func Rehearse(dir string, o Options, work func(*Manager) error) (err error) {
	prepare := o.Prepare
	// All is done in Prepare, and ends in an error, so that nothing expires and no space is reclaimed.
	o.Prepare = func(m *Manager) error {
		if prepare != nil {
			if err := prepare(m); err != nil {
				return err
			}
		}
		if err := work(m); err != nil {
			return err
		}
		return errRehearsed
	}
	if dir != "" {
		dir = filepath.Join(dir, "journal")
	}
	isContent := func(kind byte) bool { return kind == store.ContentPrefix[0] }
	for range rehearsalAttempts {
		_, err = OpenLog(&journal.Rehearsal{Dir: dir, Skippable: isContent}, o)
		if !errors.Is(err, journal.ErrOvertaken) {
			break
		}
	}
	if errors.Is(err, errRehearsed) {
		return nil
	}
	return err
}

// Scratch runs work on a new queue manager in memory, which has this one's name, clock and Authorizer.
func (m *Manager) Scratch(work func(*Manager) error) error {
	return Rehearse("", Options{Name: m.name, Logger: slog.New(slog.DiscardHandler), Now: m.now, Authorizer: m.authorizer}, work)
}

func (m *Manager) isRehearsal() bool {
	_, is := m.log.(*journal.Rehearsal)
	return is
}
