package cases

import (
	"net/http"
	"testing"

	"mqbridge/mqcore/message"
)

func TestRawEBCDICArrivesByteForByte(t *testing.T) {
	r := newRig(t)
	const body = "\xD6\xD9\xC4\xF1\x00\x25\x14\x91\x9F"
	r.create("raw", 1, raw)
	r.put("IN", inCodePage(37, body))
	expect(t, "raw", values(r.delivered("raw")), body)
}

func TestAMixedBodyIsDecodedWholeByItsDeclaredCCSID(t *testing.T) {
	r := newRig(t)
	const body = "123\xD6\xD9\xC4\xF1"
	r.create("raw", 1, raw)
	r.create("text", 1, text)
	r.put("IN", inCodePage(37, body))
	expect(t, "raw", values(r.delivered("raw")), body)
	expect(t, "text", values(r.delivered("text")), "\u0091\x16\u0093ORD1")
}

func TestAnRFH2IsRemovedFromTextAndKeptInRaw(t *testing.T) {
	r := newRig(t)
	r.create("raw", 1, raw)
	r.create("text", 1, text)
	m := jms(bigEndian, "jms_text", "hello", "<usr><region>EU</region></usr>")
	r.put("IN", m)
	expect(t, "raw", values(r.delivered("raw")), string(m.Body))
	expect(t, "text", values(r.delivered("text")), "hello")
}

func TestJSONBehindAnRFH2IsReadInEitherByteOrderOrNamesTheSetting(t *testing.T) {
	r := newRig(t)
	r.create("jms", 1, asJSON)
	r.create("raw", 1, asJSON, keys{"mq.message.body.jms": "false"})
	r.put("IN", jms(bigEndian, "jms_text", `{"a":1}`), jms(littleEndian, "jms_text", `{"a":1}`))
	expect(t, "with mq.message.body.jms", values(r.delivered("jms")), `{"a":1}`, `{"a":1}`)
	mention(t, r.awaitFailure("raw"), "RFH2", "mq.message.body.jms")
}

func TestAMessageWithNoBodyIsOneNullRecordAndIsWarnedOf(t *testing.T) {
	r := newRig(t)
	r.create("text", 1, text, copying)
	r.put("IN", jms(bigEndian, "jms_none", "", "<usr><site>12</site></usr>"))
	record := r.only("text")
	if record.Value != nil {
		t.Errorf("the value is %q, want null", record.Value)
	}
	expect(t, "site", headers("site", record), "12")
	mention(t, r.Do("", "check", "worker.properties", r.file("text", text, copying)), "compacted")
}

func TestBadJSONPassesAsTextAndFailsTheJSONBuilderByMessageID(t *testing.T) {
	r := newRig(t)
	const body = `"A;B \K C"`
	r.create("text", 1, text)
	r.create("json", 1, asJSON)
	ids := r.put("IN", message.NewText(body))
	expect(t, "text", values(r.delivered("text")), body)
	mention(t, r.awaitFailure("json"), ids[0])
}

var avro = keys{"value.converter": "io.confluent.connect.avro.AvroConverter", "value.converter.schema.registry.url": "http://registry.invalid"}

func refuseAvro(t *testing.T, m *message.Message, parts ...keys) {
	r := newRig(t)
	r.broker.CreateTopic(t, r.prefix+"avro", 1)
	r.put("IN", m)
	mention(t, r.call(http.StatusBadRequest, "PUT", "/connectors/avro/config", r.config("avro", parts...)), "AvroConverter")
	r.call(http.StatusNotFound, "GET", "/connectors/avro", nil)
	expect(t, "the topic", values(r.committed("avro")))
	if depth := r.queue("IN").Depth; depth != 1 {
		t.Errorf("the queue has %d messages, want 1", depth)
	}
}

func TestAvroForBytesIsRefusedAtCreation(t *testing.T) {
	refuseAvro(t, message.New([]byte{1, 2}), text, avro)
}

func TestAvroForJSONIsRefusedAndNoPlainJSONReachesTheTopic(t *testing.T) {
	refuseAvro(t, message.NewText(`{"id":7}`), asJSON, avro, keys{"value.converter.use.latest.version": "true"})
}
