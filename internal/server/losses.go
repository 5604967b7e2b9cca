package server

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"mqbridge/config"
	"mqbridge/internal/flow/drain"
	"mqbridge/internal/payload/envelope"
	"mqbridge/internal/payload/mask"
	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// shallowDepth is what 100 messages a second fill in a quarter of an hour.
const shallowDepth = 90_000

// warnOfLosses logs the ways in which a message can fail to reach a sink, though all works as it is set up to.
func (s *server) warnOfLosses(m *mqcore.Manager, conn *mqcore.Conn, specs []drain.Spec) error {
	queues, err := conn.Objects(mqcore.LocalQueue)
	if err != nil {
		return err
	}
	// A sink that may skip messages has chosen to be best-effort, and one warning says so.
	wantsAll := map[string]string{}
	for _, spec := range specs {
		if spec.MaxBacklog > 0 {
			s.warnf("sink %s has maxBacklog %d, so in an outage it skips the oldest messages for good; if it must get them all, leave that out", spec.Name, spec.MaxBacklog)
		} else if spec.From == nil && wantsAll[spec.Queue] == "" {
			wantsAll[spec.Queue] = spec.Name
		}
		if sink := s.sink(spec.Name); maskClearsKey(sink) {
			s.warnf("sink %s has key %s, which its mask clears, so the records lose their keys and their order; list that field under keep or hash", sink.Name, sink.Kafka.Key)
		}
	}
	for _, q := range queues {
		if sink := wantsAll[q.Name]; sink != "" {
			s.warnOfDrainedQueue(q, sink)
		}
		if q.Attributes["STREAMQ"] == "" {
			continue
		}
		reach, _ := drain.ReachOf(m, conn, q.Attributes["STREAMQ"]) // warnOfSource reports one that leads nowhere.
		if i := slices.IndexFunc(reach.Queues, func(name string) bool { return wantsAll[name] != "" }); i >= 0 {
			s.warnOfCappedAlias(conn, q, wantsAll[reach.Queues[i]])
		}
	}
	return nil
}

func (s *server) warnf(format string, args ...any) { s.Logger.Warn(fmt.Sprintf(format, args...)) }

// warnOfDrainedQueue passes over a default MAXDEPTH, which loses nothing: copies go past it, and other puts are refused.
func (s *server) warnOfDrainedQueue(q mqcore.Object, sink string) {
	if depth, _ := strconv.Atoi(q.Attributes["MAXDEPTH"]); q.States("MAXDEPTH") && depth < shallowDepth {
		s.warnf("sink %s drains %s, which has MAXDEPTH(%d), so a short outage fills it, and then BESTEF copies are lost and other puts fail with 2053; "+
			"raise MAXDEPTH to cover your longest outage", sink, q.Name, depth)
	}
	s.warnOfCap(q, sink)
}

func (s *server) warnOfCappedAlias(conn *mqcore.Conn, source mqcore.Object, sink string) {
	if alias, err := conn.Object(mqcore.AliasQueue, source.Attributes["STREAMQ"]); err == nil {
		s.warnOfCap(alias, sink)
	}
}

func (s *server) warnOfCap(q mqcore.Object, sink string) {
	if tenths := catalog.CapExpiry(q.Attributes); tenths > 0 {
		s.warnf("queue %s has CAPEXPRY(%d), so messages expire if sink %s is %v behind; set CAPEXPRY(NOLIMIT)", q.Name, tenths, sink, time.Duration(tenths)*time.Second/10)
	}
}

// maskClearsKey tries the sink's mask on a message that has every kind of key.
func maskClearsKey(sink config.Sink) bool {
	var key envelope.Key
	if sink.Mask == nil || sink.Kafka == nil || key.UnmarshalText([]byte(sink.Kafka.Key)) != nil {
		return false
	}
	sample := &message.Record{SourceQueue: "Q", Message: *message.NewText("{}")}
	sample.MsgID[0], sample.CorrelID[0], sample.GroupID[0], sample.ReplyToQ = 1, 1, 1, "Q"
	if name, isProperty := strings.CutPrefix(string(key), "property:"); isProperty {
		sample.Properties = []message.Property{{Name: name, Value: "x"}}
	}
	masker, err := mask.New(*sink.Mask)
	if err != nil {
		return false
	}
	masked, err := masker.Apply(sample)
	return err == nil && key.Of(sample) != nil && key.Of(masked) == nil
}
