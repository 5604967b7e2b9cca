package server

import (
	"errors"

	"mqbridge/config"
	"mqbridge/internal/mqsc"
	"mqbridge/mqcore"
)

// The key is there once a data folder has had its first objects.
const keySpace, keySeeded = "server", "seeded"

func privileged(m *mqcore.Manager) (*mqcore.Conn, error) {
	return m.Connect(mqcore.Identity{Application: "bridge serve", Privileged: true})
}

// prepare defines the developer objects that are due, and runs the start-up
// scripts. The key is written last, so a crash on the way repeats the work,
// while a developer object that an operator deletes later stays deleted.
func (s *server) prepare(m *mqcore.Manager) (err error) {
	conn, err := privileged(m)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	if err := s.defineDeveloperObjects(m, conn); err != nil {
		return err
	}
	if err := mqsc.StartupScripts(m, s.scripts, s.Logger); err != nil {
		return err
	}
	if err := mqsc.CheckListeners(conn, s.scripts, s.mqAddr); err != nil {
		return err
	}
	if _, seeded := m.Key(keySpace, keySeeded); seeded {
		return nil
	}
	if err := conn.SetKey(keySpace, keySeeded, []byte("1")); err != nil {
		return err
	}
	return conn.Commit()
}

func (s *server) defineDeveloperObjects(m *mqcore.Manager, conn *mqcore.Conn) error {
	// Most scripts need not be parsed once more to see that they ask for none.
	if len(s.scripts) > 0 && s.settings.Developer != config.DeveloperOn && !mqsc.Contain(s.scripts, "DEV.") {
		return nil
	}
	setup := developerSetup{conn, mqsc.UsesOf(s.scripts)}
	if setup.uses.Unrunnable { // StartupScripts will refuse them, and nothing must be left behind.
		return nil
	}
	_, seeded := m.Key(keySpace, keySeeded)
	if !setup.wanted(s.settings.Developer, len(s.scripts) > 0, seeded) {
		if s.settings.Developer == config.DeveloperOff {
			return nil
		}
		return setup.defineNeeded()
	}
	if len(s.scripts) > 0 && s.settings.Developer != config.DeveloperOn {
		s.Logger.Warn("the start-up scripts name a DEV.* object that they do not define, so the developer queues and channels are defined first; " +
			"set MQ_DEV to true to confirm that, or to false to do without them")
	}
	if seeded {
		if err := errors.Join(conn.DeleteKey(keySpace, keySeeded), conn.Commit()); err != nil {
			return err
		}
	}
	return setup.defineAll()
}
