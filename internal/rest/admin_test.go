package rest

import (
	"context"
	"slices"
	"testing"

	"mqbridge/internal/apiclient"
	"mqbridge/internal/drain"
	"mqbridge/mqcore"
	"mqbridge/sinks"
)

func TestStatusCountsLostCopiesByReason(t *testing.T) {
	f := start(t, "DEFINE QLOCAL(COPY) MAXDEPTH(1)", "ALTER QLOCAL(Q) STREAMQ(COPY)")
	f.do(putBatch, lines("a", "b", "c")).want(201)
	status := must(f.client.Status(t.Context()))
	q := status.Queues[slices.IndexFunc(status.Queues, func(q apiclient.QueueStatus) bool { return q.Name == "Q" })]
	lost := []apiclient.LostCopies{{Reason: 2053, ReasonName: "MQRC_Q_FULL", Count: 2}}
	if !status.Ready || status.Storage.Syncs == 0 || q.Depth != 3 || q.Copies != 1 || !slices.Equal(q.LostCopies, lost) {
		t.Errorf("got %+v", status)
	}
}

type discard struct{}

func (discard) Open(context.Context, sinks.Session) (sinks.Receipt, error) {
	return sinks.Receipt{}, nil
}
func (discard) Deliver(context.Context, sinks.Batch) (sinks.Receipt, error) {
	return sinks.Receipt{}, nil
}
func (discard) Close() error { return nil }

func TestSinksAreOperatedAndShown(t *testing.T) {
	f := start(t)
	set := must(drain.Start(f.manager, []drain.Spec{{Name: "out", Queue: "Q", Kind: "test", Sink: discard{}}}, drain.Options{Logger: quiet}))
	defer func() { _ = set.Stop(context.Background()) }()
	f.stopServing()
	f.serve(set)

	f.do("POST /api/v1/sinks/other/pause", "").want(404)
	f.do("POST /api/v1/sinks/out/remove", "").want(409)
	must(f.client.Sink(t.Context(), "out", apiclient.SinkPause))
	f.do(putBatch, lines("a", "b")).want(201)
	f.do(getRaw, "").want(409, `"reason":2042`)
	f.do("POST /api/v1/sinks/out/skip?to=", "").want(400)
	if _, err := f.client.SkipTo(t.Context(), "out", "ABSENT"); err == nil {
		t.Error("a message was skipped to a queue that does not exist")
	}
	must(f.client.Sink(t.Context(), "out", apiclient.SinkSkip))
	f.do("GET /api/v1/status", "").want(200, `"state":"paused"`, `"backlog":1`, `"skipped":1`)
	must(f.client.Sink(t.Context(), "out", apiclient.SinkResume))
	f.awaitQueue(func(s mqcore.QueueStatus) bool { return s.Depth == 0 })
	must(f.client.Sink(t.Context(), "out", apiclient.SinkReset))
	must(f.client.Sink(t.Context(), "out", apiclient.SinkPause))
	must(f.client.Sink(t.Context(), "out", apiclient.SinkRemove))
	f.do(getRaw, "").want(204)
}
