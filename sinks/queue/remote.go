package queue

import (
	"context"
	"errors"
	"fmt"

	"mqbridge/internal/mq/mqclient"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

// remoteSink puts to another queue manager, where nothing records how far a batch
// got. So a batch in doubt is put again from its start.
type remoteSink struct {
	settings Settings

	conn  *mqclient.Conn
	queue *mqclient.Queue
}

func (s *remoteSink) Open(ctx context.Context, _ sinks.Session) (none sinks.Receipt, err error) {
	client, err := s.settings.At.Settings() // afresh, for a password file that has changed
	if err != nil {
		return none, err
	}
	if s.conn, err = mqclient.Dial(ctx, client); err != nil {
		return none, err
	}
	if s.queue, err = s.conn.Open(ctx, s.settings.Name, mqclient.OpenOptions{Output: true, SetAllContext: true}); err != nil {
		if errors.Is(err, message.ReasonNotAuthorized) {
			err = fmt.Errorf("%w; to keep each message's context the user needs +put and +setall on the queue, and +setall on the queue manager", err)
		}
	}
	return none, err
}

func (s *remoteSink) Deliver(ctx context.Context, batch sinks.Batch) (sinks.Receipt, error) {
	return deliver(ctx, s, s.settings, batch.Records)
}

func (s *remoteSink) put(ctx context.Context, _ *message.Record, m *message.Message) error {
	return s.queue.Put(ctx, m, mqclient.PutOptions{Syncpoint: true, KeepContext: true})
}

func (s *remoteSink) commit(ctx context.Context) error { return s.conn.Commit(ctx) }

// Close backs out any puts that were not committed.
func (s *remoteSink) Close() error {
	conn := s.conn
	if s.conn, s.queue = nil, nil; conn == nil {
		return nil
	}
	return conn.Close()
}
