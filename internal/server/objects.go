package server

import (
	"errors"
	"fmt"

	"mqbridge/internal/catalog"
	"mqbridge/internal/mqsc"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

const (
	defaultStreamQueue     = "DEV.STREAM.QUEUE"
	defaultDeadLetterQueue = "DEV.DEAD.LETTER.QUEUE"
	defaultChannel         = "DEV.APP.SVRCONN"
	largestDepth           = "999999999"
	longestMessage         = "104857600"

	// The key is there once a data folder has had its first objects.
	keySpace, keySeeded = "server", "seeded"
)

var defaultObjects = []struct {
	kind       mqcore.ObjectType
	name       string
	attributes mqcore.Attributes
}{
	{mqcore.LocalQueue, defaultStreamQueue, mqcore.Attributes{"MAXDEPTH": largestDepth}},
	{mqcore.LocalQueue, "DEV.QUEUE.1", mqcore.Attributes{"MAXDEPTH": largestDepth, "DEFPSIST": "YES", "STREAMQ": defaultStreamQueue, "STRMQOS": "MUSTDUP"}},
	{mqcore.LocalQueue, "DEV.QUEUE.2", nil},
	{mqcore.LocalQueue, "DEV.QUEUE.3", nil},
	{mqcore.LocalQueue, defaultDeadLetterQueue, nil},
	{mqcore.Topic, "DEV.BASE.TOPIC", mqcore.Attributes{"TOPICSTR": "dev/"}},
	{catalog.Channel, defaultChannel, mqcore.Attributes{"CHLTYPE": "SVRCONN", "MAXMSGL": longestMessage}},
	{catalog.Channel, "DEV.ADMIN.SVRCONN", mqcore.Attributes{"CHLTYPE": "SVRCONN", "MAXMSGL": longestMessage}},
	{catalog.ChlAuth, catalog.RecordName(catalog.ChlAuth, adminRule), adminRule},
}

// adminRule takes the place, on one channel, of the rule that keeps administrators off all of them.
var adminRule = mqcore.Attributes{"CHLAUTH": "DEV.ADMIN.SVRCONN", "TYPE": "BLOCKUSER", "USERLIST": "nobody"}

func privileged(m *mqcore.Manager) (*mqcore.Conn, error) {
	return m.Connect(mqcore.Identity{Application: "bridge serve", Privileged: true})
}

// prepare runs the start-up scripts, or else gives a new queue manager the
// default objects. The key is written last, so a crash on the way repeats the
// work, while a default object that an operator deletes later stays deleted.
func (s *server) prepare(m *mqcore.Manager) error {
	if err := mqsc.StartupScripts(m, s.scripts, s.Logger); err != nil {
		return err
	}
	if _, seeded := m.Key(keySpace, keySeeded); seeded {
		return nil
	}
	conn, err := privileged(m)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	if len(s.scripts) == 0 {
		if err := defineDefaults(conn); err != nil {
			return err
		}
	}
	if err := conn.SetKey(keySpace, keySeeded, []byte("1")); err != nil {
		return err
	}
	return conn.Commit()
}

func defineDefaults(conn *mqcore.Conn) error {
	for _, o := range defaultObjects {
		err := conn.Define(o.kind, o.name, o.attributes, mqcore.DefineOptions{})
		if err != nil && !errors.Is(err, message.ReasonObjectAlreadyExists) {
			return fmt.Errorf("define the default object %s: %w", o.name, err)
		}
	}
	return conn.Alter(mqcore.QMgr, "", mqcore.Attributes{"DEADQ": defaultDeadLetterQueue}, mqcore.AlterOptions{})
}
