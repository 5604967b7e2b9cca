package drain

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

// source is a sink's place in a queue, as an *mqcore.Claim is in a local one.
type source interface {
	Take(ctx context.Context, maxMessages, maxBytes int) ([]*message.Record, error)
	Held() ([]*message.Record, error)
	Hold(conn *mqcore.Conn)
	Settle(conn *mqcore.Conn, n int)
	Remove(conn *mqcore.Conn)
	Status() mqcore.ClaimStatus
}

const (
	keySpace        = "sinks"
	progressVersion = 1
)

// progress is all that is journaled about a sink besides its claim. It is
// stored as JSON, under the sink's name.
type progress struct {
	Version  int    `json:"v"`
	Kind     string `json:"kind"`
	Identity string `json:"identity"`
	// Batch is the number of the last attempt, and Token is set while it is in doubt.
	Batch uint64 `json:"batch,omitempty"`
	Token string `json:"token,omitempty"`
	// Fates says which held messages that batch has, unless it has them all.
	Fates string `json:"fates,omitempty"`
	State []byte `json:"state,omitempty"`
	// Destination is where a managed sink's Identity and State belong.
	Destination string `json:"destination,omitempty"`

	// Unclaimed says that a managed sink has given up its claim until it next runs.
	Unclaimed bool `json:"unclaimed,omitempty"`
	Paused    bool `json:"paused,omitempty"`
	// Halted is the cause of a halt.
	Halted string `json:"halted,omitempty"`

	Delivered    uint64 `json:"delivered,omitempty"`
	DeadLettered uint64 `json:"deadLettered,omitempty"`
	Skipped      uint64 `json:"skipped,omitempty"`
	Filtered     uint64 `json:"filtered,omitempty"`
}

func parseProgress(stored []byte) (progress, error) {
	var p progress
	if err := json.Unmarshal(stored, &p); err != nil {
		return p, fmt.Errorf("read its progress: %w", err)
	}
	if p.Version != progressVersion {
		return p, fmt.Errorf("its progress has format %d and this release reads %d; run the release that wrote it", p.Version, progressVersion)
	}
	return p, nil
}

// newIdentity returns 80 random bits, as lower-case letters and digits.
func newIdentity() string { return strings.ToLower(rand.Text()[:16]) }

// ledger commits a sink's progress together with changes to its source. The
// loop owns it, or a command while the loop is stopped. Anyone may call current, or
// ask the source for its status.
type ledger struct {
	manager  *mqcore.Manager
	name     string
	conn     *mqcore.Conn
	place    atomic.Pointer[source]
	progress atomic.Pointer[progress]
}

// storedProgress returns a sink's progress, or that of a new sink.
func storedProgress(m *mqcore.Manager, name string) (progress, error) {
	if stored, ok := m.Key(keySpace, name); ok {
		return parseProgress(stored)
	}
	return progress{Version: progressVersion, Identity: newIdentity()}, nil
}

// openLedger claims the sink's queue, and commits a first change of its progress.
func openLedger(m *mqcore.Manager, spec Spec, change func(*progress)) (*ledger, error) {
	p, err := storedProgress(m, spec.Name)
	if err != nil {
		return nil, err
	}
	conn, err := connect(m)
	if err != nil {
		return nil, err
	}
	l := &ledger{manager: m, name: spec.Name, conn: conn}
	l.progress.Store(&p)
	if err = l.takePlace(spec); err == nil {
		// No destination may hear of an identity that a crash could take back.
		err = l.update(func(p *progress) {
			p.Kind = cmp.Or(p.Kind, spec.Kind)
			change(p)
		})
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return l, nil
}

// takePlace leaves a managed sink that has given up its claim to make one when it runs.
func (l *ledger) takePlace(spec Spec) error {
	a, isRemote, err := storedAccount(l.manager, spec.Name)
	if err != nil {
		return err
	}
	switch claim := claimOf(l.manager, spec.Name); {
	case isRemote:
		l.setSource(newRemoteSource(l, a))
	case spec.Managed && spec.From == nil && claim == nil && l.current().Unclaimed:
		l.setSource(unclaimed{})
		return nil
	case spec.Managed && claim != nil && claim.Queue() != spec.place():
		l.setSource(claim)
		if err := l.giveUpClaim(); err != nil {
			return fmt.Errorf("it cannot move to %s yet, so run it once more on %s: %w", spec.Queue, claim.Queue(), err)
		}
	}
	return l.claim(spec)
}

func (l *ledger) source() source { return *l.place.Load() }

func (l *ledger) setSource(s source) { l.place.Store(&s) }

func connect(m *mqcore.Manager) (*mqcore.Conn, error) {
	return m.Connect(mqcore.Identity{Application: "bridge sink", ApplType: message.ApplTypeQMgr, Privileged: true})
}

func (l *ledger) current() progress { return *l.progress.Load() }

// update commits a change of progress, with whatever else is in the unit of work.
func (l *ledger) update(change func(*progress)) error {
	p := l.current()
	change(&p)
	stored, err := json.Marshal(p)
	if err == nil {
		err = l.conn.SetKey(keySpace, l.name, stored)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("journal the sink's progress: %w", err), l.backout())
	}
	if err := l.commit(); err != nil {
		return err
	}
	l.progress.Store(&p)
	return nil
}

func (l *ledger) commit() (err error) {
	if s := l.remote(); s != nil {
		err = s.commitWith(l.conn)
	} else {
		err = l.conn.Commit()
	}
	if err != nil {
		return fmt.Errorf("journal the sink's progress: %w", err)
	}
	return nil
}

func (l *ledger) backout() error {
	if s := l.remote(); s != nil {
		s.staged = nil
	}
	return l.conn.Backout()
}

// intend makes the held messages the batch in doubt. The run's id is in the
// token because a cloned or restored folder repeats both identity and number.
func (l *ledger) intend(runID, fates, destination string) error {
	l.source().Hold(l.conn)
	return l.update(func(p *progress) {
		p.Batch++
		p.Fates, p.Destination = fates, destination
		p.Token = fmt.Sprintf("%s-%s-%d", p.Identity, runID, p.Batch)
	})
}

// settle ends any doubt: the first n held messages are done with, and the rest are released.
func (l *ledger) settle(n int, change func(*progress)) error {
	l.source().Settle(l.conn, n)
	return l.update(func(p *progress) {
		p.Token, p.Fates = "", ""
		change(p)
	})
}

// delivered settles what a receipt says that the destination holds, and
// the filtered messages up to the first that it lacks.
func (l *ledger) delivered(m members, receipt sinks.Receipt) error {
	n := m.before(receipt.Held)
	return l.settle(n, func(p *progress) {
		p.Delivered += uint64(receipt.Held - receipt.DeadLettered - receipt.Discarded)
		p.DeadLettered += uint64(receipt.DeadLettered)
		p.Skipped += uint64(receipt.Discarded)
		p.Filtered += uint64(n - receipt.Held)
		if receipt.State != nil {
			p.State = bytes.Clone(receipt.State)
		}
	})
}

// releaseUnsent lets go of messages that were taken but are not in doubt.
func (l *ledger) releaseUnsent() error {
	if l.current().Token != "" || l.source().Status().Held == 0 {
		return nil
	}
	return l.settle(0, func(*progress) {})
}

func (l *ledger) save(state []byte) error {
	return l.update(func(p *progress) { p.State = bytes.Clone(state) })
}

// follow has a sink start afresh at a new destination. With a batch in doubt it
// keeps its state, by which it tells whether it can answer for that batch.
func (l *ledger) follow(destination string) error {
	if p := l.current(); p.Destination == destination || p.Token != "" {
		return nil
	}
	return l.update(func(p *progress) {
		if p.Destination != "" {
			p.Identity, p.State = newIdentity(), nil
		}
		p.Destination = destination
	})
}

// remove gives up the claim and forgets the sink.
func (l *ledger) remove() error {
	l.source().Remove(l.conn)
	if err := l.conn.DeleteKey(keySpace, l.name); err != nil {
		return errors.Join(err, l.backout())
	}
	return l.commit()
}
