package jetstream

import (
	"crypto/tls"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/internal/support/tlsconfig"
	"mqbridge/testenv/certs"
	testnats "mqbridge/testenv/nats"
)

// outlastsARestart leads, and commits before and after the connection is made again.
func (r *rig) outlastsARestart(s *testnats.Server, o Options) {
	r.t.Helper()
	n := r.joinWith(o).leads()
	r.commit(n.log, 3)
	s.Restart()
	r.commit(n.log, 3)
	n.stop()
	o.FS = simdisk.New()
	r.joinWith(o).leads().stop()
}

// isRefused wants the cause from Join or, if the server was too slow to give it then, in the status.
func (r *rig) isRefused(o Options, cause string) (said string) {
	r.t.Helper()
	m, err := Join(r.t.Context(), o)
	if err != nil {
		wantErr(r.t, err, nil, cause)
		return err.Error()
	}
	defer func() { must(r.t, m.Close()) }()
	(&node{Member: m, r: r}).reports(cause)
	return m.Status().Trouble
}

func TestTLSVerifiesBothEndsAndNeverFallsBack(t *testing.T) {
	t.Parallel()
	authority, err := certs.NewAuthority(t.TempDir())
	must(t, err)
	pair, err := authority.Issue("peer")
	must(t, err)
	s := testnats.Start(t, func(o *server.Options) {
		o.TLSConfig = &tls.Config{Certificates: []tls.Certificate{pair.TLS}, ClientCAs: authority.Pool(), ClientAuth: tls.RequireAndVerifyClientCert}
	})
	r := &rig{t: t, url: s.URL, qmgr: "QM1", replicas: 1}
	o := r.options(simdisk.New(), patient)
	for settings, cause := range map[tlsconfig.Settings]string{
		{}:              "BRIDGE_NATS_TLS",
		{Enabled: true}: "BRIDGE_NATS_TLS",
		{CAFile: authority.CertFile, ServerName: "other.test"}: "BRIDGE_NATS_TLS",
		{CAFile: authority.CertFile}:                           "certificate required",
	} {
		o.TLS = settings
		r.isRefused(o, cause)
	}
	o.TLS = tlsconfig.Settings{CAFile: authority.CertFile, CertFile: pair.CertFile, KeyFile: pair.KeyFile}
	r.outlastsARestart(s, o)
	o.URL = testnats.Start(t).URL
	r.isRefused(o, "BRIDGE_NATS_TLS")
}

// newOperator returns the options of a server that trusts a new operator, and the credentials of one of its users.
func newOperator(t *testing.T) (configure func(*server.Options), creds string) {
	newKeys := func(kind nkeys.PrefixByte) (nkeys.KeyPair, string) {
		pair, err := nkeys.CreatePair(kind)
		must(t, err)
		public, err := pair.PublicKey()
		must(t, err)
		return pair, public
	}
	operator, operatorName := newKeys(nkeys.PrefixByteOperator)
	_, systemName := newKeys(nkeys.PrefixByteAccount)
	account, accountName := newKeys(nkeys.PrefixByteAccount)
	user, userName := newKeys(nkeys.PrefixByteUser)
	resolver := new(server.MemAccResolver)
	for name, storage := range map[string]int64{systemName: 0, accountName: jwt.NoLimit} {
		claims := jwt.NewAccountClaims(name)
		claims.Limits.DiskStorage = storage
		signed, err := claims.Encode(operator)
		must(t, err)
		must(t, resolver.Store(name, signed))
	}
	signed, err := jwt.NewUserClaims(userName).Encode(account)
	must(t, err)
	seed, err := user.Seed()
	must(t, err)
	file, err := jwt.FormatUserConfig(signed, seed)
	must(t, err)
	return func(o *server.Options) {
		o.TrustedKeys, o.AccountResolver, o.SystemAccount = []string{operatorName}, resolver, systemName
	}, string(file)
}

func TestACredentialsFileLogsInAndAWrongOneIsExplained(t *testing.T) {
	t.Parallel()
	trust, creds := newOperator(t)
	_, strange := newOperator(t)
	s := testnats.Start(t, trust)
	r := &rig{t: t, url: s.URL, qmgr: "QM1", replicas: 1}
	o := r.options(simdisk.New(), patient)
	o.CredsFile = filepath.Join(t.TempDir(), "bridge.creds")
	r.isRefused(o, "bridge.creds")
	for _, wrong := range []string{strange, "", "not credentials"} {
		must(t, os.WriteFile(o.CredsFile, []byte(wrong), 0o600))
		r.isRefused(o, "BRIDGE_NATS_CREDS_FILE")
	}
	must(t, os.WriteFile(o.CredsFile, []byte("\uFEFF"+strings.ReplaceAll(creds, "\n", "\r\n")), 0o600))
	r.outlastsARestart(s, o)
}

func TestATrimThatIsRefusedIsReportedAndMadeUpFor(t *testing.T) {
	t.Parallel()
	s := configured(t, `authorization { users: [
		{ user: admin, password: p }
		{ user: hoarder, password: p, permissions: { publish: { deny: "$JS.API.STREAM.PURGE.*" } } }
	] }`)
	r := newRig(t, withLogin(s.URL, "admin:p"), 1)
	o := r.options(simdisk.New(), patient)
	o.URL, o.Timing.Resend = withLogin(s.URL, "hoarder:p"), 300*time.Millisecond
	n := r.joinWith(o).leads()
	r.commit(n.log, 40)
	r.release(n.log)
	n.reports("STREAM.PURGE")
	r.commit(n.log, 3)
	n.stop()

	// What was released is still in the stream, and must not come back.
	if first := r.state().FirstSeq; first != 1 {
		t.Fatalf("the stream starts at %d", first)
	}
	r.join(simdisk.New(), patient).leads()
	r.awaitTrim(1)
}

func TestSyncIntervalIsAskedAgainAndASilentServerKeepsItsLastAnswer(t *testing.T) {
	t.Parallel()
	// This account's own service stands in for the servers', so that its replies can be withheld.
	s := configured(t, `accounts { APP { jetstream: enabled, users: [{ user: u, password: p }] } }`)
	r := newRig(t, withLogin(s.URL, "u:p"), 1)
	var setting atomic.Pointer[bool]
	var ignored atomic.Int64
	conn := r.admin.Conn()
	_, err := conn.Subscribe(varzSubject, func(m *nats.Msg) {
		if always := setting.Load(); always == nil {
			ignored.Add(1)
		} else {
			_ = m.Respond(fmt.Appendf(nil, `{"data":{"server_name":%q,"jetstream":{"config":{"sync_always":%t}}}}`, conn.ConnectedServerName(), *always))
		}
	})
	must(t, err)
	timing := patient
	timing.Heartbeat, timing.Resend = 2*time.Millisecond, 200*time.Millisecond
	n := r.join(simdisk.New(), timing).leads()
	wantWarnings(t, n, "fewer than 3", "cannot be checked")
	setting.Store(new(false))
	n.shows("the server's answer", func(s Status) bool { return strings.Contains(fmt.Sprint(s.Warnings), "does not have") })
	setting.Store(new(true))
	n.shows("no warning of syncs", func(s Status) bool { return len(s.Warnings) == 1 })

	before := ignored.Load()
	setting.Store(nil)
	n.shows("two questions in vain", func(Status) bool { return ignored.Load() >= before+2 })
	wantWarnings(t, n, "fewer than 3")
}
