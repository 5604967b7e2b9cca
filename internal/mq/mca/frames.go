package mca

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"time"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
)

// The bodies of frames. What follows the bar is this product's own, and product names its version.
//
//	RESYNC   length, last sequence number | whether the sender has met a receiver
//	RESET    length, next sequence number
//	MESSAGE  MSH, MQXQH, data | the message's JSON record without its body
//	STATUS   length, code, reason | known, sequence number, taken, durable, pause in ms, text
const (
	product = "MQBR00000001"

	mshBytes = 20
	// maxTrailerBytes has room for the most properties there can be, all escaped.
	maxTrailerBytes = 2 << 20
	maxTextBytes    = 1 << 10
)

// luwid names one attempt at a batch.
type luwid uint64

func luwidOf(f mqwire.Fields) luwid { return luwid(uint32(f.Int(0))) | luwid(uint32(f.Int(4)))<<32 }

// luwidFor is never 0, which stands for no batch.
func luwidFor(token string) luwid {
	sum := sha256.Sum256([]byte(token))
	return max(luwidOf(mqwire.Fields{Data: sum[:], Order: order}), 1)
}

// advance returns the sequence number n after seq. The one after wrap is 1.
func advance(seq int32, n int, wrap int32) int32 {
	if n == 0 {
		return seq
	}
	return int32((int64(min(seq, wrap))+int64(n)-1)%int64(wrap) + 1)
}

// report is the body of a STATUS.
type report struct {
	status mqwire.Status
	reason message.Reason
	// known is set if the receiver has a position for the sender.
	known bool
	position
	// pause is how long to wait before sending the next message again.
	pause time.Duration
	text  string
}

func number(b bool) int32 {
	if b {
		return 1
	}
	return 0
}

func (r report) body() []byte {
	body := order.Append(nil, 12, int32(r.status), int32(r.reason), number(r.known), r.Seq, r.Taken, r.Durable, int32(r.pause.Milliseconds()))
	return append(body, r.text[:min(len(r.text), maxTextBytes)]...)
}

func parseReport(f frame) report {
	return report{
		status: mqwire.Status(f.Int(4)), reason: message.Reason(f.Int(8)), known: f.Int(12) != 0,
		position: position{Seq: f.Int(16), LUWID: f.luwid, Taken: f.Int(20), Durable: f.Int(24)},
		pause:    time.Duration(f.Int(28)) * time.Millisecond, text: string(f.From(32).Data),
	}
}

// refusal is the far end closing the channel.
type refusal struct{ report }

var explanations = map[mqwire.Status]string{
	mqwire.StatusNoChannel:          "has no channel of this name; define it there with CHLTYPE(RCVR)",
	mqwire.StatusWrongChannelType:   "has a channel of this name that is not a RCVR; rename one",
	mqwire.StatusQMgrUnavailable:    "is not available",
	mqwire.StatusSequenceError:      "does not agree on the sequence number; run RESET CHANNEL and START CHANNEL at the sender",
	mqwire.StatusCannotStore:        "cannot store the next message, which stays on the transmission queue",
	mqwire.StatusClosedByUser:       "ended the channel",
	mqwire.StatusSecurityFailure:    "does not let this sender in; its log says which CHLAUTH rule it needs",
	mqwire.StatusWrapValue:          "has another SEQWRAP; give both ends the same",
	mqwire.StatusChannelUnavailable: "has stopped the channel; run START CHANNEL there",
	mqwire.StatusCipher:             "wants another cipher; give both ends the same SSLCIPH",
	mqwire.StatusPeerName:           "has an SSLPEER that this certificate does not match",
	mqwire.StatusClientCertificate:  "wants a certificate that it trusts from this sender",
	mqwire.StatusNegotiationFailed:  "cannot agree on terms; message channels only join two bridges",
}

func (r *refusal) Error() string {
	text := "the far end " + cmp.Or(explanations[r.status], fmt.Sprintf("closed the channel with status %d", r.status))
	if r.text != "" {
		text += fmt.Sprintf(": %q", r.text)
	}
	return text
}

// appendMessage appends a message of a transmission queue. The record behind it carries what an
// MQXQH has no place for, so that the message itself need not change: properties, SourceQueue,
// the mark of a masked message, and what is kept of a copy's original.
func appendMessage(dst []byte, seq int32, record *message.Record, sourceQueue string) []byte {
	trailer := message.Record{
		SourceQueue: sourceQueue, Masked: record.Masked, Original: record.Original, ReplayOf: record.ReplayOf, Moves: record.Moves,
		Message: record.Message,
	}
	trailer.Body = nil
	start := len(dst)
	dst = order.Append(append(dst, "MSH "...), seq, int32(len(record.Body)), 0, 0)
	dst = trailer.AppendJSON(append(dst, record.Body...))
	order.Append(dst[:start+16], int32(len(dst)-start-mshBytes))
	return dst
}

// arrival is a message as it is to be put.
type arrival struct {
	seq int32
	to  message.TransmissionHeader
	// durable is set if the sender would still have it after a restart.
	durable bool
	*message.Record
}

func parseMessage(f mqwire.Fields) (arrival, error) {
	const longestName = 48
	body := f.Bytes(mshBytes, int(f.Int(8)))
	if f.Text(0, 4) != "MSH" || body == nil || int(f.Int(16)) != len(f.Data)-mshBytes {
		return arrival{}, fmt.Errorf("%w: a message's lengths do not add up", mqwire.ErrMalformed)
	}
	record, err := message.ParseRecord(f.From(mshBytes + len(body)).Data)
	if err != nil || len(record.SourceQueue) > longestName {
		return arrival{}, fmt.Errorf("%w: a message's record cannot be read", mqwire.ErrMalformed)
	}
	record.Body = body
	a := arrival{seq: f.Int(4), durable: record.Persistence == message.Persistent, Record: record}
	if a.to, err = record.RemoveTransmissionHeader(); err != nil {
		return arrival{}, fmt.Errorf("%w: %w", mqwire.ErrMalformed, err)
	}
	return a, nil
}
