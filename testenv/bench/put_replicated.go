package main

import (
	"context"
	"flag"
	"fmt"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/storage/jetstream"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/nats"
)

const replicatedQMgr = "BENCH"

var pin = flag.Bool("pin", true, "in put-replicated, keep every contender's clients on one core")

func init() { register(workload{name: "put-replicated", order: 5, run: compareReplicatedPuts}) }

// compareReplicatedPuts freezes nothing between runs, as that would cause elections.
// Instead each run makes its own streams and bridges, and leaves none behind.
func compareReplicatedPuts(t *scope) {
	cluster := nats.StartProcesses(t, nats.Options{})
	results := alternate(t,
		contender{name: "bridge", run: func(t *scope) sample { return measureReplicatedPuts(t, cluster, false) }},
		contender{name: "bridge with a standby", run: func(t *scope) sample { return measureReplicatedPuts(t, cluster, true) }},
		contender{name: "JetStream", run: func(t *scope) sample {
			return measureClusterPuts(t, &jetStreamPuts{servers: cluster}, natsPIDs(cluster))
		}})
	reportPutRates(t, "Replicated put with a copy, 64 connections", atLeast(2), results[0], results[2])
	reportPutRates(t, "The same, with a standby on the same cores", atLeast(2), results[1], results[2])
}

func measureReplicatedPuts(t *scope, cluster *nats.Processes, followed bool) sample {
	admin, stream := nats.Connect(t, cluster.URL), jetstream.StreamName(replicatedQMgr)
	t.Cleanup(func() { testenv.Require(t, admin.DeleteStream(context.Background(), stream)) })

	leader := &bridgePuts{copied: true, env: []string{"BRIDGE_NATS_URL=" + cluster.URL, "BRIDGE_QMGR=" + replicatedQMgr}}
	bridge.New(t, leader.options()).Do("", "cluster", "init")
	pids := append(natsPIDs(cluster), leader.start(t)...)
	info, err := admin.Stream(t.Context(), stream)
	testenv.Require(t, err)
	if replicas := info.CachedInfo().Config.Replicas; replicas != len(cluster.Servers) {
		t.Fatalf("the journal's stream has %d replicas, and the peer's %d", replicas, len(cluster.Servers))
	}
	if !followed {
		return measureClusterPuts(t, leader, pids)
	}

	standby := bridge.New(t, leader.options())
	standby.Join()
	epoch := awaitStandby(t, standby)
	measured := measureClusterPuts(t, leader, append(pids, standby.PID()))
	if awaitStandby(t, standby) != epoch {
		t.Fatal("there was a failover during the run")
	}
	return measured
}

// measureClusterPuts pins the clients, which makes every contender faster. Otherwise the
// kernel tends to run them on the core of the server that wakes them, while another idles.
func measureClusterPuts(t *scope, system putSystem, pids []int) sample {
	if *pin {
		pinClients(t)
	}
	return measurePuts(t, system, manyPutters, pids)
}

// awaitStandby returns the epoch, once the server follows a leader and lacks nothing.
func awaitStandby(t *scope, server *bridge.Server) (epoch uint64) {
	testenv.Eventually(t, "the standby to catch up", func() error {
		status, err := server.Client.Status(t.Context())
		if err != nil {
			return err
		}
		r := status.Replication
		if epoch = r.Epoch; r.Role != apiclient.RoleStandby || r.Leader == "" || epoch == 0 || r.LagRecords > 0 {
			return fmt.Errorf("its state is %+v", *r)
		}
		return nil
	})
	return epoch
}
