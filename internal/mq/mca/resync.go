package mca

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

// mismatch is two ends that do not agree on what has been delivered.
type mismatch string

func (m mismatch) Error() string { return string(m) }

// reach tries each address until one is the receiver that knows this sender. It halts the
// channel only if all have answered, as one that is silent may be that receiver.
func (s *sender) reach(ctx context.Context, session sinks.Session, asked control) (held int, err error) {
	addresses, err := addressesOf(s.channel)
	if err != nil {
		return 0, err
	}
	var failures []error
	mismatches := 0
	for _, address := range addresses {
		if s.link, s.terms, err = s.dial(ctx, s.channel, address, session.Identity, &s.meter); err == nil {
			if held, err = s.resync(ctx, session, asked); err == nil {
				s.meter.connected(address, s.terms.QMgr)
				return held, nil
			}
			if _, is := errors.AsType[mismatch](err); is {
				mismatches++
				s.link.closeChannel(report{status: mqwire.StatusSequenceError})
			}
			_ = s.link.conn.Close()
			s.link = nil
		}
		failures = append(failures, fmt.Errorf("%s: %w", address, err))
	}
	if err = errors.Join(failures...); mismatches == len(addresses) {
		return 0, fmt.Errorf("%w: %w; to go on, run RESET CHANNEL(%s) and START CHANNEL(%[3]s)", sinks.ErrUnrecognised, err, s.name)
	}
	return 0, err
}

// resync learns the receiver's position, which also fences every earlier connection, and
// returns how much of the batch in doubt it holds.
func (s *sender) resync(ctx context.Context, session sinks.Session, asked control) (held int, err error) {
	defer s.link.closeWith(ctx)()
	mine, met := s.progress, session.State != nil
	f, err := s.link.ask(mqwire.TypeResync, mine.LUWID, order.Append(nil, 12, mine.Seq, number(met)), mqwire.TypeStatus)
	if err != nil {
		return 0, err
	}
	// The last to connect wins, even a deposed leader, which must not reset the true one's
	// numbers. Past this point a later leader connects later, and that ends this connection.
	if err := s.Manager.Confirm(); err != nil {
		return 0, err
	}
	theirs := parseReport(f)
	if doubt := session.InDoubt; doubt != nil && theirs.known && theirs.LUWID == luwidFor(doubt.Token) {
		held = heldOf(doubt.Records, theirs.position)
		mine.Seq, mine.LUWID = advance(mine.Seq, int(theirs.Taken), s.terms.SequenceWrap), theirs.LUWID
	}
	switch {
	case asked.Resets != mine.Resets:
		// A reset leaves the receiver's last batch on record, so doing it again after a crash changes nothing.
		if _, err := s.link.ask(mqwire.TypeReset, 0, order.Append(nil, 8, asked.ResetTo), mqwire.TypeStatus); err != nil {
			return 0, err
		}
		mine = progress{Seq: asked.ResetTo - 1, LUWID: theirs.LUWID, Resets: asked.Resets}
	case !theirs.known || theirs.Seq != mine.Seq || theirs.LUWID != mine.LUWID:
		return 0, explain(mine, theirs, s.terms.QMgr, session.InDoubt)
	}
	s.progress = mine
	return held, nil
}

// heldOf counts the members of a batch in doubt that the receiver has. A restart takes
// away all that are not persistent, and then only the count of the others applies.
func heldOf(records []*message.Record, p position) int {
	if slices.ContainsFunc(records, func(r *message.Record) bool { return r.Persistence != message.Persistent }) {
		return int(p.Taken)
	}
	return int(p.Durable)
}

func explain(mine progress, theirs report, qmgr string, doubt *sinks.Batch) mismatch {
	var text string
	switch {
	case !theirs.known:
		text = fmt.Sprintf("%s has no record of this sender, which has sent up to sequence number %d: it is another queue manager, "+
			"or its data folder was replaced. What was sent to it before may be lost", qmgr, mine.Seq)
	case theirs.Seq < mine.Seq:
		text = fmt.Sprintf("%s has received up to sequence number %d and this sender has sent up to %d: its data folder looks restored "+
			"from a backup, or RESOLVE CHANNEL ACTION(COMMIT) was given for a batch that had not arrived. "+
			"The %d messages between may be lost", qmgr, theirs.Seq, mine.Seq, mine.Seq-theirs.Seq)
	default:
		text = fmt.Sprintf("%s has received up to sequence number %d, in a batch that this sender, at %d, does not know: this data folder "+
			"looks restored or cloned, or RESOLVE CHANNEL ACTION(BACKOUT) was given for a batch that had arrived. "+
			"What is on the transmission queue may arrive twice", qmgr, theirs.Seq, mine.Seq)
	}
	if doubt != nil {
		text += fmt.Sprintf(", and the %d in doubt will be sent again unless RESOLVE CHANNEL commits them", len(doubt.Records))
	}
	return mismatch(text)
}
