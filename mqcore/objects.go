package mqcore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"mqbridge/internal/catalog"
	"mqbridge/internal/journal"
	"mqbridge/internal/store"
	"mqbridge/mqcore/message"
)

// ObjectType is the word that MQSC has for a type of object.
type ObjectType = string

// The types of object.
const (
	QMgr       ObjectType = catalog.QMgr
	LocalQueue ObjectType = catalog.QLocal
)

// Attributes are settings by their MQSC keywords, such as {"MAXDEPTH": "5000",
// "STRMQOS": "MUSTDUP"}. A keyword without a value, such as SHARE, is "YES" or "NO".
type Attributes = map[string]string

// Object is a definition.
type Object struct {
	Type       ObjectType `json:"type"`
	Name       string     `json:"name"`
	Attributes Attributes `json:"attributes"`
	Created    time.Time  `json:"created"`
	Altered    time.Time  `json:"altered"`
}

// definition is an Object as it is stored. It is replaced, never changed.
type definition struct {
	Object
	// Entries is where a local queue's messages are.
	Entries store.QueueID `json:"entries,omitempty"`
}

type objectName struct {
	kind ObjectType
	name string
}

func (n objectName) String() string { return n.kind + "/" + n.name }

func (d *definition) objectName() objectName { return objectName{d.Type, d.Name} }

func (d *definition) key() store.KeyChange { return jsonKey(spaceObjects, d.objectName().String(), d) }

func (d *definition) export() Object {
	object := d.Object
	object.Attributes = maps.Clone(d.Attributes)
	return object
}

func (m *Manager) loadObjects() error {
	for name, value := range m.state.Keys(spaceObjects) {
		d := &definition{}
		if err := json.Unmarshal(value, d); err != nil {
			return fmt.Errorf("%w: the definition of %s: %w", journal.ErrDamaged, name, err)
		}
		// An attribute that is newer than the definition has its default.
		attributes := catalog.Defaults(d.Type)
		maps.Copy(attributes, d.Attributes)
		d.Attributes = attributes
		m.install(d)
	}
	return nil
}

// install makes a definition the one in force.
func (m *Manager) install(d *definition) {
	m.objects[d.objectName()] = d
	if d.Type == QMgr {
		m.limits = limitsOf(d.Attributes)
		return
	}
	q := m.queues[d.Name]
	if q == nil {
		q = &queue{name: d.Name, entries: m.state.Queue(d.Entries), copyRoute: route{source: d.Name, isCopy: true}.encode()}
		m.queues[d.Name] = q
	}
	q.settings = settingsOf(d.Attributes)
	delete(m.sources, q.name)
	if q.streamQ != "" {
		m.sources[q.name] = q
	}
	q.wake()
}

func (m *Manager) definition(kind ObjectType, name string) (*definition, error) {
	if kind == QMgr && name == "" {
		name = m.name
	}
	if d := m.objects[objectName{kind, name}]; d != nil {
		return d, nil
	}
	return nil, unknownObject(kind, name)
}

func unknownObject(kind ObjectType, name string) error {
	return message.Errorf(message.ReasonUnknownObjectName,
		"%s %q is not defined; check the name and its letter case, or define it", kind, name)
}

// authorized returns a definition to which the connection has an access.
func (c *Conn) authorized(access Access, kind ObjectType, name string) (*definition, error) {
	d, err := c.m.definition(kind, name)
	if err != nil {
		return nil, err
	}
	return d, c.authorize(access, kind, d.Name)
}

// Object returns one definition. The queue manager's needs no name.
func (c *Conn) Object(kind ObjectType, name string) (object Object, err error) {
	err = c.locked(func() error {
		d, err := c.authorized(AccessDisplay, kind, name)
		if err == nil {
			object = d.export()
		}
		return err
	})
	return object, err
}

// Objects returns the definitions of a type that the connection may display, by name.
func (c *Conn) Objects(kind ObjectType) ([]Object, error) {
	var definitions []*definition
	err := c.locked(func() error {
		for _, d := range c.m.objects {
			if d.Type == kind && c.allowed(AccessDisplay, kind, d.Name) {
				definitions = append(definitions, d)
			}
		}
		return nil
	})
	objects := make([]Object, len(definitions))
	for i, d := range definitions {
		objects[i] = d.export()
	}
	slices.SortFunc(objects, func(a, b Object) int { return cmp.Compare(a.Name, b.Name) })
	return objects, err
}
