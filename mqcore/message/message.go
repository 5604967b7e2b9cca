// Package message defines what a queue holds: the descriptor, typed properties
// and the body, with the headers, code pages and reason codes that go with them.
package message

import "time"

// MaxLength is the largest body that any queue accepts, in bytes.
const MaxLength = 100 << 20

// Descriptor is the MQMD. Text fields are held without their blank padding.
type Descriptor struct {
	Report  int32
	MsgType int32
	// Expiry is the time left to live in tenths of a second, or ExpiryUnlimited.
	Expiry   int32
	Feedback int32
	// Encoding, CCSID and Format describe the start of the body.
	Encoding    int32
	CCSID       int32
	Format      string
	Priority    int32
	Persistence int32
	MsgID       ID
	CorrelID    ID
	// BackoutCount is kept by the queue manager and ignored on a put.
	BackoutCount int32
	ReplyToQ     string
	ReplyToQMgr  string

	// Identity context.
	UserIdentifier   string
	AccountingToken  [32]byte
	ApplIdentityData string

	// Origin context. PutTime joins PutDate and PutTime: it is UTC, exact to a
	// hundredth of a second, and zero where the two are blank.
	PutApplType    int32
	PutApplName    string
	PutTime        time.Time
	ApplOriginData string
	// IrregularPutTime holds PutDate and PutTime as an application set them, eight
	// characters each, if together they are not a time. PutTime is then the start of
	// PutDate, or zero if that is no date.
	IrregularPutTime string

	GroupID        ID
	MsgSeqNumber   int32
	Offset         int32
	MsgFlags       int32
	OriginalLength int32
}

// Message is one message, as put or as got.
type Message struct {
	Descriptor
	// Properties are the ones set beside the body. An RFH2 in the body may hold more.
	Properties []Property
	// Body is the data exactly as received, with any headers in front of it.
	Body []byte
}

// Property is a named, typed value. Value is nil, or a bool, int8, int16,
// int32, int64, float32, float64, string or []byte.
type Property struct {
	Name  string
	Value any
}

// Record is a stored message and what the queue manager keeps beside it.
type Record struct {
	// ID is a string that no other stored message has. A MsgId is not unique.
	ID string
	// ReplayOf is set for a message that a replay has put, and for its copies. It is
	// the ID of the record that was first archived.
	ReplayOf string
	// Moves is how often the message, or the original of a copy, has been moved to another queue.
	// A queue copies a message each time that it arrives, and this tells those copies from twins.
	Moves int32
	QMgr  string
	// SourceQueue is the queue that the message, or the original of a copy, was put to.
	SourceQueue string
	// Masked says that a mask has removed or replaced some of the message's data.
	Masked bool
	// Original is set for a stream copy, unless the copy has its original's Expiry and Report.
	Original *Original
	Message
}

// NextMoves returns the Moves of the message after one more. Those of a replayed
// message stay, since its ReplayOf already says which message it is.
func (r *Record) NextMoves() int32 {
	if r.ReplayOf != "" {
		return r.Moves
	}
	return r.Moves + 1
}

// Values of the descriptor's fields, as in IBM's MQI.
const (
	TypeRequest  = 1
	TypeReply    = 2
	TypeReport   = 4
	TypeDatagram = 8

	ExpiryUnlimited = -1

	EncodingBigEndian    = 0x111
	EncodingLittleEndian = 0x222

	CCSIDOfQMgr = 0
	CCSIDUTF8   = 1208

	FormatNone         = ""
	FormatString       = "MQSTR"
	FormatRFH2         = "MQHRF2"
	FormatDeadLetter   = "MQDEAD"
	FormatTransmission = "MQXMIT"
	FormatEvent        = "MQEVENT"
	FormatRFH1         = "MQHRF"
	FormatCICS         = "MQCICS"
	FormatIMS          = "MQIMS"
	FormatIMSStrings   = "MQIMSVS"
	FormatWorkInfo     = "MQHWIH"

	PriorityAsQueue = -1
	MaxPriority     = 9

	NotPersistent      = 0
	Persistent         = 1
	PersistenceAsQueue = 2

	ApplTypeUnix    = 6
	ApplTypeQMgr    = 7
	ApplTypePublish = 26

	LengthUndefined = -1
)

// New returns a datagram with the MQMD's defaults, which leave priority and
// persistence to the queue.
func New(body []byte) *Message {
	return &Message{Body: body, Descriptor: Descriptor{
		MsgType:        TypeDatagram,
		Expiry:         ExpiryUnlimited,
		Encoding:       EncodingLittleEndian,
		Priority:       PriorityAsQueue,
		Persistence:    PersistenceAsQueue,
		MsgSeqNumber:   1,
		OriginalLength: LengthUndefined,
	}}
}

// NewText returns New with a body that is marked as UTF-8 text.
func NewText(text string) *Message {
	m := New([]byte(text))
	m.Format, m.CCSID = FormatString, CCSIDUTF8
	return m
}
