package connect

import (
	"errors"
	"net/http"
	"strconv"
	"testing"

	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/kafka"
)

func TestIBMsConnectorDeliversExactlyOnceFromTheBridge(t *testing.T) {
	RequireJar(t)
	const half = 200
	broker := kafka.Run(t, kafka.Options{})
	broker.CreateTopic(t, "orders", 1)
	r := rig{t, bridge.Run(t, bridge.Options{}), broker, Run(t, Options{Broker: broker, ExactlyOnce: true}).URL}
	r.create("orders", exactlyOnce("orders", nil))

	for first := 0; first < 2*half; first += half {
		if first > 0 {
			r.call(http.MethodPost, "/connectors/orders/tasks/0/restart", "")
		}
		orders := make([]*message.Record, half)
		for i := range orders {
			orders[i] = &message.Record{Message: *message.NewText(strconv.Itoa(first + i))}
			orders[i].Persistence = message.Persistent
		}
		r.put(sourceQueue, orders...)
		testenv.Eventually(t, "the connector to drain its queue and clear its state", func() error {
			if cause := r.taskFailure("orders"); cause != "" {
				t.Fatalf("the task failed: %s", cause)
			}
			if !r.isEmpty(sourceQueue) || !r.isEmpty(stateQueue) {
				return errors.New("messages are left")
			}
			return nil
		})
	}

	records := broker.ReadCommitted(t, "orders")
	if len(records) != 2*half {
		t.Errorf("Kafka holds %d records of %d messages", len(records), 2*half)
	}
	for i, record := range records {
		if string(record.Value) != strconv.Itoa(i) || !record.Attrs.IsTransactional() {
			t.Fatalf("record %d is %q, transactional %t", i, record.Value, record.Attrs.IsTransactional())
		}
	}
}
