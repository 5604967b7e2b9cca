package connect

import (
	"errors"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"

	"mqbridge/internal/mq/svrconn"
	"mqbridge/internal/qmgr/catalog"
	"mqbridge/internal/server/auth"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
)

// newFar starts another queue manager, with the queues Q and STATE, and returns its connection name.
func newFar(t *testing.T) (*rig, string) {
	logger := slog.New(slog.DiscardHandler)
	far := &rig{T: t, manager: must(mqcore.Open(t.TempDir(), mqcore.Options{Name: "FAR", Logger: logger}))}
	far.conn = must(far.manager.Connect(mqcore.Identity{Privileged: true}))
	far.define("Q")
	far.define("STATE")
	testenv.Require(t, far.conn.Define(catalog.Channel, "APP", mqcore.Attributes{"CHLTYPE": "SVRCONN"}, mqcore.DefineOptions{}))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	server := svrconn.New(svrconn.Options{Manager: far.manager, Gate: auth.NewGate(far.manager, auth.New("", ""), logger), Logger: logger})
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	t.Cleanup(func() {
		_ = server.Close()
		_ = listener.Close()
		serving.Wait()
		_ = far.manager.Close()
	})
	return far, strings.Replace(listener.Addr().String(), ":", "(", 1) + ")"
}

func TestAConnectorDrainsAnotherQueueManagerOnceItsStateQueueIsEmpty(t *testing.T) {
	r := newRig(t)
	far, connName := newFar(t)
	far.put("order")
	r.put("local, and so not its to take")
	testenv.Require(t, far.conn.Put("STATE", message.NewText("{}"), mqcore.PutOptions{}))
	r.want(putA, configWith("mq.connection.name.list", connName, "mq.channel.name", "APP", "mq.queue.manager", "FAR",
		"mq.exactly.once.state.queue", "STATE"), 201)
	r.awaitStates("RUNNING FAILED", "state queue holds a message")
	far.awaitDepth(1)

	must(must(far.conn.Open("STATE", mqcore.OpenOptions{Input: true})).Get(t.Context(), mqcore.GetOptions{}))
	r.want("POST /connectors/a/tasks/0/restart", nil, 204)
	testenv.Eventually(t, "the delivery", func() error {
		if _, reply := r.send("GET /connectors/a/topics", nil); !strings.Contains(reply, `["t"]`) {
			return errors.New(reply)
		}
		return nil
	})
	r.awaitStates("RUNNING RUNNING", "")
	r.want("DELETE /connectors/a", nil, 204)
	far.awaitDepth(0)
	r.awaitDepth(1)
}
