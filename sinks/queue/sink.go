// Package queue is the sink that puts messages on another queue of the same
// queue manager, exactly once.
//
// Each commit of puts also sets a key that names the batch and the last record
// put. A batch may so take several commits, as MAXUMSGS and MAXDEPTH allow, and
// the key always says how far it got.
package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

// A full target is an outage only once it has had no room for fullPatience.
// Without that, a shallow queue with a live consumer would get one queueful for
// each of the loop's back-offs.
const (
	fullPatience = time.Second
	fullPoll     = 5 * time.Millisecond
)

// New returns a sink that puts to a queue of m, which is the manager that it drains.
func New(m *mqcore.Manager, settings Settings) (sinks.Sink, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	return &sink{manager: m, settings: settings}, nil
}

type sink struct {
	manager  *mqcore.Manager
	settings Settings

	name string
	conn *mqcore.Conn
}

// TargetQueue lets the drain loop refuse a target that leads back to the sink.
func (s *sink) TargetQueue() string { return s.settings.Name }

func (s *sink) Open(_ context.Context, session sinks.Session) (receipt sinks.Receipt, err error) {
	s.name = session.Name
	s.conn, err = s.manager.Connect(mqcore.Identity{Application: "bridge sink", ApplType: message.ApplTypeQMgr, Privileged: true})
	if err != nil || session.InDoubt == nil {
		return receipt, err
	}
	if stored, ok := s.manager.Key(keySpace, s.name); ok {
		receipt.Held, err = heldOf(*session.InDoubt, stored)
	}
	return receipt, err
}

func (s *sink) Deliver(ctx context.Context, batch sinks.Batch) (sinks.Receipt, error) {
	at := position{Version: positionVersion, Token: batch.Token}
	for held, advanced := 0, time.Now(); ; {
		n, refusal := s.stage(ctx, batch.Records[held:], &at)
		if n > 0 {
			if err := s.commit(at); err != nil {
				return sinks.Receipt{}, fmt.Errorf("commit the puts to %s: %w", s.settings.Name, err)
			}
			held, advanced = held+n, time.Now()
		}
		rejection, rejected := errors.AsType[*sinks.Rejection](refusal)
		switch {
		case refusal == nil:
			return sinks.Receipt{}, nil
		case rejected:
			rejection.Index = held
			return sinks.Receipt{Held: held}, rejection
		case n > 0 && errors.Is(refusal, message.ReasonSyncpointLimitReached):
		case errors.Is(refusal, message.ReasonQFull) && time.Since(advanced) < fullPatience:
			select {
			case <-ctx.Done():
			case <-time.After(fullPoll):
			}
		default:
			return sinks.Receipt{}, fmt.Errorf("put to %s: %w", s.settings.Name, refusal)
		}
	}
}

// stage puts records under syncpoint until one is refused, and counts those before it.
func (s *sink) stage(ctx context.Context, records []*message.Record, at *position) (int, error) {
	for i, record := range records {
		if err := ctx.Err(); err != nil {
			return i, err
		}
		if err := s.put(record.Message); err != nil {
			return i, err
		}
		at.advance(record)
	}
	return len(records), nil
}

// put leaves the target as the copy's source queue. With the original's, a replay
// of archived test copies would go to production.
func (s *sink) put(m message.Message) error {
	if !s.settings.KeepReplyTo {
		if err := clearReplyTo(&m); err != nil {
			return &sinks.Rejection{Cause: err}
		}
	}
	err := s.conn.Put(s.settings.Name, &m, mqcore.PutOptions{Syncpoint: true, KeepContext: true})
	if errors.Is(err, message.ReasonMsgTooBigForQ) || errors.Is(err, message.ReasonMsgTooBigForQMgr) || err != nil && m.Validate() != nil {
		return &sinks.Rejection{Cause: err}
	}
	return err
}

func (s *sink) commit(at position) error {
	if err := s.conn.SetKey(keySpace, s.name, at.encode()); err != nil {
		return err
	}
	return s.conn.Commit()
}

// Close backs out any puts that were not committed.
func (s *sink) Close() error {
	conn := s.conn
	if s.conn = nil; conn == nil {
		return nil
	}
	return conn.Close()
}
