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
	// App may put, get, browse and display, except on SYSTEM.* objects.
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
func (u *Users) Allows(user string, access mqcore.Access, _ mqcore.ObjectType, name string) bool {
	if user != App {
		return user == Admin
	}
	switch access {
	case mqcore.AccessConnect:
		return true
	case mqcore.AccessPut, mqcore.AccessGet, mqcore.AccessBrowse, mqcore.AccessDisplay:
		return !strings.HasPrefix(name, "SYSTEM.")
	default:
		return false
	}
}
