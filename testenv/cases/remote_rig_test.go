package cases

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
)

const (
	farQueue, farStateQueue = "DEV.QUEUE.2", "DEV.QUEUE.3"
	farPassword             = "far-end-secret"
	// farUnit is the far end's MAXUMSGS, which is below the connector's batch size.
	farUnit = 20
)

// farEnd starts a second bridge, QM2, which plays the queue manager that a user keeps.
func farEnd(t *testing.T) *rig {
	server := bridge.Run(t, bridge.Options{AppPassword: farPassword, AdminPassword: "far-admin-secret", Env: []string{"BRIDGE_QMGR=QM2"}})
	server.Do(fmt.Sprintf("ALTER QMGR MAXUMSGS(%d)\nALTER QLOCAL(%s) DEFPSIST(YES) MAXDEPTH(999999999)\n", farUnit, farQueue), "mqsc")
	return &rig{Server: server, t: t}
}

// farKeys are those with which IBM's connector reads the far end exactly once.
func farKeys(far *rig) keys {
	return keys{
		"mq.queue.manager": "QM2", "mq.connection.name.list": far.ConnName(), "mq.channel.name": "DEV.APP.SVRCONN",
		"mq.user.name": "app", "mq.password": farPassword, "mq.queue": farQueue, "mq.batch.size": "250",
		"mq.exactly.once.state.queue": farStateQueue, "mq.client.reconnect.options": "QMGR", "tasks.max": "1",
	}
}

// drainer runs `bridge connect` with the file of a connector, orders, that reads the far end.
func drainer(t *testing.T, bootstrap string, far *rig, parts ...keys) *rig {
	r := &rig{t: t, broker: sharedBroker(t), prefix: newPrefix()}
	r.broker.CreateTopic(t, r.prefix+"orders", 1)
	config := r.config("orders", append([]keys{text, farKeys(far), {"name": "orders"}}, parts...)...)
	var file strings.Builder
	for _, key := range slices.Sorted(maps.Keys(config)) {
		fmt.Fprintf(&file, "%s=%s\n", key, config[key])
	}
	r.Server = bridge.Run(t, bridge.Options{Worker: r.workerFile("bootstrap.servers=" + bootstrap), Connectors: []string{file.String()}})
	return r
}

// remoteRig is newRig for a bridge that drains another.
func remoteRig(t *testing.T, parts ...keys) (r, far *rig) {
	t.Parallel()
	broker := sharedBroker(t)
	far = farEnd(t)
	return drainer(t, broker.Addr, far, parts...), far
}

// deliveredFrom waits until every message has left the far end for good, and returns the records of orders.
func (r *rig) deliveredFrom(far *rig) []*kgo.Record {
	r.t.Helper()
	testenv.Eventually(r.t, "the far queue to empty", func() error {
		if q := far.queue(farQueue); q.Depth > 0 || q.Uncommitted > 0 {
			return fmt.Errorf("it is %+v, and the sinks are %+v", q, r.Status().Sinks)
		}
		return nil
	})
	return r.committed("orders")
}
