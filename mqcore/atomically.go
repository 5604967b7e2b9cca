package mqcore

import (
	"errors"

	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// Atomically stores in one commit all the definitions and keys that work changes, so that a crash keeps all or
// none. It is for Options.Prepare: nothing else may use the manager meanwhile, and work may not put or get. If
// work fails, nothing is stored, and the manager stops, as its memory is then ahead of the disk.
func (m *Manager) Atomically(work func() error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	var all store.Commit
	var err error
	m.gathered = &all
	m.unlocked(func() { err = work() })
	m.gathered = nil
	if err == nil {
		err = m.writeGathered(&all)
	}
	if err != nil {
		m.stop(message.Errorf(message.ReasonQMgrNotAvailable, "queue manager %s did not start: %w", m.name, err))
		return err
	}
	m.putEvents()
	return nil
}

// gather applies a commit to memory, and leaves it to Atomically to store.
func (m *Manager) gather(c *store.Commit) error {
	if len(c.Adds)+len(c.Removals)+len(c.Backouts) > 0 {
		return errors.New("messages cannot be put or got within Atomically")
	}
	m.gathered.Clears = append(m.gathered.Clears, c.Clears...)
	m.gathered.Keys = append(m.gathered.Keys, c.Keys...)
	m.state.Apply(c, 0)
	return nil
}

// writeGathered may use all of the reserve: a store on a full disk must open, so that it can be emptied.
func (m *Manager) writeGathered(all *store.Commit) error {
	size := 0
	for _, key := range all.Keys {
		size += len(key.Space) + len(key.Name) + len(key.Value)
	}
	if size+len(all.Clears) == 0 {
		return nil
	}
	if err := m.log.Admit(journal.Essential, 2*size); err != nil && !errors.Is(err, journal.ErrFull) {
		return m.logError(err)
	}
	if err := m.writeRecord(all, false); err != nil {
		return err
	}
	return m.awaitDurable()
}
