package cli

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mqbridge/testenv"
)

// An interactive bash is typed at, Tab included. A function then takes the
// place of bridge for the line's run, and prints what the line had become.
func TestTabCompletesInBash(t *testing.T) {
	t.Parallel()
	testenv.RequireTools(t, "bash")
	for typed, want := range map[string]string{
		"stat\t":                       "status",
		"archive ver\t":                "archive verify",
		"replay dir --dry\t":           "replay dir --dry-run",
		"put Q --persistence q\t":      "put Q --persistence queue",
		"put Q --persistence=q\t":      "put Q --persistence=queue",
		"completion f\t":               "completion fish",
		"mqsc --verify --file queu\t":  "mqsc --verify --file queues.mqsc",
		"archive import archive que\t": "archive import archive queues.mqsc",
	} {
		ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
		shell := exec.CommandContext(ctx, "bash", "--norc", "-i")
		shell.Dir = t.TempDir()
		testenv.Require(t, os.WriteFile(filepath.Join(shell.Dir, "queues.mqsc"), nil, 0o600))
		shell.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + shell.Dir, "TERM=dumb", "GORACE=atexit_sleep_ms=0"}
		shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // away from the terminal of whoever runs the test
		shell.Stdin = strings.NewReader(`eval "$(bridge completion bash)"
bridge() { if [[ $COMP_LINE ]]; then command bridge; else echo "$*"; fi; }
bridge ` + typed + "\n")
		out, err := shell.Output()
		cancel()
		if got := strings.TrimSpace(string(out)); err != nil || got != want {
			t.Errorf("%q became %q, %v; want %q", typed, got, err, want)
		}
	}
}
