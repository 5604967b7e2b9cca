package metrics_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"mqbridge/internal/server/metrics"
	"mqbridge/internal/storage/jetstream"
)

// scrapeMember scrapes a member that has no queue manager open.
func scrapeMember(status *jetstream.Status) string {
	response := httptest.NewRecorder()
	metrics.Handler(metrics.Source{
		QMgr:        "QM1",
		Serving:     func() *metrics.Parts { return nil },
		Replication: func() *jetstream.Status { return status },
	}).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return response.Body.String()
}

// scrapeOfEverything has every metric.
func scrapeOfEverything(t *testing.T) string {
	scrape := startBusy(t).get(t, "/metrics")
	for line := range strings.Lines(scrapeMember(&jetstream.Status{Role: jetstream.Leader})) {
		if strings.Contains(line, "mqbridge_replication_") {
			scrape += line
		}
	}
	return scrape
}

func TestAMemberIsDescribedWithoutAQueueManager(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status *jetstream.Status
		want   map[string]float64
		absent string
	}{
		{
			&jetstream.Status{Role: jetstream.Standby, Epoch: 7, LagRecords: 3, LagBytes: 4096, Trouble: "no route", Warnings: []string{"a", "b"}},
			map[string]float64{"leader": 0, "epoch": 7, "lag_records": 3, "lag_bytes": 4096, "connected": 0, "trouble": 1, "warnings": 2},
			"mqbridge_replication_standbys",
		},
		{
			&jetstream.Status{Role: jetstream.Leader, Takeovers: 5, Connected: true, StreamBytes: 900, Standbys: make([]jetstream.StandbyStatus, 2)},
			map[string]float64{"leader": 1, "takeovers_total": 5, "connected": 1, "trouble": 0, "warnings": 0, "stream_bytes": 900, "standbys": 2},
			"ibmmq_",
		},
		{nil, nil, "mqbridge_replication_"},
	} {
		scrape := scrapeMember(c.status)
		for name, want := range c.want {
			if got, found := valueOf(scrape, "mqbridge_replication_"+name+`{qmgr="QM1"}`); !found || got != want {
				t.Errorf("%+v: %s is %v (found: %t), want %v", c.status, name, got, found, want)
			}
		}
		if strings.Contains(scrape, c.absent) {
			t.Errorf("%+v: the scrape has %s", c.status, c.absent)
		}
	}
}
