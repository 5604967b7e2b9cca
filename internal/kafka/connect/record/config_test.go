package record

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

type keys = map[string]string

const null = "<null>"

var (
	asText      = keys{"mq.message.body.jms": "true", "value.converter": stringConverter}
	asJSON      = keys{"mq.record.builder": jsonBuilder, "value.converter": jsonConverter, "value.converter.schemas.enable": "false"}
	withSchemas = keys{"mq.record.builder.json.schemas.enable": "true"}
	withHeaders = keys{"mq.jms.properties.copy.to.kafka.headers": "true"}
)

// optionsOf reads a connector's keys. Later choices win.
func optionsOf(choices ...keys) Options {
	k := keys{"topic": "orders", "mq.queue": "ORDERS", "mq.record.builder": defaultBuilder, "key.converter": stringConverter, "value.converter": byteArrayConverter}
	for _, choice := range choices {
		maps.Copy(k, choice)
	}
	under := func(prefix string) keys {
		props := keys{}
		for key, value := range k {
			if name, ok := strings.CutPrefix(key, prefix+"."); ok {
				props[name] = value
			}
		}
		return props
	}
	converter := func(key string) Converter { return Converter{k[key], under(key)} }
	o := Options{
		Topic: k["topic"], Queue: k["mq.queue"], Builder: k["mq.record.builder"],
		KeyHeader: k["mq.record.builder.key.header"], BridgeKey: k["mqbridge.key"],
		JSONSchemaContent: k["mq.record.builder.json.schema.content"],
		BodyJMS:           k["mq.message.body.jms"] == "true",
		CopyProperties:    k["mq.jms.properties.copy.to.kafka.headers"] == "true",
		ReadMQMD:          k["mq.message.mqmd.read"] == "true",
		JSONSchemas:       k["mq.record.builder.json.schemas.enable"] == "true",
		IDHeaders:         k["mqbridge.id.headers"] != "false",
		ContextHeaders:    k["errors.deadletterqueue.context.headers.enable"] == "true",
		Key:               converter("key.converter"), Value: converter("value.converter"), Header: converter("header.converter"),
	}
	for _, alias := range strings.FieldsFunc(k["transforms"], func(r rune) bool { return r == ',' }) {
		o.Transforms = append(o.Transforms, Transform{alias, k["transforms."+alias+".type"], under("transforms." + alias)})
	}
	return o
}

func mustEncoder(t testing.TB, choices ...keys) *Encoder {
	t.Helper()
	e, problems := New(optionsOf(choices...))
	if problems != nil {
		t.Fatal(problems)
	}
	return e
}

// transform is a config with one transform, and its settings as names and values.
func transform(class string, settings ...string) keys {
	k := keys{"transforms": "t", "transforms.t.type": class}
	for setting := range slices.Chunk(settings, 2) {
		k["transforms.t."+setting[0]] = setting[1]
	}
	return k
}

func TestWhatWouldChangeTheBytesIsRefusedByName(t *testing.T) {
	for _, c := range []struct {
		keys      keys
		key, text string
	}{
		{keys{"value.converter": "io.confluent.connect.avro.AvroConverter"}, "value.converter", "AvroConverter"},
		{keys{"key.converter": simpleHeaderConverter}, "key.converter", "SimpleHeaderConverter"},
		{keys{"key.converter": ""}, "key.converter", "not set"},
		{keys{"header.converter": "com.example.Headers"}, "header.converter", "com.example.Headers"},
		{keys{"key.converter.converter.encoding": "UTF-16"}, "key.converter.converter.encoding", "UTF-8"},
		{keys{"value.converter": "Json", "value.converter.schemas.enable": "no"}, "value.converter.schemas.enable", "true or false"},
		{keys{"mq.record.builder": "com.example.XmlBuilder"}, "mq.record.builder", "com.example.XmlBuilder"},
		{keys{"mq.record.builder.key.header": "jmsmessageid"}, "mq.record.builder.key.header", "JMSMessageID"},
		{keys{"mqbridge.key": "Reply"}, "mqbridge.key", "ReplyToQ"},
		{keys{"mqbridge.key": "MsgId", "mq.record.builder.key.header": keyGroupID}, "mqbridge.key", "keep one"},
		{keys{"mq.record.builder": jsonBuilder, "mq.record.builder.json.schemas.enable": "true", "mq.record.builder.json.schema.content": `{"type":"object"}`},
			"mq.record.builder.json.schema.content", "struct"},
		{transform("org.apache.kafka.connect.transforms.MaskField$Value"), "transforms.t.type", "MaskField"},
		{transform(valueToKey), "transforms.t.fields", "required"},
		{transform(valueToKey, "fields", "id", "predicate", "p"), "transforms.t.predicate", "not supported"},
		{transform(regexRouter, "regex", "(?=a)", "replacement", "b"), "transforms.t.regex", "look-around"},
		{transform(regexRouter, "regex", "(a)", "replacement", "$2"), "transforms.t.replacement", "no group"},
	} {
		e, problems := New(optionsOf(c.keys))
		if e != nil || len(problems) != 1 || problems[0].Key != c.key || !strings.Contains(problems[0].Text, c.text) {
			t.Errorf("%v: got %v, want %s: %s", c.keys, problems, c.key, c.text)
		}
	}
}

func TestEveryListedPluginIsAccepted(t *testing.T) {
	for _, p := range Plugins() {
		mustEncoder(t, map[string]keys{
			"converter":        {"value.converter": p.Class},
			"header_converter": {"header.converter": p.Class},
			"transformation":   transform(p.Class, "field", "a", "fields", "a", "regex", "a", "replacement", "b"),
		}[p.Type])
	}
}

func TestRegexRouterReplacesAsJavaDoes(t *testing.T) {
	for _, c := range [][3]string{
		{"(.*)", "$1_v2", "orders_v2"},
		{"(ord)ers", "$12", "ord2"},
		{"(?<stem>ord).*", `${stem}\.$0`, "ord.orders"},
		{"ord", "other", "orders"},
		{"o.*?", "X", "Xrders"},
	} {
		if got := mustEncoder(t, transform(regexRouter, "regex", c[0], "replacement", c[1])).Topic(); got != c[2] {
			t.Errorf("%s to %s gives %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestNotesWarnOfWhatConsumersMayNotExpect(t *testing.T) {
	for want, k := range map[string]keys{
		"compacted topic": asText, "stays in front": nil, "[B@": {"value.converter": stringConverter},
		"refuses every text message": {"mq.message.body.jms": "true"},
	} {
		if notes := strings.Join(mustEncoder(t, k).Notes(), "\n"); !strings.Contains(notes, want) {
			t.Errorf("%v: no note of %q in:\n%s", k, want, notes)
		}
	}
}
