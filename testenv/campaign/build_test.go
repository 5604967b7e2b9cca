//go:build linux && amd64

package campaign

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// buildBridge builds the release's sources and one more import, which exists only in an overlay.
func buildBridge(output string) error {
	added, err := filepath.Abs("../../cmd/bridge/shiftclock.go")
	if err != nil {
		return err
	}
	source, overlay := output+".go", output+".json"
	if err := os.WriteFile(source, []byte(`package main; import _ "mqbridge/testenv/campaign/shiftclock"`), 0o600); err != nil {
		return err
	}
	text, err := json.Marshal(map[string]map[string]string{"Replace": {added: source}})
	if err != nil {
		return err
	}
	if err := os.WriteFile(overlay, text, 0o600); err != nil {
		return err
	}
	build := exec.Command("go", "build", "-buildvcs=false", "-overlay", overlay, "-ldflags=-w -checklinkname=0", "-o", output, "mqbridge/cmd/bridge")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build the bridge: %w\n%s", err, out)
	}
	return nil
}
