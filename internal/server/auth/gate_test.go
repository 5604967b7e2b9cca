package auth

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mqbridge/internal/admin/mqsc"
	"mqbridge/mqcore/message"
	"mqbridge/testenv/certs"
)

// admits checks cases such as "ann:pw>ann" (a user and password), "joe>app" (an
// asserted user), "joe+ann:pw>ann" (both) and "joe>" (refused).
func (w *world) admits(p Peer, cases string) {
	w.t.Helper()
	for c := range strings.FieldsSeq(cases) {
		claim, want, _ := strings.Cut(c, ">")
		var given Credentials
		for part := range strings.SplitSeq(claim, "+") {
			if user, password, both := strings.Cut(part, ":"); both {
				given.User, given.Password, given.Given = user, password, true
			} else {
				given.AssertedUser = user
			}
		}
		got, err := w.gate.Admit(w.t.Context(), p, given)
		privileged := want == Admin || want == "mqm" || want == "root"
		if got.User != want || got.Privileged != privileged || errors.Is(err, message.ReasonNotAuthorized) != (want == "") {
			w.t.Errorf("%s on %s from %s: got %+v, %v", c, p.Channel, p.Address, got, err)
		}
	}
}

func on(channel string) Peer { return Peer{Channel: channel, Address: afar} }

func secured(t *testing.T, version, suite uint16, commonName string) Peer {
	p := on("C")
	p.TLS = &tls.ConnectionState{Version: version, CipherSuite: suite}
	if commonName != "" {
		pair := must(must(certs.NewAuthority(t.TempDir())).Issue(commonName))
		p.TLS.VerifiedChains = [][]*x509.Certificate{{must(x509.ParseCertificate(pair.TLS.Certificate[0]))}}
	}
	return p
}

func TestWithoutPasswordsOnlyLoopbackIsServedAndTrusted(t *testing.T) {
	w := newWorld(t, "DEFINE CHANNEL(M) CHLTYPE(SVRCONN) MCAUSER('app')")
	w.users = New("", "")
	w.restart()
	w.admits(Peer{Channel: "C", Address: here}, "joe>admin any:thing>admin >admin")
	w.admits(Peer{Channel: "M", Address: here}, "joe>app")
	w.admits(Peer{Channel: "SYSTEM.DEF.SVRCONN", Address: here}, "joe>")
	w.admits(on("C"), "joe> admin:pw>")
	if err := w.gate.AdmitPeer(on("C")); !errors.Is(err, ErrBlocked) || w.gate.ChecksPasswords() {
		t.Errorf("got %v", err)
	}
}

func TestPasswordsAloneOpenTheDeveloperChannel(t *testing.T) {
	w := newWorld(t, "")
	w.admits(on("DEV.APP.SVRCONN"), "admin:pw>admin app:pw>app admin+app:pw>app app:no> app:> admin> app> mqm> root:pw>")
	w.admits(on("C"), "app:pw>app ann:pw>ann admin:pw>")
	w.admits(on("UNDEFINED"), "app:pw>")
	w.wantLog("USERLIST('nobody')")
	w.admits(on("C"), "ann:hunter2>")
	if strings.Contains(w.log.String(), "hunter2") {
		t.Error("the log holds a password")
	}
}

func TestAnUncheckedUserGetsInOnlyByARuleOrMCAUSER(t *testing.T) {
	for _, loosening := range []string{
		"ALTER QMGR CHLAUTH(DISABLED) CONNAUTH(' ')",
		"ALTER AUTHINFO(SYSTEM.DEFAULT.AUTHINFO.IDPWOS) AUTHTYPE(IDPWOS) CHCKCLNT(NONE)",
		"SET CHLAUTH(C) TYPE(ADDRESSMAP) ADDRESS(*) USERSRC(CHANNEL)",
	} {
		w := newWorld(t, loosening)
		w.admits(on("C"), "app> admin> app:no> app:pw>app")
		w.run("ALTER CHANNEL(C) CHLTYPE(SVRCONN) MCAUSER('ann')")
		w.admits(on("C"), "admin>ann")
	}
	w := newWorld(t, `
		SET CHLAUTH(C) TYPE(USERMAP) CLNTUSER('joe') USERSRC(CHANNEL)
		SET CHLAUTH(C) TYPE(USERMAP) CLNTUSER('kim') MCAUSER('app')`)
	w.admits(on("C"), "joe>joe kim>app lee>")
}

func TestAnAssertedNameNeverBecomesAUserWithAPasswordOrPrivilege(t *testing.T) {
	w := newWorld(t, "SET CHLAUTH(C) TYPE(BLOCKUSER) USERLIST('nobody')")
	for _, user := range []string{"ann", "app", "admin", "root", "mqm", "joe"} {
		w.run("SET CHLAUTH(C) TYPE(USERMAP) CLNTUSER('" + user + "') USERSRC(CHANNEL)")
	}
	for _, settings := range []string{"CHCKCLNT(REQDADM)", "CHCKCLNT(OPTIONAL)", "CHCKCLNT(NONE)", "ADOPTCTX(NO)"} {
		w.run("DEFINE AUTHINFO(A) AUTHTYPE(IDPWOS) FAILDLAY(0) REPLACE " + settings + "\nALTER QMGR CONNAUTH(A)")
		w.admits(on("C"), "ann> ann:> ann+ann:no> app> admin> root> mqm> ann+ann:pw>ann ann+app:pw>app joe>joe")
	}
	w.wantLog("cannot vouch")
	w.write("joe:" + hashOf("pw"))
	w.admits(on("C"), "joe>")
}

func TestConnectionAuthentication(t *testing.T) {
	w := newWorld(t, "ALTER CHANNEL(C) CHLTYPE(SVRCONN) MCAUSER('app')\nSET CHLAUTH(C) TYPE(BLOCKUSER) USERLIST('nobody')")
	for settings, cases := range map[string]string{
		"CHCKCLNT(NONE)":                  "joe>app ann:no>app ann:pw>app",
		"CHCKCLNT(OPTIONAL)":              "joe>app ann:no> ann:pw>ann",
		"CHCKCLNT(REQUIRED)":              "joe> ann:> ann:pw>ann",
		"CHCKCLNT(REQUIRED) ADOPTCTX(NO)": "joe> admin+ann:pw>app",
	} {
		w.run("DEFINE AUTHINFO(A) AUTHTYPE(IDPWOS) REPLACE " + settings + "\nALTER QMGR CONNAUTH(A)")
		w.admits(on("C"), cases)
	}
	w.run("DEFINE AUTHINFO(A) AUTHTYPE(IDPWOS) CHCKCLNT(REQDADM) ADOPTCTX(NO) REPLACE\nSET CHLAUTH(C) TYPE(USERMAP) CLNTUSER('ann') MCAUSER('mqm')")
	w.admits(on("C"), "joe>app ann> ann+app:pw> ann+ann:pw>mqm")
	w.run("ALTER QMGR CONNAUTH(MISSING)")
	w.admits(on("C"), "joe> app:pw>")
}

func TestAWrongPasswordWaitsForFAILDLAY(t *testing.T) {
	w := newWorld(t, "ALTER AUTHINFO(SYSTEM.DEFAULT.AUTHINFO.IDPWOS) AUTHTYPE(IDPWOS) FAILDLAY(7)")
	synctest.Test(t, func(t *testing.T) {
		w.users.failures = newThrottle()
		start := time.Now()
		_, err := w.gate.Admit(t.Context(), on("C"), Credentials{User: App, Password: "no", Given: true})
		if waited := time.Since(start); err == nil || waited != 7*time.Second {
			t.Errorf("%v after %v", err, waited)
		}
	})
}

func TestTheUsualDeveloperRules(t *testing.T) {
	w := newWorld(t, `
		DEFINE CHANNEL(DEV.ADMIN.SVRCONN) CHLTYPE(SVRCONN)
		ALTER CHANNEL(DEV.APP.SVRCONN) CHLTYPE(SVRCONN) MCAUSER('app')
		SET CHLAUTH(*) TYPE(ADDRESSMAP) ADDRESS(*) USERSRC(NOACCESS)
		SET CHLAUTH(DEV.APP.SVRCONN) TYPE(ADDRESSMAP) ADDRESS(*) USERSRC(CHANNEL) CHCKCLNT(REQUIRED)
		SET CHLAUTH(DEV.ADMIN.SVRCONN) TYPE(BLOCKUSER) USERLIST('nobody')
		SET CHLAUTH(DEV.ADMIN.SVRCONN) TYPE(USERMAP) CLNTUSER('admin') MCAUSER('mqm')`)
	w.admits(on("DEV.APP.SVRCONN"), "app:pw>app app> admin:pw>")
	w.admits(on("DEV.ADMIN.SVRCONN"), "admin:pw>mqm admin> app:pw> admin+app:pw>")
	w.admits(on("C"), "app:pw>")
}

func TestRulesRankByChannelThenTypeThenPattern(t *testing.T) {
	w := newWorld(t, "")
	p := secured(t, tls.VersionTLS13, tls.TLS_AES_128_GCM_SHA256, "client")
	rules := []string{
		"SET CHLAUTH(C) TYPE(SSLPEERMAP) SSLPEER('CN=client') SSLCERTI('CN=*')",
		"SET CHLAUTH(C) TYPE(SSLPEERMAP) SSLPEER('CN=client')",
		"SET CHLAUTH(C) TYPE(SSLPEERMAP) SSLPEER('CN=cl*')",
		"SET CHLAUTH(C) TYPE(USERMAP) CLNTUSER('joe') ADDRESS('192.*')",
		"SET CHLAUTH(C) TYPE(USERMAP) CLNTUSER('joe')",
		"SET CHLAUTH(C) TYPE(ADDRESSMAP) ADDRESS('192.0.2.7')",
		"SET CHLAUTH(C) TYPE(ADDRESSMAP) ADDRESS('192.0.2.1-9')",
		"SET CHLAUTH(C) TYPE(ADDRESSMAP) ADDRESS('*')",
		"SET CHLAUTH(C*) TYPE(SSLPEERMAP) SSLPEER('CN=client')",
		"SET CHLAUTH(*) TYPE(SSLPEERMAP) SSLPEER('CN=client')",
	}
	w.run(`SET CHLAUTH(C) TYPE(SSLPEERMAP) SSLPEER('CN=client') SSLCERTI('CN=elsewhere') USERSRC(NOACCESS)
		SET CHLAUTH(C) TYPE(USERMAP) CLNTUSER('joe') ADDRESS('198.51.100.1') USERSRC(NOACCESS)`)
	for i, rule := range rules {
		w.run(rule + " MCAUSER(" + string(rune('A'+i)) + ")")
	}
	for i, rule := range rules {
		w.admits(p, "joe>"+string(rune('A'+i)))
		w.run(rule + " ACTION(REMOVE)")
	}
	w.admits(p, "joe>")
}

func TestBlockingRulesAndTheirWarnings(t *testing.T) {
	w := newWorld(t, "SET CHLAUTH(*) TYPE(BLOCKADDR) ADDRLIST('198.51.100.*','192.0.2.7')")
	if err := w.gate.AdmitPeer(on("C")); !errors.Is(err, ErrBlocked) {
		t.Errorf("got %v", err)
	}
	w.admits(on("C"), "app:pw>")
	w.admits(Peer{Channel: "C", Address: netip.MustParseAddr("192.0.2.8")}, "app:pw>app")
	w.run(`SET CHLAUTH(*) TYPE(BLOCKADDR) ADDRLIST('192.0.2.7') WARN(YES) ACTION(REPLACE)
		SET CHLAUTH(C) TYPE(ADDRESSMAP) ADDRESS(*) USERSRC(NOACCESS) WARN(YES)
		SET CHLAUTH(C) TYPE(BLOCKUSER) USERLIST('ann') WARN(YES)`)
	w.admits(on("C"), "ann:pw>ann root:pw>")
	w.wantLog("but for WARN(YES)")
	w.run("SET CHLAUTH(C) TYPE(BLOCKUSER) USERLIST('ann') ACTION(REPLACE)")
	w.admits(on("C"), "ann:pw> root:pw>root")
	w.run("ALTER QMGR CHLAUTH(DISABLED)")
	w.admits(on("C"), "ann:pw>ann")
}

func TestARuleThatCouldNeverMatchIsNotStored(t *testing.T) {
	w := newWorld(t, "")
	for _, command := range []string{
		"SET CHLAUTH(*) TYPE(BLOCKADDR) ADDRLIST('192.0.2')",
		"SET CHLAUTH(C) TYPE(SSLPEERMAP) SSLPEER('client') USERSRC(NOACCESS)",
	} {
		if result := mqsc.Run(w.admin, command); result.Reason == 0 {
			t.Errorf("%s: %v", command, result.Text)
		}
	}
}

func TestAChannelsTLSAttributes(t *testing.T) {
	w := newWorld(t, "")
	tls12 := secured(t, tls.VersionTLS12, tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, "")
	tls13 := secured(t, tls.VersionTLS13, tls.TLS_AES_256_GCM_SHA384, "client")
	for attributes, want := range map[string][3]error{
		"":                               {},
		"SSLCIPH(ANY)":                   {ErrCipher, ErrClientCertificate, nil},
		"SSLCIPH(ANY_TLS13_OR_HIGHER)":   {ErrCipher, ErrCipher, nil},
		"SSLCIPH(ANY) SSLPEER('CN=cl*')": {ErrCipher, ErrClientCertificate, nil},
		"SSLPEER('CN=other')":            {ErrClientCertificate, ErrClientCertificate, ErrPeerName},

		"SSLCAUTH(OPTIONAL) SSLCIPH(ANY_TLS12_OR_HIGHER)":          {ErrCipher, nil, nil},
		"SSLCAUTH(OPTIONAL) SSLCIPH(ANY_TLS12)":                    {ErrCipher, nil, ErrCipher},
		"SSLCAUTH(OPTIONAL) SSLCIPH(ECDHE_RSA_AES_128_GCM_SHA256)": {ErrCipher, nil, ErrCipher},
		"SSLCAUTH(OPTIONAL) SSLCIPH(TLS_AES_256_GCM_SHA384)":       {ErrCipher, ErrCipher, nil},
	} {
		w.run("DEFINE CHANNEL(C) CHLTYPE(SVRCONN) REPLACE " + attributes)
		for i, p := range []Peer{on("C"), tls12, tls13} {
			if err := w.gate.AdmitPeer(p); !errors.Is(err, want[i]) {
				t.Errorf("%s, peer %d: got %v, want %v", attributes, i, err, want[i])
			}
		}
	}
}
