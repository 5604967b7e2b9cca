package kafka

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"mqbridge/sinks"
)

const stepAtLeastOnce = "set delivery: at-least-once if duplicates are acceptable (in a connector, mqbridge.delivery=at-least-once)"

// nextSteps says what an operator can do about an answer from Kafka.
var nextSteps = []struct {
	codes []*kerr.Error
	step  string
}{
	{[]*kerr.Error{kerr.TopicAuthorizationFailed, kerr.ClusterAuthorizationFailed},
		"grant the ACLs that bridge check prints"},
	{[]*kerr.Error{kerr.TransactionalIDAuthorizationFailed},
		"grant the ACLs that bridge check prints, or " + stepAtLeastOnce},
	{[]*kerr.Error{kerr.SaslAuthenticationFailed},
		"check the credentials under sasl"},
	{[]*kerr.Error{kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState},
		"check that sasl.mechanism is one that this listener offers"},
	{[]*kerr.Error{kerr.ProducerFenced, kerr.InvalidProducerEpoch},
		"a deposed leader may cause this once; if this repeats, a copy of this data folder is running elsewhere"},
	{[]*kerr.Error{kerr.InvalidReplicationFactor, kerr.InvalidPartitions, kerr.PolicyViolation},
		"change topicCreation, or create the topic yourself"},
	{[]*kerr.Error{kerr.UnknownTopicOrPartition, kerr.UnknownTopicID},
		"check whether the topic was deleted"},
	{[]*kerr.Error{kerr.InvalidTimestamp},
		"check the clocks of this host and the brokers"},
}

// explain adds a next step to an outage.
func explain(err error) error {
	if err == nil {
		return nil
	}
	if step := nextStep(err); step != "" && !is[*sinks.Rejection](err) {
		return fmt.Errorf("%w (%s)", err, step)
	}
	return err
}

func nextStep(err error) string {
	code, _ := errors.AsType[*kerr.Error](err)
	for _, known := range nextSteps {
		if slices.Contains(known.codes, code) {
			return known.step
		}
	}
	network, _ := errors.AsType[*net.OpError](err)
	switch {
	case is[*tls.CertificateVerificationError](err):
		return "check tls.caFile and tls.serverName"
	case network != nil && network.Op == "dial":
		return "check that Kafka is running, and the addresses in brokers and advertised.listeners"
	case network != nil, errors.Is(err, io.EOF), is[*kgo.ErrFirstReadEOF](err):
		return "if this lasts, check that tls and sasl match the broker's listener"
	}
	return ""
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
