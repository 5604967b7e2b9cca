package mqsc

import (
	"cmp"
	"fmt"
	"slices"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
)

// withdraw undoes the declaration of an object that the scripts no longer name.
func (m *merge) withdraw(last *declaration) error {
	live, err := lookUp(m.conn, last.key())
	if err != nil {
		return err
	}
	info, _ := catalog.LookupType(last.Family)
	switch {
	case last.Base != nil || info.Record:
		return m.revert(last, live)
	case last.Want == nil || live == nil || !live.canBecome(last.Want):
		return nil
	case last.Withdrawn:
		m.outlived = append(m.outlived, last)
		return nil
	case live.Type == catalog.Sub:
		return m.deleteWithdrawn(last, live, "")
	case live.Type == catalog.Topic && m.takesTopicString(live):
		return m.deleteWithdrawn(last, live, "")
	}
	m.unwanted = append(m.unwanted, last)
	return nil
}

// deleteUnwanted deletes the withdrawn objects that nothing names, once all else is done.
func (m *merge) deleteUnwanted() error {
	for len(m.unwanted) > 0 {
		users, err := m.users()
		if err != nil {
			return err
		}
		// One that goes may have been the only user of another, so those in use wait for the next round.
		round := slices.DeleteFunc(slices.Clone(m.unwanted), func(d *declaration) bool { return users[d.key()] != "" })
		m.unwanted = slices.DeleteFunc(m.unwanted, func(d *declaration) bool { return users[d.key()] == "" })
		if len(round) == 0 {
			round, m.unwanted = m.unwanted, nil
		}
		for _, d := range round {
			live, err := lookUp(m.conn, d.key())
			if err == nil {
				err = m.deleteWithdrawn(d, live, users[d.key()])
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// revert gives an object that the scripts did not make what it had before them, and ends a record that they did make.
func (m *merge) revert(last *declaration, live *shape) error {
	if live == nil && last.Want != nil || last.Want == nil && last.Base == nil {
		return nil
	}
	before := &declaration{Family: last.Family, Name: last.Name, Want: last.Base, Base: last.Base}
	if live != nil && last.Base != nil && !live.canBecome(last.Base) {
		m.warn(before, live.Type, "the scripts no longer name it, and it cannot be altered back into "+last.Base.kind())
		return nil
	}
	if err := m.declare(last, before); err != nil {
		return fmt.Errorf("undo what the start-up scripts no longer say of %s: %w", subject(last.Family, last.Name), err)
	}
	return nil
}

// takesTopicString reports whether the scripts give a topic's string to another.
func (m *merge) takesTopicString(topic *shape) bool {
	for _, d := range m.now {
		if d.Want != nil && d.Want.canBecome(topic) {
			return true
		}
	}
	return false
}

func (m *merge) deleteWithdrawn(last *declaration, live *shape, user string) error {
	if reason := m.reasonToStay(last.Name, live, user); reason != "" {
		m.warn(last, live.Type, "its DEFINE has left the scripts, but "+reason+"; to remove it, run "+head("DELETE", live.Type, last.Name))
		last.Withdrawn = true
		m.outlived = append(m.outlived, last)
		return nil
	}
	if err := m.conn.Delete(live.Type, last.Name, mqcore.DeleteOptions{}); err != nil {
		return fmt.Errorf("delete %s, whose DEFINE has left the start-up scripts: %w", subject(live.Type, last.Name), err)
	}
	m.note(last, live.Type, Deleted, "its DEFINE has left the scripts")
	return nil
}

// reasonToStay says why it is not safe to delete an object, or returns "".
func (m *merge) reasonToStay(name string, live *shape, user string) string {
	queue := m.queueOf(name, live)
	switch {
	case live.Type == catalog.QLocal:
		return fmt.Sprintf("a local queue stays as it is, with its messages (%d)", queue.Depth)
	case queue.Depth > 0:
		return fmt.Sprintf("it holds messages (%d)", queue.Depth)
	case len(queue.Claims) > 0:
		return "sink " + queue.Claims[0] + " drains it"
	case isMessageChannel(mqcore.Object{Attributes: live.Attributes}):
		return "its partner relies on its sequence number"
	case user != "":
		return user + " names it"
	}
	return ""
}

// users returns, for each object that some definition names, one such definition.
func (m *merge) users() (map[objectKey]string, error) {
	users := map[objectKey]string{}
	for _, t := range []catalog.Type{catalog.QMgr, catalog.QLocal, catalog.QAlias, catalog.QRemote, catalog.QModel, catalog.Topic, catalog.Sub, catalog.Channel} {
		objects, err := m.conn.Objects(t)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			for _, named := range namedBy(o) {
				users[named] = cmp.Or(users[named], subject(o.Type, o.Name))
			}
		}
	}
	return users, nil
}

// namedBy returns the objects that a definition names.
func namedBy(o mqcore.Object) (keys []objectKey) {
	for keyword, reference := range references {
		if keyword == "TARGET" && o.Attributes["TARGTYPE"] == "TOPIC" {
			reference.to = catalog.Topic
		}
		if name := o.Attributes[keyword]; name != "" {
			keys = append(keys, objectKey{reference.to, name})
		}
	}
	for _, keyword := range []string{"RQMNAME", "DESTQMGR"} { // either may name a queue manager alias
		if name := o.Attributes[keyword]; name != "" {
			keys = append(keys, objectKey{catalog.Queue, name})
		}
	}
	return keys
}
