package conf

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mqbridge/mqcore/message"
	"mqbridge/sinks/kafka"
)

func plan(c Config) *Plan {
	return DefaultWorker([]string{"localhost:9092"}, Allowed{}).Plan(c, ownListener, false)
}

func TestTheDefaultBatchSizeHoldsOnlyWhereItBoundsSomething(t *testing.T) {
	for name, test := range map[string]struct {
		config Config
		want   int
	}{
		"local":         {orders(), 0},
		"given":         {orders("mq.batch.size", "250"), 250},
		"at least once": {orders("mqbridge.delivery", "at-least-once"), 250},
		"remote":        {remote(), 250},
	} {
		if got := usable(t, plan(test.config)).BatchSize; got != test.want {
			t.Errorf("%s: got %d, want %d", name, got, test.want)
		}
	}
}

func TestAConfigBecomesASinkWithConnectsDefaults(t *testing.T) {
	p := usable(t, plan(orders()))
	want := kafka.Settings{Brokers: []string{"localhost:9092"}, Topic: "orders", ClientID: "connector-producer-orders-0", Compression: "none", Delivery: "exactly-once"}
	if !reflect.DeepEqual(p.Kafka, want) || p.Tasks != 2 || p.MinBackoff.Milliseconds() != 64 || p.MaxBackoff.Milliseconds() != 8192 ||
		len(p.Treatments) != len(orders()) || p.Warnings != nil {
		t.Errorf("got %+v", p)
	}
}

func TestWhatIsUnsupportedOrWrongIsRefusedAtItsKey(t *testing.T) {
	for _, c := range [][]string{
		{"connector.class", "io.example.Other", "io.example.Other"},
		{"mq.record.builder", "com.example.Builder", "com.example.Builder"},
		{"value.converter", "io.confluent.connect.avro.AvroConverter", "AvroConverter"},
		{"transforms.t.type", "org.apache.kafka.connect.transforms.MaskField$Value", "MaskField", "transforms", "t"},
		{"transforms.t.predicate", "p", "predicates", "transforms", "t"},
		{"transforms", "t,t", "once"},
		{"predicates", "isNull", "isNull"},
		{"mq.ccdt.url", "file:///ccdt.json", "CCDT"},
		{"producer.override.partitioner.class", "com.example.Parts", "com.example.Parts"},
		{"producer.override.partitioner.ignore.keys", "TRUE", "by key"},
		{"producer.override.interceptor.classes", "com.example.Trace", "com.example.Trace"},
		{"producer.override.value.serializer", "com.example.Bytes", "com.example.Bytes"},
		{"producer.override.sasl.mechanism", "", "GSSAPI", "producer.override.security.protocol", "SASL_SSL"},
		{"producer.override.bootstrap.servers", "localhost", "host:port"},
		{"mq.batch.size", "0", "at least 1"},
		{"mq.message.body.jms", "yes", "true, false"},
		{"mq.record.builder.key.header", "jmsmessageid", "JMSMessageID"},
		{"key.converter", "", "neither", "mq.record.builder.key.header", "JMSMessageID"},
		{"value.converter", "", "neither"},
		{"mq.reconnect.delay.max.ms", "20", "less than"},
		{"exactly.once.support", "required", "at-least-once", "mqbridge.delivery", "at-least-once"},
		{"topic", "a b", "topic name"},
		{"mq.queue", " ", "required"},
		{nameListKey, "localhost:1414", "host(port)"},
		{"topic.creation.default.partitions", "0", "positive"},
	} {
		p := plan(orders(slices.Concat(c[:2], c[3:])...))
		refused(t, p, c[0], c[2])
		if got := treatment(p.Treatments, c[0]); got.Kind != Refused {
			t.Errorf("%s is treated as %+v", c[0], got)
		}
	}
}

func TestKeysWithoutEffectSayWhy(t *testing.T) {
	for _, c := range []struct {
		key, value string
		kind       Kind
		note       string
	}{
		{"mq.bath.size", "1", Unknown, "did you mean mq.batch.size?"},
		{"MQ.Queue", "Q", Unknown, "did you mean mq.queue?"},
		{"producer.acks", "1", Unknown, "did you mean producer.override.acks?"},
		{"producer.override.acks", "1", Ignored, "all replicas"},
		{"producer.override.key.serializer", byteSerializer, Ignored, "changes nothing"},
		{"producer.override.ssl.truststore.location", "/none", Ignored, "does not use SSL"},
		{"mq.ssl.keystore.location", "/none", Ignored, "local"},
		{"mq.exactly.once.state.queue", "STATE", Applied, ""},
		{"transforms.old.type", "Cast", Ignored, "does not list"},
		{deadLetterTopicKey, "dead", Ignored, "errors.tolerance"},
	} {
		p := usable(t, plan(orders(c.key, c.value)))
		if got := treatment(p.Treatments, c.key); got.Kind != c.kind || !strings.Contains(got.Note, c.note) || (len(p.Warnings) == 1) != (c.kind == Unknown) {
			t.Errorf("%s: got %+v, warnings %q", c.key, got, p.Warnings)
		}
	}
}

func TestTheNameListAloneDecidesTheInput(t *testing.T) {
	for list, want := range map[string]string{
		"": "local queue ORDERS.COPY", "localhost": "local queue ORDERS.COPY", " localhost (1414), ": "local queue ORDERS.COPY",
		"localhost(1415)":          "queue ORDERS.COPY on queue manager QM1 at localhost:1415, channel APP",
		"localhost(1414),::1(141)": "queue ORDERS.COPY on queue manager QM1 at localhost:1414, [::1]:141, channel APP",
	} {
		if got := usable(t, plan(remote(nameListKey, list))).Input.String(); got != want {
			t.Errorf("%q gave %s", list, got)
		}
	}
	refused(t, plan(remote("mq.channel.name", "")), "mq.channel.name", "needs a channel")
}

func TestAConverterAndItsSettingsComeFromOnePlace(t *testing.T) {
	w := worker(t, "value.converter="+jsonConverter+"\nvalue.converter.schemas.enable=false\n", Allowed{})
	m := &message.Record{Message: message.Message{Body: []byte("hi")}}
	for want, c := range map[string]Config{
		`"aGk="`: orders("value.converter", "", "value.converter.schemas.enable", "true"),
		`{"schema":{"type":"bytes","optional":true},"payload":"aGk="}`: orders("value.converter", jsonConverter),
	} {
		c["mq.message.body.jms"] = "false"
		if r, err := usable(t, w.Plan(c, nil, false)).Encoder.Encode(m); err != nil || string(r.Value) != want {
			t.Errorf("got %s, %v, want %s", r.Value, err, want)
		}
	}
}

func TestOverridesBeatTheWorkerWithinItsPolicy(t *testing.T) {
	const shared = "producer.compression.type=gzip\nproducer.max.request.size=5000\nmqbridge.delivery=at-least-once\n"
	c := orders("producer.override.compression.type", "ZSTD")
	if k := usable(t, worker(t, shared, Allowed{}).Plan(c, nil, false)).Kafka; k.Compression != "zstd" || k.MaxRecordBytes != 5000 || k.Delivery != "at-least-once" {
		t.Errorf("got %+v", k)
	}
	for _, policy := range []string{"None", "Principal", "Allowlist"} {
		refused(t, worker(t, policyKey+"="+policy, Allowed{}).Plan(c, nil, true), "producer.override.compression.type", policyKey)
	}
	usable(t, worker(t, policyKey+"=Principal", Allowed{}).Plan(orders("producer.override.security.protocol", "SSL"), nil, true))
}

func TestOnlyAToleranceWithNowhereToPutAMessageDiscardsIt(t *testing.T) {
	for key, want := range map[string]kafka.Tolerance{"mq.user.name": {Discard: true}, deadLetterTopicKey: {DeadLetterTopic: "DEAD"}, "mqbridge.dead.letter.queue": {}} {
		if p := usable(t, plan(orders("errors.tolerance", "ALL", key, "DEAD"))); p.Tolerance != want || (p.Warnings != nil) != want.Discard {
			t.Errorf("with %s: got %+v, %q", key, p.Tolerance, p.Warnings)
		}
	}
}

func TestTheFirstGroupThatMatchesTheRoutedTopicCreatesIt(t *testing.T) {
	c := orders("transforms", "r", "transforms.r.type", "org.apache.kafka.connect.transforms.RegexRouter", "transforms.r.regex", "(.*)", "transforms.r.replacement", "eu.$1")
	for name, value := range map[string]string{
		"groups": "a,b,c", "default.partitions": "3", "default.replication.factor": "2", "default.retention.ms": "1",
		"a.include": ".*", "a.exclude": `x, eu\..*`, "a.partitions": "5",
		"b.include": `eu\.orders`, "b.partitions": "7", "b.cleanup.policy": "compact", "c.include": ".*", "c.partitions": "9",
	} {
		c[creationPrefix+name] = value
	}
	want := kafka.TopicCreation{Partitions: 7, ReplicationFactor: 2, Configs: map[string]string{"cleanup.policy": "compact"}}
	if got := usable(t, plan(c)).Kafka; got.Topic != "eu.orders" || !reflect.DeepEqual(got.TopicCreation, want) {
		t.Errorf("got %+v", got)
	}
}

func TestTheWorkerFileIsCheckedWhenItIsRead(t *testing.T) {
	w := worker(t, "group.id=g\nlisteners=HTTP://localhost:8084\nplugin.path=/p\nofset.storage=x\n"+withLogin, Allowed{})
	if w.GroupID() != "g" || w.RESTAddr() != "localhost:8084" || w.Kafka().SASL.Username != "worker" ||
		treatment(w.Treatments(), "plugin.path").Kind != Ignored || len(w.Warnings()) != 1 {
		t.Errorf("got %q, %v, %q", w.RESTAddr(), w.Treatments(), w.Warnings())
	}
	if addr := worker(t, "", Allowed{}).RESTAddr(); addr != ":8083" {
		t.Errorf("the default address is %q", addr)
	}
	for text, cause := range map[string]string{
		"producer.partitioner.class=x.Y":                   "line 2: producer.partitioner.class",
		"security.protocol=SASL_SSL":                       "GSSAPI",
		"config.providers=v\nconfig.providers.v.class=x.V": "x.V",
		"listeners=https://:8443":                          "http://",
		"connector.class=MQSource":                         "worker's file first",
	} {
		if _, err := ReadWorker(write(t, "w", "bootstrap.servers=localhost:9092\n"+text), Allowed{}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestEveryKeyOfTheConnectorAndTheBridgeIsDefinedAndDocumented(t *testing.T) {
	if n := len(ConnectorDefinitions()); n != 35 {
		t.Errorf("the connector has %d keys, want 35", n)
	}
	page, err := os.ReadFile("../../../../docs/connect-config.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range Definitions() {
		if d.Documentation == "" || !strings.Contains(string(page), "`"+d.Name+"`") {
			t.Errorf("%s is not documented", d.Name)
		}
	}
}
