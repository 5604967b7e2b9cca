package mqwire

import (
	"encoding/binary"

	"mqbridge/mqcore/message"
)

// Call is an MQI call as a client makes it. Each method that is named for a call
// lays that out as IBM's Java client does, in the memory of the last.
type Call struct {
	Dialect
	// Level is the agreed protocol level.
	Level  byte
	Type   Type
	Handle int32
	// Completion is used only by MQCLOSE, for the index of the handle's last message.
	Completion int32

	arguments, data []byte
	// room is what the reply may need beyond the call's own length.
	room int
}

// stringRoom is what IBM's client leaves for each string that a reply may add.
const stringRoom = 10240

// Start begins a call, and is all that MQCMIT, MQBACK and MQDISC need.
func (c *Call) Start(t Type, handle int32) {
	*c = Call{Dialect: c.Dialect, Level: c.Level, Type: t, Handle: handle, arguments: c.arguments[:0]}
}

// AppendSegments appends the call, and lets go of a put's data.
func (c *Call) AppendSegments(dst []byte, h Header, segmentSize int) []byte {
	var buffer [CallHeaderBytes]byte
	data := c.data
	h.Type, c.data = c.Type, nil
	start := binary.BigEndian.AppendUint32(buffer[:0], uint32(h.Len()+CallHeaderBytes+len(c.arguments)+len(data)+c.room))
	start = c.Order.Append(start, c.Completion, 0, c.Handle)
	return AppendSegments(dst, h, segmentSize, start, c.arguments, data)
}

// Reply is the answer to a Call.
type Reply struct {
	Completion, Handle int32
	Reason             message.Reason
	Results            Fields
}

// ParseReply reads one.
func ParseReply(f Fields) (Reply, error) {
	handle, results, err := CutCall(f)
	return Reply{f.Int(4), handle, message.Reason(f.Int(8)), results}, err
}

// Connect is MQCONNX.
func (c *Call) Connect(qmgr, application string) {
	const applTypeJava, flags, generateTag, defaultTimeout = 28, 7, 0x200000, -1
	c.Start(TypeConnect, 0)
	a := c.appendText(c.appendText(c.arguments, qmgr, nameBytes), application, 28)
	a = c.Order.Append(appendZeros(c.Order.Append(a, applTypeJava), 32), flags)
	switch {
	case c.Level >= levelConnectOptions4:
		a = appendZeros(c.start(c.Order.Append(a, generateTag), "FCNO", 4, 0), 256)
		a = appendZeros(c.Order.Append(a, 0, defaultTimeout, 0), 72)
	case c.Level >= levelConnectOptions3:
		a = appendZeros(c.start(c.Order.Append(a, generateTag), "FCNO", 3, 0), 328)
	case c.Level >= levelConnectOptions2:
		a = appendZeros(c.start(c.Order.Append(a, 0), "FCNO", 2, 0), 200)
	default:
		a = appendZeros(c.start(c.Order.Append(a, 0), "FCNO", 1, 0), 200)
	}
	c.arguments = a
}

// appendObject appends as much of an MQOD as version 2 has.
func (c *Call) appendObject(dst []byte, version, objectType int32, name string) []byte {
	dst = c.appendText(c.start(dst, "OD", version, objectType), name, 2*nameBytes)
	return appendZeros(c.appendText(dst, "AMQ.*", nameBytes+12), 32)
}

// Open is MQOPEN.
func (c *Call) Open(objectType int32, name string, options int32) {
	c.Start(TypeOpen, 0)
	a := c.Order.Append(c.appendObject(c.arguments, 2, objectType, name), options)
	if c.Level < levelOpenOptions2 {
		c.arguments = c.start(a, "FOPA", 1, 28, -1, -1, 0, 0)
		return
	}
	a = c.appendText(c.start(a, "FOPA", 2, 84, -1, -1, 0, 0), "", nameBytes)
	c.arguments, c.room = c.Order.Append(a, 0, stringRoom), stringRoom
}

// The verbs of the SPI that a client needs.
const (
	spiQuery = 1
	spiOpen  = 12
)

// QuerySPI asks which verbs of the SPI the server has.
func (c *Call) QuerySPI() {
	c.Start(TypeSPI, 0)
	a := c.start(c.Order.Append(c.arguments, spiQuery, 1, 256), "SPQU", 1, 12)
	c.arguments, c.room = c.start(a, "SPQI", 1, 12), 240
}

// OpensBySPI reports whether the reply to QuerySPI allows OpenBySPI.
func (r Reply) OpensBySPI() bool {
	const rowBytes = 20
	for row := r.Results.From(12 + int(r.Results.Int(20)) + 16); len(row.Data) >= rowBytes; row = row.From(rowBytes) {
		if row.Int(0) == spiOpen {
			return row.Int(8) >= 2
		}
	}
	return false
}

// ResolvedBySPI returns the resolved names in the reply to OpenBySPI, or blanks if it has none.
func (r Reply) ResolvedBySPI(d Dialect) (queue, qmgr string) {
	const blockHeaderBytes, options1Bytes, options3Bytes = 12, 32, 88
	options := r.Results.From(12 + int(r.Results.Int(20)) + blockHeaderBytes)
	length := options3Bytes
	if options.Int(4) == 1 {
		length = options1Bytes
	}
	od := options.From(length)
	if d.Text(od, 0, 4) != "OD" || od.Int(4) < 3 {
		return "", ""
	}
	return d.Text(od, 240, nameBytes), d.Text(od, 288, nameBytes)
}

// OpenBySPI is how IBM's Java clients open a queue. In version 2 they give a
// slightly smaller reply size for a connection's first.
func (c *Call) OpenBySPI(queue string, options int32, first bool) {
	const odBytes, internalOptions, block1Bytes, block2Bytes = 400, 0x20, 444, 500
	c.Start(TypeSPI, -1)
	a := c.arguments
	if c.Level < levelOpenOptions2 {
		a = c.start(c.start(c.Order.Append(a, spiOpen, 1, block1Bytes), "SPOU", 1, 12), "SPOI", 1, block1Bytes)
		a = c.start(a, "LPOO", 1, options, 0, -1, -1, -1, -1)
	} else {
		replySize := int32(block2Bytes)
		if first {
			replySize -= 4
		}
		a = c.start(c.start(c.Order.Append(a, spiOpen, 2, replySize), "SPOU", 1, 12), "SPOI", 2, block2Bytes)
		a = c.appendText(c.start(a, "LPOO", 3, options, internalOptions, -1, -1, -1, -1), "", nameBytes)
		a = c.Order.Append(a, 0, stringRoom)
	}
	a = appendZeros(c.appendObject(a, 4, ObjectQueue, queue), odObjectString-200)
	for _, room := range [...]int32{0, stringRoom, stringRoom} {
		a = c.Order.Append(a, 0, odBytes, room, 0, message.CCSIDUTF8)
	}
	c.arguments, c.room = c.Order.Append(a, 0), 2*stringRoom
}

// Close is MQCLOSE.
func (c *Call) Close(handle, lastIndex int32) {
	c.Start(TypeClose, handle)
	c.arguments, c.Completion = c.Order.Append(c.arguments, 0), lastIndex
}

// Inquire is MQINQ, with room for so many numbers and characters.
func (c *Call) Inquire(handle, numbers, characters int32, selectors ...int32) {
	c.Start(TypeInquire, handle)
	c.arguments = c.Order.Append(c.Order.Append(c.arguments, int32(len(selectors)), numbers, characters), selectors...)
	c.room = int(4*numbers+characters) + 1
}

// Attributes splits the reply to Inquire.
func (r Reply) Attributes(selectors, count int) (numbers, text Fields, err error) {
	return r.Results.From(12+4*selectors).Cut("the answer to MQINQ", 4*count)
}

// Put is MQPUT.
func (c *Call) Put(handle, options int32, m *message.Message) {
	c.Start(TypePut, handle)
	a := c.appendDescriptor(c.arguments, &m.Descriptor)
	if options&PutSetAll == 0 {
		const contextStart = 196
		clear(a[contextStart:message.MQMDLength1])
	}
	c.arguments, c.data = c.Order.Append(appendZeros(c.start(a, "PMO", 2, options), 140), int32(len(m.Body))), m.Body
}

const getOptionsBytes = 112

// Get is MQGET, for a socket that is not shared.
func (c *Call) Get(handle, options, waitMillis, room int32, id message.ID) {
	c.Start(TypeGet, handle)
	// The descriptor holds only what a get reads.
	const encodingAt, ccsidAt, msgIDAt, seqNumberAt = 24, 28, 48, 348
	md := Fields{appendZeros(c.start(c.arguments, "MD", 2), message.MQMDLength2-8), c.Order}
	md.SetInt(encodingAt, message.EncodingBigEndian)
	md.SetInt(ccsidAt, ccsidLatin1)
	md.SetBytes(msgIDAt, id[:]...)
	md.SetInt(seqNumberAt, 1)
	a := appendZeros(c.start(md.Data, "GMO", 4, options, waitMillis, 0, 0), nameBytes)
	a = appendZeros(c.Order.Append(a, MatchMsgID|MatchCorrelID), 36)
	c.arguments, c.room = c.Order.Append(a, room), int(room)
}

// GotToken returns the MsgToken in a reply that Got accepts.
func (r Reply) GotToken(d Dialect) (token [16]byte) {
	const tokenAt = 80
	_, options, _ := d.CutDescriptor(r.Results)
	copy(token[:], options.Bytes(tokenAt, len(token)))
	return token
}

// Got reads the reply to Get. Data may be longer than length by its padding, or shorter if it was cut.
func (r Reply) Got(d Dialect) (md message.Descriptor, length int, data []byte, err error) {
	md, rest, err := d.CutDescriptor(r.Results)
	if err != nil {
		return md, 0, nil, err
	}
	fixed, rest, err := rest.Cut("the answer to MQGET", getOptionsBytes+4)
	return md, int(fixed.Int(getOptionsBytes)), rest.Data, err
}

// PutMsgID returns the MsgId in the descriptor of an MQPUT's reply, or zero if that is cut short.
func (r Reply) PutMsgID() (id message.ID) {
	const offset = 48
	copy(id[:], r.Results.Bytes(offset, len(id)))
	return id
}
