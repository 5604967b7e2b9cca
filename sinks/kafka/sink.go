// Package kafka is the sink that delivers to an Apache Kafka topic.
//
// Each batch is one transaction, which also writes a marker that names the batch
// to a compacted state topic. After any doubt the sink fences its earlier self
// and reads the marker back, so read_committed consumers see each message once.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/sinks"
)

type sink struct {
	settings Settings
	layout   layout
	warned   bool

	// The rest lasts from Open to Close.
	session sinks.Session
	conn    *connection
	topic   topicInfo
	state   state // unused without transactions
}

// New returns a sink, which connects when it is opened.
func New(settings Settings) (sinks.Sink, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	settings = settings.withDefaults()
	settings.Brokers = slices.Clone(settings.Brokers)
	layout, err := settings.layout()
	if err != nil {
		return nil, err
	}
	return &sink{settings: settings, layout: layout}, nil
}

func (s *sink) Open(ctx context.Context, session sinks.Session) (sinks.Receipt, error) {
	s.session = session
	if !s.settings.transactional() {
		return sinks.Receipt{}, explain(s.connect(ctx, nil))
	}
	var err error
	if s.state, err = parseState(session.State); err != nil {
		return sinks.Receipt{}, err
	}
	if err := s.connect(ctx, session.InDoubt); err != nil {
		return sinks.Receipt{}, explain(err)
	}
	receipt := sinks.Receipt{State: s.state.encode()}
	if doubt := session.InDoubt; doubt != nil && doubt.Token == s.state.Marker.Token {
		receipt.Held = len(doubt.Records)
	}
	return receipt, nil
}

// connect replaces the connection. With transactions that means a new producer
// epoch, which is never taken without checking the marker: a twin of this sink
// may have committed since the last one.
func (s *sink) connect(ctx context.Context, inDoubt *sinks.Batch) error {
	s.disconnect()
	var transactionalID string
	if s.settings.transactional() {
		transactionalID = s.settings.transactionalIDStem(s.session.Name) + s.session.Identity
	}
	var err error
	if s.conn, err = newConnection(s.settings, transactionalID); err != nil {
		return err
	}
	if s.settings.transactional() {
		return s.recoverProgress(ctx, inDoubt)
	}
	_, err = s.prepareTopics(ctx)
	return err
}

func (s *sink) Deliver(ctx context.Context, batch sinks.Batch) (sinks.Receipt, error) {
	receipt, err := s.deliver(ctx, batch)
	return receipt, explain(err)
}

func (s *sink) deliver(ctx context.Context, batch sinks.Batch) (sinks.Receipt, error) {
	if s.conn.spent {
		if err := s.connect(ctx, nil); err != nil {
			return sinks.Receipt{}, err
		}
	}
	records, rejection := s.layout.records(batch.Records, s.topic)
	if rejection != nil {
		return sinks.Receipt{}, s.confirm(ctx, rejection)
	}
	receipt, err := s.send(ctx, batch, records)
	if failure, ok := errors.AsType[*produceError](err); ok && failure.topic == s.topic.name && blamesRecord(err) {
		return receipt, s.refused(ctx, len(records), failure)
	}
	return receipt, err
}

func (s *sink) send(ctx context.Context, batch sinks.Batch, records []*kgo.Record) (sinks.Receipt, error) {
	if !s.settings.transactional() {
		held, err := s.conn.publish(ctx, records)
		return sinks.Receipt{Held: held}, err
	}
	if err := s.commit(ctx, batch, records); err != nil {
		return sinks.Receipt{}, err
	}
	return sinks.Receipt{Held: len(records), State: s.state.encode()}, nil
}

// commit writes the records and the batch's marker in one transaction.
func (s *sink) commit(ctx context.Context, batch sinks.Batch, records []*kgo.Record) error {
	last := s.conn.stateRecord(s.conn.transactionalID, encodeMarker(batch))
	if err := s.conn.transact(ctx, records, last); err != nil {
		return err
	}
	s.state.Marker = &position{Batch: batch.Number, Token: batch.Token, Offset: last.Offset}
	return nil
}

// blamesRecord reports whether Kafka refused a record for what it is, as
// opposed to who sent it or when.
func blamesRecord(err error) bool {
	return errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.RecordListTooLarge) || errors.Is(err, kerr.InvalidRecord)
}

// refused turns a broker's verdict into a rejection. The verdict falls on all
// the records that travelled together, so it names one only if it was alone.
func (s *sink) refused(ctx context.Context, count int, failure *produceError) error {
	rejection := &sinks.Rejection{Index: sinks.UnknownIndex, Cause: failure}
	if count == 1 {
		rejection.Index = 0
	}
	if err := s.checkTopicUnchanged(ctx); err != nil {
		return err
	}
	// Fencing aborts the open transaction for certain.
	if err := s.connect(ctx, nil); err != nil {
		return err
	}
	return rejection
}

// confirm returns the rejection unless it rests on stale facts about the topic.
func (s *sink) confirm(ctx context.Context, rejection *sinks.Rejection) error {
	if err := s.checkTopicUnchanged(ctx); err != nil {
		return err
	}
	return rejection
}

func (s *sink) checkTopicUnchanged(ctx context.Context) error {
	now := s.topic
	if err := s.conn.readConfig(ctx, &now); err != nil {
		return err
	}
	if now != s.topic {
		return fmt.Errorf("the configuration of topic %s has changed; the sink reconnects to follow it", now.name)
	}
	return nil
}

func (s *sink) Close() error {
	s.disconnect()
	return nil
}

func (s *sink) disconnect() {
	if s.conn != nil {
		s.conn.close()
		s.conn = nil
	}
}
