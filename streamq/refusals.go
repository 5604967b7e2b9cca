package streamq

import (
	"fmt"

	"mqbridge/mqcore/message"
)

// Queue is what the refusals need to know of a queue.
type Queue struct {
	Name string
	// StreamQ is blank unless the queue is a source.
	StreamQ string
}

// Lookup finds a queue in the configuration that is being judged.
type Lookup func(name string) (Queue, bool)

// Check returns the reason why a source cannot stream as it is configured, or
// nil. A configuration is allowed when every source in it passes (rule 23).
func Check(source Queue, lookup Lookup) error {
	if source.StreamQ == "" {
		return nil
	}
	target, exists := lookup(source.StreamQ)
	switch {
	case !exists || target.StreamQ == "":
		return nil
	case target.Name == source.Name:
		return refuse(14, message.ReasonStreamQDestConflict,
			"%s would stream to itself; name another queue in STREAMQ", source.Name)
	case target.StreamQ == source.Name:
		return refuse(14, message.ReasonStreamQDestConflict,
			"%s and %s would stream to each other in a loop; clear STREAMQ on one of them", source.Name, target.Name)
	}
	return refuse(13, message.ReasonStreamQDestConflict,
		"%s would stream to %s, which streams to %s, and chains are not allowed; clear STREAMQ on one of the two",
		source.Name, target.Name, target.StreamQ)
}

func refuse(rule int, reason message.Reason, format string, args ...any) error {
	return message.Errorf(reason, "streaming rule %d: %s", rule, fmt.Sprintf(format, args...))
}
