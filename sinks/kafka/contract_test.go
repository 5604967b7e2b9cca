package kafka

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"mqbridge/mqcore/message"
	"mqbridge/sinks"
	"mqbridge/sinks/sinktest"
)

func contract(t *testing.T, shared *rig) {
	for delivery, guarantee := range map[string]sinktest.Guarantee{exactlyOnce: sinktest.ExactlyOnce, atLeastOnce: sinktest.AtLeastOnce} {
		t.Run(delivery, func(t *testing.T) {
			sinktest.Run(t, guarantee, func(t *testing.T) sinktest.Destination {
				r := newRig(t, shared.broker)
				r.settings.Delivery = delivery
				var failMidway atomic.Bool
				return sinktest.Destination{
					New: func() (sinks.Sink, error) {
						made, err := New(r.settings)
						inner, _ := made.(*sink)
						return halving{inner, &failMidway}, err
					},
					FailMidway: func() { failMidway.Store(true) },
					Read:       r.messages,
					Poison:     message.NewText(strings.Repeat("x", defaultMaxBatchBytes)),
				}
			})
		})
	}
}

func takeOvers(t *testing.T, shared *rig) {
	sinktest.RunTakeOvers(t, sinktest.ExactlyOnce, func(t *testing.T) sinktest.Destination {
		t.Parallel()
		r := newRig(t, shared.broker)
		return sinktest.Destination{New: func() (sinks.Sink, error) { return New(r.settings) }, Read: r.messages}
	})
}

// halving is a sink that, when armed, gives up after writing half of a batch.
type halving struct {
	*sink
	armed *atomic.Bool
}

func (h halving) Deliver(ctx context.Context, batch sinks.Batch) (sinks.Receipt, error) {
	if !h.armed.Swap(false) {
		return h.sink.Deliver(ctx, batch)
	}
	var beginErr error
	if h.settings.transactional() {
		beginErr = h.conn.client.BeginTransaction()
	}
	out, _ := h.encode(batch.Records[:len(batch.Records)/2])
	records := out.records
	_, err := h.conn.publish(ctx, records)
	return sinks.Receipt{}, errors.Join(errors.New("gave up midway"), beginErr, err)
}

func (r *rig) messages() (messages []*message.Record, err error) {
	for _, record := range r.read(r.settings.Topic) {
		headers := headersOf(record)
		m := &message.Record{ID: headers["MQ-Id"], Message: *message.New(record.Value)}
		var msgErr, correlErr error
		m.MsgID, msgErr = message.ParseID(headers["MQ-MsgId"])
		m.CorrelID, correlErr = message.ParseID(headers["MQ-CorrelId"])
		messages, err = append(messages, m), errors.Join(err, msgErr, correlErr)
	}
	return messages, err
}
