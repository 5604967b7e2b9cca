package auth

import (
	"testing"

	"mqbridge/mqcore"
)

func TestOnlyAUsersOwnPasswordIsAccepted(t *testing.T) {
	users := New("secret", "")
	if users.TrustsLocal() || !New("", "").TrustsLocal() {
		t.Error("local callers must be trusted exactly when no password is set")
	}
	for _, c := range []struct {
		user, password string
		want           bool
	}{
		{Admin, "secret", true},
		{Admin, "secre", false},
		{Admin, "", false},
		{App, "", false},
		{App, "secret", false},
		{"", "", false},
	} {
		if got := users.Check(c.user, c.password); got != c.want {
			t.Errorf("Check(%q, %q) = %v", c.user, c.password, got)
		}
	}
}

func TestAppMayOnlyUseQueuesAndTopicsThatAreNotTheSystems(t *testing.T) {
	const (
		all   = ^mqcore.Access(0)
		use   = mqcore.AccessPut | mqcore.AccessGet | mqcore.AccessBrowse | mqcore.AccessDisplay | mqcore.AccessConnect
		topic = mqcore.AccessPublish | mqcore.AccessSubscribe | mqcore.AccessDisplay | mqcore.AccessConnect
	)
	users := New("a", "b")
	for _, c := range []struct {
		user, kind, name string
		want             mqcore.Access
	}{
		{Admin, mqcore.LocalQueue, "SYSTEM.Q", all},
		{App, mqcore.LocalQueue, "ORDERS", use},
		{App, mqcore.AliasQueue, "ORDERS", use},
		{App, mqcore.RemoteQueue, "ORDERS", use},
		{App, mqcore.ModelQueue, "SYSTEM.DEFAULT.MODEL.QUEUE", use},
		{App, mqcore.ModelQueue, "SYSTEM.JMS.TEMPQ.MODEL", use},
		{App, mqcore.Topic, "PRICES", topic},
		{App, mqcore.Topic, "SYSTEM.BASE.TOPIC", topic},
		{App, mqcore.Topic, "SYSTEM.ADMIN.TOPIC", mqcore.AccessConnect},
		{App, mqcore.LocalQueue, "SYSTEM.Q", mqcore.AccessConnect},
		{App, mqcore.LocalQueue, "SYSTEM.BASE.TOPIC", mqcore.AccessConnect},
		{App, mqcore.Subscription, "PRICES", mqcore.AccessConnect},
		{App, mqcore.QMgr, "QM1", mqcore.AccessConnect},
		{App, "CHANNEL", "DEV.APP.SVRCONN", mqcore.AccessConnect},
		{"stranger", mqcore.LocalQueue, "ORDERS", 0},
	} {
		var got mqcore.Access
		for access := mqcore.AccessConnect; access != 0; access <<= 1 {
			if users.Allows(c.user, access, c.kind, c.name) {
				got |= access
			}
		}
		if got != c.want {
			t.Errorf("%s on %s(%s) has %b, want %b", c.user, c.kind, c.name, got, c.want)
		}
	}
}
