// Package kafka is the sink that delivers to an Apache Kafka topic.
//
// Each batch is one transaction, which also writes a marker that names the batch
// to a compacted state topic. After any doubt the sink fences its earlier self
// and reads the marker back, so read_committed consumers see each message once.
package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"mqbridge/sinks"
)

var (
	_ sinks.Pacer     = (*sink)(nil)
	_ sinks.Addresser = (*sink)(nil)
	_ sinks.Prober    = (*sink)(nil)
)

type sink struct {
	settings     Settings
	encoder      Encoder
	tolerance    Tolerance
	warned       bool
	toleratedLog rate.Sometimes

	// The rest lasts from Open to Close.
	session            sinks.Session
	conn               *connection
	topic, deadLetters topicInfo
	state              state // unused without transactions
}

// New returns a sink, which connects when it is opened.
func New(settings Settings) (sinks.Sink, error) {
	layout, _ := settings.layout() // Validate reports its error.
	return newSink(settings, layout, Tolerance{})
}

// NewWithEncoder returns a sink whose records come from e, and not from the
// settings Key, Value and Headers.
//
// It stands in for an ordinary producer, and so asks no more of Topic and the
// dead-letter topic than one does. With TopicCreation.Disabled the brokers may
// still create them on first use, and the sink may do without DescribeConfigs.
// It always creates a missing state topic.
func NewWithEncoder(s Settings, e Encoder, t Tolerance) (sinks.Sink, error) {
	s.asProducer = true
	return newSink(s, e, t)
}

func newSink(s Settings, e Encoder, t Tolerance) (sinks.Sink, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	s = s.withDefaults()
	if err := t.check(s); err != nil {
		return nil, err
	}
	s.Brokers, s.TopicCreation.Configs = slices.Clone(s.Brokers), maps.Clone(s.TopicCreation.Configs)
	return &sink{settings: s, encoder: e, tolerance: t, toleratedLog: rate.Sometimes{First: 10, Interval: time.Minute}}, nil
}

// ClusterID asks the brokers which cluster they belong to. It needs no Topic.
func ClusterID(ctx context.Context, s Settings) (string, error) {
	if err := s.checkBrokers(); err != nil {
		return "", err
	}
	conn, err := newConnection(s.withDefaults(), "")
	if err != nil {
		return "", err
	}
	defer conn.close()
	id, err := conn.clusterID(ctx)
	return id, explain(err)
}

// Destination tells the drain loop whether other settings lead to the same records and markers.
func (s *sink) Destination() string {
	c := s.settings
	where := fmt.Sprintf("%s at %v", c.Topic, slices.Sorted(slices.Values(c.Brokers)))
	if !c.transactional() {
		return where
	}
	return fmt.Sprintf("%s, marked in %s as %s", where, c.StateTopic, c.TransactionalIDPrefix)
}

func (s *sink) Open(ctx context.Context, session sinks.Session) (sinks.Receipt, error) {
	s.session = session
	if !s.settings.transactional() {
		if s.settings.asProducer && session.InDoubt != nil && len(session.State) > 0 {
			return sinks.Receipt{}, unrecognised("delivery changed while a batch was in doubt; go back to %s until it is settled", exactlyOnce)
		}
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
		receipt.DeadLettered, receipt.Discarded = s.state.Marker.refused.DeadLettered, s.state.Marker.refused.Discarded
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
