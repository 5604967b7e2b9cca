package server

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mqbridge/config"
)

func TestCheckHasRoomForALongScript(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("syncs thousands of definitions")
	}
	const queues = 4000
	var script strings.Builder
	for i := range queues {
		fmt.Fprintf(&script, "DEFINE QLOCAL(Q%047d) DESCR('%064d') BOQNAME(B%047d)\n", i, i, i)
	}
	path := filepath.Join(t.TempDir(), "many.mqsc")
	must(t, os.WriteFile(path, []byte(script.String()), 0o600))
	settings, err := config.Load([]string{"BRIDGE_DATA_DIR=" + t.TempDir(), "BRIDGE_MQSC=" + path})
	must(t, err)
	report, err := Check(settings, Options{Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	if len(report.Queues) < queues {
		t.Errorf("the report has %d queues, want at least %d", len(report.Queues), queues)
	}
}
