package tlsconfig

import (
	"crypto/tls"
	"log/slog"
	"net"
	"os"
	"testing"

	"mqbridge/testenv"
	"mqbridge/testenv/certs"
)

// handshake returns what each end saw, and the server's error.
func handshake(t *testing.T, server *tls.Config, trusted *certs.Authority, own *tls.Certificate) (atServer, atClient tls.ConnectionState, err error) {
	t.Helper()
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	testenv.Require(t, err)
	defer listener.Close()
	near, err := (&net.Dialer{}).DialContext(t.Context(), "tcp", listener.Addr().String())
	testenv.Require(t, err)
	far, err := listener.Accept()
	testenv.Require(t, err)
	client := tls.Client(near, &tls.Config{
		RootCAs: trusted.Pool(), ServerName: "localhost",
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return own, nil },
	})
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = client.Read(make([]byte, 1)) // It shakes hands, and then takes any alert.
		_ = near.Close()
	}()
	conn := tls.Server(far, server)
	err = conn.HandshakeContext(t.Context())
	_ = far.Close()
	<-done
	return conn.ConnectionState(), client.ConnectionState(), err
}

func TestTheServerFollowsItsFilesAndOutlastsHalfARenewal(t *testing.T) {
	authority, first, _ := issue(t)
	second, err := authority.Issue("renewed")
	testenv.Require(t, err)
	config, err := Server(ServerSettings{CertFile: first.CertFile, KeyFile: first.KeyFile}, slog.New(slog.DiscardHandler))
	testenv.Require(t, err)
	serves := func(want string) {
		t.Helper()
		_, state, err := handshake(t, config, authority, &tls.Certificate{})
		testenv.Require(t, err)
		if got := state.PeerCertificates[0].Subject.CommonName; got != want {
			t.Errorf("served %s, want %s", got, want)
		}
	}
	serves("server")
	testenv.Require(t, os.Rename(second.CertFile, first.CertFile))
	serves("server")
	testenv.Require(t, os.Rename(second.KeyFile, first.KeyFile))
	serves("renewed")
}

func TestAClientCertificateIsOptionalButMustBeTrusted(t *testing.T) {
	authority, server, client := issue(t)
	_, _, stranger := issue(t)
	config, err := Server(ServerSettings{server.CertFile, server.KeyFile, authority.CertFile}, slog.New(slog.DiscardHandler))
	testenv.Require(t, err)
	if state, _, err := handshake(t, config, authority, &client.TLS); err != nil || len(state.VerifiedChains) == 0 {
		t.Errorf("a trusted certificate was not verified: %v", err)
	}
	if state, _, err := handshake(t, config, authority, &tls.Certificate{}); err != nil || len(state.VerifiedChains) > 0 {
		t.Errorf("without a certificate: %v", err)
	}
	if _, _, err := handshake(t, config, authority, &stranger.TLS); err == nil {
		t.Error("a stranger's certificate was accepted")
	}
}

func TestIncompleteServerSettingsAreRefused(t *testing.T) {
	_, server, client := issue(t)
	if config, err := Server(ServerSettings{}, nil); config != nil || err != nil {
		t.Errorf("no settings gave %v and %v", config, err)
	}
	for _, s := range []ServerSettings{
		{CertFile: server.CertFile}, {CertFile: server.CertFile, KeyFile: client.KeyFile}, {server.CertFile, server.KeyFile, server.KeyFile},
	} {
		if _, err := Server(s, nil); err == nil {
			t.Errorf("accepted %+v", s)
		}
	}
}
