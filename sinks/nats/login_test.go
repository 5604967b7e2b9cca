package nats

import (
	"crypto/tls"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"mqbridge/testenv"
	"mqbridge/testenv/certs"
	testnats "mqbridge/testenv/nats"
)

// savedOnWindows writes a file with a byte order mark and CRLF.
func savedOnWindows(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "secret")
	testenv.Require(t, os.WriteFile(path, []byte("\uFEFF"+strings.ReplaceAll(text+"\n", "\n", "\r\n")), 0o600))
	return path
}

type keys struct {
	nkeys.KeyPair
	public, seed string
}

func newKeys(t *testing.T, kind nkeys.PrefixByte) keys {
	pair, err := nkeys.CreatePair(kind)
	testenv.Require(t, err)
	public, err := pair.PublicKey()
	testenv.Require(t, err)
	seed, err := pair.Seed()
	testenv.Require(t, err)
	return keys{pair, public, string(seed)}
}

// newOperator returns the options of a server that trusts a new operator, and the creds of one of its users.
func newOperator(t *testing.T) (configure func(*server.Options), creds string) {
	operator, user := newKeys(t, nkeys.PrefixByteOperator), newKeys(t, nkeys.PrefixByteUser)
	system, account := newKeys(t, nkeys.PrefixByteAccount), newKeys(t, nkeys.PrefixByteAccount)
	resolver := new(server.MemAccResolver)
	for public, storage := range map[string]int64{system.public: 0, account.public: jwt.NoLimit} {
		claims := jwt.NewAccountClaims(public)
		claims.Limits.DiskStorage = storage
		signed, err := claims.Encode(operator)
		testenv.Require(t, err)
		testenv.Require(t, resolver.Store(public, signed))
	}
	signed, err := jwt.NewUserClaims(user.public).Encode(account)
	testenv.Require(t, err)
	file, err := jwt.FormatUserConfig(signed, []byte(user.seed))
	testenv.Require(t, err)
	return func(o *server.Options) {
		o.TrustedKeys, o.AccountResolver, o.SystemAccount = []string{operator.public}, resolver, system.public
	}, string(file)
}

func TestEachLoginWorksAndAWrongOneIsExplained(t *testing.T) {
	user, stranger := newKeys(t, nkeys.PrefixByteUser), newKeys(t, nkeys.PrefixByteUser)
	trustOperator, creds := newOperator(t)
	_, strangeCreds := newOperator(t)
	for name, c := range map[string]struct {
		configure   func(*server.Options)
		good, wrong Settings
	}{
		"password": {
			func(o *server.Options) { o.Username, o.Password = "bridge", "right" },
			Settings{Username: "bridge", PasswordFile: savedOnWindows(t, "right")}, Settings{Username: "bridge", Password: "hunter2"},
		},
		"token": {func(o *server.Options) { o.Authorization = "right" }, Settings{TokenFile: savedOnWindows(t, "right")}, Settings{Token: "hunter2"}},
		"nkey": {
			func(o *server.Options) { o.Nkeys = []*server.NkeyUser{{Nkey: user.public}} },
			Settings{NKeyFile: savedOnWindows(t, user.seed)}, Settings{NKey: Secret(stranger.seed)},
		},
		"creds": {trustOperator, Settings{CredsFile: savedOnWindows(t, creds)}, Settings{Creds: Secret(strangeCreds)}},
	} {
		t.Run(name, func(t *testing.T) {
			r := rigAt(t, testnats.Start(t, c.configure).URL)
			c.good.URL, c.good.Subject, c.wrong.URL, c.wrong.Subject = r.settings.URL, "orders", r.settings.URL, "orders"
			r.settings = c.wrong
			_, err := r.tryOpen(nil)
			wantOutage(t, err, "check the credentials")
			r.settings = c.good
			r.open(nil, 0)
			batch := batchOf("a", "b")
			r.deliverUnheard(batch, 2)
			r.open(&batch, 2)
		})
	}
}

func TestTLSVerifiesBothEndsAndNeverFallsBack(t *testing.T) {
	authority, err := certs.NewAuthority(t.TempDir())
	testenv.Require(t, err)
	pair, err := authority.Issue("peer")
	testenv.Require(t, err)
	r := rigAt(t, testnats.Start(t, func(o *server.Options) {
		o.TLSConfig = &tls.Config{Certificates: []tls.Certificate{pair.TLS}, ClientCAs: authority.Pool(), ClientAuth: tls.RequireAndVerifyClientCert}
	}).URL)
	for settings, want := range map[TLS]string{
		{Enabled: true}: "check tls.caFile",
		{CAFile: authority.CertFile, ServerName: "other.test"}: "tls.serverName",
		{CAFile: authority.CertFile}:                           "connect to",
	} {
		r.settings.TLS = settings
		_, err := r.tryOpen(nil)
		wantOutage(t, err, want)
	}
	r.settings.TLS = TLS{CAFile: authority.CertFile, CertFile: pair.CertFile, KeyFile: pair.KeyFile}
	r.open(nil, 0)
	r.deliver(batchOf("a"))

	r.settings.URL = testnats.Start(t).URL
	_, err = r.tryOpen(nil)
	wantOutage(t, err, "turn TLS on at the server")
}

func TestListedPermissionsAreEnoughAndEachIsNeeded(t *testing.T) {
	settings := Settings{Subject: "orders", Username: "bridge", Password: "right"}
	all := settings.publishPermissions()
	try := func(allowed []string) error {
		settings.URL = testnats.Start(t, func(o *server.Options) {
			o.Users = []*server.User{{Username: "bridge", Password: "right", Permissions: &server.Permissions{
				Publish: &server.SubjectPermission{Allow: allowed}, Subscribe: &server.SubjectPermission{Allow: []string{"_INBOX.>"}},
			}}}
		}).URL
		r := rigAt(t, "")
		r.settings = settings
		_, err := r.tryOpen(nil)
		if err == nil {
			_, err = r.tryDeliver(batchOf("a", "b"))
		}
		return err
	}
	testenv.Require(t, try(all))
	for i := range all {
		wantOutage(t, try(slices.Delete(slices.Clone(all), i, i+1)), "grant the permissions")
	}
}
