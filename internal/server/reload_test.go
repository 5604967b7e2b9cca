package server

import (
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestARecoveryUsesTheReloadedSinks(t *testing.T) {
	file := filepath.Join(t.TempDir(), "sinks.yaml")
	must(t, os.WriteFile(file, []byte("sinks: []"), 0o600))
	r := start(t, "BRIDGE_CONFIG="+file)
	running := func() bool {
		status, err := r.client.Status(t.Context())
		return err == nil && len(status.Sinks) == 1 && status.Sinks[0].State == "running"
	}
	must(t, os.WriteFile(file, []byte("sinks: [{name: late, queue: DEV.STREAM.QUEUE, toQueue: {name: DEV.QUEUE.2}}]"), 0o600))
	r.reload <- syscall.SIGHUP
	eventually(t, "the new sink", running)

	r.fail(t)
	r.reopen <- nil
	eventually(t, "the recovery", func() bool { return r.probe(t, "/readyz") == http.StatusOK })
	eventually(t, "the new sink again", running)
}
