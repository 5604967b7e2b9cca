package message

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"
)

// wrap puts an RFH2 in front of m's body, in the byte order of encoding.
func wrap(m *Message, encoding, folderCCSID int32, folders ...string) *Message {
	order := byteOrder(encoding).(binary.AppendByteOrder)
	numbers := func(dst []byte, values ...int32) []byte {
		for _, v := range values {
			dst = order.AppendUint32(dst, uint32(v))
		}
		return dst
	}
	var tail []byte
	for _, folder := range folders {
		text := []byte(folder + strings.Repeat(" ", -len(folder)&3))
		if folderCCSID != CCSIDUTF8 {
			text = nil
			for _, unit := range utf16.Encode([]rune(folder)) {
				text = order.AppendUint16(text, unit)
			}
		}
		tail = append(numbers(tail, int32(len(text))), text...)
	}
	header := numbers([]byte("RFH "), 2, int32(36+len(tail)), m.Encoding, m.CCSID)
	header = numbers(fmt.Appendf(header, "%-8s", m.Format), 0, folderCCSID)

	wrapped := New(append(append(header, tail...), m.Body...))
	wrapped.Format, wrapped.Encoding = FormatRFH2, encoding
	return wrapped
}

func withFolders(folders ...string) *Message {
	return wrap(NewText("hello"), EncodingLittleEndian, CCSIDUTF8, folders...)
}

func assertEqual(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func TestRFH2IsReadInEachByteOrderAndFolderCCSID(t *testing.T) {
	for _, encoding := range []int32{EncodingBigEndian, EncodingLittleEndian} {
		for _, ccsid := range []int32{1208, 1200, 13488, 17584} {
			m := wrap(NewText(`{"a":1}`), encoding, ccsid, "<jms><Dst>queue:///Q</Dst></jms>", "<usr><région>€😀</région></usr>")
			assertEqual(t, m.Validate(), nil)
			assertEqual(t, m.AllProperties(), []Property{{"jms.Dst", "queue:///Q"}, {"région", "€😀"}})
			assertEqual(t, m.Payload(), Payload{[]byte(`{"a":1}`), FormatString, CCSIDUTF8, EncodingLittleEndian})
		}
	}
}

func TestFoldersMayBePaddedWithByteOrderMarks(t *testing.T) {
	m := wrap(NewText(""), EncodingBigEndian, 1200, "\uFEFF<mcd><Msd>jms_text</Msd></mcd>\uFEFF")
	assertEqual(t, m.AllProperties(), []Property{{"mcd.Msd", "jms_text"}})
}

func TestChainedHeadersMayDifferInByteOrderAndPassOnTheirCCSID(t *testing.T) {
	inner := NewText("\xC1")
	inner.CCSID = ccsidInherit
	inner = wrap(inner, EncodingBigEndian, CCSIDUTF8, "<usr><a>inner</a><b>2</b></usr>")
	inner.CCSID = 500
	copy(inner.Body, rfh2EBCDIC)
	copy(inner.Body[20:], "\xD4\xD8\xE2\xE3\xD9\x40\x40\x40")
	m := wrap(inner, EncodingLittleEndian, CCSIDUTF8, "<usr><a>outer</a></usr>")

	assertEqual(t, m.AllProperties(), []Property{{"a", "outer"}, {"b", "2"}})
	assertEqual(t, m.Payload(), Payload{[]byte{0xC1}, FormatString, 500, EncodingLittleEndian})
}

func TestFoldersYieldTypedProperties(t *testing.T) {
	for folder, want := range map[string][]Property{
		`<usr><a dt='i1'>-8</a><b dt="i2"> 16 </b><c dt = 'i4'>+32</c><d dt='i8'>64</d><e dt='int'>1</e></usr>`: {
			{"a", int8(-8)}, {"b", int16(16)}, {"c", int32(32)}, {"d", int64(64)}, {"e", int64(1)}},
		`<usr><a dt='r4'>1.5</a><b dt='r8'>1.0E10</b><c dt='r8'>-INF</c><d dt='boolean'>1</d><e dt='bin.hex'>0aFF</e></usr>`: {
			{"a", float32(1.5)}, {"b", 1e10}, {"c", math.Inf(-1)}, {"d", true}, {"e", []byte{10, 255}}},
		`<usr><a xsi:nil='true'></a><b dt='i4' xsi:nil="true"/><c/><d dt='dateTime'>x</d></usr>`: {
			{"a", nil}, {"b", nil}, {"c", ""}, {"d", "x"}},
		"<usr><a>&lt;&gt;&amp;amp;&quot;&apos;&#65;&#x1F600; R&D</a><b><![CDATA[<x>]]></b><c> \x01\r\n\xff </c></usr>": {
			{"a", `<>&amp;"'A😀 R&D`}, {"b", "<x>"}, {"c", " \x01\r\n\xff "}},
		"<?xml version='1.0'?><app content='properties'>\n <!-- c --><g><x>1</x></g>\n</app >\x00junk": {{"app.g.x", "1"}},
		"<psc><Topic>first</Topic><Topic>second</Topic></psc>":                                         {{"psc.Topic", "first"}},
		"<usr></usr>": nil,
		"":            nil,
	} {
		m := withFolders(folder)
		assertEqual(t, m.Validate(), nil)
		assertEqual(t, m.AllProperties(), want)
	}
}

func TestPropertiesBesideTheBodyWinOverTheRFH2s(t *testing.T) {
	m := withFolders("<usr><a>1</a><b>2</b></usr>")
	m.Properties = []Property{{"a", int32(9)}}
	assertEqual(t, m.AllProperties(), []Property{{"b", "2"}, {"a", int32(9)}})
	for name, want := range map[string]any{"a": int32(9), "b": "2", "B": nil} {
		got, ok := m.Property(name)
		assertEqual(t, []any{got, ok}, []any{want, want != nil})
	}
}

func TestBrokenHeadersAreRefusedAndLeaveThePayloadWhole(t *testing.T) {
	for name, damage := range map[string]func(*Message){
		"cut short":        func(m *Message) { m.Body = m.Body[:35] },
		"no eye-catcher":   func(m *Message) { m.Body[0] = 'X' },
		"wrong byte order": func(m *Message) { m.Encoding = EncodingBigEndian },
		"length too small": func(m *Message) { m.Body[8] = 35 },
		"length too great": func(m *Message) { m.Body[9] = 1 },
		"length negative":  func(m *Message) { m.Body[11] = 0xFF },
		"chain ends early": func(m *Message) { copy(m.Body[20:], "MQHRF2  ") },
	} {
		t.Run(name, func(t *testing.T) {
			m := withFolders("<usr><a>1</a></usr>")
			damage(m)
			assertEqual(t, ReasonOf(m.Validate()), ReasonRFHError)
			assertEqual(t, m.Payload(), Payload{m.Body, FormatRFH2, CCSIDUTF8, m.Encoding})
			assertEqual(t, len(m.AllProperties()), 0)
		})
	}
}

func TestFoldersWithABadLengthOrCCSIDAreRefused(t *testing.T) {
	for _, offset := range []int{33, 36, 39} {
		m := withFolders("<usr><a>1</a></usr>")
		m.Body[offset] = 0xFF
		assertEqual(t, ReasonOf(m.Validate()), ReasonRFHError)
	}
}

func TestMalformedFoldersAreRefusedWithoutQuotingValues(t *testing.T) {
	for _, folder := range []string{
		"secret", "<usr><a>secret</b></usr>", "<usr><a>secret", "<usr><a>1 < secret</a></usr>", "<usr><a>1 <secret</a></usr>",
		"<usr><a dt=i4>1</a></usr>", "<usr><a dt='i4'>secret</a></usr>", "<usr><a dt='i1'>128</a></usr>",
		"<usr><a dt='bin.hex'>abc</a></usr>", "<usr><\xff>1</\xff></usr>", "<usr><a><![CDATA[secret</a></usr>",
	} {
		err := withFolders(folder).Validate()
		if ReasonOf(err) != ReasonRFHFormatError || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", folder, err)
		}
	}
}

func TestRFH2LimitsAreExact(t *testing.T) {
	for name, c := range map[string]struct {
		limit  int
		reason Reason
		build  func(n int) *Message
	}{
		"depth": {maxRFH2Depth, ReasonRFHFormatError, func(n int) *Message {
			return withFolders(strings.Repeat("<a>", n) + strings.Repeat("</a>", n))
		}},
		"name": {MaxPropertyNameBytes, ReasonPropertyNameLengthErr, func(n int) *Message {
			return withFolders("<usr><" + strings.Repeat("a", n) + "/></usr>")
		}},
		"bytes": {maxRFH2Bytes, ReasonPropertiesTooBig, func(n int) *Message { return withFolders(strings.Repeat(" ", n-40)) }},
		"properties": {maxRFH2Properties, ReasonPropertiesTooBig, func(n int) *Message {
			folder := []byte("<usr>")
			for i := range n {
				folder = fmt.Appendf(folder, "<p%d/>", i)
			}
			return withFolders(string(folder) + "</usr>")
		}},
		"headers": {maxRFH2Headers, ReasonRFHError, func(n int) *Message {
			m := NewText("")
			for range n {
				m = wrap(m, EncodingBigEndian, CCSIDUTF8)
			}
			return m
		}},
	} {
		t.Run(name, func(t *testing.T) {
			assertEqual(t, c.build(c.limit).Validate(), nil)
			assertEqual(t, ReasonOf(c.build(c.limit+1).Validate()), c.reason)
		})
	}
}

func TestNestingCannotMultiplyNamesWithoutBound(t *testing.T) {
	group := strings.Repeat("g", 4000)
	m := withFolders("<" + group + ">" + strings.Repeat("<a/>", 1000) + "</" + group + ">")
	assertEqual(t, ReasonOf(m.Validate()), ReasonPropertyNameLengthErr)
}

func TestLaterSegmentsHaveNoHeader(t *testing.T) {
	m := New([]byte("the middle"))
	m.Format, m.MsgFlags, m.Offset = FormatRFH2, FlagSegment, 4096
	assertEqual(t, m.Validate(), nil)
	assertEqual(t, m.Payload().Data, m.Body)
}

// assertReadable checks what must hold of any body, however damaged.
func assertReadable(t *testing.T, m *Message) {
	t.Helper()
	if err := m.Validate(); ReasonOf(err) == ReasonUnexpectedError {
		t.Fatalf("no reason in %v", err)
	}
	if !bytes.HasSuffix(m.Body, m.Payload().Data) {
		t.Fatal("the payload is not the end of the body")
	}
	// The round trip costs far more than the parsers, and shows nothing unless they found something.
	if len(m.AllProperties()) > 0 || len(m.ApplicationData().Data) < len(m.Body) {
		assertRoundTrip(t, &Record{Message: *m})
	}
}

func FuzzRFH2(f *testing.F) {
	f.Add(withFolders("<mcd><Msd>jms_text</Msd></mcd>", "<usr><a dt='r8'>NaN</a><b xsi:nil='true'/></usr>").Body)
	f.Add(wrap(withFolders("<a><b>&#x41;</b></a>"), EncodingLittleEndian, 1200, "<usr><c>1</c></usr>").Body)
	f.Fuzz(func(t *testing.T, body []byte) {
		m := New(body)
		m.Format = FormatRFH2
		assertReadable(t, m)
	})
}

// FuzzRFH2Folder keeps the header's lengths right, so that every input reaches the folder's parser.
func FuzzRFH2Folder(f *testing.F) {
	f.Add("<?x?><usr><!-- --><a dt='bin.hex'>00</a><g><b>&lt;&#x41;<![CDATA[x]]></b></g></usr>")
	f.Add(`<usr><a dt='r8'>NaN</a><b xsi:nil="true"/><c dt='i4'> 1</c></usr>`)
	f.Fuzz(func(t *testing.T, folder string) { assertReadable(t, withFolders(folder)) })
}
