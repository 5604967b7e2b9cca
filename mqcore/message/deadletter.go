package message

import (
	"encoding/binary"
	"time"
)

// DeadLetterHeaderLength is the length of an MQDLH.
const DeadLetterHeaderLength = 172

// DeadLetterHeader is the MQDLH: why a message was not delivered, where it was
// going, and who gave up on it.
type DeadLetterHeader struct {
	Reason          Reason
	DestQ, DestQMgr string
	PutApplType     int32
	PutApplName     string
	PutTime         time.Time
}

// lay lists the fields that follow StrucId and Version. data describes what follows the header.
func (h *DeadLetterHeader) lay(l layout, data *Descriptor) {
	l.number((*int32)(&h.Reason))
	l.text(&h.DestQ, nameBytes)
	l.text(&h.DestQMgr, nameBytes)
	layFormat(l, &data.Encoding, &data.CCSID, &data.Format)
	l.number(&h.PutApplType)
	l.text(&h.PutApplName, applNameBytes)
	layTime(l, &h.PutTime)
}

// AddDeadLetterHeader gives m a new Body that starts with an MQDLH, into which
// Format, CCSID and Encoding move. Text too long for its field is cut.
func (m *Message) AddDeadLetterHeader(h DeadLetterHeader) {
	w := structureWriter{data: make([]byte, 0, DeadLetterHeaderLength+len(m.Body)), order: binary.LittleEndian}
	w.start("DLH", 1)
	h.lay(&w, &m.Descriptor)
	m.Body = append(w.data, m.Body...)
	m.describeOwnHeader(FormatDeadLetter)
}

// RemoveDeadLetterHeader undoes AddDeadLetterHeader. Body is then the tail of
// the old one. After an error, which is ReasonDLHError, m is unchanged.
func (m *Message) RemoveDeadLetterHeader() (DeadLetterHeader, error) {
	var h DeadLetterHeader
	whole := m.wholeBody()
	if whole.Format != FormatDeadLetter {
		return h, Errorf(ReasonDLHError, "the message has no dead-letter header, as its Format is %q and not MQDEAD", m.Format)
	}
	r, version := openStructure(whole, "DLH", DeadLetterHeaderLength)
	if version != 1 {
		return h, Errorf(ReasonDLHError,
			"Format is MQDEAD but no MQDLH follows in the byte order of Encoding %d; add one or change Format", m.Encoding)
	}
	h.lay(r, &m.Descriptor)
	m.CCSID, m.Body = inherit(m.CCSID, whole.CCSID), nilIfEmpty(r.data)
	return h, nil
}

// describeOwnHeader says that the body starts with a header written here.
func (d *Descriptor) describeOwnHeader(format string) {
	d.Format, d.CCSID, d.Encoding = format, CCSIDUTF8, EncodingLittleEndian
}

func nilIfEmpty(data []byte) []byte {
	if len(data) == 0 {
		return nil
	}
	return data
}
