package e2e

import (
	"math/rand/v2"
	"testing"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/kafka"
)

func TestEveryAcknowledgedPutArrivesOnceThroughKillsAndKafkaOutages(t *testing.T) {
	broker := kafka.Run(t, kafka.Options{})
	archive := t.TempDir()
	server := bridge.Run(t, bridge.Options{Config: bothSinks(broker, archive)})

	// Kafka goes away before some kills, in order and then abruptly, and is
	// back before later ones.
	kafkaUp := true
	stopKafka := func() { testenv.Require(t, broker.Stop()); kafkaUp = false }
	killKafka := func() { broker.Kill(); kafkaUp = false }
	startKafka := func() { testenv.Require(t, broker.Start(t.Context())); kafkaUp = true }
	kills, beforeKill := 20, map[int]func(){5: stopKafka, 8: startKafka, 13: killKafka, 15: startKafka}
	if testing.Short() {
		kills, beforeKill = 5, map[int]func(){2: stopKafka, 3: startKafka}
	}

	random := rand.New(rand.NewPCG(1, 2))
	began := time.Now()
	writers := startWriters(t, 16, server)
	for kill := range kills {
		if event := beforeKill[kill]; event != nil {
			event()
		}
		// Most kills must find the Kafka sink delivering. The others catch it recovering.
		if kafkaUp && kill%4 != 2 {
			awaitDelivery(server, kafkaSink)
		}
		writers.awaitMore(t, 1+random.Int64N(20))
		t.Logf("kill %d at %v, Kafka up: %t", kill+1, time.Since(began).Round(100*time.Millisecond), kafkaUp)
		server.Kill()
		server.Start()
	}
	writers.awaitMore(t, 10)
	history := writers.stop()
	server.AwaitDrained(kafkaSink, archiveSink)

	t.Logf("resident memory at the end: %d MiB", server.RSS()>>20)
	originals := browsed(t, server, sourceQueue)
	expect(t, streamQueue, browsed(t, server, streamQueue))
	server.Stop()
	history.requireExactlyOnce(t, map[string][]string{
		sourceQueue:   originals,
		"Kafka":       values(inKafka(t, broker)),
		"the archive": archived(t, server, archive),
	})
}

// awaitDelivery waits until a sink settles another batch.
func awaitDelivery(server *bridge.Server, kind string) {
	before := server.AwaitSink(kind, "to exist", func(apiclient.SinkStatus) bool { return true })
	server.AwaitSink(kind, "to deliver", func(sink apiclient.SinkStatus) bool { return sink.Delivered > before.Delivered })
}
