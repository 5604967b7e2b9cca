package connect_test

import (
	"context"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"mqbridge/internal/flow/drain"
	connectors "mqbridge/internal/kafka/connect"
	"mqbridge/internal/kafka/connect/conf"
	"mqbridge/internal/server/auth"
	"mqbridge/mqcore"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/connect"
	"mqbridge/testenv/kafka"
)

func TestRESTRepliesMatchRealKafkaConnect(t *testing.T) {
	connect.RequireJar(t)
	if testing.Short() {
		t.Skip("it runs real Kafka Connect")
	}
	t.Parallel()
	calls, broker := readRESTCalls(t), kafka.Run(t, kafka.Options{})
	t.Run("Connect", func(t *testing.T) {
		mq := bridge.Run(t, bridge.Options{MQSC: "DEFINE QLOCAL(Q)\nDEFINE CHANNEL(DEV.APP.SVRCONN) CHLTYPE(SVRCONN)\n"})
		restServer{connect.Run(t, connect.Options{Broker: broker}).URL, mq.MQAddr}.replay(t, calls)
	})
	t.Run("bridge", func(t *testing.T) { serveConnectAPI(t, broker.Addr).replay(t, calls) })
}

func TestRESTRepliesAreThoseConfirmedOfKafkaConnect(t *testing.T) {
	t.Parallel()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "t"))
	testenv.Require(t, err)
	t.Cleanup(cluster.Close)
	serveConnectAPI(t, cluster.ListenAddrs()[0]).replay(t, readRESTCalls(t))
}

// serveConnectAPI runs the bridge's connectors in this process, over a queue Q.
func serveConnectAPI(t *testing.T, broker string) restServer {
	quiet := slog.New(slog.DiscardHandler)
	manager, err := mqcore.Open(t.TempDir(), mqcore.Options{Logger: quiet})
	testenv.Require(t, err)
	t.Cleanup(func() { testenv.Require(t, manager.Close()) })
	conn, err := manager.Connect(mqcore.Identity{Privileged: true})
	testenv.Require(t, err)
	testenv.Require(t, conn.Define(mqcore.LocalQueue, "Q", nil, mqcore.DefineOptions{}))

	path := filepath.Join(t.TempDir(), "worker.properties")
	testenv.Require(t, os.WriteFile(path, []byte("bootstrap.servers="+broker+"\nvalue.converter=org.apache.kafka.connect.json.JsonConverter"), 0o600))
	worker, err := conf.ReadWorker(path, conf.Allowed{})
	testenv.Require(t, err)
	all, err := connectors.Open(connectors.Options{
		Manager: manager, Users: auth.New("", ""), Logger: quiet, WorkerID: "localhost:8083",
		Worker: worker, Own: func(string, int) bool { return true },
	})
	testenv.Require(t, err)
	sinks, err := drain.Start(manager, all.Specs(), drain.Options{})
	testenv.Require(t, err)
	t.Cleanup(func() { testenv.Require(t, sinks.Stop(context.Background())) })
	testenv.Require(t, all.Attach(t.Context(), sinks))
	server := httptest.NewServer(all.Handler())
	t.Cleanup(server.Close)
	return restServer{server.URL, "localhost:1414"} // Own takes this address as the bridge's, so nothing dials it.
}
