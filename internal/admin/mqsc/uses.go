package mqsc

import (
	"slices"
	"strings"

	"mqbridge/internal/qmgr/catalog"
)

// Use is what scripts do with one object.
type Use struct {
	// Defined is set if they define it before anything needs it.
	Defined bool
	// Needed is set if one of their commands fails unless it exists beforehand.
	Needed bool
	// Set is whether they give it attributes, by DEFINE or ALTER.
	Set bool
	// Copied is set if they name it in LIKE.
	Copied bool
}

// Uses tells what scripts expect of the queue manager on which they run.
type Uses struct {
	objects map[objectKey]Use
	// Streams is set if they give some queue a STREAMQ.
	Streams bool
	// Principals are the users for whom they set authority records.
	Principals map[string]bool
}

// Of returns what the scripts do with an object, and whether they name it at all.
func (u Uses) Of(t catalog.Type, name string) (use Use, named bool) {
	use, named = u.objects[keyOf(t, name)]
	return use, named
}

// references are the attributes that name an object, and whether a definition fails without that object.
var references = map[string]struct {
	to     catalog.Type
	needed bool
}{
	"BOQNAME": {to: catalog.Queue}, "DEADQ": {to: catalog.Queue}, "STREAMQ": {to: catalog.Queue}, "TARGET": {to: catalog.Queue},
	"MDURMDL": {to: catalog.Queue}, "MNDURMDL": {to: catalog.Queue}, "CONNAUTH": {to: catalog.AuthInfo}, "TPROOT": {to: catalog.Topic},
	"DEST": {catalog.Queue, true}, "TOPICOBJ": {catalog.Topic, true},
}

// Contain reports whether some command has an upper-case text in it, in any letter case.
func Contain(scripts []Script, text string) bool {
	return slices.ContainsFunc(scripts, func(script Script) bool {
		return slices.ContainsFunc(script.Statements, func(s Statement) bool { return strings.Contains(strings.ToUpper(s.Text), text) })
	})
}

// UsesOf reads scripts without running them.
func UsesOf(scripts []Script) Uses {
	u := Uses{objects: map[objectKey]Use{}, Principals: map[string]bool{}}
	for _, script := range scripts {
		for _, s := range script.Statements {
			if c, err := s.Parse(); err == nil {
				u.add(c)
			}
		}
	}
	return u
}

func (u *Uses) add(c *Command) {
	if like := c.Options["LIKE"]; like != "" {
		u.note(c.Type, like, Use{Needed: true, Copied: true})
	}
	for keyword, name := range c.Attributes {
		reference, refers := references[keyword]
		switch {
		case !refers || name == "":
		case keyword == "DEST" && c.Attributes["DESTQMGR"] != "": // It may be another queue manager's.
		case keyword == "TARGET" && c.Attributes["TARGTYPE"] == "TOPIC":
			u.note(catalog.Topic, name, Use{})
		default:
			u.note(reference.to, name, Use{Needed: reference.needed})
		}
	}
	u.Streams = u.Streams || c.Attributes["STREAMQ"] != ""
	switch {
	case c.Type == catalog.AuthRec && c.Verb == "SET":
		u.note(c.Options["OBJTYPE"], c.Options["PROFILE"], Use{})
		for _, user := range catalog.Items(c.Options["PRINCIPAL"]) {
			u.Principals[user] = true
		}
	case c.Verb == "DELETE" || c.Verb == "DISPLAY": // Neither is a reason to want an object.
	case c.Type == catalog.ChlAuth:
		u.note(catalog.Channel, c.Name, Use{})
	default:
		u.note(c.Type, c.Name, Use{Defined: c.Verb == "DEFINE", Needed: c.Verb == "ALTER", Set: c.form.sets})
	}
}

func (u *Uses) note(t catalog.Type, name string, now Use) {
	before, _ := u.Of(t, name)
	u.objects[keyOf(t, name)] = Use{
		Defined: before.Defined || now.Defined && !before.Needed,
		Needed:  before.Needed || now.Needed && !before.Defined,
		Set:     before.Set || now.Set,
		Copied:  before.Copied || now.Copied,
	}
}
