package message

import "cmp"

// The lengths of the MQMD's two versions. Version 2 adds the fields of groups and segments.
const (
	MQMDLength1 = 324
	MQMDLength2 = 364
)

// AppendMQMD appends the descriptor as an MQMD of version 1 or 2, in the byte order of encoding.
func (d *Descriptor) AppendMQMD(dst []byte, version, encoding int32) []byte {
	w := structureWriter{data: dst, order: byteOrder(encoding)}
	w.start("MD", version)
	d.lay(&w, version)
	return w.data
}

// ParseMQMD reads the MQMD at the start of data, whose byte order and code page
// encoding and ccsid give. It also returns the version, which gives the length.
// Fields that the version lacks have their defaults. It does not call Validate.
func ParseMQMD(data []byte, encoding, ccsid int32) (d Descriptor, version int32, err error) {
	r, version := openStructure(Payload{Data: data, Encoding: encoding, CCSID: ccsid}, "MD", MQMDLength1)
	if version != 1 && (version != 2 || len(data) < MQMDLength2) {
		return Descriptor{}, 0, Errorf(ReasonMDError, "there is no whole MQMD of version 1 or 2 in the byte order of Encoding %d", encoding)
	}
	d.clearGrouping()
	d.lay(r, version)
	return d, version, nil
}

// lay lists the fields that follow StrucId and Version.
func (d *Descriptor) lay(l layout, version int32) {
	l.number(&d.Report)
	l.number(&d.MsgType)
	l.number(&d.Expiry)
	l.number(&d.Feedback)
	layFormat(l, &d.Encoding, &d.CCSID, &d.Format)
	l.number(&d.Priority)
	l.number(&d.Persistence)
	l.bytes(d.MsgID[:])
	l.bytes(d.CorrelID[:])
	l.number(&d.BackoutCount)
	l.text(&d.ReplyToQ, nameBytes)
	l.text(&d.ReplyToQMgr, nameBytes)
	l.text(&d.UserIdentifier, 12)
	l.bytes(d.AccountingToken[:])
	l.text(&d.ApplIdentityData, 32)
	l.number(&d.PutApplType)
	l.text(&d.PutApplName, applNameBytes)
	layPutTime(l, &d.PutTime, &d.IrregularPutTime)
	l.text(&d.ApplOriginData, 4)
	if version > 1 {
		d.layGrouping(l)
	}
}

const applNameBytes = 28

// layFormat lists the three fields with which every header describes what follows it.
func layFormat(l layout, encoding, ccsid *int32, format *string) {
	l.number(encoding)
	l.number(ccsid)
	l.text(format, formatBytes)
}

func (d *Descriptor) layGrouping(l layout) {
	l.bytes(d.GroupID[:])
	l.number(&d.MsgSeqNumber)
	l.number(&d.Offset)
	l.number(&d.MsgFlags)
	l.number(&d.OriginalLength)
}

func (d *Descriptor) clearGrouping() {
	d.GroupID, d.MsgSeqNumber, d.Offset, d.MsgFlags, d.OriginalLength = ID{}, 1, 0, 0, LengthUndefined
}

// An MQMDE follows an MQMD of version 1, and holds what version 2 would have added.
const (
	formatExtension  = "MQHMDE"
	extensionLength  = 72
	extensionVersion = 2
)

// needsExtension is also true of a body that starts with an MQMDE of its own, which a reader would otherwise take for ours.
func (d *Descriptor) needsExtension() bool {
	plain := *d
	plain.clearGrouping()
	return plain != *d || unpadded(d.Format) == formatExtension
}

// layExtension lists the MQMDE's fields that follow StrucId and Version, and returns its StrucLength.
func (d *Descriptor) layExtension(l layout) (length int32) {
	var flags int32
	length = extensionLength
	l.number(&length)
	layFormat(l, &d.Encoding, &d.CCSID, &d.Format)
	l.number(&flags)
	d.layGrouping(l)
	return length
}

// inherit returns a header's CCSID as a descriptor must give it once the header is
// gone. In a descriptor, ccsidInherit already means the queue manager's.
func inherit(ccsid, preceding int32) int32 {
	if ccsid == ccsidInherit && cmp.Or(preceding, CCSIDUTF8) != CCSIDUTF8 {
		return preceding
	}
	return ccsid
}
