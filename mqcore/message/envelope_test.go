package message

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
	"time"
)

var (
	deadLetter = DeadLetterHeader{
		Reason: ReasonQFull, DestQ: "ORDERS", DestQMgr: "QM2", PutApplType: ApplTypeQMgr, PutApplName: "QM1",
		PutTime: time.Date(2026, 12, 25, 9, 30, 1, 12e7, time.UTC),
	}
	transmission = TransmissionHeader{RemoteQ: "ORDERS", RemoteQMgr: "QM2"}
)

// assortedMessages are valid, and have each thing that a header must preserve.
func assortedMessages() map[string]*Message {
	change := func(m *Message, edit func(*Message)) *Message { edit(m); return m }
	return map[string]*Message{
		"empty":         New(nil),
		"every field":   &fixtureRecords()[0].Message,
		"RFH2":          wrap(NewText("hello"), EncodingBigEndian, 1200, "<usr><a>1</a></usr>"),
		"inheriting":    change(NewText("x"), func(m *Message) { m.CCSID = ccsidInherit }),
		"its own MQMDE": change(NewText("x"), func(m *Message) { m.Format = formatExtension }),
		"dead":          change(withFolders("<usr><a>1</a></usr>"), func(m *Message) { m.AddDeadLetterHeader(deadLetter) }),
		"in transit":    change(NewText("x"), func(m *Message) { m.AddTransmissionHeader(transmission, ID{1}, "QM0") }),
		"later segment": change(New([]byte("middle")), func(m *Message) { m.Format, m.MsgFlags, m.Offset = FormatRFH2, FlagSegment, 9 }),
	}
}

func TestHeadersAreSeenThroughAndRemovedExactly(t *testing.T) {
	for name, original := range assortedMessages() {
		t.Run(name, func(t *testing.T) {
			m := *original
			m.AddDeadLetterHeader(deadLetter)
			assertEqual(t, len(m.Body), len(original.Body)+DeadLetterHeaderLength)
			assertWraps(t, &m, original)
			dead, err := m.RemoveDeadLetterHeader()
			assertEqual(t, []any{dead, err, &m}, []any{deadLetter, nil, assortedMessages()[name]})

			m.AddTransmissionHeader(transmission, ID{9}, "QM1")
			assertEqual(t, len(m.Body), len(original.Body)+TransmissionHeaderLength(&original.Descriptor))
			assertWraps(t, &m, original)
			sent, err := m.RemoveTransmissionHeader()
			assertEqual(t, []any{sent, err, &m}, []any{transmission, nil, assortedMessages()[name]})
		})
	}
}

func assertWraps(t *testing.T, m, original *Message) {
	t.Helper()
	assertEqual(t, m.Validate(), nil)
	assertEqual(t, m.Payload(), original.Payload())
	assertEqual(t, m.AllProperties(), original.AllProperties())
	assertRoundTrip(t, &Record{Message: *m})
}

func TestTheOuterDescriptorIsAPlainMessageFromTheQueueManager(t *testing.T) {
	m := &fixtureRecords()[0].Message
	m.Report |= ReportCODWithData | ReportExpiration | ReportPassMsgID
	want := m.Descriptor
	want.Report, want.MsgID, want.CorrelID, want.BackoutCount = ReportExpiration|ReportPassMsgID, ID{9}, m.MsgID, 0
	want.Format, want.Encoding, want.PutApplType, want.ApplOriginData = "MQXMIT", 546, 7, ""
	want.PutApplName = "A.VERY.LONG.QUEUE.MANAGER.NA"
	want.GroupID, want.MsgSeqNumber, want.Offset, want.MsgFlags, want.OriginalLength = ID{}, 1, 0, 0, -1
	m.AddTransmissionHeader(transmission, ID{9}, "A.VERY.LONG.QUEUE.MANAGER.NAME")
	assertEqual(t, m.Descriptor, want)

	m.Expiry = 7
	_, err := m.RemoveTransmissionHeader()
	assertEqual(t, []any{err, m.Expiry}, []any{nil, int32(7)})
}

func TestAMalformedMessageCanBeDeadLettered(t *testing.T) {
	m := withFolders("<usr>")
	m.AddDeadLetterHeader(deadLetter)
	assertEqual(t, m.Validate(), nil)
}

func TestDamagedHeadersAreRefusedAndChangeNothing(t *testing.T) {
	for name, c := range map[string]struct {
		damage func(*Message)
		reason Reason
	}{
		"MQDLH cut short":  {func(m *Message) { m.AddDeadLetterHeader(deadLetter); m.Body = m.Body[:171] }, ReasonDLHError},
		"MQDLH missing":    {func(m *Message) { m.Format = FormatDeadLetter }, ReasonDLHError},
		"wrong byte order": {func(m *Message) { m.Encoding = EncodingBigEndian }, ReasonXQHError},
		"MQXQH cut short":  {func(m *Message) { m.Body = m.Body[:427] }, ReasonXQHError},
		"MQMD version 2":   {func(m *Message) { m.Body[108] = 2 }, ReasonXQHError},
		"MQMDE cut short":  {func(m *Message) { m.Body = m.Body[:499] }, ReasonMDEError},
		"MQMDE too long":   {func(m *Message) { m.Body[436]++ }, ReasonMDEError},
	} {
		t.Run(name, func(t *testing.T) {
			m := &fixtureRecords()[0].Message
			m.AddTransmissionHeader(transmission, ID{9}, "QM1")
			c.damage(m)
			before := *m
			assertEqual(t, []Reason{ReasonOf(m.Validate()), ReasonOf(m.removeEnvelope())}, []Reason{c.reason, c.reason})
			assertEqual(t, *m, before)
			assertEqual(t, m.Payload().Data, m.Body)
		})
	}
}

func TestOnlySoManyHeadersAreLookedBehind(t *testing.T) {
	m := NewText("x")
	for range maxEnvelopes {
		m.AddDeadLetterHeader(deadLetter)
	}
	assertEqual(t, m.Payload().Data, []byte("x"))
	m.AddDeadLetterHeader(deadLetter)
	assertEqual(t, []any{m.Validate(), m.Payload().Data}, []any{nil, m.Body})
}

func TestMQMDIsWrittenInEachVersionAndByteOrder(t *testing.T) {
	d := fixtureRecords()[0].Descriptor
	for encoding, order := range map[int32]binary.ByteOrder{EncodingBigEndian: binary.BigEndian, EncodingLittleEndian: binary.LittleEndian} {
		for version, length := range map[int32]int{1: MQMDLength1, 2: MQMDLength2} {
			data := d.AppendMQMD(nil, version, encoding)
			assertEqual(t, []any{len(data), order.Uint32(data[16:]), string(data[304:324])}, []any{length, uint32(600), "2026122509300010EU  "})
			want := d
			if version == 1 {
				want.clearGrouping()
			}
			got, gotVersion, err := ParseMQMD(data, encoding, CCSIDUTF8)
			assertEqual(t, []any{got, gotVersion, err}, []any{want, version, nil})
			_, _, err = ParseMQMD(data[:length-1], encoding, CCSIDUTF8)
			assertEqual(t, ReasonOf(err), ReasonMDError)
		}
	}
}

func FuzzEnvelopes(f *testing.F) {
	for _, m := range assortedMessages() {
		dead := *m
		dead.AddDeadLetterHeader(deadLetter)
		f.Add(dead.Body, true)
		m.AddTransmissionHeader(transmission, ID{9}, "QM1")
		f.Add(m.Body, false)
	}
	f.Fuzz(func(t *testing.T, body []byte, dead bool) {
		m := New(body)
		if m.Format = FormatTransmission; dead {
			m.Format = FormatDeadLetter
		}
		assertReadable(t, m)
		if m.removeEnvelope() != nil {
			return
		}
		want := dump(&Record{Message: *m})
		m.AddTransmissionHeader(transmission, ID{9}, "QM1")
		m.AddDeadLetterHeader(deadLetter)
		assertEqual(t, []error{m.removeEnvelope(), m.removeEnvelope()}, []error{nil, nil})
		assertEqual(t, dump(&Record{Message: *m}), want)
	})
}

func FuzzMQMD(f *testing.F) {
	data := fixtureRecords()[0].AppendMQMD(nil, 2, EncodingBigEndian)
	f.Add(data)
	f.Add(slices.Concat([]byte("\xD4\xC4\x40\x40"), data[4:])) // EBCDIC
	f.Add(bytes.Replace(data, []byte("20261225"), []byte("20261325"), 1))
	f.Fuzz(func(t *testing.T, data []byte) {
		if d, version, err := ParseMQMD(data, EncodingBigEndian, 500); err == nil {
			assertEqual(t, d.validateWidths(), nil)
			again, _, err := ParseMQMD(d.AppendMQMD(nil, version, EncodingLittleEndian), EncodingLittleEndian, CCSIDUTF8)
			assertEqual(t, []any{again, err}, []any{d, nil})
		}
	})
}
