package mqcore

import (
	"bytes"
	"encoding/json"
	"strings"

	"mqbridge/internal/storage/store"
	"mqbridge/mqcore/message"
)

// The manager keeps its own state in keys too.
const (
	reservedSpaces = "mq."
	spaceStore     = reservedSpaces + "store"
	spaceObjects   = reservedSpaces + "objects"
	spaceClaims    = reservedSpaces + "claims"
)

const (
	maxKeyNameBytes  = 1 << 10
	maxKeyValueBytes = 256 << 10
	// maxKeyBytesPerUnit keeps one commit well within the journal's reserve.
	maxKeyBytesPerUnit = 8 << 20
)

// Key returns the value of a key. It may show a commit that is still being
// synced. Any Commit, even an empty one, waits for all those before it.
func (m *Manager) Key(space, name string) ([]byte, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, ok := m.state.Key(space, name)
	return bytes.Clone(value), ok
}

// Keys returns all the keys of a space, as Key would.
func (m *Manager) Keys(space string) map[string][]byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	keys := map[string][]byte{}
	for name, value := range m.state.Keys(space) {
		keys[name] = bytes.Clone(value)
	}
	return keys
}

// SetKey stores a value of up to 256 KiB as part of the unit of work, so that a
// program's progress commits with its puts and gets. Spaces that start with
// "mq." are the manager's.
func (c *Conn) SetKey(space, name string, value []byte) error {
	return c.changeKey(store.KeyChange{Space: space, Name: name, Value: bytes.Clone(value)})
}

// DeleteKey removes a key, if it exists, as part of the unit of work.
func (c *Conn) DeleteKey(space, name string) error {
	return c.changeKey(store.KeyChange{Space: space, Name: name, Delete: true})
}

func (c *Conn) changeKey(change store.KeyChange) error {
	nameBytes := len(change.Space) + len(change.Name)
	switch {
	case c.closed:
		return errConnClosed
	case strings.HasPrefix(change.Space, reservedSpaces):
		return message.Errorf(message.ReasonOptionsError, "key space %q is the queue manager's; choose another", change.Space)
	case nameBytes > maxKeyNameBytes || len(change.Value) > maxKeyValueBytes:
		return message.Errorf(message.ReasonOptionsError,
			"a key's space and name are limited to %d bytes, and its value to %d", maxKeyNameBytes, maxKeyValueBytes)
	case c.unit.keyBytes+nameBytes+len(change.Value) > maxKeyBytesPerUnit:
		return message.Errorf(message.ReasonSyncpointLimitReached,
			"a unit of work may change %d bytes of keys; commit sooner", maxKeyBytesPerUnit)
	}
	c.unit.keyBytes += nameBytes + len(change.Value)
	c.unit.commit.Keys = append(c.unit.commit.Keys, change)
	return nil
}

// jsonKey sets one of the manager's own keys.
func jsonKey(space, name string, value any) store.KeyChange {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err) // The manager's types all encode.
	}
	return store.KeyChange{Space: space, Name: name, Value: encoded}
}
