package replay

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"mqbridge/internal/api/apiclient"
)

func TestTheAuditCountsEverythingInFewLines(t *testing.T) {
	var log strings.Builder
	now := time.Unix(1e9, 0)
	audit := NewAudit(slog.New(slog.NewTextHandler(&log, nil)), func() time.Time { return now })
	who := Requester{User: "admin", Address: "127.0.0.1", Selection: "spool\nforged"}
	for range 1000 {
		audit.Note(who, []string{"Q"}, apiclient.ReplayCounts{Put: 2, Skipped: 1, Queued: 1})
		audit.Sweep()
	}
	now = now.Add(auditInterval)
	audit.Sweep()
	const want = `user=admin address=127.0.0.1 to=Q selection="spool\nforged" again=false put=1998 alreadyReplayed=0 stillQueued=999 `
	if got := log.String(); strings.Count(got, "\n") != 2 || !strings.Contains(got, want) {
		t.Fatalf("got:\n%s", got)
	}

	log.Reset()
	for n := range 1000 {
		audit.Note(Requester{Selection: fmt.Sprint(n)}, []string{"Q"}, apiclient.ReplayCounts{Put: 1})
	}
	audit.Flush()
	if got := log.String(); strings.Count(got, "\n") != maxAudited+1 || !strings.Contains(got, fmt.Sprintf("put=%d ", 1000-maxAudited)) {
		t.Errorf("got:\n%s", got)
	}
}
