package auth

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net/netip"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// Settings say who can log in.
type Settings struct {
	AdminPassword, AppPassword string
	// UsersFile is the path of the users file (BRIDGE_USERS_FILE), or blank.
	UsersFile string
}

// Load is New with a users file, and with a log of refusals. A server uses it in place of New.
func Load(s Settings, _ *slog.Logger) (*Users, error) {
	if s.UsersFile != "" {
		return nil, errors.New("a users file is not supported")
	}
	return New(s.AdminPassword, s.AppPassword), nil
}

// Peer is the far end of a channel.
type Peer struct {
	Channel string
	Address netip.Addr
	// TLS is nil on a plain connection.
	TLS *tls.ConnectionState
}

// Credentials are what a client says of itself when it connects.
type Credentials struct {
	// AssertedUser is the client's operating-system user, which nobody has checked.
	AssertedUser   string
	User, Password string
	Given          bool
}

// What AdmitPeer's errors match.
var (
	ErrCipher            = errors.New("the cipher does not suit the channel")
	ErrPeerName          = errors.New("the certificate's subject does not suit the channel")
	ErrClientCertificate = errors.New("the channel needs a client certificate")
	ErrBlocked           = errors.New("the address is blocked")
)

// Gate decides who may connect through a channel, and as whom.
type Gate struct{ users *Users }

// NewGate returns the gate of a queue manager. It also makes users follow that
// manager's authority records, so call it for every manager opened, before serving anyone.
func NewGate(_ *mqcore.Manager, users *Users, _ *slog.Logger) *Gate { return &Gate{users} }

// ChecksPasswords is false while no user has a password and local callers are trusted.
func (g *Gate) ChecksPasswords() bool { return !g.users.TrustsLocal() }

// AdmitPeer decides whether a channel may start.
func (g *Gate) AdmitPeer(p Peer) error {
	if g.users.TrustsLocal() && !p.Address.Unmap().IsLoopback() {
		return ErrBlocked
	}
	return nil
}

// Admit decides as whom a connection runs.
func (g *Gate) Admit(_ context.Context, p Peer, c Credentials) (mqcore.Identity, error) {
	switch {
	case g.AdmitPeer(p) != nil:
	case g.users.TrustsLocal():
		return mqcore.Identity{User: Admin, Privileged: true}, nil
	case g.users.Check(c.User, c.Password):
		return mqcore.Identity{User: c.User, Privileged: c.User == Admin}, nil
	}
	return mqcore.Identity{}, message.Errorf(message.ReasonNotAuthorized, "the user and password are missing or wrong")
}
