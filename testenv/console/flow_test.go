package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"mqbridge/internal/api/apiclient"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
)

const shop = `DEFINE QLOCAL(SALES.COPY) MAXDEPTH(50000)
DEFINE QLOCAL(ORDERS) DEFPSIST(YES) MAXDEPTH(50000) STREAMQ(SALES.COPY) STRMQOS(MUSTDUP)
DEFINE QLOCAL(PAYMENTS) DEFPSIST(YES) MAXDEPTH(50000) STREAMQ(SALES.COPY) STRMQOS(MUSTDUP)
`

func archiveSink(t *testing.T) string {
	return fmt.Sprintf("sinks:\n  - {name: recovery, queue: SALES.COPY, file: {dir: %q}}\n", t.TempDir())
}

// failingSink is a webhook whose receiver is down.
func failingSink(t *testing.T) string {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(receiver.Close)
	return fmt.Sprintf("  - {name: fraud-check, queue: SALES.COPY, http: {url: %q}}\n", receiver.URL)
}

func TestTheFlowShowsRatesTroubleAndAnOutage(t *testing.T) {
	needBrowser(t)
	server := bridge.Run(t, bridge.Options{MQSC: shop, Config: archiveSink(t) + failingSink(t)})
	b := open(t, server, "net::ERR_")
	b.see("h1", "All is well")

	orders, payments := server.StartLoad("ORDERS", nil), server.StartLoad("PAYMENTS", nil)
	b.see(`[data-key="ORDERS"] .wire.moving`, "/s", "MUSTDUP")
	b.see(`[data-key="sink recovery"] .wire.moving`, "/s")
	b.see(".flow .trouble", "fraud-check cannot deliver", "503", "Next: check the destination")
	b.see("h1", "1 thing needs attention")
	b.count(".spark", 3)
	b.shoot("3")
	put, _ := orders.Stop()
	payments.Stop()
	b.see(`[data-key="ORDERS"] .depth`, grouped(len(put))+" queued")

	server.Kill()
	b.see("#outage", "The server is unreachable", "old")
	server.Start()
	b.count("#outage *", 0)
	b.see("#session", "live")
}

// grouped writes a number below a million as the console does.
func grouped(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%d,%03d", n/1000, n%1000)
}

func TestThreeHundredQueuesFoldWithTroubleFirst(t *testing.T) {
	needBrowser(t)
	var script strings.Builder
	script.WriteString(shop)
	for i := range 20 {
		fmt.Fprintf(&script, "DEFINE QLOCAL(REGION.%02d.COPY)\n", i)
		for j := range 9 {
			fmt.Fprintf(&script, "DEFINE QLOCAL(REGION.%02d.STORE.%d) STREAMQ(REGION.%02[1]d.COPY)\n", i, j)
		}
	}
	for i := range 96 {
		fmt.Fprintf(&script, "DEFINE QLOCAL(APP.REPLY.%02d)\n", i)
	}
	fmt.Fprintf(&script, `ALTER QLOCAL(REGION.17.COPY) MAXDEPTH(2)
DEFINE QLOCAL(SYSTEM.SPARE)
DEFINE QLOCAL(HEAD.OFFICE) USAGE(XMITQ)
DEFINE CHANNEL(TO.HEAD.OFFICE) CHLTYPE(SDR) CONNAME('%s)') XMITQ(HEAD.OFFICE)
`, strings.Replace(testenv.FreeAddr(t), ":", "(", 1))
	server := bridge.Run(t, bridge.Options{MQSC: script.String(), Config: archiveSink(t)})
	server.Do("a\nb\nc\n", "put", "REGION.17.STORE.8")
	server.Do("a\n", "put", "APP.REPLY.90")
	server.Do("START CHANNEL(TO.HEAD.OFFICE)\n", "mqsc")

	b := open(t, server)
	b.see(".flow", "REGION.17.COPY is full", "REGION.17.STORE.8 has lost 1 copy", "Show 6 more sources")
	b.see(".flow ~ .flow", "Channel TO.HEAD.OFFICE is retrying")
	b.see("h1", "3 things need attention")
	b.count(".flow", 3)
	b.see("tbody tr", "APP.REPLY.90")
	b.count("tbody tr", 8)
	b.shoot("300")

	b.count(`tr[data-key="SYSTEM.SPARE"]`, 0)
	b.click(`button[data-key="system"]`)
	b.count(`tr[data-key="SYSTEM.SPARE"]`, 1)
	b.click(`button[data-key="flows"]`)
	b.count(".flow", 22)

	// KeyEvent would type the slash too, even though the page cancels the key.
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"})
	testenv.Require(t, err)
	b.write("#filter:focus", "04.store.7")
	b.count(".flow", 1)
	b.do(chromedp.Reload())
	b.see(".flow .in", "REGION.04.STORE.7")
	b.count(".in .lane", 1)
}

func TestASinkIsPausedSkippedAndResumed(t *testing.T) {
	needBrowser(t)
	server := bridge.Run(t, bridge.Options{MQSC: shop + "DEFINE QLOCAL(PARKED)\n", Config: archiveSink(t)})
	const sink = `[data-key="sink recovery"]`
	b := open(t, server)
	b.click(`[aria-label="Pause recovery"]`)
	b.see(sink, "paused")
	server.Do("first\nsecond\nthird\n", "put", "ORDERS")

	b.click(`[aria-label="Skip recovery"]`)
	b.see("dialog", "cannot be undone")
	b.do(chromedp.KeyEvent("\r")) // Cancel has the focus.
	b.count("dialog", 0)
	b.see(sink, "3 waiting")

	b.click(`[aria-label="Skip recovery"]`)
	b.click("dialog .danger")
	b.see(sink, "2 waiting", "1 skipped")
	b.click(`[aria-label="Skip recovery"]`)
	b.write("dialog input", "PARKED\r")
	b.see(sink, "1 waiting")
	if got := server.Do("", "browse", "PARKED"); got != "[rejected by sink recovery: an operator skipped it] second\n" {
		t.Errorf("PARKED holds %q", got)
	}

	b.click(`[aria-label="Resume recovery"]`)
	server.AwaitSink("file", "to deliver the third alone", func(s apiclient.SinkStatus) bool { return s.Delivered == 1 && s.Backlog == 0 })
	b.see(sink, "running")
}

func TestAnAliasTopicOrRemoteStreamQueueLeadsToItsOutlets(t *testing.T) {
	needBrowser(t)
	server := bridge.Run(t, bridge.Options{Config: archiveSink(t), MQSC: fmt.Sprintf(`DEFINE QLOCAL(SALES.COPY)
DEFINE QLOCAL(AUDIT)
DEFINE QALIAS(SALES.ALIAS) TARGET(SALES.COPY)
DEFINE TOPIC(SALES) TOPICSTR('sales')
DEFINE QALIAS(SALES.TOPIC) TARGET(SALES) TARGTYPE(TOPIC)
DEFINE SUB(COPY) TOPICSTR('sales') DEST(SALES.COPY)
DEFINE SUB(AUDIT) TOPICSTR('sales') DEST(AUDIT)
DEFINE QLOCAL(QMB) USAGE(XMITQ)
DEFINE QREMOTE(SALES.FAR) RNAME(SALES) RQMNAME(QMB)
DEFINE CHANNEL(TO.QMB) CHLTYPE(SDR) CONNAME('%s)') XMITQ(QMB)
DEFINE QALIAS(DANGLING) TARGET(MISSING)
DEFINE QLOCAL(ORDERS) STREAMQ(SALES.ALIAS)
DEFINE QLOCAL(PAYMENTS) STREAMQ(SALES.TOPIC)
DEFINE QLOCAL(REFUNDS) STREAMQ(SALES.FAR)
DEFINE QLOCAL(RETURNS) STREAMQ(DANGLING)
`, strings.Replace(testenv.FreeAddr(t), ":", "(", 1))})
	server.Do("START CHANNEL(TO.QMB)\n", "mqsc")
	b := open(t, server)
	b.visit("#/?show=flows")
	b.see(`[aria-label="Flow through SALES.COPY"]`, "ORDERS", "via alias SALES.ALIAS", "PAYMENTS", "via topic SALES.TOPIC", "recovery")
	b.see(`[aria-label="Flow through AUDIT"]`, "PAYMENTS")
	b.see(`[aria-label="Flow through QMB"]`, "REFUNDS", "via remote queue SALES.FAR", "TO.QMB")
	b.see(`[aria-label="Flow through DANGLING"]`, "Leads nowhere", "RETURNS cannot stream to DANGLING")
	b.count(".flow", 4)
	b.shoot("routes")
	b.visit("#/?filter=sales.far")
	b.see(".flow", "TO.QMB")
	b.visit("#/queue?name=ORDERS")
	b.see("main", "streams to SALES.ALIAS → SALES.COPY")
}
