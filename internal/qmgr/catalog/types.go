// Package catalog is the one table of object types and their attributes: what each is called, which values it takes,
// its default, and whether it has any effect here. The queue manager validates definitions with it, and MQSC parses
// and displays by it.
//
// A definition is a map in canonical form: keys are MQSC's upper-case keywords, enumerations are upper case, integers
// are decimal, blank is "", a flag is "YES" or "NO" under its positive keyword, and a list is joined by commas.
package catalog

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mqbridge/mqcore/message"
)

// Type is MQSC's word for a kind of object.
type Type = string

// The object types, and the views that only DISPLAY knows.
const (
	QMgr    Type = "QMGR"
	QLocal  Type = "QLOCAL"
	QAlias  Type = "QALIAS"
	QRemote Type = "QREMOTE"
	QModel  Type = "QMODEL"
	Topic   Type = "TOPIC"
	Sub     Type = "SUB"

	Channel  Type = "CHANNEL"
	Listener Type = "LISTENER"
	Service  Type = "SERVICE"
	Process  Type = "PROCESS"
	Namelist Type = "NAMELIST"
	CommInfo Type = "COMMINFO"
	AuthInfo Type = "AUTHINFO"
	ChlAuth  Type = "CHLAUTH"
	AuthRec  Type = "AUTHREC"

	Queue    Type = "QUEUE"    // every type of queue at once
	QStatus  Type = "QSTATUS"  // what is happening on a local queue
	TPStatus Type = "TPSTATUS" // what applies to a topic string
	SBStatus Type = "SBSTATUS" // the state of a subscription
	QMStatus Type = "QMSTATUS" // the state of the queue manager
)

// TypeInfo describes a type.
type TypeInfo struct {
	Type     Type
	Synonyms []string
	// Family is shared by the types whose objects share one set of names, as all queues do.
	Family Type
	// Noun is what messages call an object of the type.
	Noun string
	// NameLength is the longest name in bytes.
	NameLength int
	// Singleton is set if there is exactly one such object, so that commands do not name it.
	Singleton bool
	// View is set if the type is a way to look at objects, and has none of its own.
	View bool
	// FreeName is set if a name may hold any printable text.
	FreeName bool
	// Effect says what an object of the type does here. Unless it is Works, objects are only stored and displayed.
	Effect Effect
	// Variant names the attribute, if any, that decides which others an object has, as CHLTYPE does.
	Variant string
	// Record is set if users do not name the objects: SET makes them, under the name that RecordName gives.
	Record bool
}

var types = []TypeInfo{
	{Type: QMgr, Family: QMgr, Noun: "queue manager", NameLength: 48, Singleton: true},
	{Type: QLocal, Synonyms: []string{"QL"}, Family: Queue, Noun: "queue", NameLength: 48},
	{Type: QAlias, Synonyms: []string{"QA"}, Family: Queue, Noun: "queue", NameLength: 48},
	{Type: QRemote, Synonyms: []string{"QR"}, Family: Queue, Noun: "queue", NameLength: 48},
	{Type: QModel, Synonyms: []string{"QM"}, Family: Queue, Noun: "queue", NameLength: 48},
	{Type: Topic, Family: Topic, Noun: "topic", NameLength: 48},
	{Type: Sub, Family: Sub, Noun: "subscription", NameLength: 10240, FreeName: true},

	{Type: Channel, Synonyms: []string{"CHL"}, Family: Channel, Noun: "channel", NameLength: 20, Variant: "CHLTYPE"},
	{Type: Listener, Synonyms: []string{"LSTR"}, Family: Listener, Noun: "listener", NameLength: 48, Effect: Inert},
	{Type: Service, Family: Service, Noun: "service", NameLength: 48, Effect: Inert},
	{Type: Process, Synonyms: []string{"PRO"}, Family: Process, Noun: "process", NameLength: 48, Effect: Inert},
	{Type: Namelist, Synonyms: []string{"NL"}, Family: Namelist, Noun: "namelist", NameLength: 48, Effect: Inert},
	{Type: CommInfo, Family: CommInfo, Noun: "communication information object", NameLength: 48, Effect: Inert},
	{Type: AuthInfo, Family: AuthInfo, Noun: "authentication information object", NameLength: 48, Variant: "AUTHTYPE"},
	{Type: ChlAuth, Family: ChlAuth, Noun: "channel authentication record", NameLength: longestRecordName, FreeName: true,
		Variant: "TYPE", Record: true},
	{Type: AuthRec, Family: AuthRec, Noun: "authority record", NameLength: longestRecordName, FreeName: true, Record: true},

	{Type: Queue, Synonyms: []string{"Q"}, Family: Queue, Noun: "queue", NameLength: 48, View: true},
	{Type: QStatus, Synonyms: []string{"QS"}, Family: QStatus, Noun: "queue", NameLength: 48, View: true},
	{Type: TPStatus, Synonyms: []string{"TPS"}, Family: TPStatus, Noun: "topic", NameLength: longestTopic, FreeName: true, View: true},
	{Type: SBStatus, Family: SBStatus, Noun: "subscription", NameLength: 10240, FreeName: true, View: true},
	{Type: QMStatus, Family: QMStatus, Noun: "queue manager", Singleton: true, View: true},
}

// Types lists every type.
func Types() []TypeInfo { return slices.Clone(types) }

// LookupType finds a type by its upper-case keyword or a synonym.
func LookupType(word string) (TypeInfo, bool) {
	for _, info := range types {
		if info.Type == word || slices.Contains(info.Synonyms, word) {
			return info, true
		}
	}
	return TypeInfo{}, false
}

// Members lists the object types that t stands for: those of its family for a view, and otherwise t itself.
func Members(t Type) []Type {
	var members []Type
	for _, info := range types {
		if !info.View && (info.Type == t || info.Family == t) {
			members = append(members, info.Type)
		}
	}
	return members
}

// CheckName reports whether an object of type t may have this name.
func CheckName(t Type, name string) error {
	info, ok := LookupType(t)
	switch {
	case !ok:
		return invalid("there is no object type %q", t)
	case name == "":
		return invalid("the %s needs a name", info.Noun)
	case len(name) > info.NameLength:
		return invalid("the %s name %.60q is longer than %d characters", info.Noun, name, info.NameLength)
	case info.FreeName:
		if strings.ContainsFunc(name, func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) }) {
			return invalid("the %s name %.60q may hold only printable text in UTF-8", info.Noun, name)
		}
	case !isName(name):
		return invalid("the %s name %q may hold only %s", info.Noun, name, nameCharacters)
	}
	return nil
}

const nameCharacters = "the letters A to Z and a to z, digits, and . / _ %"

func isName(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool {
		return (r < 'A' || r > 'Z') && (r < 'a' || r > 'z') && (r < '0' || r > '9') && !strings.ContainsRune("./_%", r)
	})
}

func invalid(format string, args ...any) error {
	return message.Errorf(message.ReasonAttrValueError, format, args...)
}
