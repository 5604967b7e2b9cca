package cases

import (
	"net/http"
	"testing"

	"mqbridge/mqcore/message"
	"mqbridge/testenv/bridge"
)

func TestAStandaloneConnectorDeliversAndLaterDrainsWithItsWorkerFile(t *testing.T) {
	t.Parallel()
	r := &rig{t: t, broker: sharedBroker(t), prefix: "standalone."}
	connector := "name=orders\nmq.message.body.jms=true\n"
	for key, value := range r.config("orders") {
		connector += key + "=" + value + "\n"
	}
	r.Server = bridge.Run(t, bridge.Options{
		MQSC: queues, Connectors: []string{connector},
		Worker: "bootstrap.servers=" + r.broker.Addr + "\nkey.converter=" + stringConverter + "\nvalue.converter=" + stringConverter,
		Env:    []string{"BRIDGE_CONNECT_WORKER="}, // so that only the command line names it
	})
	r.put("IN", message.NewText("served"))
	expect(t, "Kafka", values(r.delivered("orders")), "served")
	mention(t, r.call(http.StatusOK, "GET", "/connectors", nil), "orders")

	r.Do("ALTER QLOCAL(IN) GET(DISABLED)\n", "mqsc")
	r.put("IN", message.NewText("drained"))
	r.Stop()
	r.Shell(`printf "\nALTER QLOCAL(IN) GET(ENABLED)\n" >> startup.mqsc`) // which drain applies, as any start does
	mention(t, r.Do("", "drain"), "connect-orders: 1 delivered")
	expect(t, "Kafka", values(r.committed("orders")), "served", "drained")
}
