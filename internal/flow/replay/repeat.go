package replay

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore"
)

// repeat is what is stored, under its id, of a deliberate repeat. It has sets of
// its own until it finishes, so that it too can be killed and run again.
type repeat struct {
	Names []string  `json:"names"`
	Begun time.Time `json:"begun"`
}

// BeginRepeat returns the unfinished repeat that has one of the names, or else a new one.
func (l *Ledger) BeginRepeat(r apiclient.RepeatRequest, now time.Time) (apiclient.Repeat, error) {
	result, names := apiclient.Repeat{ID: rand.Text(), Begun: now.UTC()}, r.Names
	err := l.transact(func(conn *mqcore.Conn) error {
		for id, value := range l.manager.Keys(spaceRepeats) {
			var stored repeat
			if err := json.Unmarshal(value, &stored); err != nil {
				return fmt.Errorf("read repeat %s: %w", id, err)
			}
			matches := slices.ContainsFunc(r.Names, func(name string) bool { return slices.Contains(stored.Names, name) })
			if matches && (!result.Resumed || stored.Begun.After(result.Begun)) {
				// It gains this run's names, as either spelling may be the next to resume it.
				result, names = apiclient.Repeat{ID: id, Begun: stored.Begun, Resumed: true}, slices.Concat(stored.Names, r.Names)
			}
		}
		if r.DryRun {
			return nil
		}
		value, err := json.Marshal(repeat{slices.Compact(slices.Sorted(slices.Values(names))), result.Begun})
		if err != nil {
			return err
		}
		if err := conn.SetKey(spaceRepeats, result.ID, value); err != nil {
			return err
		}
		return conn.Commit()
	})
	return result, err
}

// FinishRepeat forgets a repeat, if it exists.
func (l *Ledger) FinishRepeat(id string) error {
	const keysPerCommit = 10_000
	return l.transact(func(conn *mqcore.Conn) error {
		// The repeat goes in the first commit. Sets that a crash then leaves
		// behind belong to none, and go when the next one finishes.
		if err := conn.DeleteKey(spaceRepeats, id); err != nil {
			return err
		}
		unfinished, deleted := l.manager.Keys(spaceRepeats), 0
		delete(unfinished, id)
		for key := range l.manager.Keys(spaceRepeated) {
			if owner, _, _ := strings.Cut(key, " "); unfinished[owner] != nil {
				continue
			}
			err := conn.DeleteKey(spaceRepeated, key)
			if deleted++; err == nil && deleted%keysPerCommit == 0 {
				err = conn.Commit()
			}
			if err != nil {
				return err
			}
		}
		return conn.Commit()
	})
}
