package queue

import (
	"errors"
	"log/slog"
	"net"
	"sync"
	"testing"
	"time"

	"mqbridge/internal/mq/svrconn"
	"mqbridge/internal/qmgr/catalog"
	"mqbridge/internal/server/auth"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/sinks"
	"mqbridge/sinks/sinktest"
)

// listen serves the rig's queue manager to MQ clients.
func (r *rig) listen() *Remote {
	logger := slog.New(slog.DiscardHandler)
	r.must(r.conn.Define(catalog.Channel, "APP", mqcore.Attributes{"CHLTYPE": "SVRCONN"}, mqcore.DefineOptions{}))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	server := svrconn.New(svrconn.Options{Manager: r.manager, Gate: auth.NewGate(r.manager, auth.New("", ""), logger), Logger: logger})
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	r.Cleanup(func() {
		_ = server.Close()
		_ = listener.Close()
		serving.Wait()
	})
	return &Remote{ConnName: listener.Addr().String(), Channel: "APP"}
}

func TestContractOnAnotherQueueManager(t *testing.T) {
	t.Parallel()
	sinktest.Run(t, sinktest.AtLeastOnce, func(t *testing.T) sinktest.Destination {
		t.Parallel()
		r, failMidway := newRig(t, mqcore.Attributes{"MAXMSGL": "1000"}), false
		at := r.listen()
		r.alter(mqcore.QMgr, "", "MAXUMSGS", "2")
		return sinktest.Destination{
			New: func() (sinks.Sink, error) {
				s, err := New(nil, Settings{Name: target, At: at})
				return labelled{s, r, &failMidway}, err
			},
			Read: func() ([]*message.Record, error) {
				records := r.browse()
				for _, record := range records {
					id, _ := record.Property("id")
					record.ID, _ = id.(string)
					record.Body = record.Payload().Data
				}
				return records, nil
			},
			Poison:     message.New(make([]byte, 1001)),
			FailMidway: func() { failMidway = true },
		}
	})
}

func TestAnotherQueueManagerGetsTheContextAndNoWayToAnswer(t *testing.T) {
	r, batch := newRig(t, mqcore.Attributes{"MAXMSGL": "1000"}), batchOf(1, 1)
	sent := &batch.Records[0].Message
	sent.MsgID, sent.CorrelID, sent.UserIdentifier, sent.PutApplName, sent.ReplyToQ = message.ID{1}, message.ID{2}, "alice", "shop", "REPLIES"
	sent.PutTime = time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	batch.Records[1].Body = make([]byte, 1001)
	s, _ := r.open(Settings{At: r.listen()}, nil)
	defer s.Close()

	receipt, err := s.Deliver(t.Context(), batch)
	if rejection, ok := errors.AsType[*sinks.Rejection](err); !ok || rejection.Index != 1 || receipt.Held != 1 {
		t.Fatalf("got %+v, %v; want the second rejected", receipt, err)
	}
	got := r.browse()[0]
	if got.MsgID != sent.MsgID || got.CorrelID != sent.CorrelID || got.UserIdentifier != "alice" || got.PutApplName != "shop" ||
		!got.PutTime.Equal(sent.PutTime) || got.ReplyToQ != "" {
		t.Errorf("got %+v", got.Descriptor)
	}
}
