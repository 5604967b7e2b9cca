package deploy

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mqbridge/testenv"
	"mqbridge/testenv/nats"
)

const (
	replicatedCompose = "deploy/replicated/compose.yml"
	// Unquoted, NATS would read this as a number.
	natsPassword = "12k"
)

// onLoopback stands in for Compose's network, with an address for each service.
var onLoopback = strings.NewReplacer("nats-1", "127.0.1.1", "nats-2", "127.0.1.2", "nats-3", "127.0.1.3")

// startComposeNATS runs the three services, each with a folder for its volume.
func startComposeNATS(t *testing.T, services map[string]service) {
	t.Helper()
	program := nats.Build(t)
	for _, name := range []string{"nats-1", "nats-2", "nats-3"} {
		s, dir := services[name], t.TempDir()
		file, volume := s.Volumes[0], s.Volumes[1]
		text, err := os.ReadFile(file.Source)
		testenv.Require(t, err)
		conf := filepath.Join(dir, "nats.conf")
		testenv.Require(t, os.WriteFile(conf, []byte(strings.ReplaceAll(onLoopback.Replace(string(text)), volume.Target, dir)), 0o600))

		cmd := exec.Command(program)
		for _, arg := range s.Command {
			cmd.Args = append(cmd.Args, strings.ReplaceAll(arg, file.Target, conf))
		}
		for variable, value := range s.Environment {
			cmd.Env = append(cmd.Env, variable+"="+onLoopback.Replace(value))
		}
		var log strings.Builder
		cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = &log, &log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		testenv.Require(t, cmd.Start())
		t.Cleanup(func() {
			_, _ = cmd.Process.Kill(), cmd.Wait()
			if strings.Contains(log.String(), "Violation") {
				t.Errorf("%s denied the bridge something:\n%s", name, &log)
			} else if t.Failed() {
				t.Logf("%s:\n%s", name, &log)
			}
		})
	}
}

// composeBridge lays a service out in a root that it shares with the other bridge, as
// they share the archive's volume. So it gets a data folder and an address of its own.
func composeBridge(t *testing.T, shared *container, s service, host string) *container {
	t.Helper()
	img := *shared.image
	img.healthcheck = s.Healthcheck.Test[1:]
	c := &container{image: &img, t: t, root: shared.root}
	for name, value := range s.Environment {
		c.extraEnv = append(c.extraEnv, name+"="+strings.Replace(onLoopback.Replace(value), "0.0.0.0", host, 1))
	}
	c.extraEnv = append(c.extraEnv, "BRIDGE_METRICS_ADDR="+host+":9157", "BRIDGE_DATA_DIR=/data/"+host)
	for _, volume := range s.Volumes {
		if volume.Type == "bind" {
			text, err := os.ReadFile(volume.Source)
			testenv.Require(t, err)
			c.mountFile(volume.Target, string(text))
		} else {
			c.mountVolume(volume.Target)
		}
	}
	c.bridge("", "check")
	return c
}

func reports(t *testing.T, host, line string) error {
	t.Helper()
	if scrape := output(t, exec.Command("curl", "-sSf", "--noproxy", "*", "http://"+host+":9157/metrics")); !strings.Contains(scrape, "\n"+line+"\n") {
		return fmt.Errorf("%s reports\n%s", host, scrape)
	}
	return nil
}

func awaitMetric(t *testing.T, host, line string) {
	t.Helper()
	testenv.Eventually(t, host+" to report "+line, func() error { return reports(t, host, line) })
}

// wantSyncToBeVisible asks as a bridge does, with its login, but with more patience.
func wantSyncToBeVisible(t *testing.T, bridge service) {
	t.Helper()
	conn := nats.Connect(t, onLoopback.Replace(bridge.Environment["BRIDGE_NATS_URL"])).Conn()
	reply, err := conn.Request("$SYS.REQ.SERVER.PING.VARZ", nil, testenv.Patience)
	testenv.Require(t, err)
	wantText(t, string(reply.Data), `"sync_always":true`)
}

func TestReplicatedComposeHandsOverWithItsQueuesAndArchive(t *testing.T) {
	t.Parallel()
	services, root := composeServices(t, replicatedCompose), newContainer(t)
	testenv.RequireTools(t, "curl")
	isolateNetwork(t)
	startComposeNATS(t, services)
	const hostA, hostB = "127.0.2.1", "127.0.2.2"
	a, b := composeBridge(t, root, services["bridge-a"], hostA), composeBridge(t, root, services["bridge-b"], hostB)

	stopA := a.start() // healthy, though it waits for the stream
	a.bridge("", "cluster", "init")
	awaitMetric(t, hostA, "mqbridge_ready 1")
	a.bridge("order-1\n", "put", "DEV.QUEUE.1")
	stopB := b.start() // healthy, though a standby
	wantSyncToBeVisible(t, services["bridge-a"])
	follows := func(standby, leader string) error {
		return errors.Join(reports(t, leader, `mqbridge_replication_standbys{qmgr="QM1"} 1`), reports(t, standby, `mqbridge_replication_leader{qmgr="QM1"} 0`))
	}
	testenv.Eventually(t, "one to follow the other", func() error {
		if follows(hostA, hostB) == nil { // A stall of the machine has brought the failover forward.
			return nil
		}
		return follows(hostB, hostA)
	})

	log := stopA()
	awaitMetric(t, hostB, "mqbridge_ready 1")
	b.bridge("order-2\n", "put", "DEV.QUEUE.1")
	b.bridge("", "drain")
	archived := b.bridge("", "archive", "cat", "/archive")
	if strings.Count(archived, "order-1") != 1 || strings.Count(archived, "order-2") != 1 {
		t.Errorf("want each order once in:\n%s", archived)
	}
	wantText(t, b.bridge("", "get", "DEV.QUEUE.1", "--all"), "order-1\norder-2\n")
	if log += stopB(); strings.Contains(log, ":"+natsPassword+"@") {
		t.Errorf("a log holds NATS's password:\n%s", log)
	}
}

func TestAReplicatedPodIsLiveButNotReadyWithoutNATS(t *testing.T) {
	t.Parallel()
	isolateNetwork(t)
	c, spec := podContainer(t, "replicated.yaml", secrets(t, "qm1"))
	c.extraEnv = append(c.extraEnv, "BRIDGE_INSTANCE=qm1-0")
	img := *c.image
	c.image, img.healthcheck = &img, []string{"bridge", "health", "--live"}
	stop := c.start()
	fetch(t, spec.Liveness.Get.Path)
	awaitMetric(t, "127.0.0.2", `mqbridge_replication_connected{qmgr="QM1"} 0`)
	wantText(t, output(t, exec.Command("curl", "-si", "--noproxy", "*", "http://127.0.0.2:9157"+spec.Readiness.Get.Path)), "HTTP/1.1 503")
	stop()
}
