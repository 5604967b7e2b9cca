package mqwire

import (
	"unicode/utf16"
	"unicode/utf8"

	"mqbridge/mqcore/message"
)

// The MQI's structures travel in their 32-bit layouts, at the version that the client chose.

const nameBytes = 48

// Connect is the arguments of MQCONN: a block of 120 bytes, and then options.
type Connect struct{ Fields }

const connectBytes = 120

// ParseConnect checks them.
func ParseConnect(f Fields) (Connect, error) {
	_, _, err := f.Cut("MQCONN", 112)
	return Connect{f}, err
}

// QMgr returns the name of the queue manager that the client wants.
func (c Connect) QMgr() string { return c.Text(0, nameBytes) }

// Application returns the client's name and type for the context of messages.
func (c Connect) Application() (name string, applType int32) { return c.Text(48, 28), c.Int(76) }

// SetConnected fills in the reply.
func (c Connect) SetConnected(id [24]byte) {
	options := c.From(connectBytes)
	options.SetInt(4, min(options.Int(4), 3))
	options.SetInt(8, options.Int(8)|1)
	options.SetBytes(12, id[:]...)
}

// ObjectDescriptor is an MQOD, with the strings that follow it.
type ObjectDescriptor struct{ Fields }

const (
	odObjectString    = 336
	odSelectionString = 356
	odResolvedString  = 376
)

// CutObjectDescriptor splits one off.
func CutObjectDescriptor(f Fields) (od ObjectDescriptor, rest Fields, err error) {
	fixed, _, err := f.cutVersioned("OD", 168, 200, 336, 400)
	if err != nil {
		return od, rest, err
	}
	od.Fields, rest, err = f.cutWithStrings("MQOD", fixed, odObjectString, odSelectionString, odResolvedString)
	return od, rest, err
}

// cutWithStrings splits off a structure with its MQCHARV strings. Each of those is a
// pointer, an offset from the structure's start, a size, a length and a CCSID.
// Whatever follows the strings starts at a multiple of four bytes.
func (f Fields) cutWithStrings(what string, fixed Fields, places ...int) (first, rest Fields, err error) {
	end := len(fixed.Data)
	for _, at := range places {
		if offset, length := int(fixed.Int(at+4)), int(fixed.Int(at+12)); offset > 0 && length > 0 {
			end = max(end, offset+length)
		}
	}
	if end <= len(f.Data) {
		end = min(padded(end), len(f.Data))
	}
	return f.Cut(what, end)
}

func (f Fields) variableString(at int) (string, error) {
	data := f.Bytes(int(f.Int(at+4)), int(f.Int(at+12)))
	if len(data) == 0 {
		return "", nil
	}
	ccsid := f.Int(at + 16)
	if ccsid <= 0 {
		ccsid = CCSID
	}
	if ccsid == message.CCSIDUTF8 {
		data = joinSurrogates(data)
	}
	return message.DecodeText(data, ccsid, f.Order.Encoding())
}

// joinSurrogates turns CESU-8 into UTF-8. IBM's Java client writes a character beyond U+FFFF
// in a selector or a topic string as its two surrogates, of three bytes each.
func joinSurrogates(data []byte) []byte {
	const lead, pairBytes = 0xED, 6
	half := func(b []byte) rune { return 0xD000 | rune(b[1]&0x3F)<<6 | rune(b[2]&0x3F) }
	joined := make([]byte, 0, len(data))
	for len(data) > 0 {
		if len(data) >= pairBytes && data[0] == lead && data[3] == lead {
			if r := utf16.DecodeRune(half(data), half(data[3:])); r != utf8.RuneError {
				joined, data = utf8.AppendRune(joined, r), data[pairBytes:]
				continue
			}
		}
		joined, data = append(joined, data[0]), data[1:]
	}
	return joined
}

func (d ObjectDescriptor) version() int32 { return d.Int(4) }

// Type returns the type of object.
func (d ObjectDescriptor) Type() int32 { return d.Int(8) }

// Names returns the object's name, its queue manager's, and that of a dynamic queue to create.
func (d ObjectDescriptor) Names() (object, qmgr, dynamic string) {
	return d.Text(12, nameBytes), d.Text(60, nameBytes), d.Text(108, nameBytes)
}

// IsList reports whether it names a distribution list.
func (d ObjectDescriptor) IsList() bool { return d.version() >= 2 && d.Int(168) > 0 }

// Strings returns the topic string and the selector.
func (d ObjectDescriptor) Strings() (topic, selector string, err error) {
	if d.version() < 4 {
		return "", "", nil
	}
	if topic, err = d.variableString(odObjectString); err == nil {
		selector, err = d.variableString(odSelectionString)
	}
	return topic, selector, err
}

// SetOpened fills in the reply.
func (d ObjectDescriptor) SetOpened(name, resolvedQueue, resolvedQMgr string) {
	d.SetText(12, nameBytes, name)
	if d.version() >= 2 {
		d.SetInt(172, 1)
	}
	if d.version() >= 3 {
		d.SetText(240, nameBytes, resolvedQueue)
		d.SetText(288, nameBytes, resolvedQMgr)
	}
	if d.version() >= 4 {
		d.SetInt(396, d.Type())
	}
}

// CutDescriptor splits off an MQMD.
func CutDescriptor(f Fields) (d message.Descriptor, version int32, rest Fields, err error) {
	md, rest, err := f.cutVersioned("MD", message.MQMDLength1, message.MQMDLength2)
	if err != nil {
		return d, 0, rest, err
	}
	d, version, err = message.ParseMQMD(md.Data, f.Order.Encoding(), CCSID)
	return d, version, rest, err
}

// PutOptions is an MQPMO.
type PutOptions struct{ Fields }

// CutPutOptions splits one off.
func CutPutOptions(f Fields) (PutOptions, Fields, error) {
	options, rest, err := f.cutVersioned("PMO", 128, 152, 176)
	return PutOptions{options}, rest, err
}

// Options returns its option bits.
func (p PutOptions) Options() int32 { return p.Int(8) }

// Context returns the handle whose context is passed on.
func (p PutOptions) Context() int32 { return p.Int(16) }

// SetPut fills in the reply.
func (p PutOptions) SetPut(resolvedQueue, resolvedQMgr string) {
	p.SetInt(20, 1)
	p.SetText(32, nameBytes, resolvedQueue)
	p.SetText(80, nameBytes, resolvedQMgr)
}

// GetOptions is an MQGMO.
type GetOptions struct{ Fields }

// CutGetOptions splits one off.
func CutGetOptions(f Fields) (GetOptions, Fields, error) {
	options, rest, err := f.cutVersioned("GMO", 72, 80, 100, 112)
	return GetOptions{options}, rest, err
}

// Options returns its option bits, and how many milliseconds to wait; -1 is for ever.
func (g GetOptions) Options() (options, waitMillis int32) { return g.Int(8), g.Int(12) }

// Selection returns the messages that a get with this descriptor selects.
func (g GetOptions) Selection(d *message.Descriptor) Selection {
	s := Selection{
		Match: MatchMsgID | MatchCorrelID, MsgID: d.MsgID, CorrelID: d.CorrelID, GroupID: d.GroupID,
		SeqNumber: d.MsgSeqNumber, Offset: d.Offset, CCSID: d.CCSID, Encoding: d.Encoding,
	}
	if g.Int(4) >= 2 {
		s.Match = g.Int(72)
	}
	copy(s.Token[:], g.Bytes(80, len(s.Token)))
	return s
}

// SetGot fills in the reply.
func (g GetOptions) SetGot(queue string, token [16]byte, returnedLength int) {
	g.SetText(24, nameBytes, queue)
	g.SetBytes(80, token[:]...)
	g.SetInt(96, int32(returnedLength))
}

// Selection is which messages a getter wants, and in what code page.
type Selection struct {
	// Match says which of the ids and numbers count.
	Match                    int32
	MsgID, CorrelID, GroupID message.ID
	Token                    [16]byte
	SeqNumber, Offset        int32
	CCSID, Encoding          int32
}
