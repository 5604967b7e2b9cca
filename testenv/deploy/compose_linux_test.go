package deploy

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mqbridge/testenv"
)

type service struct {
	Environment map[string]string
	Command     []string
	Healthcheck struct{ Test []string }
	Volumes     []struct{ Type, Source, Target string }
	Ports       []struct {
		HostIP string `json:"host_ip"`
	}
}

// composeServices returns the services as Compose resolves them.
func composeServices(t *testing.T, file string) map[string]service {
	t.Helper()
	testenv.RequireTools(t, "docker-compose")
	readFile(t, file) // for the test cache, which sees no child's reads
	cmd := exec.Command("docker-compose", "--file", filepath.Join(repository, file), "config", "--format", "json")
	cmd.Env = []string{"HOME=" + t.TempDir(), "BRIDGE_ADMIN_PASSWORD=" + password, "NATS_PASSWORD=" + natsPassword}
	var project struct{ Services map[string]service }
	// A warning would come first, and so fails the test too.
	out := output(t, cmd)
	if err := json.Unmarshal([]byte(out), &project); err != nil || len(project.Services) == 0 {
		t.Fatalf("%v\n%s", err, out)
	}
	return project.Services
}

func TestComposeMountsWhatExistsAndPublishesOnLoopback(t *testing.T) {
	t.Parallel()
	services := composeServices(t, "docker-compose.yml")
	maps.Copy(services, composeServices(t, replicatedCompose))
	for name, service := range services {
		for _, volume := range service.Volumes {
			if _, err := os.Stat(volume.Source); volume.Type == "bind" && err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
		for _, port := range service.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s publishes a port on %q", name, port.HostIP)
			}
		}
	}
}

func TestComposeTrafficReachesTheArchiveWithoutKafka(t *testing.T) {
	t.Parallel()
	services := composeServices(t, "docker-compose.yml")
	c := newContainer(t)
	isolateNetwork(t)
	testenv.RequireTools(t, "curl")
	for name, value := range services["bridge"].Environment {
		c.extraEnv = append(c.extraEnv, name+"="+value)
	}
	c.bridge("", "check")
	c.start()

	traffic := exec.Command("sh", services["traffic"].Volumes[0].Source)
	traffic.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"BRIDGE_URL=http://127.0.0.2:9080",
		"BRIDGE_PASSWORD=" + services["traffic"].Environment["BRIDGE_PASSWORD"],
	}
	traffic.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	testenv.Require(t, traffic.Start())
	defer func() { _ = syscall.Kill(-traffic.Process.Pid, syscall.SIGKILL); _ = traffic.Wait() }()

	// This total is the sixth order's, which follows the first five's removal.
	c.awaitArchived(`:223}`)
	if left := c.bridge("", "browse", "DEV.QUEUE.1"); strings.Contains(left, `"orderId":5,`) {
		t.Errorf("not consumed:\n%s", left)
	}
}
