package mqcore

import (
	"strconv"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore/message"
	"mqbridge/streamq"
)

// Attributes are text. These are the ones that take effect, in the form in which
// puts and gets use them.

// putRules are what a queue of any type, or a topic, says about a put.
type putRules struct {
	putInhibited          bool
	persistence, priority int32
	capExpiry             int32
}

func putRulesOf(a Attributes) putRules {
	rules := putRules{
		putInhibited: a["PUT"] == "DISABLED" || a["PUB"] == "DISABLED",
		priority:     int32(number(a["DEFPRTY"])),
		capExpiry:    catalog.CapExpiry(a),
	}
	if a["DEFPSIST"] == "YES" {
		rules.persistence = message.Persistent
	}
	return rules
}

// settings are a queue's.
type settings struct {
	putRules
	links
	getInhibited        bool
	fifo                bool
	maxDepth, maxLength int
	streamQ             string
	streamQoS           streamq.QoS
	// statesDepth and statesLength are set if an operator chose those limits.
	statesDepth, statesLength bool
	// highClass is NPMCLASS(HIGH).
	highClass bool

	shareable, exclusiveByDefault bool
	// sharedDisposition is QSGDISP(SHARED), which only matters to the refusals.
	sharedDisposition bool
	dynamic           bool

	// The depths are percentages of maxDepth.
	highDepth, lowDepth            int
	highEvent, lowEvent, fullEvent bool
}

// links are the settings by which a name resolves. Handles rely on them.
type links struct {
	target              string
	targetIsTopic       bool
	remoteQ, remoteQMgr string
	xmitQ               string
	transmission        bool
}

func settingsOf(a Attributes) settings {
	return settings{
		putRules: putRulesOf(a),
		links: links{
			target: a["TARGET"], targetIsTopic: a["TARGTYPE"] == "TOPIC",
			remoteQ: a["RNAME"], remoteQMgr: a["RQMNAME"], xmitQ: a["XMITQ"],
			transmission: a["USAGE"] == "XMITQ",
		},
		getInhibited:       a["GET"] == "DISABLED",
		fifo:               a["MSGDLVSQ"] == "FIFO",
		maxDepth:           number(a["MAXDEPTH"]),
		maxLength:          number(a["MAXMSGL"]),
		streamQ:            a["STREAMQ"],
		streamQoS:          streamq.QoS(a["STRMQOS"]),
		highClass:          a["NPMCLASS"] == "HIGH",
		shareable:          a["SHARE"] != "NO",
		exclusiveByDefault: a["DEFSOPT"] == "EXCL",
		sharedDisposition:  a["QSGDISP"] == "SHARED",
		dynamic:            a["DEFTYPE"] != "",
		highDepth:          number(a["QDEPTHHI"]),
		lowDepth:           number(a["QDEPTHLO"]),
		highEvent:          a["QDPHIEV"] == enabled,
		lowEvent:           a["QDPLOEV"] == enabled,
		fullEvent:          a["QDPMAXEV"] == enabled,
	}
}

const enabled, disabled = "ENABLED", "DISABLED"

// limits are the queue manager's.
type limits struct {
	maxLength, maxUncommitted, maxHandles int
	// maxProperties is -1 without a limit.
	maxProperties int
}

func limitsOf(a Attributes) limits {
	l := limits{number(a["MAXMSGL"]), number(a["MAXUMSGS"]), number(a["MAXHANDS"]), -1}
	if a["MAXPROPL"] != "NOLIMIT" {
		l.maxProperties = number(a["MAXPROPL"])
	}
	return l
}

// number reads an attribute that the catalog has checked.
func number(value string) int {
	n, _ := strconv.Atoi(value)
	return n
}
