package ibmclient

import (
	"cmp"
	"os"
	"testing"

	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/certs"
)

// The channels that Serve defines. Both take messages of any size.
const (
	PlainChannel = "PLAIN.SVRCONN"
	TLSChannel   = "TLS.SVRCONN"
)

// The passwords fit the 12 characters that older clients send by default.
const (
	adminPassword = "admin-secret"
	appPassword   = "app-secret"
)

const channels = `
ALTER QMGR MAXMSGL(104857600)
DEFINE CHANNEL(` + PlainChannel + `) CHLTYPE(SVRCONN) MAXMSGL(104857600)
DEFINE CHANNEL(` + TLSChannel + `) CHLTYPE(SVRCONN) MAXMSGL(104857600) SSLCIPH(ANY_TLS12_OR_HIGHER) SSLCAUTH(OPTIONAL)
`

// Server is a running bridge with passwords and a certificate.
type Server struct {
	*bridge.Server
	// Authority signed the server's certificate, and the server trusts the clients that it signs.
	Authority *certs.Authority
	// Plain and TLS connect as the user app.
	Plain, TLS Target
}

// Serve starts a server that lasts until the test ends. The script in o runs
// after the channels are defined.
func Serve(t testing.TB, o bridge.Options) *Server {
	t.Helper()
	authority, err := certs.NewAuthority(t.TempDir())
	testenv.Require(t, err)
	pair, err := authority.Issue("server")
	testenv.Require(t, err)
	addr := cmp.Or(os.Getenv(listenVariable), testenv.FreeAddr(t))
	o.MQSC = channels + o.MQSC
	o.Env = append([]string{
		"BRIDGE_MQ_ADDR=" + addr, "BRIDGE_ADMIN_PASSWORD=" + adminPassword, "BRIDGE_APP_PASSWORD=" + appPassword,
		"BRIDGE_TLS_CERT_FILE=" + pair.CertFile, "BRIDGE_TLS_KEY_FILE=" + pair.KeyFile, "BRIDGE_TLS_CLIENT_CA_FILE=" + authority.CertFile,
	}, o.Env...)
	s := &Server{Server: bridge.Run(t, o), Authority: authority}
	s.Plain = Target{
		Addr: addr, QMgr: "QM1", Channel: PlainChannel, User: "app", Password: appPassword,
		URL: s.URL, AdminPassword: adminPassword,
	}
	s.TLS = s.Plain
	s.TLS.Channel, s.TLS.CAFile = TLSChannel, authority.CertFile
	return s
}

// EachClient runs the subtests "oldest" and "newest", or under -short the latter alone.
func EachClient(t *testing.T, test func(*testing.T, Client)) {
	if !testing.Short() {
		t.Run(Oldest.Name, func(t *testing.T) { test(t, Oldest) })
	}
	t.Run(Newest.Name, func(t *testing.T) { test(t, Newest) })
}

// Matrix runs the subtests "plain" and "tls" within EachClient, or under -short the former alone.
func (s *Server) Matrix(t *testing.T, test func(*testing.T, Client, Target)) {
	EachClient(t, func(t *testing.T, client Client) {
		t.Run("plain", func(t *testing.T) { test(t, client, s.Plain) })
		if !testing.Short() {
			t.Run("tls", func(t *testing.T) { test(t, client, s.TLS) })
		}
	})
}
