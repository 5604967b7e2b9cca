//go:build linux && amd64

package campaign

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/testenv"
	"mqbridge/testenv/campaign/shiftclock"
	"mqbridge/testenv/relay"
)

// One attempt is short, as a bridge may be paused or cut off while it is being asked.
const statusTime, putTime = 3 * time.Second, 10 * time.Second

// node is one bridge, with a disk and a clock of its own.
type node struct {
	*daemon
	// mqAddr and httpAddr are the bridge's own. api passes no relay.
	mqAddr, httpAddr string
	healthURL        string
	// journalLinks lead to each server of the cluster that holds the journal.
	journalLinks []*relay.Relay
	api          *apiclient.Client
	disk         *disk
	clock        *os.File
}

func (r *rig) startNode(t *testing.T, name, config string) *node {
	n := &node{mqAddr: testenv.FreeAddr(t), httpAddr: testenv.FreeAddr(t), disk: mountDisk(t)}
	dir, metricsAddr := t.TempDir(), testenv.FreeAddr(t)
	file := func(name, text string) string {
		path := filepath.Join(dir, name)
		testenv.Require(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	clockPath := file("clock", string(make([]byte, 8)))
	env := []string{
		"PATH=" + os.Getenv("PATH"), "DISK=" + n.disk.dir, shiftclock.Variable + "=" + clockPath,
		"BRIDGE_MQ_ADDR=" + n.mqAddr, "BRIDGE_HTTP_ADDR=" + n.httpAddr, "BRIDGE_METRICS_ADDR=" + metricsAddr,
		"BRIDGE_DATA_DIR=" + filepath.Join(n.disk.dir, "data"),
		"BRIDGE_MQSC=" + file("startup.mqsc", script), "BRIDGE_CONFIG=" + file("bridge.yaml", config),
	}
	n.healthURL = "http://" + metricsAddr + "/healthz"
	if r.replicated {
		var urls []string
		for _, server := range r.cluster.Servers {
			link := relay.To(t, server.Addr)
			n.journalLinks, urls = append(n.journalLinks, link), append(urls, "nats://"+link.Front)
		}
		env = append(env, "BRIDGE_QMGR="+qmgr, "BRIDGE_NATS_URL="+strings.Join(urls, ","), "BRIDGE_INSTANCE="+strings.ReplaceAll(name, " ", ""))
	}
	var err error
	n.clock, err = os.OpenFile(clockPath, os.O_WRONLY, 0)
	testenv.Require(t, err)
	t.Cleanup(func() { n.clock.Close() })
	n.api, err = apiclient.New(apiclient.Options{URL: "http://" + n.httpAddr})
	testenv.Require(t, err)
	n.daemon = startDaemon(t, name, "http://"+metricsAddr+"/startupz", func() *exec.Cmd {
		cmd := n.disk.command(r.program, "serve")
		cmd.Env = env
		return cmd
	})
	return n
}

// shiftClock sets the bridge's wall clock against the machine's, and waits until its Date header agrees.
func (n *node) shiftClock(ctx context.Context, shift time.Duration) error {
	if _, err := n.clock.WriteAt(binary.LittleEndian.AppendUint64(nil, uint64(shift/time.Second)), 0); err != nil {
		return err
	}
	return persist(ctx, func() error {
		header, err := probe(ctx, n.healthURL)
		if err != nil {
			return err
		}
		date, err := http.ParseTime(header.Get("Date"))
		if err == nil && (time.Until(date)-shift).Abs() > 5*time.Second {
			return fmt.Errorf("%s has the time %v, which is not shifted by %v", n.name, date, shift)
		}
		return err
	})
}

func (n *node) dataDir() string { return filepath.Join(n.disk.outside, "data") }

// wipe kills the bridge, and leaves it an empty disk.
func (n *node) wipe() error { return errors.Join(n.Kill(), os.RemoveAll(n.dataDir())) }

func (n *node) status(ctx context.Context) (*apiclient.Status, error) {
	if n.frozen.Load() || n.process.Load() == nil {
		return nil, fmt.Errorf("%s is down", n.name)
	}
	if err := n.alive(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, statusTime)
	defer cancel()
	return n.api.Status(ctx)
}

func (n *node) mqsc(ctx context.Context, command string) error {
	result, err := n.api.MQSC(ctx, command)
	if err == nil && result.Completion != 0 {
		return fmt.Errorf("%s: %q", command, result.Text)
	}
	return err
}

// drained fails while a sink has work left.
func drained(status *apiclient.Status) (backlog int, err error) {
	var left []error
	for _, sink := range status.Sinks {
		backlog += sink.Backlog
		if sink.Backlog > 0 || sink.State != "running" {
			left = append(left, fmt.Errorf("sink %s is %s with %d to go. %s", sink.Name, sink.State, sink.Backlog, sink.Problem))
		}
	}
	return backlog, errors.Join(left...)
}
