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

// fieldProperties are the fields of IBM's own RFH2 folders that are properties.
var fieldProperties = map[string]string{
	"jms.Gid": "JMSXGroupID", "jms.Seq": "JMSXGroupSeq", "mqps.Ret": "JMS_IBM_Retain", "mqext.Arm": "JMS_IBM_ArmCorrelator",
}

type propertyList []entry

func (l *propertyList) add(name string, value any) { *l = append(*l, entry{name, value}) }

// properties returns the JMS properties in the order in which the client lists
// them: that of a HashMap, in which those of one bucket stay in the order added.
func (j *jmsMessage) properties(readMQMD bool) []message.Property {
	provided := make(propertyList, 0, 16)
	if readMQMD {
		j.addMQMDProperties(&provided)
	}
	j.addProviderProperties(&provided)

	list := make(propertyList, 0, len(provided)+len(j.folders))
	places := make(map[string]int, cap(list))
	// A name keeps its first place and takes its last value, so what the client
	// provides wins over a user's property of the same name.
	set := func(name string, value any) {
		if i, seen := places[name]; seen {
			list[i].value = value
			return
		}
		places[name] = len(list)
		list.add(name, value)
	}
	var others []string
	if len(j.folders) > 0 {
		others = otherFolders(j.delivered)
	}
	for _, p := range j.folders {
		name, isField := fieldProperties[p.Name]
		switch folder, _, dotted := strings.Cut(p.Name, "."); {
		case isField && slices.ContainsFunc(provided, func(e entry) bool { return e.key == name }):
			set(name, nil)
		case !isField && (!dotted || !slices.Contains(others, folder)):
			set(p.Name, p.Value)
		}
	}
	for _, e := range provided {
		set(e.key.(string), e.value)
	}
	ordered := inHashOrder(list, defaultHashMapCapacity)
	properties := make([]message.Property, len(ordered))
	for i, e := range ordered {
		properties[i] = message.Property{Name: e.key.(string), Value: e.value}
	}
	return properties
}

func (j *jmsMessage) addProviderProperties(list *propertyList) {
	d := &j.delivered.Descriptor
	date, clock := d.PutDateAndTime()
	if group := j.groupID(); group != "" {
		list.add("JMSXGroupID", group)
		list.add("JMSXGroupSeq", j.groupSequence())
	}
	if retained, _ := strconv.ParseBool(j.folderText("mqps.Ret")); retained {
		list.add("JMS_IBM_Retain", int32(1))
	}
	if correlator := j.folderText("mqext.Arm"); correlator != "" {
		list.add("JMS_IBM_ArmCorrelator", correlator)
	}
	list.add("JMSXUserID", padded(d.UserIdentifier, 12))
	list.add("JMSXAppID", padded(d.PutApplName, 28))
	list.add("JMSXDeliveryCount", d.BackoutCount+1)
	list.add("JMS_IBM_MsgType", d.MsgType)
	list.add("JMS_IBM_PutApplType", d.PutApplType)
	list.add("JMS_IBM_PutDate", date)
	list.add("JMS_IBM_PutTime", clock)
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
	list.add("JMS_IBM_Format", padded(j.body.Format, 8))
	list.add("JMS_IBM_Encoding", j.body.Encoding)
	list.add("JMS_IBM_Character_Set", charsetName(j.body))
}

func (j *jmsMessage) addMQMDProperties(list *propertyList) {
	const prefix = "JMS_IBM_MQMD_"
	d := &j.delivered.Descriptor
	date, clock := d.PutDateAndTime()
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
