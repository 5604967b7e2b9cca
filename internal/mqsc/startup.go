package mqsc

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"mqbridge/internal/catalog"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// Startup applies a script, or a folder of *.mqsc, to a queue manager that nothing is connected to yet.
func Startup(m *mqcore.Manager, path string, log *slog.Logger) error {
	scripts, err := Load(path)
	if err != nil {
		return err
	}
	return StartupScripts(m, scripts, log)
}

// StartupScripts is Startup for scripts that have been read.
//
// They run at every start, so "already exists" is harmless and no command discards a message. Any other failure to
// define or alter a queue, topic or subscription is an error, made of a Problem for each; other failures are logged. If Check finds a fatal
// problem, nothing is run.
func StartupScripts(m *mqcore.Manager, scripts []Script, log *slog.Logger) error {
	var fatal []error
	for _, p := range Check(scripts) {
		if p.Fatal {
			fatal = append(fatal, p)
		} else {
			log.Warn(p.Text, "file", p.File, "line", p.Line)
		}
	}
	if len(fatal) > 0 {
		return errors.Join(fatal...)
	}
	conn, err := m.Connect(mqcore.Identity{Application: "MQSC start-up", Privileged: true})
	if err != nil {
		return err
	}
	run := startup{conn: conn, log: log, watched: map[objectKey]*watch{}}
	err = run.apply(scripts)
	run.report(err == nil)
	return errors.Join(err, conn.Close())
}

type startup struct {
	conn    *mqcore.Conn
	log     *slog.Logger
	watched map[objectKey]*watch
	order   []objectKey
}

type objectKey struct{ objectType, name string }

// A watch is an object that existed before a script defined it. What became of it is reported once all scripts have
// run, because DEFINE ... REPLACE followed by ALTER resets and restores an attribute at every start.
type watch struct {
	log    *slog.Logger // names the first DEFINE
	before mqcore.Object
	// wanted is what the scripts asked for.
	wanted map[string]string
}

func (run *startup) apply(scripts []Script) error {
	for _, script := range scripts {
		for _, s := range script.Statements {
			c, err := s.Parse()
			if err != nil {
				continue // Check has reported it
			}
			log := run.log.With("file", script.Name, "line", s.Line)
			result := run.execute(c, log)
			if !result.Failed() {
				continue
			}
			text := strings.Join(result.Text, " ")
			if s.isVital() {
				return Problem{File: script.Name, Line: s.Line, Text: text, Fatal: true}
			}
			log.Warn("start-up command failed", "error", text)
		}
		run.log.Info("applied MQSC", "file", script.Name, "commands", len(script.Statements))
	}
	return nil
}

func (run *startup) execute(c *Command, log *slog.Logger) Result {
	c, err := c.on(run.conn)
	if err != nil {
		return failure(err)
	}
	if c.form == &idleForm || c.Verb == "DISPLAY" || c.Verb == "DUMP" || c.Verb == "PING" {
		return Result{} // nobody is there to read the answer
	}
	if c.Verb == "RESET" || c.Verb == "RESOLVE" {
		log.Warn(c.Verb+" skipped: at every start it could lose or double messages; run it by hand when a channel asks for it", "channel", c.Name)
		return Result{}
	}
	if _, later := c.switchedChannel(run.conn); later {
		return Result{}
	}
	queue := run.queueAtRisk(c)
	if queue != "" {
		status, err := run.conn.QueueStatus(queue)
		if err != nil && c.Verb == "CLEAR" {
			return failure(err)
		}
		if err == nil && status.Depth > 0 {
			log.Warn(c.Verb+" skipped: a start-up script never discards messages", "queue", queue, "depth", status.Depth)
			return Result{}
		}
	}
	switch c.Verb {
	case "CLEAR":
		return Result{}
	case "DELETE":
		delete(c.Options, "PURGE")
	case "DEFINE", "ALTER":
		if !c.isShadowed(run.conn) {
			run.watch(c, log)
		}
	}
	result := Session{Conn: run.conn}.execute(c)
	if c.form.sets && result.Reason == message.ReasonObjectAlreadyExists {
		return Result{}
	}
	return result
}

// queueAtRisk names the queue, if any, whose messages the command would discard.
func (run *startup) queueAtRisk(c *Command) string {
	if c.Type == catalog.QLocal && (c.Verb == "CLEAR" || c.Verb == "DELETE") {
		return c.Name
	}
	// A managed queue goes with its subscription. REPLACE and ALTER keep it, or fail.
	if c.Type == catalog.Sub && c.Verb == "DELETE" {
		if old, err := run.conn.Object(c.Type, c.Name); err == nil && isManaged(old) {
			return old.Attributes["DEST"]
		}
	}
	return ""
}

func isManaged(subscription mqcore.Object) bool {
	return subscription.Attributes["DESTCLAS"] == "MANAGED"
}

func (run *startup) watch(c *Command, log *slog.Logger) {
	key := objectKey{c.Type, c.Name}
	w := run.watched[key]
	if w == nil {
		before, err := run.conn.Object(c.Type, c.Name)
		if err != nil || c.Verb != "DEFINE" {
			return
		}
		w = &watch{log: log.With("type", c.Type, "name", c.Name), before: before, wanted: map[string]string{}}
		run.watched[key], run.order = w, append(run.order, key)
	}
	if c.has("REPLACE") {
		clear(w.wanted)
	}
	maps.Copy(w.wanted, c.Attributes)
}

// report logs what became of the watched objects. Unless the scripts finished, what they did not apply is no news.
func (run *startup) report(finished bool) {
	for _, key := range run.order {
		w := run.watched[key]
		after, err := run.conn.Object(key.objectType, key.name)
		if err != nil {
			continue // a later command deleted it
		}
		if changed := differences(key.objectType, w.before.Attributes, after.Attributes); changed != "" {
			w.log.Info("start-up script changed an existing definition", "changes", changed)
		}
		if w.before.Attributes["STREAMQ"] != "" && after.Attributes["STREAMQ"] == "" {
			if _, named := w.wanted["STREAMQ"]; !named {
				w.log.Warn(streamingStopped(w.before))
			}
		}
		if ignored := differences(key.objectType, after.Attributes, w.wanted); finished && ignored != "" {
			w.log.Warn("the object already exists, so the script did not change it; use ALTER or REPLACE", "unapplied", ignored)
		}
	}
}

// differences describes the attributes to which to gives another value than from.
func differences(t catalog.Type, from, to map[string]string) string {
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(to)) {
		if old, had := from[name]; had && old != to[name] {
			a, _ := catalog.Lookup(t, name)
			changes = append(changes, fmt.Sprintf("%s to %s", Field{name, old, a.Kind}, Field{name, to[name], a.Kind}))
		}
	}
	return strings.Join(changes, ", ")
}
