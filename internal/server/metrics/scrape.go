package metrics

import (
	"slices"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
)

type metric struct {
	name, help string
	kind       dto.MetricType
}

func gauge(name, help string) *metric   { return &metric{name, help, dto.MetricType_GAUGE} }
func counter(name, help string) *metric { return &metric{name, help, dto.MetricType_COUNTER} }

// untyped is for those of mq_prometheus's names that Prometheus's conventions forbid
// to their real type, such as a counter without _total. Queries ignore the type.
func untyped(name, help string) *metric { return &metric{name, help, dto.MetricType_UNTYPED} }

// labels are never changed, so all the series of one object share them.
type labels []*dto.LabelPair

// with adds names and values, which alternate. To Prometheus a blank value is no label.
func (l labels) with(pairs ...string) labels {
	more := append(make(labels, 0, len(l)+len(pairs)/2), l...)
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" { // One value that is not UTF-8 would make Prometheus refuse the whole scrape.
			more = append(more, &dto.LabelPair{Name: new(pair[0]), Value: new(strings.ToValidUTF8(pair[1], "\uFFFD"))})
		}
	}
	return more
}

// scrape builds the families itself. A registry would copy, hash and sort the
// labels of every series, and 10,000 queues have over 100,000 series.
// In return, callers must add no series twice.
type scrape struct {
	now time.Time
	// own and ibm are the queue manager's labels, on our names and on mq_prometheus's.
	own, ibm labels
	families []*dto.MetricFamily
	familyOf map[*metric]*dto.MetricFamily
}

func newScrape(now time.Time) *scrape {
	return &scrape{now: now, familyOf: map[*metric]*dto.MetricFamily{}}
}

func (s *scrape) add(m *metric, l labels, value float64) {
	family := s.familyOf[m]
	if family == nil {
		family = &dto.MetricFamily{Name: &m.name, Help: &m.help, Type: &m.kind}
		s.familyOf[m], s.families = family, append(s.families, family)
	}
	series := &dto.Metric{Label: l}
	switch m.kind {
	case dto.MetricType_GAUGE:
		series.Gauge = &dto.Gauge{Value: &value}
	case dto.MetricType_COUNTER:
		series.Counter = &dto.Counter{Value: &value}
	default:
		series.Untyped = &dto.Untyped{Value: &value}
	}
	family.Metric = append(family.Metric, series)
}

// age is in whole seconds. It is 0 for no time, and for a put time that its sender set in the future.
func (s *scrape) age(t time.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return float64(max(s.now.Sub(t), 0) / time.Second)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
