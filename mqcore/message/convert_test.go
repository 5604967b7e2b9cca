package message

import (
	"bytes"
	"math"
	"testing"

	"mqbridge/mqcore/message/codepage"
)

var everyType = []Property{
	{"text", " a <b> & \x00 é\r\n"}, {"empty", ""}, {"yes", true}, {"no", false}, {"i1", int8(-1)}, {"i2", int16(2)}, {"i4", int32(4)},
	{"i8", int64(math.MinInt64)}, {"r4", float32(1.1)}, {"r8", 1e21}, {"raw", []byte{0xAB}}, {"null", nil}, {"order.id", "7"}, {"mqps.Top", "a/b"},
}

func TestPropertiesSurviveTheMoveIntoAnRFH2(t *testing.T) {
	for _, encoding := range []int32{EncodingBigEndian, EncodingLittleEndian} {
		m := NewText("hello")
		m.Properties, m.Encoding, m.CCSID = everyType, encoding, 819
		moved := m.WithPropertiesInRFH2()
		assertEqual(t, moved.Validate(), nil)
		assertEqual(t, moved.Properties, []Property(nil))
		assertEqual(t, moved.AllProperties(), append([]Property{{"mcd.Msd", "jms_text"}}, everyType...))
		assertEqual(t, moved.Payload(), m.Payload())
		assertEqual(t, moved.WithoutProperties(), m.WithoutProperties())
		assertEqual(t, string(m.Body), "hello")
	}
}

func TestPropertiesJoinTheFoldersThatAreThere(t *testing.T) {
	const when = "<when dt='dateTime'>now</when>"
	m := withFolders("<mcd><Msd>jms_map</Msd></mcd>", "<usr>"+when+"</usr>", "<own><a>1</a><b>2</b></own>", "<jms/>")
	m.Properties = []Property{{"region", "EU"}, {"own.a", int32(3)}, {"jms.Dst", "queue:///Q"}}
	moved := m.WithPropertiesInRFH2()
	assertEqual(t, moved.AllProperties(), []Property{
		{"mcd.Msd", "jms_map"}, {"jms.Dst", "queue:///Q"}, {"when", "now"}, {"region", "EU"}, {"own.b", "2"}, {"own.a", int32(3)},
	})
	assertEqual(t, bytes.Count(moved.Body, []byte(rfh2ASCII)), 1)
	assertEqual(t, bytes.Contains(moved.Body, []byte(when)), true)
}

func TestTheRFH2GoesBehindEnvelopes(t *testing.T) {
	m := New([]byte{1, 2})
	m.CCSID, m.Properties = CCSIDUTF8, []Property{{"region", "EU"}}
	m.AddTransmissionHeader(TransmissionHeader{"Q", "QM2"}, ID{1}, "QM1")
	m.AddDeadLetterHeader(DeadLetterHeader{Reason: ReasonQFull})
	moved := m.WithPropertiesInRFH2()
	assertEqual(t, moved.Descriptor, m.Descriptor)
	assertEqual(t, moved.AllProperties(), []Property{{"mcd.Msd", "jms_bytes"}, {"region", "EU"}})
	assertEqual(t, moved.WithoutProperties().Body, m.Body)
}

func TestTextIsConvertedToEveryCodePageAndBack(t *testing.T) {
	for _, ccsid := range codepage.CCSIDs() {
		for b := range 256 {
			text, err := DecodeText([]byte{byte(b)}, ccsid, EncodingBigEndian)
			if err != nil {
				continue
			}
			converted, err := NewText(text).Converted(ccsid, EncodingBigEndian)
			if back, _ := converted.Payload().Text(); err != nil || back != text || converted.CCSID != ccsid {
				t.Fatalf("%q in CCSID %d is %x, which is %q: %v", text, ccsid, converted.Body, back, err)
			}
		}
	}
	wide, err := NewText("é😀").Converted(1200, EncodingBigEndian)
	assertEqual(t, err, nil)
	assertEqual(t, wide.Body, []byte{0, 0xE9, 0xD8, 0x3D, 0xDE, 0})
	wide, _ = wide.Converted(1200, EncodingLittleEndian)
	assertEqual(t, wide.Body, []byte{0xE9, 0, 0x3D, 0xD8, 0, 0xDE})
}

func TestAConvertingGetSubstitutesAndKeepsEBCDICLineEnds(t *testing.T) {
	for _, c := range []struct {
		from, to   int32
		body, want string
	}{
		{1208, 819, "1€", "1\x1A"},
		{1208, 367, "é😀", "\x1A\x1A"},
		{943, 37, "A\x92\x8D", "\xC1\x3F"},
		{943, 930, "\x92\x8D\x95\xB6", "\x0E\x49\x44\x45\xCA\x0F"},
		{1208, 930, "注😀文", "\x0E\x49\x44\x0F\x3F\x0E\x45\xCA\x0F"},
		{943, 930, "\x81\x60", "\x0E\x43\xA1\x0F"}, // The wave dash, which the two map to different code points.
		{930, 943, "\x0E\x43\xA1\x0F", "\x81\x60"},
		{1047, 819, "\xC1\x15\x25", "A\n\n"},
		{37, 500, "\xBA\x15\x25\x15", "\x4A\x15\x25\x15"},
	} {
		m := NewText(c.body)
		m.CCSID = c.from
		converted, err := m.Converted(c.to, EncodingBigEndian)
		if err != nil || string(converted.Body) != c.want || converted.CCSID != c.to {
			t.Errorf("%x from CCSID %d to %d is %x, want %x: %v", c.body, c.from, c.to, converted.Body, c.want, err)
		}
	}
}

func TestHeadersAreConvertedWithTheirText(t *testing.T) {
	header := DeadLetterHeader{Reason: ReasonQFull, DestQ: "ORDERS"}
	m := NewText("café")
	m.Properties = everyType
	m = m.WithPropertiesInRFH2()
	m.AddDeadLetterHeader(header)
	for _, ccsid := range []int32{500, 819, 1200, CCSIDUTF8} {
		converted, err := m.Converted(ccsid, EncodingBigEndian)
		assertEqual(t, err, nil)
		assertEqual(t, converted.AllProperties(), m.AllProperties())
		text, _ := converted.Payload().Text()
		assertEqual(t, []any{text, converted.Payload().CCSID, converted.Encoding}, []any{"café", ccsid, int32(EncodingBigEndian)})
		found, _ := converted.RemoveDeadLetterHeader()
		assertEqual(t, found, header)
	}
}

func TestWhatCannotBeConvertedComesAsItWasWithAWarning(t *testing.T) {
	for _, c := range []struct {
		format, body string
		from, to     int32
		want         Reason
	}{
		{FormatNone, "a", 1208, 819, ReasonFormatError},
		{FormatString, "a", 9999, 1208, ReasonSourceCCSIDError},
		{FormatString, "a", 1208, 9999, ReasonTargetCCSIDError},
		{FormatString, "\x92", 943, 1208, ReasonNotConverted},
		{FormatIMSStrings, "\xFF\xFF\x00\x00a", 1208, 37, ReasonFormatError},
		{FormatIMS, "IIH ", 1208, 37, ReasonFormatError},
		{FormatString, "\xFF", 1208, 819, ReasonNotConverted},
	} {
		m := New([]byte(c.body))
		m.Format, m.CCSID = c.format, c.from
		converted, err := m.Converted(c.to, EncodingBigEndian)
		assertEqual(t, ReasonOf(err), c.want)
		assertEqual(t, converted, m)
		_, err = m.Converted(c.from, m.Encoding)
		assertEqual(t, err, nil)
	}
}

func FuzzRewritingHeaders(f *testing.F) {
	f.Add("<usr><a dt='i4'>1</a></usr>", "a", "x")
	f.Add("<jms><Dst>q</Dst></jms>\x00junk", "jms.Cid", "<&")
	f.Add("<usr><a>1</a></usr><own><b>2</b></own>", "own.b", "")
	f.Add("<usr><a>1</a></usr><!-- </usr>", "b", "x")
	f.Fuzz(func(t *testing.T, folder, name, value string) {
		m := withFolders(folder)
		if m.Properties = []Property{{name, value}}; m.Validate() != nil {
			return
		}
		moved, _ := m.WithPropertiesInRFH2().Converted(500, EncodingBigEndian)
		for _, p := range m.AllProperties() {
			if !repeats(moved.AllProperties(), p) {
				t.Fatalf("%q was lost from %q", p.Name, moved.Body)
			}
		}
	})
}
