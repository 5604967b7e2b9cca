package kafka_test

import (
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"mqbridge/testenv"
	"mqbridge/testenv/kafka"
)

func TestBroker(t *testing.T) {
	if testing.Short() {
		t.Skip("starts Kafka twice")
	}
	broker := kafka.Run(t, kafka.Options{Secure: true})
	t.Run("every login is held to the ACLs", func(t *testing.T) { testLogins(t, broker) })
	t.Run("only committed records are read, also after a kill", func(t *testing.T) { testTransactions(t, broker) })
}

func testLogins(t *testing.T, broker *kafka.Broker) {
	broker.CreateTopic(t, "allowed", 1)
	broker.CreateTopic(t, "denied", 1)
	acl := kadm.NewACLs().Allow(kafka.Principal).Topics("allowed").
		ResourcePatternType(kadm.ACLPatternLiteral).Operations(kadm.OpWrite)
	_, err := broker.Admin(t).CreateACLs(t.Context(), acl)
	testenv.Require(t, err)

	overSASL := func(mechanism sasl.Mechanism) []kgo.Opt {
		return []kgo.Opt{
			kgo.SeedBrokers(broker.SASLAddr), kgo.SASL(mechanism),
			kgo.DialTLSConfig(&tls.Config{RootCAs: broker.Authority.Pool()}),
		}
	}
	for name, opts := range map[string][]kgo.Opt{
		"PLAIN":         overSASL(plain.Auth{User: kafka.User, Pass: kafka.Password}.AsMechanism()),
		"SCRAM-SHA-256": overSASL(scram.Auth{User: kafka.User, Pass: kafka.Password}.AsSha256Mechanism()),
		"SCRAM-SHA-512": overSASL(scram.Auth{User: kafka.User, Pass: kafka.Password}.AsSha512Mechanism()),
		"OAUTHBEARER":   overSASL(oauth.Auth{Token: kafka.UnsecuredToken(kafka.User)}.AsMechanism()),
		"mutual TLS": {
			kgo.SeedBrokers(broker.MutualTLSAddr),
			kgo.DialTLSConfig(&tls.Config{RootCAs: broker.Authority.Pool(), Certificates: []tls.Certificate{broker.ClientCert.TLS}}),
		},
	} {
		t.Run(name, func(t *testing.T) {
			client := broker.Client(t, append(opts, kgo.DisableIdempotentWrite(), kgo.RecordDeliveryTimeout(testenv.Patience))...)
			produce := func(topic string) error {
				return client.ProduceSync(t.Context(), &kgo.Record{Topic: topic}).FirstErr()
			}
			testenv.Eventually(t, "the ACL to apply", func() error { return produce("allowed") })
			if err := produce("denied"); !errors.Is(err, kerr.TopicAuthorizationFailed) {
				t.Errorf("producing without an ACL gave %v", err)
			}
		})
	}
}

func testTransactions(t *testing.T, broker *kafka.Broker) {
	broker.CreateTopic(t, "orders", 1)
	if records := broker.ReadCommitted(t, "orders"); len(records) != 0 {
		t.Fatalf("a new topic has %d records", len(records))
	}
	producer := broker.Client(t, kgo.TransactionalID("test"), kgo.DefaultProduceTopic("orders"))
	transact := func(value string, end kgo.TransactionEndTry) {
		testenv.Require(t, producer.BeginTransaction())
		testenv.Require(t, producer.ProduceSync(t.Context(), kgo.StringRecord(value)).FirstErr())
		testenv.Require(t, producer.EndTransaction(t.Context(), end))
	}
	transact("first", kgo.TryCommit)
	transact("aborted", kgo.TryAbort)
	transact("second", kgo.TryCommit)
	transact("aborted at the end", kgo.TryAbort)

	broker.Kill()
	testenv.Require(t, broker.Start(t.Context()))
	testenv.Eventually(t, "the committed records", func() error {
		records, err := broker.ReadToEnd(t.Context(), "orders")
		var values []string
		for _, record := range records {
			values = append(values, string(record.Value))
		}
		if err == nil && !slices.Equal(values, []string{"first", "second"}) {
			return fmt.Errorf("read %q", values)
		}
		return err
	})
	if _, err := broker.ReadToEnd(t.Context(), "missing"); err == nil {
		t.Error("a topic that does not exist was read without an error")
	}
	testenv.Require(t, broker.Stop())
}
