package message

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"
	"testing"
)

// testenv/ibmheaders compares whole chains with what IBM's classes write.

// withHeader returns HELLO in CCSID 37, behind a header that is blank but for its start and its last bytes.
func withHeader(format string, version int32, last, dataFormat string) *Message {
	kind := headerKinds[format]
	length := int32(kind.lengths[version] + len(last))
	var zero int32
	encoding, ccsid := int32(EncodingBigEndian), int32(ccsidInherit)
	if kind.sharesCodePage {
		encoding, ccsid = 0, 0
	}
	w := newStructureWriter(37, EncodingBigEndian)
	w.start(kind.strucID, version)
	w.number(&length)
	layFormat(&w, &encoding, &ccsid, &dataFormat)
	w.number(&zero)
	w.text(&last, int(length)-len(w.data))
	m := New(append(w.data, "\xC8\xC5\xD3\xD3\xD6"...))
	m.Format, m.CCSID, m.Encoding = format, 37, EncodingBigEndian
	return m
}

func TestBridgeHeadersAndTheFirstRFHAreConvertedWithTheirText(t *testing.T) {
	for _, m := range []*Message{
		withHeader(FormatIMS, 1, "", FormatString), withHeader(FormatCICS, 1, "", FormatString),
		withHeader(FormatCICS, 2, "", FormatString), withHeader(FormatRFH1, 1, "", FormatString),
	} {
		converted, err := m.Converted(CCSIDUTF8, EncodingLittleEndian)
		assertEqual(t, err, nil)
		assertEqual(t, string(converted.Body[:3]), headerKinds[m.Format].strucID)
		assertEqual(t, string(converted.Body[20:28]), "MQSTR   ")
		assertEqual(t, string(converted.Body[binary.LittleEndian.Uint32(converted.Body[8:]):]), "HELLO")
	}
}

func TestAnRFHGrowsWithItsString(t *testing.T) {
	m := withHeader(FormatRFH1, 1, "a bc", FormatString)
	m.Body[35] = 0x51 // é
	converted, err := m.Converted(CCSIDUTF8, EncodingBigEndian)
	assertEqual(t, err, nil)
	assertEqual(t, binary.BigEndian.Uint32(converted.Body[8:]), uint32(40))
	assertEqual(t, string(converted.Body[32:]), "a bé   HELLO")
}

func TestABridgeHeaderStaysInTheCodePageOfItsData(t *testing.T) {
	for _, c := range []struct {
		dataFormat string
		ccsid      int32
		want       Reason
	}{{FormatNone, 819, ReasonFormatError}, {FormatString, 1200, ReasonTargetCCSIDError}, {FormatString, 9999, ReasonTargetCCSIDError}} {
		m := withHeader(FormatCICS, 2, "", c.dataFormat)
		converted, err := m.Converted(c.ccsid, EncodingLittleEndian)
		assertEqual(t, ReasonOf(err), c.want)
		assertEqual(t, converted, m)
	}
}

func FuzzConvertingHeaders(f *testing.F) {
	formats := append(slices.Sorted(maps.Keys(headerKinds)), FormatRFH2, FormatIMSStrings, FormatString)
	for i, format := range formats {
		for version := range int32(3) {
			if kind := headerKinds[format]; kind != nil && kind.lengths[version] > 0 {
				f.Add(uint8(i), withHeader(format, version, "", FormatIMSStrings).Body)
				f.Add(uint8(i), withHeader(format, version, "a b ", FormatString).Body)
			}
		}
	}
	f.Fuzz(func(t *testing.T, format uint8, body []byte) {
		for _, from := range []int32{37, 930, 943, CCSIDUTF8} {
			m := New(bytes.Clone(body))
			m.Format, m.CCSID, m.Encoding = formats[int(format)%len(formats)], from, EncodingBigEndian
			assertRoundTrip(t, &Record{Message: *m})
			for _, to := range []int32{290, 939, 1200, 5488, CCSIDUTF8} {
				converted, err := m.Converted(to, EncodingLittleEndian)
				if !bytes.Equal(m.Body, body) {
					t.Fatal("the stored message was changed")
				}
				if _, again := converted.Converted(to, EncodingLittleEndian); err == nil && again != nil {
					t.Fatalf("%x was converted from %d to %d as %x, which cannot be read: %v", body, from, to, converted.Body, again)
				}
			}
		}
	})
}
