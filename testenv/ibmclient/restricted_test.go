package ibmclient

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
)

// restrictedPassword is what Restricted.java gives for every user.
const restrictedPassword = "secret"

const restrictedObjects = "DEFINE QLOCAL(ORDERS)\nDEFINE CHANNEL(C) CHLTYPE(SVRCONN)\n"

func startRestricted(t *testing.T, server *bridge.Server) *JVM {
	t.Helper()
	return Newest.Compile(t, "restricted").Start(t, Target{Addr: server.MQAddr, QMgr: "QM1", Channel: "C", URL: server.URL})
}

func wantLogged(t *testing.T, server *bridge.Server, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(server.Log(), text) {
			t.Errorf("the log lacks %q", text)
		}
	}
}

func putOverHTTP(t *testing.T, server *bridge.Server, user string) int {
	t.Helper()
	url := server.URL + "/ibmmq/rest/v2/messaging/qmgr/QM1/queue/ORDERS/message"
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader("order"))
	testenv.Require(t, err)
	request.SetBasicAuth(user, restrictedPassword)
	request.Header.Set("Content-Type", "text/plain")
	request.Header.Set("Ibm-Mq-Rest-Csrf-Token", "1")
	response, err := http.DefaultClient.Do(request)
	testenv.Require(t, err)
	testenv.Require(t, response.Body.Close())
	return response.StatusCode
}

func TestRestrictionsHoldWhileNoPasswordIsSet(t *testing.T) {
	server := bridge.Run(t, bridge.Options{MQSC: restrictedObjects})
	jvm := startRestricted(t, server)
	const connAuth = "ALTER AUTHINFO(SYSTEM.DEFAULT.AUTHINFO.IDPWOS) AUTHTYPE(IDPWOS) "
	for _, c := range []struct{ restrict, lift string }{
		{connAuth + "CHCKCLNT(REQUIRED)", connAuth + "CHCKCLNT(REQDADM)"},
		{"ALTER QMGR CONNAUTH(MISSING)", "ALTER QMGR CONNAUTH(SYSTEM.DEFAULT.AUTHINFO.IDPWOS)"},
		{"SET CHLAUTH(C) TYPE(ADDRESSMAP) ADDRESS('*') USERSRC(CHANNEL) CHCKCLNT(REQUIRED)", "SET CHLAUTH(C) TYPE(ADDRESSMAP) ACTION(REMOVEALL)"},
		{"SET CHLAUTH(C) TYPE(ADDRESSMAP) ADDRESS('*') USERSRC(CHANNEL) CHCKCLNT(REQDADM)", "SET CHLAUTH(C) TYPE(ADDRESSMAP) ACTION(REMOVEALL)"},
		{"SET CHLAUTH(C) TYPE(BLOCKUSER) USERLIST('*MQADMIN')", "SET CHLAUTH(C) TYPE(BLOCKUSER) ACTION(REMOVEALL)"},
		{"SET CHLAUTH(C) TYPE(BLOCKUSER) USERLIST('app')", "SET CHLAUTH(C) TYPE(BLOCKUSER) USERLIST('joe') ACTION(REPLACE)"},
	} {
		t.Log(c.restrict)
		server.Do(c.restrict, "mqsc")
		jvm.Run(t, "cannotConnect", "C", "app")
		server.Do(c.lift, "mqsc")
		jvm.Run(t, "putsAndGets", "C", "app")
	}
	wantLogged(t, server, "needs a password, and no user has one; set BRIDGE_APP_PASSWORD")

	server.Do("SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('app') AUTHADD(CONNECT)", "mqsc")
	jvm.Run(t, "cannotConnect", "C", "app") // JMS inquires of the queue manager.
	server.Do("SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('app') AUTHADD(INQ)", "mqsc")
	jvm.Run(t, "cannotPut", "C", "app")
	if status := putOverHTTP(t, server, "app"); status != http.StatusForbidden {
		t.Errorf("a put without authority got %d", status)
	}
	jvm.Run(t, "cannotConnect", "C", "stranger")
	jvm.Run(t, "cannotConnect", "C", "admin")
	server.Do("SET AUTHREC PROFILE(ORDERS) OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(ALLMQI)", "mqsc")
	jvm.Run(t, "putsAndGets", "C", "app")
	if status := putOverHTTP(t, server, "app"); status != http.StatusCreated {
		t.Errorf("a put with authority got %d", status)
	}

	server.Do("ALTER QMGR MAXPROPL(1000)", "mqsc")
	jvm.Run(t, "cannotPutLongProperties", "C", "app")
	jvm.Run(t, "putsAndGets", "C", "app")

	server.Do(connAuth+"CHCKLOCL(REQUIRED)", "mqsc")
	if got := server.Try("order\n", "put", "ORDERS"); got.ExitCode == 0 || !strings.Contains(got.Stderr, "BRIDGE_ADMIN_PASSWORD") {
		t.Errorf("a put under CHCKLOCL(REQUIRED): %+v", got)
	}
}

func TestRemovingAUserEndsItsConnections(t *testing.T) {
	users := filepath.Join(t.TempDir(), "users")
	server := bridge.New(t, bridge.Options{Env: []string{"BRIDGE_USERS=" + users}, MQSC: restrictedObjects + `
SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('clerk') AUTHADD(CONNECT,INQ)
SET AUTHREC PROFILE(ORDERS) OBJTYPE(QUEUE) PRINCIPAL('clerk') AUTHADD(ALLMQI)`})
	server.Do(restrictedPassword+"\n", "user", "add", "clerk")
	server.Do(restrictedPassword+"\n", "user", "add", "app")
	server.Start()
	jvm := startRestricted(t, server)
	jvm.Begin(t, "isCutOffWhileItWaits", "C", "clerk")
	jvm.AwaitNote(t, "connected")
	jvm.Resume(t)
	server.Do("", "user", "remove", "clerk")
	jvm.Finish(t)
	jvm.Run(t, "putsAndGets", "C", "app")
	wantLogged(t, server, "its user was removed")
}

// testdata/format1-restrictions.mqsc says what the folder holds.
func TestStoredRestrictionsThatCannotBeEnforcedCloseOnlyTheirChannels(t *testing.T) {
	testenv.RequireTools(t, "zstdcat", "tar")
	fixture, err := filepath.Abs(filepath.Join("testdata", "format1-restrictions", "data.tar.zst"))
	testenv.Require(t, err)
	server := bridge.New(t, bridge.Options{AdminPassword: adminPassword, AppPassword: restrictedPassword, MQSC: "ALTER QMGR DESCR('upgraded')"})
	server.Shell(fmt.Sprintf("mkdir data; zstdcat %q | tar -x -C data", fixture))
	server.Start()
	if got := server.Do("", "browse", "ORDERS"); !strings.Contains(got, "kept") {
		t.Errorf("ORDERS holds %q", got)
	}
	wantLogged(t, server, "CHANNEL GUARDED: SCYEXIT(guard(Check)) is not supported", "SSLCRLNL(CRLS) is not supported")

	jvm := startRestricted(t, server)
	jvm.Run(t, "putsAndGets", "PLAIN", "app")
	for _, channel := range []string{"GUARDED", "SEALED", "NAMED"} {
		jvm.Run(t, "cannotConnect", channel, "app")
	}
	wantLogged(t, server, "channel SEALED: SENDEXIT(seal(Send)) is not supported")
	if got := server.Try("PING CHANNEL(OUT)", "mqsc"); !strings.Contains(got.Stdout, "MSGEXIT(seal(Message)) is not supported") {
		t.Errorf("the sender: %+v", got)
	}

	server.Do(`ALTER CHANNEL(GUARDED) CHLTYPE(SVRCONN) SCYEXIT(' ')
SET CHLAUTH(NAMED) TYPE(ADDRESSMAP) ADDRESS('*.example.com') ACTION(REMOVE)`, "mqsc")
	jvm.Run(t, "putsAndGets", "GUARDED", "app")
	jvm.Run(t, "putsAndGets", "NAMED", "app")
}
