package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/sinks"
)

func (s *sink) Deliver(ctx context.Context, batch sinks.Batch) (sinks.Receipt, error) {
	receipt, err := s.deliver(ctx, batch)
	return receipt, explain(err)
}

// BatchInterval is short, as consumers are waiting, and a transaction takes long enough to gather the next batch.
func (*sink) BatchInterval() time.Duration { return 2 * time.Millisecond }

func (s *sink) deliver(ctx context.Context, batch sinks.Batch) (sinks.Receipt, error) {
	if s.conn.spent {
		if err := s.connect(ctx, nil); err != nil {
			return sinks.Receipt{}, err
		}
	}
	out, rejection := s.encode(batch.Records)
	if rejection != nil || len(out.tolerated) > 0 {
		// No refusal may rest on stale facts about a topic.
		if err := s.checkTopicsUnchanged(ctx); err != nil {
			return sinks.Receipt{}, err
		}
	}
	if rejection != nil {
		return sinks.Receipt{}, rejection
	}
	receipt, verdict, err := s.attempt(ctx, batch, out)
	switch {
	case verdict == nil:
		return receipt, err
	case len(batch.Records) > 1:
		// The verdict falls on all the records that travelled together, so the loop must narrow it down.
		return receipt, &sinks.Rejection{Index: sinks.UnknownIndex, Cause: verdict}
	case len(out.tolerated) > 0:
		return sinks.Receipt{}, undeliverableLetter(out.tolerated[0], verdict)
	}
	return s.divert(ctx, batch, &sinks.Rejection{Index: 0, Cause: verdict})
}

// divert applies the tolerance to a batch of one message, which a broker has refused.
func (s *sink) divert(ctx context.Context, batch sinks.Batch, refusal *sinks.Rejection) (sinks.Receipt, error) {
	var out outgoing
	if rejection := s.tolerate(&out, batch.Records[0], refusal); rejection != nil {
		return sinks.Receipt{}, rejection
	}
	receipt, verdict, err := s.attempt(ctx, batch, out)
	if verdict != nil {
		return sinks.Receipt{}, undeliverableLetter(refusal, verdict)
	}
	return receipt, err
}

// attempt sends a batch. A verdict is a broker's refusal of some record for what it
// is; the receipt is then exact, and the sink is ready for another attempt.
func (s *sink) attempt(ctx context.Context, batch sinks.Batch, out outgoing) (receipt sinks.Receipt, verdict, err error) {
	receipt, err = s.send(ctx, batch, out)
	s.logTolerated(batch, out.tolerated[:receipt.DeadLettered+receipt.Discarded])
	failure, ok := errors.AsType[*produceError](err)
	atFault := blamesRecord(err) || out.stamped && errors.Is(err, kerr.InvalidTimestamp)
	if !ok || failure.topic == s.conn.stateTopic || !atFault {
		return receipt, nil, err
	}
	if err := s.checkTopicsUnchanged(ctx); err != nil {
		return receipt, nil, err
	}
	// Fencing aborts the open transaction for certain.
	if err := s.connect(ctx, nil); err != nil {
		return receipt, nil, err
	}
	return receipt, failure, nil
}

func (s *sink) send(ctx context.Context, batch sinks.Batch, out outgoing) (sinks.Receipt, error) {
	if !s.settings.transactional() {
		written, err := s.conn.publish(ctx, out.records)
		return s.account(out, written), err
	}
	receipt := s.account(out, len(out.records))
	if err := s.commit(ctx, batch, out.records, refusals{receipt.DeadLettered, receipt.Discarded}); err != nil {
		return sinks.Receipt{}, err
	}
	receipt.State = s.state.encode()
	return receipt, nil
}

// commit writes the records and the batch's marker in one transaction.
func (s *sink) commit(ctx context.Context, batch sinks.Batch, records []*kgo.Record, refused refusals) error {
	last := s.conn.stateRecord(s.conn.transactionalID, encodeMarker(batch, refused))
	if err := s.conn.transact(ctx, records, last); err != nil {
		return err
	}
	s.state.Marker = &position{Batch: batch.Number, Token: batch.Token, Offset: last.Offset, refused: refused}
	return nil
}

func (s *sink) logTolerated(batch sinks.Batch, tolerated []*sinks.Rejection) {
	for _, refusal := range tolerated {
		s.toleratedLog.Do(func() {
			log := s.session.Logger.With("message", batch.Records[refusal.Index].ID, "cause", refusal.Cause)
			if topic := s.tolerance.DeadLetterTopic; topic != "" {
				log.Warn("dead-lettered a message", "topic", topic)
			} else {
				log.Warn("discarded a message")
			}
		})
	}
}

// blamesRecord reports whether Kafka refused a record for what it is, as
// opposed to who sent it or when.
func blamesRecord(err error) bool {
	return errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.RecordListTooLarge) || errors.Is(err, kerr.InvalidRecord)
}

func (s *sink) checkTopicsUnchanged(ctx context.Context) error {
	for _, was := range []topicInfo{s.topic, s.deadLetters} {
		if was.name == "" {
			continue
		}
		now := was
		if err := s.conn.readConfig(ctx, &now); err != nil {
			return err
		}
		if now != was {
			return fmt.Errorf("the configuration of topic %s has changed; the sink reconnects to follow it", now.name)
		}
	}
	return nil
}
