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

	Paused bool `json:"paused,omitempty"`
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
// loop owns it, or a command while the loop is stopped. Anyone may call current.
type ledger struct {
	name     string
	source   source
	conn     *mqcore.Conn
	progress atomic.Pointer[progress]
}

func openLedger(m *mqcore.Manager, spec Spec) (*ledger, error) {
	p := progress{Version: progressVersion, Identity: newIdentity()}
	if stored, ok := m.Key(keySpace, spec.Name); ok {
		var err error
		if p, err = parseProgress(stored); err != nil {
			return nil, err
		}
	}
	claim, err := m.Claim(spec.Name, spec.Queue)
	if err != nil {
		return nil, err
	}
	// A sink that has left the configuration keeps the limit that it had.
	if spec.Sink != nil {
		if err := claim.SetMaxBacklog(spec.MaxBacklog); err != nil {
			return nil, err
		}
	}
	conn, err := connect(m)
	if err != nil {
		return nil, err
	}
	l := &ledger{name: spec.Name, source: claim, conn: conn}
	l.progress.Store(&p)
	// No destination may hear of an identity that a crash could take back.
	if err := l.update(func(p *progress) { p.Kind = cmp.Or(p.Kind, spec.Kind) }); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return l, nil
}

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
		return errors.Join(fmt.Errorf("journal the sink's progress: %w", err), l.conn.Backout())
	}
	if err := l.conn.Commit(); err != nil {
		return fmt.Errorf("journal the sink's progress: %w", err)
	}
	l.progress.Store(&p)
	return nil
}

// intend makes the held messages the batch in doubt. The run's id is in the
// token because a cloned or restored folder repeats both identity and number.
func (l *ledger) intend(runID, fates string) error {
	l.source.Hold(l.conn)
	return l.update(func(p *progress) {
		p.Batch++
		p.Fates = fates
		p.Token = fmt.Sprintf("%s-%s-%d", p.Identity, runID, p.Batch)
	})
}

// settle ends any doubt: the first n held messages are done with, and the rest are released.
func (l *ledger) settle(n int, change func(*progress)) error {
	l.source.Settle(l.conn, n)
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
		p.Delivered += uint64(receipt.Held)
		p.Filtered += uint64(n - receipt.Held)
		if receipt.State != nil {
			p.State = bytes.Clone(receipt.State)
		}
	})
}

// releaseUnsent lets go of messages that were taken but are not in doubt.
func (l *ledger) releaseUnsent() error {
	if l.current().Token != "" || l.source.Status().Held == 0 {
		return nil
	}
	return l.settle(0, func(*progress) {})
}

func (l *ledger) save(state []byte) error {
	return l.update(func(p *progress) { p.State = bytes.Clone(state) })
}

// remove gives up the claim and forgets the sink.
func (l *ledger) remove() error {
	l.source.Remove(l.conn)
	if err := l.conn.DeleteKey(keySpace, l.name); err != nil {
		return errors.Join(err, l.conn.Backout())
	}
	return l.conn.Commit()
}
