package mqsc

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
)

// defaultUser has authority of its own for as long as no record names it.
const defaultUser = "app"

// listKeyword names the attribute, if any, that is merged item by item: authorities, or blocked users or addresses.
func (s *shape) listKeyword() string {
	switch {
	case s.Type == catalog.AuthRec:
		return "AUTHLIST"
	case s.Type == catalog.ChlAuth && isBlockRule(s.Attributes):
		return ruleSubjects[s.value("TYPE")]
	}
	return ""
}

func (s *shape) items() []string {
	switch {
	case s == nil || s.listKeyword() == "":
		return nil
	case s.Type == catalog.AuthRec:
		return authorities(s.value("AUTHLIST"), "")
	}
	return catalog.Items(s.value(s.listKeyword()))
}

// mergeList adds to a record the items that the scripts have gained, and takes off those that they have lost or now deny.
func (m *merge) mergeList(e edit, live *shape) error {
	d := e.now
	gained := without(d.Want.items(), e.from.items())
	lost := union(without(e.from.items(), d.Want.items()), without(d.Denied, e.last.Denied))
	items := union(without(live.items(), lost), gained)
	reset := d.Reset && !e.last.Reset
	if reset {
		items = d.Want.items()
	}
	// An authority record with an empty list still hides the less specific profiles.
	wantsEmpty := d.Family == catalog.AuthRec && d.Want != nil && (live != nil || e.from == nil)
	switch {
	case d.Want == nil && e.from == nil && !reset && len(lost) == 0, live == nil && len(items) == 0 && !wantsEmpty:
		m.noteKept(d, live)
		return nil
	case len(items) == 0 && !wantsEmpty && !d.Reset && live.namesDefaultUser():
		m.later = append(m.later, func() error { return m.endDefaultUsersRecord(d, live) })
		return nil
	case len(items) == 0 && !wantsEmpty:
		return m.deleteRecord(d)
	}
	merged := cmp.Or(live, d.Want).clone()
	if live != nil && d.Want != nil {
		merged = m.merged(e, live)
	}
	list := merged.listKeyword()
	if live != nil && len(items) == len(live.items()) && len(without(items, live.items())) == 0 {
		merged.take(list, live)
	} else {
		merged.Attributes[list] = cmp.Or(strings.Join(items, ","), "NONE")
	}
	if err := m.put(d, live, merged); err != nil {
		return err
	}
	m.noteKept(d, merged)
	return nil
}

func (m *merge) deleteRecord(d *declaration) error {
	if err := m.conn.Delete(d.Family, d.Name, mqcore.DeleteOptions{}); err != nil && !isAbsent(err) {
		return err
	}
	m.note(d, d.Family, Deleted, "")
	return nil
}

func (s *shape) namesDefaultUser() bool {
	return s.Type == catalog.AuthRec && s.value("ENTTYPE") == "PRINCIPAL" && s.value("ENTITY") == defaultUser
}

// endDefaultUsersRecord empties the last record that names the default user. To delete it would give that user every queue.
func (m *merge) endDefaultUsersRecord(d *declaration, live *shape) error {
	records, err := recordsHaving(m.conn, catalog.AuthRec, map[string]string{"ENTTYPE": "PRINCIPAL", "ENTITY": defaultUser})
	if err != nil {
		return err
	}
	if slices.ContainsFunc(records, func(o mqcore.Object) bool { return o.Name != d.Name }) {
		return m.deleteRecord(d)
	}
	empty := live.clone()
	empty.Attributes["AUTHLIST"] = "NONE"
	if err := m.put(d, live, empty); err != nil {
		return err
	}
	m.warn(d, d.Family, "it grants nothing now; without any record, "+defaultUser+" could use every queue again. If that is meant, run DELETE AUTHREC")
	if m.now[d.key()] == nil {
		m.outlived = append(m.outlived, &declaration{Family: d.Family, Name: d.Name, Want: empty, Withdrawn: true})
	}
	return nil
}

// purge carries out each new ACTION(REMOVEALL) on the records that the scripts do not name.
func (m *merge) purge(last, now []map[string]string) error {
	for _, having := range now {
		if m.history == HistoryRunBefore || slices.ContainsFunc(last, func(done map[string]string) bool { return maps.Equal(done, having) }) {
			continue
		}
		records, err := recordsHaving(m.conn, catalog.ChlAuth, having)
		if err != nil {
			return err
		}
		for _, o := range records {
			if m.now[keyOf(o.Type, o.Name)] != nil {
				continue
			}
			if err := m.deleteRecord(&declaration{Family: o.Type, Name: o.Name}); err != nil {
				return err
			}
		}
	}
	return nil
}

// noteUnscriptedRecords names the access rules that may come from lines which have left the scripts, unrecorded.
func (m *merge) noteUnscriptedRecords() error {
	for _, t := range []catalog.Type{catalog.ChlAuth, catalog.AuthRec} {
		records, err := m.conn.Objects(t)
		if err != nil {
			return err
		}
		for _, o := range records {
			if key := keyOf(t, o.Name); m.now[key] == nil && suppliedShapes()[key] == nil {
				m.warn(&declaration{Name: o.Name}, t, "no script has it; if it comes from a line that was removed, delete it by hand")
			}
		}
	}
	return nil
}
