package catalog

import "strings"

var channels = []Type{Channel}

// channelRows are attributes that only some types of channel have.
func channelRows(effect Effect, channelTypes string, rows ...Attribute) group {
	return group{on: channels, effect: effect, variants: strings.Fields(channelTypes), rows: rows}
}

// Which types of channel have a group of attributes.
const (
	sending   = "SDR SVR CLUSSDR CLUSRCVR"
	receiving = "RCVR RQSTR CLUSRCVR"
	// messaging channels join two queue managers, and the classic ones are those and both ends of a client's.
	messaging = "SDR SVR RCVR RQSTR CLUSSDR CLUSRCVR"
	classic   = messaging + " SVRCONN CLNTCONN"
)

var channelGroups = []group{
	{on: channels, effect: Works, rows: []Attribute{
		required("CHLTYPE", strings.Fields(classic+" AMQP MQTT")...),
		text("DESCR", 64),
		integer("MAXMSGL", 0, largestMessage, 4<<20),
		text("SSLCIPH", 64),
		text("SSLPEER", 1024),
	}},
	channelRows(Works, messaging+" SVRCONN AMQP MQTT", text("MCAUSER", 1024)),
	channelRows(Works, "SVR RCVR RQSTR CLUSRCVR SVRCONN AMQP MQTT", enum("SSLCAUTH", "OPTIONAL", "REQUIRED", "NEVER")),
	channelRows(Works, classic, integer("HBINT", 0, 999_999, 300)),
	channelRows(Works, "SVRCONN AMQP", integer("MAXINST", 0, nines, nines)),
	channelRows(Works, "SVRCONN", integer("MAXINSTC", 0, nines, nines)),
	channelRows(Works, "SVRCONN CLNTCONN", integer("SHARECNV", 0, nines, 10)),
	channelRows(Works, messaging, integer("BATCHSZ", 1, 9999, 50), integer("SEQWRAP", 100, nines, nines), enum("USEDLQ", "YES", "NO")),
	channelRows(Works, sending, integer("BATCHLIM", 0, 999_999, 5000)),
	channelRows(Works, sending+" RQSTR CLNTCONN", text("CONNAME", 264)),
	channelRows(Works, receiving, integer("MRRTY", 0, nines, 10), integer("MRTMR", 0, nines, 1000)),
	channelRows(Works, "SDR SVR", objectName("XMITQ")),

	channelRows(Inert, receiving+" SVRCONN", enum("PUTAUT", "DEF", "CTX", "ONLYMCA", "ALTMCA")),
	channelRows(Inert, classic, text("SCYEXIT", 128)),
	channelRows(Inert, "MQTT", text("JAASCFG", 1024)),

	{on: channels, effect: Inert, rows: []Attribute{
		text("CERTLABL", 64),
		enum("TRPTYPE", "TCP", "LU62", "NETBIOS", "SPX"),
	}},
	channelRows(Inert, classic,
		list("COMPHDR", "NONE", "SYSTEM"),
		list("COMPMSG", "NONE", "RLE", "ZLIBFAST", "ZLIBHIGH", "LZ4FAST", "LZ4HIGH", "ANY"),
		integer("KAINT", 0, 99_999, 0).orByDefault("AUTO"),
		texts("RCVDATA", 32),
		texts("RCVEXIT", 128),
		text("SCYDATA", 32),
		texts("SENDDATA", 32),
		texts("SENDEXIT", 128)),
	channelRows(Inert, messaging,
		texts("MSGDATA", 32),
		texts("MSGEXIT", 128),
		enum("NPMSPEED", "FAST", "NORMAL"),
		enum("STATCHL", "QMGR", "OFF", "LOW", "MEDIUM", "HIGH")),
	channelRows(Inert, messaging+" SVRCONN", enum("MONCHL", "QMGR", "OFF", "LOW", "MEDIUM", "HIGH")),
	channelRows(Inert, sending,
		integer("BATCHHB", 0, 999_999, 0),
		integer("BATCHINT", 0, nines, 0),
		enum("CONVERT", "NO", "YES"),
		integer("LONGRTY", 0, nines, nines),
		integer("LONGTMR", 0, nines, 1200),
		enum("PROPCTL", "COMPAT", "ALL", "NONE"),
		integer("SHORTRTY", 0, nines, 10),
		integer("SHORTTMR", 0, nines, 60)),
	channelRows(Inert, sending+" SVRCONN", integer("DISCINT", 0, 999_999, 6000)),
	channelRows(Inert, sending+" RQSTR", text("MCANAME", 20), enum("MCATYPE", "PROCESS", "THREAD")),
	channelRows(Inert, sending+" RQSTR CLNTCONN",
		text("MODENAME", 8),
		secret("PASSWORD", 256),
		text("TPNAME", 64),
		text("USERID", 12)),
	channelRows(Inert, sending+" RQSTR CLNTCONN AMQP MQTT", text("LOCLADDR", 48)),
	channelRows(Inert, receiving,
		text("MRDATA", 32),
		text("MREXIT", 128)),
	channelRows(Inert, "CLUSSDR CLUSRCVR",
		text("CLUSNL", 48),
		text("CLUSTER", 48),
		integer("CLWLPRTY", 0, 9, 0),
		integer("CLWLRANK", 0, 9, 0),
		integer("CLWLWGHT", 1, 99, 50)),
	channelRows(Inert, "CLUSRCVR", integer("NETPRTY", 0, 9, 0)),
	channelRows(Inert, "CLNTCONN",
		enum("AFFINITY", "PREFERRED", "NONE"),
		integer("CLNTWGHT", 0, 99, 0),
		enum("DEFRECON", "NO", "YES", "QMGR", "DISABLED"),
		text("QMNAME", 48)),
	channelRows(Inert, "AMQP MQTT", integer("PORT", 0, 65_535, 5672), enum("USECLTID", "NO", "YES")),
	channelRows(Inert, "AMQP",
		integer("AMQPKA", 0, 99_999, 0).orByDefault("AUTO"),
		objectName("TMPMODEL").being("SYSTEM.DEFAULT.MODEL.QUEUE"),
		text("TMPQPRFX", 32).being("AMQP.*"),
		objectName("TPROOT").being(BaseTopic)),
	channelRows(Inert, "MQTT",
		integer("BACKLOG", 0, nines, 4096),
		list("PROTOCOL", "MQTTV311", "MQTTV3", "HTTP"),
		secret("SSLKEYP", 256),
		text("SSLKEYR", 256)),

	{on: channels, effect: Inert, zos: true, rows: []Attribute{
		enum("DEFCDISP", "PRIVATE", "SHARED", "FIXSHARED"),
		enum("SPLPROT", "PASSTHRU", "REMOVE", "ASPOLICY"),
	}},
}
