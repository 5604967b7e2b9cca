// Package streamq is the rules of streaming queues, as pure functions: what a
// copy holds, what a failed copy means for the put, and which configurations
// are refused.
//
// A queue with STREAMQ set is a source, and the queue that it names is its
// stream queue. docs/streaming.md numbers the rules.
package streamq

import "mqbridge/mqcore/message"

// QoS is a source's STRMQOS.
type QoS string

const (
	// BestEffort lets a put succeed without its copy.
	BestEffort QoS = "BESTEF"
	// MustDuplicate fails a put whose copy cannot be made.
	MustDuplicate QoS = "MUSTDUP"
)

// generatedReports are the options that make a queue manager send a report:
// COA, COD, expiration, exception and activity, with their data variants.
const generatedReports = 0x07E03F04

// CopyReport returns a copy's report options, given the original's (rule 6).
func CopyReport(original int32) int32 { return original &^ generatedReports }

// CopyExpiry is the expiry with which a copy sets out, whatever the original's.
// Each CAPEXPRY on the way to the stream queue then caps it (rule 5).
const CopyExpiry = message.ExpiryUnlimited

// CapExpiry returns the lower of an expiry and a cap, either of which may be unlimited.
func CapExpiry(expiry, limit int32) int32 {
	if limit != message.ExpiryUnlimited && (expiry == message.ExpiryUnlimited || limit < expiry) {
		return limit
	}
	return expiry
}

// Outcome returns the error of a put whose copy failed for the given cause. Under
// BESTEF that is nil, and the copy is lost (rules 9 and 10).
func Outcome(qos QoS, source, streamQueue string, cause error) error {
	if cause == nil || qos != MustDuplicate {
		return nil
	}
	return message.Errorf(message.ReasonOf(cause),
		"put to %s refused, as STRMQOS(MUSTDUP) needs a copy on stream queue %s: %w",
		source, streamQueue, cause)
}
