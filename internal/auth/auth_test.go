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

func TestAppMayOnlyUseQueuesThatAreNotTheSystems(t *testing.T) {
	const use = mqcore.AccessPut | mqcore.AccessGet | mqcore.AccessBrowse | mqcore.AccessDisplay
	users := New("a", "b")
	for _, c := range []struct {
		user, queue string
		want        mqcore.Access
	}{
		{Admin, "SYSTEM.Q", mqcore.AccessClear<<1 - 1},
		{App, "ORDERS", use | mqcore.AccessConnect},
		{App, "SYSTEM.Q", mqcore.AccessConnect},
		{"stranger", "ORDERS", 0},
	} {
		var got mqcore.Access
		for access := mqcore.AccessConnect; access <= mqcore.AccessClear; access <<= 1 {
			if users.Allows(c.user, access, mqcore.LocalQueue, c.queue) {
				got |= access
			}
		}
		if got != c.want {
			t.Errorf("%s on %s has %b, want %b", c.user, c.queue, got, c.want)
		}
	}
}
