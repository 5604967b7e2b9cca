package catalog

import "strings"

var statusGroups = []group{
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

	// A topic's status also has the attributes that a topic inherits, with ASPARENT resolved.
	{on: []Type{TPStatus}, readOnly: true, rows: []Attribute{
		objectName("ADMIN"),
		count("SUBCOUNT"),
	}},
	{on: []Type{TPStatus}, readOnly: true, rows: inherited},

	{on: []Type{SBStatus}, readOnly: true, rows: []Attribute{
		enum("DURABLE", "YES", "NO"),
		enum("SUBTYPE", "ADMIN", "API"),
		text("TOPICSTR", longestTopic),
	}},

	{on: []Type{QMStatus}, readOnly: true, rows: []Attribute{
		enum("CHINIT", "STOPPED", "RUNNING"),
		enum("CMDSERV", "STOPPED", "RUNNING"),
		enum("STANDBY", "NOPERMIT", "PERMIT"),
		enum("STATUS", "RUNNING"),
	}},

	// What IBM MQ measures or knows, and is always blank here.
	{on: []Type{TPStatus}, readOnly: true, effect: Inert, rows: blanks(
		"CLROUTE CLUSTER COMMINFO DEFPRESP MCAST PUBCOUNT PUBSCOPE RETAINED SUBSCOPE")},
	{on: []Type{SBStatus}, readOnly: true, effect: Inert, rows: blanks(
		"ACTCONN LMSGDATE LMSGTIME MCASTREL NUMMSGS RESMDATE RESMTIME SUBID SUBUSER")},
	{on: []Type{QMStatus}, readOnly: true, effect: Inert, rows: blanks(
		"ARCHLOG ARCHSZ CONNS CURRLOG HOSTNAME INSTDESC INSTNAME INSTPATH LDAPCONN LOGINUSE LOGPATH LOGUTIL MEDIALOG " +
			"MEDIASZ RECLOG RECSZ REUSESZ STARTDA STARTTI")},
}

func blanks(keywords string) []Attribute {
	var rows []Attribute
	for keyword := range strings.FieldsSeq(keywords) {
		rows = append(rows, text(keyword, 256))
	}
	return rows
}
