package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// verdict records how a helper ended a test.
type verdict struct {
	testing.TB
	text string
}

func (v *verdict) Fatal(args ...any)                 { v.text = "failed: " + fmt.Sprint(args...) }
func (v *verdict) Fatalf(format string, args ...any) { v.Fatal(fmt.Sprintf(format, args...)) }
func (v *verdict) Skip(args ...any)                  { v.text = "skipped: " + fmt.Sprint(args...) }

func TestWhatIsMissingSkipsUnlessRequired(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, noMaven := ClassPath(t.Context(), "example:never-resolved:1")
	for _, c := range []struct {
		require string
		err     error
		want    string
	}{
		{"", FindJava(t.Context()), "skipped: java is not available"},
		{"", noMaven, "skipped: example:never-resolved:1 is not available: mvn is not available"},
		{"1", FindJava(t.Context()), "failed: java is not available"},
		{"", errors.New("broken"), "failed: broken"},
	} {
		t.Setenv("TESTENV_REQUIRE", c.require)
		v := &verdict{TB: t}
		if Require(v, c.err); !strings.HasPrefix(v.text, c.want) {
			t.Errorf("with TESTENV_REQUIRE=%q got %q, want %q", c.require, v.text, c.want)
		}
	}
}

// inChild runs the calling test again in a new process, with a variable set, and returns its output.
func inChild(t *testing.T, variable string) string {
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), variable)
	out, err := cmd.Output()
	Require(t, err)
	return string(out)
}

func TestTwoProcessesNeverGetTheSamePort(t *testing.T) {
	addr := FreeAddr(t)
	if os.Getenv("PRINT_ADDR") != "" {
		fmt.Println(addr)
	} else if other := inChild(t, "PRINT_ADDR=1"); !strings.HasPrefix(other, "127.0.0.1:") || strings.HasPrefix(other, addr) {
		t.Errorf("this process got %s, and the other %s", addr, other)
	}
}

func TestProcessDiesWithItsParent(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux ties a child's life to its parent's")
	}
	if log := os.Getenv("ORPHAN_LOG"); log != "" {
		orphan, err := StartProcess(exec.Command("sleep", "300"), log)
		Require(t, err)
		fmt.Println(orphan.PID())
		return
	}
	var pid int
	_, err := fmt.Sscan(inChild(t, "ORPHAN_LOG="+filepath.Join(t.TempDir(), "log")), &pid)
	Require(t, err)
	Eventually(t, "the orphan to die", func() error {
		// The file is gone with the process, and empty for a zombie.
		if command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)); len(command) > 0 {
			return fmt.Errorf("process %d still runs", pid)
		}
		return nil
	})
}
