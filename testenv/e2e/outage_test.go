package e2e

import (
	"strings"
	"testing"

	"mqbridge/internal/api/apiclient"
	"mqbridge/testenv"
)

func TestKafkaOutageStopsOnlyTheKafkaSink(t *testing.T) {
	server, broker := runBesideKafka(t)
	put(t, server, "before")
	server.AwaitDrained(kafkaSink)

	testenv.Require(t, broker.Stop())
	put(t, server, "during 1", "during 2")
	server.AwaitDrained(archiveSink)
	expect(t, "the archive", archived(t, server, defaultArchive(server)), "before", "during 1", "during 2")
	server.Do("", "health")

	sink := server.AwaitSink(kafkaSink, "to name the broker that is down", func(sink apiclient.SinkStatus) bool {
		return sink.State == "retrying" && strings.Contains(sink.Problem, broker.Addr)
	})
	if sink.Backlog != 2 || sink.NextStep == "" {
		t.Errorf("want a backlog of 2 and a next step, got %+v", sink)
	}
	status := server.Try("", "status").Stdout
	t.Logf("bridge status:\n%s", status)
	for _, want := range []string{sink.Name, "retrying", broker.Addr} {
		if !strings.Contains(status, want) {
			t.Errorf("bridge status does not mention %q", want)
		}
	}

	testenv.Require(t, broker.Start(t.Context()))
	put(t, server, "after")
	server.AwaitDrained(kafkaSink)
	expect(t, "Kafka", values(inKafka(t, broker)), "before", "during 1", "during 2", "after")
	for _, sink := range server.Status().Sinks {
		if sink.Problem != "" {
			t.Errorf("sink %s still reports: %s", sink.Name, sink.Problem)
		}
	}
}
