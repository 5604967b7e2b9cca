package connect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"mqbridge/internal/kafka/connect/conf"
	"mqbridge/mqcore"
)

const (
	// keySpace holds one key a connector, named as its sink.
	keySpace      = "connect"
	storedVersion = 1

	maxConnectors = 500
	// maxStoredBytes is within what a journal key holds.
	maxStoredBytes = 250 << 10
)

// state is one of Connect's states of a connector or task.
type state string

const (
	running    state = "RUNNING"
	paused     state = "PAUSED"
	stopped    state = "STOPPED"
	failed     state = "FAILED"
	restarting state = "RESTARTING"
)

// stored is what the journal holds of a connector, as JSON.
type stored struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	// Config has its placeholders unresolved, and is never changed in place.
	Config conf.Config `json:"config"`
	// State is running, paused or stopped.
	State state `json:"state"`
	// PausedTasks is how many tasks there were at the pause. Connect makes none until the resume.
	PausedTasks int `json:"pausedTasks,omitempty"`
	// Trusted marks a config from the operator's own file.
	Trusted bool `json:"trusted,omitempty"`
	// Local marks a config that an instance of a replicated queue manager has found to read
	// a local queue. Another instance would take the first one's address for a stranger's.
	Local bool `json:"local,omitempty"`
	// Pending says that the sink may not have been given Config and State yet.
	Pending bool `json:"pending,omitempty"`
	// TopicsResetAt is the sink's count of deliveries when its topics were last reset.
	TopicsResetAt uint64 `json:"topicsResetAt,omitempty"`
}

func newStored(name string, config conf.Config, initialState string) (stored, error) {
	s := stored{
		Version: storedVersion, Name: name, Config: conf.Config{"name": name}, Pending: true,
		State: cmp.Or(state(strings.ToUpper(initialState)), running),
	}
	maps.Copy(s.Config, config)
	if s.Config["name"] != name {
		return s, badRequest("Connector name configuration (%s) doesn't match connector name in the URL (%s)", s.Config["name"], name)
	}
	if s.State != running && s.State != paused && s.State != stopped {
		return s, malformed("initial_state is %q; give RUNNING, PAUSED or STOPPED", initialState)
	}
	if len(s.encode()) > maxStoredBytes {
		return s, tooLarge()
	}
	return s, checkName(name)
}

// succeed gives s, a new config for old, all that outlasts a config.
func (s *stored) succeed(old stored) {
	s.State, s.PausedTasks, s.TopicsResetAt = old.State, old.PausedTasks, old.TopicsResetAt
	same := maps.Equal(s.Config, old.Config)
	s.Trusted, s.Local, s.Pending = same && old.Trusted, same && old.Local, !same || old.Pending
}

func (s stored) encode() []byte {
	value, _ := json.Marshal(s) // Strings and numbers cannot fail.
	return value
}

func decodeStored(value []byte) (s stored, err error) {
	if err := json.Unmarshal(value, &s); err != nil {
		return s, fmt.Errorf("a stored connector cannot be read: %w", err)
	}
	if s.Version != storedVersion {
		return s, fmt.Errorf("connector %q is stored in format %d, which this release does not read; run the release that wrote it", s.Name, s.Version)
	}
	return s, nil
}

func (c *Connectors) checkRoom(name string) error {
	if _, err := c.find(name); err != nil && len(c.all()) >= maxConnectors {
		return badRequest("there are %d connectors, which is the limit; delete one first", maxConnectors)
	}
	return nil
}

// write makes k durable.
func (c *Connectors) write(k connector) error {
	if err := c.checkRoom(k.Name); err != nil {
		return err
	}
	return c.commit(func(conn *mqcore.Conn) error { return conn.SetKey(keySpace, SinkName(k.Name), k.encode()) })
}

// save makes k durable, and then visible.
func (c *Connectors) save(k connector) error {
	if err := c.write(k); err != nil {
		return err
	}
	c.show(k)
	return nil
}

func (c *Connectors) erase(name string) error {
	return c.commit(func(conn *mqcore.Conn) error { return conn.DeleteKey(keySpace, SinkName(name)) })
}

func (c *Connectors) commit(change func(*mqcore.Conn) error) error {
	conn, err := c.o.Manager.Connect(mqcore.Identity{Privileged: true})
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }() // Commit has the last word.
	if err := change(conn); err != nil {
		return err
	}
	return conn.Commit()
}
