package mqwire

import (
	"encoding/binary"

	"mqbridge/mqcore/message"
)

// Call is an MQI call as a client makes it. Each method that is named for a call
// lays that out as IBM's Java client does, in the memory of the last.
type Call struct {
	Dialect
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
	*c = Call{Dialect: c.Dialect, Type: t, Handle: handle, arguments: c.arguments[:0]}
}

// AppendSegments appends the call, and lets go of a put's data.
func (c *Call) AppendSegments(dst []byte, h Header, segmentSize int) []byte {
	var buffer [CallHeaderBytes]byte
	var padding [3]byte
	data := c.data
	h.Type, c.data = c.Type, nil
	start := binary.BigEndian.AppendUint32(buffer[:0], uint32(h.Len()+CallHeaderBytes+len(c.arguments)+len(data)+c.room))
	start = c.Order.Append(start, c.Completion, 0, c.Handle)
	return AppendSegments(dst, h, segmentSize, start, c.arguments, data, padding[:padded(len(data))-len(data)])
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
func (c *Call) Connect(level byte, qmgr, application string) {
	const applTypeJava, flags = 28, 7
	c.Start(TypeConnect, 0)
	a := c.appendText(c.appendText(c.arguments, qmgr, nameBytes), application, 28)
	a = c.Order.Append(appendZeros(c.Order.Append(a, applTypeJava), 32), flags, 0)
	switch {
	case level >= levelTokens:
		const canBalance, defaultTimeout = 4, -1
		a = appendZeros(c.Order.Append(appendZeros(c.start(a, "FCNO", 4, canBalance), 256), 0, defaultTimeout, 0), 72)
	case level >= levelConnectOptions3:
		a = appendZeros(c.start(a, "FCNO", 3, 0), 328)
	case level >= levelConnectOptions2:
		a = appendZeros(c.start(a, "FCNO", 2, 0), 200)
	default:
		a = appendZeros(c.start(a, "FCNO", 1, 0), 128)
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

// OpenBySPI is how IBM's Java clients open a queue. They give a slightly smaller
// reply size for a connection's first.
func (c *Call) OpenBySPI(queue string, options int32, first bool) {
	const odBytes, internalOptions, blockBytes = 400, 0x20, 500
	replySize := int32(blockBytes)
	if first {
		replySize -= 4
	}
	c.Start(TypeSPI, -1)
	a := c.start(c.start(c.Order.Append(c.arguments, spiOpen, 2, replySize), "SPOU", 1, 12), "SPOI", 2, blockBytes)
	a = c.appendText(c.start(a, "LPOO", 3, options, internalOptions, -1, -1, -1, -1), "", nameBytes)
	a = appendZeros(c.appendObject(c.Order.Append(a, 0, stringRoom), 4, ObjectQueue, queue), odObjectString-200)
	for _, room := range [...]int32{0, stringRoom, stringRoom} {
		a = c.Order.Append(a, 0, odBytes, room, 0, int32(c.CCSID))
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

const getOptionsBytes = 80

// Get is MQGET, for a socket that is not shared.
func (c *Call) Get(handle, options, waitMillis, room int32, id message.ID) {
	c.Start(TypeGet, handle)
	md := message.New(nil).Descriptor
	md.MsgID = id
	a := c.appendText(c.start(c.appendDescriptor(c.arguments, &md), "GMO", 2, options, waitMillis, 0, 0), "", nameBytes)
	a = c.appendText(c.Order.Append(a, MatchMsgID|MatchCorrelID), "", 4)
	c.arguments, c.room = c.Order.Append(a, room), int(room)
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
