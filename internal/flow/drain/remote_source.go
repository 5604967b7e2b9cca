package drain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// remoteSource is a sink's place in a queue of another queue manager.
//
// Messages are got under syncpoint, and that unit of work stays open until the
// destination holds them. Settling one makes its removal owed, in the local commit.
// The far commit follows in catchUp, and only ever has owed messages in it.
type remoteSource struct {
	ledger *ledger
	// account is as committed, and staged what the ledger's next commit makes of it.
	account account
	staged  *stagedAccount

	// user and life are those of the last catchUp.
	user *runner
	life context.Context
	link *link
	// vetted says that MustBeEmpty has been seen empty since the queue was opened.
	vetted bool
	// unit is what the link has got and not committed. If that left the queue
	// empty, emptied is when the gets began.
	unit    []sighting
	emptied time.Time

	// held outlives the link. Its records are nil until read again after a restart.
	held    []entry
	records []*message.Record
	// stride limits a batch. It shrinks when one is settled in part, since the
	// rest must be backed out and got again.
	stride int

	idPrefix string
	lastID   uint64
	// newcomer is set from a sink's first start until a batch shows no backouts.
	newcomer bool
	suspects int

	mu    sync.Mutex
	shown remoteView
}

type stagedAccount struct {
	account
	// settles says that the commit ends the hold, and closes that it deletes the account.
	settles, closes bool
}

// remoteView is what other goroutines may know of a remoteSource.
type remoteView struct {
	account     account
	depth, held int
	oldest      time.Time
	// drained is a time by which all that had been queued is now removed.
	drained time.Time
	warning string
}

func newRemoteSource(l *ledger, a account) *remoteSource {
	return &remoteSource{
		ledger: l, account: a, held: a.Batch, stride: maxRemoteBatch, idPrefix: newIdentity(),
		newcomer: l.current().Batch == 0, shown: remoteView{account: a, held: len(a.Batch)},
	}
}

func (s *remoteSource) show(change func(*remoteView)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.shown)
}

func (s *remoteSource) view() remoteView {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shown
}

// Status gives the depth as last read, and makes no call.
func (s *remoteSource) Status() mqcore.ClaimStatus {
	v := s.view()
	known := v.held + len(v.account.Owed) + len(v.account.Leaving)
	return mqcore.ClaimStatus{Backlog: max(v.depth, known), Held: v.held, OldestPut: v.oldest}
}

// Take follows a catchUp. Only its wait ends with ctx.
func (s *remoteSource) Take(ctx context.Context, maxMessages, maxBytes int) ([]*message.Record, error) {
	for {
		err := s.fill(maxMessages, maxBytes)
		switch {
		case errors.Is(err, errUnitFull):
			s.unit = nil
			continue
		case err != nil:
			return nil, s.fail(err)
		case len(s.held) > 0:
			return s.records, nil
		case len(s.unit) > 0:
			err = s.commit()
		default:
			err = s.idle(ctx)
		}
		if err != nil && !errors.Is(err, ctx.Err()) {
			return nil, s.fail(err)
		}
		if ctx.Err() != nil {
			if s.link.conn.Err() != nil || len(s.account.Leaving)+len(s.unit) > 0 {
				s.hangUp()
			}
			return nil, ctx.Err()
		}
	}
}

// idle waits on a queue that has been found empty.
func (s *remoteSource) idle(ctx context.Context) error {
	if len(s.account.Owed)+len(s.account.Released) > 0 {
		// They have expired, or something else took them.
		if err := s.record(func(a *account) { a.Owed, a.Released = nil, nil }); err != nil {
			return err
		}
	}
	s.show(func(v *remoteView) { v.drained, v.depth = s.emptied, 0 })
	s.emptied = time.Time{}
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.link.await(ctx, s.user.options.RemoteWait)
}

// fill gets a unit of work, and holds those of its messages that are not owed.
func (s *remoteSource) fill(maxMessages, maxBytes int) error {
	if !s.vetted {
		if err := checkEmpty(s.life, s.link.conn, s.user.spec.From.MustBeEmpty); err != nil {
			return err
		}
		s.vetted = true
	}
	owed, released, began := s.account.Owed, s.account.Released, time.Now()
	room := max(min(maxMessages, s.stride, maxEntries-len(owed)-len(released)), 1)
	var held []sighting
	s.emptied = time.Time{}
	for bytes := 0; len(held) < room && bytes < maxBytes && len(s.unit) < s.link.limit; {
		m, found, err := s.link.get(s.life, message.ID{})
		if err != nil {
			return err
		} else if !found {
			s.emptied = began
			break
		}
		if e, isOwed := draw(&owed, m); isOwed {
			m.entry = e
		} else {
			m.entry = s.identify(m, &released)
			held, bytes = append(held, m), bytes+m.Length()
		}
		s.unit = append(s.unit, m)
	}
	if len(held) == 0 {
		return nil
	}
	s.held, s.records = entriesOf(held), make([]*message.Record, len(held))
	for i, m := range held {
		s.records[i] = s.recordOf(m.entry, m.Message)
	}
	s.show(func(v *remoteView) { v.held, v.oldest = len(held), held[0].PutTime })
	s.warnOfRepeats()
	return nil
}

// identify gives a message the id that it had when it was last taken, or a new one.
func (s *remoteSource) identify(m sighting, released *[]entry) entry {
	if e, known := draw(released, m); known {
		return e
	}
	s.lastID++
	m.ID = fmt.Sprintf("%s-%d", s.idPrefix, s.lastID)
	return m.entry
}

// recordOf gives an outline for a message that has gone, so that a sink can still
// find its place in the batch.
func (s *remoteSource) recordOf(e entry, m *message.Message) *message.Record {
	if m == nil {
		m = message.New(nil)
		m.MsgID, m.Priority, m.Persistence = e.msgID(), 0, message.Persistent
		if e.Volatile {
			m.Persistence = message.NotPersistent
		}
	}
	r := &message.Record{ID: e.ID, QMgr: s.account.QMgr, SourceQueue: s.account.Queue, Message: *m}
	r.BackoutCount = e.Shown
	return r
}

const stepRepeats = "if this sink's data folder was lost, or another program was draining the queue, look for these messages twice at the destination"

// warnOfRepeats speaks up when a new sink meets messages that something has had before.
func (s *remoteSource) warnOfRepeats() {
	if !s.newcomer {
		return
	}
	suspects := slices.DeleteFunc(slices.Clone(s.held), func(e entry) bool { return e.Shown == 0 })
	if s.newcomer = len(suspects) > 0; !s.newcomer {
		return
	}
	s.suspects += len(without(suspects, s.account.Released))
	warning := fmt.Sprintf("the sink is new, and %s at the head of %s had been got before and backed out, so may repeat",
		messages(s.suspects), s.account.Queue)
	s.show(func(v *remoteView) { v.warning = warning })
	s.user.log.Warn("messages may repeat", "trouble", warning, "next", stepRepeats,
		"firstMsgId", suspects[0].msgID().String(), "lastMsgId", suspects[len(suspects)-1].msgID().String())
}

// Held follows a catchUp. It browses, since a get could bury the members under new arrivals.
func (s *remoteSource) Held() ([]*message.Record, error) {
	if s.records != nil {
		return s.records, nil
	}
	found, err := s.link.find(s.life, s.held)
	if err != nil {
		return nil, s.fail(err)
	}
	for i, e := range s.held {
		s.records = append(s.records, s.recordOf(e, found[i].Message))
	}
	return s.records, nil
}

func (s *remoteSource) Hold(*mqcore.Conn) {
	s.staged = &stagedAccount{account: s.account}
	s.staged.Batch, s.staged.Released = s.held, without(s.account.Released, s.held)
}

func (s *remoteSource) Settle(_ *mqcore.Conn, n int) {
	released := slices.Concat(s.held[n:], without(s.account.Released, s.held))
	s.staged = &stagedAccount{account: s.account, settles: true}
	s.staged.Batch, s.staged.Released = nil, released[:min(len(released), maxRemoteBatch)]
	s.staged.Owed = slices.Concat(s.account.Owed, s.held[:n])
	if s.stride = min(2*s.stride, maxRemoteBatch); n < len(s.held) {
		s.stride = max(2*n, len(s.held)/2, 1)
	}
}

func (s *remoteSource) Remove(*mqcore.Conn) { s.staged = &stagedAccount{closes: true} }

// record commits a change of the account alone.
func (s *remoteSource) record(change func(*account)) error {
	s.staged = &stagedAccount{account: s.account}
	change(&s.staged.account)
	if err := s.ledger.commit(); err != nil {
		return localError{err}
	}
	return nil
}

// commitWith commits the local unit of work together with what is staged.
func (s *remoteSource) commitWith(conn *mqcore.Conn) error {
	staged := s.staged
	if s.staged = nil; staged == nil {
		return conn.Commit()
	}
	stored, err := json.Marshal(staged.account)
	if staged.closes {
		err = conn.DeleteKey(accountKeySpace, s.ledger.name)
	} else if err == nil {
		err = conn.SetKey(accountKeySpace, s.ledger.name, stored)
	}
	if err != nil {
		return errors.Join(err, conn.Backout())
	}
	if err := conn.Commit(); err != nil {
		return err
	}
	s.account = staged.account
	if staged.settles {
		s.held, s.records = nil, nil
	}
	s.show(func(v *remoteView) {
		if v.account, v.held = s.account, len(s.held); v.held == 0 {
			v.oldest = time.Time{}
		}
	})
	return nil
}
