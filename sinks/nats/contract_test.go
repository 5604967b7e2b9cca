package nats

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"mqbridge/mqcore/message"
	"mqbridge/sinks"
	"mqbridge/sinks/sinktest"
	"mqbridge/testenv"
	testnats "mqbridge/testenv/nats"
)

// cramped has the real stream fill up part of the way through a batch, when told to.
type cramped struct {
	sinks.Sink
	rig    *rig
	config jetstream.StreamConfig
	midway *bool
}

func (c cramped) Deliver(ctx context.Context, batch sinks.Batch) (sinks.Receipt, error) {
	if !*c.midway {
		return c.Sink.Deliver(ctx, batch)
	}
	*c.midway = false
	half := uint64(len(batch.Records)+1) / 2
	before := c.rig.handle().CachedInfo().State.Msgs
	full := c.config
	full.MaxMsgs = int64(before + half)
	c.rig.configure(full)
	defer c.rig.configure(c.config)

	receipt, err := c.Sink.Deliver(ctx, batch)
	if stored := c.rig.handle().CachedInfo().State.Msgs - before; stored != half || err == nil && len(batch.Records) > 1 {
		c.rig.t.Errorf("the stream took %d of %d messages, and Deliver returned %v; want %d and an error", stored, len(batch.Records), err, half)
	}
	return receipt, err
}

func (r *rig) records() ([]*message.Record, error) {
	var records []*message.Record
	for _, m := range r.stored() {
		record := &message.Record{ID: m.Header.Get("MQ-Id")}
		record.Body = m.Data
		var msgErr, correlErr error
		record.MsgID, msgErr = message.ParseID(m.Header.Get("MQ-MsgId"))
		record.CorrelID, correlErr = message.ParseID(m.Header.Get("MQ-CorrelId"))
		if err := errors.Join(msgErr, correlErr); err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

func TestContract(t *testing.T) {
	url := testnats.Start(t).URL
	js := testnats.Connect(t, url)
	inBothModes(t, func(t *testing.T, atomic bool) {
		sinktest.Run(t, sinktest.ExactlyOnce, func(t *testing.T) sinktest.Destination {
			t.Parallel()
			r := rigAt(t, url)
			r.js = js
			config := jetstream.StreamConfig{AllowAtomicPublish: atomic, Discard: jetstream.DiscardNew, Duplicates: shortWindow}
			if strings.HasSuffix(t.Name(), "InterruptedMidBatch") {
				// A publish that was cut off may land late, which is what the window is for.
				config.Duplicates = testenv.Patience
			}
			r.configure(config)
			midway := false
			return sinktest.Destination{
				New: func() (sinks.Sink, error) {
					sink, err := New(r.settings)
					return cramped{sink, r, config, &midway}, err
				},
				Read:          r.records,
				Poison:        message.New(make([]byte, 1<<20)),
				FailMidway:    func() { midway = true },
				OutlastWindow: r.outlastWindow,
			}
		})
	})
}
