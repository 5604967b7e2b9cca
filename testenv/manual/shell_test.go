package manual

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"mqbridge/testenv"
)

// shell is one reader's terminal: a bash whose variables, folder and jobs last from one script to the next.
type shell struct {
	t        *testing.T
	scratch  string
	scripts  int
	input    io.Writer
	statuses *os.File
}

func startShell(t *testing.T, dir string, env []string) *shell {
	t.Helper()
	statuses, statusWriter, err := os.Pipe()
	testenv.Require(t, err)
	defer statusWriter.Close()
	s := &shell{t: t, scratch: t.TempDir(), statuses: statuses}

	bash := exec.Command("bash", "-e", "-o", "pipefail")
	bash.Dir, bash.Env, bash.Stdout = dir, env, statusWriter
	bash.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	s.input, err = bash.StdinPipe()
	testenv.Require(t, err)
	testenv.Require(t, bash.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-bash.Process.Pid, syscall.SIGKILL) // the group holds the page's servers too
		_ = bash.Wait()
		_ = statuses.Close()
	})
	// Should the test's process die, bash reads the end of its input and takes its servers with it.
	_, err = fmt.Fprintln(s.input, `trap 'kill $(jobs -p) 2>/dev/null' EXIT`)
	testenv.Require(t, err)
	return s
}

// run runs a script in the shell itself. A failure ends the shell.
func (s *shell) run(script string) (output string, err error) {
	return s.send(script, `. %q </dev/null >%q 2>&1; echo $?`)
}

// try runs a script in a subshell, so that it may fail and be run again.
func (s *shell) try(script string) (output string, err error) {
	return s.send(script, `set +e; (set -e; . %q) </dev/null >%q 2>&1; echo $?; set -e`)
}

func (s *shell) send(script, format string) (string, error) {
	s.t.Helper()
	s.scripts++
	path := filepath.Join(s.scratch, fmt.Sprint(s.scripts))
	testenv.Require(s.t, os.WriteFile(path, []byte(script), 0o600))
	_, err := fmt.Fprintf(s.input, format+"\n", path, path+".out")
	testenv.Require(s.t, err)

	testenv.Require(s.t, s.statuses.SetReadDeadline(time.Now().Add(testenv.Patience)))
	status, err := bufio.NewReader(s.statuses).ReadString('\n')
	if err != nil {
		err = fmt.Errorf("a command failed or hung: %w", err)
	} else if status != "0\n" {
		err = fmt.Errorf("exit status %s", strings.TrimSpace(status))
	}
	output, readErr := os.ReadFile(path + ".out")
	testenv.Require(s.t, readErr)
	return string(output), err
}

// lastOutput is the file that the latest script, and any job that it started, writes to.
func (s *shell) lastOutput() string {
	return filepath.Join(s.scratch, fmt.Sprint(s.scripts, ".out"))
}
