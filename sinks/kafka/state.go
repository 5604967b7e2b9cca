package kafka

import (
	"encoding/json"
	"fmt"

	"mqbridge/sinks"
)

// formatVersion is the version of both stored formats, state and marker.
const formatVersion = 1

// state is what the journal keeps for the sink, as JSON.
type state struct {
	Version int `json:"kafka"`
	destination
	// Marker is the last one committed. It is nil until marker 0 is written;
	// from then on, to find none in Kafka is never normal.
	Marker *position `json:"marker,omitempty"`
}

// destination says where batches and their markers went. Ids are empty where
// the brokers are too old to have them.
type destination struct {
	ClusterID       string  `json:"clusterId,omitempty"`
	Topic           topicID `json:"topic,omitzero"`
	StateTopic      topicID `json:"stateTopic,omitzero"`
	TransactionalID string  `json:"transactionalId,omitempty"`
}

type topicID struct {
	Name string `json:"name"`
	ID   string `json:"id,omitempty"`
}

// position is a marker and its offset in partition 0 of the state topic.
type position struct {
	Batch  uint64 `json:"batch"`
	Token  string `json:"token"`
	Offset int64  `json:"offset"`

	refused refusals
}

// refusals counts the messages of a batch that did not go to the topic. They are
// in its marker so that a batch in doubt is counted as it was sent.
type refusals struct {
	DeadLettered int `json:"deadLettered,omitempty"`
	Discarded    int `json:"discarded,omitempty"`
}

// marker is the JSON value of a record in the state topic, whose key is the
// transactional id. Marker 0, which precedes the first batch, has an empty token.
type marker struct {
	Version int    `json:"version"`
	Batch   uint64 `json:"batch"`
	Token   string `json:"token"`
	refusals
}

func parseState(data []byte) (state, error) {
	if len(data) == 0 {
		return state{Version: formatVersion}, nil
	}
	var s state
	if err := json.Unmarshal(data, &s); err != nil || s.Version != formatVersion {
		return state{}, unrecognised("the saved progress was written by another kind of sink or by a later release")
	}
	return s, nil
}

func (s state) encode() []byte {
	data, _ := json.Marshal(s) // Strings and integers always encode.
	return data
}

func encodeMarker(batch sinks.Batch, refused refusals) []byte {
	data, _ := json.Marshal(marker{Version: formatVersion, Batch: batch.Number, Token: batch.Token, refusals: refused})
	return data
}

func parseMarker(value []byte, offset int64) (*position, error) {
	var m marker
	if err := json.Unmarshal(value, &m); err != nil || m.Version != formatVersion {
		return nil, unrecognised("the marker at offset %d of the state topic was deleted, or written by another program or a later release", offset)
	}
	return &position{Batch: m.Batch, Token: m.Token, Offset: offset, refused: m.refusals}, nil
}

func unrecognised(format string, args ...any) error {
	return fmt.Errorf("%w: %s", sinks.ErrUnrecognised, fmt.Sprintf(format, args...))
}

// movedTo returns the state for going on at the destination that the settings
// now lead to, or an error if that could lose or double messages.
func (s state) movedTo(now destination, inDoubt bool) (state, error) {
	was := s.destination
	s.destination = now
	if s.Marker == nil {
		return s, nil
	}
	for _, pair := range [][2]topicID{{was.Topic, now.Topic}, {was.StateTopic, now.StateTopic}} {
		if pair[0].Name == pair[1].Name && differ(pair[0].ID, pair[1].ID) {
			return s, unrecognised("topic %s was deleted and created again, and has lost what the sink wrote to it", pair[0].Name)
		}
	}
	markersMoved := was.StateTopic.Name != now.StateTopic.Name || was.TransactionalID != now.TransactionalID
	if inDoubt && (markersMoved || was.Topic.Name != now.Topic.Name) {
		return s, unrecognised("the settings changed while a batch was in doubt; go back to topic %s, state topic %s and the prefix of transactional id %s until it is settled",
			was.Topic.Name, was.StateTopic.Name, was.TransactionalID)
	}
	if markersMoved {
		s.Marker = nil
	}
	return s, nil
}

// differ reports whether two ids are both known and not the same.
func differ(a, b string) bool { return a != "" && b != "" && a != b }

// checkMarker accepts only what this store can have left in Kafka: the marker
// that it last settled, or that of the batch in doubt. found is nil for none.
func (s state) checkMarker(found *position, inDoubt *sinks.Batch) error {
	var want position
	if s.Marker != nil {
		want = *s.Marker
	}
	switch {
	case found == nil && s.Marker == nil:
		return nil
	case found == nil:
		return unrecognised("topic %s no longer holds the marker of batch %d; Kafka has lost data or was restored from an older copy", s.StateTopic.Name, want.Batch)
	case found.Token == want.Token, inDoubt != nil && found.Token == inDoubt.Token:
		return nil
	}
	return unrecognised("Kafka's last batch from this sink is number %d, which this data folder did not send (its own last is %d); the folder was restored from an older copy, or a copy of it has run elsewhere",
		found.Batch, want.Batch)
}
