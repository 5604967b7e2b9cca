package record

import (
	"encoding/base64"
	"regexp"
	"strings"

	"mqbridge/mqcore/message"
)

// correction turns what IBM's connector made of a message into what is made here.
type correction func(o *outcome, m *message.Record, config keys)

// intended holds every confirmed outcome, as CONFIG/MESSAGE, that differs on
// purpose. docs/connect-records.md gives the reasons.
var intended = func() map[string]correction {
	all := map[string]correction{}
	list := func(configs, messages string, c correction) {
		for config := range strings.FieldsSeq(configs) {
			for name := range strings.FieldsSeq(messages) {
				all[config+"/"+name] = c
			}
		}
	}

	// Bytes stay bytes where StringConverter writes "[B@".
	list("raw-string", "utf8 no-format jms-text jms-bytes jms-no-body", func(o *outcome, m *message.Record, _ keys) { o.value = string(m.Body) })
	list("jms-string", "no-format jms-bytes", func(o *outcome, m *message.Record, _ keys) { o.value = string(m.Payload().Data) })
	list("schema-string", "envelope-bytes", func(o *outcome, _ *message.Record, _ keys) { o.value = "hi" })
	list("key-correlid-bytes-string", "utf8 native-correlid", func(o *outcome, m *message.Record, _ keys) { o.key = string(m.CorrelID[:]) })
	list("key-correlid-bytes-string", "string-correlid", func(o *outcome, _ *message.Record, _ keys) { o.key = "order-17-é" })
	list("headers-string", "properties-beside-body", func(o *outcome, _ *message.Record, _ keys) {
		o.headers = regexp.MustCompile(`\[B@\w+`).ReplaceAllString(o.headers, "\x01\x02\xff")
	})

	// A missing key is null.
	list("key-correlid key-correlid-raw", "utf8 jms-text segment publication native-group jms-group-end", sentWithoutKey)
	list("key-destination key-destination-raw", "utf8 segment native-correlid padded-correlid native-group", sentWithoutKey)

	// What IBM's client cannot read is delivered.
	list("unreadable", "usr-nested unknown-ccsid-bytes", sentWithoutKey)

	// Both of EBCDIC's line ends are line feeds, in 1047 too.
	list("jms-json", "ebcdic-1047-newlines", inValue("\u0085", `\n`))

	// A repeated property has its first value.
	list("odd odd-raw", "usr-repeated", func(o *outcome, _ *message.Record, _ keys) { o.headers = strings.Replace(o.headers, "a=2|", "a=1|", 1) })

	// A timestamp of 0 counts as none.
	list("odd", "timestamp-zero", func(o *outcome, _ *message.Record, _ keys) { o.atEpoch = false })

	// Numbers keep their value. Java 17 prints 2e23 with more digits than later ones do.
	list("json-json json-string", "json-integers", inValue("-9223372036854775808", "9223372036854775808", "-4362896299872285998", "123456789012345678901234567890"))
	list("json-json json-string", "json-fractions", inValue("0.12345678901234568", "0.1234567890123456789", "0.0]", "1e-400]", "1.9999999999999998E23", "2.0E23"))
	list("json-json json-string", "json-overflow", inValue(`"Infinity"`, "1e400", "Infinity", "1e400"))

	// What would lose part of its content is refused.
	refused := func(o *outcome, _ *message.Record, _ keys) { *o = outcome{refused: true} }
	list("json-json json-string", "json-trailing-text", refused)
	list("schema-envelope schema-json schema-string", "envelope-wrong-types envelope-scalars", refused)
	list("struct-field-as-key", "envelope-scalars", refused)

	// Every refusal reaches the dead-letter topic, with the message and not a printed dump of it.
	list("dead-json", "jms-map jms-no-body", func(o *outcome, m *message.Record, _ keys) {
		o.value = `"` + base64.StdEncoding.EncodeToString(m.Body) + `"`
	})
	list("dead-bytes", "jms-map", func(o *outcome, m *message.Record, _ keys) { o.value = string(m.Body) })
	list("dead-bytes", "utf8 json-cut-short native-correlid", func(o *outcome, m *message.Record, _ keys) {
		*o = outcome{topic: "dead-bytes.dlq", key: null, value: string(m.Body), timestamp: m.PutTime.UnixMilli()}
	})
	return all
}()

func inValue(theirsThenOurs ...string) correction {
	return func(o *outcome, _ *message.Record, _ keys) {
		o.value = strings.NewReplacer(theirsThenOurs...).Replace(o.value)
	}
}

func sentWithoutKey(o *outcome, m *message.Record, config keys) {
	*o = outcome{topic: config["topic"], key: null, value: string(m.Body)}
	if config["mq.message.body.jms"] == "true" {
		o.value, o.timestamp = string(m.Payload().Data), m.PutTime.UnixMilli()
		if _, sentByJMS := m.Property("jms.Tms"); sentByJMS {
			o.timestamp = 1700000000123
		}
	}
}
