package catalog

import "strings"

// PolicyQueue is where IBM MQ keeps the policies of Advanced Message Security.
const PolicyQueue = "SYSTEM.PROTECTION.POLICY.QUEUE"

const (
	defaultStream   = "SYSTEM.BROKER.DEFAULT.STREAM"
	defaultSubpoint = "SYSTEM.BROKER.DEFAULT.SUBPOINT"
	adminStream     = "SYSTEM.BROKER.ADMIN.STREAM"
)

// IsRootSynonym reports whether a topic object is one of the two to which IBM gives the base topic's empty TOPICSTR.
// It can be named wherever a topic object can, but the root takes its settings and authorities from the base topic alone.
func IsRootSynonym(name, topicString string) bool {
	return topicString == "" && (name == defaultStream || name == defaultSubpoint)
}

// InTopicTree reports whether a topic object governs the topics at and below its TOPICSTR.
func InTopicTree(name, topicString string) bool {
	return name != DefaultObject(Topic, nil) && !IsRootSynonym(name, topicString)
}

// compatibilityQueues have the names and limits of IBM's. Each row is a type, what follows "SYSTEM." in some names,
// and their attributes.
var compatibilityQueues = []struct {
	kind       Type
	suffixes   string
	attributes settings
}{
	{QLocal, "ADMIN.TRACE.ROUTE.QUEUE CICS.INITIATION.QUEUE", settings{}},
	{QLocal, "ADMIN.TRACE.ACTIVITY.QUEUE", settings{"MAXDEPTH": "3000"}},
	{QLocal, "ADMIN.COMMAND.QUEUE AMQP.COMMAND.QUEUE", settings{"MAXDEPTH": "3000", "MAXMSGL": "32762", "DEFSOPT": "EXCL", "SHARE": "NO"}},
	{QLocal, "AUTH.DATA.QUEUE CLUSTER.COMMAND.QUEUE CLUSTER.HISTORY.QUEUE CLUSTER.REPOSITORY.QUEUE REST.REPLY.QUEUE " +
		"SELECTION.VALIDATION.QUEUE", settings{"MAXDEPTH": "999999999"}},
	{QLocal, "BROKER.ADMIN.STREAM BROKER.CONTROL.QUEUE BROKER.DEFAULT.STREAM", settings{"DEFPSIST": "YES", "MSGDLVSQ": "FIFO"}},
	{QLocal, "BROKER.INTER.BROKER.COMMUNICATIONS",
		settings{"DEFPSIST": "YES", "MAXDEPTH": "999999999", "MAXMSGL": "104857600", "MSGDLVSQ": "FIFO", "SHARE": "NO"}},
	{QLocal, "CHANNEL.INITQ", settings{"MAXDEPTH": "1000", "MAXMSGL": "2000", "DEFSOPT": "EXCL", "SHARE": "NO"}},
	{QLocal, "CHANNEL.SYNCQ", settings{"DEFPSIST": "YES", "MAXDEPTH": "20000", "MAXMSGL": "20000"}},
	{QLocal, "CHLAUTH.DATA.QUEUE DURABLE.SUBSCRIBER.QUEUE SELECTION.EVALUATION.QUEUE", settings{"MAXDEPTH": "999999999", "MAXMSGL": "104857600"}},
	{QLocal, "DDELAY.LOCAL.QUEUE PENDING.DATA.QUEUE", settings{"MAXDEPTH": "999999999", "MSGDLVSQ": "FIFO", "DEFSOPT": "EXCL", "SHARE": "NO"}},
	{QLocal, "DEFAULT.INITIATION.QUEUE", settings{"MAXDEPTH": "1000", "MAXMSGL": "1000"}},
	{QLocal, "DOTNET.XARECOVERY.QUEUE HIERARCHY.STATE INTER.QMGR.CONTROL INTER.QMGR.FANREQ INTER.QMGR.PUBS PROTECTION.ERROR.QUEUE " +
		"PROTECTION.POLICY.QUEUE", settings{"DEFPSIST": "YES", "MAXDEPTH": "999999999"}},
	{QLocal, "INTERNAL.REPLY.QUEUE INTERNAL.REQUEST.QUEUE", settings{"MAXDEPTH": "999999999", "MAXMSGL": "32762"}},
	{QLocal, "RETAINED.PUB.QUEUE", settings{"MAXDEPTH": "999999999", "MAXMSGL": "104857600", "MSGDLVSQ": "FIFO"}},
	{QModel, "CLUSTER.TRANSMIT.MODEL.QUEUE", settings{"DEFTYPE": "PERMDYN", "MAXDEPTH": "999999999", "SHARE": "YES", "USAGE": "XMITQ"}},
	{QModel, "MQEXPLORER.REPLY.MODEL", settings{}},
	{QModel, "MQSC.REPLY.QUEUE", settings{"MAXDEPTH": "3000", "MAXMSGL": "32762"}},
}

// CompatibilityObjects are the system objects that the bridge itself has no use for. IBM MQ has them, so scripts alter
// them and name them in LIKE. None lets anybody in: the one channel is of a type that is not served, and the topics
// inherit PUB and SUB.
func CompatibilityObjects() []SystemObject {
	objects := []SystemObject{
		{Topic, "SYSTEM.ADMIN.TOPIC", settings{"TOPICSTR": "$SYS/MQ", "WILDCARD": "BLOCK", "PUBSCOPE": "QMGR", "SUBSCOPE": "QMGR"}},
		{Topic, adminStream, settings{"TOPICSTR": adminStream, "WILDCARD": "BLOCK", "MCAST": "DISABLED"}},
		{Topic, defaultStream, settings{"WILDCARD": "BLOCK", "MCAST": "DISABLED"}},
		{Topic, defaultSubpoint, settings{"WILDCARD": "BLOCK", "MCAST": "DISABLED"}},
		{Channel, "SYSTEM.DEF.AMQP", settings{"CHLTYPE": "AMQP", "SSLCAUTH": "REQUIRED"}},
		{Service, "SYSTEM.AMQP.SERVICE", settings{"SERVTYPE": "SERVER"}},
		{Namelist, "SYSTEM.QPUBSUB.SUBPOINT.NAMELIST", settings{"NAMES": defaultSubpoint}},
	}
	for _, row := range compatibilityQueues {
		for suffix := range strings.FieldsSeq(row.suffixes) {
			objects = append(objects, SystemObject{row.kind, "SYSTEM." + suffix, row.attributes})
		}
	}
	return objects
}

// IsCompatibilityQueue reports whether a queue has the name of one of the CompatibilityObjects.
func IsCompatibilityQueue(name string) bool {
	wanted, isSystem := strings.CutPrefix(name, "SYSTEM.")
	if !isSystem {
		return false
	}
	for _, row := range compatibilityQueues {
		for suffix := range strings.FieldsSeq(row.suffixes) {
			if suffix == wanted {
				return true
			}
		}
	}
	return false
}
