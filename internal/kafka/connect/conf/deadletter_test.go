package conf

import (
	"fmt"
	"strings"
	"testing"
)

func planWithRouter(t *testing.T, deadLetters, regex, replacement string) *Plan {
	return worker(t, "", Allowed{}).Plan(orders(
		"errors.tolerance", "all", deadLetterTopicKey, deadLetters,
		"transforms", "r", "transforms.r.type", "org.apache.kafka.connect.transforms.RegexRouter",
		"transforms.r.regex", regex, "transforms.r.replacement", replacement,
	), nil, false)
}

func TestTheDeadLetterTopicIsRouted(t *testing.T) {
	p := usable(t, planWithRouter(t, "dead", "(.+)", "eu.$1"))
	if p.Kafka.Topic != "eu.orders" || p.Tolerance.DeadLetterTopic != "eu.dead" {
		t.Errorf("the topics are %s and %s", p.Kafka.Topic, p.Tolerance.DeadLetterTopic)
	}
	refused(t, planWithRouter(t, "dead", "dead", "no good"), deadLetterTopicKey, "RegexRouter")
}

func TestDeadLettersStayApartFromGoodRecords(t *testing.T) {
	p := usable(t, planWithRouter(t, "dead", ".+", "all"))
	if p.Tolerance.DeadLetterTopic != "dead" || !strings.Contains(fmt.Sprint(p.Warnings), "unrouted") {
		t.Errorf("the topic is %s, with the warnings %q", p.Tolerance.DeadLetterTopic, p.Warnings)
	}
	refused(t, planWithRouter(t, "all", ".+", "all"), deadLetterTopicKey, "name another")
}
