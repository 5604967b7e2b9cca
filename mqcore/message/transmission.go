package message

import "encoding/binary"

const (
	xqhLength = 104 + MQMDLength1

	// reportsAtDestination are the options that a transmission queue must not act on, such as COA and COD.
	reportsAtDestination = 0x0003FF00
)

// TransmissionHeader is where an MQXQH says that its message is going.
type TransmissionHeader struct {
	RemoteQ, RemoteQMgr string
}

func (h *TransmissionHeader) lay(l layout) {
	l.text(&h.RemoteQ, nameBytes)
	l.text(&h.RemoteQMgr, nameBytes)
}

// TransmissionHeaderLength returns how much AddTransmissionHeader adds to a body:
// the MQXQH, and an MQMDE if the descriptor does not fit an MQMD of version 1.
func TransmissionHeaderLength(d *Descriptor) int {
	if d.needsExtension() {
		return xqhLength + extensionLength
	}
	return xqhLength
}

// AddTransmissionHeader gives m a new Body that starts with an MQXQH, into which
// the descriptor moves, so its defaults and context should be set by then. The
// new descriptor is that of a message in no group, put by the queue manager qmgr
// at the same time, with id as its MsgID and the old MsgID as its CorrelID.
func (m *Message) AddTransmissionHeader(h TransmissionHeader, id ID, qmgr string) {
	w := structureWriter{data: make([]byte, 0, TransmissionHeaderLength(&m.Descriptor)+len(m.Body)), order: binary.LittleEndian}
	w.start("XQH", 1)
	h.lay(&w)
	if m.needsExtension() {
		embedded := m.Descriptor
		embedded.describeOwnHeader(formatExtension)
		w.data = embedded.AppendMQMD(w.data, 1, EncodingLittleEndian)
		w.start("MDE", extensionVersion)
		m.layExtension(&w)
	} else {
		w.data = m.AppendMQMD(w.data, 1, EncodingLittleEndian)
	}
	m.Body = append(w.data, m.Body...)

	m.describeOwnHeader(FormatTransmission)
	m.clearGrouping()
	m.Report &^= reportsAtDestination
	m.MsgID, m.CorrelID, m.BackoutCount = id, m.MsgID, 0
	m.PutApplType, m.PutApplName, m.ApplOriginData = ApplTypeQMgr, qmgr[:min(len(qmgr), applNameBytes)], ""
}

// RemoveTransmissionHeader undoes AddTransmissionHeader, but keeps Expiry, which
// has run down since. Body is then the tail of the old one. After an error, which
// is ReasonXQHError or ReasonMDEError, m is unchanged.
func (m *Message) RemoveTransmissionHeader() (TransmissionHeader, error) {
	whole := m.wholeBody()
	if whole.Format != FormatTransmission {
		return TransmissionHeader{}, Errorf(ReasonXQHError, "the message has no transmission header, as its Format is %q and not MQXMIT", m.Format)
	}
	r, version := openStructure(whole, "XQH", xqhLength)
	if version != 1 {
		return TransmissionHeader{}, Errorf(ReasonXQHError,
			"Format is MQXMIT but no MQXQH follows in the byte order of Encoding %d; add one or change Format", m.Encoding)
	}
	var h TransmissionHeader
	h.lay(r)
	d, _, err := ParseMQMD(r.take(MQMDLength1), whole.Encoding, whole.CCSID)
	if err != nil {
		return TransmissionHeader{}, Errorf(ReasonXQHError, "the MQXQH does not end in an MQMD of version 1; correct it")
	}
	d.CCSID = inherit(d.CCSID, whole.CCSID)
	if d.Format == formatExtension {
		preceding := d.CCSID
		r, version = openStructure(Payload{Data: r.data, Encoding: d.Encoding, CCSID: d.CCSID}, "MDE", extensionLength)
		if version != extensionVersion || d.layExtension(r) != extensionLength {
			return TransmissionHeader{}, Errorf(ReasonMDEError, "the MQXQH's Format is MQHMDE but no MQMDE follows; add one or change Format")
		}
		d.CCSID = inherit(d.CCSID, preceding)
	}
	d.Expiry = m.Expiry
	m.Descriptor, m.Body = d, nilIfEmpty(r.data)
	return h, nil
}
