// Package replay puts archived messages back on queues, each of them once.
//
// The server's half is the Ledger, which commits every batch together with the
// ids of its records. All progress is there, so the client's half, Run, keeps
// none: after any doubt it sends the same records again. RunRemote replays to
// another queue manager, and keeps a RemoteLedger on this machine.
package replay

import (
	"context"
	"sync"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// The key spaces. A set's scope starts with its destination.
const (
	// spaceReplayed has the records that were put, or found still queued.
	spaceReplayed = "replay.1.ids"
	// spaceMatched has the queued messages that a record was found to stand for.
	spaceMatched = "replay.1.matched"
	spaceRepeats = "replay.1.repeats"
	// spaceRepeated has both kinds of set for each repeat, behind its id.
	spaceRepeated = "replay.1.repeated"
)

// Ledger knows which records have been replayed to each queue. A manager must
// have only one. It is privileged: the caller decides who may use it.
type Ledger struct {
	manager *mqcore.Manager
	now     func() time.Time
	// mu is held from reading a set to the end of its commit. Keys have no locks
	// of their own, so two batches could otherwise both find a record missing.
	mu   sync.Mutex
	runs map[string]*run
}

// NewLedger returns the ledger of a manager.
func NewLedger(m *mqcore.Manager, now func() time.Time) *Ledger {
	return &Ledger{manager: m, now: now, runs: map[string]*run{}}
}

// transact runs one change at a time, and backs out what it leaves uncommitted.
func (l *Ledger) transact(change func(*mqcore.Conn) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	conn, err := l.manager.Connect(mqcore.Identity{Application: "mqbridge replay", Privileged: true})
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	return change(conn)
}

func (l *Ledger) stored(space string) *idSet {
	return newIDSet(func(key string) []byte {
		bits, _ := l.manager.Key(space, key)
		return bits
	})
}

// Opener opens a queue for output.
type Opener func(conn *mqcore.Conn, queue string) (*mqcore.Queue, error)

// Put puts the records that their destinations neither hold nor have had from a
// replay, in order, until one is refused or the unit of work is full, and commits
// that much. Every record must have an ID. A batch without a Run is a run of its own.
func (l *Ledger) Put(ctx context.Context, records []*message.Record, o apiclient.ReplayOptions, open Opener) (apiclient.ReplayResult, error) {
	b := batch{
		ReplayOptions: o, ledger: l, open: open, destinations: map[string]destination{}, puts: puts{},
		replayed: l.stored(spaceReplayed), repeated: l.stored(spaceRepeated),
		result: apiclient.ReplayResult{Queues: map[string]int{}, Store: l.manager.StoreID()},
	}
	err := l.transact(func(conn *mqcore.Conn) error {
		if _, unfinished := l.manager.Key(spaceRepeats, o.Repeat); o.Repeat != "" && !o.DryRun && !unfinished {
			return message.Errorf(message.ReasonOptionsError, "another run has finished this repeat, so nothing is left of it to put")
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		r, err := l.run(o.Run)
		if err != nil {
			return err
		}
		if o.Run == "" {
			defer l.endRun(o.Run)
		}
		b.conn, b.run = conn, r
		switch {
		case o.DryRun:
			b.matched = r.dryMatched
		case o.Repeat != "":
			b.matched = b.repeated
		default:
			b.matched = l.stored(spaceMatched)
		}
		b.stage(records)
		if err := b.commit(); err != nil {
			return err
		}
		r.recent.add(b.puts)
		return nil
	})
	return b.result, err
}
