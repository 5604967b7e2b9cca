package ibmclient

import (
	"cmp"
	"os"
	"testing"

	"mqbridge/testenv/bridge"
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

// Server is a running bridge with passwords and a certificate. It allows plain
// passwords too, for PlainChannel and for the scenarios' calls over HTTP.
type Server struct {
	*bridge.Server
	// Plain and TLS connect as the user app.
	Plain, TLS Target
}

// Serve starts a server that lasts until the test ends. The script in o runs
// after the channels are defined.
func Serve(t testing.TB, o bridge.Options) *Server {
	t.Helper()
	o.MQSC = channels + o.MQSC
	o.AdminPassword, o.AppPassword, o.TLS = adminPassword, appPassword, true
	o.Env = append([]string{"BRIDGE_PLAINTEXT_PASSWORDS=mq,http"}, o.Env...)
	fixedAddr := os.Getenv(listenVariable)
	if fixedAddr != "" {
		o.Env = append(o.Env, "BRIDGE_MQ_ADDR="+fixedAddr)
	}
	s := &Server{Server: bridge.Run(t, o)}
	s.MQAddr = cmp.Or(fixedAddr, s.MQAddr)
	s.Plain = Target{
		Addr: s.MQAddr, QMgr: "QM1", Channel: PlainChannel, User: "app", Password: appPassword,
		URL: s.URL, AdminPassword: adminPassword,
	}
	s.TLS = s.Plain
	s.TLS.Channel, s.TLS.CAFile = TLSChannel, s.Authority.CertFile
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
