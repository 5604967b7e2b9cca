package cli

import (
	"strings"
	"testing"
	"time"

	"mqbridge/internal/api/apiclient"
)

func TestStatusShowsRolesLagAndWhatIsAmiss(t *testing.T) {
	behind := []apiclient.Standby{{Instance: "b\x1b[2J", LagRecords: 3, LagBytes: 2048}}
	for _, c := range []struct {
		apiclient.Replication
		want []string
	}{
		{apiclient.Replication{Role: "leader", Leader: "a", Connected: true, Standbys: behind, Warnings: []string{"one replica"}},
			[]string{"a leader", "standby records: 3, 2KiB", "Warning: one replica", "QUEUE DEPTH"}},
		{apiclient.Replication{Role: "leader", Leader: "a", Connected: true}, []string{"No standby is following"}},
		{apiclient.Replication{Role: "standby", Instance: "b", Leader: "a", Connected: true}, []string{"not served here", "a leader", "b standby none"}},
		{apiclient.Replication{Role: "standby", Instance: "b", Trouble: "NATS is down"}, []string{"b standby unknown", "in trouble: NATS is down"}},
	} {
		status := apiclient.Status{Replication: &c.Replication}
		if c.Role == apiclient.RoleLeader {
			status.Storage.DiskBytes = 1
		}
		var out strings.Builder
		if err := printStatus(&out, &status, time.Now()); err != nil {
			t.Fatal(err)
		}
		for _, want := range c.want {
			if text := strings.Join(strings.Fields(out.String()), " "); !strings.Contains(text, want) || strings.Contains(text, "\x1b") {
				t.Errorf("want %q in:\n%s", want, &out)
			}
		}
	}
}
