package record

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mqbridge/mqcore/message"
)

// reportProperties are the properties that each show some bits of the MQMD's Report.
var reportProperties = [...]struct {
	name string
	mask int32
}{
	{"JMS_IBM_Report_Exception", message.ReportExceptionWithFullData},
	{"JMS_IBM_Report_Expiration", message.ReportExpirationWithFullData},
	{"JMS_IBM_Report_COA", message.ReportCOAWithFullData},
	{"JMS_IBM_Report_COD", message.ReportCODWithFullData},
	{"JMS_IBM_Report_PAN", message.ReportPAN},
	{"JMS_IBM_Report_NAN", message.ReportNAN},
	{"JMS_IBM_Report_Pass_Msg_ID", message.ReportPassMsgID},
	{"JMS_IBM_Report_Pass_Correl_ID", message.ReportPassCorrelID},
	{"JMS_IBM_Report_Discard_Msg", message.ReportDiscardMsg},
}

type propertyList []entry

func (l *propertyList) add(name string, value any) { *l = append(*l, entry{name, value}) }

// properties returns the JMS properties in the order in which the client lists them.
func (j *jmsMessage) properties(readMQMD bool) []message.Property {
	list := make(propertyList, 0, 16+len(j.folders))
	j.addProviderProperties(&list)
	if readMQMD {
		j.addMQMDProperties(&list)
	}
	provided := hashMap(list)
	for _, p := range j.folders {
		if isUserProperty(p.Name) && !slices.ContainsFunc(provided, func(e entry) bool { return e.key == p.Name }) {
			list.add(p.Name, p.Value)
		}
	}
	properties := make([]message.Property, len(list))
	for i, e := range inHashOrder(list, defaultHashMapCapacity) {
		properties[i] = message.Property{Name: e.key.(string), Value: e.value}
	}
	return properties
}

func isUserProperty(name string) bool {
	folder, _, dotted := strings.Cut(name, ".")
	return !dotted || !slices.Contains([]string{"mcd", "jms", "mqps", "mqext", "mq"}, folder)
}

func (j *jmsMessage) addProviderProperties(list *propertyList) {
	d := &j.delivered.Descriptor
	date, clock := putDateAndTime(d)
	list.add("JMSXDeliveryCount", d.BackoutCount+1)
	list.add("JMSXUserID", padded(d.UserIdentifier, 12))
	list.add("JMSXAppID", padded(d.PutApplName, 28))
	list.add("JMS_IBM_Format", padded(j.body.Format, 8))
	list.add("JMS_IBM_MsgType", d.MsgType)
	list.add("JMS_IBM_Character_Set", charsetName(j.body.CCSID))
	list.add("JMS_IBM_Encoding", j.body.Encoding)
	list.add("JMS_IBM_PutApplType", d.PutApplType)
	list.add("JMS_IBM_PutDate", date)
	list.add("JMS_IBM_PutTime", clock)
	if group := j.groupID(); group != "" {
		list.add("JMSXGroupID", group)
		list.add("JMSXGroupSeq", d.MsgSeqNumber)
	}
	if d.MsgFlags&message.FlagLastMsgInGroup != 0 {
		list.add("JMS_IBM_Last_Msg_In_Group", true)
	}
	if d.Feedback != message.FeedbackNone {
		list.add("JMS_IBM_Feedback", d.Feedback)
	}
	for _, p := range reportProperties {
		if bits := d.Report & p.mask; bits != 0 {
			list.add(p.name, bits)
		}
	}
}

func (j *jmsMessage) addMQMDProperties(list *propertyList) {
	const prefix = "JMS_IBM_MQMD_"
	d := &j.delivered.Descriptor
	date, clock := putDateAndTime(d)
	var correlationID any
	if id := j.correlationID(); id != "" {
		correlationID = id
	}
	*list = append(*list, []entry{
		{prefix + "Report", d.Report},
		{prefix + "MsgType", d.MsgType},
		{prefix + "Expiry", d.Expiry},
		{prefix + "Feedback", d.Feedback},
		{prefix + "Encoding", d.Encoding},
		{prefix + "CodedCharSetId", d.CCSID},
		{prefix + "Format", padded(d.Format, 8)},
		{prefix + "Priority", d.Priority},
		{prefix + "Persistence", d.Persistence},
		{prefix + "MsgId", idPrefix + d.MsgID.String()},
		{prefix + "CorrelId", correlationID},
		{prefix + "BackoutCount", d.BackoutCount},
		{prefix + "ReplyToQ", padded(d.ReplyToQ, 48)},
		{prefix + "ReplyToQMgr", padded(d.ReplyToQMgr, 48)},
		{prefix + "UserIdentifier", padded(d.UserIdentifier, 12)},
		{prefix + "AccountingToken", d.AccountingToken[:]},
		{prefix + "ApplIdentityData", padded(d.ApplIdentityData, 32)},
		{prefix + "PutApplType", d.PutApplType},
		{prefix + "PutApplName", padded(d.PutApplName, 28)},
		{prefix + "PutDate", date},
		{prefix + "PutTime", clock},
		{prefix + "ApplOriginData", padded(d.ApplOriginData, 4)},
		{prefix + "GroupId", d.GroupID[:]},
		{prefix + "MsgSeqNumber", d.MsgSeqNumber},
		{prefix + "Offset", d.Offset},
		{prefix + "MsgFlags", d.MsgFlags},
		{prefix + "OriginalLength", d.OriginalLength},
	}...)
}

// padded restores the blanks that fill a field of the MQMD.
func padded(text string, width int) string {
	if missing := width - len(text); missing > 0 {
		text += strings.Repeat(" ", missing)
	}
	return strings.ToValidUTF8(text, string(utf8.RuneError))
}

// putDateAndTime returns YYYYMMDD and HHMMSSTH, which are blank together.
func putDateAndTime(d *message.Descriptor) (date, clock string) {
	if d.PutTime.IsZero() {
		return padded("", 8), padded("", 8)
	}
	text := strings.Replace(d.PutTime.UTC().Format("20060102150405.00"), ".", "", 1)
	return text[:8], text[8:]
}

var charsetNames = map[int32]string{
	1208: "UTF-8", 1200: "UTF-16", 367: "US-ASCII",
	37: "IBM037", 500: "IBM500", 1047: "IBM1047", 1140: "IBM01140", 1148: "IBM01148",
	437: "IBM437", 850: "IBM850", 852: "IBM852", 858: "IBM00858", 866: "IBM866",
	819: "ISO-8859-1", 912: "ISO-8859-2", 915: "ISO-8859-5", 813: "ISO-8859-7", 916: "ISO-8859-8", 920: "ISO-8859-9", 923: "ISO-8859-15",
	1250: "windows-1250", 1251: "windows-1251", 1252: "windows-1252", 1253: "windows-1253", 1254: "windows-1254", 1257: "windows-1257",
}

// charsetName returns Java's name for a code page, or its number if that is not known.
func charsetName(ccsid int32) string {
	if name, known := charsetNames[ccsid]; known {
		return name
	}
	return strconv.Itoa(int(ccsid))
}
