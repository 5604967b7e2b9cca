package conf

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mqbridge/sinks/kafka"
)

const creationPrefix = "topic.creation."

// topicCreation applies the first group that matches the topic, or else the default one.
func (p *planner) topicCreation(topic string) kafka.TopicCreation {
	if !p.shared.flag("topic.creation.enable") {
		p.ignore("the worker's topic.creation.enable is false", p.names(creationPrefix)...)
		return kafka.TopicCreation{Disabled: true}
	}
	chosen := ""
	for _, group := range p.aliases(creationPrefix + "groups") {
		prefix := creationPrefix + group + "."
		included, excluded := p.matches(prefix+"include", topic), p.matches(prefix+"exclude", topic)
		if chosen == "" && group != "default" && included && !excluded {
			chosen = prefix
		}
	}
	chosen = cmp.Or(chosen, creationPrefix+"default.")

	used := []string{creationPrefix + "groups"}
	// A group takes these two from the default group, and nothing else.
	count := func(name string, bits int) int64 {
		key := chosen + name
		if !p.has(key) {
			key = creationPrefix + "default." + name
		}
		used = append(used, key)
		n, err := strconv.ParseInt(cmp.Or(p.get(key), "-1"), 10, bits)
		if err != nil || n == 0 || n < -1 {
			p.refuse(key, "%s is not valid; use a positive whole number, or -1 for the brokers' default", p.quote(key))
		}
		return max(n, 0)
	}
	c := kafka.TopicCreation{Partitions: int32(count("partitions", 32)), ReplicationFactor: int16(count("replication.factor", 16))}

	for _, key := range p.names(creationPrefix) {
		name, ours := strings.CutPrefix(key, chosen)
		switch {
		case slices.Contains(used, key):
		case !ours:
			p.ignore("the topic does not belong to this group", key)
		case !slices.Contains([]string{"include", "exclude", "partitions", "replication.factor"}, name):
			if c.Configs == nil {
				c.Configs = map[string]string{}
			}
			c.Configs[name] = p.get(key)
		}
	}
	return c
}

func (p *planner) matches(key, topic string) bool {
	patterns := p.list(key)
	if len(patterns) == 0 {
		return false
	}
	re := wholeMatch(setting{p.source, key}, strings.Join(patterns, "|"))
	return re != nil && re.MatchString(topic)
}

var topicName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,249}$`)

// checkedTopic lays a bad name at its own key, which the sink's check cannot.
func checkedTopic(v setting) string {
	if v.isSet() && !topicName.MatchString(v.get()) {
		v.refuse("%s is not a Kafka topic name; use up to 249 letters, digits, dots, hyphens and underscores", v.quote())
	}
	return v.get()
}
