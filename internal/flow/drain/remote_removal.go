package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mqbridge/mqcore/message"
)

// catchUp connects, removes what is owed as far as that can be reached, and reads the
// depth. Until the next one, calls to the far end last no longer than ctx.
func (s *remoteSource) catchUp(ctx context.Context, user *runner) error {
	if user.spec.From == nil {
		return fmt.Errorf("only its earlier settings lead to %s of %s", s.account.Queue, s.account.QMgr)
	}
	s.life, s.user = ctx, user
	for _, step := range []func() error{s.connect, s.resolve, s.prune, s.pay, s.measure} {
		if err := step(); err != nil {
			return s.fail(err)
		}
	}
	return nil
}

// localError marks a failure of this queue manager's journal amid calls to the far end.
type localError struct{ error }

func (e localError) Unwrap() error { return e.error }

// fail drops the link, and so its unit of work.
func (s *remoteSource) fail(err error) error {
	s.hangUp()
	if _, local := errors.AsType[localError](err); local {
		return err
	}
	return newRemoteError(Spec{Queue: s.account.Queue, From: s.user.spec.From}.place(), err)
}

func (s *remoteSource) hangUp() {
	if s.link != nil {
		s.link.close()
	}
	s.link, s.unit, s.vetted = nil, nil, false
}

func (s *remoteSource) connect() error {
	if s.link != nil {
		return nil
	}
	// Finishing its own work is safe whatever the old connector has left.
	unfinished, mustBeEmpty := s.ledger.unfinished(), s.user.spec.From.MustBeEmpty
	if unfinished != nil {
		mustBeEmpty = ""
	}
	link, err := dial(s.life, s.user.spec.From.Settings, s.account.Queue, mustBeEmpty)
	if err != nil {
		return err
	}
	s.link = link
	// The exclusive open is the fence: while it lasts no later leader can touch the queue,
	// and once it has ended this one cannot. But a deposed leader can open the queue while
	// the true one is away, and its backouts would falsify the counts that landed goes by.
	if err := s.ledger.manager.Confirm(); err != nil {
		return localError{err}
	}
	switch name := link.conn.QMgr(); {
	case name == s.account.QMgr:
		return nil
	case unfinished != nil:
		return fmt.Errorf("queue manager %s answers, and the sink must first finish with %s: %w", name, s.account.QMgr, unfinished)
	default:
		return s.record(func(a *account) { a.QMgr, a.Released = name, nil })
	}
}

// resolve ends the doubt about a far commit. The exclusive open shows that the
// connection which sent it has gone, so it cannot land later.
func (s *remoteSource) resolve() error {
	if len(s.account.Leaving) == 0 {
		return nil
	}
	landed, err := s.link.landed(s.life, s.account.Leaving, s.account.Evidence)
	if err != nil {
		return err
	}
	return s.record(func(a *account) {
		if !landed {
			a.Owed = slices.Concat(a.Leaving, a.Owed)
		}
		a.Leaving, a.Evidence = nil, evidence{}
	})
}

// prune forgets messages that have expired or been lost. It comes before any get,
// whose backout would make a twin look like one of them.
func (s *remoteSource) prune() error {
	frail := slices.DeleteFunc(slices.Concat(s.account.Owed, s.account.Released), entry.lasting)
	if len(frail) == 0 || len(s.unit) > 0 {
		return nil
	}
	found, err := s.link.find(s.life, frail)
	if err != nil {
		return err
	}
	var gone []entry
	for i, m := range found {
		if m.Message == nil {
			gone = append(gone, frail[i])
		}
	}
	if len(gone) == 0 {
		return nil
	}
	return s.record(func(a *account) { a.Owed, a.Released = without(a.Owed, gone), without(a.Released, gone) })
}

// pay commits the unit of work if all of it is settled. Otherwise it gets the owed
// messages afresh. It does nothing while the sink holds messages in the unit.
func (s *remoteSource) pay() error {
	if len(s.unit) > 0 {
		if len(s.held) > 0 {
			return nil
		}
		if len(without(entriesOf(s.unit), s.account.Owed)) == 0 {
			if err := s.commit(); err != nil {
				return err
			}
		} else if err := s.backout(); err != nil {
			return err
		}
	}
	for buried := map[message.ID]int{}; len(s.account.Owed) > 0; {
		switch progressed, err := s.collect(buried); {
		case errors.Is(err, errUnitFull):
			s.unit = nil
		case err != nil || !progressed:
			return err
		}
	}
	return nil
}

// collect gets owed messages by MsgId, and commits. A get may find another message
// with that MsgId first, which must not be committed. Then buried notes how many
// can be reached before it, and the rest wait until Take comes to them.
func (s *remoteSource) collect(buried map[message.ID]int) (progressed bool, err error) {
	owed, got := s.account.Owed, map[message.ID]int{}
	var gone []entry
	for _, wanted := range s.account.Owed {
		id := wanted.msgID()
		if reach, limited := buried[id]; limited && got[id] >= reach || len(s.unit) == s.link.limit {
			continue
		}
		m, found, err := s.link.get(s.life, id)
		if err != nil {
			return false, err
		}
		if !found {
			buried[id] = got[id]
			gone = append(gone, slices.DeleteFunc(slices.Clone(owed), func(e entry) bool { return e.msgID() != id })...)
			continue
		}
		if m.entry, found = draw(&owed, m); !found {
			buried[id] = got[id]
			return true, s.backout()
		}
		s.unit, got[id] = append(s.unit, m), got[id]+1
	}
	for id := range buried {
		buried[id] -= got[id]
	}
	if len(gone) > 0 {
		if err := s.record(func(a *account) { a.Owed = without(a.Owed, gone) }); err != nil {
			return false, err
		}
	}
	if len(s.unit) == 0 {
		return false, nil
	}
	return true, s.commit()
}

// commit removes the unit's messages, all of which are owed, from the far queue.
func (s *remoteSource) commit() error {
	leaving, proof := entriesOf(s.unit), evidenceOf(s.unit)
	if err := s.record(func(a *account) { a.Owed, a.Leaving, a.Evidence = without(a.Owed, leaving), leaving, proof }); err != nil {
		return err
	}
	if err := s.link.commit(s.life); err != nil {
		return err
	}
	if !s.emptied.IsZero() {
		s.show(func(v *remoteView) { v.drained = s.emptied })
	}
	s.unit, s.emptied = nil, time.Time{}
	return s.record(func(a *account) { a.Leaving, a.Evidence = nil, evidence{} })
}

func (s *remoteSource) backout() error {
	s.unit, s.emptied = nil, time.Time{}
	return s.link.backout(s.life)
}

// measure reads the depth, which leaves out what has been got and not committed.
func (s *remoteSource) measure() error {
	depth, err := s.link.queue.Depth(s.life)
	if err == nil {
		s.show(func(v *remoteView) { v.depth = depth + len(s.unit) })
	}
	return err
}

func entriesOf(messages []sighting) []entry {
	entries := make([]entry, len(messages))
	for i, m := range messages {
		entries[i] = m.entry
	}
	return entries
}
