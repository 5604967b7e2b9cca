package mqwire

// The types of segment that only message channels use.
const (
	TypeResync  Type = 0x02
	TypeReset   Type = 0x03
	TypeMessage Type = 0x04
	TypePing    Type = 0x07
)

// The statuses that only message channels use.
const (
	StatusSequenceError Status = 4
	StatusCannotStore   Status = 6
	StatusClosedByUser  Status = 7
	StatusWrapValue     Status = 21
)

// ChannelTerms are the initial data of a sender or a receiver.
type ChannelTerms struct {
	Channel, QMgr, QMgrID, Product string
	BatchSize                      uint16
	SegmentSize, MessageSize       int32
	SequenceWrap                   int32
	// Heartbeat is in seconds, and 0 is none.
	Heartbeat int32
}

const (
	idMessagesPerBatch = 10
	idSequenceWrap     = 20
)

// InitialData lays the terms out as protocol level 10 does.
func (t ChannelTerms) InitialData(o Order) InitialData {
	const level, length, sequencingAndSplitting = 10, 208, 0x05
	d := InitialData{Fields{Data: make([]byte, length), Order: o}}
	d.SetText(0, 4, "ID")
	d.SetBytes(idLevel, level, sequencingAndSplitting)
	d.SetShort(idMessagesPerBatch, t.BatchSize)
	d.SetInt(idSegmentSize, t.SegmentSize)
	d.SetInt(idMessageSize, t.MessageSize)
	d.SetInt(idSequenceWrap, t.SequenceWrap)
	d.SetText(idChannel, 20, t.Channel)
	d.SetShort(idCCSID, CCSID)
	d.SetText(idQMgr, 48, t.QMgr)
	d.SetInt(idHeartbeat, t.Heartbeat)
	d.SetShort(idTailLength, length-shortestInitialData)
	d.onlyFirstChoice(idHeaderCoding, 2, 1)
	d.onlyFirstChoice(idMessageCoding, 16, 1)
	d.SetText(idProduct, 12, t.Product)
	d.SetText(idQMgrID, 48, t.QMgrID)
	return d
}

// ChannelTerms returns what a sender offers, or a receiver answers.
func (d InitialData) ChannelTerms() ChannelTerms {
	return ChannelTerms{
		Channel: d.Channel(), QMgr: d.Text(idQMgr, 48), QMgrID: d.Text(idQMgrID, 48), Product: d.Product(),
		BatchSize: d.Short(idMessagesPerBatch), SegmentSize: d.Int(idSegmentSize), MessageSize: d.Int(idMessageSize),
		SequenceWrap: d.Int(idSequenceWrap), Heartbeat: d.Int(idHeartbeat),
	}
}
