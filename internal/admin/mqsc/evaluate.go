package mqsc

import (
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// An evaluation learns what scripts declare by running them on a scratch queue manager. The result depends on the
// scripts alone, and on the objects that they use without defining. Those are copied from the live queue manager
// when a script first names them, and from the record after that, so an operator's change is never taken for an edit.
type evaluation struct {
	scratch, live *mqcore.Conn
	last          map[objectKey]*declaration
	log           *slog.Logger

	result declared
	index  map[objectKey]*declaration
	file   string
	line   int
}

func evaluate(m *mqcore.Manager, live *mqcore.Conn, scripts []Script, last *declared, log *slog.Logger) (*declared, error) {
	e := evaluation{live: live, last: last.byKey(), log: log, index: map[objectKey]*declaration{}}
	err := m.Scratch(func(scratch *mqcore.Manager) (err error) {
		e.scratch, err = scratch.Connect(startupIdentity)
		if err != nil {
			return err
		}
		for _, script := range scripts {
			if err := e.runScript(script); err != nil {
				return err
			}
		}
		return e.collect()
	})
	return &e.result, err
}

func (e *evaluation) runScript(script Script) error {
	for _, s := range script.Statements {
		c, err := s.Parse()
		if err != nil {
			continue // Check has reported it
		}
		e.file, e.line = script.Name, s.Line
		result := e.run(c)
		if !result.Failed() {
			continue
		}
		text := strings.Join(result.Text, " ")
		if s.isVital() {
			return Problem{File: e.file, Line: e.line, Text: text, Fatal: true}
		}
		e.warn("start-up command failed", "error", text)
	}
	return nil
}

func (e *evaluation) warn(text string, args ...any) {
	e.log.With("file", e.file, "line", e.line).Warn(text, args...)
}

func (e *evaluation) run(c *Command) Result {
	c, err := c.on(e.scratch)
	if err != nil {
		return failure(err)
	}
	switch {
	case c.form == &idleForm, c.Verb == "DISPLAY", c.Verb == "DUMP", c.Verb == "PING":
		return Result{} // nobody is there to read the answer
	case c.isSwitch(), c.isShadowed(e.scratch):
		return Result{}
	case c.Verb == "RESET", c.Verb == "RESOLVE":
		e.warn(c.Verb+" skipped: in a start-up script it could lose or double messages; run it by hand when a channel asks for it", "channel", c.Name)
		return Result{}
	case c.Verb == "CLEAR":
		e.warn("CLEAR skipped: a start-up script never discards messages", "queue", c.Name)
		return Result{}
	case c.Type == catalog.AuthRec:
		err = e.noteAuthRec(c)
	case c.Type == catalog.ChlAuth:
		err = e.noteChlAuth(c)
	case c.Verb == "DELETE":
		err = e.noteDeletion(c)
	case c.form.sets:
		err = e.noteDefinition(c)
	}
	if err != nil {
		return failure(err)
	}
	result := Session{Conn: e.scratch}.execute(c)
	removes := c.Verb == "DELETE" || c.Options["ACTION"] == "REMOVE"
	if removes && result.Reason == message.ReasonUnknownObjectName {
		return Result{} // The live queue manager may have it.
	}
	if result.Failed() && c.Verb == "DELETE" && c.Type != catalog.AuthRec {
		e.index[keyOf(c.Type, c.Name)].Reset = false
	}
	return result
}

// mention returns the declaration of an object, which it begins if need be.
func (e *evaluation) mention(t catalog.Type, name string) (*declaration, error) {
	key := keyOf(t, name)
	d := e.index[key]
	if d == nil {
		supplied, err := lookUp(e.scratch, key)
		if err != nil {
			return nil, err
		}
		d = &declaration{Family: key.objectType, Name: name, Base: supplied}
		e.index[key], e.result.Objects = d, append(e.result.Objects, d)
	}
	d.file, d.line = e.file, e.line
	return d, nil
}

// borrow gives the scratch queue manager an object that the scripts use and have not defined, if there is one.
func (e *evaluation) borrow(t catalog.Type, name string) error {
	key := keyOf(t, name)
	if name == "" || e.index[key] != nil {
		return nil
	}
	found, err := lookUp(e.scratch, key)
	if err != nil || found != nil {
		return err
	}
	if last := e.last[key]; last != nil {
		found = last.Base
	}
	if found == nil {
		found, err = lookUp(e.live, key)
	}
	if err != nil || found == nil {
		return err
	}
	if err := e.borrow(catalog.Topic, found.Attributes["TOPICOBJ"]); err != nil {
		return err
	}
	d, err := e.mention(t, name)
	if err != nil {
		return err
	}
	d.Base = found
	return restore(e.scratch, name, admitting(found), true)
}

func (e *evaluation) noteDefinition(c *Command) error {
	err := errors.Join(e.borrow(c.Type, c.Options["LIKE"]),
		e.borrow(catalog.Topic, c.Attributes["TOPICOBJ"]), e.borrow(catalog.QModel, c.Attributes["MDURMDL"]))
	if err == nil && c.Verb == "ALTER" {
		err = e.borrow(c.Type, c.Name)
	}
	if err != nil {
		return err
	}
	d, err := e.mention(c.Type, c.Name)
	if err != nil {
		return err
	}
	d.force = d.force || c.has("FORCE")
	if c.Type == catalog.Sub {
		c.Options["FORCE"] = "YES" // Its destination is checked on the live queue manager.
	}
	if c.Verb == "ALTER" {
		d.name(c, true)
		return nil
	}
	replaces := c.has("REPLACE")
	_, err = e.scratch.Object(c.Type, c.Name)
	if exists := err == nil; exists && !replaces && c.Options["LIKE"] == "" {
		c.Options["LIKE"] = c.Name // so that it acts as ALTER
	} else {
		d.Named, d.imposed, d.pattern = nil, nil, ""
	}
	if c.Options["LIKE"] == "" {
		d.pattern = catalog.DefaultObject(c.Type, c.Attributes)
	}
	c.Options["REPLACE"], d.Defined = "YES", true
	d.name(c, replaces || d.Reset)
	return nil
}

func (d *declaration) name(c *Command, imposed bool) {
	keywords := slices.Sorted(maps.Keys(c.Attributes))
	d.Named = union(d.Named, keywords)
	if imposed {
		d.imposed = union(d.imposed, keywords)
	}
}

func (e *evaluation) noteDeletion(c *Command) error {
	d, err := e.mention(c.Type, c.Name)
	if err != nil {
		return err
	}
	delete(c.Options, "PURGE")
	d.Reset, d.deletion = true, c
	return nil
}

func (e *evaluation) noteAuthRec(c *Command) error {
	return c.eachAuthRec(func(name string, _ map[string]string) error {
		d, err := e.mention(c.Type, name)
		if err != nil {
			return err
		}
		d.Defined, d.Reset = true, d.Reset || c.Verb == "DELETE"
		d.Denied = union(d.Denied, c.removedAuthorities())
		return nil
	})
}

func (e *evaluation) noteChlAuth(c *Command) error {
	rule, action := c.rule(), c.action()
	if action == "REMOVEALL" {
		return e.notePurge(map[string]string{"CHLAUTH": c.Name, "TYPE": rule["TYPE"]})
	}
	d, err := e.mention(c.Type, catalog.RecordName(c.Type, rule))
	if err != nil {
		return err
	}
	d.Defined = true
	switch blocks := isBlockRule(rule); {
	case blocks && action == "REMOVE":
		d.Denied = union(d.Denied, catalog.Items(rule[ruleSubjects[rule["TYPE"]]]))
	case blocks:
		d.Reset = d.Reset || action == "REPLACE"
		d.name(c, true)
	case action == "REMOVE":
		d.Reset = true
	default:
		d.Named, c.Options["ACTION"] = nil, "REPLACE"
		d.name(c, action == "REPLACE" || d.Reset)
		if action == "REPLACE" {
			d.imposed = namesOf(catalog.Attributes(c.Type)) // A rule makes sense only as a whole.
		}
	}
	return nil
}

func (e *evaluation) notePurge(having map[string]string) error {
	e.result.Purges = append(e.result.Purges, having)
	records, err := recordsHaving(e.scratch, catalog.ChlAuth, having)
	if err != nil {
		return err
	}
	for _, o := range records {
		d, err := e.mention(o.Type, o.Name)
		if err != nil {
			return err
		}
		d.Reset = true
	}
	return nil
}

// collect reads what the scripts have left.
func (e *evaluation) collect() (err error) {
	for _, d := range e.result.Objects {
		d.Want, err = lookUp(e.scratch, d.key())
		if err != nil {
			return err
		}
		if d.Want == nil {
			d.Named = nil
			continue
		}
		d.Denied = without(d.Denied, d.Want.items())
		if d.Family == catalog.Topic && d.Base != nil && !d.Defined { // undo what borrow did
			for _, keyword := range without(barringAttributes, d.Named) {
				d.Want.take(keyword, d.Base)
			}
		}
		if d.Family != catalog.Sub || !d.Defined {
			continue
		}
		// What is generated for a subscription is no part of the scripts.
		if !slices.Contains(d.Named, "DESTCORL") {
			delete(d.Want.Attributes, "DESTCORL")
		}
		if d.Want.isManaged() {
			delete(d.Want.Attributes, "DEST")
		}
	}
	return nil
}

func (s *shape) isManaged() bool { return s.Type == catalog.Sub && s.value("DESTCLAS") == "MANAGED" }

// barringAttributes are those of a topic that can refuse a new subscription.
var barringAttributes = []string{"SUB", "DURSUB"}

// admitting returns a topic without the settings that refuse a new subscription, and any other object as it is.
func admitting(s *shape) *shape {
	if s.Type != catalog.Topic || s.value("SUB") != "DISABLED" && s.value("DURSUB") != "NO" {
		return s
	}
	s = s.clone()
	for _, keyword := range barringAttributes {
		delete(s.Attributes, keyword)
	}
	return s
}
