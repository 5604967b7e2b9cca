package mqsc

import (
	"cmp"
	"errors"
	"log/slog"
	"sync"

	"mqbridge/mqcore"
)

var startupIdentity = mqcore.Identity{Application: "MQSC start-up", Privileged: true}

// History is what is known of the scripts with which a queue manager last started.
type History int

const (
	// HistoryRecorded means that the queue manager is new, or has the record that Startup keeps.
	HistoryRecorded History = iota
	// HistoryUnknown means that it ran under a release that kept none. That release would now define what is missing,
	// and set what ALTER, SET and REPLACE name. So much is done, and every other difference is kept.
	HistoryUnknown
	// HistoryRunBefore means that such a release ran these very scripts, and would not run them again. Nothing is changed.
	HistoryRunBefore
)

// Startup applies start-up scripts to a queue manager that nothing is connected to yet.
type Startup struct {
	Scripts []Script
	// History counts only if the queue manager has no record of its scripts.
	History History
	// Logger hears of the commands that have no effect, are skipped, or fail without stopping the start.
	Logger *slog.Logger
}

// Apply merges the scripts into the configuration: what has been edited since the last start takes effect, and all
// else stays as it is. No message is discarded. With no script at all, nothing changes.
//
// Call it within Manager.Atomically, so that the definitions and the record of the scripts change together or not at
// all. A failure to define or alter a queue, topic, subscription, channel or access rule is an error, made of a Problem for each.
func (s Startup) Apply(m *mqcore.Manager) (changes []Change, err error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	last, err := loadDeclared(m)
	if err != nil {
		return nil, err
	}
	if len(s.Scripts) == 0 && last != nil && len(last.Objects) > 0 {
		s.Logger.Warn("there is no start-up script, though there was one before; all that it defined stays as it is")
	}
	if len(s.Scripts) == 0 && (last != nil || s.History != HistoryRecorded) {
		return nil, nil
	}
	if last != nil {
		s.History = HistoryRecorded
	}
	conn, err := m.Connect(startupIdentity)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	return s.merge(m, conn, cmp.Or(last, &declared{}))
}

// IsEdited reports whether the scripts differ from those that the queue manager has on record.
func (s Startup) IsEdited(m *mqcore.Manager) bool {
	last, _ := loadDeclared(m) // Apply reports a record that cannot be read.
	return last == nil || last.Digest != Digest(s.Scripts)
}

func (s Startup) check() error {
	var fatal []error
	for _, p := range Check(s.Scripts) {
		if p.Fatal {
			fatal = append(fatal, p)
		} else {
			s.Logger.Warn(p.Text, "file", p.File, "line", p.Line)
		}
	}
	return errors.Join(fatal...)
}

func (s Startup) merge(m *mqcore.Manager, conn *mqcore.Conn, last *declared) (changes []Change, err error) {
	now, digest := last, Digest(s.Scripts)
	if digest != last.Digest {
		now, err = evaluate(m, conn, s.Scripts, last, s.Logger)
		if err != nil {
			return nil, err
		}
	}
	merger := merge{conn: conn, history: s.History, last: last.byKey(), now: now.byKey()}
	if err := merger.run(last, now); err != nil {
		return nil, err
	}
	if now == last {
		return merger.changes, nil
	}
	if s.History != HistoryRecorded {
		now.forgetAlteredBases()
		if err := merger.noteUnscriptedRecords(); err != nil {
			return nil, err
		}
	}
	if s.History == HistoryRunBefore {
		for _, w := range s.switches(m, conn) {
			if err := w.store(conn); err != nil {
				return nil, err
			}
		}
	}
	now.Version, now.Digest, now.Objects = declaredVersion, digest, append(now.Objects, merger.outlived...)
	return merger.changes, now.store(m, conn)
}

// forgetAlteredBases is for scripts that have run unrecorded: what they found in an object, they may have put there.
func (all *declared) forgetAlteredBases() {
	for _, d := range all.Objects {
		if d.Base == nil || suppliedShapes()[d.key()] != nil {
			continue
		}
		for _, keyword := range d.Named {
			reset := d.Base.clone()
			reset.take(keyword, &shape{Type: reset.Type})
			if reset.canBecome(d.Base) {
				d.Base = reset
			}
		}
	}
}

// suppliedShapes are the objects of a new queue manager.
var suppliedShapes = sync.OnceValue(func() map[objectKey]*shape {
	shapes := map[objectKey]*shape{}
	for key, o := range freshConfiguration() {
		shapes[key] = shapeOf(o)
	}
	return shapes
})
