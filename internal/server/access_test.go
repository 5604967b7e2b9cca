package server

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"mqbridge/config"
	"mqbridge/internal/api/apiclient"
	"mqbridge/testenv/certs"
)

func certificates(t *testing.T) (authority *certs.Authority, environ []string) {
	authority, err := certs.NewAuthority(t.TempDir())
	must(t, err)
	pair, err := authority.Issue("server")
	must(t, err)
	return authority, []string{"BRIDGE_TLS_CERT=" + pair.CertFile, "BRIDGE_TLS_KEY=" + pair.KeyFile}
}

func TestMutualHTTPSServesOnlyCallersWithATrustedCertificate(t *testing.T) {
	authority, environ := certificates(t)
	r := start(t, append(environ, "BRIDGE_TLS_CLIENT_CA="+authority.CertFile, "BRIDGE_HTTP_TLS=mutual")...)
	known, err := authority.Issue("known")
	must(t, err)
	other, _ := certificates(t)
	unknown, err := other.Issue("unknown")
	must(t, err)

	status := func(scheme string, variables ...string) error {
		settings, err := config.LoadClient(variables)
		must(t, err)
		client, err := apiclient.New(apiclient.Options{URL: scheme + "://" + r.info.HTTPAddr.String(), TLS: settings.TLS})
		must(t, err)
		_, err = client.Status(t.Context())
		return err
	}
	trust := "BRIDGE_CA=" + authority.CertFile
	must(t, status("https", trust, "BRIDGE_CERT="+known.CertFile, "BRIDGE_KEY="+known.KeyFile))
	for what, err := range map[string]error{
		"no certificate":         status("https", trust),
		"an unknown certificate": status("https", trust, "BRIDGE_CERT="+unknown.CertFile, "BRIDGE_KEY="+unknown.KeyFile),
		"plain HTTP":             status("http"),
	} {
		if err == nil {
			t.Errorf("a caller with %s was served", what)
		}
	}
	if err := status("https"); err == nil || apiclient.IsUnknown(err) || !strings.Contains(err.Error(), "BRIDGE_CA") {
		t.Errorf("without BRIDGE_CA: %v", err)
	}
	if code := r.probe(t, "/readyz"); code != http.StatusOK {
		t.Errorf("/readyz is %d", code)
	}
}

func TestCheckNamesWhatKeepsClientsOutOrLetsAnyoneIn(t *testing.T) {
	_, withCertificate := certificates(t)
	script := "BRIDGE_MQSC=testdata/tls-channel.mqsc"
	for _, c := range []struct {
		environ []string
		want    string
	}{
		{[]string{"BRIDGE_MQ_ADDR=0.0.0.0:0"}, "BRIDGE_MQ_ADDR is 0.0.0.0:0, which other machines could reach"},
		{[]string{"BRIDGE_TLS_CERT=absent.pem", "BRIDGE_TLS_KEY=absent.pem"}, "absent.pem"},
		{[]string{script}, "channel SECURE has an SSLCIPH, and the server has no certificate"},
		{append(withCertificate, script), "channel SECURE has SSLCAUTH(REQUIRED), and no authority"},
	} {
		settings, err := config.Load(append(c.environ, "BRIDGE_DATA_DIR="+t.TempDir()))
		must(t, err)
		var said strings.Builder
		if _, err := Check(settings, Options{Logger: slog.New(slog.NewTextHandler(&said, nil))}); err != nil {
			said.WriteString(err.Error())
		}
		if !strings.Contains(said.String(), c.want) {
			t.Errorf("%v: got %q, want %q", c.environ, &said, c.want)
		}
	}
}

func TestTheStartWarnsOfATLSChannelWithoutACertificate(t *testing.T) {
	settings, err := config.Load([]string{
		"BRIDGE_MQSC=testdata/tls-channel.mqsc", "BRIDGE_DATA_DIR=" + t.TempDir(),
		"BRIDGE_MQ_ADDR=127.0.0.1:0", "BRIDGE_HTTP_ADDR=127.0.0.1:0", "BRIDGE_METRICS_ADDR=127.0.0.1:0",
	})
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var said strings.Builder
	must(t, Run(ctx, settings, Options{Logger: slog.New(slog.NewTextHandler(&said, nil)), Started: func(Info) { stop() }}))
	if want := "channel SECURE has an SSLCIPH, and the server has no certificate"; !strings.Contains(said.String(), want) {
		t.Errorf("got %q, want %q", &said, want)
	}
}
