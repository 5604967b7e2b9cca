package mqcore

import (
	"mqbridge/mqcore/message"
	"mqbridge/streamq"
)

// streamed is a copy that a source made, or lost.
type streamed struct {
	source *queue
	lost   error
}

// sendCopy takes a source's copy to its stream queue, and returns what that means for the put.
func (p *delivery) sendCopy(source *queue, l leg) error {
	placements, outcomes := len(p.placements), len(p.streamed)
	var err error
	if source.streamQoS != streamq.MustDuplicate {
		err = p.m.checkRoomForCopy(l.length)
	}
	if err == nil {
		err = p.sendTo(source.streamQ, "", l)
	}
	if err == nil && len(p.placements) == placements {
		if len(p.streamed) > outcomes {
			return nil // Every subscriber missed it, and each miss is counted.
		}
		err = message.Errorf(message.ReasonNoSubsMatched,
			"%s leads to a topic, and no subscription takes the copy; define one, or change STREAMQ", source.streamQ)
	}
	p.streamed = append(p.streamed, streamed{source, err})
	return streamq.Outcome(source.streamQoS, source.name, source.streamQ, err)
}

// copyPolicy returns which subscribers must take a copy, given the topic's PMSGDLV or NPMSGDLV.
// Under BESTEF the default, ALLDUR, would let one full subscriber cost the others their copies.
func copyPolicy(qos streamq.QoS, policy string) string {
	if qos == streamq.MustDuplicate || policy == "ALL" {
		return "ALL"
	}
	return "ALLAVAIL"
}

// turn returns the priority at which a leg waits on its queue.
func (placed *placement) turn(priority int32) int32 {
	switch q := placed.queue; {
	case q.fifo:
		return q.priority
	case q.boundForSink(&placed.leg) && placed.copyOf.fifo:
		return placed.copyOf.priority
	}
	return priority
}
