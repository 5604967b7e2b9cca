package server

import (
	"errors"
	"fmt"

	"mqbridge/internal/mqsc"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

const (
	defaultStreamQueue     = "DEV.STREAM.QUEUE"
	defaultDeadLetterQueue = "DEV.DEAD.LETTER.QUEUE"
	largestDepth           = "999999999"

	// The key is there once a data folder has had its first objects.
	keySpace, keySeeded = "server", "seeded"
)

var defaultQueues = []struct {
	name       string
	attributes mqcore.Attributes
}{
	{defaultStreamQueue, mqcore.Attributes{"MAXDEPTH": largestDepth}},
	{"DEV.QUEUE.1", mqcore.Attributes{"MAXDEPTH": largestDepth, "DEFPSIST": "YES", "STREAMQ": defaultStreamQueue, "STRMQOS": "MUSTDUP"}},
	{"DEV.QUEUE.2", nil},
	{"DEV.QUEUE.3", nil},
	{defaultDeadLetterQueue, nil},
}

func connect(m *mqcore.Manager) (*mqcore.Conn, error) {
	return m.Connect(mqcore.Identity{Application: "bridge serve", Privileged: true})
}

// prepare runs the start-up scripts, or else gives a new queue manager the
// default queues. The key is written last, so a crash on the way repeats the
// work, while a default queue that an operator deletes later stays deleted.
func (s *server) prepare(m *mqcore.Manager) error {
	if err := mqsc.StartupScripts(m, s.scripts, s.Logger); err != nil {
		return err
	}
	if _, seeded := m.Key(keySpace, keySeeded); seeded {
		return nil
	}
	conn, err := connect(m)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	if len(s.scripts) == 0 {
		for _, q := range defaultQueues {
			err := conn.Define(mqcore.LocalQueue, q.name, q.attributes, mqcore.DefineOptions{})
			if err != nil && !errors.Is(err, message.ReasonObjectAlreadyExists) {
				return fmt.Errorf("define the default queue %s: %w", q.name, err)
			}
		}
	}
	if err := conn.SetKey(keySpace, keySeeded, []byte("1")); err != nil {
		return err
	}
	return conn.Commit()
}
