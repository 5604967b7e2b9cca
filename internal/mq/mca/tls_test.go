package mca

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"strings"
	"testing"
	"time"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/internal/support/tlsconfig"
)

func TestTLSChecksTheCipherAndBothPeers(t *testing.T) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "bridge"}, NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	must(t, err)
	certificate, err := x509.ParseCertificate(der)
	must(t, err)
	pool := x509.NewCertPool()
	pool.AddCert(certificate)
	p := newPair(t, "", "", func(n *node) {
		n.password, n.trust.Material = "a long password", &tlsconfig.Material{Roots: []*x509.Certificate{certificate}}
		n.tls = &tls.Config{
			Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}, ClientCAs: pool, ClientAuth: tls.VerifyClientCertIfGiven,
		}
	})
	p.a.alter(catalog.Channel, channelName, "CONNAME="+strings.Replace(p.b.address.Load().(string), ":", "(", 1)+")")
	p.b.rule("TYPE=SSLPEERMAP SSLPEER=CN=bridge MCAUSER=app")
	for _, c := range []struct{ sender, receiver, trouble string }{
		{"SSLCIPH=", "SSLCIPH=", "does not let this sender in"},
		{"SSLCIPH=", "SSLCIPH=ANY SSLCAUTH=REQUIRED", "another cipher"},
		{"SSLCIPH=ANY_TLS12", "SSLCIPH=ANY_TLS13", "another cipher"},
		{"SSLCIPH=ANY", "SSLPEER=CN=other", "has an SSLPEER"},
		{"SSLPEER=CN=other", "SSLPEER=CN=bridge", "does not match SSLPEER(CN=other)"},
	} {
		p.a.alter(catalog.Channel, channelName, c.sender)
		p.b.alter(catalog.Channel, channelName, c.receiver)
		if err := p.a.Ping(t.Context(), channelName); err == nil || !strings.Contains(err.Error(), c.trouble) {
			t.Errorf("%+v: %v", c, err)
		}
	}
	for _, n := range []*node{p.a, p.b} {
		n.alter(catalog.Channel, channelName, "SSLPEER=CN=bridge SSLCIPH=ECDHE_ECDSA_AES_256_GCM_SHA384")
	}
	p.a.send(1, 3)
	p.a.start()
	p.b.expect(1, 3)
}
