// Package auth knows who the users are and what each may do.
package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"strings"

	"mqbridge/mqcore"
)

// The built-in users.
const (
	// Admin may do everything.
	Admin = "admin"
	// App may use and display queues and topics, but few that are named SYSTEM.*.
	App = "app"
)

// Users checks passwords, and is the queue manager's mqcore.Authorizer.
type Users struct {
	// Digests are compared, so that not even a password's length shows in the time taken.
	digests map[string][sha256.Size]byte
}

// New returns the built-in users. One whose password is blank cannot log in.
func New(adminPassword, appPassword string) *Users {
	u := &Users{digests: map[string][sha256.Size]byte{}}
	for user, password := range map[string]string{Admin: adminPassword, App: appPassword} {
		if password != "" {
			u.digests[user] = sha256.Sum256([]byte(password))
		}
	}
	return u
}

// TrustsLocal reports that no password is set, so that local callers act as
// Admin and all others must be refused.
func (u *Users) TrustsLocal() bool { return len(u.digests) == 0 }

// Check reports whether password is the user's, in a time that depends on neither.
func (u *Users) Check(user, password string) bool {
	want, known := u.digests[user]
	got := sha256.Sum256([]byte(password))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1 && known
}

// Administers reports whether the user may operate the server itself, such as its sinks.
func (u *Users) Administers(user string) bool { return user == Admin }

// Allows implements mqcore.Authorizer.
func (u *Users) Allows(user string, access mqcore.Access, kind mqcore.ObjectType, name string) bool {
	if user != App {
		return user == Admin
	}
	if access == mqcore.AccessConnect {
		return true
	}
	return appAccess[kind]&access == access && (!strings.HasPrefix(name, "SYSTEM.") || appSystemObjects[name] == kind)
}

const useQueue = mqcore.AccessPut | mqcore.AccessGet | mqcore.AccessBrowse | mqcore.AccessDisplay

var appAccess = map[mqcore.ObjectType]mqcore.Access{
	mqcore.LocalQueue:  useQueue,
	mqcore.AliasQueue:  useQueue,
	mqcore.RemoteQueue: useQueue,
	mqcore.ModelQueue:  useQueue,
	mqcore.Topic:       mqcore.AccessPublish | mqcore.AccessSubscribe | mqcore.AccessDisplay,
}

// appSystemObjects are those that an ordinary application cannot do without.
var appSystemObjects = map[string]mqcore.ObjectType{
	"SYSTEM.DEFAULT.MODEL.QUEUE": mqcore.ModelQueue,
	"SYSTEM.JMS.TEMPQ.MODEL":     mqcore.ModelQueue,
	// It stands for every topic string that has no object of its own.
	"SYSTEM.BASE.TOPIC": mqcore.Topic,
}
