package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"mqbridge/config"
	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/flow/drain"
	"mqbridge/internal/storage/jetstream"
	"mqbridge/internal/storage/journal"
	"mqbridge/mqcore"
	"mqbridge/sinks"
	"mqbridge/testenv"
	"mqbridge/testenv/nats"
)

// hangingSink never opens, and tells why it was let go.
type hangingSink struct {
	sinks.Sink
	called, ended chan error
}

func (h hangingSink) Open(ctx context.Context, _ sinks.Session) (none sinks.Receipt, err error) {
	h.called <- nil
	<-ctx.Done()
	h.ended <- ctx.Err()
	return none, ctx.Err()
}

func (hangingSink) Close() error { return nil }

func TestASinkThatHangsIsInterruptedAsSoonAsTheLeadIsLost(t *testing.T) {
	t.Parallel()
	environ := memberSettings(t, nats.Start(t).URL)
	initCluster(t, environ)
	settings, err := config.Load(environ)
	must(t, err)
	s, err := newServer(settings, Options{Logger: slog.New(slog.DiscardHandler), timing: steady})
	must(t, err)
	member, err := jetstream.Join(t.Context(), memberOptions(settings, s.Options))
	must(t, err)
	defer func() { _ = member.Close() }()
	log, err := member.Lead(t.Context())
	must(t, err)
	var found setup
	m, err := mqcore.OpenLog(log, s.managerOptions(&found))
	must(t, err)
	defer func() { _ = m.Close() }()
	connectors, err := s.openConnectors(m, declarations{})
	must(t, err)
	sink := hangingSink{called: make(chan error, 9), ended: make(chan error, 9)}
	running, err := s.startMovers(t.Context(), m, nil, []drain.Spec{{Name: "hangs", Queue: "DEV.STREAM.QUEUE", Sink: sink}}, connectors, false)
	must(t, err)
	defer s.stopMovers(t.Context(), running) // only after the wait, so this is not what interrupts it

	must(t, <-sink.called)
	log.(interface{ Fail(error) }).Fail(fmt.Errorf("%w: deposed", journal.ErrFailed))
	if err := <-sink.ended; !errors.Is(err, context.Canceled) {
		t.Errorf("the sink's call ended with %v", err)
	}
}

func TestWithNATSDownAPutIsRefusedRatherThanLeftInDoubt(t *testing.T) {
	t.Parallel()
	broker := nats.Start(t)
	i := join(t, steady, memberSettings(t, broker.URL))
	i.awaitLead()
	must(t, i.put(t, "before"))
	broker.Stop()
	eventually(t, "the status to say so", func() bool { return !i.status().Ready })
	if err := i.put(t, "refused"); apiclient.IsUnknown(err) || !strings.Contains(fmt.Sprint(err), "not connected to NATS") {
		t.Errorf("got %v", err)
	}
	broker.Restart()
	i.awaitLead()
	must(t, i.put(t, "after"))
	if got := i.mqsc("DISPLAY QLOCAL(DEV.QUEUE.1) CURDEPTH"); !strings.Contains(got, "CURDEPTH(2)") {
		t.Error(got)
	}
}

func TestCheckContactsTheClusterAndCreatesNothing(t *testing.T) {
	t.Parallel()
	url := nats.Start(t).URL
	wantCheck := func(want string, environ ...string) {
		t.Helper()
		settings, err := config.Load(memberSettings(t, url, environ...))
		must(t, err)
		var log strings.Builder
		report, err := Check(settings, Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
		must(t, err)
		testenv.Eventually(t, "the check to say "+want, func() error { // A busy NATS may not answer the one question in time.
			c := report.Connect(t.Context())[0]
			if got := fmt.Sprintf("%s: %s, error: %v\n%s", c.Subject, c.Found, c.Err, &log); !strings.Contains(got, want) {
				return errors.New(got)
			}
			return nil
		})
	}
	wantCheck("replication: , error: there is no connection to NATS", "BRIDGE_NATS_URL=nats://"+testenv.FreeAddr(t))
	wantCheck("error: stream MQBRIDGE_QM1 cannot have 3 replicas", "BRIDGE_NATS_REPLICAS=3")
	wantCheck("there is no stream MQBRIDGE_QM1 yet")
	wantCheck("there is no stream MQBRIDGE_QM1 yet")
	join(t, steady, memberSettings(t, url)).awaitLead()
	wantCheck("stream MQBRIDGE_QM1 can hold the journal (replicas: 1), error: <nil>")
	wantCheck("has fewer than 3 replicas")
}
