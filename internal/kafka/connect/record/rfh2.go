package record

import (
	"encoding/binary"
	"slices"
	"strings"

	"mqbridge/mqcore/message"
)

// Offsets in an RFH2.
const (
	rfh2LengthAt       = 8
	rfh2FormatAt       = 20
	rfh2FoldersCCSIDAt = 32
	rfh2FoldersAt      = 36
)

// firstRFH2 returns the RFH2 that starts the body, which is the only one whose
// properties a JMS client reads. It is nil if there is no sound one.
func firstRFH2(m *message.Message) (header []byte, order binary.ByteOrder) {
	if order = binary.BigEndian; isLittleEndian(m.Encoding) {
		order = binary.LittleEndian
	}
	if len(m.Body) < rfh2FoldersAt {
		return nil, order
	}
	length := int64(order.Uint32(m.Body[rfh2LengthAt:]))
	if length < rfh2FoldersAt || length > int64(len(m.Body)) {
		return nil, order
	}
	return m.Body[:length], order
}

// rfh2Fields returns what the first RFH2 holds, named as by Message.AllProperties.
func rfh2Fields(m *message.Message) []message.Property {
	header, _ := firstRFH2(m)
	if header == nil {
		return nil
	}
	alone := message.Message{Descriptor: m.Descriptor, Body: slices.Clone(header)}
	copy(alone.Body[rfh2FormatAt:], padded(message.FormatNone, 8))
	return alone.AllProperties()
}

// otherFolders names the first RFH2's folders but usr. They tell a folder's
// field, such as jms.Dst, from a user's property with a dot in its name.
func otherFolders(m *message.Message) (names []string) {
	header, order := firstRFH2(m)
	if header == nil {
		return nil
	}
	const lengthBytes = 4
	folder := message.Payload{CCSID: int32(order.Uint32(header[rfh2FoldersCCSIDAt:])), Encoding: m.Encoding}
	for rest := header[rfh2FoldersAt:]; len(rest) >= lengthBytes; {
		end := lengthBytes + min(int64(order.Uint32(rest)), int64(len(rest)-lengthBytes))
		folder.Data, rest = rest[lengthBytes:end], rest[end:]
		text, err := folder.Text()
		if err != nil {
			text = string(folder.Data) // A stray byte in a value leaves the name legible.
		}
		_, text, _ = strings.Cut(text, "<")
		if end := strings.IndexAny(text, " \t\r\n/>"); end >= 0 && text[:end] != "usr" {
			names = append(names, text[:end])
		}
	}
	return names
}
