package tlsconfig

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"mqbridge/internal/support/secret"
	"mqbridge/testenv"
	"mqbridge/testenv/certs"
)

func issue(t *testing.T) (authority *certs.Authority, server, client certs.Pair) {
	t.Helper()
	authority, err := certs.NewAuthority(t.TempDir())
	testenv.Require(t, err)
	server, err = authority.Issue("server")
	testenv.Require(t, err)
	client, err = authority.Issue("client")
	testenv.Require(t, err)
	return authority, server, client
}

func TestOnlyZeroSettingsMeanNoTLS(t *testing.T) {
	for settings, want := range map[Settings]bool{{}: false, {Enabled: true}: true, {ServerName: "a.test"}: true} {
		if config, err := Load(settings); err != nil || (config != nil) != want {
			t.Errorf("%+v gave %v and %v", settings, config, err)
		}
	}
}

func TestMutualTLSWorksFromFilesAndFromText(t *testing.T) {
	authority, serverPair, client := issue(t)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.TLS.PeerCertificates[0].Subject.CommonName)
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{serverPair.TLS}, ClientCAs: authority.Pool(), ClientAuth: tls.RequireAndVerifyClientCert}
	server.StartTLS()
	defer server.Close()

	text := func(path string) string {
		data, err := os.ReadFile(path)
		testenv.Require(t, err)
		return strings.ReplaceAll(string(data), "\n", "\r\n")
	}
	for _, settings := range []Settings{
		{CAFile: authority.CertFile, CertFile: client.CertFile, KeyFile: client.KeyFile},
		{CA: text(authority.CertFile), Cert: text(client.CertFile), Key: secret.Value(text(client.KeyFile))},
	} {
		config, err := Load(settings)
		testenv.Require(t, err)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
		testenv.Require(t, err)
		response, err := (&http.Transport{TLSClientConfig: config}).RoundTrip(request)
		testenv.Require(t, err)
		name, err := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if string(name) != "client" {
			t.Errorf("the server saw %q (%v), want client", name, err)
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	authority, server, client := issue(t)
	for want, settings := range map[string]Settings{
		"path of a PEM file in caFile": {CA: authority.CertFile},
		"tls.caFile: open absent":      {CAFile: "absent"},
		"tls.key is missing":           {CertFile: client.CertFile},
		"tls.cert is missing":          {KeyFile: client.KeyFile},
		"does not match":               {CertFile: client.CertFile, KeyFile: server.KeyFile},
	} {
		if _, err := Load(settings); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
