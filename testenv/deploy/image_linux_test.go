package deploy

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mqbridge/testenv"
)

// The chroot has no C library, so only a static binary runs there.
func TestImageArchivesAPutAsItsOwnUserAndStopsOnSIGTERM(t *testing.T) {
	t.Parallel()
	c := newContainer(t)
	isolateNetwork(t)
	if c.command(c.healthcheck...).Run() == nil {
		t.Fatal("healthy with no server")
	}
	stop := c.start()
	fetch(t, "/readyz")
	wantText(t, fetch(t, "/metrics"), "DEV.QUEUE.1")
	c.bridge("order-1\n", "put", "DEV.QUEUE.1")
	c.awaitArchived("order-1")
	c.bridge("", "check") // beside a running server, as the systemd unit's reload does
	stop()

	c.bridge("", "archive", "verify", "/data/archive")
	archive, err := os.Stat(filepath.Join(c.root, "data/archive"))
	testenv.Require(t, err)
	if owner := archive.Sys().(*syscall.Stat_t).Uid; owner == 0 || owner != c.uid {
		t.Errorf("uid %d wrote the archive, want the image's user, %d, which must not be root", owner, c.uid)
	}
	stop = c.start()
	wantText(t, c.bridge("", "get", "DEV.QUEUE.1", "--all"), "order-1")
	stop()
}

func TestImageHasTheVersionOfItsBuildArgument(t *testing.T) {
	t.Parallel()
	wantText(t, newContainer(t).bridge("", "--version"), version)
}

func TestImageFollowsIBMsConventions(t *testing.T) {
	t.Parallel()
	c := newContainer(t, "MQ_QMGR_NAME=QMX")
	isolateNetwork(t)
	c.mountFile("/etc/mqm/20-queues.mqsc", "DEFINE QLOCAL(PAYMENTS)\n")
	c.mountFile("/run/secrets/mqAdminPassword", password+"\n")
	c.mountFile("/run/secrets/mqAppPassword", password+"-app\n")
	stop := c.start()
	wantText(t, c.bridge("DISPLAY QLOCAL(PAYMENTS)\n", "mqsc", "QMX"), "QUEUE(PAYMENTS)")

	for secret, want := range map[string]bool{password + "-app": true, "mistyped": false} {
		browse := c.command("bridge", "browse", "PAYMENTS")
		browse.Env = append(browse.Env, "BRIDGE_USER=app", "BRIDGE_PASSWORD="+secret)
		if out, err := browse.CombinedOutput(); (err == nil) != want {
			t.Errorf("app with the password %q: %v, %s", secret, err, out)
		}
	}
	if log := stop(); strings.Contains(log, password) {
		t.Errorf("the log holds a password:\n%s", log)
	}
}
