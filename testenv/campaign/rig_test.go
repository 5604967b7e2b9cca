//go:build linux && amd64

package campaign

import (
	"fmt"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"mqbridge/testenv"
	"mqbridge/testenv/kafka"
	"mqbridge/testenv/nats"
	"mqbridge/testenv/relay"
)

const (
	sourceQueue  = "ORDERS"
	targetQueue  = "ORDERS.TEST"
	ballastQueue = "BALLAST"
	probeQueue   = "PROBE"
	qmgr         = "QM1"
	channel      = "APP.SVRCONN"
	topic        = "orders"
	streamName   = "ORDERS"
)

const script = `
DEFINE QLOCAL(ORDERS.COPY) MAXDEPTH(999999999) REPLACE
DEFINE QLOCAL(ORDERS) DEFPSIST(YES) MAXDEPTH(999999999) STREAMQ(ORDERS.COPY) STRMQOS(MUSTDUP) REPLACE
DEFINE QLOCAL(ORDERS.TEST) MAXDEPTH(999999999) REPLACE
DEFINE QLOCAL(BALLAST) DEFPSIST(YES) MAXDEPTH(128) REPLACE
DEFINE QLOCAL(PROBE) MAXDEPTH(999999999) REPLACE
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
    file: {dir: "%s", maxSize: 4MiB, maxAge: 5s, minFree: 1}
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

// form is a way to run the bridge.
type form struct {
	name       string
	replicated bool
	// meanGap is the time from one fault to the next, if the clients keep up.
	meanGap time.Duration
	// downtimeAllowance is how much faster than the plan the clients put while they can.
	downtimeAllowance float64
}

var forms = []form{
	{"single", false, 450 * time.Millisecond, 1.4},
	{"replicated", true, 1500 * time.Millisecond, 4},
}

// faults returns the kinds that make sense in this form.
func (f form) faults() []fault {
	return slices.DeleteFunc(slices.Clone(faults), func(kind fault) bool { return kind.needsCluster && !f.replicated })
}

// rig is all that faults can strike.
type rig struct {
	form
	program string
	bridges []*node
	// cluster holds the journal of the replicated form.
	cluster *nats.Processes
	turns   turns

	kafka *kafka.Broker
	// nats is the sink's server, which is no part of cluster.
	nats       *nats.Process
	jetStream  jetstream.JetStream
	webhook    *webhook
	archiveDir string

	// The links are by the name of what they lead to.
	clientLinks, sinkLinks map[string]*relay.Relay
	// urls and mqAddrs lead to each bridge through its links.
	urls, mqAddrs []string
}

// startRig calls program, which waits for the build, as late as it can.
func startRig(t *testing.T, f form, program func() (string, error)) *rig {
	r := &rig{
		form: f, webhook: &webhook{keys: map[string]bool{}},
		clientLinks: map[string]*relay.Relay{}, sinkLinks: map[string]*relay.Relay{},
	}
	kafkaFront := testenv.FreeAddr(t)
	r.kafka = kafka.Run(t, kafka.Options{Relays: []string{kafkaFront}, Properties: map[string]string{
		"broker.session.timeout.ms": "3000",
		"log.retention.ms":          "-1", // records sent under a clock that is a year slow must stay
	}})
	r.sinkLinks["Kafka"] = relay.Start(t, kafkaFront, r.kafka.Relayed[0], nil)
	r.nats = nats.StartProcesses(t, nats.Options{Size: 1, LazySync: true}).Servers[0]
	r.jetStream = nats.Connect(t, r.nats.URL)
	natsFront := link(t, r.sinkLinks, "the sink's NATS", r.nats.Addr)
	receiver := httptest.NewServer(r.webhook)
	t.Cleanup(receiver.Close)
	httpFront := link(t, r.sinkLinks, "the HTTP receiver", receiver.Listener.Addr().String())
	config := func(archiveDir string) string {
		return fmt.Sprintf(configFormat, kafkaFront, archiveDir, natsShare, natsFront, httpShare, httpFront, queueShare)
	}

	var err error
	r.program, err = program()
	testenv.Require(t, err)
	if !f.replicated {
		r.startBridge(t, config("${DISK}/archive"))
		r.archiveDir = filepath.Join(r.bridges[0].disk.outside, "archive")
		return r
	}
	r.cluster, r.archiveDir = nats.StartProcesses(t, nats.Options{NoAdvertise: true}), t.TempDir()
	r.initCluster(t)
	for range *bridgeCount {
		r.startBridge(t, config(r.archiveDir))
	}
	return r
}

// initCluster runs only here, so a bridge whose disk is wiped later must find the stream.
func (r *rig) initCluster(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), r.program, "cluster", "init")
	cmd.Dir, cmd.Env = t.TempDir(), []string{"BRIDGE_QMGR=" + qmgr, "BRIDGE_NATS_URL=" + r.cluster.URL}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("bridge cluster init: %v\n%s", err, out)
	}
}

// link returns the address of a new relay to back.
func link(t *testing.T, links map[string]*relay.Relay, name, back string) string {
	links[name] = relay.To(t, back)
	return links[name].Front
}

func (r *rig) startBridge(t *testing.T, config string) {
	n := r.startNode(t, fmt.Sprint("bridge ", len(r.bridges)+1), config)
	r.bridges = append(r.bridges, n)
	r.urls = append(r.urls, "http://"+link(t, r.clientLinks, n.name+"'s HTTP port", n.httpAddr))
	r.mqAddrs = append(r.mqAddrs, link(t, r.clientLinks, n.name+"'s MQ port", n.mqAddr))
}
