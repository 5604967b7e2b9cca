package mqwire

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"

	"mqbridge/mqcore/message"
)

// InitialData is the offer with which a channel starts, and the answer to it.
type InitialData struct{ Fields }

// The places of its fields. It ends at 44, 102, 208 or 240, by protocol level.
const (
	idLevel         = 4
	idCapabilities1 = 5
	idErrors1       = 7
	idSegmentSize   = 12
	idMessageSize   = 16
	idChannel       = 24
	idCapabilities2 = 44
	idCCSID         = 46
	idQMgr          = 48
	idHeartbeat     = 96
	idTailLength    = 100
	idErrors2       = 102
	idHeaderCoding  = 104
	idMessageCoding = 106
	idConversations = 128
	idCapabilities3 = 132
	idProduct       = 148
	idQMgrID        = 160
	idProtections   = 208
	idSeed          = 228

	shortestInitialData = 102
)

// Capabilities are three bytes of bits. Each is followed by a byte in which an
// answer marks those that it refuses.
type Capabilities [3]byte

var capabilityPlaces = [...]int{idCapabilities1, idCapabilities2, idCapabilities3}

// Terms are what the two ends of a channel must agree on.
type Terms struct {
	Level                    byte
	Capabilities             Capabilities
	SegmentSize, MessageSize int32
	// Heartbeat is in seconds, and 0 is none.
	Heartbeat int32
	// Conversations is how many may share the socket. With 0, headers stay Plain.
	Conversations int32
}

// ParseInitialData checks an offer.
func ParseInitialData(f Fields) (InitialData, error) {
	if f.Text(0, 4) != "ID" || len(f.Data) < shortestInitialData {
		return InitialData{}, malformed("the first segment is not a channel's initial data")
	}
	return InitialData{f}, nil
}

// DecodeNames turns an offer's text into UTF-8, in place. A client makes its first offer in
// its own code page, and then takes up the server's. IBM's Java client writes the
// eyecatchers in ASCII even so, which is why each field is looked at by itself.
func DecodeNames(offer Fields, ccsid uint16) {
	if !message.IsEBCDIC(int32(ccsid)) {
		return
	}
	for _, name := range [...][2]int{{0, 4}, {idChannel, 20}, {idQMgr, 48}, {idProduct, 12}, {idQMgrID, 48}} {
		// In EBCDIC every letter and digit has its top bit set.
		if slices.ContainsFunc(offer.Bytes(name[0], name[1]), func(b byte) bool { return b >= utf8.RuneSelf }) {
			offer.SetText(name[0], name[1], Dialect{offer.Order, ccsid}.Text(offer, name[0], name[1]))
		}
	}
}

// Channel returns the channel's name.
func (d InitialData) Channel() string { return d.Text(idChannel, 20) }

// Product returns the sender's kind and version, such as "MQJM09030500".
func (d InitialData) Product() string { return d.Text(idProduct, 12) }

// IsClient reports whether the sender wants to make MQI calls, as a client does.
func (d InitialData) IsClient() bool { return d.Byte(idCapabilities1)&0x20 != 0 }

// Terms returns what the sender offers.
func (d InitialData) Terms() Terms {
	t := Terms{
		Level: d.Byte(idLevel), SegmentSize: d.Int(idSegmentSize), MessageSize: d.Int(idMessageSize),
		Heartbeat: d.Int(idHeartbeat), Conversations: d.Int(idConversations),
	}
	for i, at := range capabilityPlaces {
		t.Capabilities[i] = d.Byte(at)
	}
	return t
}

// Server is what an answer says of its sender.
type Server struct {
	QMgr, QMgrID, Product string
}

// Answer turns an offer into its answer, which gives the terms that the server can
// meet. It reports whether those are the offer's; if not, the client offers again.
func (d InitialData) Answer(terms Terms, server Server) (agreed bool) {
	offer := d.Terms()
	var errors1, errors2 byte
	mark := func(flags *byte, bit byte, differs bool) {
		if differs {
			*flags |= bit
		}
	}
	mark(&errors1, 0x04, terms.SegmentSize != offer.SegmentSize)
	mark(&errors1, 0x08, terms.Level != offer.Level)
	mark(&errors1, 0x10, terms.MessageSize != offer.MessageSize)
	mark(&errors1, 0x80, terms.Heartbeat != offer.Heartbeat)
	// Only "none" will do for compression, and it must be the first choice.
	mark(&errors2, 0x01, d.Byte(idHeaderCoding) != 0)
	mark(&errors2, 0x02, d.Byte(idMessageCoding) != 0)

	d.SetBytes(idLevel, terms.Level)
	for i, at := range capabilityPlaces {
		d.SetBytes(at, terms.Capabilities[i], offer.Capabilities[i]&^terms.Capabilities[i])
	}
	d.SetBytes(idErrors1, errors1)
	d.SetInt(idSegmentSize, terms.SegmentSize)
	d.SetInt(idMessageSize, terms.MessageSize)
	d.SetShort(idCCSID, CCSID)
	d.SetText(idQMgr, 48, server.QMgr)
	d.SetInt(idHeartbeat, terms.Heartbeat)
	d.SetShort(idTailLength, 0)
	d.SetBytes(idErrors2, errors2)
	d.onlyFirstChoice(idHeaderCoding, 2, 1)
	d.onlyFirstChoice(idMessageCoding, 16, 1)
	d.SetInt(idConversations, terms.Conversations)
	d.SetText(idProduct, 12, server.Product)
	d.SetText(idQMgrID, 48, server.QMgrID)
	d.onlyFirstChoice(idProtections, 20, 2)
	clear(d.Bytes(idSeed, 12))
	return errors1 == 0 && errors2 == 0 && terms.Capabilities == offer.Capabilities
}

// onlyFirstChoice leaves a list of algorithms with just number 0, which is "none".
func (d InitialData) onlyFirstChoice(at, length, itemLength int) {
	list := d.Bytes(at, length)
	for i := range list {
		list[i] = 0xFF
		if i < itemLength {
			list[i] = 0
		}
	}
}

// ParseUserID returns the client's own user name, and the password that old
// clients send beside it.
func ParseUserID(f Fields) (user, password string, err error) {
	if f.Text(0, 4) != "UID" {
		return "", "", malformed("a user id segment starts with %q", f.Bytes(0, 4))
	}
	if user = f.Text(28, 64); user == "" {
		user = f.Text(4, 12)
	}
	return user, f.Text(16, 12), nil
}

// ParseCredentials returns the user and password of an MQCSP. An older form of it
// lacks two token lengths, which only the segment's length shows.
func ParseCredentials(f Fields) (user, password string, err error) {
	userLength, passwordLength := int(f.Int(16)), int(f.Int(20))
	start := 24
	if len(f.Data) >= 32+userLength+passwordLength {
		start = 32
	}
	userBytes, passwordBytes := f.Bytes(start, userLength), f.Bytes(start+userLength, passwordLength)
	if f.Text(0, 4) != "CAUT" || userBytes == nil || passwordBytes == nil {
		return "", "", malformed("the credentials are cut short")
	}
	return credentialText(userBytes), credentialText(passwordBytes), nil
}

// credentialText allows for IBM's Java client, which sends one byte a character, as in ISO 8859-1, whatever the server's code page.
func credentialText(data []byte) string {
	if utf8.Valid(data) {
		return string(data)
	}
	text, _ := message.DecodeText(data, ccsidLatin1, 0) // Every byte is a character there.
	return text
}

// Status is why a server refuses a channel.
type Status int32

// The statuses.
const (
	StatusNoChannel          Status = 1
	StatusWrongChannelType   Status = 2
	StatusQMgrUnavailable    Status = 3
	StatusSecurityFailure    Status = 20
	StatusChannelUnavailable Status = 22
	StatusCipher             Status = 24
	StatusPeerName           Status = 25
	StatusClientCertificate  Status = 26
	StatusLevel              Status = 242
	StatusNegotiationFailed  Status = 243
)

// Append appends the body of a status segment.
func (s Status) Append(dst []byte, o Order) []byte { return o.Append(dst, 8, int32(s)) }

// SocketAction starts and ends the conversations of a socket.
type SocketAction struct {
	Conversation uint32
	Request      int32
	Action       int32
}

// The actions.
const (
	ActionStart   = 1
	ActionEnd     = 2
	ActionStarted = 8
)

// ParseSocketAction reads one.
func ParseSocketAction(f Fields) SocketAction {
	return SocketAction{uint32(f.Int(0)), f.Int(4), f.Int(8)}
}

// Append appends the body of its segment.
func (a SocketAction) Append(dst []byte, o Order) []byte {
	return o.Append(dst, int32(a.Conversation), a.Request, a.Action, 0, 0)
}

// CallHeaderBytes is the length of what starts every call and reply.
const CallHeaderBytes = 16

// CutCall returns the object handle of a call, and its arguments.
func CutCall(f Fields) (handle int32, arguments Fields, err error) {
	_, arguments, err = f.Cut("a call's header", CallHeaderBytes)
	return f.Int(12), arguments, err
}

// AppendReply appends the start of a reply whose results take the given length.
func AppendReply(dst []byte, o Order, completion, reason, handle int32, resultLength int) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(plainHeaderBytes+CallHeaderBytes+resultLength))
	return o.Append(dst, completion, reason, handle)
}
