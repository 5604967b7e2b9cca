package rest

import (
	"context"
	"reflect"
	"slices"
	"testing"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/flow/drain"
	"mqbridge/mqcore"
	"mqbridge/sinks"
)

func TestStatusCountsLostCopiesByReason(t *testing.T) {
	f := start(t, "DEFINE QLOCAL(COPY) MAXDEPTH(1)", "ALTER QLOCAL(Q) STREAMQ(COPY)")
	f.do(putBatch, lines("a", "b", "c")).want(201)
	status := must(f.client.Status(t.Context()))
	q := status.Queues[slices.IndexFunc(status.Queues, func(q apiclient.QueueStatus) bool { return q.Name == "Q" })]
	lost := []apiclient.LostCopies{{Queue: q.Name, Reason: 2053, ReasonName: "MQRC_Q_FULL", Count: 2, Total: 2}}
	if !status.Ready || status.Storage.Syncs == 0 || q.Depth != 3 || q.Copies != 1 || !slices.Equal(q.LostCopies, lost) {
		t.Errorf("got %+v", status)
	}
}

func TestStatusShowsWhereStreamQueuesLead(t *testing.T) {
	f := start(t, "DEFINE QLOCAL(COPY)", "DEFINE QLOCAL(FAR) USAGE(XMITQ)", "DEFINE QALIAS(A) TARGET(COPY)",
		"DEFINE QREMOTE(R) RNAME(IN) RQMNAME(FAR)", "DEFINE TOPIC(NEWS) TOPICSTR('news')",
		"DEFINE QALIAS(T) TARGET(NEWS) TARGTYPE(TOPIC)", "DEFINE SUB(S) TOPICSTR('news') DEST(A)")
	statusOf := func(name string) apiclient.QueueStatus {
		queues := must(f.client.Status(t.Context())).Queues
		return queues[slices.IndexFunc(queues, func(q apiclient.QueueStatus) bool { return q.Name == name })]
	}
	for name, want := range map[string]*apiclient.StreamRoute{
		"COPY": nil,
		"A":    {Type: "alias", Queues: []string{"COPY"}},
		"T":    {Type: "topic", Queues: []string{"COPY"}, Topic: "news"},
		"R":    {Type: "remote", Queues: []string{"FAR"}, RemoteQueue: "IN", RemoteQMgr: "FAR"},
	} {
		f.mqsc("ALTER QLOCAL(Q) STREAMQ(" + name + ")")
		if got := statusOf("Q").StreamRoute; !reflect.DeepEqual(got, want) {
			t.Errorf("%s leads to %+v, want %+v", name, got, want)
		}
	}
	f.mqsc("ALTER QLOCAL(Q) STREAMQ(ABSENT)")
	f.do("GET /api/v1/status", "").want(200, `"streamRoute":{"type":"broken","problem":"`, `"dropped":0`)
	if q, far := statusOf("Q").Type, statusOf("FAR").Type; q != "local" || far != "transmission" {
		t.Errorf("got the types %s and %s", q, far)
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
	next := must(f.client.Next(t.Context(), "out"))
	f.do("POST /api/v1/sinks/out/skip", "").want(409, "--message "+next.Message, next.MsgID)
	if _, err := f.client.Skip(t.Context(), "out", next.Message, "ABSENT"); err == nil {
		t.Error("a message was skipped to a queue that does not exist")
	}
	must(f.client.Skip(t.Context(), "out", next.Message, ""))
	f.do("POST /api/v1/sinks/out/skip?message="+next.Message, "").want(409, "nothing was skipped")
	f.do("GET /api/v1/status", "").want(200, `"state":"paused"`, `"backlog":1`, `"skipped":1`)
	must(f.client.Sink(t.Context(), "out", apiclient.SinkResume))
	f.awaitQueue(func(s mqcore.QueueStatus) bool { return s.Depth == 0 })
	must(f.client.Sink(t.Context(), "out", apiclient.SinkReset))
	must(f.client.Sink(t.Context(), "out", apiclient.SinkPause))
	must(f.client.Sink(t.Context(), "out", apiclient.SinkRemove))
	f.do(getRaw, "").want(204)
}
