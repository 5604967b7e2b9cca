package mqsc

import (
	"slices"
	"strings"

	"mqbridge/internal/qmgr/catalog"
)

// The types that stand for what is running. Nothing of them is stored, so the catalog does not have them.
const (
	typeConn     catalog.Type = "CONN"
	typeChStatus catalog.Type = "CHSTATUS"
	typeSecurity catalog.Type = "SECURITY"
)

var liveTypes = []catalog.TypeInfo{
	{Type: typeConn, Family: typeConn, Noun: "connection", View: true},
	{Type: typeChStatus, Synonyms: []string{"CHS"}, Family: typeChStatus, Noun: "channel status", View: true},
	{Type: typeSecurity, Synonyms: []string{"SEC"}, Family: typeSecurity, Noun: "security", View: true, Singleton: true},
}

var liveAttributes = map[catalog.Type][]catalog.Attribute{
	typeConn: statusRows(
		"APPLTAG CHANNEL CONNAME EXTCONN OBJNAME USERID",
		"APPLDESC ASID ASTATE CLIENTID CONNOPTS CONNTAG DEST DESTQMGR EXTURID HSTATE OBJTYPE PID PSBNAME PSTID QMURID QSGDISP READA "+
			"SUBID SUBNAME TASKNO TID TOPICSTR TRANSID UOWLOG UOWLOGDA UOWLOGTI UOWSTDA UOWSTTI URTYPE",
		enumOption("APPLTYPE", "USER", "SYSTEM"), enumOption("UOWSTATE", "NONE", "ACTIVE"), enumOption("TYPE", "CONN", "HANDLE"),
		catalog.Attribute{Name: "OPENOPTS", Kind: catalog.Texts, Max: 32}),
	typeChStatus: statusRows(
		"CHSTADA CHSTATI CONNAME LSTMSGDA LSTMSGTI MCAUSER RAPPLTAG RPRODUCT RQMNAME SSLCIPH XMITQ",
		"AMQPKA BATCHSZ BUFSRCVD BUFSSENT CHLDISP CLIENTID COMPHDR COMPMSG COMPRATE COMPTIME CONNECTIONS "+
			"CURLUWID CURMSGS EXITTIME HBINT JOBNAME KAINT LOCLADDR LONGRTS LSTLUWID MAXMSGL "+
			"MAXSHCNV MCASTAT MONCHL NETTIME NPMSPEED PORT QMNAME RVERSION SECPROT SHORTRTS SSLCERTI SSLCERTU SSLKEYDA "+
			"SSLKEYTI SSLPEER SSLRKEYS STATCHL SUBSTATE XBATCHSZ XQTIME",
		enumOption("STATUS", strings.Fields("RUNNING STOPPING STOPPED BINDING INACTIVE INITIALIZING PAUSED REQUESTING RETRYING STARTING SWITCHING")...),
		enumOption("CHLTYPE", strings.Fields("SVRCONN SDR SVR RCVR RQSTR CLUSSDR CLUSRCVR AMQP MQTT")...),
		enumOption("STOPREQ", "NO", "YES"), enumOption("INDOUBT", "NO", "YES"),
		counter("BATCHES"), counter("BYTSRCVD"), counter("BYTSSENT"), counter("CURSEQNO"), counter("CURSHCNV"),
		counter("LSTSEQNO"), counter("MSGS"), counter("XQMSGSA")),
}

func counter(keyword string) catalog.Attribute {
	return catalog.Attribute{Name: keyword, Kind: catalog.Integer}
}

// statusRows takes the keywords of texts, those that are always blank here, and the other rows.
func statusRows(texts, blanks string, rows ...catalog.Attribute) []catalog.Attribute {
	for keyword := range strings.FieldsSeq(texts) {
		rows = append(rows, textOption(keyword, 256))
	}
	for keyword := range strings.FieldsSeq(blanks) {
		rows = append(rows, inert(textOption(keyword, 256)))
	}
	for i := range rows {
		rows[i].ReadOnly = true
	}
	slices.SortFunc(rows, func(a, b catalog.Attribute) int { return strings.Compare(a.Name, b.Name) })
	return rows
}

// lookupType and attributesOf are the catalog's, with the live types added.
func lookupType(word string) (catalog.TypeInfo, bool) {
	for _, info := range liveTypes {
		if info.Type == word || slices.Contains(info.Synonyms, word) {
			return info, true
		}
	}
	return catalog.LookupType(word)
}

func attributesOf(t catalog.Type) []catalog.Attribute {
	return append(catalog.Attributes(t), liveAttributes[t]...)
}
