package nats

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"mqbridge/sinks"
)

const (
	stateVersion = 1
	// maxAbandoned need only cover the attempts that could still be in transit.
	maxAbandoned = 16
)

// state is what the sink keeps in the journal.
type state struct {
	Version int `json:"version"`
	// Stream and Created tell the stream from a later one of the same name.
	Stream  string    `json:"stream"`
	Created time.Time `json:"created"`
	Subject string    `json:"subject"`
	// Sequence is the place in the stream up to which all is accounted for.
	// Whatever the sink sends next is stored after it.
	Sequence uint64 `json:"sequence"`
	// Abandoned has the tokens of the latest attempts that ended in doubt. A
	// message of theirs that lands late is no sign of a restored data folder.
	Abandoned []string `json:"abandoned,omitempty"`
	// PossibleRepeats counts the messages sent again without proof that they were missing.
	PossibleRepeats uint64 `json:"possibleRepeats,omitempty"`
}

func parseState(saved []byte) (state, error) {
	s := state{Version: stateVersion}
	if saved == nil {
		return s, nil
	}
	if err := json.Unmarshal(saved, &s); err != nil || s.Stream == "" || s.Version != stateVersion {
		return s, fmt.Errorf("%w: the saved state is not that of a NATS sink of this release", sinks.ErrUnrecognised)
	}
	return s, nil
}

func (s *state) isNew() bool { return s.Stream == "" }

func (s *state) abandon(token string) {
	if !slices.Contains(s.Abandoned, token) {
		s.Abandoned = append(s.Abandoned[max(len(s.Abandoned)+1-maxAbandoned, 0):], token)
	}
}

func (s *state) encode() []byte {
	encoded, _ := json.Marshal(s) // Its time came from JSON, and nothing else can fail.
	return encoded
}
