package catalog

// Which queue types have a group of attributes.
var (
	// allQueues have the attributes that apply to a put by whichever name it is made.
	allQueues = []Type{QLocal, QAlias, QRemote, QModel}
	// readableQueues can be opened for input.
	readableQueues = []Type{QLocal, QAlias, QModel}
	// storingQueues hold messages, or are the pattern for queues that do.
	storingQueues = []Type{QLocal, QModel}
	// clusterQueues can be advertised in a cluster.
	clusterQueues = []Type{QLocal, QAlias, QRemote}
)

const largestMessage = 100 << 20

var queueGroups = []group{
	{on: allQueues, effect: Works, rows: []Attribute{
		integer("CAPEXPRY", 1, nines, 0).orByDefault("NOLIMIT"),
		text("CUSTOM", 128),
		integer("DEFPRTY", 0, 9, 0),
		enum("DEFPSIST", "NO", "YES"),
		text("DESCR", 64),
		enabled("PUT"),
	}},
	{on: readableQueues, effect: Works, rows: []Attribute{
		enabled("GET"),
	}},
	{on: storingQueues, effect: Works, rows: []Attribute{
		integer("MAXDEPTH", 0, nines, 5000),
		integer("MAXMSGL", 0, largestMessage, 4<<20),
		enum("MSGDLVSQ", "PRIORITY", "FIFO"),
		enum("NPMCLASS", "NORMAL", "HIGH"),
		objectName("STREAMQ"),
		enum("STRMQOS", "BESTEF", "MUSTDUP"),
		integer("QDEPTHHI", 0, 100, 80),
		integer("QDEPTHLO", 0, 100, 20),
		disabled("QDPHIEV"),
		disabled("QDPLOEV"),
		enabled("QDPMAXEV"),
		enum("USAGE", "NORMAL", "XMITQ"),
	}},
	{on: storingQueues, effect: Works, rows: []Attribute{
		objectName("BOQNAME"),
		integer("BOTHRESH", 0, nines, 0),
	}},
	{on: readableQueues, effect: Works, rows: []Attribute{
		enum("PROPCTL", "COMPAT", "ALL", "FORCE", "NONE", "V6COMPAT"),
	}},
	{on: []Type{QLocal}, effect: Works, rows: []Attribute{
		enum("DEFSOPT", "SHARED", "EXCL"),
		flag("SHARE", "YES"),
	}},
	{on: []Type{QModel}, effect: Works, rows: []Attribute{
		enum("DEFSOPT", "EXCL", "SHARED"),
		enum("DEFTYPE", "TEMPDYN", "PERMDYN", "SHAREDYN"),
		flag("SHARE", "NO"),
	}},
	{on: []Type{QAlias}, effect: Works, rows: []Attribute{
		objectName("TARGET").alsoCalled("TARGQ"),
		enum("TARGTYPE", "QUEUE", "TOPIC"),
	}},
	{on: []Type{QRemote}, effect: Works, rows: []Attribute{
		objectName("RNAME"),
		objectName("RQMNAME"),
		objectName("XMITQ"),
	}},

	{on: allQueues, effect: Inert, rows: []Attribute{
		enum("DEFPRESP", "SYNC", "ASYNC"),
		enum("OTELPCTL", "QMGR", "MANUAL", "AUTO"),
		enum("OTELTRAC", "QMGR", "OFF", "ON"),
	}},
	{on: readableQueues, effect: Inert, rows: []Attribute{
		enum("DEFREADA", "NO", "YES", "DISABLED"),
	}},
	{on: clusterQueues, effect: Inert, rows: []Attribute{
		text("CLUSNL", 48),
		text("CLUSTER", 48),
		integer("CLWLPRTY", 0, 9, 0),
		integer("CLWLRANK", 0, 9, 0),
		enum("DEFBIND", "OPEN", "NOTFIXED", "GROUP"),
		enum("SCOPE", "QMGR", "CELL"),
	}},
	{on: []Type{QLocal}, effect: Inert, rows: []Attribute{
		enum("CLWLUSEQ", "QMGR", "ANY", "LOCAL"),
	}},
	{on: storingQueues, effect: Inert, rows: []Attribute{
		enum("ACCTQ", "QMGR", "OFF", "ON"),
		text("CLCHNAME", 20),
		enum("DISTL", "NO", "YES"),
		flag("HARDENBO", "YES"),
		enum("IMGRCOVQ", "QMGR", "NO", "YES"),
		objectName("INITQ"),
		integer("MAXFSIZE", 20, 267_386_880, 0).orByDefault("DEFAULT"),
		enum("MONQ", "QMGR", "OFF", "LOW", "MEDIUM", "HIGH"),
		objectName("PROCESS"),
		enum("QSVCIEV", "NONE", "HIGH", "OK"),
		integer("QSVCINT", 0, nines, nines),
		integer("RETINTVL", 0, nines, nines),
		enum("STATQ", "QMGR", "OFF", "ON"),
		text("TRIGDATA", 64),
		integer("TRIGDPTH", 1, nines, 1),
		flag("TRIGGER", "NO"),
		integer("TRIGMPRI", 0, 9, 0),
		enum("TRIGTYPE", "FIRST", "EVERY", "DEPTH", "NONE"),
	}},
	{on: allQueues, effect: Works, zos: true, rows: []Attribute{
		enum("QSGDISP", "QMGR", "COPY", "GROUP", "PRIVATE", "SHARED"),
	}},
	{on: storingQueues, effect: Inert, zos: true, rows: []Attribute{
		text("CFSTRUCT", 12),
		enum("INDXTYPE", "NONE", "MSGID", "CORRELID", "GROUPID", "MSGTOKEN"),
		text("STGCLASS", 8).being("DEFAULT"),
	}},

	{on: allQueues, readOnly: true, rows: altered},
	{on: storingQueues, readOnly: true, rows: created},
	{on: []Type{QLocal}, readOnly: true, rows: []Attribute{
		enum("DEFTYPE", "PREDEFINED", "PERMDYN", "TEMPDYN", "SHAREDYN"),
	}},
	{on: []Type{QLocal, QStatus}, readOnly: true, rows: []Attribute{
		count("CURDEPTH"),
		count("IPPROCS"),
		count("OPPROCS"),
	}},
}
