package upgrade

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/kafka"
)

func TestMain(m *testing.M) { bridge.Main(m) }

// The archive has a source of its own, so that its batch can be made the last before the kill.
const script = `DEFINE QLOCAL(COPY)
DEFINE QLOCAL(ORDERS) STREAMQ(COPY) STRMQOS(MUSTDUP)
DEFINE QLOCAL(TO.ARCHIVE)
DEFINE QLOCAL(PAYMENTS) STREAMQ(TO.ARCHIVE) STRMQOS(MUSTDUP)
DEFINE QLOCAL(REPLIES)
DEFINE QLOCAL(RESTORED)`

// Orders are numbered from 0, and put in groups: the first is in a sealed archive
// file, the second is settled in an open one, and the third is in doubt.
const (
	group    = 3
	released = 3 * group
)

// keepRecords stops a broker from removing a fixture's records as they age.
var keepRecords = map[string]string{"log.retention.ms": "-1"}

func text(number int) string { return fmt.Sprintf(`{"n":%d,"name":"Jürgen"}`, number) }

// order returns JMS text, EBCDIC text that asks for a report, or plain text.
func order(t *testing.T, number int) *message.Record {
	m := message.NewText(text(number))
	m.Persistence, m.MsgID = message.Persistent, message.ID{1, byte(number)}
	switch number % group {
	case 0:
		m.Properties = []message.Property{{Name: "region", Value: "EU"}}
		m = m.WithPropertiesInRFH2()
	case 1:
		var err error
		m, err = m.Converted(37, message.EncodingBigEndian)
		testenv.Require(t, err)
		m.Report, m.ReplyToQ = message.ReportCOD, "REPLIES"
	}
	return &message.Record{Message: *m}
}

// orders returns a group as lines for `bridge put --json`, which every release reads.
func orders(t *testing.T, first int) (lines string) {
	for number := first; number < first+group; number++ {
		lines += string(order(t, number).AppendVersion1JSON(nil)) + "\n"
	}
	return lines
}

// destinations are where the sinks deliver. broker is blank under replication.
type destinations struct {
	hook    *webhook
	natsURL string
	broker  string
}

func (d destinations) webhookSinks() string {
	return fmt.Sprintf(`sinks:
  - {name: hook, queue: COPY, http: {url: %[1]s/whole, value: record}}
  - {name: masked-hook, queue: COPY, mask: {keep: [n]}, http: {url: %[1]s/masked, value: record, batchMessages: 10}}
`, d.hook.URL)
}

func (d destinations) allSinks() string {
	config := d.webhookSinks() + fmt.Sprintf(`  - {name: archive, queue: TO.ARCHIVE, file: {dir: archive}}
  - {name: nats, queue: COPY, nats: {url: %[1]q, subject: whole, stream: WHOLE, value: record}}
  - {name: masked-nats, queue: COPY, mask: {keep: [n]}, nats: {url: %[1]q, subject: masked, stream: MASKED, value: record}}
`, d.natsURL)
	if d.broker != "" {
		config += fmt.Sprintf("  - {name: kafka, queue: COPY, kafka: {brokers: [%q], topic: orders, value: record}}\n", d.broker)
	}
	return config
}

func replicatedOver(natsURL string) []string {
	return []string{"BRIDGE_QMGR=PAY", "BRIDGE_NATS_URL=" + natsURL, "BRIDGE_NATS_REPLICAS=1"}
}

type request struct{ Path, Key, Body string }

// webhook notes each request. While it is silent it answers none.
type webhook struct {
	*httptest.Server
	mu       sync.Mutex
	requests []request
	silent   bool
}

func newWebhook(t *testing.T) *webhook {
	h := new(webhook)
	h.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		h.mu.Lock()
		h.requests = append(h.requests, request{r.URL.Path, r.Header.Get("Idempotency-Key"), string(body)})
		silent := h.silent
		h.mu.Unlock()
		if silent {
			<-r.Context().Done()
		}
	}))
	t.Cleanup(h.Close)
	return h
}

func (h *webhook) received() []request {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.requests)
}

// applied returns the records that a receiver which remembers idempotency keys acts on.
func applied(t *testing.T, requests []request, path string) (lines []string) {
	bodies := map[string]string{}
	for _, r := range requests {
		first, repeated := bodies[r.Key]
		bodies[r.Key] = r.Body
		switch {
		case r.Path != path:
		case repeated && first != r.Body:
			t.Errorf("key %s came with two bodies:\n%s\n%s", r.Key, first, r.Body)
		case repeated:
		case r.Body[0] == '[':
			var elements []struct{ Value json.RawMessage }
			testenv.Require(t, json.Unmarshal([]byte(r.Body), &elements))
			for _, e := range elements {
				lines = append(lines, string(e.Value))
			}
		default:
			lines = append(lines, r.Body)
		}
	}
	return lines
}

func inKafka(t *testing.T, broker *kafka.Broker) (lines []string) {
	for _, r := range broker.ReadCommitted(t, "orders") {
		lines = append(lines, string(r.Value))
	}
	return lines
}
