// Package dmpmqmsg reads and writes the files of IBM MQ's dmpmqmsg and qload.
//
// The first column of a line says what it is:
//
//	A MSI 414D…   one field of the descriptor
//	N             a descriptor of defaults
//	X 68656C…     body bytes in hex, perhaps followed by <text>
//	S "say ~"a~"" body text, in which ~ escapes " and itself
//	T text        body text and a line feed
//
// A message ends at the next A or N after a body line. Lines that start with *
// are comments, and some of them carry what the format has no place for.
package dmpmqmsg

import "mqbridge/mqcore/message"

// The comments that mean something, as "* Key = value". The first two are IBM's,
// and hold until they come again. The others are ours, and hold for one message.
const (
	noteQMgr  = "Qmgr"
	noteQueue = "Queue"
	// noteProperty names, in their order, the properties that sat beside the
	// body, and so says that the first RFH2 is there only to carry them.
	noteProperty = "Property"
	// noteExact gives the code and the hex of a text field that has control characters.
	noteExact = "Exact"
	// noteRecord is followed by a recordNote.
	noteRecord = "Archived"
)

type kind int

const (
	numberKind kind = iota
	textKind
	hexKind
)

// attribute is one field of a big-endian MQMD of version 2.
type attribute struct {
	code          string
	kind          kind
	width, offset int
}

func (a attribute) in(mqmd []byte) []byte { return mqmd[a.offset : a.offset+a.width] }

// attributes are in the order of the MQMD, which is also that of a file.
var attributes = laidOut([]attribute{
	{code: "VER"}, {code: "RPT"}, {code: "MST"}, {code: "EXP"}, {code: "FDB"}, {code: "ENC"}, {code: "CCS"},
	{code: "FMT", kind: textKind, width: 8}, {code: "PRI"}, {code: "PER"},
	{code: "MSI", kind: hexKind, width: 24}, {code: "COI", kind: hexKind, width: 24}, {code: "BOC"},
	{code: "RTQ", kind: textKind, width: 48}, {code: "RTM", kind: textKind, width: 48},
	{code: "USR", kind: textKind, width: 12}, {code: "ACC", kind: hexKind, width: 32}, {code: "AIX", kind: hexKind, width: 32},
	{code: "PAT"}, {code: "PAN", kind: textKind, width: 28}, {code: "PTD", kind: textKind, width: 8}, {code: "PTT", kind: textKind, width: 8},
	{code: "AOX", kind: hexKind, width: 4},
	{code: "GRP", kind: hexKind, width: 24}, {code: "MSQ"}, {code: "OFF"}, {code: "MSF"}, {code: "ORL"},
})

func laidOut(list []attribute) []attribute {
	offset := len("MD  ")
	for i := range list {
		a := &list[i]
		if a.kind == numberKind {
			a.width = 4
		}
		a.offset = offset
		offset += a.width
	}
	return list
}

// byCode also has the two fields that may be given as text in place of hex.
var byCode = func() map[string]attribute {
	codes := map[string]attribute{}
	for _, a := range attributes {
		codes[a.code] = a
	}
	for code, inHex := range map[string]string{"AID": "AIX", "AOD": "AOX"} {
		codes[code] = attribute{code, textKind, codes[inHex].width, codes[inHex].offset}
	}
	return codes
}()

func appendMQMD(dst []byte, d *message.Descriptor) []byte {
	return d.AppendMQMD(dst, 2, message.EncodingBigEndian)
}
