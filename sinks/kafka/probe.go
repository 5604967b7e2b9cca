package kafka

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
)

// Probe logs in and describes the topics. It has no transactional id, so it fences nobody.
func (s *sink) Probe(ctx context.Context) (string, error) {
	conn, err := newConnection(s.settings, "")
	if err != nil {
		return "", err
	}
	defer conn.close()
	names := s.settings.topics()
	if s.tolerance.DeadLetterTopic != "" {
		names = append(names, s.tolerance.DeadLetterTopic)
	}
	found := []string{"Kafka answers"}
	for _, name := range names {
		topic, err := conn.describe(ctx, name)
		missing := errors.Is(err, kerr.UnknownTopicOrPartition)
		switch {
		case missing && s.settings.TopicCreation.Disabled && !s.settings.asProducer:
			return "", errNoTopic(name)
		case missing:
			found = append(found, fmt.Sprintf("topic %s has yet to be created", name))
			continue
		case err == nil:
			err = s.checkFit(topic)
		}
		if err != nil {
			return "", explain(err)
		}
		note := fmt.Sprintf("topic %s exists", name)
		if topic.weak() {
			note += fmt.Sprintf(", but with replicas=%d and min.insync.replicas=%d, losing a broker can lose records", topic.replicas, topic.minInSync)
		}
		found = append(found, note)
	}
	return strings.Join(found, "; "), nil
}
