package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
)

// Tmpfs returns the path of a new volume of a size such as "1g". It is mounted in a
// namespace that a sleeping process holds, so nothing stays mounted however the test ends.
func Tmpfs(t testing.TB, size string) string {
	t.Helper()
	RequireTools(t, "unshare", "mount")
	mountPoint, logPath := t.TempDir(), filepath.Join(t.TempDir(), "mount.log")
	const script = `mount -t tmpfs -o size="$1" test "$2" && touch "$2/mounted" && exec sleep infinity`
	holder, err := StartProcess(exec.Command("unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script, "sh", size, mountPoint), logPath)
	Require(t, err)
	t.Cleanup(holder.Kill)
	path := filepath.Join("/proc", strconv.Itoa(holder.PID()), "root", mountPoint)
	err = holder.Await(t.Context(), func(context.Context) error {
		_, err := os.Stat(filepath.Join(path, "mounted"))
		return err
	})
	if err != nil {
		Require(t, fmt.Errorf("a private tmpfs is %w: %s", ErrUnavailable, Tail(logPath, 5)))
	}
	return path
}
