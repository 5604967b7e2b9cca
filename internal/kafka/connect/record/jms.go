package record

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"mqbridge/mqcore/message"
)

// idPrefix starts the JMS form of a MsgId, CorrelId or GroupId.
const idPrefix = "ID:"

// The classes of JMS message.
const (
	classNone   = "Message"
	classText   = "TextMessage"
	classBytes  = "BytesMessage"
	classMap    = "MapMessage"
	classObject = "ObjectMessage"
)

// classes are those that an RFH2's mcd.Msd can name.
var classes = map[string]string{
	"jms_none": classNone, "jms_text": classText, "jms_bytes": classBytes,
	"jms_map": classMap, "jms_stream": "StreamMessage", "jms_object": classObject,
}

// jmsMessage is a message as IBM's JMS client presents it.
type jmsMessage struct {
	record *message.Record
	// delivered is what a client's get returns, with every property in an RFH2.
	delivered *message.Message
	// folders are the properties in that RFH2, if the record needs them.
	folders []message.Property
	class   string
	body    message.Payload
}

// receive leaves the RFH2 unread unless told that its fields are needed.
func (e *Encoder) receive(m *message.Record, needsFields bool) jmsMessage {
	j := jmsMessage{record: m, delivered: m.WithPropertiesInRFH2(), class: classBytes}
	j.body = wholeBody(j.delivered)
	if j.body.Format == message.FormatRFH2 && needsFields {
		j.folders = rfh2Fields(j.delivered)
	}
	if !e.options.BodyJMS {
		return j
	}
	if j.body.Format == message.FormatRFH2 {
		j.body = j.delivered.Payload()
	}
	switch class, named := classes[j.folderText("mcd.Msd")]; {
	case len(j.delivered.Body) == 0 || slices.ContainsFunc(j.folders, marksNullBody) || holdsNothing(class, j.body):
		j.class = classNone
	case named:
		j.class = class
	case j.body.Format == message.FormatString:
		j.class = classText
	}
	return j
}

func marksNullBody(p message.Property) bool { return p.Name == "mcd.msgbody" && p.Value == nil }

// holdsNothing reports a null object or an empty map, which JMS counts as no body.
func holdsNothing(class string, body message.Payload) bool {
	if class == classMap {
		text, err := body.Text()
		return err == nil && text == "<map></map>"
	}
	return class == classObject && len(body.Data) == 0
}

func wholeBody(m *message.Message) message.Payload {
	p := message.Payload{Data: m.Body, Format: strings.TrimRight(m.Format, " "), CCSID: m.CCSID, Encoding: m.Encoding}
	if p.CCSID == message.CCSIDOfQMgr {
		p.CCSID = message.CCSIDUTF8
	}
	return p
}

// folderText returns a field of the RFH2, or "" if there is none.
func (j *jmsMessage) folderText(name string) string {
	for _, p := range j.folders {
		if p.Name == name {
			return p.Text()
		}
	}
	return ""
}

// timestamp is JMSTimestamp.
func (j *jmsMessage) timestamp() int64 {
	if text := j.folderText("jms.Tms"); text != "" {
		if millis, err := strconv.ParseInt(text, 10, 64); err == nil {
			return millis
		}
	}
	if j.record.PutTime.IsZero() {
		return 0
	}
	return j.record.PutTime.UnixMilli()
}

// correlationID is JMSCorrelationID, or "" for null.
func (j *jmsMessage) correlationID() string { return j.identifier("jms.Cid", j.record.CorrelID) }

// groupID is JMSXGroupID, or "" for null.
func (j *jmsMessage) groupID() string {
	if j.record.MsgFlags&(message.FlagMsgInGroup|message.FlagLastMsgInGroup) == 0 {
		return j.folderText("jms.Gid")
	}
	return j.identifier("jms.Gid", j.record.GroupID)
}

// groupSequence is JMSXGroupSeq.
func (j *jmsMessage) groupSequence() int32 {
	if n, err := strconv.ParseInt(j.folderText("jms.Seq"), 10, 32); err == nil {
		return int32(n)
	}
	return j.record.MsgSeqNumber
}

// identifier prefers the text that a JMS sender chose to the 24 bytes that hold its start.
func (j *jmsMessage) identifier(field string, id message.ID) string {
	if text := j.folderText(field); text != "" || id.IsZero() {
		return text
	}
	return idPrefix + id.String()
}

// correlationBytes is JMSCorrelationIDAsBytes, which is 24 zeros rather than null.
func (j *jmsMessage) correlationBytes() []byte {
	text := j.folderText("jms.Cid")
	if text == "" {
		return j.record.CorrelID[:]
	}
	if digits, isID := strings.CutPrefix(text, idPrefix); isID {
		if data, err := hex.DecodeString(digits); err == nil {
			return data
		}
	}
	return []byte(text)
}

// destination is JMSDestination as text, or "" for null.
func (j *jmsMessage) destination() string {
	if destination := j.folderText("jms.Dst"); destination != "" {
		return destination
	}
	if topic := j.folderText("mqps.Top"); topic != "" {
		return "topic://" + topic
	}
	return ""
}
