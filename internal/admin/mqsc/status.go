package mqsc

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/internal/qmgr/topic"
	"mqbridge/mqcore"
)

// valuesOf returns the attributes of type t for an object: its definition, its read-only attributes and its status.
func valuesOf(conn *mqcore.Conn, t catalog.Type, o mqcore.Object) (map[string]string, error) {
	values := map[string]string{}
	maps.Copy(values, o.Attributes)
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
	case catalog.Sub:
		if object := values["TOPICOBJ"]; t == catalog.SBStatus && object != "" {
			parent, err := conn.Object(catalog.Topic, object)
			if err != nil {
				return nil, err
			}
			values["TOPICSTR"] = topic.Join(parent.Attributes["TOPICSTR"], values["TOPICSTR"])
		}
	case catalog.Namelist:
		values["NAMCOUNT"] = strconv.Itoa(len(catalog.Items(values["NAMES"])))
	}
	info, _ := lookupType(t)
	shown := map[string]string{}
	for _, a := range attributesOf(t) {
		value, known := values[a.Name]
		if !known || a.ReadOnly && a.Effect == catalog.Inert {
			value = a.Default
		}
		if a.GoesWith(values[info.Variant]) {
			shown[a.Name] = value
		}
	}
	return shown, nil
}

// topicStatuses returns the status of each topic string that the command names, or of each of their subscriptions.
func (c *Command) topicStatuses(conn *mqcore.Conn) ([]mqcore.Object, error) {
	topics := []string{c.Name}
	pattern := topic.ByLevel(c.Name)
	if _, whole := pattern.Fixed(); !whole {
		tree, err := topicTree(conn)
		if err != nil {
			return nil, err
		}
		topics = slices.DeleteFunc(tree, func(text string) bool { return !pattern.Matches(text) })
	}
	var found []mqcore.Object
	for _, text := range topics {
		status, err := conn.TopicStatus(text)
		if err != nil {
			return nil, err
		}
		if c.query.subscribers {
			for _, name := range slices.Sorted(slices.Values(status.Subscriptions)) {
				found = append(found, mqcore.Object{Type: c.Type, Name: text, Attributes: mqcore.Attributes{"SUBSCRIPTION": name}})
			}
			continue
		}
		values := mqcore.Attributes{"ADMIN": status.Object, "SUBCOUNT": strconv.Itoa(len(status.Subscriptions))}
		maps.Copy(values, status.Attributes)
		found = append(found, mqcore.Object{Type: c.Type, Name: text, Attributes: values})
	}
	return found, nil
}

// topicTree returns, in order, the topic strings that topic objects and subscriptions name, with their ancestors.
func topicTree(conn *mqcore.Conn) ([]string, error) {
	topics, err := conn.Objects(catalog.Topic)
	if err != nil {
		return nil, err
	}
	subscriptions, err := conn.Objects(catalog.Sub)
	if err != nil {
		return nil, err
	}
	stringOf := map[string]string{}
	for _, o := range topics {
		stringOf[o.Name] = o.Attributes["TOPICSTR"]
	}
	nodes := map[string]bool{}
	for _, o := range slices.Concat(topics, subscriptions) {
		if o.Name == catalog.DefaultObject(o.Type, nil) {
			continue
		}
		fixed, _ := topic.ByLevel(topic.Join(stringOf[o.Attributes["TOPICOBJ"]], o.Attributes["TOPICSTR"])).Fixed()
		for node := range topic.Ancestors(fixed) {
			nodes[node] = true
		}
	}
	return slices.Sorted(maps.Keys(nodes)), nil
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
