package kafka

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// defaultMaxBatchBytes is Kafka's default max.message.bytes.
	defaultMaxBatchBytes = 1048588
	// largestBatchBytes leaves room for a request's framing in the 100 MiB that brokers read by default.
	largestBatchBytes = 100<<20 - 64<<10
)

// stateTopicConfig rolls segments early, because compaction skips the one being written.
var stateTopicConfig = map[string]*string{
	"cleanup.policy": new("compact"),
	"segment.bytes":  new("16777216"),
}

// topicInfo is what the brokers say of a topic.
type topicInfo struct {
	name, id      string
	replicas      int
	minInSync     int
	maxBatchBytes int
	cleanupPolicy string
}

func (t topicInfo) compacted() bool { return strings.Contains(t.cleanupPolicy, "compact") }

func (t topicInfo) weak() bool { return t.replicas < 3 || t.minInSync < 2 }

func (s Settings) topics() []string {
	if s.transactional() {
		return []string{s.Topic, s.StateTopic}
	}
	return []string{s.Topic}
}

// prepareTopics finds or creates the sink's topics, checks that they are fit
// for use, and returns their ids.
func (s *sink) prepareTopics(ctx context.Context) (d destination, err error) {
	creation := s.settings.TopicCreation
	configs := map[string]*string{}
	for name, value := range creation.Configs {
		configs[name] = &value
	}
	if s.topic, err = s.ensureTopic(ctx, s.settings.Topic, creation.Partitions, configs); err != nil {
		return d, err
	}
	if err := s.checkFit(s.topic); err != nil {
		return d, err
	}
	written := []topicInfo{s.topic}
	if name := s.tolerance.DeadLetterTopic; name != "" {
		// Topic's configs could compact dead letters away, or refuse them for the same size.
		if s.deadLetters, err = s.ensureTopic(ctx, name, 0, nil); err != nil {
			return d, err
		}
		written = append(written, s.deadLetters)
	}
	for _, topic := range written {
		s.conn.maxBatchBytes.Store(topic.name, int32(topic.maxBatchBytes)) //nolint:gosec // At most largestBatchBytes.
	}
	if !s.settings.transactional() {
		s.warnIfWeak(written...)
		return d, nil
	}
	markers, err := s.ensureTopic(ctx, s.settings.StateTopic, 1, stateTopicConfig)
	if errors.Is(err, kerr.TopicAuthorizationFailed) {
		err = fmt.Errorf("%w; to do without a state topic, %s", err, stepAtLeastOnce)
	}
	if err != nil {
		return d, err
	}
	if err := s.checkFit(markers); err != nil {
		return d, err
	}
	s.warnIfWeak(append(written, markers)...)
	return destination{Topic: topicID{s.topic.name, s.topic.id}, StateTopic: topicID{markers.name, markers.id}}, nil
}

// checkFit refuses a topic whose cleanup policy does not suit its part.
func (s *sink) checkFit(t topicInfo) error {
	if l, ok := s.encoder.(*layout); ok && t.name == s.settings.Topic && !l.keyed() && t.compacted() {
		return fmt.Errorf("topic %s is compacted, so it takes only records with a key; set key, or use another topic", t.name)
	}
	if s.settings.transactional() && t.name == s.settings.StateTopic && t.cleanupPolicy != "compact" {
		return fmt.Errorf("state topic %s has cleanup.policy=%s, which would delete the sink's progress; set it to compact", t.name, t.cleanupPolicy)
	}
	return nil
}

func errNoTopic(name string) error {
	return fmt.Errorf("topic %s does not exist; create it, or remove topicCreation.disabled", name)
}

func (s *sink) ensureTopic(ctx context.Context, name string, partitions int32, config map[string]*string) (topicInfo, error) {
	topic, err := s.conn.describe(ctx, name)
	switch {
	case !errors.Is(err, kerr.UnknownTopicOrPartition):
		return topic, err
	case name == s.state.Topic.Name || name == s.state.StateTopic.Name:
		return topic, fmt.Errorf("topic %s, which this sink has used, no longer exists; if it was deleted on purpose, run bridge sink reset %s", name, s.session.Name)
	case s.settings.TopicCreation.Disabled && !s.settings.asProducer:
		return topic, errNoTopic(name)
	case s.settings.TopicCreation.Disabled && name != s.conn.stateTopic:
		return s.conn.autoCreate(ctx, name)
	}
	err = s.conn.watch(ctx, stepLimit, func(ctx context.Context) error {
		replicas := s.settings.TopicCreation.ReplicationFactor
		_, err := kadm.NewClient(s.conn.client).CreateTopic(ctx, cmp.Or(partitions, -1), cmp.Or(replicas, -1), config, name)
		if err == nil {
			s.session.Logger.Info("created a Kafka topic", "topic", name)
		} else if !errors.Is(err, kerr.TopicAlreadyExists) {
			return fmt.Errorf("topic %s does not exist, and creating it failed: %w", name, err)
		}
		topic, err = s.conn.awaitTopic(ctx, name)
		return err
	})
	return topic, err
}

// autoCreate asks for a topic as a producer does. Brokers give the same answer
// whether or not they then create it, so it waits a little to see.
func (c *connection) autoCreate(ctx context.Context, name string) (topicInfo, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics, request.AllowAutoTopicCreation = []kmsg.MetadataRequestTopic{{Topic: &name}}, true
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if _, err := request.RequestWith(ctx, c.client); err != nil {
		return topicInfo{}, fmt.Errorf("look up topic %s: %w", name, err)
	}
	topic, err := c.awaitTopic(ctx, name)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("topic %s does not exist, and the brokers have not created it; create it, or turn on topic creation", name)
	}
	return topic, err
}

// warnIfWeak warns once per sink, not at each reconnection. Kafka acknowledges
// a write before it is on disk, so its replicas are all that protect it.
func (s *sink) warnIfWeak(topics ...topicInfo) {
	for _, t := range topics {
		if !s.warned && t.weak() {
			s.session.Logger.Warn("losing one broker can lose what this Kafka topic has acknowledged; give it 3 replicas and min.insync.replicas=2",
				"topic", t.name, "replicas", t.replicas, "minInSync", t.minInSync)
		}
	}
	s.warned = true
}

func (c *connection) clusterID(ctx context.Context) (string, error) {
	response, err := c.metadata(ctx)
	if err != nil || response.ClusterID == nil {
		return "", err
	}
	return *response.ClusterID, nil
}

// awaitTopic describes a new topic, of which the brokers learn a little after the controller.
func (c *connection) awaitTopic(ctx context.Context, name string) (topicInfo, error) {
	for {
		topic, err := c.describe(ctx, name)
		if !kerr.IsRetriable(err) {
			return topic, err
		}
		select {
		case <-ctx.Done():
			return topic, err
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (c *connection) describe(ctx context.Context, name string) (topicInfo, error) {
	topic := topicInfo{name: name}
	response, err := c.metadata(ctx, name)
	if err != nil {
		return topic, err
	}
	if len(response.Topics) != 1 {
		return topic, fmt.Errorf("look up topic %s: %w", name, kerr.UnknownTopicOrPartition)
	}
	found := response.Topics[0]
	if err := kerr.ErrorForCode(found.ErrorCode); err != nil {
		return topic, fmt.Errorf("look up topic %s: %w", name, err)
	}
	if found.TopicID != [16]byte{} {
		topic.id = base64.RawURLEncoding.EncodeToString(found.TopicID[:])
	}
	if len(found.Partitions) > 0 {
		topic.replicas = len(found.Partitions[0].Replicas)
	}
	err = c.readConfig(ctx, &topic)
	return topic, err
}

// readConfig fills in the fields that come from the topic's configuration.
func (c *connection) readConfig(ctx context.Context, topic *topicInfo) error {
	values := map[string]string{}
	err := c.watch(ctx, stepLimit, func(ctx context.Context) error {
		resources, err := kadm.NewClient(c.client).DescribeTopicConfigs(ctx, topic.name)
		if err != nil {
			return err
		}
		resource, err := resources.On(topic.name, nil)
		for _, config := range resource.Configs {
			values[config.Key] = config.MaybeValue()
		}
		return cmp.Or(err, resource.Err)
	})
	if errors.Is(err, kerr.TopicAuthorizationFailed) && c.assumedBatchBytes > 0 && topic.name != c.stateTopic {
		topic.maxBatchBytes = min(c.assumedBatchBytes, largestBatchBytes)
		return nil
	}
	if err != nil {
		return fmt.Errorf("read the configuration of topic %s: %w", topic.name, err)
	}
	// Services that imitate Kafka leave some values out.
	limit, _ := strconv.Atoi(values["max.message.bytes"])
	topic.maxBatchBytes = min(cmp.Or(limit, defaultMaxBatchBytes), largestBatchBytes)
	topic.minInSync, _ = strconv.Atoi(values["min.insync.replicas"])
	topic.cleanupPolicy = values["cleanup.policy"]
	return nil
}
