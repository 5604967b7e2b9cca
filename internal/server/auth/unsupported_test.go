package auth

import (
	"crypto/tls"
	"testing"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
)

// stored tells the gate of a definition that only an earlier release could have taken.
func (w *world) stored(kind mqcore.ObjectType, name string, attributes mqcore.Attributes) {
	w.gate.policy.Defined(mqcore.Object{Type: kind, Name: name, Attributes: must(catalog.Apply(kind, nil, attributes))})
}

func TestAStoredSettingThatCannotBeEnforcedRefusesWhomItMightKeepOut(t *testing.T) {
	plain, encrypted := on("C"), secured(t, tls.VersionTLS13, tls.TLS_AES_128_GCM_SHA256, "")
	certified := secured(t, tls.VersionTLS13, tls.TLS_AES_128_GCM_SHA256, "client")
	w := newWorld(t, "DEFINE AUTHINFO(LDAP) AUTHTYPE(IDPWLDAP)")

	w.stored(catalog.QMgr, "QM1", mqcore.Attributes{"SSLCRLNL": "CRLS"})
	w.admits(encrypted, "app:pw>app")
	w.admits(certified, "app:pw>")
	w.stored(catalog.QMgr, "QM1", mqcore.Attributes{"SSLFIPS": "YES"})
	w.admits(plain, "app:pw>app")
	w.admits(encrypted, "app:pw>")
	w.stored(catalog.QMgr, "QM1", mqcore.Attributes{"CONNAUTH": "LDAP"})
	w.admits(plain, "app:pw>")
	w.wantLog("AUTHTYPE(IDPWLDAP) is not supported")

	w.stored(catalog.QMgr, "QM1", nil)
	w.stored(catalog.ChlAuth, "hosts", mqcore.Attributes{"CHLAUTH": "*", "TYPE": "ADDRESSMAP", "ADDRESS": "*.example.com", "USERSRC": "NOACCESS"})
	w.admits(plain, "app:pw>")
	w.run("SET CHLAUTH('*') TYPE(ADDRESSMAP) ADDRESS('192.0.2.*') USERSRC(CHANNEL)")
	w.admits(plain, "app:pw>app")
	w.stored(catalog.ChlAuth, "list", mqcore.Attributes{"CHLAUTH": "*", "TYPE": "BLOCKADDR", "ADDRLIST": "host.example.com"})
	w.admits(plain, "app:pw>")
}

func TestALoginLapsesWithItsUserOrItsPrivilegeButNotItsPassword(t *testing.T) {
	w := newWorld(t, "SET CHLAUTH(C) TYPE(BLOCKUSER) USERLIST('nobody')\nSET AUTHREC OBJTYPE(QMGR) PRINCIPAL('ann') AUTHADD(CONNECT)")
	ended := map[string]bool{}
	for _, user := range []string{"ann", "root", "app"} {
		who := must(w.gate.Admit(t.Context(), on("C"), Credentials{User: user, Password: "pw", Given: true}))
		who.Disconnect = func() { ended[user] = true }
		must(w.manager.Connect(who))
	}
	w.write("ann:" + hashOf("new") + "\nroot:" + hashOf("pw") + "\n")
	w.gate.DisconnectRemoved(w.manager)
	if !ended["root"] || len(ended) != 1 {
		t.Errorf("after root left mqm: %v", ended)
	}
	w.write("root:" + hashOf("pw") + "\n")
	w.gate.DisconnectRemoved(w.manager)
	if !ended["ann"] || ended["app"] {
		t.Errorf("after ann was removed: %v", ended)
	}
}
