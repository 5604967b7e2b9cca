package deploy

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"mqbridge/testenv"
)

const password = "a-test-password"

// isolateNetwork gives the calling goroutine, and the programs that it starts, a
// network with nothing but loopback. The thread stays locked, so that it ends
// with the test.
func isolateNetwork(t *testing.T) {
	t.Helper()
	testenv.RequireTools(t, "ip")
	runtime.LockOSThread()
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		testenv.Require(t, fmt.Errorf("a network namespace: %w: %w", err, testenv.ErrUnavailable))
	}
	output(t, exec.Command("ip", "link", "set", "lo", "up"))
}

// container is a copy of the image's files, in which commands run as its user.
// Call isolateNetwork before starting a server in it.
type container struct {
	*image
	t        *testing.T
	root     string
	extraEnv []string
}

func newContainer(t *testing.T, env ...string) *container {
	t.Helper()
	c := &container{image: buildImage(t), t: t, root: t.TempDir(), extraEnv: env}
	output(t, exec.Command("cp", "-a", buildOutput+"/.", c.root))
	testenv.Require(t, os.Chmod(c.root, 0o755))
	return c
}

// mountFile adds a file that the container's user can read and not write.
func (c *container) mountFile(path, content string) {
	c.t.Helper()
	path = filepath.Join(c.root, path)
	testenv.Require(c.t, os.MkdirAll(filepath.Dir(path), 0o755))
	testenv.Require(c.t, os.WriteFile(path, []byte(content), 0o644))
}

// mountVolume adds a folder that the container's user owns.
func (c *container) mountVolume(path string) {
	c.t.Helper()
	dir := filepath.Join(c.root, path)
	testenv.Require(c.t, errors.Join(os.MkdirAll(dir, 0o755), os.Chown(dir, int(c.uid), int(c.gid))))
}

// command finds the program on the image's PATH, as an engine does.
func (c *container) command(args ...string) *exec.Cmd {
	var dir string
	for _, variable := range c.env {
		if value, ok := strings.CutPrefix(variable, "PATH="); ok {
			dir = value
		}
	}
	return &exec.Cmd{
		Path: filepath.Join(dir, args[0]), Args: args, Dir: "/", Env: slices.Concat(c.env, c.extraEnv),
		SysProcAttr: &syscall.SysProcAttr{
			Chroot:     c.root,
			Credential: &syscall.Credential{Uid: c.uid, Gid: c.gid},
			Pdeathsig:  syscall.SIGKILL,
		},
	}
}

// bridge runs the entrypoint with these arguments, which must succeed.
func (c *container) bridge(stdin string, args ...string) string {
	c.t.Helper()
	cmd := c.command(slices.Concat(c.entrypoint, args)...)
	cmd.Stdin = strings.NewReader(stdin)
	return output(c.t, cmd)
}

// start runs the image's command until its health check passes. The function
// that it returns sends SIGTERM, demands a clean exit, and gives the log.
func (c *container) start() (stop func() string) {
	t := c.t
	t.Helper()
	var log strings.Builder
	cmd := c.command(slices.Concat(c.entrypoint, c.cmd)...)
	cmd.Stdout, cmd.Stderr = &log, &log
	testenv.Require(t, cmd.Start())
	var exit error
	exited := make(chan struct{})
	go func() { exit = cmd.Wait(); close(exited) }()
	t.Cleanup(func() { _ = cmd.Process.Kill(); <-exited })

	testenv.Eventually(t, "the health check", func() error {
		select {
		case <-exited:
			t.Fatalf("the server exited: %v\n%s", exit, &log)
		default:
		}
		return c.command(c.healthcheck...).Run()
	})
	return func() string {
		t.Helper()
		testenv.Require(t, cmd.Process.Signal(syscall.SIGTERM))
		select {
		case <-exited:
		case <-time.After(testenv.Patience):
			t.Fatal("the server outlived SIGTERM")
		}
		if exit != nil {
			t.Fatalf("after SIGTERM: %v\n%s", exit, &log)
		}
		return log.String()
	}
}

// awaitArchived waits until the default sink has archived a record with that text.
func (c *container) awaitArchived(text string) {
	c.t.Helper()
	testenv.Eventually(c.t, text+" in the archive", func() error {
		out, _ := c.command("bridge", "archive", "cat", "/data/archive").CombinedOutput()
		if !strings.Contains(string(out), text) {
			return errors.New(string(out))
		}
		return nil
	})
}

// fetch gets a path from the metrics port. A listener on 127.0.0.1 alone would
// not answer at this address.
func fetch(t *testing.T, path string) string {
	t.Helper()
	testenv.RequireTools(t, "curl")
	return output(t, exec.Command("curl", "-sSf", "--noproxy", "*", "http://127.0.0.2:9157"+path))
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, out)
	}
	return string(out)
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("want %q in:\n%s", want, got)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(repository, path))
	testenv.Require(t, err)
	return string(text)
}
