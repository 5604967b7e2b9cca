// Package metrics describes a server to Prometheus.
//
// It keeps no state and runs nothing between scrapes: each one reads the counts
// that the queue manager and the sinks keep anyway. A name that starts with ibmmq_
// is mq_prometheus's, and one that starts with mqbridge_ is ours.
package metrics

import (
	"errors"
	"net/http"
	"runtime"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"mqbridge/internal/flow/drain"
	"mqbridge/internal/kafka/connect"
	"mqbridge/internal/mq/mca"
	"mqbridge/internal/storage/jetstream"
	"mqbridge/mqcore"
)

// maxScrapes bounds the memory that callers, who need no login, can tie up.
const maxScrapes = 4

// Source is the server that is described.
type Source struct {
	Version string
	// Serving returns nil while the queue manager starts, stops or is recovered.
	Serving func() *Parts
	// Replication is nil, or returns nil, on one machine.
	Replication func() *jetstream.Status
	// QMgr goes with Replication, since a standby has no queue manager to ask for its name.
	QMgr string
}

// Parts are what one life of a queue manager consists of.
type Parts struct {
	Manager    *mqcore.Manager
	Sinks      *drain.Set
	Channels   *mca.Channels
	Connectors *connect.Connectors
}

// Handler serves the metrics. Without a queue manager it serves those of the process and of replication.
func Handler(source Source) http.Handler {
	process := prometheus.NewRegistry()
	process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
		own, err := source.gather()
		standard, standardErr := process.Gather()
		return append(own, standard...), errors.Join(err, standardErr)
	}), promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes})
}

var (
	buildInfo = gauge("mqbridge_build_info", "1, with the version in its labels.")
	ready     = gauge("mqbridge_ready", "1 if a durable put would succeed.")

	qmgrStatus      = gauge("ibmmq_qmgr_status", "2, which is MQQMSTA_RUNNING, while the queue manager serves.")
	qmgrConnections = untyped("ibmmq_qmgr_connection_count", "Connections to the queue manager, its own included.")
	dropped         = counter("mqbridge_dropped_messages_total", "Reports, events and publications that had nowhere to go.")

	journalDisk     = gauge("mqbridge_journal_disk_bytes", "What the journal occupies on disk.")
	journalLive     = gauge("mqbridge_journal_live_bytes", "About how much of the journal is still needed.")
	journalAppended = counter("mqbridge_journal_appended_bytes_total", "Bytes appended to the journal.")
	journalSyncs    = counter("mqbridge_journal_syncs_total", "Syncs of the journal.")
	journalFull     = gauge("mqbridge_journal_full", "1 while puts are refused for lack of disk space.")
)

const (
	qmgrRunning = 2
	platform    = "UNIX"
)

func (source Source) gather() ([]*dto.MetricFamily, error) {
	s, isReady := newScrape(time.Now()), false
	if parts := source.Serving(); parts != nil {
		if err := s.read(parts); err == nil {
			isReady = parts.Manager.Ready() == nil
		} else if parts.Manager.Err() == nil {
			return nil, err
		} else { // it stopped under the scrape, and half a picture would look like deleted queues
			s = newScrape(s.now)
		}
	}
	if source.Replication != nil {
		if member := source.Replication(); member != nil {
			s.replication(source.QMgr, member)
		}
	}
	s.add(ready, nil, oneIf(isReady))
	s.add(buildInfo, labels{}.with("version", source.Version, "goversion", runtime.Version()), 1)
	return s.families, nil
}

func (s *scrape) read(parts *Parts) error {
	m := parts.Manager
	conn, err := m.Connect(mqcore.Identity{Application: "metrics", Privileged: true})
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }() // it only reads
	queues, queuesErr := conn.QueueStatuses()
	clients, clientsErr := conn.ChannelStatuses()
	connections, connectionsErr := conn.Connections()
	lost, lostErr := conn.LostCopies()
	if err := errors.Join(queuesErr, clientsErr, connectionsErr, lostErr); err != nil {
		return err
	}

	s.own = labels{}.with("qmgr", m.Name())
	s.ibm = s.own.with("platform", platform)
	s.add(qmgrStatus, s.ibm, qmgrRunning)
	s.add(qmgrConnections, s.ibm, float64(len(connections)-1)) // less the scrape's
	s.add(dropped, s.own, float64(m.Dropped()))
	s.journal(m.Storage())
	for _, q := range queues {
		if !isUnusedSystemQueue(q) {
			s.queue(q)
		}
	}
	s.lostCopies(queues, lost)
	for _, sink := range parts.Sinks.Statuses() {
		s.sink(sink)
	}
	for _, connector := range parts.Connectors.Summaries() {
		s.connector(connector)
	}
	s.channels(clients, parts.Channels.Statuses())
	return nil
}

func (s *scrape) journal(storage mqcore.Storage) {
	s.add(journalDisk, s.own, float64(storage.DiskBytes))
	s.add(journalLive, s.own, float64(storage.LiveBytes))
	s.add(journalAppended, s.own, float64(storage.AppendedBytes))
	s.add(journalSyncs, s.own, float64(storage.Syncs))
	s.add(journalFull, s.own, oneIf(storage.Full))
}
