package server

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"mqbridge/internal/admin/mqsc"
	"mqbridge/internal/kafka/connect/conf"
	"mqbridge/mqcore"
)

const (
	// A cluster keeps an applied record for the scripts, and one for each declared connector.
	keyAppliedScripts   = "applied/scripts"
	keyAppliedConnector = "applied/connector/"

	appliedVersion = 1
	keptDigests    = 16
)

// applied is which texts of a declaration a cluster has carried out. It tells a
// roll-back from a standby that a rolling update has yet to reach.
type applied struct {
	Version int `json:"version"`
	// Digests end with that of the text in force, which was applied At.
	Digests []string  `json:"digests"`
	At      time.Time `json:"at"`
}

// isAheadOf reports whether a text has been succeeded since a process read it. One that
// was read after its successor came in is a roll-back.
func (a applied) isAheadOf(digest string, read time.Time) bool {
	return slices.Contains(a.Digests, digest) && !a.isAt(digest) && !read.After(a.At)
}

func (a applied) isAt(digest string) bool {
	return len(a.Digests) > 0 && a.Digests[len(a.Digests)-1] == digest
}

func loadApplied(m *mqcore.Manager, key string) (a applied, err error) {
	stored, ok := m.Key(keySpace, key)
	if ok && (json.Unmarshal(stored, &a) != nil || a.Version != appliedVersion) {
		err = fmt.Errorf("the record %s is in a format that this release does not know; run the newer release that wrote it", key)
	}
	return a, err
}

// clusterIsAt reports whether a text is the last that a cluster has carried out.
func (s *server) clusterIsAt(m *mqcore.Manager, key, digest string) bool {
	a, _ := loadApplied(m, key) // due reports a record that cannot be read.
	return s.settings.Replication != nil && a.isAt(digest)
}

func (a applied) with(digest string, now time.Time) applied {
	digests := append(slices.DeleteFunc(slices.Clone(a.Digests), func(d string) bool { return d == digest }), digest)
	return applied{Version: appliedVersion, Digests: digests[max(0, len(digests)-keptDigests):], At: now}
}

func connectorDigest(f conf.File) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", f.Config))) // which sorts the keys
}

// declarations are the scripts and the connectors' files that one life of a queue manager carries out.
type declarations struct {
	scripts    bool
	connectors []Connector
	// records are stored once all is carried out, so if the failover fails, an instance with the earlier files brings those back.
	records map[string]applied
	// rehearsed, if set, takes the changes in place of the log.
	rehearsed *[]mqsc.Change
}

// due settles what this life carries out. A recovery carries out nothing, as the files have not been read again.
func (s *server) due(m *mqcore.Manager) (d declarations, err error) {
	if s.started {
		return d, nil
	}
	if s.member == nil {
		return declarations{scripts: true, connectors: s.declared}, nil
	}
	d.records = map[string]applied{}
	wanted := func(key, digest string) bool {
		a, loadErr := loadApplied(m, key)
		err = errors.Join(err, loadErr)
		if a.isAheadOf(digest, s.member.joined) {
			return false
		}
		if !a.isAt(digest) {
			d.records[key] = a.with(digest, time.Now())
		}
		return true
	}
	d.scripts = len(s.scripts) == 0 || wanted(keyAppliedScripts, mqsc.Digest(s.scripts))
	if !d.scripts {
		s.Logger.Info("the start-up scripts are not applied, as this cluster has applied newer ones since this instance read them")
	}
	for _, c := range s.declared {
		if wanted(keyAppliedConnector+c.Name, connectorDigest(c.File)) {
			d.connectors = append(d.connectors, c)
		}
	}
	return d, err
}

func (d declarations) record(m *mqcore.Manager) (err error) {
	if len(d.records) == 0 {
		return nil
	}
	conn, err := privileged(m)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	for key, a := range d.records {
		value, err := json.Marshal(a)
		if err == nil {
			err = conn.SetKey(keySpace, key, value)
		}
		if err != nil {
			return err
		}
	}
	return conn.Commit()
}
