package metrics_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func TestAScrapeTellsWhatHappened(t *testing.T) {
	t.Parallel()
	b := startBusy(t)
	b.await(t, "mqbridge_sink_oldest_message_age_seconds{"+down+"}", 1)
	b.await(t, `mqbridge_journal_syncs_total{qmgr="QM1"}`, 5)
	const ibm, orders = `qmgr="QM1",platform="UNIX",`, `qmgr="QM1",queue="ORDERS"`
	scrape := b.get(t, "/metrics")
	for series, want := range map[string]float64{
		`ibmmq_queue_depth{` + ibm + `queue="ORDERS",usage="NORMAL"}`:                                             5,
		`ibmmq_queue_mqput_mqput1_count{` + ibm + `queue="ORDERS",usage="NORMAL"}`:                                5,
		`ibmmq_queue_attribute_max_depth{` + ibm + `queue="ORDERS.COPY",usage="NORMAL"}`:                          3,
		`ibmmq_queue_oldest_message_age{` + ibm + `queue="FAR",usage="XMITQ"}`:                                    0,
		`ibmmq_queue_mqget_count{` + ibm + `queue="odd/%_.name",usage="NORMAL",description="a \"b\" \\n} 1 <é>"}`: 1,

		`mqbridge_stream_info{` + orders + `,stream_queue="ORDERS.COPY",qos="BESTEF"}`:              1,
		`mqbridge_stream_copies_total{` + orders + `}`:                                              3,
		`mqbridge_stream_copies_lost_total{` + orders + `,reason="MQRC_Q_FULL",code="2053"}`:        1,
		`mqbridge_stream_copies_lost_total{` + orders + `,reason="MQRC_PUT_INHIBITED",code="2051"}`: 1,

		`mqbridge_sink_state{` + healthy + `,state="running"}`: 1,
		`mqbridge_sink_dead_letters_total{` + healthy + `}`:    1,
		`mqbridge_sink_backlog_messages{` + healthy + `}`:      0,
		`mqbridge_sink_errors_total{` + healthy + `}`:          0,
		`mqbridge_sink_state{` + down + `,state="running"}`:    0,
		`mqbridge_sink_state{` + down + `,state="retrying"}`:   1,
		`mqbridge_sink_trouble{` + down + `}`:                  1,
		`mqbridge_sink_backlog_messages{` + down + `}`:         3,

		`ibmmq_channel_status{` + ibm + `channel="APPS",type="SVRCONN"}`:                                       6,
		`ibmmq_channel_status_squash{` + ibm + `channel="TO.FAR",type="SENDER",connname="` + b.connName + `"}`: 0,
		`mqbridge_connector_state{qmgr="QM1",connector="idle",sink="connect-idle",state="stopped"}`:            1,

		`mqbridge_journal_full{qmgr="QM1"}`:                                          0,
		`mqbridge_build_info{version="1.2.3",goversion="` + runtime.Version() + `"}`: 1,
		`mqbridge_ready`: 1, // though a sink is down
	} {
		if got, found := valueOf(scrape, series); !found || got != want {
			t.Errorf("%s is %v (found: %t), want %v", series, got, found, want)
		}
	}
	b.get(t, "/readyz")

	seen := map[string]bool{}
	for line := range strings.Lines(scrape) {
		series := line[:strings.LastIndexByte(line, ' ')]
		if seen[series] {
			t.Errorf("%s appears twice", series)
		}
		seen[series] = true
	}
	if t.Failed() {
		t.Log(scrape)
	}
}

func startWithQueues(t testing.TB, count int) bridge {
	var script strings.Builder
	for i := range count {
		fmt.Fprintf(&script, "DEFINE QLOCAL(MANY.%d)\n", i)
	}
	return start(t, map[string]string{"BRIDGE_MQSC": script.String()})
}

func TestEveryQueueOfManyIsScraped(t *testing.T) {
	t.Parallel()
	scrape := startWithQueues(t, 300).get(t, "/metrics")
	if got := strings.Count(scrape, `ibmmq_queue_depth{qmgr="QM1",platform="UNIX",queue="MANY.`); got != 300 {
		t.Errorf("%d queues have a depth", got)
	}
}

func TestAQueueThatOnlyIBMUsesHasNoSeriesWhileIdle(t *testing.T) {
	t.Parallel()
	scrape := startWithQueues(t, 1).get(t, "/metrics")
	if strings.Contains(scrape, "SYSTEM.BROKER.") || !strings.Contains(scrape, `queue="SYSTEM.DEAD.LETTER.QUEUE"`) {
		t.Errorf("got\n%s", scrape)
	}
}

func BenchmarkScrapeOf10000Queues(b *testing.B) {
	server := startWithQueues(b, 10_000)
	b.ReportAllocs()
	for b.Loop() {
		server.get(b, "/metrics")
	}
}
