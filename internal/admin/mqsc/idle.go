package mqsc

import (
	"slices"
	"strings"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// An idleCommand is valid in IBM MQ, but does nothing here.
type idleCommand struct {
	// verbs and types are lists of words. Every pairing is a command.
	verbs, types string
	// when, if set, is a parameter that the command must have; without it, the command is one that works.
	when string
	// keywords are the parameters that it takes. Their values are not checked.
	keywords string
	// refusal is set if the command fails, because doing nothing would mislead. It says what to do instead.
	refusal string
}

// unchecked stands for the parameters of a command that only IBM MQ for z/OS has.
const unchecked = "*"

const handleKeywords = "APPLDESC APPLTAG APPLTYPE ASID ASTATE BROWSE CHANNEL CONNAME HSTATE INPUT INQUIRE OUTPUT PID PSBNAME " +
	"PSTID QMURID SET TASKNO TID TRANSID URID URTYPE USERID"

var idleCommands = []idleCommand{
	{verbs: "PURGE", types: "CHANNEL", keywords: "CHLTYPE CLIENTID"},
	{verbs: "START", types: "LISTENER", keywords: "IGNSTATE INDISP IPADDR LUNAME PORT TRPTYPE"},
	{verbs: "STOP", types: "LISTENER", keywords: "IGNSTATE INDISP IPADDR PORT TRPTYPE"},
	{verbs: "START STOP", types: "SERVICE", keywords: "IGNSTATE"},
	{verbs: "START", types: "CHINIT", keywords: "ENVPARM INITQ"},
	{verbs: "STOP", types: "CHINIT CMDSERV QMGR", keywords: "MODE SHARED",
		refusal: "to keep callers out, use STOP CHANNEL, or stop the server"},
	{verbs: "REFRESH", types: "CLUSTER", keywords: "REPOS"},
	{verbs: "REFRESH", types: "QMGR", keywords: "INCLINT NAME OBJECT TYPE"},
	{verbs: "RESET", types: "CLUSTER", keywords: "ACTION QMID QMNAME QUEUES"},
	{verbs: "RESET", types: "QMGR", keywords: "ARCHIVED CHILD PARENT TYPE"},
	{verbs: "RESET", types: "QSTATS"},
	{verbs: "SUSPEND RESUME", types: "QMGR", keywords: "CLUSNL CLUSTER FACILITY LOG MODE"},
	{verbs: "CLEAR", types: "TOPICSTR", keywords: "CLTRTYPE CLRTYPE SCOPE"},
	{verbs: "SET", types: "POLICY", keywords: "ACTION ENCALG ENFORCE KEYREUSE RECIP SIGNALG SIGNER TOLERATE",
		refusal: "messages are never signed or encrypted; remove the command, and protect them with SSLCIPH, SET AUTHREC and an encrypted disk"},
	{verbs: "DELETE", types: "POLICY", keywords: "IGNSTATE"},

	{verbs: "DISPLAY", types: "QSTATUS", when: "TYPE(HANDLE)", keywords: "OPENTYPE QSGDISP TYPE " + handleKeywords},
	{verbs: "DISPLAY", types: "TPSTATUS", when: "TYPE(PUB)", keywords: "ACTCONN LPUBDATE LPUBTIME MCASTREL NUMPUBS TYPE"},
	{verbs: "DISPLAY", types: "CHLAUTH", when: "MATCH(RUNCHECK)", keywords: "ADDRESS CLNTUSER MATCH QMNAME SSLCERTI SSLPEER TYPE"},
	{verbs: "DISPLAY", types: "LSSTATUS SVSTATUS", keywords: "BACKLOG CONTROL DESCR IPADDR PID PORT SERVTYPE STARTARG STARTCMD STARTDA " +
		"STARTTI STATUS STDERR STDOUT STOPARG STOPCMD TRPTYPE"},
	{verbs: "DISPLAY", types: "APSTATUS", keywords: "ACTIVE BALANCED BALOPTS BALSTATE BALTMOUT BALTYPE CLUSTER CONNS CONNTAG COUNT " +
		"IMMCOUNT IMMDATE IMMREASN IMMTIME LMSGDATE LMSGTIME MOVABLE MOVCOUNT QMID QMNAME TYPE"},
	{verbs: "DISPLAY", types: "CLUSQMGR", keywords: "CHANNEL CLUSDATE CLUSTIME DEFTYPE QMID QMTYPE STATUS SUSPEND VERSION " + keywordsOf(catalog.Channel)},
	{verbs: "DISPLAY", types: "QCLUSTER", keywords: "CLUSDATE CLUSQMGR CLUSQT CLUSTIME QMID " + keywordsOf(catalog.QLocal)},
	{verbs: "DISPLAY", types: "TCLUSTER", keywords: "CLSTATE CLUSDATE CLUSQMGR CLUSTIME QMID " + keywordsOf(catalog.Topic)},
	{verbs: "DISPLAY", types: "PUBSUB", keywords: "QMNAME STATUS SUBCOUNT TPCOUNT TYPE"},
	{verbs: "DISPLAY", types: "ENTAUTH", keywords: "AUTHLIST ENTITY ENTTYPE GROUP OBJNAME OBJTYPE PRINCIPAL SERVCOMP"},
	{verbs: "DISPLAY", types: "AUTHSERV POLICY", keywords: "IFVER UIDSUPP"},

	{verbs: "ALTER DEFINE DELETE DISPLAY", types: "BUFFPOOL CFSTRUCT MAXSMSGS PSID STGCLASS", keywords: unchecked},
	{verbs: "ALTER DISPLAY RVERIFY", types: "SECURITY", keywords: unchecked},
	{verbs: "ALTER DISPLAY START STOP", types: "TRACE", keywords: unchecked},
	{verbs: "ALTER DISPLAY RESET", types: "SMDS", keywords: unchecked},
	{verbs: "DISPLAY START STOP", types: "SMDSCONN", keywords: unchecked},
	{verbs: "DISPLAY SET", types: "ARCHIVE LOG SYSTEM", keywords: unchecked},
	{verbs: "DISPLAY", types: "CFSTATUS CHINIT CMDSERV GROUP THREAD USAGE", keywords: unchecked},
	{verbs: "ARCHIVE DEFINE", types: "LOG", keywords: unchecked},
	{verbs: "BACKUP RECOVER RESET", types: "CFSTRUCT", keywords: unchecked},
	{verbs: "START", types: "CMDSERV QMGR", keywords: unchecked},
	{verbs: "MOVE", types: "QLOCAL", keywords: unchecked, refusal: "use `bridge move`"},
	{verbs: "RECOVER", types: "BSDS", keywords: unchecked},
	{verbs: "RESET", types: "TPIPE", keywords: unchecked},
	{verbs: "RESOLVE", types: "INDOUBT", keywords: unchecked},
}

var idleTypeSynonyms = map[string]string{"QC": "QCLUSTER", "DQM": "CHINIT"}

var idleForm = form{run: func(c *Command, _ *mqcore.Conn) Result {
	return Result{Text: []string{c.headline(c.Verb + " " + c.Type + " accepted")}}
}}

func keywordsOf(t catalog.Type) string { return strings.Join(namesOf(catalog.Attributes(t)), " ") }

func hasWord(words, word string) bool { return slices.Contains(strings.Fields(words), word) }

func lookupIdle(verb, objectType string, parameters []term) (idleCommand, bool) {
	for _, idle := range idleCommands {
		chosen := func(t term) bool { return t.keyword+"("+strings.ToUpper(strings.Join(t.values, ","))+")" == idle.when }
		if hasWord(idle.verbs, verb) && hasWord(idle.types, objectType) && (idle.when == "" || slices.ContainsFunc(parameters, chosen)) {
			return idle, true
		}
	}
	return idleCommand{}, false
}

func (idle idleCommand) bind(verb, objectType string, terms []term) (*Command, error) {
	keywords := idle.keywords + " CMDSCOPE"
	if verb == "DISPLAY" {
		keywords += " ALL WHERE"
	}
	for _, t := range terms[2:] {
		if startsCommand(t) || idle.keywords != unchecked && !hasWord(keywords, t.keyword) {
			return nil, unknownParameter(t, verb+" "+objectType, strings.Fields(keywords))
		}
	}
	subject := strings.TrimSpace(verb + " " + objectType + " " + idle.when)
	c := &Command{
		Verb: verb, Type: objectType, Name: strings.Join(terms[1].values, ","), Warnings: []string{noEffect(subject)},
		form: &idleForm, info: catalog.TypeInfo{Family: objectType},
	}
	switch {
	case verb == "DISPLAY":
		c.Warnings = []string{subject + " is valid in IBM MQ but has nothing to show here"}
	case verb == "STOP" && objectType == catalog.Listener:
		c.form = &stopListenerForm
	case idle.refusal != "":
		c.Warnings = nil
		c.form = &form{run: func(*Command, *mqcore.Conn) Result {
			return failure(message.Errorf(message.ReasonFunctionNotSupported, "%s is not supported: %s", subject, idle.refusal))
		}}
	}
	return c, nil
}

// isRefused reports whether a command always fails, as one that cannot be carried out here.
func isRefused(verb, objectType string) bool {
	idle, _ := lookupIdle(verb, objectType, nil)
	return idle.refusal != ""
}

func noEffect(subject string) string { return subject + " is valid in IBM MQ but has no effect here" }
