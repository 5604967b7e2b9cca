package connect

import (
	"maps"
	"slices"
	"strings"
)

type keys = map[string]string

// trial is a connector's config, and the messages that it is given.
type trial struct {
	name    string
	keys    keys
	samples []sample
}

const (
	bytesConverter  = "org.apache.kafka.connect.converters.ByteArrayConverter"
	stringConverter = "org.apache.kafka.connect.storage.StringConverter"
	jsonConverter   = "org.apache.kafka.connect.json.JsonConverter"
	builders        = "com.ibm.eventstreams.connect.mqsource.builders."
	transforms      = "org.apache.kafka.connect.transforms."

	deadLetterKey = "errors.deadletterqueue.topic.name"
	routedTopic   = "routed.regex"
)

var (
	bodyJMS     = keys{"mq.message.body.jms": "true"}
	jsonBuilder = keys{"mq.record.builder": builders + "JsonRecordBuilder"}
	envelopes   = keys{"mq.record.builder.json.schemas.enable": "true"}
	properties  = keys{"mq.jms.properties.copy.to.kafka.headers": "true"}
	mqmd        = keys{"mq.message.mqmd.read": "true"}

	fieldAsKey = keys{
		"transforms": "key,field", "transforms.key.type": transforms + "ValueToKey", "transforms.key.fields": "id",
		"transforms.field.type": transforms + "ExtractField$Key", "transforms.field.field": "id",
	}
	fieldsAsKey  = keys{"transforms": "key", "transforms.key.type": transforms + "ValueToKey", "transforms.key.fields": "note,id"}
	fieldAsValue = keys{"transforms": "field", "transforms.field.type": transforms + "ExtractField$Value", "transforms.field.field": "id"}
	regexRouter  = keys{
		"transforms": "route", "transforms.route.type": transforms + "RegexRouter",
		"transforms.route.regex": "(.*)-router", "transforms.route.replacement": "routed.$1",
	}
)

func asString(part string) keys { return keys{part + ".converter": stringConverter} }
func asBytes(part string) keys  { return keys{part + ".converter": bytesConverter} }
func keyFrom(field string) keys { return keys{"mq.record.builder.key.header": field} }

func asJSON(part string) keys {
	return keys{part + ".converter": jsonConverter, part + ".converter.schemas.enable": "false"}
}

func asEnvelope(part string) keys {
	return keys{part + ".converter": jsonConverter, part + ".converter.schemas.enable": "true"}
}

func deadLetters(topic, contextHeaders string) keys {
	return keys{deadLetterKey: topic, "errors.deadletterqueue.context.headers.enable": contextHeaders}
}

// trials cover each choice with the messages that it bears on, not every combination.
func trials() []trial {
	var (
		bodies  = slices.Concat(plainKinds, jmsKinds)
		every   = slices.Concat(bodies, propertyKinds, identityKinds, descriptorKinds)
		few     = named("utf8", "no-format", "empty-text", "empty-bytes", "jms-text", "jms-bytes", "jms-no-body")
		keyed   = slices.Concat(named("utf8", "jms-text", "segment"), identityKinds)
		fewKeys = named("utf8", "native-correlid", "string-correlid")
		fields  = slices.Concat(named("utf8", "jms-text-ebcdic", "no-format"), propertyKinds, identityKinds, descriptorKinds)
		objects = named("json-order", "json-many-members", "json-empty-containers", "json-null", "json-true", "utf8")
		structs = named("envelope-struct", "envelope-defaults", "envelope-scalars", "envelope-containers", "envelope-optional-null")
		faulty  = named("utf8", "json-cut-short", "no-format", "jms-map", "jms-no-body", "native-correlid")
	)
	return []trial{
		newTrial("raw-bytes", every, properties),
		newTrial("raw-string", few, asString("value")),
		newTrial("raw-json", few, asJSON("value")),
		newTrial("raw-envelope", few, asEnvelope("value")),
		newTrial("jms-bytes", few, bodyJMS),
		newTrial("jms-string", few, bodyJMS, asString("value")),
		newTrial("jms-json", every, bodyJMS, asJSON("value"), properties),
		newTrial("code-pages", codePages, bodyJMS, asString("value"), properties),
		newTrial("odd", oddKinds, bodyJMS, asJSON("value"), properties),
		newTrial("odd-raw", oddKinds, properties),
		newTrial("unreadable", unreadableKinds, bodyJMS, asString("value")),
		newTrial("jms-envelope", few, bodyJMS, asEnvelope("value")),

		newTrial("json-raw", slices.Concat(few, named("latin1", "ebcdic-37", "utf16-big", "utf16-little", "json-bom")), jsonBuilder, asJSON("value")),
		newTrial("json-json", slices.Concat(bodies, jsonKinds), jsonBuilder, bodyJMS, asJSON("value")),
		newTrial("json-string", jsonKinds, jsonBuilder, bodyJMS, asString("value")),
		newTrial("json-envelope", objects, jsonBuilder, bodyJMS, asEnvelope("value")),
		newTrial("json-bytes", objects, jsonBuilder, bodyJMS),
		newTrial("schema-envelope", envelopeKinds, jsonBuilder, envelopes, asEnvelope("value")),
		newTrial("schema-json", envelopeKinds, jsonBuilder, envelopes, bodyJMS, asJSON("value")),
		newTrial("schema-string", envelopeKinds, jsonBuilder, envelopes, asString("value")),
		newTrial("schema-content", slices.Concat(objects, named("envelope-absent")), jsonBuilder, envelopes, asEnvelope("value"),
			keys{"mq.record.builder.json.schema.content": orderSchema}),

		newTrial("key-msgid", keyed, keyFrom("JMSMessageID")),
		newTrial("key-msgid-envelope", fewKeys, keyFrom("JMSMessageID"), asEnvelope("key")),
		newTrial("key-correlid", keyed, keyFrom("JMSCorrelationID"), bodyJMS, asString("value")),
		newTrial("key-correlid-raw", keyed, keyFrom("JMSCorrelationID"), asJSON("key")),
		newTrial("key-correlid-bytes", keyed, keyFrom("JMSCorrelationIDAsBytes"), asBytes("key"), bodyJMS, asString("value")),
		newTrial("key-correlid-bytes-raw", keyed, keyFrom("JMSCorrelationIDAsBytes"), asEnvelope("key")),
		newTrial("key-correlid-bytes-string", fewKeys, keyFrom("JMSCorrelationIDAsBytes")),
		newTrial("key-destination", keyed, keyFrom("JMSDestination"), bodyJMS, asString("value")),
		newTrial("key-destination-raw", keyed, keyFrom("JMSDestination")),
		newTrial("key-group", keyed, keyFrom("JMSXGroupID"), bodyJMS, asString("value")),
		newTrial("key-group-raw", keyed, keyFrom("JMSXGroupID"), asJSON("key")),

		newTrial("mqmd", fields, properties, mqmd, bodyJMS, asJSON("value")),
		newTrial("mqmd-raw", named("jms-text", "string-correlid", "request"), properties, mqmd),
		newTrial("headers-json", propertyKinds, properties, bodyJMS, asString("value"), asJSON("header")),
		newTrial("headers-envelope", propertyKinds, properties, bodyJMS, asString("value"), asEnvelope("header")),
		newTrial("headers-string", propertyKinds, properties, bodyJMS, asString("value"), asString("header")),

		newTrial("field-as-key", objects, jsonBuilder, asJSON("value"), fieldAsKey),
		newTrial("fields-as-key", objects, jsonBuilder, asJSON("value"), asJSON("key"), fieldsAsKey),
		newTrial("struct-field-as-key", structs, jsonBuilder, envelopes, asJSON("value"), asEnvelope("key"), fieldAsKey),
		newTrial("struct-fields-as-key", structs, jsonBuilder, envelopes, asJSON("value"), asEnvelope("key"), fieldsAsKey),
		newTrial("field-as-value", objects, jsonBuilder, asJSON("value"), fieldAsValue),
		newTrial("regex-router", named("utf8"), regexRouter),

		newTrial("dead-json", faulty, jsonBuilder, bodyJMS, asJSON("value"), properties, keyFrom("JMSMessageID"), deadLetters("dead-json.dlq", "true")),
		newTrial("dead-bytes", faulty, bodyJMS, deadLetters("dead-bytes.dlq", "false")),
	}
}

// newTrial reads a queue and writes a topic of its own. Later choices win.
func newTrial(name string, samples []sample, choices ...keys) trial {
	all := keys{
		"connector.class":   ConnectorClass,
		"topic":             name,
		"mq.queue.manager":  "QM1",
		"mq.queue":          strings.ToUpper(strings.ReplaceAll(name, "-", ".")),
		"mq.record.builder": builders + "DefaultRecordBuilder",
		"key.converter":     stringConverter,
		"value.converter":   bytesConverter,
		"errors.tolerance":  "all",
	}
	for _, choice := range choices {
		maps.Copy(all, choice)
	}
	return trial{name, all, samples}
}

func (tr trial) queue() string { return tr.keys["mq.queue"] }

// topics returns those that the connector writes to.
func (tr trial) topics() []string {
	switch {
	case tr.keys["transforms.route.type"] != "":
		return []string{routedTopic}
	case tr.keys[deadLetterKey] != "":
		return []string{tr.name, tr.keys[deadLetterKey]}
	}
	return []string{tr.name}
}

// partitions is several wherever records have keys.
func (tr trial) partitions() int32 {
	if tr.keys["mq.record.builder.key.header"] != "" || tr.keys["transforms.key.type"] != "" {
		return 7
	}
	return 1
}
