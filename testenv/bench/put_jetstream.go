package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"mqbridge/testenv"
)

const jetStreamSubject = "orders"

// jetStreamPuts publishes to a stream that has a mirror, and waits for each acknowledgement.
type jetStreamPuts struct {
	url     string
	streams []jetstream.Stream
}

// startNATS runs a nats-server process, of the version in go.mod, that syncs before
// it acknowledges. The settings are further lines of its configuration.
func startNATS(t *scope, settings string) (url string, pid int) {
	dir, addr := t.TempDir(), testenv.FreeAddr(t)
	program, config := filepath.Join(dir, "nats-server"), filepath.Join(dir, "nats.conf")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", program, "github.com/nats-io/nats-server/v2").CombinedOutput(); err != nil {
		t.Fatalf("build nats-server: %v\n%s", err, out)
	}
	text := fmt.Appendf(nil, "listen: %q\njetstream {store_dir: %q, sync_interval: always}\n%s", addr, dir, settings)
	testenv.Require(t, os.WriteFile(config, text, 0o600))
	server := startServer(t, exec.Command(program, "-c", config))
	testenv.Require(t, server.Await(t.Context(), accepts(addr)))
	return "nats://" + addr, server.PID()
}

func (j *jetStreamPuts) start(t *scope) []int {
	url, pid := startNATS(t, "")
	j.url = url
	return []int{pid}
}

func (j *jetStreamPuts) client(t *scope) jetstream.JetStream {
	conn, err := nats.Connect(j.url)
	testenv.Require(t, err)
	t.Cleanup(conn.Close)
	client, err := jetstream.New(conn)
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
