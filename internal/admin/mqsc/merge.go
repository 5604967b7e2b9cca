package mqsc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// A merge brings into the live configuration the difference between what the scripts declared last time and what
// they declare now. Where they are the same, the live value stays, whoever set it.
type merge struct {
	conn      *mqcore.Conn
	history   History
	last, now map[objectKey]*declaration
	// outlived are the declarations to keep on record though no script has them now.
	outlived []*declaration
	changes  []Change
	// later is work that must follow the subscriptions.
	later []func() error
	// unwanted are the objects whose DEFINE has left the scripts, and that have yet to be dealt with.
	unwanted []*declaration
}

func (m *merge) run(last, now *declared) error {
	var steps []func() error
	for _, d := range slices.Backward(last.Objects) {
		if m.now[d.key()] == nil {
			steps = append(steps, func() error { return m.withdraw(d) })
		}
	}
	for _, d := range slices.SortedStableFunc(slices.Values(now.Objects), func(a, b *declaration) int { return a.rank() - b.rank() }) {
		steps = append(steps, func() error { return d.problem(m.declare(m.last[d.key()], d)) })
	}
	if err := runInAnyOrder(steps); err != nil {
		return err
	}
	if err := runInAnyOrder(m.later); err != nil {
		return err
	}
	if err := m.deleteUnwanted(); err != nil {
		return err
	}
	return m.purge(last.Purges, now.Purges)
}

// rank puts deletions first, as they take authority records along, then the objects from which others inherit, and
// subscriptions last.
func (d *declaration) rank() int {
	switch {
	case d.Want == nil && d.Base == nil:
		return 0
	case d.Want == nil:
		return 4 // A subscription may yet need a SYSTEM.* model.
	case d.Base != nil:
		return 1
	case d.Family == catalog.Sub:
		return 3
	}
	return 2
}

func (d *declaration) problem(err error) error {
	if err == nil {
		return nil
	}
	return Problem{File: d.file, Line: d.line, Text: failure(err).Text[0], Fatal: true}
}

// runInAnyOrder tries a step that fails again after the others, for as long as any succeeds. A change can be
// illegal until another has been made, as when two queues swap roles.
func runInAnyOrder(steps []func() error) error {
	for len(steps) > 0 {
		var failed []func() error
		var first error
		for _, step := range steps {
			if err := step(); err != nil {
				failed, first = append(failed, step), cmp.Or(first, err)
			}
		}
		if len(failed) == len(steps) {
			return first
		}
		steps = failed
	}
	return nil
}

// An edit is how one object's declaration has changed.
type edit struct {
	// last is empty if the scripts did not name the object.
	last, now *declaration
	// from is what they asked for before, or else what they found. It is nil if there was no such object.
	from *shape
}

func (m *merge) declare(last, now *declaration) error {
	e := edit{last: last, now: now, from: now.Base}
	if last == nil {
		e.last = &declaration{}
	} else {
		e.from = last.Want
	}
	live, err := lookUp(m.conn, now.key())
	switch {
	case err != nil:
		return err
	case last == now || m.history == HistoryRunBefore:
		m.noteKept(now, live)
		return nil
	case cmp.Or(now.Want, live, &shape{}).listKeyword() != "":
		return m.mergeList(e, live)
	case now.Want == nil:
		return m.delete(e, live)
	case live == nil:
		return m.create(e)
	case !live.canBecome(now.Want):
		return m.recreate(e, live)
	}
	merged := m.merged(e, live)
	if err := m.put(now, live, merged); err != nil {
		return err
	}
	m.noteKept(now, merged)
	return nil
}

// edited returns the attributes to which the scripts give another value than before, or that they name for the first time.
func (e edit) edited() []string {
	from := e.from
	if from == nil || from.Type != e.now.Want.Type {
		from = &shape{Type: e.now.Want.Type}
	} else if e.last.Base != nil && e.now.Base == nil {
		// They now define what they only altered, and the rest of it was never theirs.
		from = (&shape{Type: from.Type}).clone()
		for _, keyword := range e.last.Named {
			from.take(keyword, e.from)
		}
	}
	return union(from.differing(e.now.Want), without(e.now.Named, e.last.Named))
}

// isDirect reports whether the object's own commands have changed, and not just something that it inherits.
func (e edit) isDirect() bool {
	if e.from == nil || e.last.Withdrawn || e.from.Type != e.now.Want.Type || e.now.Defined && !e.last.Defined {
		return true
	}
	named := union(e.last.Named, e.now.Named)
	return slices.ContainsFunc(e.edited(), func(keyword string) bool { return slices.Contains(named, keyword) })
}

// merged returns the live object with the edited attributes.
func (m *merge) merged(e edit, live *shape) *shape {
	keywords := e.edited()
	if m.history == HistoryUnknown {
		keywords = e.now.imposed
	}
	merged := live.clone()
	if len(keywords) == 0 {
		return merged
	}
	want := m.withLiveDefaults(e.now)
	for _, keyword := range keywords {
		merged.take(keyword, want)
	}
	return merged
}

// withLiveDefaults returns what is wanted, with what an operator has changed in the default object from which it inherits.
func (m *merge) withLiveDefaults(d *declaration) *shape {
	if d.pattern == "" || d.Base != nil {
		return d.Want
	}
	key := objectKey{d.Family, d.pattern}
	live, _ := lookUp(m.conn, key) // Without it there is nothing to inherit.
	scripted := suppliedShapes()[key]
	if declared := m.now[key]; declared != nil {
		scripted = declared.Want
	}
	if live == nil || scripted == nil || live.Type != d.Want.Type || scripted.Type != live.Type {
		return d.Want
	}
	want := d.Want.clone()
	for _, keyword := range without(live.differing(scripted), d.Named) {
		want.take(keyword, live)
	}
	return want
}

func (m *merge) create(e edit) error {
	switch d := e.now; {
	case !e.isDirect():
		m.noteKept(d, nil)
		return nil
	case !d.Defined && e.from != nil:
		_, err := m.conn.Object(d.Want.Type, d.Name) // to say that there is none to alter
		return err
	default:
		return m.put(d, nil, m.withLiveDefaults(d))
	}
}

// put makes the live object, which may be nil, into the merged one.
func (m *merge) put(d *declaration, live, merged *shape) error {
	if live != nil && len(live.differing(merged)) == 0 {
		return nil
	}
	// The scripts may define a subscription first, and then close its topic to new ones.
	first := admitting(merged)
	if err := restore(m.conn, d.Name, first, d.force); err != nil {
		return err
	}
	if first != merged {
		m.later = append(m.later, func() error { return d.problem(restore(m.conn, d.Name, merged, d.force)) })
	}
	m.noteChanged(d, live, merged)
	return nil
}

// fixedAttributes are those that only a new definition can change, besides a type's variant.
var fixedAttributes = map[catalog.Type][]string{catalog.Topic: {"TOPICSTR"}, catalog.Sub: {"TOPICSTR", "TOPICOBJ", "DESTCLAS"}}

func (s *shape) canBecome(other *shape) bool {
	info, _ := catalog.LookupType(s.Type)
	differs := func(keyword string) bool { return s.value(keyword) != other.value(keyword) }
	return s.Type == other.Type && !differs(info.Variant) && !slices.ContainsFunc(fixedAttributes[s.Type], differs)
}

// recreate deletes a live object that cannot be altered into what is wanted, and defines it again.
func (m *merge) recreate(e edit, live *shape) error {
	d, isClient := e.now, func(s *shape) bool { return s.Attributes["CHLTYPE"] == clientConnection }
	scripted := e.from != nil && e.from.canBecome(live)
	if !e.isDirect() || !scripted && isClient(d.Want) || m.history == HistoryUnknown && !d.Reset && len(d.imposed) == 0 {
		m.noteKept(d, live)
		return nil
	}
	if !scripted && !d.Reset && !isClient(live) {
		return message.Errorf(message.ReasonObjectWrongType, "%s exists as %s, which cannot be altered into %s; "+
			"correct the script, or put a DELETE before this command", d.Name, live.kind(), d.Want.kind())
	}
	if held := m.queueOf(d.Name, live).Depth; held > 0 {
		return message.Errorf(message.ReasonQNotEmpty, "%s would have to be deleted to change from %s to %s, and it holds %d messages; "+
			"start with the script as it was, and get them first", d.Name, live.kind(), d.Want.kind(), held)
	}
	want := m.withLiveDefaults(d)
	if scripted && live.Type == want.Type && live.Type != catalog.Channel && live.Type != catalog.AuthInfo {
		want = m.merged(e, live)
	}
	if err := m.conn.Delete(live.Type, d.Name, mqcore.DeleteOptions{}); err != nil {
		return err
	}
	m.note(d, live.Type, Deleted, "to be defined again as "+want.kind())
	return m.put(d, nil, want)
}

// kind describes what canBecome compares.
func (s *shape) kind() string {
	info, _ := catalog.LookupType(s.Type)
	words := []string{s.Type}
	for _, keyword := range append([]string{info.Variant}, fixedAttributes[s.Type]...) {
		if s.Attributes[keyword] != "" {
			words = append(words, s.field(keyword).String())
		}
	}
	return strings.Join(words, " ")
}

// queueOf returns the status of the queue that would go with an object, which is empty if there is none.
func (m *merge) queueOf(name string, live *shape) mqcore.QueueStatus {
	if live.isManaged() {
		name = live.value("DEST")
	} else if live.Type != catalog.QLocal {
		return mqcore.QueueStatus{}
	}
	status, _ := m.conn.QueueStatus(name) // Delete meets any error again.
	return status
}

// delete carries out a DELETE once, at the first start that has it.
func (m *merge) delete(e edit, live *shape) error {
	d := e.now
	if live == nil {
		return nil
	}
	if e.from == nil && (e.last.Reset || !d.Reset) {
		m.noteKept(d, live)
		return nil
	}
	if held := m.queueOf(d.Name, live).Depth; held > 0 {
		m.warn(d, live.Type, fmt.Sprintf("it holds %d messages, and a start-up script never discards any; get them, and run the DELETE by hand", held))
		return nil
	}
	deletion := cmp.Or(d.deletion, &Command{Type: live.Type, Name: d.Name, Options: map[string]string{"AUTHREC": "NO"}})
	if deletion.isShadowed(m.conn) {
		return nil
	}
	attempt := func() (done bool, text string) {
		result := deletion.delete(m.conn)
		if !result.Failed() {
			m.note(d, live.Type, Deleted, "")
		}
		return !result.Failed(), result.Text[0]
	}
	if done, _ := attempt(); done {
		return nil
	}
	m.later = append(m.later, func() error { // What uses it may have gone by then.
		if done, text := attempt(); !done {
			m.warn(d, live.Type, "its DELETE failed: "+text)
		}
		return nil
	})
	return nil
}
