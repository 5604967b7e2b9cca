package http

import (
	"encoding/json"
	"fmt"
	"slices"

	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

const stateVersion = 1

// state is saved, as JSON, before each request.
type state struct {
	Version int `json:"v"`
	// Accepted is the id of the last message that got a 2xx. A restart may take
	// that one from the batch in doubt, so the last persistent one is kept too.
	Accepted           string `json:"accepted,omitempty"`
	AcceptedPersistent string `json:"acceptedPersistent,omitempty"`
	// Sending is what it takes to make the request in flight again, byte for byte.
	Sending []member `json:"sending,omitempty"`
	// Rejections counts the messages rejected since one was accepted, of which Rejected is the last.
	Rejections int    `json:"rejections,omitempty"`
	Rejected   string `json:"rejected,omitempty"`
}

// member is a message in a request.
type member struct {
	ID string `json:"id"`
	// Expiry is as it was first sent. The record's own counts down.
	Expiry int32 `json:"expiry"`
	// RecordVersion is that of the release that first sent it, and zero for version 1.
	RecordVersion int `json:"record,omitempty"`
}

func parseState(stored []byte) (state, error) {
	s := state{Version: stateVersion}
	if stored != nil && (json.Unmarshal(stored, &s) != nil || s.Version != stateVersion) {
		return s, fmt.Errorf("%w: the sink's state is not in format %d; run the release that wrote it", sinks.ErrUnrecognised, stateVersion)
	}
	return s, nil
}

func (s *state) encode() []byte {
	encoded, _ := json.Marshal(s) // Strings and numbers cannot fail.
	return encoded
}

// held counts the records, from the first, that are known to have been accepted.
func (s *state) held(records []*message.Record) int {
	for i, r := range slices.Backward(records) {
		if r.IsFrom(s.Accepted) || r.IsFrom(s.AcceptedPersistent) {
			return i + 1
		}
	}
	return 0
}

// sendingVersion1 reports whether the request in flight is from a release that wrote
// version 1 records, and gave a masked record the id of its original.
func (s *state) sendingVersion1() bool { return len(s.Sending) > 0 && s.Sending[0].RecordVersion == 0 }

// resume returns the leading records that were in flight, as they were then.
func (s *state) resume(records []*message.Record) (resumed []*message.Record) {
	for _, m := range s.Sending {
		if n := len(resumed); n < len(records) && records[n].IsFrom(m.ID) {
			asSent := *records[n]
			asSent.Expiry = m.Expiry
			if s.sendingVersion1() {
				asSent.ID = m.ID
			}
			resumed = append(resumed, &asSent)
		}
	}
	return resumed
}

func (s *state) send(parts []part) {
	s.Sending = make([]member, len(parts))
	for i, p := range parts {
		s.Sending[i] = p.member
	}
}

func (s *state) accept(last part) {
	s.Accepted, s.Sending, s.Rejections, s.Rejected = last.ID, nil, 0, ""
	if last.persistent {
		s.AcceptedPersistent = last.ID
	}
}
