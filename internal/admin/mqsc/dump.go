package mqsc

import (
	"maps"
	"slices"
	"strings"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
)

// DumpCommand asks for a script that rebuilds the configuration. The lines of the result are the script.
const DumpCommand = "DUMP QMGR"

// durableModel is the model of last resort for the queues of managed subscriptions.
const durableModel = "SYSTEM.DURABLE.MODEL.QUEUE"

// A configuration is a queue manager's objects by family and name.
type configuration map[objectKey]mqcore.Object

// An objectKey is a family of types, and a name in it.
type objectKey struct{ objectType, name string }

func keyOf(t catalog.Type, name string) objectKey {
	info, _ := catalog.LookupType(t)
	return objectKey{info.Family, name}
}

// ofType returns the objects of a type, by name.
func (all configuration) ofType(t catalog.Type) []mqcore.Object {
	objects := slices.DeleteFunc(slices.Collect(maps.Values(all)), func(o mqcore.Object) bool { return o.Type != t })
	slices.SortFunc(objects, func(a, b mqcore.Object) int { return strings.Compare(a.Name, b.Name) })
	return objects
}

// freshConfiguration is that of a new queue manager.
func freshConfiguration() configuration {
	fresh := configuration{}
	for _, o := range catalog.SystemObjects() {
		attributes := catalog.Defaults(o.Type)
		maps.Copy(attributes, o.Attributes)
		fresh[keyOf(o.Type, o.Name)] = mqcore.Object{Type: o.Type, Name: o.Name, Attributes: attributes}
	}
	return fresh
}

// isGenerated reports whether an object is temporary, or is a queue that its subscription makes.
func isGenerated(o mqcore.Object) bool {
	dynamic := o.Attributes["DEFTYPE"]
	return o.Attributes["DURABLE"] == "NO" ||
		o.Type == catalog.QLocal && (dynamic == "TEMPDYN" || dynamic == "PERMDYN" && strings.HasPrefix(o.Name, "SYSTEM.MANAGED."))
}

func isManaged(subscription mqcore.Object) bool {
	return subscription.Attributes["DESTCLAS"] == "MANAGED"
}

// isLive tells a subscription from the one that is only there to be inherited from.
func isLive(subscription mqcore.Object) bool {
	return subscription.Name != catalog.DefaultObject(catalog.Sub, nil)
}

func (c *Command) dump(conn *mqcore.Conn) Result {
	self, err := conn.Object(catalog.QMgr, "")
	if err != nil {
		return failure(err)
	}
	d := dumper{fresh: freshConfiguration(), current: configuration{}}
	for _, info := range catalog.Types() {
		if info.View || info.Singleton {
			continue
		}
		objects, err := conn.Objects(info.Type)
		if err != nil {
			return failure(err)
		}
		for _, o := range slices.DeleteFunc(objects, isGenerated) {
			d.current[keyOf(o.Type, o.Name)] = o
		}
	}
	// A system object that the user may not see must not be taken for one that was deleted.
	for key, o := range d.fresh {
		if _, listed := d.current[key]; !listed {
			if _, err := conn.Object(o.Type, o.Name); err != nil && !isAbsent(err) {
				return failure(err)
			}
		}
	}
	d.write(self)
	return Result{Text: d.lines}
}

// A dumper writes the commands that turn the fresh configuration into the current one.
type dumper struct {
	fresh, current configuration
	lines          []string
}

// write orders the script so that it loads. No streaming rule can refuse a part of a configuration whose whole it
// allows, and no definition relies on what it inherits, so only subscriptions constrain the order: they come after
// what they name, and before whatever has since come to bar new ones.
func (d *dumper) write(self mqcore.Object) {
	d.lines = []string{
		"* What differs from a new queue manager. Load it with: bridge mqsc -f FILE",
		"* Messages are not included, and passwords are masked.",
	}
	subscriptions := d.current.ofType(catalog.Sub)
	subscribed := slices.ContainsFunc(subscriptions, isLive)
	lastModel := d.fresh[keyOf(catalog.QModel, durableModel)]
	keepModel := subscribed && d.isGone(lastModel)
	isKept := func(o mqcore.Object) bool {
		return keepModel && keyOf(o.Type, o.Name) == keyOf(catalog.QModel, durableModel)
	}

	for _, info := range catalog.Types() {
		for _, o := range d.fresh.ofType(info.Type) {
			if d.isGone(o) && !isKept(o) {
				d.remove(o)
			}
		}
	}
	if changed := settings(self, catalog.Defaults(catalog.QMgr)); changed != nil {
		d.command("ALTER QMGR", changed...)
	}
	for _, info := range catalog.Types() {
		for _, o := range d.current.ofType(info.Type) {
			if o.Type == catalog.Topic && subscribed {
				o = d.admittingSubscriptions(o)
			}
			if o.Type != catalog.Sub && !isKept(o) {
				d.define(o)
			}
		}
	}
	for _, o := range subscriptions {
		d.define(o)
	}
	for _, o := range d.current.ofType(catalog.Topic) {
		if held := settings(o, d.admittingSubscriptions(o).Attributes); subscribed && held != nil {
			d.command(head("ALTER", o.Type, o.Name), held...)
		}
	}
	if keepModel {
		d.remove(lastModel)
		if o, retyped := d.current[keyOf(catalog.QModel, durableModel)]; retyped {
			d.define(o)
		}
	}
}

// admittingSubscriptions returns a topic without the settings that would refuse a new durable subscription.
func (d *dumper) admittingSubscriptions(topic mqcore.Object) mqcore.Object {
	a := maps.Clone(topic.Attributes)
	if a["SUB"] == "DISABLED" {
		a["SUB"] = "ASPARENT"
	}
	if a["DURSUB"] == "NO" {
		a["DURSUB"] = "ASPARENT"
	}
	model := d.current[keyOf(catalog.QModel, a["MDURMDL"])]
	if a["MDURMDL"] != durableModel && (model.Type != catalog.QModel || model.Attributes["STREAMQ"] != "") {
		a["MDURMDL"] = ""
	}
	topic.Attributes = a
	return topic
}

// isGone reports whether a system object was deleted, or differs in a way that REPLACE cannot bring about.
func (d *dumper) isGone(system mqcore.Object) bool {
	now := d.current[keyOf(system.Type, system.Name)]
	info, _ := catalog.LookupType(system.Type)
	return now.Type != system.Type || now.Attributes[info.Variant] != system.Attributes[info.Variant] ||
		now.Type == catalog.Topic && now.Attributes["TOPICSTR"] != system.Attributes["TOPICSTR"]
}

func (d *dumper) remove(o mqcore.Object) {
	if o.Type == catalog.ChlAuth {
		d.command(head("SET", o.Type, o.Attributes["CHLAUTH"]), "TYPE("+o.Attributes["TYPE"]+")", "ACTION(REMOVEALL)")
		return
	}
	d.command(head("DELETE", o.Type, o.Name) + " AUTHREC(NO) IGNSTATE(YES)")
}

func (d *dumper) define(o mqcore.Object) {
	if d.isUnchanged(o) {
		return
	}
	switch o.Type {
	case catalog.ChlAuth:
		d.setChlAuth(o)
	case catalog.AuthRec:
		a := o.Attributes
		d.command("SET AUTHREC", "PROFILE("+quote(a["PROFILE"])+")", "OBJTYPE("+a["OBJTYPE"]+")",
			a["ENTTYPE"]+"("+quote(a["ENTITY"])+")", "AUTHRMV(ALL)", "AUTHADD("+a["AUTHLIST"]+")")
	case catalog.Sub:
		// Its destination may have stopped resolving since it was defined.
		d.command(head("DEFINE", o.Type, o.Name)+" REPLACE FORCE", settings(o, d.ancestors(o)...)...)
	default:
		start, ancestors := head("DEFINE", o.Type, o.Name)+" REPLACE", d.ancestors(o)
		if pattern, needed := d.patternWithoutLimits(o); needed {
			start, ancestors = start+" LIKE("+quote(pattern.Name)+")", []mqcore.Attributes{withoutStated(pattern.Attributes, o)}
		}
		d.command(start, settings(o, ancestors...)...)
	}
}

// patternWithoutLimits finds a system queue to inherit from, where the default queue states a limit that o does
// not. Whether o then inherited that limit or gave its own value, it would bind copies for a sink.
func (d *dumper) patternWithoutLimits(o mqcore.Object) (pattern mqcore.Object, needed bool) {
	if o.Type != catalog.QLocal && o.Type != catalog.QModel {
		return pattern, false
	}
	statesMore := func(other mqcore.Object) bool {
		return other.States("MAXDEPTH") && !o.States("MAXDEPTH") || other.States("MAXMSGL") && !o.States("MAXMSGL")
	}
	if parent := d.current[keyOf(o.Type, catalog.DefaultObject(o.Type, o.Attributes))]; parent.Type != o.Type || !statesMore(parent) {
		return pattern, false
	}
	for _, system := range d.fresh.ofType(o.Type) {
		if !statesMore(system) && d.isUnchanged(d.current[keyOf(system.Type, system.Name)]) {
			return system, true
		}
	}
	return pattern, false
}

// isUnchanged reports whether o is a system object as a new queue manager has it.
func (d *dumper) isUnchanged(o mqcore.Object) bool {
	system, supplied := d.fresh[keyOf(o.Type, o.Name)]
	return supplied && system.Type == o.Type && settings(o, system.Attributes) == nil && o.Stated == nil
}

// withoutStated blanks the limits that o states, so that they are given even if they have the inherited value.
func withoutStated(inherited mqcore.Attributes, o mqcore.Object) mqcore.Attributes {
	inherited = maps.Clone(inherited)
	for _, keyword := range o.Stated {
		inherited[keyword] = ""
	}
	return inherited
}

// ancestors returns each set of attributes that a definition could inherit while the script runs, or runs again.
func (d *dumper) ancestors(o mqcore.Object) []mqcore.Attributes {
	key := keyOf(o.Type, catalog.DefaultObject(o.Type, o.Attributes))
	system, now := d.fresh[key], d.current[key]
	var all []mqcore.Attributes
	if system.Type == "" || d.isGone(system) {
		all = append(all, withoutStated(catalog.Defaults(o.Type), o))
	}
	for _, ancestor := range []mqcore.Object{system, now} {
		if ancestor.Type != o.Type {
			continue
		}
		attributes := withoutStated(ancestor.Attributes, o)
		if info, _ := catalog.LookupType(o.Type); info.Variant != "" {
			attributes[info.Variant] = "" // it must always be given
		}
		all = append(all, attributes)
		if o.Type == catalog.Topic {
			all = append(all, d.admittingSubscriptions(ancestor).Attributes)
		}
	}
	return all
}

// itemsPerCommand keeps a list of the longest user names within MaxCommandBytes.
const itemsPerCommand = 16

func (d *dumper) setChlAuth(o mqcore.Object) {
	start, action := head("SET", o.Type, o.Attributes["CHLAUTH"]), "ACTION(REPLACE)"
	o.Attributes = maps.Clone(o.Attributes)
	delete(o.Attributes, "CHLAUTH")
	if !isBlockRule(o.Attributes) {
		d.command(start, append(settings(o, catalog.Defaults(o.Type)), action)...)
		return
	}
	list := ruleSubjects[o.Attributes["TYPE"]]
	for items := range slices.Chunk(catalog.Items(o.Attributes[list]), itemsPerCommand) {
		o.Attributes[list] = strings.Join(items, ",")
		d.command(start, append(settings(o, catalog.Defaults(o.Type)), action)...)
		action = "ACTION(ADD)"
	}
}

// settings writes as MQSC the attributes of o that can be set and that differ from those of any of the others.
func settings(o mqcore.Object, others ...mqcore.Attributes) []string {
	info, _ := catalog.LookupType(o.Type)
	rows, values := catalog.Attributes(o.Type), map[string]string{}
	for _, a := range rows {
		value, has := o.Attributes[a.Name]
		generated := (a.Name == "DEST" || a.Name == "DESTQMGR") && isManaged(o) && isLive(o)
		differs := slices.ContainsFunc(others, func(other mqcore.Attributes) bool { return other[a.Name] != value })
		if has && differs && !generated && !a.ReadOnly && a.GoesWith(o.Attributes[info.Variant]) {
			values[a.Name] = value
		}
	}
	return parameters(rows, values)
}

// command writes one parameter to a line, so that two dumps compare well.
func (d *dumper) command(start string, parameters ...string) {
	text := strings.Join(slices.Concat([]string{"\n" + start}, parameters), " +\n   ")
	d.lines = append(d.lines, strings.Split(text, "\n")...)
}
