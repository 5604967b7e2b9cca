package sinktest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

// list stores records one by one. Unless it is forgetful, it looks up the batch in doubt by id.
type list struct {
	records           []*message.Record
	forgetful, midway bool
}

func (l *list) Open(_ context.Context, s sinks.Session) (receipt sinks.Receipt, err error) {
	if s.InDoubt != nil && !l.forgetful {
		for _, r := range s.InDoubt.Records {
			if slices.ContainsFunc(l.records, func(held *message.Record) bool { return held.ID == r.ID }) {
				receipt.Held++
			}
		}
	}
	return receipt, s.Save([]byte("opened"))
}

func (l *list) Deliver(ctx context.Context, batch sinks.Batch) (sinks.Receipt, error) {
	for i, r := range batch.Records {
		if string(r.Body) == "poison" {
			return sinks.Receipt{Held: i}, &sinks.Rejection{Index: i, Cause: errors.New("poison")}
		}
		kept := *r
		l.records = append(l.records, &kept)
		if l.midway || ctx.Err() != nil {
			l.midway = false
			return sinks.Receipt{}, errors.New("cut off")
		}
	}
	return sinks.Receipt{}, nil
}

func (l *list) Close() error { return nil }

func (l *list) destination() Destination {
	return Destination{
		New:        func() (sinks.Sink, error) { return l, nil },
		Read:       func() ([]*message.Record, error) { return l.records, nil },
		Poison:     message.NewText("poison"),
		FailMidway: func() { l.midway = true },
	}
}

func TestASinkThatCanTellPassesAsExactlyOnce(t *testing.T) {
	Run(t, ExactlyOnce, func(t *testing.T) Destination { t.Parallel(); return new(list).destination() })
}

func TestASinkThatCannotTellPassesAsAtLeastOnce(t *testing.T) {
	Run(t, AtLeastOnce, func(t *testing.T) Destination { t.Parallel(); return (&list{forgetful: true}).destination() })
}

// windowed leans on its destination to drop repeats, as a sink must not if the destination forgets.
type windowed struct {
	list
	recent map[string]bool
}

func (w *windowed) Deliver(ctx context.Context, batch sinks.Batch) (sinks.Receipt, error) {
	batch.Records = slices.DeleteFunc(slices.Clone(batch.Records), func(r *message.Record) bool { return w.recent[r.ID] })
	for _, r := range batch.Records {
		w.recent[r.ID] = true
	}
	return w.list.Deliver(ctx, batch)
}

func TestAnOutageExposesASinkThatLeansOnAWindow(t *testing.T) {
	sink := &windowed{list{forgetful: true}, map[string]bool{}}
	destination := sink.destination()
	destination.New = func() (sinks.Sink, error) { return sink, nil }
	r := newRig(t, destination, ExactlyOnce)
	survives(r, loseReply)
	r.put(1)
	r.drain(&faults{deliveries: []fault{loseReply}, outage: func() { clear(sink.recent) }})
	if err := compare(sink.records, r.want, ExactlyOnce); err == nil || !strings.Contains(err.Error(), "twice") {
		t.Errorf("got %v, want a repeat", err)
	}
}

func TestTheSuiteCatchesRepeatsLossesAndChanges(t *testing.T) {
	sink := &list{forgetful: true}
	r := newRig(t, sink.destination(), ExactlyOnce)
	r.put(3)
	r.drain(&faults{deliveries: []fault{loseReply}})
	changed := *r.want[0]
	changed.CorrelID = message.ID{}
	for want, err := range map[string]error{
		"arrived twice": compare(sink.records, r.want, ExactlyOnce),
		"is lost":       compare(r.want[1:], r.want, AtLeastOnce),
		"only 2 of 3":   compare(r.want[:2], r.want, AtLeastOnce),
		"another MsgId": compare([]*message.Record{&changed}, r.want, AtLeastOnce),
		"should not":    compare(r.want, r.want[:1], AtLeastOnce),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
