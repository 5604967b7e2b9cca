package e2e

import (
	"net"
	"strings"
	"testing"

	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
)

func wantRefused(t *testing.T, server *bridge.Server, command, text string) {
	t.Helper()
	if got := server.Try(command, "mqsc"); got.ExitCode != 10 || !strings.Contains(got.Stdout, text) {
		t.Errorf("%s: want a failure that says %q, got %+v", command, text, got)
	}
}

func TestASettingThatCannotBeEnforcedFails(t *testing.T) {
	server := bridge.Run(t, bridge.Options{MQSC: `
DEFINE QLOCAL(Q)
SET AUTHREC PROFILE(Q) OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(ALLMQI)
DEFINE CHANNEL(C) CHLTYPE(SVRCONN)
DEFINE CHANNEL(R) CHLTYPE(RCVR)
DEFINE CHANNEL(S) CHLTYPE(SDR) XMITQ(X) CONNAME('127.0.0.1(1)')
DEFINE SUB(S) TOPICSTR('t') DEST(Q)`})
	before := server.Do("", "mqsc", "--dump")
	for command, text := range map[string]string{
		"SET POLICY(Q) SIGNALG(SHA256) ENCALG(AES256) RECIP('CN=a') ENFORCE": "never signed or encrypted",
		"STOP QMGR":                                             "use STOP CHANNEL",
		"STOP LISTENER":                                         "BRIDGE_MQ_ADDR=off",
		"MOVE QLOCAL(Q) TOQLOCAL(R)":                            "bridge move",
		"ALTER QMGR SSLCRLNL(CRLS)":                             "SSLPEERMAP",
		"ALTER QMGR SSLFIPS(YES)":                               "set SSLFIPS(NO)",
		"ALTER QMGR SUITEB(128_BIT)":                            "set SUITEB(NONE)",
		"ALTER QMGR CERTVPOL(RFC5280)":                          "set CERTVPOL(ANY)",
		"ALTER QMGR PSMODE(DISABLED)":                           "PUB(DISABLED)",
		"ALTER QMGR CONNAUTH(SYSTEM.DEFAULT.AUTHINFO.IDPWLDAP)": "bridge user add",
		"ALTER AUTHINFO(SYSTEM.DEFAULT.AUTHINFO.IDPWOS) AUTHTYPE(IDPWOS) AUTHENMD(PAM)": "set AUTHENMD(OS)",

		"DEFINE CHANNEL(D) CHLTYPE(SVRCONN) SCYEXIT('a(b)')": "set SCYEXIT(' ')",
		"ALTER CHANNEL(C) CHLTYPE(SVRCONN) SENDEXIT('a(b)')": "set SENDEXIT(' ')",
		"ALTER CHANNEL(C) CHLTYPE(SVRCONN) RCVEXIT('a(b)')":  "set RCVEXIT(' ')",
		"ALTER CHANNEL(R) CHLTYPE(RCVR) MSGEXIT('a(b)')":     "set MSGEXIT(' ')",
		"ALTER CHANNEL(R) CHLTYPE(RCVR) MREXIT('a(b)')":      "set MREXIT(' ')",
		"ALTER CHANNEL(R) CHLTYPE(RCVR) PUTAUT(CTX)":         "set PUTAUT(DEF)",
		"ALTER CHANNEL(R) CHLTYPE(RCVR) SPLPROT(ASPOLICY)":   "set SPLPROT(PASSTHRU)",
		"ALTER CHANNEL(S) CHLTYPE(SDR) CONVERT(YES)":         "MQGMO_CONVERT",
		"ALTER CHANNEL(S) CHLTYPE(SDR) PROPCTL(NONE)":        "set PROPCTL(ALL)",

		"SET CHLAUTH(C) TYPE(ADDRESSMAP) ADDRESS('*.example.com') USERSRC(NOACCESS)": "give IP addresses",
		"SET CHLAUTH(C) TYPE(ADDRESSMAP) ADDRESS('*.example.com') MCAUSER('nobody')": "give IP addresses",
		"SET CHLAUTH('*') TYPE(BLOCKADDR) ADDRLIST('192.0.2.1','host.example.com')":  "ADDRLIST(host.example.com)",

		"DEFINE TOPIC(T) TOPICSTR('t') MCAST(ONLY)": "no multicast",
		"ALTER SUB(S) EXPIRY(600)":                  "DELETE SUB",
		"ALTER SUB(S) PUBAPPID('a')":                "DESTCORL",
		"ALTER SUB(S) PUBPRTY(9)":                   "set PUBPRTY(ASPUB)",
		"ALTER SUB(S) REQONLY(YES)":                 "set REQONLY(NO)",
		"ALTER SUB(S) SUBLEVEL(5)":                  "set SUBLEVEL(1)",

		"SET AUTHREC PROFILE(Q) OBJTYPE(QUEUE) PRINCIPAL(app) AUTHRMV(ALL)":       "letter case counts in the names of users and groups, and without quotes app means APP",
		"SET AUTHREC PROFILE(Q) OBJTYPE(QUEUE) PRINCIPAL(APP) AUTHRMV(ALL)":       "write 'app' or 'APP'",
		"SET AUTHREC PROFILE(Q) OBJTYPE(QUEUE) GROUP('a',Staff) AUTHRMV(ALL)":     "write 'Staff' or 'STAFF'",
		"SET AUTHREC PROFILE(Q) OBJTYPE(QUEUE) PRINCIPAL('app') AUTHRMV(PASSALL)": "remove PUT too",
		"DELETE AUTHREC PROFILE(Q) OBJTYPE(QUEUE) PRINCIPAL(app) IGNSTATE(YES)":   "letter case",
		"ALTER CHANNEL(C) CHLTYPE(SVRCONN) MCAUSER(app)":                          "letter case",
		"SET CHLAUTH(C) TYPE(BLOCKUSER) USERLIST(joe)":                            "letter case",
		"SET CHLAUTH(C) TYPE(USERMAP) CLNTUSER(joe) USERSRC(NOACCESS)":            "letter case",
	} {
		wantRefused(t, server, command, text)
	}
	if after := server.Do("", "mqsc", "--dump"); after != before {
		t.Errorf("the commands changed the configuration to:\n%s", after)
	}
}

func TestAnUnsupportedSettingIsHarmlessUntilACommandBringsItIntoUse(t *testing.T) {
	server := bridge.Run(t, bridge.Options{MQSC: `
ALTER QMGR SSLCRLNL(' ') SSLFIPS(NO) SUITEB(NONE) CHLAUTH(DISABLED) CONNAUTH(LATER)
DEFINE AUTHINFO(LDAP) AUTHTYPE(IDPWLDAP) CONNAME('ldap.example.com')
DEFINE AUTHINFO(PAM) AUTHTYPE(IDPWOS) AUTHENMD(PAM)
DEFINE AUTHINFO(OCSP) AUTHTYPE(OCSP) OCSPURL('http://ocsp.example.com')
DEFINE CHANNEL(C) CHLTYPE(SVRCONN) SCYEXIT(' ') SENDEXIT(' ') MCAUSER(ZOSUSER)
DEFINE CHANNEL(CLIENT) CHLTYPE(CLNTCONN) SCYEXIT('a(b)')
ALTER CHANNEL(SYSTEM.DEF.RECEIVER) CHLTYPE(RCVR) SCYEXIT('a(b)')
SET CHLAUTH(C) TYPE(BLOCKUSER) USERLIST(*mqadmin)
SET CHLAUTH(C) TYPE(ADDRESSMAP) ADDRESS('*.example.com') USERSRC(NOACCESS)
SET CHLAUTH('*') TYPE(BLOCKADDR) ADDRLIST('host.example.com') WARN(YES)`})
	wantRefused(t, server, "DEFINE AUTHINFO(LATER) AUTHTYPE(IDPWLDAP)", "AUTHTYPE(IDPWLDAP)")
	wantRefused(t, server, "DEFINE AUTHINFO(LATER) AUTHTYPE(IDPWOS) LIKE(PAM)", "AUTHENMD(PAM)")
	wantRefused(t, server, "ALTER QMGR CONNAUTH(LDAP)", "AUTHTYPE(IDPWLDAP)")
	wantRefused(t, server, "DEFINE CHANNEL(R) CHLTYPE(RCVR)", "SCYEXIT(a(b))")
	wantRefused(t, server, "ALTER QMGR CHLAUTH(ENABLED)", "ADDRESS(*.example.com)")
	server.Do("SET CHLAUTH(C) TYPE(ADDRESSMAP) ACTION(REMOVEALL)\nALTER QMGR CHLAUTH(ENABLED)", "mqsc")
	wantRefused(t, server, "SET CHLAUTH('*') TYPE(BLOCKADDR) ADDRLIST('192.0.2.1') WARN(NO)", "ADDRLIST(host.example.com)")
}

func TestTheListenerOfTheMQPortCannotBeStopped(t *testing.T) {
	server := bridge.Run(t, bridge.Options{MQSC: `
STOP LISTENER(SYSTEM.DEFAULT.LISTENER.TCP)
STOP LISTENER(USUAL)
DEFINE LISTENER(USUAL) TRPTYPE(TCP) PORT(1414) REPLACE
START LISTENER(USUAL)
DEFINE LISTENER(OTHER) TRPTYPE(TCP) PORT(1415)
STOP LISTENER(OTHER)`})
	server.Stop()
	server.Start()
	wantRefused(t, server, "STOP LISTENER(USUAL)", "use STOP CHANNEL")
	_, port, err := net.SplitHostPort(server.MQAddr)
	testenv.Require(t, err)
	server.Do("DEFINE LISTENER(EXACT) TRPTYPE(TCP) PORT("+port+")\nSTOP LISTENER(USUAL)\nSTOP LISTENER(OTHER)", "mqsc")
	wantRefused(t, server, "STOP LISTENER(EXACT) IGNSTATE(YES)", "use STOP CHANNEL")
}

func TestAStartUpScriptWithASettingThatCannotBeEnforcedStopsTheStart(t *testing.T) {
	for _, command := range []string{
		"SET POLICY(Q) SIGNALG(SHA256) ENFORCE",
		"DEFINE CHANNEL(C) CHLTYPE(SVRCONN) SCYEXIT('a(b)')",
		"STOP LISTENER(L)",
		"SET AUTHREC OBJTYPE(QMGR) PRINCIPAL(app) AUTHRMV(ALL)",
		"DELETE AUTHREC OBJTYPE(QMGR) PRINCIPAL(app)",
	} {
		server := bridge.New(t, bridge.Options{MQSC: "DEFINE LISTENER(L) TRPTYPE(TCP) PORT(1414)\n" + command})
		for _, verb := range []string{"check", "serve"} {
			if got := server.Try("", verb); got.ExitCode == 0 || !strings.Contains(got.Stderr, "startup.mqsc:2: ") {
				t.Errorf("%s with %s: %+v", verb, command, got)
			}
		}
	}
}
