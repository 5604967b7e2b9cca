package mqclient

import (
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mqbridge/internal/mq/svrconn"
	"mqbridge/mqcore/message"
	"mqbridge/testenv/certs"
)

func TestConnectionNames(t *testing.T) {
	for list, want := range map[string]string{
		"mq1(1415)": "mq1:1415", " mq1 ( 1415 ) , mq2,": "mq1:1415 mq2:1414", "mq1:1415": "mq1:1415",
		"::1(1415),[::1]:2,::1": "[::1]:1415 [::1]:2 [::1]:1414",
		"":                      "", "mq1(": "", "mq1(0)": "", "mq1(70000)": "", "(1414)": "", "mq1(1) mq2(2)": "", "mq1 mq2": "", "tcp://mq1": "",
	} {
		if addrs, err := ParseConnName(list); strings.Join(addrs, " ") != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q and %v, want %q", list, addrs, err, want)
		}
	}
}

func TestBadSettingsAreRefusedBeforeConnecting(t *testing.T) {
	for want, r := range map[string]Remote{
		"channel is missing":   {},
		"not a channel's name": {Channel: strings.Repeat("C", 21)},
		"queue manager's name": {Channel: "C", QMgr: "Q M"},
		"no user":              {Channel: "C", Password: "pw"},
		"turn it off":          {Channel: "C", User: "app", Password: "thirteen-long", Compatibility: true},
		"ANY_TLS12_OR_HIGHER":  {Channel: "C", CipherSuite: "TLS_RSA_WITH_RC4_128_SHA"},
		"peer name":            {Channel: "C", PeerName: "mq1"},
	} {
		r.ConnName = "localhost"
		if _, err := r.Settings(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLoggingIn(t *testing.T) {
	w := newWorld(t, svrconn.Options{}, "DEFINE CHANNEL(TLS) CHLTYPE(SVRCONN) SSLCIPH(ANY_TLS12_OR_HIGHER)")
	closed := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	defer closed.Close()
	go func() {
		for conn, err := closed.Accept(); err == nil; conn, err = closed.Accept() {
			_ = conn.Close()
		}
	}()
	file := filepath.Join(t.TempDir(), "password")
	check(t, os.WriteFile(file, []byte("\ufeffpw\r\n"), 0o600))
	w.tryDials(t, []dialCase{
		{"in compatibility mode", func(s *Settings) { s.Compatibility = true }, 0, ""},
		{"with a password file", func(s *Settings) { s.Password, s.PasswordFile = "", file }, 0, ""},
		{"to any queue manager", func(s *Settings) { s.QMgr = "*GROUP" }, 0, ""},
		{"at the second address", func(s *Settings) { s.Addrs = []string{closed.Addr().String(), s.Addrs[0]} }, 0, ""},
		{"with a wrong password", func(s *Settings) { s.Password = "wrong" }, message.ReasonNotAuthorized, "refused user app"},
		{"to another queue manager", func(s *Settings) { s.QMgr = "OTHER" }, message.ReasonQMgrNameError, w.QMgr},
		{"on no channel", func(s *Settings) { s.Channel = "c" }, message.ReasonUnknownChannelName, "case matters"},
		{"without the TLS it needs", func(s *Settings) { s.Channel = "TLS" }, message.ReasonChannelConfigError, "SSLCIPH"},
	})
}

type dialCase struct {
	name   string
	change func(*Settings)
	reason message.Reason
	// text is part of the error, or of the cipher's name.
	text string
}

func (w *world) tryDials(t *testing.T, cases []dialCase) {
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			s := w.Settings
			test.change(&s)
			c, err := Dial(t.Context(), s)
			if test.reason != message.ReasonNone {
				wantReason(t, err, test.reason, test.text)
				return
			}
			if check(t, err); c.QMgr() != w.QMgr || !strings.Contains(c.Info().Cipher, test.text) {
				t.Errorf("connected to %s with %+v", c.QMgr(), c.Info())
			}
			check(t, c.Close())
		})
	}
}

func TestTLS(t *testing.T) {
	authority, stranger := must(certs.NewAuthority(t.TempDir())), must(certs.NewAuthority(t.TempDir()))
	server, client := must(authority.Issue("QM1")), must(authority.Issue("app"))
	names := make(chan string, 100)
	w := newWorld(t, svrconn.Options{TLS: &tls.Config{
		ClientCAs: authority.Pool(), ClientAuth: tls.VerifyClientCertIfGiven,
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			names <- hello.ServerName
			return &server.TLS, nil
		},
	}}, "DEFINE CHANNEL('TO.Qm1') CHLTYPE(SVRCONN) SSLCIPH(ANY_TLS12_OR_HIGHER) SSLCAUTH(REQUIRED)")
	w.Channel, w.TLS.CAFile, w.TLS.CertFile, w.TLS.KeyFile = "TO.Qm1", authority.CertFile, client.CertFile, client.KeyFile

	var steps []string
	traced := w.Settings
	traced.Trace = func(step, _ string) { steps = append(steps, step) }
	c := must(Dial(t.Context(), traced))
	check(t, c.Close())
	if name := <-names; name != "to2e-q6d-1.chl.mq.ibm.com" || c.Info().ProtocolLevel != highestLevel ||
		!slices.Equal(steps, []string{"connect", "TLS", "negotiation", "login", "inquiry"}) {
		t.Errorf("asked for %s, and got %+v after %q", name, c.Info(), steps)
	}

	const refused = message.ReasonChannelConfigError
	w.tryDials(t, []dialCase{
		{"IBM's cipher name", func(s *Settings) { s.CipherSuite = "ECDHE_ECDSA_AES_256_GCM_SHA384" }, 0, "ECDSA_WITH_AES_256_GCM"},
		{"Java's cipher name", func(s *Settings) { s.CipherSuite = "SSL_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256" }, 0, "ECDSA_WITH_AES_128_GCM"},
		{"any of TLS 1.2", func(s *Settings) { s.CipherSuite = "*TLS12" }, 0, "ECDHE"},
		{"a peer name", func(s *Settings) { s.PeerName = "cn=QM*" }, 0, "TLS"},
		{"another peer name", func(s *Settings) { s.PeerName = "CN=QM2" }, refused, "does not match"},
		{"another host", func(s *Settings) { s.TLS.ServerName = "mq.example" }, refused, "mq.example"},
		{"another authority", func(s *Settings) { s.TLS.CAFile, s.PeerName = stranger.CertFile, "CN=QM1" }, refused, "tls.caFile"},
		{"no certificate", func(s *Settings) { s.TLS.CertFile, s.TLS.KeyFile = "", "" }, refused, "tls.certFile"},
	})
}
