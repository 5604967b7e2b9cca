package cases

import (
	"testing"

	"mqbridge/testenv/kafka"
)

func TestAThousandMessagesReachOldAndNewBrokersAlike(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	for _, broker := range []*kafka.Broker{sharedBroker(t), kafka.Run(t, kafka.Options{Version: kafka.Version3})} {
		r := rigWith(t, broker, "bootstrap.servers="+broker.Addr)
		bodies := numbers(1000)
		r.create("orders", 1, text)
		r.put("IN", texts(bodies...)...)
		expect(t, "Kafka", values(r.delivered("orders")), bodies...)
	}
}

// BenchmarkDrainAThousand times their put and their delivery, on each version of Kafka.
func BenchmarkDrainAThousand(b *testing.B) {
	for _, version := range []string{kafka.Version3, kafka.Version} {
		b.Run(version, func(b *testing.B) {
			broker := kafka.Run(b, kafka.Options{Version: version})
			r := rigWith(b, broker, "bootstrap.servers="+broker.Addr)
			r.create("orders", 1, text)
			messages := texts(numbers(1000)...)
			drain := func() {
				r.put("IN", messages...)
				r.await("orders", "to drain", drained)
			}
			drain() // connects, and warms the broker up
			for b.Loop() {
				drain()
			}
		})
	}
}
