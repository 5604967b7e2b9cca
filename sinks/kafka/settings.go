package kafka

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/internal/support/secret"
	"mqbridge/internal/support/tlsconfig"
)

const (
	defaultStateTopic            = "mqbridge.state"
	defaultTransactionalIDPrefix = "mqbridge-"

	exactlyOnce = "exactly-once"
	atLeastOnce = "at-least-once"
)

// Secret is text that is never printed or logged.
type Secret = secret.Value

// TLS says how to verify the brokers, and how to prove who the sink is.
type TLS = tlsconfig.Settings

// TLSMaterial is certificates that are already in memory, for TLS.Material.
type TLSMaterial = tlsconfig.Material

// Settings is the kafka block of a sink. Brokers and Topic are required; for
// the rest, the zero value is the default.
type Settings struct {
	// Brokers are host:port addresses from which the cluster is discovered.
	Brokers []string `yaml:"brokers"`
	Topic   string   `yaml:"topic"`

	// Key is "none", the default, or "MsgId", "CorrelId", "GroupId", "ReplyToQ", "SourceQueue" or "property:NAME".
	Key string `yaml:"key"`
	// Value is "bytes", the default, or "text" or "record".
	Value string `yaml:"value"`
	// Headers is "all", the default, or "ids".
	Headers string `yaml:"headers"`

	// Delivery is "exactly-once", the default, or "at-least-once".
	Delivery string `yaml:"delivery"`
	// Compression is "snappy", the default, or "none", "gzip", "lz4" or "zstd".
	Compression string `yaml:"compression"`
	// TransactionalIDPrefix starts the sink's transactional id. The default is "mqbridge-".
	TransactionalIDPrefix string `yaml:"transactionalIdPrefix"`
	// StateTopic is the compacted topic of progress markers. The default is "mqbridge.state".
	StateTopic string `yaml:"stateTopic"`
	// ClientID names the sink in the brokers' logs and quotas. The default is "mqbridge".
	ClientID string `yaml:"clientId"`
	// MaxRecordBytes, unless 0, refuses a larger record even if Topic would take it.
	MaxRecordBytes int `yaml:"maxRecordBytes"`

	TopicCreation TopicCreation `yaml:"topicCreation"`
	TLS           TLS           `yaml:"tls"`
	SASL          SASL          `yaml:"sasl"`

	// asProducer is set by NewWithEncoder, which says what it changes.
	asProducer bool
}

// TopicCreation says how the sink creates its topics when they are missing.
type TopicCreation struct {
	Disabled bool `yaml:"disabled"`
	// Partitions applies to Topic alone. Zero takes the brokers' default.
	Partitions int32 `yaml:"partitions"`
	// ReplicationFactor applies to every topic. Zero takes the brokers' default.
	ReplicationFactor int16 `yaml:"replicationFactor"`
	// Configs, such as retention.ms, apply to Topic alone.
	Configs map[string]string `yaml:"configs"`
}

// Validate checks the settings and the files that they name, without using the network.
func (s Settings) Validate() error {
	s = s.withDefaults()
	_, layoutErr := s.layout()
	_, codecErr := s.codec()
	_, tlsErr := tlsconfig.Load(s.TLS)
	_, saslErr := s.SASL.mechanism()
	return errors.Join(s.checkBrokers(), checkTopicName("topic", s.Topic), s.checkDelivery(), s.checkMaxRecordBytes(),
		s.TopicCreation.check(), layoutErr, codecErr, tlsErr, saslErr)
}

func (s Settings) withDefaults() Settings {
	s.Delivery = cmp.Or(strings.ToLower(s.Delivery), exactlyOnce)
	s.Compression = cmp.Or(strings.ToLower(s.Compression), "snappy")
	s.TransactionalIDPrefix = cmp.Or(s.TransactionalIDPrefix, defaultTransactionalIDPrefix)
	s.ClientID = cmp.Or(s.ClientID, "mqbridge")
	s.StateTopic = cmp.Or(s.StateTopic, defaultStateTopic)
	return s
}

func (s Settings) transactional() bool { return s.Delivery != atLeastOnce }

// transactionalIDStem is a sink's transactional id without its random identity.
func (s Settings) transactionalIDStem(sinkName string) string {
	return s.TransactionalIDPrefix + sinkName + "-"
}

func (s Settings) checkBrokers() error {
	if len(s.Brokers) == 0 {
		return errors.New(`brokers is missing; list at least one, as in brokers: ["localhost:9092"]`)
	}
	for i, broker := range s.Brokers {
		host, port, _ := net.SplitHostPort(broker)
		number, err := strconv.ParseUint(port, 10, 16)
		// The entry is not quoted, because a URL may hold a password.
		if err != nil || number == 0 || host == "" || strings.ContainsAny(host, "/@, ") {
			return fmt.Errorf("brokers: entry %d must be one host:port with no scheme, such as localhost:9092", i+1)
		}
	}
	return nil
}

var topicName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,249}$`)

func checkTopicName(setting, name string) error {
	switch {
	case name == "":
		return fmt.Errorf("%s is missing; name a Kafka topic", setting)
	case !topicName.MatchString(name) || name == "." || name == "..":
		return fmt.Errorf("%s %q is not a Kafka topic name; use up to 249 letters, digits, dots, hyphens and underscores", setting, name)
	}
	return nil
}

func (s Settings) checkDelivery() error {
	switch {
	case s.Delivery == atLeastOnce:
		return nil
	case s.Delivery != exactlyOnce:
		return fmt.Errorf("delivery %q is unknown; use %s or %s", s.Delivery, exactlyOnce, atLeastOnce)
	case s.StateTopic == s.Topic:
		return fmt.Errorf("topic and stateTopic are both %q; progress markers need a topic of their own", s.Topic)
	case !topicName.MatchString(s.TransactionalIDPrefix):
		return fmt.Errorf("transactionalIdPrefix %q may hold only letters, digits, dots, hyphens and underscores", s.TransactionalIDPrefix)
	}
	return checkTopicName("stateTopic", s.StateTopic)
}

func (s Settings) checkMaxRecordBytes() error {
	if s.MaxRecordBytes < 0 {
		return errors.New("maxRecordBytes is negative; leave it out for the topic's own limit")
	}
	return nil
}

func (c TopicCreation) check() error {
	if c.Partitions < 0 || c.ReplicationFactor < 0 {
		return errors.New("topicCreation: partitions and replicationFactor cannot be negative; leave them out for the brokers' defaults")
	}
	return nil
}

func (s Settings) codec() (kgo.CompressionCodec, error) {
	switch s.Compression {
	case "none":
		return kgo.NoCompression(), nil
	case "gzip":
		return kgo.GzipCompression(), nil
	case "snappy":
		return kgo.SnappyCompression(), nil
	case "lz4":
		return kgo.Lz4Compression(), nil
	case "zstd":
		return kgo.ZstdCompression(), nil
	}
	return kgo.NoCompression(), fmt.Errorf("compression %q is unknown; use none, gzip, snappy, lz4 or zstd", s.Compression)
}
