package connect

import (
	"testing"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
)

// A stopped connector has no claim on its queue.
func TestCopiesWaitForAStoppedConnectorPastTheDefaultDepth(t *testing.T) {
	const copies = 5001
	r := newRig(t)
	testenv.Require(t, r.conn.Define(mqcore.LocalQueue, "APP", mqcore.Attributes{"STREAMQ": "Q", "MAXDEPTH": "9999"}, mqcore.DefineOptions{}))
	r.want(putA, configWith(), 201)
	r.want("PUT /connectors/a/stop", nil, 204)
	r.restart()
	for range copies {
		testenv.Require(t, r.conn.Put("APP", message.NewText("non-persistent"), mqcore.PutOptions{}))
	}
	r.restart()
	r.awaitDepth(copies)
}
