package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"

	"mqbridge/internal/flow/drain"
	"mqbridge/internal/storage/journal"
	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
	"mqbridge/testenv"
)

// cutOff commits one batch, and from then on acts as if Kafka were out of reach.
type cutOff struct {
	*sink
	down atomic.Bool
}

var errCutOff = errors.New("out of reach")

func (c *cutOff) Open(ctx context.Context, session sinks.Session) (sinks.Receipt, error) {
	if c.down.Load() {
		return sinks.Receipt{}, errCutOff
	}
	return c.sink.Open(ctx, session)
}

func (c *cutOff) Deliver(ctx context.Context, batch sinks.Batch) (sinks.Receipt, error) {
	_, err := c.sink.Deliver(ctx, batch)
	c.down.Store(err == nil)
	return sinks.Receipt{}, errors.Join(err, errCutOff)
}

func managedSinkMovesBetweenTopicsAndClusters(t *testing.T, home *rig) {
	quiet := slog.New(slog.DiscardHandler)
	log, err := journal.Open("/journal", journal.Options{FS: simdisk.New(), SegmentBytes: 64 << 10, Logger: quiet})
	testenv.Require(t, err)
	m, err := mqcore.OpenLog(log, mqcore.Options{Logger: quiet})
	testenv.Require(t, err)
	defer func() { testenv.Require(t, m.Close()) }()
	conn, err := m.Connect(mqcore.Identity{Privileged: true})
	testenv.Require(t, err)
	testenv.Require(t, conn.Define(mqcore.LocalQueue, "Q", nil, mqcore.DefineOptions{}))
	set, err := drain.Start(m, nil, drain.Options{})
	testenv.Require(t, err)
	defer func() { testenv.Require(t, set.Stop(t.Context())) }()

	made := func(r *rig) *sink {
		s, err := NewWithEncoder(r.settings, picky{}, Tolerance{})
		testenv.Require(t, err)
		return s.(*sink)
	}
	put := func(s sinks.Sink) error {
		return set.Put(t.Context(), drain.Spec{Name: sinkName, Queue: "Q", Kind: "kafka", Sink: s}, false)
	}
	send := func(body string, state drain.State, backlog int) {
		testenv.Require(t, conn.Put("Q", message.NewText(body), mqcore.PutOptions{}))
		testenv.Eventually(t, string(state), func() error {
			if s, _ := set.Status(sinkName); s.State != state || s.Backlog != backlog {
				return fmt.Errorf("%+v", s)
			}
			return nil
		})
	}
	otherTopic, otherCluster := home.clone(), newFake(t).rig
	otherTopic.settings.Topic += ".other"

	doubtful := &cutOff{sink: made(home)}
	testenv.Require(t, put(doubtful))
	send("in doubt", drain.Retrying, 1)
	testenv.Eventually(t, "the commit", func() error {
		if !doubtful.down.Load() {
			return errors.New("not yet")
		}
		return nil
	})
	for _, err := range []error{put(made(otherTopic)), put(made(otherCluster)), set.Retire(t.Context(), sinkName)} {
		if !errors.Is(err, drain.ErrInDoubt) {
			t.Fatalf("got %v, want ErrInDoubt", err)
		}
	}
	// Another way to the same cluster can settle the doubt.
	moreBrokers := home.clone()
	moreBrokers.settings.Brokers = slices.Repeat(home.settings.Brokers, 2)
	for i, r := range []*rig{moreBrokers, otherTopic, otherCluster, home} {
		testenv.Require(t, put(made(r)))
		send(fmt.Sprint(i), drain.Running, 0)
	}
	home.wantTopic("in doubt", "0", "3")
	otherTopic.wantTopic("1")
	otherCluster.wantTopic("2")
}
