package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mqbridge/testenv"
)

func TestSystemdAcceptsTheUnitAndRatesItConfined(t *testing.T) {
	t.Parallel()
	testenv.RequireTools(t, "systemd-analyze")
	buildImage(t)
	// verify wants the unit's programs to exist.
	unit := strings.ReplaceAll(readFile(t, "deploy/systemd/mqbridge.service"), "=/usr/local/bin/", "="+buildOutput+"/usr/local/bin/")
	path := filepath.Join(t.TempDir(), "mqbridge.service")
	testenv.Require(t, os.WriteFile(path, []byte(unit), 0o644))

	// An unknown setting is only a warning.
	if out := output(t, exec.Command("systemd-analyze", "verify", path)); strings.Contains(out, "mqbridge.service") {
		t.Error(out)
	}
	output(t, exec.Command("systemd-analyze", "security", "--offline=true", "--threshold=20", path))
}
