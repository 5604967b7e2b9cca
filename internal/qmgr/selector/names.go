package selector

import (
	"fmt"
	"strconv"
	"strings"

	"mqbridge/mqcore/message"
)

// subject is the record being matched. Its RFH2 is parsed once, and only if a name needs it.
type subject struct {
	*message.Record
	properties []message.Property
	parsed     bool
}

func (s *subject) property(name string) value {
	if !s.parsed {
		s.properties, s.parsed = s.AllProperties(), true
	}
	for _, p := range s.properties {
		if p.Name == name {
			return valueOf(p.Value)
		}
	}
	return value{}
}

// resolve finds what a name stands for. One that is not reserved is a property.
func resolve(name string) (evaluator, error) {
	for _, prefix := range [...]string{"Root.MQMD.", "JMS_IBM_MQMD_"} {
		if field, ok := strings.CutPrefix(name, prefix); ok {
			if descriptorFields[field] == nil {
				return nil, fmt.Errorf("the MQMD has no field %.40q; spell it as in %sCorrelId", field, prefix)
			}
			return descriptorFields[field], nil
		}
	}
	if header := jmsHeaders[name]; header != nil {
		return header, nil
	}
	return property(strings.TrimPrefix(strings.TrimPrefix(name, "Root."), "usr.")), nil
}

func property(name string) evaluator { return func(s *subject) value { return s.property(name) } }

// Bits of MsgFlags.
const (
	inGroup     = 0x08
	lastInGroup = 0x10
)

var descriptorFields = map[string]evaluator{
	"Report":           func(s *subject) value { return valueOf(s.Report) },
	"MsgType":          func(s *subject) value { return valueOf(s.MsgType) },
	"Expiry":           func(s *subject) value { return valueOf(s.Expiry) },
	"Feedback":         func(s *subject) value { return valueOf(s.Feedback) },
	"Encoding":         func(s *subject) value { return valueOf(s.Encoding) },
	"CodedCharSetId":   func(s *subject) value { return valueOf(s.CCSID) },
	"Format":           func(s *subject) value { return valueOf(s.Format) },
	"Priority":         func(s *subject) value { return valueOf(s.Priority) },
	"Persistence":      func(s *subject) value { return valueOf(s.Persistence) },
	"MsgId":            func(s *subject) value { return valueOf(s.MsgID[:]) },
	"CorrelId":         func(s *subject) value { return valueOf(s.CorrelID[:]) },
	"BackoutCount":     func(s *subject) value { return valueOf(s.BackoutCount) },
	"ReplyToQ":         func(s *subject) value { return valueOf(s.ReplyToQ) },
	"ReplyToQMgr":      func(s *subject) value { return valueOf(s.ReplyToQMgr) },
	"UserIdentifier":   func(s *subject) value { return valueOf(s.UserIdentifier) },
	"AccountingToken":  func(s *subject) value { return valueOf(s.AccountingToken[:]) },
	"ApplIdentityData": func(s *subject) value { return valueOf(s.ApplIdentityData) },
	"PutApplType":      func(s *subject) value { return valueOf(s.PutApplType) },
	"PutApplName":      func(s *subject) value { return valueOf(s.PutApplName) },
	"PutDate":          putDate,
	"PutTime":          putTime,
	"ApplOriginData":   func(s *subject) value { return valueOf(s.ApplOriginData) },
	"GroupId":          func(s *subject) value { return valueOf(s.GroupID[:]) },
	"MsgSeqNumber":     func(s *subject) value { return valueOf(s.MsgSeqNumber) },
	"Offset":           func(s *subject) value { return valueOf(s.Offset) },
	"MsgFlags":         func(s *subject) value { return valueOf(s.MsgFlags) },
	"OriginalLength":   func(s *subject) value { return valueOf(s.OriginalLength) },
}

// jmsHeaders are what a JMS application would read from the message. As there, a
// value in the RFH2 overrides its counterpart in the descriptor.
var jmsHeaders = map[string]evaluator{
	"JMSMessageID":     func(s *subject) value { return identifier(&s.MsgID, value{}) },
	"JMSCorrelationID": func(s *subject) value { return identifier(&s.CorrelID, s.property("jms.Cid")) },
	"JMSPriority":      descriptorFields["Priority"],
	"JMSDeliveryMode":  deliveryMode,
	"JMSTimestamp":     folderNumber("jms.Tms", timestamp),
	"JMSExpiration":    folderNumber("jms.Exp", constant(valueOf(int64(0)))),
	"JMSRedelivered":   func(s *subject) value { return valueOf(s.BackoutCount > 0) },
	"JMSType":          messageType,
	"JMSDestination":   property("jms.Dst"),
	"JMSReplyTo":       replyTo,

	"JMSXUserID":        descriptorFields["UserIdentifier"],
	"JMSXAppID":         descriptorFields["PutApplName"],
	"JMSXDeliveryCount": func(s *subject) value { return valueOf(s.BackoutCount + 1) },
	"JMSXGroupID":       func(s *subject) value { return identifier(&s.GroupID, s.property("jms.Gid")) },
	"JMSXGroupSeq":      folderNumber("jms.Seq", groupSequence),

	"JMS_IBM_MsgType":           descriptorFields["MsgType"],
	"JMS_IBM_Feedback":          descriptorFields["Feedback"],
	"JMS_IBM_PutApplType":       descriptorFields["PutApplType"],
	"JMS_IBM_PutDate":           descriptorFields["PutDate"],
	"JMS_IBM_PutTime":           descriptorFields["PutTime"],
	"JMS_IBM_Format":            func(s *subject) value { return valueOf(s.Payload().Format) },
	"JMS_IBM_Encoding":          func(s *subject) value { return valueOf(s.Payload().Encoding) },
	"JMS_IBM_Character_Set":     func(s *subject) value { return valueOf(s.Payload().CCSID) },
	"JMS_IBM_Last_Msg_In_Group": func(s *subject) value { return valueOf(s.MsgFlags&lastInGroup != 0) },

	"JMS_IBM_Report_PAN":            reportOption(0x00000001),
	"JMS_IBM_Report_NAN":            reportOption(0x00000002),
	"JMS_IBM_Report_Pass_Correl_ID": reportOption(0x00000040),
	"JMS_IBM_Report_Pass_Msg_ID":    reportOption(0x00000080),
	"JMS_IBM_Report_COA":            reportOption(0x00000700),
	"JMS_IBM_Report_COD":            reportOption(0x00003800),
	"JMS_IBM_Report_Expiration":     reportOption(0x00E00000),
	"JMS_IBM_Report_Exception":      reportOption(0x07000000),
	"JMS_IBM_Report_Discard_Msg":    reportOption(0x08000000),
}

// identifier is the application's own string for an id, or else "ID:" and its hex
// digits. Either way it equals any literal that spells the id.
func identifier(id *message.ID, own value) value {
	if id.IsZero() {
		return own
	}
	if own.kind != text {
		own = valueOf("ID:" + id.String())
	}
	own.id, own.inDescriptor = id, true
	return own
}

// folderNumber reads a number that JMS clients write to the RFH2 with no type.
func folderNumber(name string, otherwise evaluator) evaluator {
	return func(s *subject) value {
		v := s.property(name)
		if v.kind == text {
			if n, err := strconv.ParseInt(v.text, 10, 64); err == nil {
				return valueOf(n)
			}
		}
		if v.kind == number {
			return v
		}
		return otherwise(s)
	}
}

func deliveryMode(s *subject) value {
	if s.Persistence == message.Persistent {
		return valueOf("PERSISTENT")
	}
	return valueOf("NON_PERSISTENT")
}

func timestamp(s *subject) value {
	if s.PutTime.IsZero() {
		return valueOf(int64(0))
	}
	return valueOf(s.PutTime.UnixMilli())
}

func putDate(s *subject) value {
	date, _ := s.PutDateAndTime()
	return valueOf(strings.TrimRight(date, " "))
}

func putTime(s *subject) value {
	_, clock := s.PutDateAndTime()
	return valueOf(strings.TrimRight(clock, " "))
}

// messageType puts together again a JMSType of the form mcd://domain/set/type?format=name.
func messageType(s *subject) value {
	set, name, format := s.property("mcd.Set"), s.property("mcd.Type"), s.property("mcd.Fmt")
	if set.kind == null && format.kind == null {
		return name
	}
	uri := "mcd://" + s.property("mcd.Msd").text + "/" + set.text + "/" + name.text
	if format.kind != null {
		uri += "?format=" + format.text
	}
	return valueOf(uri)
}

func replyTo(s *subject) value {
	if own := s.property("jms.Rto"); own.kind != null || s.ReplyToQ == "" {
		return own
	}
	return valueOf("queue://" + s.ReplyToQMgr + "/" + s.ReplyToQ)
}

func groupSequence(s *subject) value {
	if s.MsgFlags&(inGroup|lastInGroup) == 0 {
		return value{}
	}
	return valueOf(s.MsgSeqNumber)
}

// reportOption is NULL unless the message asks for that report.
func reportOption(bits int32) evaluator {
	return func(s *subject) value {
		if s.Report&bits == 0 {
			return value{}
		}
		return valueOf(s.Report & bits)
	}
}
