package nats

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"mqbridge/mqcore/message"
	"mqbridge/sinks"
	"mqbridge/sinks/sinktest"
	testnats "mqbridge/testenv/nats"
)

func TestTakeOvers(t *testing.T) {
	url := testnats.Start(t).URL
	js := testnats.Connect(t, url)
	inBothModes(t, func(t *testing.T, atomic bool) {
		sinktest.RunTakeOvers(t, sinktest.ExactlyOnce, func(t *testing.T) sinktest.Destination {
			t.Parallel()
			r := rigAt(t, url)
			r.js = js
			r.configure(jetstream.StreamConfig{AllowAtomicPublish: atomic, Duplicates: shortWindow})
			return sinktest.Destination{New: func() (sinks.Sink, error) { return New(r.settings) }, Read: r.records, OutlastWindow: r.outlastWindow}
		})
	})
}

// lead opens a leader's sink, which calls confirmed just before each publish.
func (r *rig) lead(inDoubt *sinks.Batch, confirmed func() error) sinks.Sink {
	sink, err := New(r.settings)
	r.must(err)
	r.t.Cleanup(func() { _ = sink.Close() })
	receipt, err := sink.Open(context.Background(), sinks.Session{
		Name: "events", Identity: r.identity, State: r.state, InDoubt: inDoubt, Logger: slog.New(slog.NewTextHandler(&r.log, nil)),
		Replicated: true, Confirm: confirmed,
	})
	r.must(err)
	r.state = receipt.State
	return sink
}

func pair(token string) sinks.Batch {
	return sinks.Batch{Token: token, Records: []*message.Record{
		{ID: "a", Message: *message.NewText("a")}, {ID: "b", Message: *message.NewText("b")},
	}}
}

// The subject is empty before and after, so its last sequence would not tell.
func TestALatePublishIsRefusedAfterItsRepeatHasBeenRemoved(t *testing.T) {
	js := testnats.Connect(t, testnats.StartCluster(t, 3).URL)
	inBothModes(t, func(t *testing.T, atomic bool) {
		r := rigAt(t, js.Conn().ConnectedUrl())
		r.js = js
		r.configure(jetstream.StreamConfig{AllowAtomicPublish: atomic, Duplicates: shortWindow, Replicas: 3})
		late, deposed := pair("old"), false
		_, err := r.lead(nil, func() error {
			if deposed {
				return context.Canceled
			}
			deposed = true
			_, err := r.lead(&late, func() error { return nil }).Deliver(t.Context(), pair("new"))
			r.must(err)
			r.outlastWindow()
			return r.handle().Purge(t.Context())
		}).Deliver(t.Context(), late)
		if left := r.handle().CachedInfo().State.Msgs; err == nil || left != 0 {
			t.Errorf("the deposed leader stored %d messages, and got %v", left, err)
		}
	})
}

func TestOtherPublishersCannotHoldALeaderUp(t *testing.T) {
	inBothModes(t, func(t *testing.T, atomic bool) {
		for _, sameSubject := range []bool{false, true} {
			r := newRig(t)
			r.configure(jetstream.StreamConfig{AllowAtomicPublish: atomic})
			r.publish(r.settings.Subject, "theirs")
			subject := "other." + r.stream
			if sameSubject {
				subject = r.settings.Subject
			}
			_, err := r.lead(nil, func() error { r.publish(subject, "theirs"); return nil }).Deliver(t.Context(), pair("t"))
			r.must(err)
			var ours string
			for _, m := range r.stored() {
				ours += strings.TrimPrefix(string(m.Data), "theirs")
			}
			if warned := strings.Contains(r.log.String(), "other publishers"); ours != "ab" || warned != sameSubject {
				t.Errorf("with a rival on %s the stream has %q of ours, and the log says: %s", subject, ours, &r.log)
			}
		}
	})
}
