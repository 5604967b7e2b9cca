package mask

import (
	"fmt"
	"slices"
	"strings"

	"mqbridge/mqcore/message"
)

// descriptorPrefix is the one that the fields have as Kafka, NATS and HTTP headers.
const descriptorPrefix = "MQ-"

// Bits of MsgFlags.
const (
	segment     = 0x02
	lastSegment = 0x04
	inGroup     = 0x08
	lastInGroup = 0x10
)

// field is a part of the descriptor in which an application can write what it likes.
type field struct {
	name string
	// Either bytes or text is set. A text field holds up to width characters.
	bytes func(*message.Descriptor) []byte
	text  func(*message.Descriptor) *string
	width int
}

var fields = []field{
	{name: "MsgId", bytes: func(d *message.Descriptor) []byte { return d.MsgID[:] }},
	{name: "CorrelId", bytes: func(d *message.Descriptor) []byte { return d.CorrelID[:] }},
	{name: "GroupId", bytes: func(d *message.Descriptor) []byte { return d.GroupID[:] }},
	{name: "AccountingToken", bytes: func(d *message.Descriptor) []byte { return d.AccountingToken[:] }},
	{name: "ReplyToQ", width: 48, text: func(d *message.Descriptor) *string { return &d.ReplyToQ }},
	{name: "ReplyToQMgr", width: 48, text: func(d *message.Descriptor) *string { return &d.ReplyToQMgr }},
	{name: "UserIdentifier", width: 12, text: func(d *message.Descriptor) *string { return &d.UserIdentifier }},
	{name: "ApplIdentityData", width: 32, text: func(d *message.Descriptor) *string { return &d.ApplIdentityData }},
	{name: "PutApplName", width: 28, text: func(d *message.Descriptor) *string { return &d.PutApplName }},
	{name: "ApplOriginData", width: 4, text: func(d *message.Descriptor) *string { return &d.ApplOriginData }},
}

func (m *Mask) addDescriptorField(name string, how action) error {
	var known []string
	for _, f := range fields {
		if known = append(known, descriptorPrefix+f.name); !strings.EqualFold(f.name, name) {
			continue
		}
		if listed := m.descriptor[f.name]; listed != remove && listed != how {
			return errListedTwice
		}
		m.descriptor[f.name] = how
		return nil
	}
	return fmt.Errorf("is not a descriptor field that masking changes; those are %s", strings.Join(known, ", "))
}

// maskDescriptor passes the numbers and the put time, which describe the message
// and not its subject. The MsgId passes too unless it is listed, as it is how a
// copy is traced to its original.
func (m *Mask) maskDescriptor(d message.Descriptor) message.Descriptor {
	masked := message.Descriptor{
		Report: d.Report, MsgType: d.MsgType, Expiry: d.Expiry, Feedback: d.Feedback,
		Encoding: message.EncodingLittleEndian, CCSID: message.CCSIDUTF8,
		Priority: d.Priority, Persistence: d.Persistence, BackoutCount: d.BackoutCount,
		PutApplType: d.PutApplType, PutTime: d.PutTime,
		MsgSeqNumber: 1, OriginalLength: message.LengthUndefined,
	}
	if m.descriptor["MsgId"] == remove {
		masked.MsgID = d.MsgID
	}
	for _, f := range fields {
		switch how := m.descriptor[f.name]; {
		case how == keep && f.text != nil:
			*f.text(&masked) = *f.text(&d)
		case how == keep:
			copy(f.bytes(&masked), f.bytes(&d))
		// A field that is not set stays so, or all such messages would seem related.
		case how == hash && f.text != nil && *f.text(&d) != "":
			*f.text(&masked) = m.hashText(*f.text(&d))[:min(f.width, 2*hashBytes)]
		case how == hash && f.bytes != nil && slices.Max(f.bytes(&d)) != 0:
			copy(f.bytes(&masked), m.sum(f.bytes(&d)))
		}
	}

	// The copy must still be a message that a queue would take.
	if !masked.GroupID.IsZero() {
		masked.MsgSeqNumber, masked.MsgFlags = d.MsgSeqNumber, d.MsgFlags&(inGroup|lastInGroup)
	}
	if masked.ReplyToQ == "" {
		masked.Report = 0
		if masked.MsgType == message.TypeRequest {
			masked.MsgType = message.TypeDatagram
		}
	}
	return masked
}
