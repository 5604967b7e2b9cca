package catalog

import (
	"maps"
	"slices"
	"strings"
)

// BaseTopic is the topic object at the root of the tree.
const BaseTopic = "SYSTEM.BASE.TOPIC"

// defaultObjects names the object from which new ones inherit, by type and variant.
var defaultObjects = map[[2]string]string{
	{QLocal}:   "SYSTEM.DEFAULT.LOCAL.QUEUE",
	{QAlias}:   "SYSTEM.DEFAULT.ALIAS.QUEUE",
	{QRemote}:  "SYSTEM.DEFAULT.REMOTE.QUEUE",
	{QModel}:   "SYSTEM.DEFAULT.MODEL.QUEUE",
	{Topic}:    "SYSTEM.DEFAULT.TOPIC",
	{Sub}:      "SYSTEM.DEFAULT.SUB",
	{Listener}: "SYSTEM.DEFAULT.LISTENER.TCP",
	{Service}:  "SYSTEM.DEFAULT.SERVICE",
	{Process}:  "SYSTEM.DEFAULT.PROCESS",
	{Namelist}: "SYSTEM.DEFAULT.NAMELIST",
	{CommInfo}: "SYSTEM.DEFAULT.COMMINFO.MULTICAST",

	{Channel, "SDR"}:      "SYSTEM.DEF.SENDER",
	{Channel, "SVR"}:      "SYSTEM.DEF.SERVER",
	{Channel, "RCVR"}:     "SYSTEM.DEF.RECEIVER",
	{Channel, "RQSTR"}:    "SYSTEM.DEF.REQUESTER",
	{Channel, "SVRCONN"}:  "SYSTEM.DEF.SVRCONN",
	{Channel, "CLNTCONN"}: "SYSTEM.DEF.CLNTCONN",
	{Channel, "CLUSSDR"}:  "SYSTEM.DEF.CLUSSDR",
	{Channel, "CLUSRCVR"}: "SYSTEM.DEF.CLUSRCVR",

	{AuthInfo, "IDPWOS"}:   "SYSTEM.DEFAULT.AUTHINFO.IDPWOS",
	{AuthInfo, "IDPWLDAP"}: "SYSTEM.DEFAULT.AUTHINFO.IDPWLDAP",
	{AuthInfo, "CRLLDAP"}:  "SYSTEM.DEFAULT.AUTHINFO.CRLLDAP",
	{AuthInfo, "OCSP"}:     "SYSTEM.DEFAULT.AUTHINFO.OCSP",
}

// DefaultObject returns the name of the object from which a new one of type t inherits, or "" if there is none.
// For a channel it depends on the CHLTYPE among the attributes given.
func DefaultObject(t Type, given map[string]string) string {
	info, _ := LookupType(t)
	for keyword, value := range given {
		if info.Variant != "" && strings.EqualFold(keyword, info.Variant) {
			return defaultObjects[[2]string{t, strings.ToUpper(strings.TrimSpace(value))}]
		}
	}
	return defaultObjects[[2]string{t}]
}

// SystemObject is an object that every new queue manager has.
type SystemObject struct {
	Type Type
	Name string
	// Attributes are those that differ from the type's defaults.
	Attributes map[string]string
}

type settings = map[string]string

// defaultSettings are where IBM's default objects differ from the table, whose defaults restrict nothing and are the
// same for every variant.
var defaultSettings = map[[2]string]settings{
	{Channel, "SVR"}:       {"SSLCAUTH": "REQUIRED"},
	{Channel, "RCVR"}:      {"SSLCAUTH": "REQUIRED"},
	{Channel, "RQSTR"}:     {"SSLCAUTH": "REQUIRED"},
	{Channel, "SVRCONN"}:   {"SSLCAUTH": "REQUIRED", "DISCINT": "0"},
	{Channel, "CLUSSDR"}:   {"MCATYPE": "THREAD"},
	{Channel, "CLUSRCVR"}:  {"SSLCAUTH": "REQUIRED", "MCATYPE": "THREAD"},
	{AuthInfo, "IDPWOS"}:   {"CHCKCLNT": "REQDADM", "CHCKLOCL": "OPTIONAL"},
	{AuthInfo, "IDPWLDAP"}: {"CHCKCLNT": "REQUIRED", "CHCKLOCL": "OPTIONAL"},
}

// BaseTopicAttributes are the base topic's first settings.
func BaseTopicAttributes() map[string]string {
	return settings{
		"CAPEXPRY": "NOLIMIT", "DEFPRESP": "SYNC", "DEFPRTY": "0", "DEFPSIST": "NO", "DURSUB": "YES", "MCAST": "DISABLED",
		"MDURMDL": "SYSTEM.DURABLE.MODEL.QUEUE", "MNDURMDL": "SYSTEM.NDURABLE.MODEL.QUEUE", "NPMSGDLV": "ALLAVAIL",
		"PMSGDLV": "ALLDUR", "PUB": "ENABLED", "PUBSCOPE": "ALL", "SUB": "ENABLED", "SUBSCOPE": "ALL", "USEDLQ": "YES",
	}
}

// SystemObjects lists the objects of a new queue manager. Users may alter, delete or redefine them.
func SystemObjects() []SystemObject { return slices.Concat(CoreObjects(), CompatibilityObjects()) }

// CoreObjects are the system objects that a store is created with, by type and name.
func CoreObjects() []SystemObject {
	objects := slices.Concat(systemQueues(), systemRules(), []SystemObject{
		{Topic, BaseTopic, BaseTopicAttributes()},
		{Channel, "SYSTEM.AUTO.SVRCONN", settings{"CHLTYPE": "SVRCONN", "SSLCAUTH": "REQUIRED", "DISCINT": "0"}},
		{Channel, "SYSTEM.AUTO.RECEIVER", settings{"CHLTYPE": "RCVR", "SSLCAUTH": "REQUIRED"}},
		{Namelist, "SYSTEM.QPUBSUB.QUEUE.NAMELIST", settings{}},
	})
	for key, name := range defaultObjects {
		attrs := settings{}
		maps.Copy(attrs, defaultSettings[key])
		if info, _ := LookupType(key[0]); info.Variant != "" {
			attrs[info.Variant] = key[1]
		}
		objects = append(objects, SystemObject{key[0], name, attrs})
	}
	slices.SortFunc(objects, func(a, b SystemObject) int { return strings.Compare(a.Type+" "+a.Name, b.Type+" "+b.Name) })
	return objects
}

func systemQueues() []SystemObject {
	deepModel := func(name, definitionType string) SystemObject {
		return SystemObject{QModel, name, settings{
			"DEFTYPE": definitionType, "DEFSOPT": "SHARED", "SHARE": "YES", "MAXDEPTH": "999999999", "MAXMSGL": "104857600",
		}}
	}
	queues := []SystemObject{
		deepModel("SYSTEM.DURABLE.MODEL.QUEUE", "PERMDYN"),
		deepModel("SYSTEM.NDURABLE.MODEL.QUEUE", "TEMPDYN"),
		{QModel, "SYSTEM.JMS.TEMPQ.MODEL", settings{"DEFSOPT": "SHARED", "SHARE": "YES"}},
		{QLocal, "SYSTEM.JMS.TEMP.QUEUE", settings{}},
		{QLocal, "SYSTEM.DEAD.LETTER.QUEUE", settings{"MAXDEPTH": "999999999", "MAXMSGL": "104857600"}},
		{QLocal, "SYSTEM.CLUSTER.TRANSMIT.QUEUE", settings{"MAXDEPTH": "999999999", "USAGE": "XMITQ"}},
	}
	for suffix := range strings.FieldsSeq("ACCOUNTING.QUEUE ACTIVITY.QUEUE STATISTICS.QUEUE CHANNEL.EVENT COMMAND.EVENT " +
		"CONFIG.EVENT LOGGER.EVENT PERFM.EVENT PUBSUB.EVENT QMGR.EVENT") {
		queues = append(queues, SystemObject{QLocal, "SYSTEM.ADMIN." + suffix, settings{"MAXDEPTH": "3000"}})
	}
	return queues
}

// systemRules are IBM's three channel authentication records, which scripts remove or replace.
func systemRules() []SystemObject {
	var rules []SystemObject
	for _, attrs := range []settings{
		{"CHLAUTH": "*", "TYPE": "BLOCKUSER", "USERLIST": "*MQADMIN"},
		{"CHLAUTH": "SYSTEM.*", "TYPE": "ADDRESSMAP", "ADDRESS": "*", "USERSRC": "NOACCESS"},
		{"CHLAUTH": "SYSTEM.ADMIN.SVRCONN", "TYPE": "ADDRESSMAP", "ADDRESS": "*", "USERSRC": "CHANNEL"},
	} {
		rules = append(rules, SystemObject{ChlAuth, RecordName(ChlAuth, attrs), attrs})
	}
	return rules
}
