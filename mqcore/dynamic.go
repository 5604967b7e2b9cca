package mqcore

import (
	"cmp"
	"fmt"
	"strings"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore/message"
)

const (
	temporaryDynamic = "TEMPDYN"
	permanentDynamic = "PERMDYN"
	// maxDynamicPrefix is IBM's. It leaves a name of 48 characters room for a suffix of 16.
	maxDynamicPrefix = 32
)

func (c *Conn) createDynamic(model *queue, pattern string) (*queue, error) {
	d, err := c.m.dynamicDefinition(model, cmp.Or(pattern, "AMQ.*"))
	if err == nil && strings.HasPrefix(d.Name, "SYSTEM.") {
		err = c.authorize(AccessCreate, LocalQueue, d.Name)
	}
	if err == nil {
		err = c.m.change(nil, d)
	}
	if err != nil {
		return nil, err
	}
	if !d.transient {
		c.raiseConfig(nil, d)
	}
	q := c.m.queues[d.Name]
	q.creator = c.who.User
	return q, nil
}

// dynamicDefinition returns a local queue with all the attributes of a model.
func (m *Manager) dynamicDefinition(model *queue, name string) (*definition, error) {
	if prefix, generic := strings.CutSuffix(name, "*"); generic && len(prefix) <= maxDynamicPrefix {
		m.lastID++
		name = fmt.Sprintf("%s%016X", prefix, m.lastID)
	}
	if catalog.CheckName(LocalQueue, name) != nil {
		return nil, message.Errorf(message.ReasonDynamicQNameError,
			"%.60q cannot name a dynamic queue; give a queue name, or up to %d characters of one and then *", name, maxDynamicPrefix)
	}
	if m.queues[name] != nil {
		return nil, message.Errorf(message.ReasonDynamicQAlreadyExists, "%s exists already; end the dynamic queue's name with *", name)
	}
	d := m.newDefinition(LocalQueue, name)
	for keyword := range d.Attributes {
		if value, inherited := model.definition.Attributes[keyword]; inherited {
			d.Attributes[keyword] = value
		}
	}
	d.Stated = model.definition.Stated
	d.Attributes["DEFTYPE"] = permanentDynamic
	if model.definition.Attributes["DEFTYPE"] == temporaryDynamic {
		d.Attributes["DEFTYPE"], d.transient = temporaryDynamic, true
	}
	return d, nil
}

// hasGeneratedSuffix reports whether a name ends as dynamicDefinition makes one end.
func hasGeneratedSuffix(name string) bool {
	const digits = 16
	return len(name) >= digits && strings.Trim(name[len(name)-digits:], "0123456789ABCDEF") == ""
}

// CloseAndDelete closes the handle and deletes its dynamic queue. That needs
// AccessDelete, unless this handle created it. If it fails the handle stays open.
func (q *Queue) CloseAndDelete(o DeleteOptions) error {
	if err := q.usable(true, 0, ""); err != nil {
		return err
	}
	return q.conn.locked(func() error {
		if err := q.current(); err != nil {
			return err
		}
		local := q.destination.queue
		if q.destination.length > 1 || local == nil || !local.dynamic || local.definition.transient && !q.created {
			return message.Errorf(message.ReasonOptionNotValidForType, "%s is not a dynamic queue that this handle may delete", q.name)
		}
		if local.definition.transient {
			q.release()
			return nil
		}
		if !q.created {
			if err := q.conn.authorize(AccessDelete, LocalQueue, local.name); err != nil {
				return err
			}
		}
		local.handles--
		err := q.conn.delete(local.definition, o)
		local.handles++
		if err != nil {
			return err
		}
		q.release()
		return q.conn.m.awaitDurable()
	})
}
