package nats

import (
	"context"
	"errors"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"mqbridge/testenv"
)

func TestProcessesAreHiddenSyncAndRefillAWipedServer(t *testing.T) {
	ctx, cluster := t.Context(), StartProcesses(t, Options{NoAdvertise: true})
	js := Connect(t, cluster.Servers[0].URL)
	_, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: "S", Replicas: 3})
	testenv.Require(t, err)
	_, err = js.Publish(ctx, "S", []byte("kept"))
	testenv.Require(t, err)
	if found := js.Conn().DiscoveredServers(); len(found) > 0 {
		t.Errorf("the client was told of %v", found)
	}

	var leader *Process
	testenv.Eventually(t, "a leader", func() error {
		leader, err = cluster.Leader(ctx, "S")
		return err
	})
	follower := cluster.Servers[1]
	if follower == leader {
		follower = cluster.Servers[2]
	}
	testenv.Require(t, errors.Join(follower.Freeze(), follower.Thaw(), follower.Wipe()))
	if cluster.Healthy(ctx) == nil {
		t.Error("the cluster is healthy without one of its servers")
	}
	testenv.Require(t, follower.Restart(ctx))
	testenv.Eventually(t, "the wiped server to catch up", func() error { return holdsOneSyncedMessage(ctx, follower) })
}

func holdsOneSyncedMessage(ctx context.Context, p *Process) error {
	var info server.JSInfo
	if err := p.monitor(ctx, "/jsz", &info); err != nil {
		return err
	}
	if info.Messages != 1 || !info.Config.SyncAlways {
		return errors.New("it lacks the message, or does not sync every write")
	}
	return nil
}
