package metrics

import (
	"strconv"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

var (
	queueDepth       = gauge("ibmmq_queue_depth", "CURDEPTH.")
	queueMaxDepth    = gauge("ibmmq_queue_attribute_max_depth", "MAXDEPTH, or 999999999 where copies for a sink may pass the default.")
	queueUncommitted = gauge("ibmmq_queue_uncommitted_messages", "Puts and gets of open units of work.")
	queueInputs      = gauge("ibmmq_queue_input_handles", "Handles open for input.")
	queueOutputs     = gauge("ibmmq_queue_output_handles", "Handles open for output.")
	queueOldest      = gauge("ibmmq_queue_oldest_message_age", "Seconds since the put time of the oldest message.")
	queueSincePut    = gauge("ibmmq_queue_time_since_put", "Seconds since the last put.")
	queueSinceGet    = gauge("ibmmq_queue_time_since_get", "Seconds since the last get.")
	queuePuts        = untyped("ibmmq_queue_mqput_mqput1_count", "Messages put, as a counter.")
	queueGets        = untyped("ibmmq_queue_mqget_count", "Messages got, as a counter.")
	queueExpired     = untyped("ibmmq_queue_expired_messages", "Messages expired, as a counter.")

	streamInfo           = gauge("mqbridge_stream_info", "1 for a queue that streams, with its STREAMQ and STRMQOS in the labels.")
	copiesMade           = counter("mqbridge_stream_copies_total", "Copies that the queue has streamed.")
	copiesLost           = counter("mqbridge_stream_copies_lost_total", "Copies that the queue failed to stream under BESTEF.")
	copiesUnacknowledged = gauge("mqbridge_stream_copies_lost_unacknowledged", "Lost copies that no operator has acknowledged.")
)

// isUnusedSystemQueue picks out the queues that exist only because IBM MQ has them, until something uses one.
func isUnusedSystemQueue(q mqcore.QueueStatus) bool {
	used := q.Depth+q.Uncommitted+q.InputHandles+q.OutputHandles > 0 || q.Puts+q.Gets+q.Expired > 0
	return !used && catalog.IsCompatibilityQueue(q.Name)
}

func (s *scrape) queue(q mqcore.QueueStatus) {
	l := s.ibm.with("queue", q.Name, "usage", q.Usage, "description", q.Description)
	s.add(queueDepth, l, float64(q.Depth))
	s.add(queueMaxDepth, l, float64(q.MaxDepth))
	s.add(queueUncommitted, l, float64(q.Uncommitted))
	s.add(queueInputs, l, float64(q.InputHandles))
	s.add(queueOutputs, l, float64(q.OutputHandles))
	s.add(queueOldest, l, s.age(q.OldestPut))
	s.add(queuePuts, l, float64(q.Puts))
	s.add(queueGets, l, float64(q.Gets))
	s.add(queueExpired, l, float64(q.Expired))
	if !q.LastPut.IsZero() {
		s.add(queueSincePut, l, s.age(q.LastPut))
	}
	if !q.LastGet.IsZero() {
		s.add(queueSinceGet, l, s.age(q.LastGet))
	}
	if q.StreamQueue != "" || q.Copies > 0 || len(q.LostCopies) > 0 {
		s.stream(q)
	}
}

func (s *scrape) stream(q mqcore.QueueStatus) {
	l := s.own.with("queue", q.Name)
	if q.StreamQueue != "" {
		s.add(streamInfo, l.with("stream_queue", q.StreamQueue, "qos", q.StreamQoS), 1)
	}
	s.add(copiesMade, l, float64(q.Copies))
}

func (s *scrape) lostCopies(queues []mqcore.QueueStatus, counts []mqcore.LostCopies) {
	// The usual reason starts at 0, since rate() cannot see a series' first value.
	counted := map[string]bool{}
	for _, lost := range counts {
		counted[lost.Source] = counted[lost.Source] || lost.Reason == message.ReasonQFull
	}
	for _, q := range queues {
		if q.StreamQueue != "" && !counted[q.Name] {
			counts = append(counts, mqcore.LostCopies{Source: q.Name, Reason: message.ReasonQFull})
		}
	}
	for _, lost := range counts {
		l := s.own.with("queue", lost.Source, "reason", lost.Reason.Name(), "code", strconv.Itoa(int(lost.Reason)))
		s.add(copiesLost, l, float64(lost.Total))
		s.add(copiesUnacknowledged, l, float64(lost.Total-lost.Acknowledged))
	}
}
