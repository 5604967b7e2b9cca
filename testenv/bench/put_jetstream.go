package main

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"mqbridge/testenv"
	testnats "mqbridge/testenv/nats"
)

const jetStreamSubject = "orders"

// jetStreamPuts publishes to a stream that has a mirror, and waits for each acknowledgement.
// Both have a replica on every server, and every server syncs before it acknowledges.
type jetStreamPuts struct {
	// servers, if nil, becomes a single server at the start.
	servers *testnats.Processes
	streams []jetstream.Stream
}

func (j *jetStreamPuts) start(t *scope) []int {
	if j.servers == nil {
		j.servers = testnats.StartProcesses(t, testnats.Options{Size: 1})
	}
	return natsPIDs(j.servers)
}

func natsPIDs(servers *testnats.Processes) (pids []int) {
	for _, server := range servers.Servers {
		pids = append(pids, server.PID())
	}
	return pids
}

func (j *jetStreamPuts) client(t *scope) jetstream.JetStream {
	conn, err := nats.Connect(j.servers.URL)
	testenv.Require(t, err)
	t.Cleanup(conn.Close)
	client, err := jetstream.New(conn, jetstream.WithDefaultTimeout(testenv.Patience))
	testenv.Require(t, err)
	return client
}

func (j *jetStreamPuts) prepare(t *scope) {
	client := j.client(t)
	j.streams = nil
	for _, config := range []jetstream.StreamConfig{
		{Name: originalsQueue, Storage: jetstream.FileStorage, Subjects: []string{jetStreamSubject}},
		{Name: copiesQueue, Storage: jetstream.FileStorage, Mirror: &jetstream.StreamSource{Name: originalsQueue}},
	} {
		config.Replicas = len(j.servers.Servers)
		stream, err := client.CreateStream(t.Context(), config)
		testenv.Require(t, err)
		j.streams = append(j.streams, stream)
		t.Cleanup(func() { testenv.Require(t, client.DeleteStream(context.Background(), config.Name)) })
	}
	// A new mirror takes a moment to attach, during which puts would have no copy to pay for.
	testenv.Eventually(t, "the mirror to attach", func() error {
		info, err := j.streams[1].Info(t.Context())
		testenv.Require(t, err)
		if info.Mirror == nil || info.Mirror.Active < 0 {
			return fmt.Errorf("its state is %+v", info.Mirror)
		}
		return nil
	})
}

func (j *jetStreamPuts) connect(t *scope) putFunc {
	client := j.client(t)
	return func(ctx context.Context, body []byte) error {
		_, err := client.Publish(ctx, jetStreamSubject, body)
		return err
	}
}

func (j *jetStreamPuts) depths(t *scope) (depths []int) {
	for _, stream := range j.streams {
		info, err := stream.Info(t.Context())
		testenv.Require(t, err)
		depths = append(depths, int(info.State.Msgs))
	}
	return depths
}
