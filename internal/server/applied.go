package server

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"mqbridge/internal/connect/conf"
	"mqbridge/internal/mqsc"
	"mqbridge/mqcore"
)

const (
	// A cluster keeps an applied record for the scripts, and one for each declared connector.
	keyAppliedScripts   = "applied/scripts"
	keyAppliedConnector = "applied/connector/"

	appliedVersion = 1
	keptDigests    = 16
)

// applied is which texts of a declaration a cluster has carried out. It lets a
// take-over leave alone what operators have altered, yet bring in a changed file.
type applied struct {
	Version int `json:"version"`
	// Digests end with that of the text in force, which was applied At.
	Digests []string  `json:"digests"`
	At      time.Time `json:"at"`
}

// wants reports whether a process that read a text at some time should apply it. One
// that was in force before is a roll-back if it was read since its successor came in.
// Otherwise its reader is a standby that a rolling update has yet to reach.
func (a applied) wants(digest string, read time.Time) bool {
	i := slices.Index(a.Digests, digest)
	return i < 0 || i < len(a.Digests)-1 && read.After(a.At)
}

func (a applied) with(digest string, now time.Time) applied {
	digests := append(slices.DeleteFunc(slices.Clone(a.Digests), func(d string) bool { return d == digest }), digest)
	return applied{Version: appliedVersion, Digests: digests[max(0, len(digests)-keptDigests):], At: now}
}

// scriptsDigest ignores comments, line endings and the files' names, which may differ between machines.
func scriptsDigest(scripts []mqsc.Script) string {
	sum := sha256.New()
	for _, script := range scripts {
		for _, statement := range script.Statements {
			if statement.Text != "" {
				fmt.Fprintf(sum, "%q\n", statement.Text)
			}
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func connectorDigest(f conf.File) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", f.Config))) // which sorts the keys
}

// declarations are the scripts and the connectors' files that one life of a queue manager carries out.
type declarations struct {
	scripts    bool
	connectors []Connector
	// records are stored once all is carried out, so a crash on the way repeats the work.
	records map[string]applied
}

// due settles what this life carries out. A recovery carries out nothing, as it
// must not undo what operators have altered since the start.
func (s *server) due(m *mqcore.Manager) (d declarations, err error) {
	if s.started {
		return d, nil
	}
	if s.member == nil {
		return declarations{scripts: true, connectors: s.declared}, nil
	}
	d.records = map[string]applied{}
	wanted := func(key, digest string) bool {
		var a applied
		if stored, ok := m.Key(keySpace, key); ok && (json.Unmarshal(stored, &a) != nil || a.Version != appliedVersion) {
			err = fmt.Errorf("the record %s is in a format that this release does not know; run the newer release that wrote it", key)
		}
		if !a.wants(digest, s.member.joined) {
			return false
		}
		d.records[key] = a.with(digest, time.Now())
		return true
	}
	if d.scripts = len(s.scripts) == 0 || wanted(keyAppliedScripts, scriptsDigest(s.scripts)); !d.scripts {
		s.Logger.Info("the start-up scripts are not run, as this cluster has run them before")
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
