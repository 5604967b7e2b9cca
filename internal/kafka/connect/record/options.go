// Package record makes of a message the Kafka record that IBM's MQ source
// connector 3.0.0 makes of it. The steps are those of Kafka Connect: the
// message as IBM's JMS client presents it, a builder, the transforms and the
// converters. docs/connect-records.md lists where the records differ on purpose.
package record

// Converter is a key, value or header converter as a config names it.
type Converter struct {
	// Class may be empty for the header converter, which is then SimpleHeaderConverter.
	Class string
	// Props are its settings, without a prefix such as "value.converter.".
	Props map[string]string
}

// Transform is one entry of a connector's "transforms".
type Transform struct {
	Alias, Class string
	// Props are its settings, without the prefix "transforms.ALIAS.".
	Props map[string]string
}

// Options are the settings of a connector that shape its records.
type Options struct {
	Topic, Queue, QMgr string
	// Builder is mq.record.builder, and KeyHeader is mq.record.builder.key.header.
	Builder, KeyHeader string
	// BridgeKey is mqbridge.key: an envelope.Key, in place of KeyHeader.
	BridgeKey string
	// JSONSchemaContent is mq.record.builder.json.schema.content.
	JSONSchemaContent string

	BodyJMS        bool // mq.message.body.jms
	CopyProperties bool // mq.jms.properties.copy.to.kafka.headers
	ReadMQMD       bool // mq.message.mqmd.read
	JSONSchemas    bool // mq.record.builder.json.schemas.enable
	IDHeaders      bool // mqbridge.id.headers
	ContextHeaders bool // errors.deadletterqueue.context.headers.enable

	Key, Value, Header Converter
	Transforms         []Transform
}

// Problem is a reason to refuse a config.
type Problem struct {
	// Key is the config key at fault.
	Key  string
	Text string
}

// Error returns the key and the text.
func (p Problem) Error() string { return p.Key + ": " + p.Text }

// Plugin is a converter or transform that exists here.
type Plugin struct {
	// Type is "converter", "header_converter" or "transformation".
	Class, Type string
}
