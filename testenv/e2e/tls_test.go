package e2e

import (
	"crypto/tls"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/certs"
)

// elsewhere is an address that is reserved for documentation. The tests give it only to
// `bridge check`, which opens no port and makes no connection.
const elsewhere = "192.0.2.1"

// withCertificate returns a server that has passwords and a certificate for another name
// than any of this machine's, and no other setting for TLS.
func withCertificate(t *testing.T, env ...string) (*bridge.Server, *certs.Authority) {
	authority, err := certs.NewAuthority(t.TempDir())
	testenv.Require(t, err)
	pair, err := authority.IssueFor("mq.example.com")
	testenv.Require(t, err)
	return bridge.Run(t, bridge.Options{
		AdminPassword: "admin-secret", AppPassword: "app-secret", Worker: "bootstrap.servers=" + testenv.FreeAddr(t),
		Env: append(env, "BRIDGE_TLS_CERT="+pair.BundleFile, "BRIDGE_TLS_KEY="+pair.BundleFile, "BRIDGE_REMOTE_PASSWORD=app-secret"),
	}), authority
}

func pingAsApp(s *bridge.Server, flags ...string) bridge.Result {
	return s.Try("", append([]string{"ping", "--conn-name", s.ConnName(), "--channel", "DEV.APP.SVRCONN", "--user", "app"}, flags...)...)
}

// statusAsAdmin calls both HTTP ports under a scheme, and returns their status codes.
func statusAsAdmin(t *testing.T, s *bridge.Server, authority *certs.Authority, scheme string) (codes [2]int) {
	client := &http.Client{Transport: &http.Transport{
		DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: authority.Pool(), ServerName: "mq.example.com"},
	}}
	for i, url := range []string{s.URL + "/api/v1/status", s.ConnectURL + "/connectors"} {
		_, rest, _ := strings.Cut(url, "://")
		response, err := client.Get(scheme + "://admin:admin-secret@" + rest)
		testenv.Require(t, err)
		_, _ = io.Copy(io.Discard, response.Body)
		testenv.Require(t, response.Body.Close())
		codes[i] = response.StatusCode
	}
	return codes
}

func TestACertificateTurnsTLSOnForEveryPortThatTakesAPassword(t *testing.T) {
	s, authority := withCertificate(t)
	if got := statusAsAdmin(t, s, authority, "https"); got != [2]int{200, 200} {
		t.Errorf("over HTTPS: %v", got)
	}
	if got := statusAsAdmin(t, s, authority, "http"); got != [2]int{400, 400} {
		t.Errorf("over plain HTTP: %v", got)
	}
	if r := pingAsApp(s, "--tls-ca", authority.CertFile, "--tls-server-name", "mq.example.com"); r.ExitCode != 0 {
		t.Errorf("with TLS: %+v", r)
	}
	// The negotiation comes before the login, which is what sends the password.
	if r := pingAsApp(s); r.ExitCode == 0 || !strings.Contains(r.Stdout+r.Stderr, "negotiation") || strings.Contains(r.Stdout, "login") {
		t.Errorf("without TLS: %+v", r)
	}
	testenv.Eventually(t, "the log to name the remedy", func() error {
		if !strings.Contains(s.Log(), "add mq to BRIDGE_PLAINTEXT_PASSWORDS") {
			return io.EOF
		}
		return nil
	})
}

func TestCommandsTrustTheServersOwnCertificateAndNoOther(t *testing.T) {
	s, authority := withCertificate(t)
	s.Do("order-1\n", "put", "DEV.QUEUE.1")
	s.Do("", "health")
	s.Do("", "drain")
	if got := s.Do("", "browse", "DEV.QUEUE.1"); got != "order-1\n" {
		t.Errorf("got %q", got)
	}
	for line := range strings.Lines(s.Log()) {
		if strings.HasPrefix(line, "  ") && strings.HasSuffix(line, " status\n") {
			s.Shell("BRIDGE_ADMIN_PASSWORD=admin-secret " + line)
		}
	}

	sibling, err := authority.Issue("sibling")
	testenv.Require(t, err)
	s.Setenv("BRIDGE_TLS_CERT", sibling.CertFile)
	refuses(t, s, "status", "is not trusted")
	_, addr, _ := strings.Cut(s.URL, "://")
	s.Setenv("BRIDGE_URL", "http://"+addr)
	refuses(t, s, "status", "starts with https://")
}

func TestPlainPasswordsBesideACertificateAreAllowedPortByPort(t *testing.T) {
	s, authority := withCertificate(t, "BRIDGE_PLAINTEXT_PASSWORDS=MQ")
	if r, codes := pingAsApp(s), statusAsAdmin(t, s, authority, "http"); r.ExitCode != 0 || codes != [2]int{400, 400} {
		t.Errorf("with mq allowed: %+v, and plain HTTP gets %v", r, codes)
	}
	s, authority = withCertificate(t, "BRIDGE_PLAINTEXT_PASSWORDS=http")
	if r, codes := pingAsApp(s), statusAsAdmin(t, s, authority, "http"); r.ExitCode == 0 || codes != [2]int{200, 200} {
		t.Errorf("with http allowed: %+v, and plain HTTP gets %v", r, codes)
	}
	s.Do("", "status")
}

// wantNeedsAllowing expects `bridge check` to pass only once link itself is allowed.
func wantNeedsAllowing(t *testing.T, o bridge.Options, link string) {
	t.Helper()
	s := bridge.New(t, o)
	refuses(t, s, "check", "add "+link+" to BRIDGE_PLAINTEXT_PASSWORDS")
	s.Setenv("BRIDGE_PLAINTEXT_PASSWORDS", strings.Replace("mq,http,remote,sinks,replication", link, "", 1))
	refuses(t, s, "check", "add "+link+" to BRIDGE_PLAINTEXT_PASSWORDS")
	s.Setenv("BRIDGE_PLAINTEXT_PASSWORDS", link)
	s.Do("", "check")
}

func TestAPasswordOnAnAddressBeyondLoopbackNeedsTLSOrTheSetting(t *testing.T) {
	for variable, link := range map[string]string{"BRIDGE_MQ_ADDR": "mq", "BRIDGE_HTTP_ADDR": "http", "BRIDGE_CONNECT_ADDR": "http"} {
		o := bridge.Options{AppPassword: "app-secret", Env: []string{variable + "=" + elsewhere + ":1414", "BRIDGE_URL=http://127.0.0.1"}}
		wantNeedsAllowing(t, o, link)
		o.TLS = true
		bridge.New(t, o).Do("", "check")
	}
}

func TestTheStartStopsForAPasswordOnAnAddressBeyondLoopback(t *testing.T) {
	s := bridge.New(t, bridge.Options{AppPassword: "app-secret", Env: []string{"BRIDGE_MQ_ADDR=" + elsewhere + ":1414"}})
	// The data folder is opened before that port, so with a file in its place even a broken guard serves nothing.
	testenv.Require(t, os.WriteFile(filepath.Join(s.Dir, "data"), nil, 0o600))
	refuses(t, s, "serve", "where passwords from other machines would arrive without TLS")
}

func TestNoSinkSendsAPasswordBeyondLoopbackWithoutTLS(t *testing.T) {
	const (
		remote = `{connName: "localhost(1414),HOST(1414)", channel: C, user: app, password: hush, tls: {enabled: SECURE}}`
		login  = `username: u, password: hush`
	)
	for _, c := range []struct{ link, sink string }{
		{"remote", `from: ` + remote + `, file: {dir: archive}`},
		{"remote", `toQueue: {name: FAR, at: ` + remote + `}`},
		{"sinks", `kafka: {brokers: ["HOST:9092"], topic: t, sasl: {mechanism: plain, ` + login + `}, tls: {enabled: SECURE}}`},
		{"sinks", `kafka: {brokers: ["localhost:9092"], topic: t, sasl: {mechanism: oauthbearer, tokenUrl: "SCHEME://HOST/", clientId: u, clientSecret: hush}}`},
		{"sinks", `nats: {url: "nats://HOST:4222", subject: s, ` + login + `, tls: {enabled: SECURE}}`},
		{"sinks", `http: {url: "SCHEME://u:hush@HOST/"}`},
		{"sinks", `http: {url: "SCHEME://HOST/", customHeaders: [{name: Authorization, value: Bearer hush}]}`},
	} {
		options := func(host, secure, scheme string) bridge.Options {
			sink := strings.NewReplacer("HOST", host, "SECURE", secure, "SCHEME", scheme).Replace(c.sink)
			return bridge.Options{Config: "sinks: [{name: out, queue: DEV.STREAM.QUEUE, " + sink + "}]"}
		}
		wantNeedsAllowing(t, options(elsewhere, "false", "http"), c.link)
		bridge.New(t, options(elsewhere, "true", "https")).Do("", "check")
		bridge.New(t, options("127.0.0.1", "false", "http")).Do("", "check")
	}
}

func TestAConnectorSendsNoPasswordBeyondLoopbackWithoutTLS(t *testing.T) {
	const connector = `name=orders
connector.class=MQSourceConnector
topic=orders
mq.record.builder=com.ibm.eventstreams.connect.mqsource.builders.DefaultRecordBuilder
value.converter=org.apache.kafka.connect.storage.StringConverter
mq.queue.manager=FAR
mq.queue=ORDERS
mq.channel.name=C
mq.user.name=app
mq.password=hush
mq.connection.name.list=` + elsewhere
	s := bridge.New(t, bridge.Options{})
	testenv.Require(t, os.WriteFile(filepath.Join(s.Dir, "worker.properties"), []byte("bootstrap.servers="+testenv.FreeAddr(t)), 0o600))
	testenv.Require(t, os.WriteFile(filepath.Join(s.Dir, "orders.properties"), []byte(connector), 0o600))
	refuses(t, s, "check worker.properties orders.properties", "add remote to BRIDGE_PLAINTEXT_PASSWORDS")
	s.Setenv("BRIDGE_PLAINTEXT_PASSWORDS", "remote")
	s.Do("", "check", "worker.properties", "orders.properties")
}

func TestAWorkerThatAsksForALoginNeedsAPassword(t *testing.T) {
	o := bridge.Options{Worker: "bootstrap.servers=" + testenv.FreeAddr(t) +
		"\nrest.extension.classes=org.apache.kafka.connect.rest.basic.auth.extension.BasicAuthSecurityRestExtension"}
	refuses(t, bridge.New(t, o), "serve", "set BRIDGE_ADMIN_PASSWORD")
	o.AdminPassword = "admin-secret"
	bridge.New(t, o).Do("", "check")
}

func TestReplicationSendsNoPasswordBeyondLoopbackWithoutTLS(t *testing.T) {
	options := func(url string) bridge.Options {
		return bridge.Options{Config: "sinks: []", Env: []string{"BRIDGE_QMGR=PAY", "BRIDGE_NATS_URL=" + url}}
	}
	wantNeedsAllowing(t, options("nats://u:hush@"+elsewhere), "replication")
	bridge.New(t, options("tls://u:hush@"+elsewhere)).Do("", "check")
	bridge.New(t, options("nats://"+elsewhere)).Do("", "check")
}
