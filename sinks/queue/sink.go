// Package queue is the sink that puts messages on another queue: exactly once on
// the same queue manager, and at least once on another.
//
// A batch may take several commits, as MAXUMSGS and MAXDEPTH allow. On the same
// queue manager each also sets a key that names the batch and the last record
// put, so the key always says how far it got.
package queue

import (
	"context"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

var (
	_ sinks.Forwarder = (*sink)(nil)
	_ sinks.Prober    = (*remoteSink)(nil)
)

// New returns a sink for draining a queue of m. It puts to m too, unless settings.At names another.
func New(m *mqcore.Manager, settings Settings) (sinks.Sink, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	if settings.At != nil {
		return &remoteSink{settings: settings}, nil
	}
	return &sink{manager: m, settings: settings}, nil
}

type sink struct {
	manager  *mqcore.Manager
	settings Settings

	name string
	conn *mqcore.Conn
	at   position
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
	s.at = position{Version: positionVersion, Token: batch.Token}
	return deliver(ctx, s, s.settings, batch.Records)
}

// put leaves the target as the copy's source queue. With the original's, a replay
// of archived test copies would go to production.
func (s *sink) put(_ context.Context, record *message.Record, m *message.Message) error {
	o := mqcore.PutOptions{Syncpoint: true, KeepContext: true, Masked: record.Masked, Original: record.Original}
	err := s.conn.Put(s.settings.Name, m, o)
	if err == nil {
		s.at.advance(record)
	}
	return err
}

func (s *sink) commit(context.Context) error {
	if err := s.conn.SetKey(keySpace, s.name, s.at.encode()); err != nil {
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
