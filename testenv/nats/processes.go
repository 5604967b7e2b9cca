package nats

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"mqbridge/testenv"
)

// attemptTimeout bounds one question to a server, which never answers while it is frozen.
const attemptTimeout = 3 * time.Second

// Options says how StartProcesses departs from a cluster of three.
type Options struct {
	// Size is the number of servers: 3 if zero. One server forms no cluster.
	Size int
	// NoAdvertise keeps servers from telling clients of each other, so that a
	// client that was given relays cannot find a way around them.
	NoAdvertise bool
	// LazySync leaves sync_interval at the server's default instead of "always".
	LazySync bool
	// Settings are further lines of each server's configuration file.
	Settings string
}

// Processes is nats-server processes, of the version in go.mod, with JetStream.
type Processes struct {
	// URL lists every server's address, with commas between them.
	URL string
	// Servers are named n1, n2 and so on.
	Servers []*Process
}

// Build returns the path of a nats-server program, of the version in go.mod.
func Build(t testing.TB) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "nats-server")
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", program, "github.com/nats-io/nats-server/v2")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build nats-server: %v\n%s", err, out)
	}
	return program
}

// StartProcesses builds and runs the servers, and returns once they can place a
// stream on all of them. Under -short it skips the test.
func StartProcesses(t testing.TB, options Options) *Processes {
	t.Helper()
	if testing.Testing() && testing.Short() {
		t.Skip("-short starts no nats-server process")
	}
	dir, program := t.TempDir(), Build(t)
	routes := make([]string, cmp.Or(options.Size, 3))
	for i := range routes {
		routes[i] = testenv.FreeAddr(t)
	}
	c, logs := &Processes{}, t.ArtifactDir()
	var urls []string
	for i := range routes {
		name, addr, monitor := fmt.Sprint("n", i+1), testenv.FreeAddr(t), testenv.FreeAddr(t)
		p := &Process{
			Name: name, Addr: addr, URL: "nats://" + addr, MonitorURL: "http://" + monitor, StoreDir: filepath.Join(dir, name),
			program: program, configPath: filepath.Join(dir, name+".conf"),
			logPath: filepath.Join(logs, "nats-"+strings.ReplaceAll(addr, ":", "-")+".log"),
		}
		testenv.Require(t, os.WriteFile(p.configPath, options.config(p, monitor, routes[i], routes), 0o600))
		t.Cleanup(func() {
			if err := p.Kill(); err != nil {
				t.Error(err)
			}
			if t.Failed() {
				t.Logf("the end of the log of the NATS server %s:\n%s", name, testenv.Tail(p.logPath, 30))
			}
		})
		testenv.Require(t, p.Restart(t.Context()))
		c.Servers, urls = append(c.Servers, p), append(urls, p.URL)
	}
	c.URL = strings.Join(urls, ",")
	testenv.Eventually(t, "the NATS servers to be healthy", func() error { return c.Healthy(t.Context()) })
	return c
}

func (o Options) config(p *Process, monitor, route string, routes []string) []byte {
	sync := ", sync_interval: always"
	if o.LazySync {
		sync = ""
	}
	text := fmt.Appendf(nil, "server_name: %s\nlisten: %q\nhttp: %q\njetstream {store_dir: %q%s}\n", p.Name, p.Addr, monitor, p.StoreDir, sync)
	if len(routes) > 1 {
		text = fmt.Appendf(text, "cluster {name: test, listen: %q, no_advertise: %t, routes: [\"nats://%s\"]}\n",
			route, o.NoAdvertise, strings.Join(routes, `", "nats://`))
	}
	return append(text, o.Settings...)
}

// Healthy fails unless every server is running, is up to date with all its
// streams, and is known to the cluster's leader.
func (c *Processes) Healthy(ctx context.Context) error {
	formed := len(c.Servers) == 1
	for _, p := range c.Servers {
		var info server.JSInfo
		if err := p.monitor(ctx, "/healthz", new(struct{})); err != nil {
			return err
		}
		if err := p.monitor(ctx, "/jsz", &info); err != nil {
			return err
		}
		if info.Meta != nil && info.Meta.Leader == p.Name {
			formed = countCurrent(info.Meta.Replicas) == len(c.Servers)-1
		}
	}
	if !formed {
		return fmt.Errorf("no NATS server leads all %d", len(c.Servers))
	}
	return nil
}

func countCurrent(peers []*server.PeerInfo) (n int) {
	for _, peer := range peers {
		if peer.Current && !peer.Offline {
			n++
		}
	}
	return n
}

// Leader returns the server that says it leads a stream, and fails during an
// election. A frozen server delays the answer by a few seconds.
func (c *Processes) Leader(ctx context.Context, stream string) (*Process, error) {
	for _, p := range c.Servers {
		var info server.JSInfo
		if p.monitor(ctx, "/jsz?streams=true", &info) != nil {
			continue
		}
		for _, account := range info.AccountDetails {
			for _, s := range account.Streams {
				if s.Name == stream && (len(c.Servers) == 1 || s.Cluster != nil && s.Cluster.Leader == p.Name) {
					return p, nil
				}
			}
		}
	}
	return nil, fmt.Errorf("no NATS server leads the stream %s", stream)
}
