package mqclient

import (
	"slices"

	"mqbridge/internal/mq/mqwire"
)

// manner is one way in which a queue manager may behave.
type manner struct {
	name string
	// attributes are the channel's.
	attributes string
	tls        bool
	rewrite    rewrite
	// dissected marks one manner of each framing for tshark, which is slow to start.
	dissected bool

	// What the client must then use, from its second offer on.
	order       mqwire.Order
	level       int
	segmentSize int
}

const usualSegmentSize = 32748

var manners = []manner{
	{name: "plain", dissected: true, order: mqwire.BigEndian, level: 12, segmentSize: usualSegmentSize},
	{name: "TLS", tls: true, order: mqwire.BigEndian, level: 17, segmentSize: usualSegmentSize},
	{name: "little-endian", dissected: true, tls: true, rewrite: littleEndian, order: mqwire.LittleEndian, level: 17, segmentSize: usualSegmentSize},
	{name: "level 10", rewrite: atLevel(10), order: mqwire.BigEndian, level: 10, segmentSize: usualSegmentSize},
	{name: "level 11", tls: true, rewrite: atLevel(11), order: mqwire.BigEndian, level: 11, segmentSize: usualSegmentSize},
	{name: "level 13", tls: true, rewrite: atLevel(13), order: mqwire.BigEndian, level: 13, segmentSize: usualSegmentSize},
	{name: "level 14", tls: true, rewrite: atLevel(14), order: mqwire.BigEndian, level: 14, segmentSize: usualSegmentSize},
	{name: "level 15", tls: true, rewrite: atLevel(15), order: mqwire.BigEndian, level: 15, segmentSize: usualSegmentSize},
	{name: "short segments", rewrite: inSegmentsOf(4096), order: mqwire.BigEndian, level: 12, segmentSize: 4096},
	{name: "one conversation", attributes: "SHARECNV(1)", order: mqwire.BigEndian, level: 12, segmentSize: usualSegmentSize},
	{name: "no sharing", dissected: true, attributes: "SHARECNV(0)", order: mqwire.BigEndian, level: 12, segmentSize: usualSegmentSize},
}

// Places in the initial data.
const (
	idLevel       = 4
	idErrors      = 7
	idSegmentSize = 12
	idCCSID       = 46
)

// littleEndian answers as IBM MQ does on x86: little-endian from the first reply,
// whatever the client's order, in CCSID 819, and with an encoding field that says
// big-endian. The bridge answers in the client's order, so once the client has
// followed the first reply, the rest need no turning.
func littleEndian(s segment) {
	if s.fromClient {
		return
	}
	if id := s.body(); s.kind() == mqwire.TypeInitialData {
		id.SetShort(idCCSID, 819)
		if s.order() == mqwire.BigEndian {
			for _, at := range []int{idSegmentSize, 16, 20, 96, 124, 128, 136, 140, 144} {
				slices.Reverse(id.Bytes(at, 4))
			}
			for _, at := range []int{10, idCCSID, 100, 208, 210} {
				slices.Reverse(id.Bytes(at, 2))
			}
			s.common()[0] = byte(mqwire.LittleEndian)
		}
	}
	header := mqwire.Fields{Data: s.common(), Order: s.order()}
	header.SetInt(12, 0x111)
	header.SetShort(16, 819)
}

// atLevel answers as an older queue manager does.
func atLevel(level byte) rewrite {
	return disputing(0x08, func(offer mqwire.Fields) { offer.SetBytes(idLevel, level) })
}

// inSegmentsOf answers as a queue manager with a small buffer does.
func inSegmentsOf(size int32) rewrite {
	return disputing(0x04, func(offer mqwire.Fields) { offer.SetInt(idSegmentSize, size) })
}

// disputing lowers a term of the first offer, so that the bridge answers with it,
// and marks the term in that answer as one that the server has changed.
func disputing(errorFlag byte, lower func(offer mqwire.Fields)) rewrite {
	return func(s segment) {
		if s.kind() != mqwire.TypeInitialData || mqwire.Form(s.raw[3]) != mqwire.Plain {
			return
		}
		if s.fromClient {
			lower(s.body())
		} else {
			s.body().Data[idErrors] |= errorFlag
		}
	}
}
