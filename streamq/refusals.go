package streamq

import (
	"fmt"
	"slices"
	"strings"

	"mqbridge/mqcore/message"
)

// Queue is what the refusals need to know of a queue. One that is named but not
// defined has only its Name.
type Queue struct {
	Name string
	// StreamQ is blank unless the queue is a source, and StreamsTo is the local
	// queue that it resolves to, if any.
	StreamQ, StreamsTo string
	// Model, Transmission and Shared are set for QMODEL, USAGE(XMITQ) and QSGDISP(SHARED).
	Model, Transmission, Shared bool
	// Subscription names one whose destination is this queue, if there is any.
	Subscription string
}

const (
	systemPrefix      = "SYSTEM."
	defaultLocalQueue = "SYSTEM.DEFAULT.LOCAL.QUEUE"
)

// systemSources are the SYSTEM.* queues that may have STREAMQ.
var systemSources = []string{
	defaultLocalQueue,
	"SYSTEM.DEFAULT.MODEL.QUEUE",
	"SYSTEM.JMS.TEMP.QUEUE",
	"SYSTEM.JMS.TEMPQ.MODEL",
	"SYSTEM.ADMIN.ACCOUNTING.QUEUE",
	"SYSTEM.ADMIN.ACTIVITY.QUEUE",
	"SYSTEM.ADMIN.STATISTICS.QUEUE",
	"SYSTEM.ADMIN.CHANNEL.EVENT",
	"SYSTEM.ADMIN.COMMAND.EVENT",
	"SYSTEM.ADMIN.CONFIG.EVENT",
	"SYSTEM.ADMIN.LOGGER.EVENT",
	"SYSTEM.ADMIN.PERFM.EVENT",
	"SYSTEM.ADMIN.PUBSUB.EVENT",
	"SYSTEM.ADMIN.QMGR.EVENT",
}

// Check returns why a source cannot stream as it is configured, or nil. The path
// is the queue that its STREAMQ names, and then each queue of this queue manager
// that the name resolves to, short of any transmission queue.
//
// A configuration is allowed when every source in it passes (rule 23).
func Check(source Queue, path []Queue) error {
	if source.StreamQ == "" {
		return nil
	}
	if err := checkSource(source); err != nil {
		return err
	}
	for i, target := range path {
		streams := source.Name + " would stream to " + target.Name
		if i > 0 {
			streams += " through " + path[0].Name
		}
		if err := checkTarget(source, target, streams); err != nil {
			return err
		}
	}
	return nil
}

func checkSource(source Queue) error {
	streams := fmt.Sprintf("%s would have STREAMQ(%s)", source.Name, source.StreamQ)
	switch {
	case source.Subscription != "":
		return refuse(15, message.ReasonStreamQConflict,
			"%s and be the destination of subscription %q; add another subscription to get a second copy", streams, source.Subscription)
	case source.Transmission:
		return refuse(16, message.ReasonStreamQConflict, "%s and be a transmission queue; set STREAMQ(' ') on it", streams)
	case source.Shared:
		return refuse(17, message.ReasonStreamQNotSupported, "%s and be a shared queue; set STREAMQ(' ') or QSGDISP(QMGR)", streams)
	case strings.HasPrefix(source.Name, systemPrefix) && !slices.Contains(systemSources, source.Name):
		return refuse(18, message.ReasonStreamQNotSupported,
			"%s, which among SYSTEM.* queues only the default, JMS temporary, event, accounting, activity and statistics queues may", streams)
	}
	return nil
}

func checkTarget(source, target Queue, streams string) error {
	switch {
	case target.Name == source.Name:
		return refuse(14, message.ReasonStreamQDestConflict,
			"%s, which is a loop; name another queue, or give STREAMQ(' ') if it is inherited", streams)
	case target.Model:
		return refuse(19, message.ReasonStreamQDestNotSupp, "%s, which is a model queue; name a local, alias or remote queue", streams)
	case strings.HasPrefix(target.Name, systemPrefix) && target.Name != defaultLocalQueue:
		return refuse(20, message.ReasonStreamQDestNotSupp, "%s, which is a SYSTEM.* queue; name a queue of your own", streams)
	case target.Shared:
		return refuse(21, message.ReasonStreamQDestNotSupp, "%s, which is a shared queue; name one with QSGDISP(QMGR)", streams)
	case target.StreamsTo == source.Name:
		return refuse(14, message.ReasonStreamQDestConflict, "%s, which streams back in a loop; set STREAMQ(' ') on one of the two", streams)
	case target.StreamQ != "":
		return refuse(13, message.ReasonStreamQDestConflict,
			"%s, which streams to %s in a chain; set STREAMQ(' ') on one of the two", streams, target.StreamQ)
	}
	return nil
}

// CheckDynamic returns why a dynamic queue's STREAMQ cannot become another, or nil (rule 22).
func CheckDynamic(queue Queue, streamQ string) error {
	if streamQ == queue.StreamQ {
		return nil
	}
	return refuse(22, message.ReasonStreamQNotSupported,
		"%s is a dynamic queue, whose STREAMQ cannot change from '%s' to '%s'; alter its model, and create the queue again",
		queue.Name, queue.StreamQ, streamQ)
}

func refuse(rule int, reason message.Reason, format string, args ...any) error {
	return message.Errorf(reason, "streaming rule %d: %s", rule, fmt.Sprintf(format, args...))
}
