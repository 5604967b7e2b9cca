// Package nats is the sink that delivers to a NATS JetStream stream.
//
// The sink journals how far the stream had come before each batch. After any
// doubt it reads the stream from there to see what arrived, so it does not
// depend on JetStream's duplicate window unless those messages are gone.
package nats

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"mqbridge/internal/payload/envelope"
	"mqbridge/sinks"
)

type sink struct {
	settings Settings
	layout   envelope.Options
	search   search
	warned   bool
	// warnedOfRivals says that other publishers have forced a publish without its condition.
	warnedOfRivals bool

	// The rest lasts from Open to Close.
	session sinks.Session
	conn    *connection
	state   state
	fence   fence
}

// New returns a sink, which connects when it is opened.
func New(settings Settings) (sinks.Sink, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	layout, err := settings.layout()
	if err != nil {
		return nil, err
	}
	return &sink{settings: settings, layout: layout}, nil
}

func (s *sink) Open(ctx context.Context, session sinks.Session) (receipt sinks.Receipt, err error) {
	if s.state, err = parseState(session.State); err != nil {
		return receipt, err
	}
	s.session, s.conn, s.fence = session, newConnection(), fence{}
	err = s.conn.during(ctx, func() error {
		if err := s.conn.dial(s.settings, fmt.Sprintf("mqbridge %s %s", session.QMgr, session.Name)); err != nil {
			return err
		}
		stream, err := s.findStream()
		if err != nil {
			return err
		}
		s.warnOfWeaknesses(stream.Config)
		receipt.Held, err = s.recoverProgress(stream)
		return err
	})
	if err != nil {
		return sinks.Receipt{}, err
	}
	receipt.State = s.state.encode()
	return receipt, nil
}

func (s *sink) Deliver(ctx context.Context, batch sinks.Batch) (receipt sinks.Receipt, err error) {
	err = s.conn.during(ctx, func() error {
		// The stream may have been replaced, or its limits changed, since the last batch.
		stream, err := s.conn.streamInfo(s.state.Stream)
		if err != nil {
			return err
		}
		if err := s.state.recognise(stream); err != nil {
			return err
		}
		s.fence.races = 0
		messages, rejection := s.messages(batch, stream)
		if receipt.Held, err = s.publish(messages, stream.Config.AllowAtomicPublish); err != nil {
			return fmt.Errorf("publish to stream %s: %w", s.state.Stream, err)
		}
		if rejection != nil {
			return rejection
		}
		return nil
	})
	receipt.State = s.state.encode()
	return receipt, err
}

func (s *sink) Close() error {
	if s.conn != nil {
		s.conn.close()
		s.conn = nil
	}
	return nil
}

// warnOfWeaknesses says, once, how the stream falls short of keeping each message once.
func (s *sink) warnOfWeaknesses(config jetstream.StreamConfig) {
	if s.warned {
		return
	}
	s.warned = true
	log := s.session.Logger.With("stream", config.Name)
	if config.Storage == jetstream.MemoryStorage {
		log.Warn("the stream is kept in memory, so delivered messages are lost when its servers stop")
	}
	if config.Retention != jetstream.LimitsPolicy {
		log.Warn("the stream removes what is consumed, so a batch may repeat after an outage longer than its duplicate window",
			"duplicateWindow", config.Duplicates)
	}
	if config.Retention == jetstream.InterestPolicy {
		log.Warn("the stream has interest retention, so it discards messages while it has no consumer for them")
	}
	if !config.AllowAtomicPublish {
		log.Info("messages go one at a time to keep their order; allow_atomic on the stream is faster")
	}
}
