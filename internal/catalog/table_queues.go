package catalog

// Which queue types have a group of attributes.
var (
	// allQueues have the attributes that apply to a put by whichever name it is made.
	allQueues = []Type{QLocal}
	// readableQueues can be opened for input.
	readableQueues = []Type{QLocal}
	// storingQueues hold messages, or are the pattern for queues that do.
	storingQueues = []Type{QLocal}
	// clusterQueues can be advertised in a cluster.
	clusterQueues = []Type{QLocal}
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
		objectName("STREAMQ"),
		enum("STRMQOS", "BESTEF", "MUSTDUP"),
	}},

	{on: storingQueues, effect: Unenforced, rows: []Attribute{
		enum("DEFSOPT", "SHARED", "EXCL"),
		flag("SHARE", "YES"),
	}},

	{on: allQueues, effect: Inert, rows: []Attribute{
		enum("DEFPRESP", "SYNC", "ASYNC"),
		enum("OTELPCTL", "QMGR", "MANUAL", "AUTO"),
		enum("OTELTRAC", "QMGR", "OFF", "ON"),
	}},
	{on: readableQueues, effect: Inert, rows: []Attribute{
		enum("DEFREADA", "NO", "YES", "DISABLED"),
		enum("PROPCTL", "COMPAT", "ALL", "FORCE", "NONE", "V6COMPAT"),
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
		objectName("BOQNAME"),
		integer("BOTHRESH", 0, nines, 0),
		text("CLCHNAME", 20),
		enum("DISTL", "NO", "YES"),
		flag("HARDENBO", "YES"),
		enum("IMGRCOVQ", "QMGR", "NO", "YES"),
		objectName("INITQ"),
		integer("MAXFSIZE", 20, 267_386_880, 0).orByDefault("DEFAULT"),
		enum("MONQ", "QMGR", "OFF", "LOW", "MEDIUM", "HIGH"),
		enum("NPMCLASS", "NORMAL", "HIGH"),
		objectName("PROCESS"),
		integer("QDEPTHHI", 0, 100, 80),
		integer("QDEPTHLO", 0, 100, 20),
		disabled("QDPHIEV"),
		disabled("QDPLOEV"),
		enabled("QDPMAXEV"),
		enum("QSVCIEV", "NONE", "HIGH", "OK"),
		integer("QSVCINT", 0, nines, nines),
		integer("RETINTVL", 0, nines, nines),
		enum("STATQ", "QMGR", "OFF", "ON"),
		text("TRIGDATA", 64),
		integer("TRIGDPTH", 1, nines, 1),
		flag("TRIGGER", "NO"),
		integer("TRIGMPRI", 0, 9, 0),
		enum("TRIGTYPE", "FIRST", "EVERY", "DEPTH", "NONE"),
		enum("USAGE", "NORMAL", "XMITQ"),
	}},
	{on: allQueues, effect: Inert, zos: true, rows: []Attribute{
		enum("QSGDISP", "QMGR", "COPY", "GROUP", "PRIVATE", "SHARED"),
	}},
	{on: storingQueues, effect: Inert, zos: true, rows: []Attribute{
		text("CFSTRUCT", 12),
		enum("INDXTYPE", "NONE", "MSGID", "CORRELID", "GROUPID", "MSGTOKEN"),
		text("STGCLASS", 8).being("DEFAULT"),
	}},

	{on: allQueues, readOnly: true, rows: []Attribute{
		text("ALTDATE", 10),
		text("ALTTIME", 8),
	}},
	{on: storingQueues, readOnly: true, rows: []Attribute{
		text("CRDATE", 10),
		text("CRTIME", 8),
	}},
	{on: []Type{QLocal}, readOnly: true, rows: []Attribute{
		enum("DEFTYPE", "PREDEFINED", "PERMDYN", "TEMPDYN", "SHAREDYN"),
	}},
	{on: []Type{QLocal, QStatus}, readOnly: true, rows: []Attribute{
		count("CURDEPTH"),
		count("IPPROCS"),
		count("OPPROCS"),
	}},
}

var queueStatusGroups = []group{
	{on: []Type{QStatus}, readOnly: true, rows: []Attribute{
		text("LGETDATE", 10),
		text("LGETTIME", 8),
		text("LPUTDATE", 10),
		text("LPUTTIME", 8),
		count("MSGAGE"),
		count("UNCOM").or("NO"),
	}},
	{on: []Type{QStatus}, readOnly: true, effect: Inert, rows: []Attribute{
		count("CURFSIZE"),
		count("CURMAXFS"),
		text("MEDIALOG", 24),
		enum("MONQ", "OFF", "LOW", "MEDIUM", "HIGH"),
		text("QTIME", 21),
	}},
}
