package conf

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"mqbridge/sinks/kafka"
)

const (
	maxKeys    = 1000
	maxAliases = 100
)

// A planner reads a connector's config over the worker's.
type planner struct {
	*source
	shared *source
}

// Plan translates a connector's config. It reads the files and variables that
// the config and the worker refer to, and uses no network. Only the operator's
// own files are trusted.
func (w *Worker) Plan(c Config, own Listener, trusted bool) *Plan {
	found := &findings{}
	plan := &Plan{Name: strings.TrimSpace(c["name"])}
	if len(c) > maxKeys {
		found.refuse("name", "the config has more than %d keys; remove those that it does not need", maxKeys)
		plan.Problems = found.problems
		return plan
	}
	p := &planner{w.connectorSource(found, c, trusted), w.source(found)}
	plan.conceal = p.concealAll
	p.checkPolicy()
	p.check()
	p.checkAcrossKeys()

	plan.Input = p.input(own, w.plaintext)
	plan.Tasks, plan.BatchSize = p.number("tasks.max"), p.number("mq.batch.size")
	plan.MinBackoff, plan.MaxBackoff = p.delay("mq.reconnect.delay.min.ms"), p.delay("mq.reconnect.delay.max.ms")
	plan.DeadLetterQueue = checkedQueue(p.inherited("mqbridge.dead.letter.queue"))
	plan.Encoder = p.encoder(plan.Input)
	topic := p.get("topic")
	if plan.Encoder != nil {
		topic = plan.Encoder.Topic()
	}
	plan.Kafka = p.kafka(plan.Name, topic)
	if plan.Input.Local && plan.Kafka.Delivery == "exactly-once" && !p.has("mq.batch.size") {
		plan.BatchSize = 0 // Here the default would bound neither a unit of work nor repeats.
	}
	plan.Tolerance = p.tolerance(plan)
	if len(found.problems) == 0 {
		// The sink has the last word, so that a plan without problems can start.
		if _, err := kafka.NewWithEncoder(plan.Kafka, plan.Encoder, plan.Tolerance); err != nil {
			p.refuse("topic", "%s", p.concealAll(err.Error()))
		}
	}
	plan.Treatments, plan.Problems, plan.Warnings = p.treatments(), found.problems, found.warnings
	return plan
}

// Conceal puts the connector's and the worker's references back where text,
// such as a sink's error, quotes what they resolved to.
func (p *Plan) Conceal(text string) string {
	if p.conceal == nil {
		return text
	}
	return p.conceal(text)
}

// delay reads milliseconds, up to a day so that doubling them cannot overflow.
func (p *planner) delay(name string) time.Duration {
	const day = 24 * 60 * 60 * 1000
	return time.Duration(min(p.number(name), day)) * time.Millisecond
}

// inherited returns the connector's setting of a key that the worker may have too.
func (p *planner) inherited(name string) setting {
	return client{{p.source, ""}, {p.shared, ""}}.find(name)
}

func (p *planner) concealAll(text string) string { return p.shared.conceal(p.conceal(text)) }

// aliases returns a list whose entries each name a group of keys.
func (p *planner) aliases(name string) []string {
	if p.refers(name) {
		p.refuse(name, "an alias is part of other keys' names, so it cannot come from a reference; write it out")
		return nil
	}
	aliases := p.list(name)
	if len(aliases) > maxAliases || len(slices.Compact(slices.Sorted(slices.Values(aliases)))) < len(aliases) {
		p.refuse(name, "list each alias once, and at most %d", maxAliases)
		return nil
	}
	return aliases
}

func (p *planner) checkAcrossKeys() {
	if strings.ContainsFunc(p.get("name"), unicode.IsControl) {
		p.refuse("name", `the name holds a control character; remove it or, in a properties file, write \uXXXX for what is not ASCII`)
	}
	if !IsConnectorClass(p.get("connector.class")) {
		p.refuse("connector.class", "the connector %s is not supported; the bridge runs only %s", p.quote("connector.class"), ConnectorClass)
	}
	const first, longest = "mq.reconnect.delay.min.ms", "mq.reconnect.delay.max.ms"
	if p.number(longest) < p.number(first) {
		p.refuse(longest, "it is less than %s; raise it", first)
	}
	if p.inherited("mqbridge.delivery").get() == "at-least-once" && p.get("exactly.once.support") == "required" {
		p.refuse("exactly.once.support", "exactly once is required, but mqbridge.delivery is at-least-once; remove one of them")
	}
}

func (p *planner) kafka(name, topic string) kafka.Settings {
	producer := client{{p.source, overridePrefix}, {p.shared, producerPrefix}}
	if !p.trusted {
		p.guardCredentials(producer)
	}
	k := producer.connection()
	// Brokers may hold quotas for the client id that Connect gives a task.
	k.ClientID = cmp.Or(k.ClientID, "connector-producer-"+name+"-0")
	k.Compression = producer.get("compression.type")
	size := producer.find("max.request.size")
	k.MaxRecordBytes = size.from.number(size.name)

	k.Topic, k.TopicCreation = topic, p.topicCreation(topic)
	k.Delivery = p.inherited("mqbridge.delivery").get()
	k.StateTopic = checkedTopic(p.inherited("mqbridge.state.topic"))
	k.TransactionalIDPrefix = p.inherited("mqbridge.transactional.id.prefix").get()
	return k
}

func (p *planner) tolerance(plan *Plan) kafka.Tolerance {
	if p.get("errors.tolerance") != "all" {
		p.ignore("errors.tolerance is not all", deadLetterTopicKey, "errors.deadletterqueue.context.headers.enable")
		return kafka.Tolerance{}
	}
	t := kafka.Tolerance{DeadLetterTopic: p.deadLetterTopic(plan)}
	if t.Discard = t.DeadLetterTopic == "" && plan.DeadLetterQueue == ""; t.Discard {
		p.warn("errors.tolerance=all discards each message that cannot be delivered; set %s or mqbridge.dead.letter.queue to keep them", deadLetterTopicKey)
	}
	return t
}

// deadLetterTopic is routed, because IBM's dead letters are ordinary records to
// Connect's transforms. It is never the topic of the good records.
func (p *planner) deadLetterTopic(plan *Plan) string {
	key := setting{p.source, deadLetterTopicKey}
	named := checkedTopic(key)
	if named == "" || plan.Encoder == nil {
		return named
	}
	routed := plan.Encoder.Route(named)
	switch {
	case !topicName.MatchString(routed):
		key.refuse("a RegexRouter turns %s into what is not a Kafka topic name; change the name or the router", key.quote())
	case routed != plan.Kafka.Topic:
		return routed
	case named == plan.Kafka.Topic:
		key.refuse("%s is the topic of the good records; name another", key.quote())
	default:
		p.warn("a RegexRouter would mix dead letters with the good records, so they go to %s unrouted", key.quote())
	}
	return named
}
