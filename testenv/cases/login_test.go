package cases

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/twmb/franz-go/pkg/kadm"

	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/kafka"
)

func writeTrustStore(t *testing.T, certFile, password string) string {
	t.Helper()
	content, err := os.ReadFile(certFile)
	testenv.Require(t, err)
	block, _ := pem.Decode(content)
	store := keystore.New()
	entry := keystore.TrustedCertificateEntry{Certificate: keystore.Certificate{Type: "X.509", Content: block.Bytes}}
	testenv.Require(t, store.SetTrustedCertificateEntry("ca", entry))
	var jks bytes.Buffer
	testenv.Require(t, store.Store(&jks, []byte(password)))
	path := filepath.Join(t.TempDir(), "trust.jks")
	testenv.Require(t, os.WriteFile(path, jks.Bytes(), 0o600))
	return path
}

func TestALockedDownWorkerLogsInByJAASAndJKSAndCreatesItsStateTopic(t *testing.T) {
	t.Parallel()
	broker := sharedBroker(t)
	r := rigWith(t, broker, fmt.Sprintf(`bootstrap.servers=%s
topic.creation.enable=false
mqbridge.transactional.id.prefix=login-
producer.security.protocol=SASL_SSL
producer.sasl.mechanism=SCRAM-SHA-512
producer.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \
    username=%q \
    password=%q;
producer.ssl.truststore.location=%s
producer.ssl.truststore.password=changeit`,
		broker.SASLAddr, kafka.User, kafka.Password, writeTrustStore(t, broker.Authority.CertFile, "changeit")))

	allow := func() *kadm.ACLBuilder {
		return kadm.NewACLs().Allow(kafka.Principal).ResourcePatternType(kadm.ACLPatternPrefixed)
	}
	for _, acls := range []*kadm.ACLBuilder{
		allow().Topics(r.prefix+"login").Operations(kadm.OpWrite, kadm.OpDescribeConfigs),
		allow().Topics(r.prefix+"state").Operations(kadm.OpCreate, kadm.OpWrite, kadm.OpRead, kadm.OpDescribeConfigs),
		allow().TransactionalIDs("login-").Operations(kadm.OpWrite),
	} {
		results, err := broker.Admin(t).CreateACLs(t.Context(), acls)
		testenv.Require(t, err)
		for _, result := range results {
			testenv.Require(t, result.Err)
		}
	}

	r.create("login", 1, text)
	r.put("IN", message.NewText("signed in"))
	expect(t, "Kafka", values(r.delivered("login")), "signed in")
	if len(r.committed("state")) == 0 {
		t.Error("the state topic holds no marker")
	}
}
