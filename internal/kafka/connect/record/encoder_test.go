package record

import (
	"bytes"
	"encoding/base64"
	"errors"
	"strings"
	"testing"

	"mqbridge/mqcore/message"
	"mqbridge/sinks/kafka"
)

func text(body string, properties ...message.Property) *message.Record {
	m := &message.Record{Message: *message.NewText(body)}
	m.MsgID, m.Properties = message.ID{0xAB, 23: 1}, properties
	return m
}

func encode(t *testing.T, m *message.Record, choices ...keys) kafka.Record {
	t.Helper()
	r, err := mustEncoder(t, choices...).Encode(m)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// header returns the values of every header of that name.
func header(r kafka.Record, name string) string {
	var values []string
	for _, h := range r.Headers {
		if h.Key == name {
			values = append(values, show(h.Value))
		}
	}
	return strings.Join(values, ",")
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %q, want %q", what, got, want)
	}
}

func TestRawBytesAreUntouchedAndTextFollowsTheCCSID(t *testing.T) {
	for body, want := range map[string]string{"\xD6\xD9\xC4\xF1\x00\x25\x14\x91\x9F": "ORD1\x00\n\u009dj¤", "123\xD6\xD9\xC4\xF1": "\u0091\x16\u0093ORD1"} {
		m := text(body)
		m.CCSID = 37
		expect(t, "raw", show(encode(t, m).Value), body)
		expect(t, "raw through StringConverter", show(encode(t, m, keys{"value.converter": stringConverter}).Value), body)
		expect(t, "text", show(encode(t, m, asText).Value), want)
	}
}

func TestAnRFH2StaysOnlyInRawValues(t *testing.T) {
	for _, encoding := range []int32{message.EncodingBigEndian, message.EncodingLittleEndian} {
		m := text(`{"a":1}`, message.Property{Name: "site", Value: "12"})
		m.Encoding = encoding
		m.Message = *m.WithPropertiesInRFH2()
		raw := encode(t, m, withHeaders)
		expect(t, "raw", show(raw.Value), string(m.Body))
		expect(t, "site", header(raw, "site"), "12")
		expect(t, "text", show(encode(t, m, asText).Value), `{"a":1}`)
		expect(t, "JSON", show(encode(t, m, asText, asJSON).Value), `{"a":1}`)
		if _, err := mustEncoder(t, asJSON).Encode(m); err == nil || !strings.Contains(err.Error(), "RFH2") || !strings.Contains(err.Error(), "mq.message.body.jms") {
			t.Errorf("got %v, want the header and the setting named", err)
		}
	}
}

func TestAMessageWithNoBodyIsATombstoneWithHeaders(t *testing.T) {
	r := encode(t, text("", message.Property{Name: "mcd.Msd", Value: "jms_none"}, message.Property{Name: "type", Value: "order"}), asText, withHeaders)
	expect(t, "value", show(r.Value), null)
	expect(t, "type", header(r, "type"), "order")
}

func TestARefusalNamesTheMessageAndQuotesNoBody(t *testing.T) {
	expect(t, "text", show(encode(t, text(`"A;B \K C"`), asText).Value), `"A;B \K C"`)
	for _, body := range []string{`"secret \K"`, `secret`, `{"schema":{"type":"secret"},"payload":1}`,
		`{"schema":{"type":"struct","fields":[{"field":"secret","type":"int8"}]},"payload":{"secret":"secret"}}`} {
		m := text(body)
		_, err := mustEncoder(t, asJSON, withSchemas).Encode(m)
		if err == nil || !strings.Contains(err.Error(), m.MsgID.String()) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", body, err)
		}
	}
}

func TestMQMDHeadersAreReversible(t *testing.T) {
	m := text("x")
	m.CorrelID, m.GroupID, m.Priority = message.ID{1, 2, 23: 0x18}, message.ID{0xD6, 23: 7}, 5
	r := encode(t, m, withHeaders, keys{"mq.message.mqmd.read": "true"})
	expect(t, "CorrelId", header(r, "JMS_IBM_MQMD_CorrelId"), "ID:"+m.CorrelID.String())
	expect(t, "GroupId", header(r, "JMS_IBM_MQMD_GroupId"), base64.StdEncoding.EncodeToString(m.GroupID[:]))
	expect(t, "Priority", header(r, "JMS_IBM_MQMD_Priority"), "5")
}

func TestSegmentsShowTheirOffsetsAndFlags(t *testing.T) {
	m := text("cd")
	m.GroupID, m.Offset, m.MsgFlags = message.ID{1}, 2, message.FlagSegment
	r := encode(t, m, withHeaders, keys{"mq.message.mqmd.read": "true"})
	expect(t, "the segment", show(r.Value)+" "+header(r, "JMS_IBM_MQMD_Offset")+" "+header(r, "JMS_IBM_MQMD_MsgFlags"), "cd 2 2")
}

func TestABridgeKeySuitsEveryConverter(t *testing.T) {
	m := text("x")
	m.ReplyToQ = "R1"
	for class, want := range map[string]string{"StringConverter": "R1", "ByteArray": "R1", jsonConverter: `"R1"`} {
		expect(t, class, show(encode(t, m, keys{"mqbridge.key": "ReplyToQ", "key.converter": class, "key.converter.schemas.enable": "false"}).Key), want)
	}
}

func TestAMissingKeyIsNull(t *testing.T) {
	for _, source := range []string{keyCorrelationID, keyDestination, keyGroupID} {
		expect(t, source, show(encode(t, text("x"), keys{"mq.record.builder.key.header": source}).Key), null)
	}
}

func TestAPropertyCannotForgeTheIDHeaders(t *testing.T) {
	m := text("x", message.Property{Name: "MQ-MsgId", Value: "forged"}, message.Property{Name: "mq-correlid", Value: "forged"})
	r := encode(t, m, withHeaders)
	expect(t, "MQ-MsgId", header(r, "MQ-MsgId"), m.MsgID.String())
	expect(t, "MQ-CorrelId", header(r, "MQ-CorrelId"), m.CorrelID.String())
	expect(t, "the properties", header(r, "MQ-Usr-MQ-MsgId")+header(r, "MQ-Usr-mq-correlid"), "forgedforged")
}

func TestJSONNumbersKeepTheirValue(t *testing.T) {
	for in, want := range map[string]string{
		"[1.10,007,1e7,0.0001,-0.0,4.9e-324]":                  "[1.1,7,1.0E7,1.0E-4,0.0,4.9E-324]",
		"[-009223372036854775809,0.1234567890123456789,1e400]": "[-9223372036854775809,0.1234567890123456789,1e400]",
	} {
		expect(t, in, show(encode(t, text(in), asJSON).Value), want)
	}
}

func TestASchemaNeverChangesAValue(t *testing.T) {
	const money = `{"type":"bytes","name":"` + logicalDecimal + `","parameters":{"scale":"2"}}`
	for _, c := range [][3]string{
		{`{"type":"int8"}`, "127.0", "127"}, {`{"type":"int8"}`, "128"}, {`{"type":"int64"}`, "1.5"}, {`{"type":"int64"}`, "1e999999999"},
		{`{"type":"int32"}`, `"3"`}, {`{"type":"boolean"}`, "1"}, {`{"type":"string","optional":true}`, "4"}, {`{"type":"float"}`, "1e39"},
		{money, "1.28", `"AIA="`}, {money, "-1.28", `"gA=="`}, {money, `"/38="`, `"/38="`}, {money, "5", `"AfQ="`}, {money, "1.001"},
	} {
		r, err := mustEncoder(t, asJSON, withSchemas).Encode(text(`{"schema":` + c[0] + `,"payload":` + c[1] + `}`))
		if string(r.Value) != c[2] || (err != nil) != (c[2] == "") {
			t.Errorf("%s as %s: got %s and %v, want %q", c[1], c[0], r.Value, err, c[2])
		}
	}
}

func TestDefaultsCannotSwellASmallBody(t *testing.T) {
	body := `{"schema":{"type":"array","items":{"type":"string","default":"` + strings.Repeat("x", 100_000) + `"}},` +
		`"payload":[` + strings.Repeat("null,", 100_000) + `null]}`
	if _, err := mustEncoder(t, asJSON, withSchemas).Encode(text(body)); err == nil || !strings.Contains(err.Error(), "32 MiB") {
		t.Errorf("got %v, want the limit named", err)
	}
}

func TestDeadLettersHoldTheOriginalBytes(t *testing.T) {
	ebcdic, mapMessage := text("\xD6\xD9\xC4"), text("<map></map>", message.Property{Name: "mcd.Msd", Value: "jms_map"})
	ebcdic.CCSID, mapMessage.Message = 37, *mapMessage.WithPropertiesInRFH2()
	for _, m := range []*message.Record{text("not json"), text("a\xffb"), ebcdic, mapMessage} {
		e := mustEncoder(t, asJSON, asText, withHeaders, transform(extractValueField, "field", "id"),
			keys{"header.converter": byteArrayConverter, "errors.deadletterqueue.context.headers.enable": "true"})
		_, err := e.Encode(m)
		if err == nil {
			t.Fatalf("%q was accepted", m.Body)
		}
		r := e.EncodeRefused(m, err)
		expect(t, "value", show(r.Value), string(m.Body))
		expect(t, "cause", header(r, contextPrefix+"exception.message"), err.Error())
		expect(t, "format", header(r, "MQ-Format"), m.Format)
	}
	expect(t, "CCSID", header(mustEncoder(t, asText).EncodeRefused(ebcdic, errors.New("too large")), "MQ-CCSID"), "37")
}

func TestRawRecordsShareTheBodyAndAllocateLittle(t *testing.T) {
	e, m := mustEncoder(t), text(strings.Repeat("x", 1024))
	var r kafka.Record
	if n := testing.AllocsPerRun(100, func() { r, _ = e.Encode(m) }); n > 3 || &r.Value[0] != &m.Body[0] {
		t.Errorf("%v allocations, want at most 3 and no copy of the body", n)
	}
}

func BenchmarkEncode(b *testing.B) {
	m := text(`{"id":"A-17","total":12.5,"note":"` + string(bytes.Repeat([]byte("x"), 1000)) + `"}`)
	for name, k := range map[string]keys{"raw": nil, "text": asText, "json": asJSON, "headers": withHeaders} {
		e := mustEncoder(b, k)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := e.Encode(m); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
