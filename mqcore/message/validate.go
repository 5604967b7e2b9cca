package message

import (
	"strings"
	"unicode"
)

// Limits on Message.Properties. They keep all of a message but its body under
// about 140 KiB, however it is stored.
const (
	// MaxProperties is how many properties may be set beside the body.
	MaxProperties = 1024
	// MaxPropertyNameBytes bounds one name, in an RFH2 too.
	MaxPropertyNameBytes = 4095
	// MaxPropertyBytes bounds their names and values together.
	MaxPropertyBytes = 128 << 10
)

const (
	// maxNumber ends the MQI's ranges for message types, feedback, sequence numbers and offsets.
	maxNumber = 999_999_999
	maxCCSID  = 65535
	maxYear   = 9999

	// The MQI reserves these bits for options that a queue manager must refuse
	// unless it knows them. Other unknown bits pass through.
	unsupportedReports = 0x101C0000
	unsupportedFlags   = 0x00000FE0

	reportsSentToReplyQ = ReportPAN | ReportNAN | ReportActivity | ReportCOAWithFullData |
		ReportCODWithFullData | ReportExpirationWithFullData | ReportExceptionWithFullData
)

// Validate makes every check of a put that does not depend on the queue. Its
// errors carry a Reason, and never quote the body or a property's value.
func (m *Message) Validate() error {
	if err := m.validateRanges(); err != nil {
		return err
	}
	if err := m.validateWidths(); err != nil {
		return err
	}
	if err := m.validateGrouping(); err != nil {
		return err
	}
	if err := validateProperties(m.Properties); err != nil {
		return err
	}
	if length := m.Length(); length > MaxLength {
		return Errorf(ReasonMsgTooBigForQMgr, "the message has %d bytes and the limit is %d; split it", length, MaxLength)
	}
	return m.validateHeaders()
}

func (d *Descriptor) validateRanges() error {
	switch {
	case d.MsgType < 1 || d.MsgType > maxNumber:
		return Errorf(ReasonMsgTypeError, "MsgType is %d; use 1 to %d, such as 8 for a datagram", d.MsgType, maxNumber)
	case d.Expiry < 1 && d.Expiry != ExpiryUnlimited:
		return Errorf(ReasonExpiryError, "Expiry is %d; use tenths of a second from 1 up, or -1 for unlimited", d.Expiry)
	case d.Feedback < 0 || d.Feedback > maxNumber:
		return Errorf(ReasonFeedbackError, "Feedback is %d; use 0 to %d", d.Feedback, maxNumber)
	case d.Priority < PriorityAsQueue || d.Priority > MaxPriority:
		return Errorf(ReasonPriorityError, "Priority is %d; use 0 to 9, or -1 for the queue's default", d.Priority)
	case d.Persistence < NotPersistent || d.Persistence > PersistenceAsQueue:
		return Errorf(ReasonPersistenceError, "Persistence is %d; use 0 for no, 1 for yes or 2 for the queue's default", d.Persistence)
	case d.CCSID < ccsidInherit || d.CCSID > maxCCSID:
		return Errorf(ReasonSourceCCSIDError, "CCSID is %d; use a code page's number, such as 1208 for UTF-8", d.CCSID)
	case d.Report&unsupportedReports != 0:
		return Errorf(ReasonReportOptionsError, "Report has the unsupported options %#x; clear them", d.Report&unsupportedReports)
	case d.MsgType == TypeRequest && unpadded(d.ReplyToQ) == "":
		return Errorf(ReasonMissingReplyToQ, "the message is a request; set ReplyToQ")
	case d.Report&reportsSentToReplyQ != 0 && unpadded(d.ReplyToQ) == "":
		return Errorf(ReasonMissingReplyToQ, "the message asks for a report; set ReplyToQ")
	}
	if len(d.IrregularPutTime) > dateAndTimeBytes {
		return Errorf(ReasonMDError, "IrregularPutTime has %d bytes; use %d at most", len(d.IrregularPutTime), dateAndTimeBytes)
	}
	if year := d.PutTime.UTC().Year(); year < 0 || year > maxYear {
		return Errorf(ReasonMDError, "PutTime is in the year %d; use a year of four digits", year)
	}
	return nil
}

func (d *Descriptor) validateWidths() error {
	for _, field := range [...]struct {
		name          string
		length, width int
	}{
		{"Format", len(d.Format), 8},
		{"ReplyToQ", len(d.ReplyToQ), 48},
		{"ReplyToQMgr", len(d.ReplyToQMgr), 48},
		{"UserIdentifier", len(d.UserIdentifier), 12},
		{"ApplIdentityData", len(d.ApplIdentityData), 32},
		{"PutApplName", len(d.PutApplName), 28},
		{"ApplOriginData", len(d.ApplOriginData), 4},
	} {
		if field.length > field.width {
			return Errorf(ReasonMDError, "%s has %d bytes; shorten it to %d", field.name, field.length, field.width)
		}
	}
	return nil
}

// validateGrouping checks a group's or a segment's fields only where the flags
// give them a meaning, as applications leave them unset otherwise.
func (m *Message) validateGrouping() error {
	inGroup := m.MsgFlags&(FlagMsgInGroup|FlagLastMsgInGroup) != 0
	switch {
	case m.MsgFlags&unsupportedFlags != 0:
		return Errorf(ReasonMsgFlagsError, "MsgFlags has the unsupported flags %#x; clear them", m.MsgFlags&unsupportedFlags)
	case inGroup && (m.MsgSeqNumber < 1 || m.MsgSeqNumber > maxNumber):
		return Errorf(ReasonMsgSeqNumberError, "MsgSeqNumber is %d; use 1 to %d", m.MsgSeqNumber, maxNumber)
	case !m.isSegment():
		return nil
	case m.Offset < 0 || m.Offset > maxNumber:
		return Errorf(ReasonOffsetError, "Offset is %d; use 0 to %d", m.Offset, maxNumber)
	case m.OriginalLength < LengthUndefined:
		return Errorf(ReasonOriginalLengthError, "OriginalLength is %d; use a length, or -1 for none", m.OriginalLength)
	case len(m.Body) == 0 && m.MsgFlags&FlagLastSegment == 0 && m.MsgType != TypeReport:
		return Errorf(ReasonSegmentLengthZero, "the segment is empty, which only the last may be")
	}
	return nil
}

func (d *Descriptor) isSegment() bool { return d.MsgFlags&(FlagSegment|FlagLastSegment) != 0 }

// isLaterSegment reports whether the headers that Format announces are in an earlier segment.
func (d *Descriptor) isLaterSegment() bool { return d.isSegment() && d.Offset > 0 }

func validateProperties(properties []Property) error {
	if len(properties) > MaxProperties {
		return Errorf(ReasonPropertiesTooBig, "the message has %d properties and the limit is %d; move some into the body",
			len(properties), MaxProperties)
	}
	if size := propertyBytes(properties); size > MaxPropertyBytes {
		return Errorf(ReasonPropertiesTooBig, "the properties have %d bytes and the limit is %d; move some into the body",
			size, MaxPropertyBytes)
	}
	for i, p := range properties {
		if len(p.Name) > MaxPropertyNameBytes {
			return Errorf(ReasonPropertyNameLengthErr, "a property's name has %d bytes; shorten it to %d", len(p.Name), MaxPropertyNameBytes)
		}
		if !isPropertyName(p.Name) {
			return Errorf(ReasonPropertyNameError,
				"%.80q cannot name a property; start with a letter, _ or $, and go on with those, digits, hyphens and single dots", p.Name)
		}
		if _, twice := findProperty(properties[:i], p.Name); twice {
			return Errorf(ReasonPropertyNameError, "property %.80q is set twice; remove one", p.Name)
		}
		if kind, _ := describe(p.Value); kind == "" {
			return Errorf(ReasonPropertyTypeError,
				"property %.80q has type %T; use nil, bool, int8, int16, int32, int64, float32, float64, string or []byte", p.Name, p.Value)
		}
	}
	return nil
}

// isPropertyName accepts Java's identifiers, as JMS does, with the dots of
// folders and the hyphens that an RFH2 allows.
func isPropertyName(name string) bool {
	for i, r := range name {
		starts := unicode.IsLetter(r) || r == '_' || unicode.Is(unicode.Sc, r)
		continues := unicode.IsDigit(r) || r == '.' || r == '-' || unicode.IsMark(r)
		if !starts && (i == 0 || !continues) {
			return false
		}
	}
	return name != "" && !strings.HasSuffix(name, ".") && !strings.Contains(name, "..")
}

// unpadded removes what fills an MQI text field: blanks, or the NULs that C programs leave.
func unpadded(field string) string { return strings.TrimRight(field, " \x00") }
