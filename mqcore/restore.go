package mqcore

import (
	"maps"
	"slices"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore/message"
)

// Restore creates or redefines an object, the queue manager included, so that it has exactly the given attributes
// and stated limits. Unlike Define it inherits nothing: an attribute that is not given has its built-in default.
// Messages and sinks stay.
func (c *Conn) Restore(object Object, o AlterOptions) error {
	kind, name := object.Type, object.Name
	base, err := catalog.Apply(kind, nil, object.Attributes)
	if err == nil && kind != QMgr {
		err = catalog.CheckName(kind, name)
	}
	if err != nil {
		return err
	}
	return c.locked(func() error {
		old, err := c.authorized(AccessChange, kind, name)
		var d definition
		switch {
		case err == nil:
			d = *old
		case kind != QMgr && message.ReasonOf(err) == message.ReasonUnknownObjectName:
			d, err = *c.m.newDefinitionWith(kind, name, nil), c.authorize(AccessCreate, kind, name)
		}
		if err != nil {
			return err
		}
		generated := maps.Clone(d.Attributes)
		maps.DeleteFunc(generated, func(keyword, _ string) bool { return !slices.Contains(generatedAttributes[kind], keyword) })
		maps.Copy(base, generated)
		return c.redefine(old, d, Object{Attributes: base, Stated: object.Stated}, nil, o.Force)
	})
}
