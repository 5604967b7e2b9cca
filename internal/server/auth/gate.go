package auth

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"strconv"
	"time"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// Peer is the far end of a channel.
type Peer struct {
	Channel string
	Address netip.Addr
	// TLS is nil on a plain connection.
	TLS *tls.ConnectionState
	// QMgr is the name that a sender gives for its queue manager, and blank for a client.
	QMgr string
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

// errNotAdmitted is all that a client is told. The cause is for the log.
var errNotAdmitted = message.Errorf(message.ReasonNotAuthorized, "the connection is not authorized; the server's log says why")

var errNoUser = errors.New("the client gave no valid password, and neither a CHLAUTH rule nor MCAUSER gives it a user")

// Gate decides who may connect through a channel, and as whom.
type Gate struct {
	users              *Users
	policy             *policy
	refusals, warnings *refusalLog
}

// NewGate returns the gate of a queue manager. It also makes users follow that
// manager's authority records, so call it for every manager opened, before serving anyone.
func NewGate(m *mqcore.Manager, users *Users, logger *slog.Logger) *Gate {
	logger = cmp.Or(logger, slog.Default())
	g := &Gate{users, newPolicy(), newRefusalLog(logger), newRefusalLog(logger)}
	m.Watch(g.policy)
	users.policy.Store(g.policy)
	return g
}

// ChecksPasswords is false while no user has a password and local callers are trusted.
func (g *Gate) ChecksPasswords() bool { return !g.users.TrustsLocal() }

// trustsAll reports that callers act as Admin: there are no passwords, and no authority record tells users apart.
func (g *Gate) trustsAll(c channelPolicy) bool { return g.users.TrustsLocal() && !c.hasRecords }

// AdmitPeer decides whether a channel may start, and logs a refusal. Whether the
// channel exists is for the manager to say.
func (g *Gate) AdmitPeer(p Peer) error {
	err := g.checkPeer(g.policy.forChannel(p.Channel), p)
	if err != nil {
		g.refusals.warn("refused a channel", "channel", clip(p.Channel), "address", p.Address, "cause", err)
	}
	return err
}

func (g *Gate) checkPeer(c channelPolicy, p Peer) error {
	if g.users.TrustsLocal() && !p.Address.Unmap().IsLoopback() {
		return fmt.Errorf("%w: without passwords only local callers are served; set BRIDGE_APP_PASSWORD", ErrBlocked)
	}
	if err := g.checkAddress(c, p); err != nil {
		return err
	}
	if err := CheckSupported(p.Channel, c.channel, c.manager, p.TLS != nil, p.certificate() != nil); err != nil {
		return fmt.Errorf("%w: %w", message.ReasonNotAuthorized, err)
	}
	return checkTLS(c.channel, p)
}

// Admit decides as whom a connection runs, and logs a refusal. It fills in User, Login
// and Privileged. It may take some seconds after failed logins. Every error has the reason NotAuthorized.
func (g *Gate) Admit(ctx context.Context, p Peer, given Credentials) (mqcore.Identity, error) {
	who, err := g.identify(ctx, p, given)
	if err != nil {
		g.refusals.warn("refused a connection", "channel", clip(p.Channel), "address", p.Address,
			"user", clip(cmp.Or(given.User, given.AssertedUser)), "cause", err)
		return mqcore.Identity{}, errNotAdmitted
	}
	return who, nil
}

// claim is who a client says that it is.
type claim struct {
	// name is what USERMAP rules match.
	name string
	// proved is the user whose password was checked, if any.
	proved string
	// adopted is set if proved counts for more than the channel's MCAUSER.
	adopted bool
}

func (g *Gate) identify(ctx context.Context, p Peer, given Credentials) (mqcore.Identity, error) {
	c := g.policy.forChannel(p.Channel)
	if c.channel == nil {
		return mqcore.Identity{}, errors.New("the channel is not defined")
	}
	// The rules may have changed since the channel started.
	if err := g.checkPeer(c, p); err != nil {
		return mqcore.Identity{}, err
	}
	who, err := g.authenticate(ctx, c, p, given)
	if err != nil {
		return mqcore.Identity{}, err
	}
	rule := g.mapping(c, p, who.name)
	if err := rule.refusal(); err != nil {
		return mqcore.Identity{}, err
	}
	user, err := g.runAs(c, rule, who)
	if err != nil {
		return mqcore.Identity{}, err
	}
	if err := g.checkProof(c, rule, who, user); err != nil {
		return mqcore.Identity{}, err
	}
	if block := g.userBlock(c, p, user, who); block != nil {
		return mqcore.Identity{}, fmt.Errorf("%s blocks user %q; to allow it, give the channel a BLOCKUSER rule of its own, such as USERLIST('nobody')",
			block.name, clip(user))
	}
	return mqcore.Identity{User: user, Login: who.proved, Privileged: g.users.Administers(user)}, nil
}

// authenticate applies CONNAUTH to the password, if there is one.
func (g *Gate) authenticate(ctx context.Context, c channelPolicy, p Peer, given Credentials) (claim, error) {
	named := given.AssertedUser
	if given.Given {
		named = cmp.Or(given.User, named)
	}
	if err := c.checkConnAuth(); err != nil {
		return claim{}, err
	}
	if g.users.TrustsLocal() || !given.Given || given.Password == "" {
		return claim{name: named}, nil
	}
	checks := c.connAuth != "" && c.authInfo["CHCKCLNT"] != "NONE"
	switch err := g.users.login(ctx, p.Address, given.User, given.Password); {
	case err == nil && checks && c.authInfo["ADOPTCTX"] == "NO":
		return claim{name: given.AssertedUser, proved: given.User}, nil
	case err == nil:
		return claim{name: given.User, proved: given.User, adopted: checks}, nil
	case !checks: // IBM MQ would not have looked at it, so it is as good as none.
		return claim{name: named}, nil
	default:
		seconds, _ := strconv.Atoi(c.authInfo["FAILDLAY"])
		_ = sleep(ctx, time.Duration(seconds)*time.Second) // The answer is the same if it is cut short.
		return claim{}, err
	}
}

// runAs returns the user whose authority counts, or an error if nothing vouches for any.
func (g *Gate) runAs(c channelPolicy, rule *channelRule, who claim) (string, error) {
	switch {
	case rule.attributes["USERSRC"] == "MAP":
		return rule.attributes["MCAUSER"], nil
	case who.adopted:
		return who.proved, nil
	case c.channel["MCAUSER"] != "":
		return c.channel["MCAUSER"], nil
	case g.trustsAll(c):
		return Admin, nil
	case g.users.TrustsLocal():
		return who.name, nil
	case who.proved != "":
		return who.proved, nil
	case rule.kind != "USERMAP":
		return "", errNoUser
	case g.users.hasPassword(who.name) || g.users.Administers(who.name):
		return "", fmt.Errorf("the client gave no valid password, and %s cannot vouch for a user who has one or is privileged", rule.name)
	}
	return who.name, nil // An administrator has named this very user.
}

// checkProof refuses a connection that needs a password and lacks it.
func (g *Gate) checkProof(c channelPolicy, rule *channelRule, who claim, user string) error {
	asks := func(level string) bool {
		return c.authInfo["CHCKCLNT"] == level || rule.attributes["CHCKCLNT"] == level
	}
	// One user's password is no proof of another's name, for which a rule gives privilege.
	borrowed := rule.kind == "USERMAP" && who.proved != who.name
	switch {
	case user == "":
		return errNoUser
	case g.users.TrustsLocal() && asks("REQUIRED"):
		return errors.New("CHCKCLNT(REQUIRED) needs a password, and no user has one; set BRIDGE_APP_PASSWORD or BRIDGE_USERS")
	case g.trustsAll(c) && rule.attributes["CHCKCLNT"] != "REQDADM": // On the AUTHINFO it is the default, and would shut out everyone.
	case who.proved == "" && asks("REQUIRED"):
		return errors.New("CHCKCLNT(REQUIRED) needs a user and password")
	case (who.proved == "" || borrowed) && (asks("REQDADM") || asks("REQUIRED")) && g.users.Administers(user):
		return fmt.Errorf("CHCKCLNT needs the client's own password to run as the privileged user %q", clip(user))
	}
	return nil
}
