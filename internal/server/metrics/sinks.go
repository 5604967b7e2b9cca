package metrics

import (
	"strings"

	"mqbridge/internal/flow/drain"
	"mqbridge/internal/kafka/connect"
)

var (
	sinkState   = gauge("mqbridge_sink_state", "1 for the state that the sink is in, and 0 for the others.")
	sinkTrouble = gauge("mqbridge_sink_trouble", "1 while the sink's status reports trouble, which a running sink can have too.")
	sinkBacklog = gauge("mqbridge_sink_backlog_messages", "Messages that the sink has not settled.")
	sinkOldest  = gauge("mqbridge_sink_oldest_message_age_seconds", "Time since the put time of the oldest message in the backlog.")
	sinkErrors  = counter("mqbridge_sink_errors_total", "Attempts that ended in a retry or a block.")

	sinkDelivered   = counter("mqbridge_sink_delivered_total", "Messages delivered.")
	sinkDeadLetters = counter("mqbridge_sink_dead_letters_total", "Messages rejected and dead-lettered.")
	sinkFiltered    = counter("mqbridge_sink_filtered_total", "Messages that the selector or the sample left out.")
	sinkMissed      = counter("mqbridge_sink_missed_total", "Messages that the sink will never deliver.")

	connectorState = gauge("mqbridge_connector_state", "1 for the state that the connector is in, and 0 for the others.")
)

var (
	sinkStates      = []drain.State{drain.Running, drain.Retrying, drain.Blocked, drain.Halted, drain.Paused, drain.Unconfigured}
	connectorStates = []string{"running", "paused", "stopped", "failed"}
)

func (s *scrape) sink(sink drain.Status) {
	l := s.own.with("sink", sink.Name, "kind", sink.Kind, "queue", sink.Queue)
	for _, state := range sinkStates {
		s.add(sinkState, l.with("state", string(state)), oneIf(state == sink.State))
	}
	s.add(sinkTrouble, l, oneIf(sink.Trouble != ""))
	s.add(sinkBacklog, l, float64(sink.Backlog))
	s.add(sinkOldest, l, s.age(sink.Oldest))
	s.add(sinkErrors, l, float64(sink.Errors))
	s.add(sinkDelivered, l, float64(sink.Delivered))
	s.add(sinkDeadLetters, l, float64(sink.DeadLettered))
	s.add(sinkFiltered, l, float64(sink.Filtered))
	s.add(sinkMissed, l.with("reason", "expired"), float64(sink.Expired))
	s.add(sinkMissed, l.with("reason", "overflowed"), float64(sink.Overflowed))
	s.add(sinkMissed, l.with("reason", "skipped"), float64(sink.Skipped))
}

func (s *scrape) connector(c connect.Summary) {
	l := s.own.with("connector", c.Name, "sink", connect.SinkName(c.Name))
	for _, state := range connectorStates {
		s.add(connectorState, l.with("state", state), oneIf(strings.EqualFold(state, c.State)))
	}
}
