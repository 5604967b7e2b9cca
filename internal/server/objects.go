package server

import (
	"errors"
	"slices"
	"strings"

	"mqbridge/config"
	"mqbridge/internal/admin/mqsc"
	"mqbridge/mqcore"
)

// The key is there once a data folder has had its first objects.
const keySpace, keySeeded = "server", "seeded"

func privileged(m *mqcore.Manager) (*mqcore.Conn, error) {
	return m.Connect(mqcore.Identity{Application: "bridge serve", Privileged: true})
}

// prepare configures a queue manager, and logs what that changed.
func (s *server) prepare(m *mqcore.Manager) error {
	changes, err := s.configure(m)
	for _, change := range changes {
		change.Log(s.Logger)
	}
	return err
}

// configure defines the developer objects that are due, and merges in the start-up
// scripts. It is one commit, so a crash or a failure on the way changes nothing.
func (s *server) configure(m *mqcore.Manager) (changes []mqsc.Change, err error) {
	conn, err := privileged(m)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	err = m.Atomically(func() (err error) {
		changes, err = s.defineObjects(m, conn)
		return err
	})
	if err != nil {
		return nil, err
	}
	return changes, nil
}

func (s *server) defineObjects(m *mqcore.Manager, conn *mqcore.Conn) ([]mqsc.Change, error) {
	_, seeded := m.Key(keySpace, keySeeded)
	startup := mqsc.Startup{Scripts: s.scripts, Logger: s.Logger}
	switch {
	case !seeded:
	case s.settings.Replication != nil && s.clusterIsAt(m, keyAppliedScripts, mqsc.Digest(s.scripts)):
		startup.History = mqsc.HistoryRunBefore
	default:
		startup.History = mqsc.HistoryUnknown
	}
	setup := developerSetup{conn: conn}
	missing := slices.DeleteFunc(slices.Concat(defaultObjects, namedOnlyObjects), setup.exists)
	if err := s.defineDeveloperObjects(m, conn, startup, seeded); err != nil {
		return nil, err
	}
	supplied := developerChanges(setup, missing)
	changes, err := startup.Apply(m)
	if err != nil {
		return nil, err
	}
	if err := mqsc.CheckListeners(conn, s.scripts, s.mqAddr); err != nil {
		return nil, err
	}
	if !seeded {
		err = errors.Join(conn.SetKey(keySpace, keySeeded, []byte("1")), conn.Commit())
	}
	return append(supplied, changes...), err
}

// developerChanges names, in one change, those of the missing objects that exist now.
func developerChanges(setup developerSetup, missing []developerObject) []mqsc.Change {
	var names []string
	for _, o := range missing {
		if setup.exists(o) {
			names = append(names, o.name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []mqsc.Change{{Action: mqsc.Defined, Subject: "developer objects", Detail: strings.Join(names, ", ")}}
}

func (s *server) defineDeveloperObjects(m *mqcore.Manager, conn *mqcore.Conn, startup mqsc.Startup, seeded bool) error {
	// Most scripts need not be parsed once more to see that they ask for none.
	if len(s.scripts) > 0 && s.settings.Developer != config.DeveloperOn && !mqsc.Contain(s.scripts, "DEV.") {
		return nil
	}
	setup := developerSetup{conn, mqsc.UsesOf(s.scripts)}
	if !setup.wanted(s.settings.Developer, len(s.scripts) > 0, seeded) {
		if s.settings.Developer == config.DeveloperOff || !startup.IsEdited(m) {
			return nil
		}
		return setup.defineNeeded()
	}
	if len(s.scripts) > 0 && s.settings.Developer != config.DeveloperOn {
		s.Logger.Warn("the start-up scripts name a DEV.* object that they do not define, so the developer queues and channels are defined first; " +
			"set MQ_DEV to true to confirm that, or to false to do without them")
	}
	return setup.defineAll()
}
