package mqsc

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// statusOf gives the type of object on which each status view reports.
var statusOf = map[catalog.Type]catalog.Type{
	catalog.QStatus: catalog.QLocal, catalog.SBStatus: catalog.Sub, catalog.QMStatus: catalog.QMgr, catalog.TPStatus: catalog.Topic,
}

// nameKeywords labels the name in what DISPLAY shows, where the label is not the family.
var nameKeywords = map[catalog.Type]string{
	catalog.QMgr: "QMNAME", catalog.QMStatus: "QMNAME", catalog.QStatus: "QUEUE", catalog.SBStatus: "SUB",
	catalog.TPStatus: "TOPICSTR", catalog.AuthRec: "PROFILE", typeChStatus: "CHANNEL",
}

func (c *Command) display(conn *mqcore.Conn) Result {
	objects, err := c.find(conn)
	if err != nil {
		return failure(err)
	}
	subject := c.info.Noun + " details"
	if statusOf[c.Type] != "" {
		subject = c.info.Noun + " status details"
	}
	var result Result
	for _, o := range objects {
		values, err := valuesOf(conn, c.shownAs(o), o)
		if isAbsent(err) {
			continue // deleted since it was listed
		} else if err != nil {
			return failure(err)
		}
		if !c.query.admits(values) {
			continue
		}
		fields := c.fields(o, values)
		text := append([]string{c.headline("display " + subject)}, columns(fields)...)
		result.Objects = append(result.Objects, Object{Fields: fields, Text: text})
		result.Text = append(result.Text, text...)
	}
	if len(result.Objects) == 0 {
		return failure(c.noMatch())
	}
	return result
}

func (c *Command) noMatch() error {
	pattern := c.Name
	if c.query.where != nil {
		pattern += " with that WHERE clause"
	} else if c.query.selectors != nil || c.query.subscribers || pattern == "" {
		pattern += " with those parameters"
	}
	reason := message.ReasonUnknownObjectName
	if c.Type == typeChStatus {
		reason = reasonChannelStatusNotFound
	}
	return message.Errorf(reason, "no %s matches %s", c.info.Noun, strings.TrimSpace(pattern))
}

func (c *Command) isGeneric() bool { return strings.HasSuffix(c.Name, "*") }

// find returns the objects that the command names, sorted by name.
func (c *Command) find(conn *mqcore.Conn) ([]mqcore.Object, error) {
	switch {
	case c.Type == catalog.TPStatus:
		return c.topicStatuses(conn)
	case c.Type == typeConn:
		return c.connections(conn)
	case c.Type == typeChStatus:
		return c.channelStatuses(conn)
	case c.info.Record:
		return c.findRecords(conn)
	}
	var found []mqcore.Object
	for _, t := range catalog.Members(cmp.Or(statusOf[c.Type], c.query.only, c.Type)) {
		objects, err := c.findOfType(conn, t)
		if err != nil {
			return nil, err
		}
		found = append(found, objects...)
	}
	slices.SortFunc(found, func(a, b mqcore.Object) int { return strings.Compare(a.Name, b.Name) })
	return found, nil
}

func (c *Command) findOfType(conn *mqcore.Conn, t catalog.Type) ([]mqcore.Object, error) {
	if c.isGeneric() {
		objects, err := conn.Objects(t)
		return slices.DeleteFunc(objects, func(o mqcore.Object) bool { return !matchesGeneric(c.Name, o.Name) }), err
	}
	o, err := conn.Object(t, c.Name)
	if isAbsent(err) || errors.Is(err, message.ReasonObjectWrongType) {
		return nil, nil
	}
	return []mqcore.Object{o}, err
}

// shownAs returns the type whose attributes are shown for an object.
func (c *Command) shownAs(o mqcore.Object) catalog.Type {
	if statusOf[c.Type] != "" {
		return c.Type
	}
	return o.Type
}

// fields picks what to show of an object: its name and type, and then the attributes asked for.
func (c *Command) fields(o mqcore.Object, values map[string]string) []Field {
	wanted := slices.Clone(c.query.attributes)
	all := c.query.all || len(wanted) == 0 && (!c.isGeneric() || c.info.Record)
	fields := []Field{{Name: cmp.Or(nameKeywords[c.Type], c.info.Family), Value: o.Name}}
	switch {
	case c.info.Record:
		fields[0].Value = values[fields[0].Name]
	case c.query.subscribers:
		return append(fields, Field{Name: "SUB", Value: o.Attributes["SUBSCRIPTION"]})
	case c.info.Family == catalog.Queue:
		fields = append(fields, Field{Name: "TYPE", Value: o.Type})
	case c.Type == catalog.QStatus:
		fields = append(fields, Field{Name: "TYPE", Value: catalog.Queue})
		if len(wanted) == 0 {
			wanted = []string{"CURDEPTH"}
		}
	case c.Type == catalog.QMStatus:
		wanted = append(wanted, "STATUS")
	case c.Type == typeChStatus:
		wanted = append(wanted, "CHLTYPE", "CONNAME", "STATUS", "RQMNAME", "XMITQ")
		keepStatusOfType(values, o)
	case c.Type == typeConn && values["TYPE"] == "HANDLE":
		wanted = append(wanted, "EXTCONN", "TYPE", "OBJNAME")
	case c.Type == typeConn:
		wanted = append(wanted, "EXTCONN", "TYPE")
		delete(values, "OBJNAME")
		delete(values, "OPENOPTS")
	}
	if c.info.Variant != "" {
		fields = append(fields, Field{Name: c.info.Variant, Value: values[c.info.Variant]})
	}
	if c.query.where != nil {
		wanted = append(wanted, c.query.where.attribute.Name)
	}
	for _, a := range attributesOf(c.shownAs(o)) {
		value, has := values[a.Name]
		noise := value == a.Default && a.ZOS || value == "" && a.ReadOnly && a.Effect == catalog.Inert && c.Type != catalog.QStatus
		shown := a.Name == fields[0].Name || a.Name == c.info.Variant
		if has && !shown && (all && !noise || slices.Contains(wanted, a.Name)) {
			fields = append(fields, Field{Name: a.Name, Value: value, Kind: a.Kind})
		}
	}
	return fields
}
