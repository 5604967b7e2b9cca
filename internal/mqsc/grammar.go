package mqsc

import (
	"slices"

	"mqbridge/internal/catalog"
	"mqbridge/mqcore"
)

// A verb is the first word of a command.
type verb struct {
	name, synonym string
	appliesTo     func(catalog.TypeInfo) bool
	// sets is whether the command gives values to attributes.
	sets bool
	// options are the parameters that steer the command. They have the same forms as attributes.
	options []catalog.Attribute
	run     func(*Command, *mqcore.Conn) Result
}

var verbs = []verb{
	{name: "ALTER", synonym: "ALT", appliesTo: isObject, sets: true, run: (*Command).alter,
		options: []catalog.Attribute{flagOption("FORCE"), commandScope}},
	{name: "CLEAR", appliesTo: is(catalog.QLocal), run: (*Command).clear,
		options: []catalog.Attribute{commandScope, disposition}},
	{name: "DEFINE", synonym: "DEF", appliesTo: isNamedObject, sets: true, run: (*Command).define,
		options: []catalog.Attribute{flagOption("REPLACE"), {Name: "LIKE", Kind: catalog.Name, Max: 48}, commandScope}},
	{name: "DELETE", appliesTo: isNamedObject, run: (*Command).delete,
		options: []catalog.Attribute{flagOption("PURGE"), enumOption("IGNSTATE", "NO", "YES"),
			inert(enumOption("AUTHREC", "YES", "NO")), commandScope, disposition}},
	{name: "DISPLAY", synonym: "DIS", appliesTo: func(catalog.TypeInfo) bool { return true }, run: (*Command).display,
		options: []catalog.Attribute{commandScope}},
	{name: "PING", appliesTo: is(catalog.QMgr), run: (*Command).ping},
}

// Options that only mean something in a queue-sharing group.
var (
	commandScope = inert(catalog.Attribute{Name: "CMDSCOPE", Kind: catalog.Text, Max: 48})
	disposition  = inert(enumOption("QSGDISP", "QMGR", "COPY", "GROUP", "PRIVATE", "SHARED"))
)

// The rest of IBM's vocabulary. Knowing it tells a command that is not supported from one that is misspelt.
var (
	unsupportedVerbs = []string{
		"ARCHIVE", "BACKUP", "MOVE", "PURGE", "RECOVER", "REFRESH", "RESET", "RESOLVE", "RESUME", "RVERIFY", "SET",
		"START", "STOP", "SUSPEND",
	}
	unsupportedQueueTypes = []string{"QALIAS", "QA", "QMODEL", "QM", "QREMOTE", "QR"}
	// unsupportedAccessTypes are those through which IBM MQ restricts access.
	unsupportedAccessTypes = []string{"AUTHINFO", "AUTHREC", "CHANNEL", "CHL", "CHLAUTH", "POLICY"}
	unsupportedTypes       = slices.Concat(unsupportedQueueTypes, unsupportedAccessTypes, []string{
		"APSTATUS", "ARCHIVE", "AUTHSERV", "BUFFPOOL", "CFSTATUS", "CFSTRUCT", "CHINIT", "CHSTATUS", "CHS", "CLUSQMGR",
		"CLUSTER", "CMDSERV", "COMMINFO", "CONN", "ENTAUTH", "GROUP", "LISTENER", "LSTR", "LOG", "LSSTATUS", "MAXSMSGS",
		"NAMELIST", "NL", "PROCESS", "PRO", "PSID", "PUBSUB", "QCLUSTER", "QMSTATUS", "QSTATS", "SBSTATUS", "SECURITY",
		"SERVICE", "SMDS", "SMDSCONN", "STGCLASS", "SUB", "SVSTATUS", "SYSTEM", "TCLUSTER", "THREAD", "TOPIC",
		"TOPICSTR", "TPIPE", "TPSTATUS", "TRACE", "USAGE",
	})
)

func lookupVerb(word string) *verb {
	for i, v := range verbs {
		if word != "" && (v.name == word || v.synonym == word) {
			return &verbs[i]
		}
	}
	return nil
}

func isObject(t catalog.TypeInfo) bool      { return !t.View }
func isNamedObject(t catalog.TypeInfo) bool { return !t.View && !t.Singleton }

func is(want catalog.Type) func(catalog.TypeInfo) bool {
	return func(t catalog.TypeInfo) bool { return t.Type == want }
}

func flagOption(name string) catalog.Attribute {
	return catalog.Attribute{Name: name, Kind: catalog.Flag, Words: []string{"YES", "NO"}, Default: "NO"}
}

// enumOption takes the default first.
func enumOption(name string, words ...string) catalog.Attribute {
	return catalog.Attribute{Name: name, Kind: catalog.Enum, Words: words, Default: words[0]}
}

func inert(option catalog.Attribute) catalog.Attribute {
	option.Effect = catalog.Inert
	return option
}

// successIDs holds IBM's message id for each command that succeeds, by verb and family. Scripts search for these.
var successIDs = map[[2]string]string{
	{"ALTER", catalog.QMgr}:      "AMQ8005I",
	{"DEFINE", catalog.Queue}:    "AMQ8006I",
	{"DELETE", catalog.Queue}:    "AMQ8007I",
	{"ALTER", catalog.Queue}:     "AMQ8008I",
	{"CLEAR", catalog.Queue}:     "AMQ8022I",
	{"DISPLAY", catalog.QMgr}:    "AMQ8408I",
	{"DISPLAY", catalog.Queue}:   "AMQ8409I",
	{"PING", catalog.QMgr}:       "AMQ8415I",
	{"DISPLAY", catalog.QStatus}: "AMQ8450I",
}
