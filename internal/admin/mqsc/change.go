package mqsc

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"mqbridge/internal/qmgr/catalog"
)

// Action is what a start does with an object.
type Action struct {
	// Verb is as in "will define", and Done as in "defined".
	Verb, Done string
}

// The actions.
var (
	Defined = Action{"define", "defined"}
	Changed = Action{"change", "changed"}
	Deleted = Action{"delete", "deleted"}
	Kept    = Action{"keep", "kept"}
	Started = Action{"start", "started"}
	Stopped = Action{"stop", "stopped"}
)

// Change is one thing that a start changes, or leaves different from its files.
type Change struct {
	Action Action
	// Subject is the object, as in QLOCAL(ORDERS).
	Subject, Detail string
	// File and Line are those of the last command about it, if that is known.
	File string
	Line int
	// Warning is set if the operator may have to act.
	Warning bool
}

// Log writes the change as one that has been made.
func (c Change) Log(log *slog.Logger) {
	level, args := slog.LevelInfo, []any{"object", c.Subject}
	if c.Warning {
		level = slog.LevelWarn
	}
	if c.Detail != "" {
		args = append(args, "detail", c.Detail)
	}
	if c.Line > 0 {
		args = append(args, "file", c.File, "line", c.Line)
	}
	log.Log(context.Background(), level, "start-up "+c.Action.Done, args...)
}

func subject(t catalog.Type, name string) string {
	switch info, _ := catalog.LookupType(t); {
	case info.Singleton:
		return t
	case t == catalog.ChlAuth:
		return name
	case info.Record:
		return t + " " + name
	}
	return t + "(" + name + ")"
}

func (m *merge) note(d *declaration, t catalog.Type, action Action, detail string) {
	m.changes = append(m.changes, Change{Action: action, Subject: subject(t, d.Name), Detail: detail, File: d.file, Line: d.line})
}

// warn notes an object that is kept against what the scripts suggest.
func (m *merge) warn(d *declaration, t catalog.Type, detail string) {
	m.note(d, t, Kept, detail)
	m.changes[len(m.changes)-1].Warning = true
}

func (m *merge) noteChanged(d *declaration, before, after *shape) {
	if before == nil {
		m.note(d, after.Type, Defined, "")
		return
	}
	var parts []string
	for _, keyword := range before.differing(after) {
		switch {
		case before.value(keyword) != after.value(keyword):
			parts = append(parts, fmt.Sprintf("%s to %s", before.field(keyword), after.field(keyword)))
		case slices.Contains(after.Stated, keyword):
			parts = append(parts, fmt.Sprintf("%s is now stated", after.field(keyword)))
		default:
			parts = append(parts, fmt.Sprintf("%s is no longer stated", after.field(keyword)))
		}
	}
	stopsCopying := before.Attributes["STREAMQ"] != "" && after.Attributes["STREAMQ"] == ""
	if stopsCopying {
		parts = append(parts, "so its puts are no longer copied")
	}
	m.note(d, after.Type, Changed, strings.Join(parts, ", "))
	m.changes[len(m.changes)-1].Warning = stopsCopying
}

// noteKept notes how the live object, which may be nil, differs from what the scripts say.
func (m *merge) noteKept(d *declaration, live *shape) {
	switch {
	case m.now[d.key()] == nil || d.Withdrawn:
	case live == nil && d.Want != nil && (d.Defined || len(d.Named) > 0):
		m.note(d, d.Want.Type, Kept, "it was deleted at run time, and stays deleted; to have it back, run its command with `bridge mqsc`")
	case live != nil && d.Want == nil && d.Reset:
		m.note(d, live.Type, Kept, "the scripts' removal of it has been dealt with, and is not repeated")
	case live == nil || d.Want == nil:
	case !live.canBecome(d.Want):
		m.noteDifference(d, live.Type, fmt.Sprintf("it is %s, where the scripts have %s", live.kind(), d.Want.kind()))
	default:
		m.noteKeptAttributes(d, live)
	}
}

func (m *merge) noteKeptAttributes(d *declaration, live *shape) {
	var has, wanted []string
	for _, keyword := range live.differing(d.Want) {
		generated := live.Type == catalog.Sub && (keyword == "DESTCORL" || keyword == "DEST" && live.isManaged())
		scripted := slices.Contains(d.Named, keyword) || d.Defined && !generated
		if scripted && live.value(keyword) != d.Want.value(keyword) {
			has, wanted = append(has, live.field(keyword).String()), append(wanted, d.Want.field(keyword).String())
		}
	}
	if len(has) > 0 {
		m.noteDifference(d, live.Type, strings.Join(has, " ")+", where the scripts have "+strings.Join(wanted, " "))
	}
}

func (m *merge) noteDifference(d *declaration, t catalog.Type, difference string) {
	if m.history == HistoryRecorded {
		m.note(d, t, Kept, difference)
		return
	}
	m.warn(d, t, difference+"; an earlier release kept no record of whether that is an operator's change, so if the scripts are right, alter it by hand")
}
