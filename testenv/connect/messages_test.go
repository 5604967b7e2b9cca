package connect

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"mqbridge/mqcore/message"
)

// sample is a message with every field settled, so that each put of it stores the same.
type sample struct {
	name string
	*message.Record
}

type change func(*message.Message)

const greeting = `{"text":"Grüße [1]!"}`

var (
	putTime  = time.Date(2024, 2, 29, 13, 14, 15, 160e6, time.UTC)
	nativeID = message.ID{0xab, 0xcd, 1, 2, 3, 0, 0xff, 23: 9}
)

const (
	jmsFolder      = "<jms><Dst>queue:///ORDERS</Dst><Tms>1700000000123</Tms><Dlv>2</Dlv></jms>"
	typedUsrFolder = `<usr><region>EU &amp; Grüße &lt;1&gt;</region><blank></blank><padded> a </padded><digits>42</digits>` +
		`<yes dt='boolean'>1</yes><no dt='boolean'>0</no><tiny dt='i1'>-8</tiny><small dt='i2'>300</small><count dt='i4'>70000</count>` +
		`<big dt='i8'>9007199254740993</big><ratio dt='r4'>1.1</ratio><whole dt='r8'>42.0</whole><huge dt='r8'>1.0E21</huge>` +
		`<nothing xsi:nil='true'></nothing></usr>`
)

var plainKinds = []sample{
	text("utf8", greeting),
	text("latin1", "{\"text\":\"Gr\xfc\xdfe [1]!\"}", ccsid(819)),
	text("windows-1252", "\"\x80 5\"", ccsid(1252)),
	text("pc-850", "\"\x81\"", ccsid(850)),
	text("pc-437", "\"\x81\"", ccsid(437)),
	text("ebcdic-37", "\xba\xf1\x6b\x7f\xc1\x5a\x7f\xbb", ccsid(37), bigEndian),
	text("ebcdic-500", "\x4a\xf1\x6b\x7f\xc1\x4f\x7f\x5a", ccsid(500), bigEndian),
	text("ebcdic-1047-newlines", "\xc1\x15\xc2\x25\xc3", ccsid(1047), bigEndian),
	text("ebcdic-37-newlines", "\xc1\x15\xc2\x25\xc3", ccsid(37), bigEndian),
	text("ebcdic-1140", "\x7f\x9f\x7f", ccsid(1140), bigEndian),
	text("utf16-big", inUTF16(binary.BigEndian, `"é😀"`), ccsid(1200), bigEndian),
	text("utf16-little", inUTF16(binary.LittleEndian, `"é😀"`), ccsid(1200)),
	text("not-utf8", "a\xffb"),
	text("empty-text", ""),
	text("no-format", "\x00\x01\xfe\xff", format("")),
	text("no-format-json", greeting, format("")),
	text("own-format", "hi", format("ORDER1")),
	text("empty-bytes", "", format("")),
	text("dead-letter", "hi", func(m *message.Message) {
		m.AddDeadLetterHeader(message.DeadLetterHeader{Reason: message.ReasonQFull, DestQ: "ORDERS", DestQMgr: "QM1", PutTime: putTime})
	}),
}

// codePages holds a little text in each of the other code pages that the bridge converts.
var codePages = func() (samples []sample) {
	add := func(body string, ids ...int32) {
		for _, id := range ids {
			samples = append(samples, text(fmt.Sprint("ccsid-", id), body, ccsid(id), bigEndian))
		}
	}
	add("a", 367)
	add("\xe4", 813, 912, 915, 916, 920, 923, 852, 858, 866, 1148, 1250, 1251, 1253, 1254, 1257, 5346, 5347, 5348, 5349, 5350, 5353)
	add("\x04\x16", 1201, 1202, 13488, 17584)
	// Every byte that some national EBCDIC code page moves, and both line ends.
	add("\x15\x25\x43\x44\x47\x48\x49\x4a\x4f\x51\x54\x58\x59\x5a\x5b\x5f\x63\x67\x69\x6a\x70\x71\x79\x7b\x7c\x80\x8c\x8e\x90\x9c\x9e\x9f\xa0\xa1\xac\xae\xb0\xb1\xb5\xba\xbb\xbc\xbd\xbe\xc0\xcc\xcd\xd0\xdc\xdd\xe0\xec\xfc",
		273, 277, 278, 280, 284, 285, 297, 871, 1141, 1142, 1143, 1144, 1145, 1146, 1147, 1149)
	return samples
}()

// oddKinds are legal, but seldom sent.
var oddKinds = []sample{
	text("jms-empty-map", "<map></map>", jms("map", jmsFolder)),
	text("jms-null-object", "", format(""), jms("object", jmsFolder)),
	text("retained", "1", rfh2("<mqps><Top>a/b</Top><Ret dt='boolean'>1</Ret></mqps>")),
	text("arm-correlator", "1", rfh2("<mcd><Msd>jms_text</Msd><Type>T</Type></mcd>", "<mqext><Arm>x</Arm></mqext>")),
	text("group-in-rfh2-only", "1", jms("text", "<jms><Gid>g</Gid><Seq>3</Seq></jms>")),
	text("usr-repeated", "1", jms("text", jmsFolder, "<usr><a>1</a><a>2</a><n dt='int'>5</n><h dt='bin.hex'>0A</h></usr>")),
	text("usr-reserved-names", "1", jms("text", jmsFolder, "<usr><JMSXAppID>x</JMSXAppID><JMS_IBM_Foo>y</JMS_IBM_Foo><JMSXFoo>z</JMSXFoo></usr>")),
	text("timestamp-zero", "1", jms("text", "<jms><Dst>queue:///A</Dst><Tms>0</Tms></jms>")),
}

// unreadableKinds are those that IBM's JMS client cannot receive.
var unreadableKinds = []sample{
	text("usr-nested", "1", jms("text", jmsFolder, "<usr><a><b>1</b></a></usr>")),
	text("unknown-ccsid-bytes", "a", ccsid(4242), format("")),
}

var jmsKinds = []sample{
	text("jms-text", greeting, jms("text", jmsFolder)),
	text("jms-text-big-endian", greeting, bigEndian, jms("text", jmsFolder, "<usr><region>EU</region></usr>")),
	text("jms-text-ebcdic", "\x7f\xc1\x7f", ccsid(37), jms("text", jmsFolder)),
	text("jms-bytes", greeting, format(""), jms("bytes", jmsFolder)),
	text("jms-bytes-as-mqstr", "12", jms("bytes", jmsFolder)),
	text("jms-map", `<map><elt name="a" dt='i4'>1</elt></map>`, jms("map", jmsFolder)),
	text("jms-stream", `<stream><elt dt='i4'>1</elt></stream>`, jms("stream", jmsFolder)),
	text("jms-object", "\xac\xed\x00\x05t\x00\x02hi", format(""), jms("object", jmsFolder)),
	text("jms-no-body", "", format(""), jms("none", jmsFolder)),
	text("jms-empty-text", "", jms("text", jmsFolder)),
	text("jms-empty-bytes", "", format(""), jms("bytes", jmsFolder)),
	text("jms-null-text", "", rfh2("<mcd><Msd>jms_text</Msd><msgbody xsi:nil='true'></msgbody></mcd>", jmsFolder)),
	text("rfh2-chained", "1", rfh2("<usr><inner>1</inner></usr>"), jms("text", jmsFolder, "<usr><outer>2</outer></usr>")),
	text("rfh2-not-jms", greeting, rfh2("<usr><region>EU</region></usr>", "<app><step>2</step></app>")),
}

var propertyKinds = []sample{
	text("typed-properties", "1", jms("text", jmsFolder, typedUsrFolder)),
	text("properties-beside-body", "1", func(m *message.Message) {
		m.Properties = []message.Property{
			{Name: "region", Value: "EU"}, {Name: "raw", Value: []byte{1, 2, 0xff}}, {Name: "nothing"},
			{Name: "small", Value: 0.0001}, {Name: "large", Value: float32(1e7)}, {Name: "nan", Value: math.NaN()},
			{Name: "dotted.name", Value: int32(1)},
		}
	}),
}

var identityKinds = []sample{
	text("native-correlid", "1", func(m *message.Message) { m.CorrelID = nativeID }),
	text("padded-correlid", "1", func(m *message.Message) { copy(m.CorrelID[:], "order-17") }),
	text("string-correlid", "1", jms("text", "<jms><Dst>queue://QM1/ORDERS?priority=4</Dst><Cid>order-17-é</Cid></jms>"),
		func(m *message.Message) { copy(m.CorrelID[:], "order-17-é") }),
	text("jms-native-correlid", "1", jms("text", "<jms><Dst>topic://prices/eu</Dst><Cid>ID:"+nativeID.String()+"</Cid></jms>"),
		func(m *message.Message) { m.CorrelID = nativeID }),
	text("publication", "1", rfh2("<mqps><Top>prices/eu</Top></mqps>")),
	text("native-group", "1", func(m *message.Message) { m.GroupID, m.MsgSeqNumber, m.MsgFlags = nativeID, 2, message.FlagMsgInGroup }),
	text("jms-group-end", "1", jms("text", "<jms><Dst>queue:///ORDERS</Dst><Gid>batch-7</Gid><Seq>3</Seq></jms>"), func(m *message.Message) {
		copy(m.GroupID[:], "batch-7")
		m.MsgSeqNumber, m.MsgFlags = 3, message.FlagMsgInGroup|message.FlagLastMsgInGroup
	}),
}

var descriptorKinds = []sample{
	text("segment", "12", func(m *message.Message) {
		m.GroupID, m.Offset, m.MsgFlags, m.OriginalLength = nativeID, 10, message.FlagSegment|message.FlagLastSegment, 2
	}),
	text("request", "1", func(m *message.Message) {
		m.MsgType, m.ReplyToQ, m.ReplyToQMgr = message.TypeRequest, "DEV.QUEUE.3", "QM1"
		m.Priority, m.Persistence, m.ApplIdentityData, m.ApplOriginData = 9, message.NotPersistent, "till 4", "WEB"
		m.AccountingToken = [32]byte{1, 2, 31: 6}
	}),
	text("asks-for-reports", "1", func(m *message.Message) {
		m.ReplyToQ, m.ReplyToQMgr = "DEV.QUEUE.3", "QM1"
		m.Report = message.ReportCOA | message.ReportCODWithData | message.ReportExceptionWithFullData | message.ReportExpiration |
			message.ReportPAN | message.ReportNAN | message.ReportPassMsgID | message.ReportPassCorrelID | message.ReportDiscardMsg
	}),
	text("asks-for-one-report", "1", func(m *message.Message) {
		m.ReplyToQ, m.ReplyToQMgr, m.Report = "DEV.QUEUE.3", "QM1", message.ReportPAN
	}),
	text("report", "1", func(m *message.Message) {
		m.MsgType, m.Feedback, m.CorrelID = message.TypeReport, message.FeedbackCOD, nativeID
	}),
	text("jms-reply-to", "1", jms("text", "<jms><Dst>queue:///ORDERS</Dst><Rto>queue:///DEV.QUEUE.3</Rto><Pri>7</Pri></jms>"),
		func(m *message.Message) {
			m.MsgType, m.ReplyToQ, m.ReplyToQMgr, m.Priority = message.TypeRequest, "DEV.QUEUE.3", "QM1", 7
		}),
}

var jsonKinds = []sample{
	text("json-order", `{ "id": "A-17", "customer": {"name": "Zoë", "tier": 2}, "lines": [{"sku": "x", "qty": 1}, null], "paid": true, "note": null }`),
	text("json-many-members", `{"zeta":1,"alpha":2,"Aa":3,"BB":4,"id":5,"é":6,"😀":7,"":8,"k9":9,"k10":10,"k11":11,"k12":12,"k13":13,"amount":14}`),
	text("json-integers", `[0,-0,127,2147483648,9223372036854775807,9223372036854775808,123456789012345678901234567890,007]`),
	text("json-fractions", `[1.10,1.0,-0.0,1e2,1E7,9999999.5,0.001,0.0001,1e21,2e23,0.1234567890123456789,4.9e-324,1e-400]`),
	text("json-overflow", `[1e400]`),
	text("json-escapes", `"\u0000\u001f\b\f\n\r\t\"\\\/\u007f\u00e9\u2028<&>😀\ud83d\ude00"`),
	text("json-lone-surrogate", `"a\ud83db"`),
	text("json-repeated-member", `{"id":1,"b":2,"id":3}`),
	text("json-empty-containers", `{"id":{},"a":[]}`),
	text("json-null", `null`),
	text("json-true", `true`),
	text("json-blank", " \n"),
	text("json-bom", "\ufeff{\"id\":1}"),
	text("json-trailing-text", `{"id":1} {"id":2}`),
	text("json-trailing-comma", `{"id":1,}`),
	text("json-cut-short", `{"id":`),
}

const orderSchema = `{"type":"struct","name":"order","version":2,"doc":"An order","fields":[{"field":"id","type":"string"},` +
	`{"field":"qty","type":"int32","optional":true,"default":1},{"field":"note","type":"string","optional":true}]}`

var envelopeKinds = []sample{
	envelope("envelope-struct", orderSchema, `{"note":"rush","qty":3,"id":"A-17","extra":1}`),
	envelope("envelope-defaults", orderSchema, `{"id":"A-17","qty":null}`),
	envelope("envelope-missing-field", orderSchema, `{"qty":3}`),
	envelope("envelope-wrong-types", orderSchema, `{"id":"A","qty":"3","note":4}`),
	envelope("envelope-scalars", `{"type":"struct","fields":[{"field":"id","type":"int8"},{"field":"b","type":"int16"},{"field":"c","type":"int64"},`+
		`{"field":"d","type":"float"},{"field":"e","type":"double"},{"field":"f","type":"boolean"}]}`, `{"id":300,"b":1.9,"c":5,"d":1.1,"e":2,"f":true}`),
	envelope("envelope-containers", `{"type":"struct","fields":[{"field":"id","type":"array","items":{"type":"int32"}},`+
		`{"field":"m","type":"map","keys":{"type":"string"},"values":{"type":"int32"}},{"field":"n","type":"map","keys":{"type":"int32"},"values":{"type":"string"}}]}`,
		`{"id":[1,2],"m":{"z":1,"a":2},"n":[[17,"x"],[2,"y"]]}`),
	envelope("envelope-decimal", `{"type":"bytes","name":"org.apache.kafka.connect.data.Decimal","version":1,"parameters":{"scale":"2"}}`, `12.30`),
	envelope("envelope-timestamp", `{"type":"int64","name":"org.apache.kafka.connect.data.Timestamp","version":1}`, `1700000000123`),
	envelope("envelope-bytes", `{"type":"bytes"}`, `"aGk="`),
	envelope("envelope-optional-null", `{"type":"string","optional":true}`, `null`),
	envelope("envelope-no-schema", `null`, `{"id":1}`),
	text("envelope-absent", `{"id":"A-17"}`),
}

var allSamples = slices.Concat(plainKinds, codePages, jmsKinds, propertyKinds, identityKinds, descriptorKinds, jsonKinds, envelopeKinds,
	oddKinds, unreadableKinds)

func named(names ...string) []sample {
	samples := make([]sample, len(names))
	for i, name := range names {
		samples[i] = allSamples[slices.IndexFunc(allSamples, func(s sample) bool { return s.name == name })]
	}
	return samples
}

// text returns an MQSTR message in UTF-8, after the changes.
func text(name, body string, changes ...change) sample {
	m := message.NewText(body)
	copy(m.MsgID[:], name)
	m.Priority, m.Persistence = 4, message.Persistent
	m.UserIdentifier, m.PutApplType, m.PutApplName, m.PutTime = "app", message.ApplTypeUnix, "orders", putTime
	for _, apply := range changes {
		apply(m)
	}
	return sample{name, &message.Record{QMgr: "QM1", Message: *m}}
}

func envelope(name, schema, payload string) sample {
	return text(name, `{"schema":`+schema+`,"payload":`+payload+`}`)
}

func ccsid(id int32) change        { return func(m *message.Message) { m.CCSID = id } }
func format(name string) change    { return func(m *message.Message) { m.Format = name } }
func bigEndian(m *message.Message) { m.Encoding = message.EncodingBigEndian }

func jms(kind string, folders ...string) change {
	return rfh2(append([]string{"<mcd><Msd>jms_" + kind + "</Msd></mcd>"}, folders...)...)
}

// rfh2 puts an MQRFH2 in front of the body, in the message's byte order.
func rfh2(folders ...string) change {
	return func(m *message.Message) {
		var order binary.AppendByteOrder = binary.LittleEndian
		if m.Encoding == message.EncodingBigEndian {
			order = binary.BigEndian
		}
		var data []byte
		for _, folder := range folders {
			folder += strings.Repeat(" ", -len(folder)&3)
			data = append(order.AppendUint32(data, uint32(len(folder))), folder...)
		}
		const version, fixedLength, noFlags = 2, 36, 0
		header := []byte("RFH ")
		for _, field := range []int32{version, fixedLength + int32(len(data)), m.Encoding, m.CCSID} {
			header = order.AppendUint32(header, uint32(field))
		}
		header = fmt.Appendf(header, "%-8s", m.Format)
		header = order.AppendUint32(order.AppendUint32(header, noFlags), message.CCSIDUTF8)
		m.Body, m.Format, m.CCSID = slices.Concat(header, data, m.Body), message.FormatRFH2, message.CCSIDUTF8
	}
}

func inUTF16(order binary.AppendByteOrder, s string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}
