package auth

import (
	"cmp"
	"fmt"
	"slices"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/internal/support/pattern"
	"mqbridge/mqcore"
)

// mappingTypes are the types of rule that say as whom a channel runs, from the one that counts most.
var mappingTypes = []string{"SSLPEERMAP", "USERMAP", "QMGRMAP", "ADDRESSMAP"}

// channelRule is a channel authentication record.
type channelRule struct {
	name, kind string
	attributes mqcore.Attributes
	profile    pattern.Name
	qmgr       pattern.Name
	// address narrows a mapping rule, and blocked is the list of a BLOCKADDR.
	address         pattern.Address
	blocked         []pattern.Address
	subject, issuer pattern.DN
	// unsupported is set if the rule restricts by host name. It then covers every address, and refuses all that it covers.
	unsupported error
}

// newChannelRule ignores errors in patterns: the catalog lets none be stored.
func newChannelRule(o mqcore.Object) *channelRule {
	a := o.Attributes
	r := &channelRule{name: o.Name, kind: a["TYPE"], attributes: a, profile: pattern.Channel(a["CHLAUTH"])}
	r.unsupported = unsupportedIn(o)
	r.qmgr = pattern.Channel(a["QMNAME"])
	r.address, _ = pattern.ParseAddress(a["ADDRESS"])
	r.subject, _ = pattern.ParseDN(a["SSLPEER"])
	r.issuer, _ = pattern.ParseDN(a["SSLCERTI"])
	for _, item := range catalog.Items(a["ADDRLIST"]) {
		address, _ := pattern.ParseAddress(item)
		r.blocked = append(r.blocked, address)
	}
	return r
}

// byPrecedence is IBM's order: the channel's name counts first, then the type of rule, then what it matches.
func byPrecedence(a, b *channelRule) int {
	return cmp.Or(
		cmp.Compare(b.profile.Rank, a.profile.Rank),
		cmp.Compare(slices.Index(mappingTypes, a.kind), slices.Index(mappingTypes, b.kind)),
		cmp.Compare(b.subject.Rank, a.subject.Rank),
		cmp.Compare(b.issuer.Rank, a.issuer.Rank),
		cmp.Compare(b.qmgr.Rank, a.qmgr.Rank),
		cmp.Compare(b.address.Rank, a.address.Rank),
		cmp.Compare(a.name, b.name))
}

func (r *channelRule) onlyWarns() bool { return r.attributes["WARN"] == "YES" }

func (r *channelRule) maps(p Peer, clientUser string) bool {
	if r.unsupported == nil && !r.address.Matches(p.Address) {
		return false
	}
	switch r.kind {
	case "SSLPEERMAP":
		c := p.certificate()
		return c != nil && r.subject.Matches(c.Subject, c.SerialNumber) && r.issuer.Matches(c.Issuer, nil)
	case "USERMAP":
		return p.QMgr == "" && r.attributes["CLNTUSER"] == clientUser
	case "QMGRMAP":
		return p.QMgr != "" && r.qmgr.Matches(p.QMgr)
	}
	return r.kind == "ADDRESSMAP"
}

// refusal returns why a mapping rule lets nobody in, or nil.
func (r *channelRule) refusal() error {
	switch {
	case r.unsupported != nil:
		return fmt.Errorf("%s: %w", r.name, r.unsupported)
	case r.attributes["USERSRC"] == "NOACCESS":
		return fmt.Errorf("%s has USERSRC(NOACCESS)", r.name)
	}
	return nil
}

// blocks is called for a rule that would refuse the peer, and reports whether it does.
func (g *Gate) blocks(r *channelRule, p Peer) bool {
	if r.onlyWarns() {
		g.warnings.warn("a rule would refuse this connection but for WARN(YES)", "channel", clip(p.Channel), "address", p.Address, "rule", r.name)
	}
	return !r.onlyWarns()
}

// checkAddress applies the BLOCKADDR rule.
func (g *Gate) checkAddress(c channelPolicy, p Peer) error {
	for _, r := range c.rules {
		if r.kind == "BLOCKADDR" && r.unsupported != nil {
			return fmt.Errorf("%w by %w", ErrBlocked, r.refusal())
		}
		if slices.ContainsFunc(r.blocked, func(a pattern.Address) bool { return a.Matches(p.Address) }) && g.blocks(r, p) {
			return fmt.Errorf("%w by %s", ErrBlocked, r.name)
		}
	}
	return nil
}

// mapping returns the one mapping rule that applies, or a blank one.
func (g *Gate) mapping(c channelPolicy, p Peer, clientUser string) *channelRule {
	for _, r := range c.rules {
		if r.maps(p, clientUser) && (r.attributes["USERSRC"] != "NOACCESS" || g.blocks(r, p)) {
			return r
		}
	}
	return &channelRule{}
}

// developerChannel is the one on which admin can connect without a rule of its own.
const developerChannel = "DEV.APP.SVRCONN"

// userBlock returns the rule that blocks the user as whom a connection would run,
// or nil. Only the most specific list counts, so a short one lifts a general ban.
func (g *Gate) userBlock(c channelPolicy, p Peer, user string, who claim) *channelRule {
	// The rule that every queue manager starts with would otherwise shut out all
	// callers while all act as admin, and admin before it could do anything.
	untouched := !slices.ContainsFunc(c.rules, func(r *channelRule) bool { return r.attributes["CHLAUTH"] != "*" })
	firstLogin := who.proved == Admin && user == Admin && p.Channel == developerChannel && untouched
	for _, r := range c.rules {
		if r.kind != "BLOCKUSER" {
			continue
		}
		list := catalog.Items(r.attributes["USERLIST"])
		spared := firstLogin || g.trustsAll(c) && r.attributes["CHLAUTH"] == "*"
		// Without passwords the name that a client gives is all that tells it from others.
		named := g.users.TrustsLocal() && slices.Contains(list, who.name)
		listed := named || slices.Contains(list, user) || slices.Contains(list, "*MQADMIN") && g.users.Administers(user) && !spared
		if listed && g.blocks(r, p) {
			return r
		}
		if !r.onlyWarns() { // Trying a list out must not lift the one in force.
			break
		}
	}
	return nil
}
