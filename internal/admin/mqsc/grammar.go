package mqsc

import (
	"slices"
	"strconv"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
)

// A form is a verb as it applies to some types of object. The commands that have no effect here are in idle.go.
type form struct {
	verb      string
	appliesTo func(catalog.TypeInfo) bool
	// sets is whether the command gives values to attributes.
	sets bool
	// options are the parameters that steer the command. They have the same forms as attributes.
	options []catalog.Attribute
	// check, if set, judges the parameters together once all have been read.
	check func(*Command) error
	run   func(*Command, *mqcore.Conn) Result
}

// forms is searched in order.
var forms = []form{
	{verb: "ALTER", appliesTo: isObject, sets: true, check: checkDefinition, run: (*Command).alter,
		options: []catalog.Attribute{flagOption("FORCE"), commandScope}},
	{verb: "CLEAR", appliesTo: is(catalog.QLocal), run: (*Command).clear,
		options: []catalog.Attribute{commandScope, disposition}},
	{verb: "DEFINE", appliesTo: isNamedObject, sets: true, check: checkDefinition, run: (*Command).define,
		options: []catalog.Attribute{flagOption("REPLACE"), flagOption("FORCE"), textOption("LIKE", 256), commandScope}},
	{verb: "DELETE", appliesTo: isNamedObject, run: (*Command).delete,
		options: []catalog.Attribute{flagOption("PURGE"), ignoreState, enumOption("AUTHREC", "YES", "NO"),
			enumOption("CHLTABLE", "QMGRTBL", "CLNTTBL"), commandScope, disposition}},
	{verb: "DELETE", appliesTo: is(catalog.AuthRec), check: checkAuthRec, run: (*Command).deleteAuthRec,
		options: slices.Concat(authRecOptions, []catalog.Attribute{ignoreState})},
	{verb: "DISPLAY", appliesTo: func(t catalog.TypeInfo) bool { return t.Type != typeSecurity }, run: (*Command).display,
		options: []catalog.Attribute{commandScope}},
	{verb: "DUMP", appliesTo: is(catalog.QMgr), run: (*Command).dump},
	{verb: "PING", appliesTo: is(catalog.QMgr), run: (*Command).ping},
	{verb: "PING", appliesTo: is(catalog.Channel), run: (*Command).controlChannel,
		options: []catalog.Attribute{inert(integerOption("DATALEN", 16, 32_768)), channelDisposition, commandScope}},
	{verb: "REFRESH", appliesTo: is(typeSecurity), run: (*Command).refreshSecurity,
		options: []catalog.Attribute{enumOption("TYPE", "AUTHSERV", "CONNAUTH", "SSL", "CLASSES"), commandScope}},
	{verb: "RESET", appliesTo: is(catalog.Channel), run: (*Command).controlChannel,
		options: []catalog.Attribute{integerOption("SEQNUM", 1, 999_999_999), channelDisposition, commandScope}},
	{verb: "RESOLVE", appliesTo: is(catalog.Channel), check: checkResolve, run: (*Command).controlChannel,
		options: []catalog.Attribute{enumOption("ACTION", "COMMIT", "BACKOUT"), channelDisposition, commandScope}},
	{verb: "SET", appliesTo: is(catalog.AuthRec), check: checkAuthRec, run: (*Command).setAuthRec,
		options: slices.Concat(authRecOptions, []catalog.Attribute{authorityOption("AUTHADD"), authorityOption("AUTHRMV")})},
	{verb: "SET", appliesTo: is(catalog.ChlAuth), sets: true, check: checkChlAuth, run: (*Command).setChlAuth,
		options: []catalog.Attribute{enumOption("ACTION", "ADD", "REPLACE", "REMOVE", "REMOVEALL"), commandScope}},
	{verb: "START", appliesTo: is(catalog.Channel), run: (*Command).controlChannel, options: channelOptions},
	{verb: "STOP", appliesTo: is(catalog.Channel), check: checkStopChannel, run: (*Command).controlChannel,
		options: slices.Concat(channelOptions, []catalog.Attribute{enumOption("MODE", "QUIESCE", "FORCE", "TERMINATE"),
			enumOption("STATUS", "STOPPED", "INACTIVE"), textOption("CONNAME", 264), textOption("QMNAME", 48), textOption("CLIENTID", 256)})},
	{verb: "STOP", appliesTo: is(typeConn), run: (*Command).stopConn, options: []catalog.Attribute{textOption("EXTCONN", 32)}},
}

var ignoreState = enumOption("IGNSTATE", "NO", "YES")

var channelOptions = []catalog.Attribute{ignoreState, textOption("CHLTYPE", 8), channelDisposition, commandScope}

// Options that only mean something in a queue-sharing group.
var (
	commandScope       = inert(textOption("CMDSCOPE", 48))
	channelDisposition = inert(enumOption("CHLDISP", "DEFAULT", "PRIVATE", "SHARED", "FIXSHARED"))
	disposition        = inert(enumOption("QSGDISP", "QMGR", "COPY", "GROUP", "PRIVATE", "SHARED"))
)

// verbs are IBM's, and DUMP.
var verbs = []string{
	"ALTER", "ARCHIVE", "BACKUP", "CLEAR", "DEFINE", "DELETE", "DISPLAY", "DUMP", "MOVE", "PING", "PURGE", "RECOVER",
	"REFRESH", "RESET", "RESOLVE", "RESUME", "RVERIFY", "SET", "START", "STOP", "SUSPEND",
}

var verbSynonyms = map[string]string{"ALT": "ALTER", "DEF": "DEFINE", "DIS": "DISPLAY", "REF": "REFRESH", "STA": "START"}

// lookupVerb returns the verb that a word stands for, or "".
func lookupVerb(word string) string {
	if slices.Contains(verbs, word) {
		return word
	}
	return verbSynonyms[word]
}

func lookupForm(verb string, info catalog.TypeInfo) *form {
	for i, f := range forms {
		if f.verb == verb && info.Type != "" && f.appliesTo(info) {
			return &forms[i]
		}
	}
	return nil
}

func isObject(t catalog.TypeInfo) bool      { return !t.View && !t.Record }
func isNamedObject(t catalog.TypeInfo) bool { return isObject(t) && !t.Singleton }

func is(want catalog.Type) func(catalog.TypeInfo) bool {
	return func(t catalog.TypeInfo) bool { return t.Type == want }
}

func flagOption(name string) catalog.Attribute {
	return catalog.Attribute{Name: name, Kind: catalog.Flag, Words: []string{"YES", "NO"}, Default: "NO"}
}

func textOption(name string, length int) catalog.Attribute {
	return catalog.Attribute{Name: name, Kind: catalog.Text, Max: length}
}

// integerOption has its least value as the default.
func integerOption(name string, least, most int) catalog.Attribute {
	return catalog.Attribute{Name: name, Kind: catalog.Integer, Min: least, Max: most, Default: strconv.Itoa(least)}
}

// enumOption takes the default first.
func enumOption(name string, words ...string) catalog.Attribute {
	return catalog.Attribute{Name: name, Kind: catalog.Enum, Words: words, Default: words[0]}
}

func inert(option catalog.Attribute) catalog.Attribute {
	option.Effect = catalog.Inert
	return option
}

// successIDs holds IBM's message id for each command that succeeds, by family and verb. Scripts search for these.
var successIDs = map[catalog.Type]map[string]string{
	catalog.QMgr:  {"ALTER": "AMQ8005I", "DISPLAY": "AMQ8408I", "PING": "AMQ8415I"},
	catalog.Queue: {"DEFINE": "AMQ8006I", "DELETE": "AMQ8007I", "ALTER": "AMQ8008I", "DISPLAY": "AMQ8409I", "CLEAR": "AMQ8022I"},
	catalog.Topic: {"DEFINE": "AMQ8690I", "DELETE": "AMQ8694I", "ALTER": "AMQ8691I", "DISPLAY": "AMQ8633I"},
	catalog.Sub:   {"DEFINE": "AMQ8094I", "DELETE": "AMQ8095I", "ALTER": "AMQ8098I", "DISPLAY": "AMQ8096I"},
	catalog.Channel: {"DEFINE": "AMQ8014I", "DELETE": "AMQ8015I", "ALTER": "AMQ8016I", "DISPLAY": "AMQ8414I",
		"START": "AMQ8018I", "STOP": "AMQ8019I", "PING": "AMQ8020I", "RESET": "AMQ8023I", "RESOLVE": "AMQ8024I"},
	catalog.Listener: {"DEFINE": "AMQ8626I", "DELETE": "AMQ8621I", "ALTER": "AMQ8623I", "DISPLAY": "AMQ8630I",
		"START": "AMQ8021I", "STOP": "AMQ8706I"},
	catalog.Service: {"DEFINE": "AMQ8625I", "DELETE": "AMQ8622I", "ALTER": "AMQ8624I", "DISPLAY": "AMQ8629I",
		"START": "AMQ8733I", "STOP": "AMQ8732I"},
	catalog.Process:  {"DEFINE": "AMQ8010I", "DELETE": "AMQ8011I", "ALTER": "AMQ8012I", "DISPLAY": "AMQ8407I"},
	catalog.Namelist: {"DEFINE": "AMQ8552I", "DELETE": "AMQ8553I", "ALTER": "AMQ8551I", "DISPLAY": "AMQ8550I"},
	catalog.AuthInfo: {"DEFINE": "AMQ8563I", "DELETE": "AMQ8564I", "ALTER": "AMQ8567I", "DISPLAY": "AMQ8566I"},
	catalog.ChlAuth:  {"SET": "AMQ8877I", "DISPLAY": "AMQ8878I"},
	catalog.AuthRec:  {"SET": "AMQ8862I", "DELETE": "AMQ8863I", "DISPLAY": "AMQ8864I"},
	catalog.QStatus:  {"DISPLAY": "AMQ8450I"},
	catalog.TPStatus: {"DISPLAY": "AMQ8754I"},
	catalog.SBStatus: {"DISPLAY": "AMQ8099I"},
	catalog.QMStatus: {"DISPLAY": "AMQ8705I"},
	typeConn:         {"DISPLAY": "AMQ8276I", "STOP": "AMQ8457I"},
	typeChStatus:     {"DISPLAY": "AMQ8417I"},
	typeSecurity:     {"REFRESH": "AMQ8560I"},
}
