package upgrade

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/kafka"
	"mqbridge/testenv/nats"
	"mqbridge/testenv/relay"
)

var releasedBinary = flag.String("released", "", "write testdata/new-*.zip with this binary")

// The kill races the archive's settlement, and a put may split a group. A fixture that
// either has spoilt fails its test: write it again.
func TestWriteFixtures(t *testing.T) {
	if *releasedBinary == "" {
		t.Skip("-released names no binary")
	}
	t.Run("local", func(t *testing.T) { writeFixture(t, "testdata/new-local.zip", false) })
	t.Run("replicated", func(t *testing.T) { writeFixture(t, "testdata/new-replicated.zip", true) })
}

func writeFixture(t *testing.T, path string, replicated bool) {
	var silent atomic.Bool
	dir, natsServer := t.TempDir(), nats.Start(t)
	natsRelay := relay.Start(t, testenv.FreeAddr(t), strings.TrimPrefix(natsServer.URL, "nats://"), loseAcks(&silent))
	to := destinations{hook: newWebhook(t), natsURL: "nats://" + natsRelay.Front}
	var broker *kafka.Broker
	var env []string
	if replicated {
		env = replicatedOver(natsServer.URL)
	} else {
		to.broker = testenv.FreeAddr(t)
		broker = kafka.Run(t, kafka.Options{Relays: []string{to.broker}, Properties: keepRecords})
		broker.CreateTopic(t, "orders", 1)
		relay.Start(t, to.broker, broker.Relayed[0], loseCommitReplies(&silent))
	}
	old := startReleased(t, dir, to.allSinks(), env)
	old.do(orders(t, 0), "put", "ORDERS", "--json")
	old.do(orders(t, 0), "put", "PAYMENTS", "--json")
	old.do("", "drain")
	old.do(orders(t, group), "put", "ORDERS", "--json")
	old.do(orders(t, group), "put", "PAYMENTS", "--json")
	testenv.Eventually(t, "the second group to be settled", func() error {
		if old.do("", "browse", "COPY")+old.do("", "browse", "TO.ARCHIVE") != "" {
			return errors.New("it is still queued")
		}
		return nil
	})

	silent.Store(true)
	to.hook.mu.Lock()
	to.hook.silent = true
	to.hook.mu.Unlock()
	old.do(orders(t, 2*group), "put", "ORDERS", "--json")
	js := nats.Connect(t, natsServer.URL)
	testenv.Eventually(t, "the third group to arrive", func() error {
		requests := to.hook.received()
		counts := []int{
			len(applied(t, requests, "/whole")), len(applied(t, requests, "/masked")), len(inStream(t, js, "WHOLE")), len(inStream(t, js, "MASKED")),
		}
		if broker != nil {
			counts = append(counts, len(inKafka(t, broker)))
		}
		for _, count := range counts {
			if count <= 2*group {
				return fmt.Errorf("the destinations hold %v", counts)
			}
		}
		return nil
	})
	old.killAsTheArchiveGrows(orders(t, 2*group))

	kept := t.TempDir()
	natsServer.Stop()
	folders := map[string]string{"archive": filepath.Join(dir, "archive"), "nats": natsServer.StoreDir()}
	if !replicated {
		testenv.Require(t, broker.Stop())
		folders["data"], folders["kafka"] = filepath.Join(dir, "data"), kafkaData(filepath.Dir(broker.LogPath()))
	}
	for name, folder := range folders {
		testenv.Require(t, os.CopyFS(filepath.Join(kept, name), os.DirFS(folder)))
	}
	requests, err := json.Marshal(to.hook.received())
	testenv.Require(t, err)
	testenv.Require(t, os.WriteFile(filepath.Join(kept, "webhook.json"), requests, 0o600))
	var zipped bytes.Buffer
	w := zip.NewWriter(&zipped)
	testenv.Require(t, errors.Join(w.AddFS(os.DirFS(kept)), w.Close(), os.WriteFile(path, zipped.Bytes(), 0o600)))
}

// loseAcks drops NATS's replies from the end of the first batch that is published while silent is set.
func loseAcks(silent *atomic.Bool) relay.Forwarder {
	return func(server io.Writer, client io.Reader, deafen func()) {
		buffer := make([]byte, 64<<10)
		for {
			n, err := client.Read(buffer)
			if silent.Load() && bytes.Contains(buffer[:n], []byte("Nats-Batch-Commit")) {
				deafen()
			}
			if _, failed := server.Write(buffer[:n]); err != nil || failed != nil {
				return
			}
		}
	}
}

// loseCommitReplies drops Kafka's reply to each commit that is made while silent is set.
func loseCommitReplies(silent *atomic.Bool) relay.Forwarder {
	return func(server io.Writer, client io.Reader, deafen func()) {
		for {
			var size uint32
			if binary.Read(client, binary.BigEndian, &size) != nil {
				return
			}
			frame := make([]byte, size)
			if _, err := io.ReadFull(client, frame); err != nil {
				return
			}
			if silent.Load() && kmsg.Key(binary.BigEndian.Uint16(frame)) == kmsg.EndTxn {
				deafen()
			}
			if _, err := server.Write(append(binary.BigEndian.AppendUint32(nil, size), frame...)); err != nil {
				return
			}
		}
	}
}

// releasedServer is the released binary, serving.
type releasedServer struct {
	t       *testing.T
	dir     string
	env     []string
	process *testenv.Process
}

func startReleased(t *testing.T, dir, config string, env []string) *releasedServer {
	s := &releasedServer{t: t, dir: dir, env: append(append(bridge.CleanEnv(t), env...),
		"BRIDGE_MQ_ADDR="+testenv.FreeAddr(t), "BRIDGE_HTTP_ADDR="+testenv.FreeAddr(t), "BRIDGE_METRICS_ADDR="+testenv.FreeAddr(t),
		"BRIDGE_CONFIG=bridge.yaml", "BRIDGE_MQSC=startup.mqsc", "BRIDGE_INSTANCE=released", "BRIDGE_DATA_DIR=data")}
	testenv.Require(t, os.WriteFile(filepath.Join(dir, "bridge.yaml"), []byte(config), 0o600))
	testenv.Require(t, os.WriteFile(filepath.Join(dir, "startup.mqsc"), []byte(script), 0o600))
	var err error
	s.process, err = testenv.StartProcess(s.command("serve"), filepath.Join(dir, "serve.log"))
	testenv.Require(t, err)
	t.Cleanup(func() {
		s.process.Kill()
		if t.Failed() {
			t.Log(testenv.Tail(filepath.Join(dir, "serve.log"), 30))
		}
	})
	testenv.Require(t, s.process.Await(t.Context(), func(context.Context) error { return s.command("browse", "COPY").Run() }))
	return s
}

func (s *releasedServer) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), *releasedBinary, args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

func (s *releasedServer) do(stdin string, args ...string) string {
	s.t.Helper()
	var stderr strings.Builder
	cmd := s.command(args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s: %v: %s", cmd, err, &stderr)
	}
	return string(out)
}

// killAsTheArchiveGrows puts records, and kills the server while it syncs them to the archive.
func (s *releasedServer) killAsTheArchiveGrows(records string) {
	open, err := filepath.Glob(filepath.Join(s.dir, "archive", "*", "*", "*.open"))
	if err != nil || len(open) != 1 {
		s.t.Fatalf("the open files are %q: %v", open, err)
	}
	size := func() int64 {
		info, err := os.Stat(open[0])
		testenv.Require(s.t, err)
		return info.Size()
	}
	before, put := size(), s.command("put", "PAYMENTS", "--json")
	put.Stdin = strings.NewReader(records)
	testenv.Require(s.t, put.Start())
	ctx, cancel := context.WithTimeout(s.t.Context(), testenv.Patience)
	defer cancel()
	for size() == before {
		testenv.Require(s.t, ctx.Err())
	}
	s.process.Kill()
	_ = put.Wait() // The kill may have come before its reply.
}
