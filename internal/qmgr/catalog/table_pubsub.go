package catalog

// longestTopic is the longest topic string in bytes.
const longestTopic = 10_240

// inherited are the attributes that a topic takes from its parent, unless it has a value of its own.
var inherited = []Attribute{
	integer("CAPEXPRY", 1, nines, 0).or("NOLIMIT").orByDefault("ASPARENT"),
	integer("DEFPRTY", 0, 9, 0).orByDefault("ASPARENT"),
	enum("DEFPSIST", "ASPARENT", "NO", "YES"),
	enum("DURSUB", "ASPARENT", "YES", "NO"),
	objectName("MDURMDL"),
	objectName("MNDURMDL"),
	enum("NPMSGDLV", "ASPARENT", "ALL", "ALLDUR", "ALLAVAIL"),
	enum("PMSGDLV", "ASPARENT", "ALL", "ALLDUR", "ALLAVAIL"),
	enum("PUB", "ASPARENT", "ENABLED", "DISABLED"),
	enum("SUB", "ASPARENT", "ENABLED", "DISABLED"),
	enum("USEDLQ", "ASPARENT", "YES", "NO"),
}

var pubsubGroups = []group{
	{on: []Type{Topic}, effect: Works, rows: inherited},
	{on: []Type{Topic}, effect: Works, rows: []Attribute{
		text("CUSTOM", 128),
		text("DESCR", 64),
		text("TOPICSTR", longestTopic),
		enum("WILDCARD", "PASSTHRU", "BLOCK"),
	}},
	{on: []Type{Topic}, effect: Inert, rows: []Attribute{
		enum("CLROUTE", "DIRECT", "TOPICHOST"),
		text("CLUSTER", 48),
		objectName("COMMINFO"),
		enum("DEFPRESP", "ASPARENT", "SYNC", "ASYNC"),
		enum("MCAST", "ASPARENT", "DISABLED", "ENABLED", "ONLY"),
		enum("OTELPCTL", "ASPARENT", "QMGR", "MANUAL", "AUTO"),
		enum("OTELTRAC", "ASPARENT", "QMGR", "OFF", "ON"),
		enum("PROXYSUB", "FIRSTUSE", "FORCE"),
		enum("PUBSCOPE", "ASPARENT", "QMGR", "ALL"),
		enum("SUBSCOPE", "ASPARENT", "QMGR", "ALL"),
		enum("TYPE", "LOCAL"),
	}},

	{on: []Type{Sub}, effect: Works, rows: []Attribute{
		objectName("DEST"),
		enum("DESTCLAS", "PROVIDED", "MANAGED"),
		hex("DESTCORL", 24),
		objectName("DESTQMGR"),
		enum("PSPROP", "MSGPROP", "NONE", "COMPAT", "RFH2"),
		text("SELECTOR", 10_240),
		text("SUBUSER", 1024),
		objectName("TOPICOBJ"),
		text("TOPICSTR", longestTopic),
		text("USERDATA", 10_240),
		enum("WSCHEMA", "TOPIC", "CHAR"),
	}},
	{on: []Type{Sub}, effect: Inert, rows: []Attribute{
		integer("EXPIRY", 0, nines, 0).orByDefault("UNLIMITED"),
		hex("PUBACCT", 32),
		text("PUBAPPID", 32),
		integer("PUBPRTY", 0, 9, 0).or("ASQDEF").orByDefault("ASPUB"),
		enum("REQONLY", "NO", "YES"),
		integer("SUBLEVEL", 0, 9, 1),
		enum("SUBSCOPE", "ALL", "QMGR"),
		enum("VARUSER", "ANY", "FIXED"), // It is always as FIXED.
	}},
	{on: []Type{Sub}, readOnly: true, rows: []Attribute{
		enum("DURABLE", "YES", "NO"),
		enum("SELTYPE", "NONE", "STANDARD", "EXTENDED"),
		enum("SUBTYPE", "ADMIN", "API"),
	}},
	{on: []Type{Sub}, readOnly: true, effect: Inert, rows: blanks("SUBID")},
	{on: []Type{Sub}, readOnly: true, rows: created},
	{on: []Type{Topic, Sub}, readOnly: true, rows: altered},
}
