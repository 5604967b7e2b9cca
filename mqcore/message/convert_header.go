package message

import (
	"bytes"
	"slices"
	"strings"

	"mqbridge/mqcore/message/codepage"
)

// headerKind is a header, other than the RFH2, that a converting get knows.
type headerKind struct {
	strucID string
	// lengths has the length of the fixed fields for each version.
	lengths map[int32]int
	// lay lists the fields that follow StrucId and Version.
	lay func(h *headerConverter)
	// sharesCodePage says that what follows has the header's own CCSID and
	// Encoding. The header's fields of those names are then reserved.
	sharesCodePage bool
}

// headerKinds is keyed by the Format that announces each.
var headerKinds = map[string]*headerKind{
	FormatDeadLetter: {strucID: "DLH", lengths: map[int32]int{1: DeadLetterHeaderLength}, lay: func(h *headerConverter) {
		new(DeadLetterHeader).lay(h, &h.next)
	}},
	FormatTransmission: {strucID: "XQH", lengths: map[int32]int{1: xqhLength}, lay: func(h *headerConverter) {
		new(TransmissionHeader).lay(h)
		h.texts(strucIDBytes) // The start of an MQMD of version 1.
		h.numbers(1)
		h.next.lay(h, 1)
	}},
	formatExtension: {strucID: "MDE", lengths: map[int32]int{extensionVersion: extensionLength}, lay: func(h *headerConverter) {
		h.length = int(h.next.layExtension(h))
	}},
	FormatRFH1:     {strucID: "RFH", lengths: map[int32]int{1: 32}, lay: layRFH1},
	FormatIMS:      {strucID: "IIH", lengths: map[int32]int{1: 84}, lay: layIIH, sharesCodePage: true},
	FormatCICS:     {strucID: "CIH", lengths: map[int32]int{1: 164, 2: 180}, lay: layCIH, sharesCodePage: true},
	FormatWorkInfo: {strucID: "WIH", lengths: map[int32]int{1: 120}, lay: layWIH}, //nolint:misspell // It is the StrucId.
}

func layIIH(h *headerConverter) {
	h.layStart()
	h.texts(8, 8, 8, 8)       // LTermOverride, MFSMapName, ReplyToFormat, Authenticator
	h.bytes(make([]byte, 16)) // TranInstanceId
	h.texts(1, 1, 1, 1)       // TranState, CommitMode, SecurityScope, Reserved
}

func layCIH(h *headerConverter) {
	h.layStart()
	h.numbers(11)                   // ReturnCode to TaskEndStatus
	h.bytes(make([]byte, 8))        // Facility
	h.texts(4, 4, 8, 8, 8)          // Function, AbendCode, Authenticator, Reserved1, ReplyToFormat
	h.texts(4, 4, 4, 4, 4, 4, 4, 4) // RemoteSysId to NextTransactionId
	h.texts(8, 8)                   // Reserved2, Reserved3
	if h.version > 1 {
		h.numbers(4) // CursorPosition, ErrorOffset, InputItem, Reserved4
	}
}

func layWIH(h *headerConverter) {
	h.layStart()
	h.texts(32, 8)            // ServiceName, ServiceStep
	h.bytes(make([]byte, 16)) // MsgToken
	h.texts(32)               // Reserved
}

// layRFH1 also converts the NameValueString, which fills the header or ends at a
// NUL. The header keeps its length unless the string needs more.
func layRFH1(h *headerConverter) {
	const strucLengthAt = 8
	h.layStart()
	width := h.length - h.consumed()
	if width <= 0 || width > len(h.from.data) {
		return
	}
	raw, _, _ := bytes.Cut(h.from.take(width), []byte{0})
	text := strings.TrimRight(h.decode(raw), " ")
	width = max(width, (len(encodeIn(h.target, text))+3)&^3)
	h.to.bytes(encodeField(text, h.target, width))
	h.to.order.PutUint32(h.to.data[strucLengthAt:], uint32(len(h.to.data)))
}

// headerConverter is a layout that copies each field into another code page and byte order.
type headerConverter struct {
	kind    *headerKind
	version int32
	// whole starts with the header, and length is what the header gives as its own.
	whole  Payload
	length int

	from *structureReader
	to   structureWriter
	// source and target are nil for UTF-8.
	source, target *codepage.Page

	// next describes what follows the header. Its Encoding and CCSID are at describedAt.
	next        Descriptor
	describedAt int
}

// convertHeader converts the header that starts p. It returns nil unless there is a sound one of a known kind.
func convertHeader(p Payload, ccsid, encoding int32) *headerConverter {
	const startBytes = strucIDBytes + 4
	kind := headerKinds[p.Format]
	if kind == nil {
		return nil
	}
	from, version := openStructure(p, kind.strucID, startBytes)
	length, known := kind.lengths[version]
	if !known || length > len(p.Data) {
		return nil
	}
	h := &headerConverter{
		kind: kind, version: version, whole: p, length: length,
		from: from, to: newStructureWriter(ccsid, encoding), source: from.ebcdic, target: codepage.Lookup(ccsid),
	}
	if h.source == nil && !IsEBCDIC(p.CCSID) {
		h.source = codepage.Lookup(p.CCSID)
	}
	h.to.start(kind.strucID, version)
	kind.lay(h)
	if h.length != h.consumed() {
		return nil
	}
	return h
}

func (h *headerConverter) consumed() int { return len(h.whole.Data) - len(h.from.data) }

// rest returns what follows the header, as yet unconverted.
func (h *headerConverter) rest() Payload {
	rest := Payload{Data: h.from.data, Format: h.next.Format, CCSID: h.whole.CCSID, Encoding: h.whole.Encoding}
	if !h.kind.sharesCodePage {
		rest.CCSID, rest.Encoding = resolveCCSID(h.next.CCSID, h.whole.CCSID), h.next.Encoding
	}
	return rest
}

// before returns the converted header, made to describe rest, and then rest. A
// reserved field stays zero; one that its sender has filled in is kept true.
func (h *headerConverter) before(rest Payload) []byte {
	if !h.kind.sharesCodePage || h.next.Encoding != 0 {
		h.to.order.PutUint32(h.to.data[h.describedAt:], uint32(rest.Encoding))
	}
	if !h.kind.sharesCodePage || h.next.CCSID != 0 {
		h.to.order.PutUint32(h.to.data[h.describedAt+4:], uint32(rest.CCSID))
	}
	return slices.Concat(h.to.data, rest.Data)
}

// layStart lists the fields with which most headers go on: StrucLength, the description of what follows, and Flags.
func (h *headerConverter) layStart() {
	var length int32
	h.number(&length)
	h.length = int(length)
	layFormat(h, &h.next.Encoding, &h.next.CCSID, &h.next.Format)
	h.numbers(1)
}

func (h *headerConverter) number(field *int32) {
	if field == &h.next.Encoding {
		h.describedAt = len(h.to.data)
	}
	h.from.number(field)
	h.to.number(field)
}

func (h *headerConverter) numbers(count int) {
	for range count {
		h.number(new(int32))
	}
}

func (h *headerConverter) text(field *string, width int) {
	raw := h.from.take(width)
	text := h.decode(raw)
	*field = unpadded(text)
	if h.source != h.target {
		raw = encodeField(text, h.target, width)
	}
	h.to.bytes(raw)
}

func (h *headerConverter) texts(widths ...int) {
	for _, width := range widths {
		h.text(new(string), width)
	}
}

func (h *headerConverter) bytes(field []byte) { h.to.bytes(h.from.take(len(field))) }

// decode substitutes for a stray byte, which in one field is no reason to leave a message unconverted.
func (h *headerConverter) decode(raw []byte) string {
	if h.source == nil {
		return string(raw)
	}
	text, _ := h.source.Decode(raw)
	return text
}
