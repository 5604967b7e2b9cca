package mca

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mqbridge/mqcore"
)

const (
	// controlSpace has a control for each channel that an operator has touched, by name.
	controlSpace = "channels"
	// partnerSpace and a receiver's name make the space of its partners.
	partnerSpace = "channels.partners."

	stateVersion = 1
	// maxPartners bounds the senders that one receiver remembers. Replicas with
	// throwaway data folders come as a new one at each start.
	maxPartners = 4096
)

// position is how far a receiver has committed one sender's messages.
type position struct {
	Seq   int32 `json:"seq"`
	LUWID luwid `json:"luwid,string"`
	// Taken counts the messages of that batch, from its first, and Durable the persistent ones among them.
	Taken   int32 `json:"taken,omitempty"`
	Durable int32 `json:"durable,omitempty"`
}

// partner is what a receiver commits with each batch.
type partner struct {
	position
	Seen time.Time `json:"seen"`
}

// progress is a sender's saved state, which it has from when it first meets a receiver.
type progress struct {
	Seq   int32 `json:"seq"`
	LUWID luwid `json:"luwid,string"`
	// Resets is the control's count as of the last reset that was carried out.
	Resets int `json:"resets,omitempty"`
}

// control is what operators have asked of a channel.
type control struct {
	Stopped bool `json:"stopped,omitempty"`
	// Queue is the transmission queue of a sender's sink, and blank while it has none.
	Queue string `json:"queue,omitempty"`
	// Resets counts RESET commands, of which the last asked for ResetTo.
	Resets  int   `json:"resets,omitempty"`
	ResetTo int32 `json:"resetTo,omitempty"`
}

type versioned[T any] struct {
	Version int `json:"v"`
	State   T   `json:"state"`
}

func encode[T partner | progress | control](state T) []byte {
	stored, _ := json.Marshal(versioned[T]{stateVersion, state}) // These types all encode.
	return stored
}

// decode returns the zero state for nil.
func decode[T partner | progress | control](stored []byte) (state T, err error) {
	if stored == nil {
		return state, nil
	}
	var v versioned[T]
	if err := json.Unmarshal(stored, &v); err != nil {
		return state, fmt.Errorf("read the channel's state: %w", err)
	}
	if v.Version != stateVersion {
		return state, fmt.Errorf("the channel's state has format %d and this release reads %d; run the release that wrote it", v.Version, stateVersion)
	}
	return v.State, nil
}

func (c *Channels) control(name string) (control, error) {
	stored, _ := c.Manager.Key(controlSpace, name)
	return decode[control](stored)
}

func (c *Channels) setControl(name string, to control) error {
	return c.withConn(func(conn *mqcore.Conn) error {
		if err := conn.SetKey(controlSpace, name, encode(to)); err != nil {
			return err
		}
		return conn.Commit()
	})
}

// forgetOldestPartner makes room for one more, if need be. The sender that is
// forgotten loses nothing: if it comes back, it stops until it is reset.
func (c *Channels) forgetOldestPartner(conn *mqcore.Conn, channel string) error {
	seen := map[string]time.Time{}
	for key, stored := range c.Manager.Keys(partnerSpace + channel) {
		p, _ := decode[partner](stored) // One that cannot be read goes first.
		seen[key] = p.Seen
	}
	if len(seen) < c.maxPartners {
		return nil
	}
	for _, r := range c.receiversOf(channel) {
		delete(seen, r.key)
	}
	if len(seen) == 0 {
		return errors.New("the channel has too many senders at once; give some another channel")
	}
	oldest := slices.MinFunc(slices.Collect(maps.Keys(seen)), func(a, b string) int { return seen[a].Compare(seen[b]) })
	return conn.DeleteKey(partnerSpace+channel, oldest)
}

// sinkName spells the two characters of a channel's name that a sink's may not have with a hyphen, which it may.
func sinkName(channel string) string {
	return "channel." + strings.NewReplacer("/", "-s", "%", "-p").Replace(channel)
}
