// Package replay puts archived messages back on queues, each of them once.
//
// The server's half is the Ledger, which commits every batch together with the
// ids of its records. All progress is there, so the client's half, Run, keeps
// none: after any doubt it sends the same records again.
package replay

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"mqbridge/internal/apiclient"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// The key spaces. A set's scope is its destination, behind the repeat's id in spaceRepeated.
const (
	spaceReplayed = "replay.1.ids"
	spaceRepeats  = "replay.1.repeats"
	spaceRepeated = "replay.1.repeated"
)

// Ledger knows which records have been replayed to each queue. A manager must
// have only one. It is privileged: the caller decides who may use it.
type Ledger struct {
	manager *mqcore.Manager
	// mu is held from reading a set to the end of its commit. Keys have no locks
	// of their own, so two batches could otherwise both find a record missing.
	mu sync.Mutex
}

// NewLedger returns the ledger of a manager.
func NewLedger(m *mqcore.Manager) *Ledger { return &Ledger{manager: m} }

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

// Put puts the records that their destinations have not had, in order, until one
// is refused or the unit of work is full, and commits that much. Every record
// must have an ID.
func (l *Ledger) Put(ctx context.Context, records []*message.Record, o apiclient.ReplayOptions, open Opener) (apiclient.ReplayResult, error) {
	b := batch{
		ReplayOptions: o, open: open, destinations: map[string]destination{},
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
		b.conn = conn
		b.stage(records)
		return b.commit()
	})
	return b.result, err
}

type batch struct {
	apiclient.ReplayOptions
	open               Opener
	conn               *mqcore.Conn
	destinations       map[string]destination
	replayed, repeated *idSet
	result             apiclient.ReplayResult
}

type destination struct {
	*mqcore.Queue
	// scope is where the name leads, so that a queue and its aliases share a set.
	scope string
}

func (b *batch) stage(records []*message.Record) {
	for i, r := range records {
		err := b.put(r)
		if errors.Is(err, errEnough) || errors.Is(err, message.ReasonSyncpointLimitReached) && b.result.Put > 0 {
			return
		}
		if err != nil {
			reason := message.ReasonOf(err)
			b.result.Refusal = &apiclient.Error{
				Message: err.Error(), Reason: int32(reason), ReasonName: reason.Name(), Outcome: apiclient.OutcomeFailed, Record: i + 1,
			}
			return
		}
	}
}

var errEnough = errors.New("the batch has put as many as were asked for")

func (b *batch) put(r *message.Record) error {
	name := cmp.Or(b.To, r.SourceQueue)
	to, err := b.destination(name)
	if err != nil {
		return err
	}
	ever := b.replayed.find(to.scope, r.ID)
	already := ever
	if b.Repeat != "" {
		already = b.repeated.find(b.Repeat+" "+to.scope, r.ID)
	}
	switch {
	case already.isSet():
		b.result.Skipped++
		return nil
	case b.Count > 0 && b.result.Put == b.Count:
		return errEnough
	case !b.DryRun:
		o := mqcore.PutOptions{Syncpoint: true, KeepContext: true, NoStream: !b.Stream, SourceQueue: r.SourceQueue}
		if err := to.Put(&r.Message, o); err != nil {
			return err
		}
	}
	ever.set()
	already.set()
	b.result.Put++
	b.result.Queues[name]++
	return nil
}

func (b *batch) destination(name string) (destination, error) {
	if to, opened := b.destinations[name]; opened {
		return to, nil
	}
	if name == "" {
		return destination{}, message.Errorf(message.ReasonUnknownObjectName, "the record has no SourceQueue; name a queue to replay it to")
	}
	q, err := b.open(b.conn, name)
	if err != nil {
		return destination{}, err
	}
	queue, qmgr := q.Resolved()
	b.destinations[name] = destination{q, cmp.Or(queue, name) + "@" + qmgr}
	return b.destinations[name], nil
}

// commit runs even if nothing was put: it waits until what made records be skipped is durable.
func (b *batch) commit() error {
	if b.DryRun {
		return nil
	}
	for space, set := range map[string]*idSet{spaceReplayed: b.replayed, spaceRepeated: b.repeated} {
		if err := set.save(func(key string, bits []byte) error { return b.conn.SetKey(space, key, bits) }); err != nil {
			return err
		}
	}
	return b.conn.Commit()
}
