package conf

import "slices"

const (
	policyKey         = "connector.client.config.override.policy"
	policyListKey     = "connector.client.config.override.allowlist"
	allowedBrokersKey = "mqbridge.allowed.brokers"
	allowedQMgrsKey   = "mqbridge.allowed.queue.managers"
	publicKey         = "mqbridge.public.providers"

	noCluster  = "the bridge is one process, and keeps connectors and progress in its journal"
	ownTuning  = "the bridge tunes its own producer"
	ownSafety  = "the bridge always waits for all replicas, keeps order, and retries without doubling"
	ownMetrics = "the bridge has metrics of its own"
	ownTLS     = "the bridge negotiates TLS 1.2 or 1.3 with its own choice of algorithms"
	javaCode   = "the bridge cannot run a Java class; remove the key"

	byteSerializer = "org.apache.kafka.common.serialization.ByteArraySerializer"
)

var workerKeys = slices.Concat([]key{
	{name: "group.id"},
	{name: "listeners", typ: typeList},
	{name: "rest.host.name"},
	{name: "rest.port", typ: typeInt, fallback: "8083"},
	{name: "config.providers", typ: typeList},
	{name: "config.providers.*"},
	{name: policyKey, fallback: "All"},
	{name: policyListKey, typ: typeList},
	{name: "topic.creation.enable", typ: typeBoolean, fallback: "true"},
	{name: allowedBrokersKey, typ: typeList},
	{name: allowedQMgrsKey, typ: typeList},
	{name: publicKey, typ: typeList},
},
	ignore("mqbridge.delivery decides, and is exactly-once by default", "exactly.once.source.support"),
	ignore("the connector, converters and transforms are built in", "plugin.path", "plugin.discovery"),
	ignore("the API has the bridge's own login, TLS and headers", "rest.extension.classes", "rest.advertised.*", "listeners.https.*",
		"admin.listeners*", "access.control.*", "response.http.headers.config", "ssl.client.auth"),
	ignore("a connector's topics are always shown", "topic.tracking.*"),
	ignore("the bridge uses the producer's settings for all that a connector does", "consumer.*", "admin.*"),
	ignore(noCluster, "offset.storage.*", "offset.flush.*", "config.storage.*", "status.storage.*", "internal.*", "inter.worker.*", "worker.*",
		"connect.protocol", "heartbeat.interval.ms", "session.timeout.ms", "rebalance.timeout.ms", "scheduled.rebalance.max.delay.ms",
		"task.shutdown.graceful.timeout.ms", "client.rack"),
)

// These stand after a producer's prefix and, for the worker's own connection, without one.
var connectionKeys = slices.Concat([]key{
	{name: "bootstrap.servers", typ: typeList},
	{name: "client.id"},
	{name: "security.protocol", fallback: "PLAINTEXT", choices: []string{"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"}},
	{name: "sasl.mechanism", fallback: "GSSAPI"},
	{name: "sasl.jaas.config", typ: typePassword},
	{name: "ssl.endpoint.identification.algorithm", choices: []string{"https"}},
	{name: "ssl.truststore.type", fallback: "JKS", choices: storeTypes},
	{name: "ssl.truststore.location"},
	{name: "ssl.truststore.password", typ: typePassword},
	{name: "ssl.truststore.certificates", typ: typePassword},
	{name: "ssl.keystore.type", fallback: "JKS", choices: storeTypes},
	{name: "ssl.keystore.location"},
	{name: "ssl.keystore.password", typ: typePassword},
	{name: "ssl.keystore.key", typ: typePassword},
	{name: "ssl.keystore.certificate.chain", typ: typePassword},
	{name: "ssl.key.password", typ: typePassword},
	{name: "ssl.engine.factory.class", refused: javaCode},
	{name: "sasl.login.class", refused: javaCode},
	{name: "sasl.login.callback.handler.class", refused: javaCode},
	{name: "sasl.client.callback.handler.class", refused: javaCode},
},
	ignore("PLAIN and SCRAM do not use it", "sasl.kerberos.*", "sasl.oauthbearer.*", "sasl.login.*"),
	ignore(ownTLS, "ssl.protocol", "ssl.enabled.protocols", "ssl.cipher.suites", "ssl.provider", "ssl.keymanager.algorithm",
		"ssl.trustmanager.algorithm", "ssl.secure.random.implementation", "security.providers"),
	ignore(ownMetrics, "metric.reporters", "metrics.*", "auto.include.jmx.reporter", "enable.metrics.push"),
	ignore(ownTuning, "request.timeout.ms", "retry.backoff.*", "reconnect.backoff.*", "connections.max.idle.ms", "metadata.*",
		"socket.connection.*", "send.buffer.bytes", "receive.buffer.bytes", "client.dns.lookup"),
)

var producerKeys = slices.Concat([]key{
	{name: "compression.type", fallback: "none", choices: []string{"none", "gzip", "snappy", "lz4", "zstd"}},
	{name: "max.request.size", typ: typeInt, least: 1},
	{name: "partitioner.class", harmless: []string{"org.apache.kafka.clients.producer.internals.DefaultPartitioner"},
		refused: "the bridge has only Kafka's default partitioner, so keys would move to other partitions; remove the key if that is acceptable"},
	{name: "partitioner.ignore.keys", typ: typeBoolean, harmless: []string{"false"},
		refused: "the bridge always partitions by key; remove the key if that is acceptable"},
	{name: "interceptor.classes", refused: "an interceptor may change records, and " + javaCode},
	{name: "key.serializer", harmless: []string{byteSerializer}, refused: "a serializer would change the key's bytes; use key.converter"},
	{name: "value.serializer", harmless: []string{byteSerializer}, refused: "a serializer would change the value's bytes; use value.converter"},
},
	ignore(ownSafety, "acks", "enable.idempotence", "retries", "max.in.flight.requests.per.connection", "delivery.timeout.ms", "max.block.ms"),
	ignore("the bridge runs its own transactions; see mqbridge.transactional.id.prefix", "transactional.id", "transaction.timeout.ms"),
	ignore(ownTuning, "batch.size", "linger.ms", "buffer.memory", "compression.gzip.level", "compression.lz4.level", "compression.zstd.level",
		"partitioner.adaptive.partitioning.enable", "partitioner.availability.timeout.ms"),
)

func ignore(reason string, names ...string) []key {
	keys := make([]key, len(names))
	for i, name := range names {
		keys[i] = key{name: name, ignored: reason}
	}
	return keys
}
