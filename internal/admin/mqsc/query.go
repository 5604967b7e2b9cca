package mqsc

import (
	"cmp"
	"slices"
	"strings"

	"mqbridge/internal/qmgr/catalog"
)

// A query is what a DISPLAY asks for.
type query struct {
	all        bool
	attributes []string
	only       catalog.Type // from TYPE(...); blank for every type
	where      *filter
	// selectors are the filters that are written KEYWORD(value).
	selectors []*filter
	// match says how a name is compared with the profile of a record.
	match string
	// subscribers is set by TPSTATUS ... TYPE(SUB).
	subscribers bool
	// rows is the TYPE of a DISPLAY CONN, or SAVED for a DISPLAY CHSTATUS that asks for what is never kept here.
	rows string
}

// groups are the keywords that ask for several attributes at once.
var groups = map[[2]string]string{
	{catalog.QStatus, "MONITOR"}: "LGETDATE LGETTIME LPUTDATE LPUTTIME MONQ MSGAGE QTIME",
	{typeChStatus, "MONITOR"}:    "MONCHL",
	{typeChStatus, "CURRENT"}:    "STATUS",
	{typeChStatus, "SHORT"}:      "STATUS",
	{typeChStatus, "SUMMARY"}:    "STATUS",
	{catalog.Sub, "SUMMARY"}:     "DEST DURABLE SUBTYPE TOPICOBJ TOPICSTR",
	{catalog.Queue, "CLUSINFO"}:  "CLUSNL CLUSTER",
	{catalog.Topic, "CLUSINFO"}:  "CLUSTER",
	{catalog.QMStatus, "LOG"}:    "ARCHLOG ARCHSZ CURRLOG LOGINUSE LOGPATH LOGUTIL MEDIALOG MEDIASZ RECLOG RECSZ REUSESZ",
	{catalog.QMgr, "CHINIT"}:     "CERTLABL CHAD CHADEV CHADEXIT CHLAUTH CHLEV DEFXMITQ IPADDRV MONCHL REVDNS SCHINIT SSLCRLNL SSLCRYP SSLEV SSLFIPS SSLKEYR SSLRKEYC STATCHL SUITEB",
	{catalog.QMgr, "CLUSTER"}:    "CHADEXIT CLWLDATA CLWLEXIT CLWLLEN CLWLMRUC CLWLUSEQ DEFCLXQ MONACLS PSCLUS QMID REPOS REPOSNL STATACLS",
	{catalog.QMgr, "EVENT"}:      "AUTHOREV CHADEV CHLEV CMDEV CONFIGEV INHIBTEV LOCALEV LOGGEREV PERFMEV REMOTEEV SSLEV STRSTPEV",
	{catalog.QMgr, "PUBSUB"}:     "PARENT PSCLUS PSMODE PSNPMSG PSNPRES PSRTYCNT PSSYNCPT TREELIFE",
	{catalog.QMgr, "SYSTEM"}: "ACCTCONO ACCTINT ACCTMQI ACCTQ ACTIVREC ACTVCONO ACTVTRC CCSID CMDLEVEL COMMANDQ CONNAUTH CUSTOM DEADQ DESCR " +
		"DISTL MARKINT MAXHANDS MAXMSGL MAXPROPL MAXPRTY MAXUMSGS MONQ PLATFORM ROUTEREC SCMDSERV STATINT STATMQI STATQ SYNCPT TRIGINT VERSION",
}

// selectors are the attributes that DISPLAY takes with a value, to show only the objects that have it.
var selectors = strings.Fields(
	"AUTHTYPE CFSTRUCT CHLTYPE CLUSNL CLUSTER DURABLE NLTYPE OBJTYPE QSGDISP STGCLASS SUBTYPE TARGTYPE TRPTYPE TYPE")

// everything holds the values of a selector that leave nothing out.
var everything = []string{"ALL", "LIVE", "USER"}

// displayable returns the attributes that DISPLAY may name for t.
func displayable(t catalog.Type) []catalog.Attribute {
	rows := attributesOf(t)
	for _, member := range catalog.Members(t) {
		if member != t {
			rows = append(rows, catalog.Attributes(member)...)
		}
	}
	return rows
}

// bindQuery reads a parameter of DISPLAY.
func (c *Command) bindQuery(t term) *SyntaxError {
	if t.keyword == "TYPE" && c.Type == catalog.Channel {
		t.keyword = "CHLTYPE"
	}
	rows := displayable(c.Type)
	a, _, isAttribute := findParameter(rows, t.keyword)
	_, _, isOption := findParameter(c.form.options, t.keyword)
	group := groups[[2]string{c.info.Family, t.keyword}]
	switch {
	case isOption:
		return c.bindParameter(t)
	case t.keyword == "WHERE" && c.query.where != nil:
		return t.errorf("WHERE is given twice")
	case t.keyword == "WHERE":
		var err *SyntaxError
		c.query.where, err = parseFilter(t, rows)
		return err
	case t.values != nil:
		return c.bindSelector(t, a, rows)
	case t.keyword == "ALL":
		c.query.all = true
	case t.keyword == "SAVED" && c.Type == typeChStatus:
		c.query.rows = t.keyword
	case isAttribute:
		c.query.attributes = append(c.query.attributes, a.Name)
	case group != "":
		c.query.attributes = append(c.query.attributes, strings.Fields(group)...)
	case t.keyword == "TYPE" && !c.info.Singleton:
		c.query.attributes = append(c.query.attributes, t.keyword)
	default:
		return unknownParameter(t, "DISPLAY "+c.Type, namesOf(rows))
	}
	return nil
}

// bindSelector reads a parameter that has a value. Its attribute is a, if it is one.
func (c *Command) bindSelector(t term, a catalog.Attribute, rows []catalog.Attribute) *SyntaxError {
	value := strings.TrimRight(strings.Join(t.values, ","), " ")
	word := strings.ToUpper(value)
	selectBy := func(name, operator, value string) {
		c.query.selectors = append(c.query.selectors, &filter{catalog.Attribute{Name: name}, operator, value})
	}
	switch key := c.Type + " " + t.keyword; {
	case key == "CHLAUTH MATCH":
		c.query.match = word
		return oneOf(t, word, "GENERIC", "EXACT", "ALL")
	case key == "AUTHREC MATCH":
		c.query.match = word
		return oneOf(t, word, "PROFILE", "EXACT", "MEMBERSHIP")
	case key == "AUTHREC PROFILE":
		var err *SyntaxError
		c.Name, err = valueOf(t, textOption("PROFILE", 48), false)
		return err
	case key == "AUTHREC PRINCIPAL" || key == "AUTHREC GROUP":
		selectBy("ENTTYPE", "EQ", t.keyword)
		selectBy("ENTITY", "EQ", value)
	case key == "AUTHREC SERVCOMP" || key == "SUB DISTYPE" || key == "QSTATUS OPENTYPE" || key == "CONN URDISP" || key == "CHSTATUS CHLDISP":
		c.Warnings = append(c.Warnings, noEffect(t.keyword))
	case key == "TOPIC TYPE" && word == "CLUSTER":
		selectBy("TYPE", "EQ", word)
	case key == "TPSTATUS TYPE":
		c.query.subscribers = word == "SUB"
		return oneOf(t, word, "TOPIC", "SUB", "PUB")
	case key == "CONN TYPE":
		c.query.rows = word
		return oneOf(t, word, "CONN", "HANDLE", "ALL", "*")
	case key == "CONN EXTCONN":
		selectBy(t.keyword, "EQ", word)
	case key == "CHSTATUS CONNAME" || key == "CHSTATUS XMITQ":
		selectBy(t.keyword, "LK", value)
	case key == "QSTATUS TYPE":
		return oneOf(t, word, "QUEUE", "HANDLE")
	case key == "QMSTATUS TYPE":
		return oneOf(t, word, "QMGR")
	case t.keyword == "TYPE" && c.info.Family == catalog.Queue:
		info, _ := catalog.LookupType(word)
		if !info.View {
			c.query.only = info.Type
		}
		return oneOf(t, cmp.Or(info.Type, word), append(catalog.Members(c.Type), "ALL")...)
	case a.Name == "":
		return unknownParameter(t, "DISPLAY "+c.Type, namesOf(rows))
	case !slices.Contains(selectors, a.Name):
		return t.errorf("DISPLAY takes this keyword without a value; to filter, write WHERE(keyword EQ value)")
	case a.Kind != catalog.Enum:
		selectBy(a.Name, "LK", value)
		c.query.attributes = append(c.query.attributes, a.Name)
	case !slices.Contains(everything, word):
		selectBy(a.Name, "EQ", word)
		return oneOf(t, word, slices.Concat(a.Words, []string{"ALL"})...)
	}
	return nil
}

func oneOf(t term, word string, allowed ...string) *SyntaxError {
	if !slices.Contains(allowed, word) {
		return t.errorf("%s here takes %s", t.keyword, strings.Join(allowed, " or "))
	}
	return nil
}

// admits reports whether an object with these attributes passes every filter.
func (q query) admits(attributes map[string]string) bool {
	fails := func(f *filter) bool { return f != nil && !f.matches(attributes) }
	return !fails(q.where) && !slices.ContainsFunc(q.selectors, fails)
}
