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

	"mqbridge/mqcore/message"
)

// Type is MQSC's word for a kind of object.
type Type = string

// The object types, and the views that only DISPLAY knows.
const (
	QMgr   Type = "QMGR"
	QLocal Type = "QLOCAL"

	Queue   Type = "QUEUE"   // every type of queue at once
	QStatus Type = "QSTATUS" // what is happening on a local queue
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
}

var types = []TypeInfo{
	{Type: QMgr, Family: QMgr, Noun: "queue manager", NameLength: 48, Singleton: true},
	{Type: QLocal, Synonyms: []string{"QL"}, Family: Queue, Noun: "queue", NameLength: 48},
	{Type: Queue, Synonyms: []string{"Q"}, Family: Queue, Noun: "queue", NameLength: 48, View: true},
	{Type: QStatus, Synonyms: []string{"QS"}, Family: QStatus, Noun: "queue", NameLength: 48, View: true},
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
		return invalid("a %s needs a name", info.Noun)
	case len(name) > info.NameLength:
		return invalid("the %s name %.60q is longer than %d characters", info.Noun, name, info.NameLength)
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
