package message

import "encoding/binary"

// An RFH2 is 36 fixed bytes and any number of folders:
//
//	 0 "RFH "    4 version, 2    8 length of the whole header
//	12 Encoding  16 CCSID       20 Format, 8 bytes: these describe what follows
//	28 flags     32 the folders' CCSID
//	36 length of a folder, its text, length of a folder, its text, ...
//
// Its own byte order is the Encoding of whatever precedes it: the descriptor,
// or another RFH2.
const (
	rfh2FixedBytes    = 36
	rfh2Version       = 2
	rfh2ASCII         = "RFH "
	rfh2EBCDIC        = "\xD9\xC6\xC8\x40"
	ccsidEBCDIC       = 37
	ccsidInherit      = -2
	lengthPrefixBytes = 4
)

// Limits on the RFH2 headers of one message, taken together.
const (
	maxRFH2Headers    = 16
	maxRFH2Bytes      = 1 << 20
	maxRFH2Properties = 4096
	maxRFH2Depth      = 32
)

// Payload is the application's part of a body, with the fields that describe it.
type Payload struct {
	Data   []byte
	Format string
	// CCSID names a code page even where the message only inherits one.
	CCSID    int32
	Encoding int32
}

// Payload returns what follows the body's MQDLH, MQXQH and RFH2 headers. Headers
// whose end cannot be found are left in. Data shares the body's memory.
func (m *Message) Payload() Payload {
	m = m.unwrapped()
	payload, err := m.walkRFH2(func(Payload) error { return nil })
	if err != nil {
		return m.wholeBody()
	}
	return payload
}

func (m *Message) wholeBody() Payload {
	return Payload{Data: m.Body, Format: unpadded(m.Format), CCSID: resolveCCSID(m.CCSID, CCSIDUTF8), Encoding: m.Encoding}
}

// resolveCCSID replaces the two CCSIDs that only point at another.
func resolveCCSID(ccsid, preceding int32) int32 {
	switch ccsid {
	case ccsidInherit:
		return preceding
	case CCSIDOfQMgr:
		return CCSIDUTF8
	}
	return ccsid
}

// walkRFH2 calls visit with each header's run of folders, and returns what
// follows the last header.
func (m *Message) walkRFH2(visit func(folders Payload) error) (Payload, error) {
	rest := m.wholeBody()
	if m.isLaterSegment() {
		return rest, nil
	}
	for count := 1; rest.Format == FormatRFH2; count++ {
		if count > maxRFH2Headers {
			return Payload{}, Errorf(ReasonRFHError, "the body has more than %d RFH2 headers; merge them", maxRFH2Headers)
		}
		folders, next, err := cutRFH2(rest)
		if err != nil {
			return Payload{}, err
		}
		if len(m.Body)-len(next.Data) > maxRFH2Bytes {
			return Payload{}, Errorf(ReasonPropertiesTooBig, "the RFH2 headers have more than %d bytes; move data into the body", maxRFH2Bytes)
		}
		if err := visit(folders); err != nil {
			return Payload{}, err
		}
		rest = next
	}
	return rest, nil
}

// cutRFH2 splits p, which starts with an RFH2, into that header's folders and what follows it.
func cutRFH2(p Payload) (folders, rest Payload, err error) {
	data := p.Data
	if len(data) < rfh2FixedBytes || (string(data[:4]) != rfh2ASCII && string(data[:4]) != rfh2EBCDIC) {
		return folders, rest, Errorf(ReasonRFHError, "Format is MQHRF2 but no RFH2 header follows; add one or change Format")
	}
	order := byteOrder(p.Encoding)
	number := func(offset int) int32 { return int32(order.Uint32(data[offset:])) }
	if number(4) != rfh2Version {
		return folders, rest, Errorf(ReasonRFHError,
			"the RFH2's version is not 2 in the byte order of Encoding %d; use 273 for big-endian or 546 for little-endian", p.Encoding)
	}
	length := int(number(8))
	if length < rfh2FixedBytes || length > len(data) {
		return folders, rest, Errorf(ReasonRFHError, "the RFH2's StrucLength is %d; it must be from %d to the %d bytes that are there",
			length, rfh2FixedBytes, len(data))
	}
	format := string(data[20:28])
	if string(data[:4]) == rfh2EBCDIC {
		format, _ = structurePage(p.CCSID).Decode(data[20:28]) // A stray byte only makes it an unknown format.
	}
	folders = Payload{Data: data[rfh2FixedBytes:length], CCSID: resolveCCSID(number(32), p.CCSID), Encoding: p.Encoding}
	rest = Payload{Data: data[length:], Format: unpadded(format), CCSID: resolveCCSID(number(16), p.CCSID), Encoding: number(12)}
	return folders, rest, nil
}

// byteOrder reads the part of an Encoding that describes binary integers.
func byteOrder(encoding int32) binary.ByteOrder {
	const integerMask = 0xF
	if encoding&integerMask == EncodingLittleEndian&integerMask {
		return binary.LittleEndian
	}
	return binary.BigEndian
}

// headerProperties is parseHeaderProperties for readers, who come after Validate.
func (m *Message) headerProperties() []Property {
	properties, _ := m.unwrapped().parseHeaderProperties()
	return properties
}

func (m *Message) parseHeaderProperties() ([]Property, error) {
	if unpadded(m.Format) != FormatRFH2 {
		return nil, nil
	}
	var parser folderParser
	if _, err := m.walkRFH2(parser.parseFolders); err != nil {
		return nil, err
	}
	return parser.properties, nil
}

// parseFolders reads the length-prefixed folders of one header.
func (f *folderParser) parseFolders(folders Payload) error {
	order := byteOrder(folders.Encoding)
	for data := folders.Data; len(data) > 0; {
		if len(data) < lengthPrefixBytes || int64(order.Uint32(data)) > int64(len(data)-lengthPrefixBytes) {
			return Errorf(ReasonRFHError, "an RFH2 folder runs past the end of its header; check NameValueLength and StrucLength")
		}
		end := lengthPrefixBytes + int(order.Uint32(data))
		folder := folders
		folder.Data, data = data[lengthPrefixBytes:end], data[end:]

		text, err := folderText(folder)
		if err != nil {
			return Errorf(ReasonRFHError, "an RFH2 folder cannot be read by its NameValueCCSID, %d; write it in 1208 or 1200", folder.CCSID)
		}
		if err := f.parseFolder(text); err != nil {
			return err
		}
	}
	return nil
}

// folderText leaves UTF-8 unchecked: a stray byte in one value, or in the
// padding, is no reason to refuse a message.
func folderText(folder Payload) (string, error) {
	if folder.CCSID == CCSIDUTF8 {
		return string(folder.Data), nil
	}
	return folder.Text()
}
