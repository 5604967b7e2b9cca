package queue

import (
	"encoding/json"
	"fmt"
	"slices"

	"mqbridge/mqcore/message"
	"mqbridge/sinks"
)

const (
	keySpace        = "sinks.queue"
	positionVersion = 1
)

// position is how far a batch has been put. It is stored as JSON, under the sink's name.
//
// It names records rather than counting them, because a batch that the first
// release left in doubt lacks its non-persistent members.
type position struct {
	Version        int    `json:"v"`
	Token          string `json:"token"`
	Last           string `json:"last"`
	LastPersistent string `json:"lastPersistent,omitempty"`
}

func (p *position) advance(r *message.Record) {
	p.Last = r.ID
	if r.Persistence == message.Persistent {
		p.LastPersistent = r.ID
	}
}

func (p *position) encode() []byte {
	stored, _ := json.Marshal(p) // Strings and numbers always encode.
	return stored
}

// heldOf returns how many of a batch's records a stored position covers.
func heldOf(batch sinks.Batch, stored []byte) (int, error) {
	var p position
	if err := json.Unmarshal(stored, &p); err != nil || p.Version != positionVersion {
		return 0, fmt.Errorf("%w: it is not in format %d; run the release that wrote it", sinks.ErrUnrecognised, positionVersion)
	}
	if p.Token != batch.Token {
		return 0, nil
	}
	for _, id := range []string{p.Last, p.LastPersistent} {
		if i := slices.IndexFunc(batch.Records, func(r *message.Record) bool { return r.IsFrom(id) }); i >= 0 {
			return i + 1, nil
		}
	}
	if p.LastPersistent != "" {
		return 0, fmt.Errorf("%w: message %s was put, but is not in the batch in doubt", sinks.ErrUnrecognised, p.LastPersistent)
	}
	return 0, nil
}
