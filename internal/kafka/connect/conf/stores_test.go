package conf

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"strings"
	"testing"
)

func planWithStores(t *testing.T, pairs ...string) *Plan {
	c := orders(overridePrefix+"security.protocol", "SSL")
	for i := 0; i < len(pairs); i += 2 {
		c[overridePrefix+"ssl."+pairs[i]] = pairs[i+1]
	}
	return worker(t, "", Allowed{Paths: []string{"testdata"}}).Plan(c, nil, false)
}

func checkMaterial(t *testing.T, roots []*x509.Certificate, identity *tls.Certificate) {
	t.Helper()
	if len(roots) == 0 || identity == nil || len(identity.Certificate) != 2 || identity.Leaf.Subject.CommonName != "test-client" {
		t.Fatalf("got %d roots and the identity %v", len(roots), identity)
	}
	if err := identity.Leaf.CheckSignatureFrom(roots[0]); err != nil {
		t.Error(err)
	}
}

func TestStoresOfEveryTypeGiveTheSameMaterial(t *testing.T) {
	const password = "store-secret"
	var identity *tls.Certificate
	for _, pairs := range [][]string{
		{"truststore.location", "testdata/trust.jks", "truststore.password", password, "keystore.location", "testdata/client.jks", "key.password", "key-secret"},
		{"truststore.location", "testdata/trust.jks", "keystore.location", "testdata/client.p12"},
		{"truststore.location", "testdata/trust.p12", "truststore.password", password, "truststore.type", "pkcs12", "keystore.location", "testdata/client.p12"},
		{"truststore.location", "testdata/client.p12", "truststore.password", password, "keystore.location", "testdata/client.p12"},
		{"truststore.location", "testdata/ca.pem", "truststore.type", "PEM", "keystore.location", "testdata/client.p12"},
	} {
		m := usable(t, planWithStores(t, append(pairs, "keystore.password", password)...)).Kafka.TLS.Material
		checkMaterial(t, m.Roots, m.Identity)
		if identity = m.Identity; m.SkipHostname {
			t.Error("the host name is not checked")
		}
	}

	der, err := x509.MarshalPKCS8PrivateKey(identity.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	oneLine := func(label string, der []byte) string {
		return strings.ReplaceAll(string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der})), "\n", " ")
	}
	key, leaf, ca := oneLine("PRIVATE KEY", der), oneLine("CERTIFICATE", identity.Certificate[0]), oneLine("CERTIFICATE", identity.Certificate[1])
	m := usable(t, planWithStores(t, "truststore.certificates", ca, "keystore.key", key, "keystore.certificate.chain", leaf+ca,
		"endpoint.identification.algorithm", "")).Kafka.TLS.Material
	if checkMaterial(t, m.Roots, m.Identity); !m.SkipHostname {
		t.Error("the host name is still checked")
	}
	refused(t, planWithStores(t, "keystore.key", key, "keystore.certificate.chain", ca), overridePrefix+"ssl.keystore.key", "does not match")
}

func TestARemoteInputHasItsCredentialsAndStores(t *testing.T) {
	c := remote("mq.user.name", "app", "mq.password", hidden, "mq.ssl.cipher.suite", "*TLS12", "mq.ssl.peer.name", "CN=QM1",
		"mq.ssl.truststore.location", "testdata/trust.jks", "mq.ssl.truststore.password", "store-secret",
		"mq.ssl.keystore.location", "testdata/client.p12", "mq.ssl.keystore.password", "store-secret", "mq.exactly.once.state.queue", "STATE")
	in := usable(t, worker(t, "", Allowed{}).Plan(c, ownListener, true)).Input
	if in.Local || in.User != "app" || in.Password != hidden || !in.MQCSP || in.StateQueue != "STATE" || in.TLS.CipherSuite != "*TLS12" || in.TLS.PeerName != "CN=QM1" {
		t.Errorf("got %#v", in)
	}
	client := in.Client()
	if client.Addrs[0] != "localhost:1415" || client.Channel != "APP" || client.Password != hidden || client.Compatibility || client.PeerName != "CN=QM1" {
		t.Errorf("got %#v", client)
	}
	checkMaterial(t, client.TLS.Material.Roots, client.TLS.Material.Identity)
}

func TestAStoreThatCannotBeUsedNamesTheCause(t *testing.T) {
	for _, c := range [][4]string{
		{"truststore", "trust.jks", hidden, "password is wrong"},
		{"truststore", "trust.p12", hidden, "password is wrong"},
		{"truststore", "ca.pem", "", "set the type to PEM"},
		{"truststore", "missing.jks", "", "no such file"},
		{"keystore", "client.jks", "store-secret", "key's password"},
		{"keystore", "two-keys.jks", "store-secret", "2 private keys"},
		{"keystore", "trust.jks", "store-secret", "0 private keys"},
		{"keystore", "trust.p12", "store-secret", "needs one key"},
	} {
		refused(t, planWithStores(t, c[0]+".location", "testdata/"+c[1], c[0]+".password", c[2]), overridePrefix+"ssl."+c[0]+".location", c[3])
	}
}
