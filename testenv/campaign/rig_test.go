//go:build linux && amd64

package campaign

import (
	"fmt"
	"net"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"mqbridge/testenv"
	"mqbridge/testenv/kafka"
	"mqbridge/testenv/nats"
)

const (
	sourceQueue = "ORDERS"
	targetQueue = "ORDERS.TEST"
	channel     = "APP.SVRCONN"
	topic       = "orders"
	streamName  = "ORDERS"
)

const script = `
DEFINE QLOCAL(ORDERS.COPY) MAXDEPTH(999999999) REPLACE
DEFINE QLOCAL(ORDERS) DEFPSIST(YES) MAXDEPTH(999999999) STREAMQ(ORDERS.COPY) STRMQOS(MUSTDUP) REPLACE
DEFINE QLOCAL(ORDERS.TEST) MAXDEPTH(999999999) REPLACE
DEFINE QLOCAL(BALLAST) DEFPSIST(YES) REPLACE
DEFINE CHANNEL(APP.SVRCONN) CHLTYPE(SVRCONN) REPLACE
`

// No sink has a dead-letter queue, so one that rejects a message fails to drain.
const configFormat = `
sinks:
  - name: kafka
    queue: ORDERS.COPY
    kafka: {brokers: "%s", topic: orders, headers: ids, topicCreation: {partitions: 1}}
  - name: archive
    queue: ORDERS.COPY
    file: {dir: "${DISK}/archive", maxSize: 4MiB, maxAge: 5s, minFree: 1}
  - name: nats
    queue: ORDERS.COPY
    selector: share = %d
    nats: {url: "nats://%s", subject: orders, stream: ORDERS, headers: ids}
  - name: http
    queue: ORDERS.COPY
    selector: share = %d
    http: {url: "http://%s/", headers: ids, batchMessages: 1000}
  - name: queue
    queue: ORDERS.COPY
    selector: share = %d
    toQueue: {name: ORDERS.TEST}
`

// rig is all that faults can strike.
type rig struct {
	program   string
	bridges   []*node
	kafka     *kafka.Broker
	nats      []*daemon
	jetStream jetstream.JetStream
	webhook   *webhook

	// The links are by the name of what they lead to.
	clientLinks, sinkLinks map[string]*relay
	// urls and mqAddrs lead to each bridge through its links.
	urls, mqAddrs []string
}

func startRig(t *testing.T) *rig {
	dir := t.TempDir()
	r := &rig{
		program: filepath.Join(dir, "bridge"), webhook: &webhook{keys: map[string]bool{}},
		clientLinks: map[string]*relay{}, sinkLinks: map[string]*relay{},
	}
	natsProgram := filepath.Join(dir, "nats-server")
	var building errgroup.Group
	defer func() { _ = building.Wait() }() // in case the test ends before the Wait below
	building.Go(func() error { return buildBridge(r.program) })
	building.Go(func() error { return buildNATS(natsProgram) })

	kafkaFront := testenv.FreeAddr(t)
	r.kafka = kafka.Run(t, kafka.Options{Relays: []string{kafkaFront}, Properties: map[string]string{
		"broker.session.timeout.ms": "3000",
		"log.retention.ms":          "-1", // records sent under a clock that is a year slow must stay
	}})
	r.sinkLinks["Kafka"] = startRelay(t, kafkaFront, r.kafka.Relayed[0])
	testenv.Require(t, building.Wait())

	natsFront := link(t, r.sinkLinks, "NATS", r.startNATS(t, natsProgram))
	receiver := httptest.NewServer(r.webhook)
	t.Cleanup(receiver.Close)
	httpFront := link(t, r.sinkLinks, "the HTTP receiver", receiver.Listener.Addr().String())

	r.startBridge(t, fmt.Sprintf(configFormat, kafkaFront, natsShare, natsFront, httpShare, httpFront, queueShare))
	return r
}

// link returns the address of a new relay to back.
func link(t *testing.T, links map[string]*relay, name, back string) string {
	links[name] = startRelay(t, testenv.FreeAddr(t), back)
	return links[name].front
}

func (r *rig) startNATS(t *testing.T, program string) (addr string) {
	addr, monitor, store := testenv.FreeAddr(t), testenv.FreeAddr(t), t.TempDir()
	host, port, _ := net.SplitHostPort(addr)
	_, monitorPort, _ := net.SplitHostPort(monitor)
	r.nats = append(r.nats, startDaemon(t, fmt.Sprint("NATS ", len(r.nats)+1), "http://"+monitor+"/healthz", func() *exec.Cmd {
		return exec.Command(program, "--jetstream", "--store_dir", store, "--addr", host, "--port", port, "--http_port", monitorPort)
	}))
	r.jetStream = nats.Connect(t, "nats://"+addr)
	return addr
}

func (r *rig) startBridge(t *testing.T, config string) {
	n := startNode(t, fmt.Sprint("bridge ", len(r.bridges)+1), r.program, script, config)
	r.bridges = append(r.bridges, n)
	r.urls = append(r.urls, "http://"+link(t, r.clientLinks, n.name+"'s HTTP port", n.httpAddr))
	r.mqAddrs = append(r.mqAddrs, link(t, r.clientLinks, n.name+"'s MQ port", n.mqAddr))
}
