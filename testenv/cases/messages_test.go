package cases

import (
	"encoding/binary"
	"strconv"

	"mqbridge/mqcore/message"
)

// Values of the descriptor's Encoding.
const bigEndian, littleEndian = 273, 546

func texts(bodies ...string) (list []*message.Message) {
	for _, body := range bodies {
		list = append(list, message.NewText(body))
	}
	return list
}

func numbers(count int) (list []string) {
	for i := range count {
		list = append(list, strconv.Itoa(i))
	}
	return list
}

func inCodePage(ccsid int32, body string) *message.Message {
	m := message.NewText(body)
	m.CCSID = ccsid
	return m
}

// jms is a message as a JMS client puts it: an RFH2 with its kind and any further folders, then the body.
func jms(encoding int32, kind, body string, folders ...string) *message.Message {
	var order binary.AppendByteOrder = binary.BigEndian
	if encoding == littleEndian {
		order = binary.LittleEndian
	}
	var data []byte
	for _, folder := range append([]string{"<mcd><Msd>" + kind + "</Msd></mcd>"}, folders...) {
		for len(folder)%4 != 0 {
			folder += " "
		}
		data = append(order.AppendUint32(data, uint32(len(folder))), folder...)
	}
	const version, fixedLength, utf8 = 2, 36, 1208
	header := []byte("RFH ")
	for _, field := range []int{version, fixedLength + len(data), int(encoding), utf8} {
		header = order.AppendUint32(header, uint32(field))
	}
	header = order.AppendUint32(order.AppendUint32(append(header, "MQSTR   "...), 0), utf8)
	m := message.New(append(append(header, data...), body...))
	m.Format, m.Encoding, m.CCSID = "MQHRF2", encoding, utf8
	return m
}
