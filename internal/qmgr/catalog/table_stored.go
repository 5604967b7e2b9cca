package catalog

// storedGroups describe the types that are only stored and displayed, other than channels and those of security.
var storedGroups = []group{
	{on: []Type{Listener, Service, Process, Namelist, CommInfo}, effect: Inert, rows: []Attribute{text("DESCR", 64)}},
	{on: []Type{AuthInfo, ChlAuth}, effect: Works, rows: []Attribute{text("DESCR", 64)}},
	{on: []Type{Channel, Listener, Service, Process, Namelist, CommInfo, AuthInfo, ChlAuth}, readOnly: true, rows: altered},
	{on: []Type{Topic, Channel, Process, Namelist, AuthInfo}, effect: Inert, zos: true, rows: []Attribute{
		enum("QSGDISP", "QMGR", "COPY", "GROUP", "PRIVATE"),
	}},

	{on: []Type{Listener, Service}, effect: Inert, rows: []Attribute{
		enum("CONTROL", "MANUAL", "QMGR", "STARTONLY"),
	}},
	{on: []Type{Listener}, effect: Inert, rows: []Attribute{
		integer("BACKLOG", 0, nines, 0),
		text("IPADDR", 264),
		integer("PORT", 0, 65_535, 0),
		enum("TRPTYPE", "TCP", "LU62", "NETBIOS", "SPX"),
	}},
	{on: []Type{Listener}, effect: Inert, rows: []Attribute{ // for the transports of Windows
		integer("ADAPTER", 0, nines, 0),
		integer("COMMANDS", 0, nines, 0),
		text("LOCLNAME", 48),
		integer("NTBNAMES", 0, nines, 0),
		integer("SESSIONS", 0, nines, 0),
		integer("SOCKET", 0, nines, 0),
		text("TPNAME", 64),
	}},
	{on: []Type{Service}, effect: Inert, rows: []Attribute{
		enum("SERVTYPE", "COMMAND", "SERVER"),
		text("STARTARG", 255),
		text("STARTCMD", 255),
		text("STDERR", 255),
		text("STDOUT", 255),
		text("STOPARG", 255),
		text("STOPCMD", 255),
	}},
	{on: []Type{Process}, effect: Inert, rows: []Attribute{
		text("APPLICID", 256),
		integer("APPLTYPE", 0, nines, 0).or("CICS").or("DEF").or("DOS").or("IMS").or("MVS").or("NOTESAGENT").or("NSK").
			or("OS2").or("OS400").or("VMS").or("WINDOWS").or("WINDOWSNT").or("WLM").orByDefault("UNIX"),
		text("ENVRDATA", 128),
		text("USERDATA", 128),
	}},
	{on: []Type{Namelist}, effect: Inert, rows: []Attribute{
		texts("NAMES", 48),
	}},
	{on: []Type{Namelist}, effect: Inert, zos: true, rows: []Attribute{
		enum("NLTYPE", "NONE", "QUEUE", "Q", "CLUSTER", "AUTHINFO"),
	}},
	{on: []Type{Namelist}, readOnly: true, rows: []Attribute{
		count("NAMCOUNT"),
	}},
	{on: []Type{CommInfo}, effect: Inert, rows: []Attribute{
		disabled("BRIDGE"),
		integer("CCSID", 1, 65_535, 0).orByDefault("ASPUB"),
		enum("COMMEV", "DISABLED", "ENABLED", "EXCEPTION"),
		enum("ENCODING", "ASPUB", "NORMAL", "REVERSED", "S390", "TNS"),
		text("GRPADDR", 264),
		integer("MCHBINT", 0, 999_999, 2000),
		enum("MCPROP", "ALL", "REPLY", "USER", "NONE", "COMPAT"),
		integer("MONINT", 0, nines, 60),
		integer("MSGHIST", 0, nines, 100),
		enum("NSUBHIST", "NONE", "ALL"),
		integer("PORT", 0, 65_535, 1414),
		enum("TYPE", "MULTICAST"),
	}},
}
