package conf

import (
	"cmp"
	"slices"
	"strings"

	"mqbridge/internal/kafka/connect/record"
)

func (p *planner) encoder(in Input) *record.Encoder {
	const schemaKey = "mq.record.builder.json.schema.content"
	o := record.Options{
		Topic: p.get("topic"), Queue: in.Queue, QMgr: in.QMgr,
		Builder: p.get("mq.record.builder"), KeyHeader: p.get("mq.record.builder.key.header"), BridgeKey: p.inherited("mqbridge.key").get(),
		BodyJMS: p.flag("mq.message.body.jms"), CopyProperties: p.flag("mq.jms.properties.copy.to.kafka.headers"), ReadMQMD: p.flag("mq.message.mqmd.read"),
		JSONSchemas: p.flag("mq.record.builder.json.schemas.enable"), JSONSchemaContent: p.get(schemaKey),
		IDHeaders: p.inherited("mqbridge.id.headers").get() == "true", ContextHeaders: p.flag("errors.deadletterqueue.context.headers.enable"),
		Transforms: p.transforms(),
	}
	// A converter is never guessed where the guess would decide the bytes.
	keyless := ""
	if o.KeyHeader == "" && o.BridgeKey == "" && !slices.ContainsFunc(o.Transforms, makesKey) {
		keyless = "org.apache.kafka.connect.storage.StringConverter"
	}
	o.Key = p.converter("key.converter", keyless)
	o.Value = p.converter("value.converter", "")
	o.Header = p.converter("header.converter", "org.apache.kafka.connect.storage.SimpleHeaderConverter")

	encoder, problems := record.New(o)
	for _, problem := range problems {
		p.refuse(problem.Key, "%s", p.concealAll(problem.Text))
	}
	if len(o.Transforms) == 0 {
		checkedTopic(setting{p.source, "topic"})
	}
	return encoder
}

func makesKey(t record.Transform) bool { return strings.HasSuffix(t.Class, "ValueToKey") }

// converter takes the class and its settings from one place, as Connect does.
func (p *planner) converter(name, fallback string) record.Converter {
	from := p.source
	if !p.has(name) {
		from = p.shared
		for _, stray := range p.names(name + ".") {
			p.ignore("it counts only if the connector sets "+name+" too", stray)
			p.warn("%.200q has no effect, here as in Kafka Connect, unless the connector sets %s too", stray, name)
		}
	}
	class := cmp.Or(from.get(name), fallback)
	if class == "" {
		p.refuse(name, "neither the connector nor the worker's file sets %s; name the converter that the topic's consumers expect", name)
	}
	return record.Converter{Class: class, Props: from.under(name + ".")}
}

func (p *planner) transforms() []record.Transform {
	var transforms []record.Transform
	unused := p.names("transforms.")
	for _, alias := range p.aliases("transforms") {
		prefix := "transforms." + alias + "."
		unused = slices.DeleteFunc(unused, func(name string) bool { return strings.HasPrefix(name, prefix) })
		props := p.under(prefix)
		class := props["type"]
		if class == "" {
			p.refuse(prefix+"type", "transforms lists this alias, but it has no type; name the transform's class")
		}
		if props["predicate"] != "" {
			p.refuse(prefix+"predicate", "the predicate %s is refused: predicates are not supported; remove it", p.quote(prefix+"predicate"))
		}
		for _, own := range []string{"type", "predicate", "negate"} {
			delete(props, own)
		}
		transforms = append(transforms, record.Transform{Alias: alias, Class: class, Props: props})
	}
	p.ignore("transforms does not list this alias", unused...)
	return transforms
}
