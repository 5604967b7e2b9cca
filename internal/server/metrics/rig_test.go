package metrics_test

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"mqbridge/config"
	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/server"
	"mqbridge/mqcore/message"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

type bridge struct {
	server.Info
	client *apiclient.Client
	// connName is that of startBusy's sender.
	connName string
}

// start runs a real server with these files, each under the setting that names it.
func start(t testing.TB, files map[string]string) bridge {
	dir := t.TempDir()
	environ := []string{"BRIDGE_DATA_DIR=" + filepath.Join(dir, "data")}
	for _, port := range []string{"MQ", "HTTP", "METRICS", "CONNECT"} {
		environ = append(environ, "BRIDGE_"+port+"_ADDR=127.0.0.1:0")
	}
	for setting, text := range files {
		must(t, os.WriteFile(filepath.Join(dir, setting), []byte(text), 0o600))
		environ = append(environ, setting+"="+filepath.Join(dir, setting))
	}
	settings, err := config.Load(environ)
	must(t, err)
	started, ended := make(chan server.Info, 1), make(chan error, 1)
	go func() {
		defer close(ended)
		ended <- server.Run(t.Context(), settings, server.Options{
			Logger: slog.New(slog.DiscardHandler), Version: "1.2.3", Started: func(i server.Info) { started <- i },
		})
	}()
	t.Cleanup(func() { must(t, <-ended) })
	var b bridge
	select {
	case b.Info = <-started:
	case err := <-ended:
		t.Fatal(err)
	}
	b.client, err = apiclient.New(apiclient.Options{URL: "http://" + b.HTTPAddr.String()})
	must(t, err)
	return b
}

func (b bridge) get(t testing.TB, path string) string {
	t.Helper()
	response, err := http.Get("http://" + b.MetricsAddr.String() + path)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s is %d: %s", path, response.StatusCode, body)
	}
	return string(body)
}

func (b bridge) put(t testing.TB, queue, body string) {
	t.Helper()
	_, err := b.client.Put(t.Context(), queue, []*message.Record{{Message: *message.NewText(body)}}, apiclient.PutOptions{})
	must(t, err)
}

func (b bridge) mqsc(t testing.TB, commands ...string) {
	t.Helper()
	for _, command := range commands {
		_, err := b.client.MQSC(t.Context(), command)
		must(t, err)
	}
}

// await scrapes until the series, spelt as a scrape spells it, has reached a value.
func (b bridge) await(t testing.TB, series string, least float64) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		scrape := b.get(t, "/metrics")
		if value, found := valueOf(scrape, series); found && value >= least {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s has not reached %v in\n%s", series, least, scrape)
		}
	}
}

func valueOf(scrape, series string) (float64, bool) {
	_, rest, _ := strings.Cut(scrape, "\n"+series+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil
}

const (
	healthy = `qmgr="QM1",sink="healthy",kind="http",queue="ORDERS.COPY"`
	down    = `qmgr="QM1",sink="down",kind="http",queue="ORDERS.COPY"`
)

// startBusy leaves a server with something of everything. Of five puts, three are
// copied, one copy is lost to a full queue and one to an inhibited queue. One sink
// delivers two and dead-letters one, and the other's destination is down.
func startBusy(t *testing.T) bridge {
	destination := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.URL.Path != "/healthy" {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else if string(body) == "poison" {
			w.WriteHeader(http.StatusUnprocessableEntity)
		}
	}))
	destination.Config.SetKeepAlivesEnabled(false)
	t.Cleanup(destination.Close)
	address := destination.Listener.Addr().String()
	connName := strings.Replace(address, ":", "(", 1) + ")"
	b := start(t, map[string]string{
		"BRIDGE_MQSC": `DEFINE QLOCAL(ORDERS.COPY) MAXDEPTH(3)
DEFINE QLOCAL(ORDERS) DEFPSIST(YES) STREAMQ(ORDERS.COPY) STRMQOS(BESTEF)
DEFINE QLOCAL(REJECTED)
DEFINE QLOCAL('odd/%_.name') DESCR('a "b" \n} 1 <é>')
DEFINE QLOCAL(FAR) USAGE(XMITQ)
DEFINE CHANNEL(TO.FAR) CHLTYPE(SDR) XMITQ(FAR) CONNAME('` + connName + `')
DEFINE CHANNEL(APPS) CHLTYPE(SVRCONN)
`,
		"BRIDGE_CONFIG": `sinks:
  - {name: healthy, queue: ORDERS.COPY, deadLetterQueue: REJECTED, http: {url: "` + destination.URL + `/healthy"}}
  - {name: down, queue: ORDERS.COPY, http: {url: "` + destination.URL + `/down"}}
`,
		"BRIDGE_CONNECT_WORKER": "bootstrap.servers=" + address + `
key.converter=org.apache.kafka.connect.storage.StringConverter
value.converter=org.apache.kafka.connect.converters.ByteArrayConverter
`,
	})
	b.connName = connName
	for _, body := range []string{"one", "poison", "three", "no room"} {
		b.put(t, "ORDERS", body)
	}
	b.mqsc(t, "ALTER QLOCAL(ORDERS.COPY) PUT(DISABLED)", "STOP CHANNEL(APPS)", "STOP CHANNEL(TO.FAR)")
	b.put(t, "ORDERS", "inhibited")
	b.put(t, "odd/%_.name", "taken")
	must(t, b.client.Get(t.Context(), "odd/%_.name", apiclient.GetOptions{}, func(*message.Record) error { return nil }))

	response, err := http.Post("http://"+b.ConnectAddr.String()+"/connectors", "application/json", strings.NewReader(`{
		"name": "idle", "initial_state": "STOPPED", "config": {"connector.class": "MQSource", "topic": "t", "mq.queue.manager": "QM1", "mq.queue": "ORDERS",
		"mq.record.builder": "com.ibm.eventstreams.connect.mqsource.builders.DefaultRecordBuilder"}}`))
	must(t, err)
	must(t, response.Body.Close())
	if response.StatusCode != http.StatusCreated {
		t.Fatalf("creating the connector gave %s", response.Status)
	}
	b.await(t, "mqbridge_sink_delivered_total{"+healthy+"}", 2)
	b.await(t, "mqbridge_sink_errors_total{"+down+"}", 2)
	return b
}
