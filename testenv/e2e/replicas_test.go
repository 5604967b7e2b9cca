package e2e

import (
	"testing"

	"mqbridge/testenv/bridge"
	"mqbridge/testenv/kafka"
)

func TestIdenticalBridgesShareATopicAndAnArchive(t *testing.T) {
	broker := kafka.Run(t, kafka.Options{})
	archive := t.TempDir()
	var servers []*bridge.Server
	for range 3 {
		servers = append(servers, bridge.Run(t, bridge.Options{Config: bothSinks(broker, archive)}))
	}
	writers := startWriters(t, 6, servers...)

	// Each recovers in turn, amid the others' markers, transactions and open files.
	for _, server := range servers {
		awaitDelivery(server, kafkaSink)
		writers.awaitMore(t, 20)
		server.Kill()
		server.Start()
	}
	writers.awaitMore(t, 20)
	history := writers.stop()

	var originals []string
	for _, server := range servers {
		server.AwaitDrained(kafkaSink, archiveSink)
		originals = append(originals, browsed(t, server, sourceQueue)...)
		server.Stop()
	}
	records := inKafka(t, broker)
	history.requireExactlyOnce(t, map[string][]string{
		sourceQueue:   originals,
		"Kafka":       values(records),
		"the archive": archived(t, servers[0], archive),
	})

	for _, name := range []string{"MQ-Id", "MQ-MsgId"} {
		distinct := map[string]bool{}
		for _, record := range records {
			distinct[header(record, name)] = true
		}
		if len(distinct) != len(records) {
			t.Errorf("%d records have %d distinct values of %s", len(records), len(distinct), name)
		}
	}
	// Bridges that shared a transactional id could fence each other and still get through.
	transactions, err := broker.Admin(t).ListTransactions(t.Context(), nil, nil)
	if ids := transactions.TransactionalIDs(); err != nil || len(ids) != len(servers) {
		t.Errorf("the transactional ids are %q (%v), want one for each bridge", ids, err)
	}
}
