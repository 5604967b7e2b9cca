//go:build linux && amd64

package campaign

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"mqbridge/testenv"
)

// roomyDisk is a tmpfs's size between faults. Only what is written takes memory.
const roomyDisk = "50%"

// disk is a tmpfs in a mount namespace of its own, which a sleeping process
// holds. It leaves nothing mounted, however the test ends.
type disk struct {
	// dir is the mount point, and outside the way to it from the test's namespace.
	dir, outside string
	holder       string
}

func mountDisk(t *testing.T) *disk {
	testenv.RequireTools(t, "unshare", "nsenter", "mount")
	d := &disk{dir: t.TempDir()}
	logPath := filepath.Join(t.TempDir(), "mount.log")
	const script = `mount -t tmpfs -o size="$1" campaign "$2" && touch "$2/mounted" && exec sleep infinity`
	cmd := exec.Command("unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script, "sh", roomyDisk, d.dir)
	holder, err := testenv.StartProcess(cmd, logPath)
	testenv.Require(t, err)
	t.Cleanup(holder.Kill)
	d.holder = strconv.Itoa(holder.PID())
	d.outside = filepath.Join("/proc", d.holder, "root", d.dir)
	err = holder.Await(t.Context(), func(context.Context) error {
		_, err := os.Stat(filepath.Join(d.outside, "mounted"))
		return err
	})
	if err != nil {
		testenv.Require(t, fmt.Errorf("a private tmpfs is %w: %s", testenv.ErrUnavailable, testenv.Tail(logPath, 5)))
	}
	return d
}

// command runs a program that sees the disk. It keeps the process id that it starts with.
func (d *disk) command(args ...string) *exec.Cmd {
	return exec.Command("nsenter", append([]string{"--target", d.holder, "--user", "--mount", "--preserve-credentials"}, args...)...)
}

func (d *disk) resize(size string) error {
	if out, err := d.command("mount", "--options-mode", "ignore", "-o", "remount,size="+size, d.dir).CombinedOutput(); err != nil {
		return fmt.Errorf("resize the disk to %s: %w: %s", size, err, out)
	}
	return nil
}

// fill shrinks the disk to what is in use and some slack, which is quicker than
// writing gigabytes. It fails if more than the slack is written meanwhile.
func (d *disk) fill(slack uint64) error {
	var usage syscall.Statfs_t
	if err := syscall.Statfs(d.outside, &usage); err != nil {
		return err
	}
	return d.resize(strconv.FormatUint((usage.Blocks-usage.Bfree)*uint64(usage.Bsize)+slack, 10))
}
