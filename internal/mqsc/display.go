package mqsc

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"mqbridge/internal/catalog"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func (c *Command) display(conn *mqcore.Conn) Result {
	objects, err := c.find(conn)
	if err != nil {
		return failure(err)
	}
	subject := c.info.Noun + " details"
	if c.Type == catalog.QStatus {
		subject = "queue status details"
	}
	var result Result
	for _, o := range objects {
		values, err := c.valuesOf(conn, o)
		if errors.Is(err, message.ReasonUnknownObjectName) {
			continue // deleted since it was listed
		} else if err != nil {
			return failure(err)
		}
		if c.query.where != nil && !c.query.where.matches(values) {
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
		pattern = strings.TrimSpace(pattern + " with that WHERE clause")
	}
	return message.Errorf(message.ReasonUnknownObjectName, "no %s matches %s", c.info.Noun, pattern)
}

func (c *Command) isGeneric() bool { return strings.HasSuffix(c.Name, "*") }

// find returns the objects that the command names, sorted by name.
func (c *Command) find(conn *mqcore.Conn) ([]mqcore.Object, error) {
	types := catalog.Members(c.Type)
	if c.Type == catalog.QStatus {
		types = []catalog.Type{catalog.QLocal}
	} else if c.query.only != "" {
		types = []catalog.Type{c.query.only}
	}
	var found []mqcore.Object
	for _, t := range types {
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
	if errors.Is(err, message.ReasonUnknownObjectName) || errors.Is(err, message.ReasonObjectWrongType) {
		return nil, nil
	}
	return []mqcore.Object{o}, err
}

// shownAs returns the type whose attributes are shown for an object.
func (c *Command) shownAs(o mqcore.Object) catalog.Type {
	if c.Type == catalog.QStatus {
		return c.Type
	}
	return o.Type
}

// fields picks what to show of an object: its name and type, and then the attributes asked for.
func (c *Command) fields(o mqcore.Object, values map[string]string) []Field {
	wanted := slices.Clone(c.query.attributes)
	all := c.query.all || len(wanted) == 0 && !c.isGeneric()
	fields := []Field{{Name: c.info.Family, Value: o.Name}, {Name: "TYPE", Value: o.Type}}
	switch c.Type {
	case catalog.QMgr:
		fields = []Field{{Name: "QMNAME", Value: o.Name}}
	case catalog.QStatus:
		fields = []Field{{Name: catalog.Queue, Value: o.Name}, {Name: "TYPE", Value: catalog.Queue}}
		if len(wanted) == 0 {
			wanted = []string{"CURDEPTH"}
		}
	}
	if c.query.where != nil {
		wanted = append(wanted, c.query.where.attribute.Name)
	}
	for _, a := range catalog.Attributes(c.shownAs(o)) {
		value := values[a.Name]
		noise := a.ZOS && value == a.Default
		if a.Name != fields[0].Name && (all && !noise || slices.Contains(wanted, a.Name)) {
			fields = append(fields, Field{Name: a.Name, Value: value, Kind: a.Kind})
		}
	}
	return fields
}

// valuesOf returns an object's definition together with its read-only attributes and its status.
func (c *Command) valuesOf(conn *mqcore.Conn, o mqcore.Object) (map[string]string, error) {
	values := map[string]string{}
	for _, a := range catalog.Attributes(c.shownAs(o)) {
		values[a.Name] = a.Default
	}
	if c.shownAs(o) == o.Type {
		maps.Copy(values, o.Attributes)
	}
	values["CRDATE"], values["CRTIME"] = dateAndTime(o.Created)
	values["ALTDATE"], values["ALTTIME"] = dateAndTime(o.Altered)

	switch o.Type {
	case catalog.QMgr:
		values["QMNAME"] = o.Name
		values["QMID"] = o.Name + "_" + values["CRDATE"] + "_" + values["CRTIME"]
	case catalog.QLocal:
		status, err := conn.QueueStatus(o.Name)
		if err != nil {
			return nil, err
		}
		addStatus(values, status)
	}
	return values, nil
}

func addStatus(values map[string]string, status mqcore.QueueStatus) {
	values["CURDEPTH"] = strconv.Itoa(status.Depth)
	values["IPPROCS"] = strconv.Itoa(status.InputHandles)
	values["OPPROCS"] = strconv.Itoa(status.OutputHandles)
	values["LGETDATE"], values["LGETTIME"] = dateAndTime(status.LastGet)
	values["LPUTDATE"], values["LPUTTIME"] = dateAndTime(status.LastPut)
	values["UNCOM"], values["MSGAGE"] = "NO", "0"
	if status.Uncommitted > 0 {
		values["UNCOM"] = strconv.Itoa(status.Uncommitted)
	}
	if !status.OldestPut.IsZero() {
		values["MSGAGE"] = strconv.Itoa(max(0, int(time.Since(status.OldestPut).Seconds())))
	}
}

func dateAndTime(t time.Time) (date, clock string) {
	if t.IsZero() {
		return "", ""
	}
	return t.UTC().Format(time.DateOnly), t.UTC().Format("15.04.05")
}
