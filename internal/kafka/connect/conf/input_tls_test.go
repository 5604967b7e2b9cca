package conf

import (
	"testing"

	"mqbridge/internal/support/plaintext"
)

func TestAPasswordGoesBeyondLoopbackWithoutTLSOnlyIfThatIsAllowed(t *testing.T) {
	plan := func(allowed plaintext.Link, pairs ...string) *Plan {
		login := []string{nameListKey, "mq.example.com(1414)", "mq.user.name", "app", "mq.password", hidden}
		return worker(t, "", Allowed{Plaintext: plaintext.Allowed{allowed}}).Plan(remote(append(login, pairs...)...), nil, true)
	}
	refused(t, plan(plaintext.MQ), "mq.password", "add remote to BRIDGE_PLAINTEXT_PASSWORDS")
	refused(t, plan(plaintext.MQ, nameListKey, "localhost(1415),mq.example.com"), "mq.password", "without TLS")
	usable(t, plan(plaintext.Remote))
	usable(t, plan(plaintext.MQ, suiteKey, "*TLS12"))
	usable(t, plan(plaintext.MQ, nameListKey, "localhost(1415)"))
	usable(t, plan(plaintext.MQ, "mq.password", ""))

	// A store or a peer name asks for TLS, with a password or without.
	refused(t, plan(plaintext.Remote, "mq.ssl.peer.name", "CN=QM1"), suiteKey, "without TLS")
	refused(t, plan(plaintext.Remote, "mq.ssl.truststore.location", "testdata/trust.jks", "mq.password", ""), suiteKey, "without TLS")
}
