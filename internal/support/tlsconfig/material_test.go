package tlsconfig

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"mqbridge/testenv"
	"mqbridge/testenv/certs"
)

func TestSkippingTheHostnameStillChecksTheChain(t *testing.T) {
	roots := func(a *certs.Authority) []*x509.Certificate {
		text, err := os.ReadFile(a.CertFile)
		testenv.Require(t, err)
		block, _ := pem.Decode(text)
		list, err := x509.ParseCertificates(block.Bytes)
		testenv.Require(t, err)
		return list
	}
	authority, serverPair, client := issue(t)
	stranger, _, _ := issue(t)
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.TLS = &tls.Config{Certificates: []tls.Certificate{serverPair.TLS}, ClientCAs: authority.Pool(), ClientAuth: tls.RequireAndVerifyClientCert}
	server.StartTLS()
	defer server.Close()

	for material, want := range map[*Material]bool{
		{Roots: roots(authority), Identity: &client.TLS, SkipHostname: true}: true,
		{Roots: roots(authority), Identity: &client.TLS}:                     false,
		{Roots: roots(authority), SkipHostname: true}:                        false,
		{Roots: roots(stranger), Identity: &client.TLS, SkipHostname: true}:  false,
	} {
		config, err := Load(Settings{ServerName: "another.test", Material: material})
		testenv.Require(t, err)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
		testenv.Require(t, err)
		response, err := (&http.Transport{TLSClientConfig: config}).RoundTrip(request)
		if err == nil {
			_ = response.Body.Close()
		}
		if (err == nil) != want {
			t.Errorf("got %v, want success to be %v", err, want)
		}
	}
}
