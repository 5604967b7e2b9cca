package mqcore

import (
	"context"
	"errors"
	"slices"

	"mqbridge/mqcore/message"
)

// MoveOptions select the messages to move, within the selector of their handle.
type MoveOptions struct {
	// MsgID, CorrelID and GroupID are as in GetOptions.
	MsgID, CorrelID, GroupID message.ID
	// Count is the most to move, unless it is zero.
	Count int
}

// MoveTo gets messages and puts them to another handle of the same connection, with their
// ids and context, in its unit of work. more is set if MAXUMSGS stopped it. After an
// error the caller must back out.
func (q *Queue) MoveTo(ctx context.Context, to *Queue, o MoveOptions) (moved int, more bool, _ error) {
	if to.conn != q.conn {
		return 0, false, optionsError("messages can only be moved between the handles of one connection")
	}
	get := GetOptions{Syncpoint: true, Batch: true, MsgID: o.MsgID, CorrelID: o.CorrelID, GroupID: o.GroupID}
	for ; o.Count == 0 || moved < o.Count; moved++ {
		if moved > 0 && !q.conn.hasRoomToMove() {
			return moved, true, nil
		}
		r, err := q.Get(ctx, get)
		if errors.Is(err, message.ReasonNoMsgAvailable) {
			break
		}
		if err == nil {
			err = q.passOn(r, to)
		}
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return moved, false, err
		}
	}
	return moved, false, nil
}

func (c *Conn) hasRoomToMove() bool {
	c.m.mu.Lock()
	defer c.m.mu.Unlock()
	return c.unit.counted+2 <= c.m.limits.maxUncommitted
}

// passOn puts the message that the handle has just got.
func (q *Queue) passOn(r *message.Record, to *Queue) error {
	u := &q.conn.unit
	before := len(u.puts)
	o := PutOptions{Syncpoint: true, PassContext: q, Masked: r.Masked, Original: r.Original, ReplayOf: r.ReplayOf, Moves: r.NextMoves(), moved: true}
	if r.SourceQueue != q.destination.queue.name {
		o.SourceQueue, o.Moves = r.SourceQueue, r.Moves // A copy stays a copy of its original.
	}
	if err := to.Put(&r.Message, o); err != nil {
		return err
	}
	switch placed := u.puts[before:]; {
	case len(placed) == 0:
		return message.Errorf(message.ReasonNoSubsMatched, "nobody subscribes to %s, so the message would be discarded; name a queue", to.name)
	case slices.Contains(placed, q.destination.queue):
		return optionsError("a put to %s leads back to %s; name another queue", to.name, q.name)
	}
	return nil
}
