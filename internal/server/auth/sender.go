package auth

import (
	"crypto/tls"
	"errors"
	"fmt"
	"strings"

	"mqbridge/mqcore"
)

// AdmitSender decides as whom a receiver channel puts what another queue manager
// sends, and logs a refusal. Its error is for this side's operators, not for the peer.
func (g *Gate) AdmitSender(p Peer) (mqcore.Identity, error) {
	user, err := g.identifySender(g.policy.forChannel(p.Channel), p)
	if err != nil {
		g.refusals.warn("refused a channel", "channel", clip(p.Channel), "address", p.Address, "qmgr", clip(p.QMgr), "cause", err)
		return mqcore.Identity{}, err
	}
	return mqcore.Identity{User: user, Privileged: g.users.Administers(user)}, nil
}

// identifySender lets nobody in by MCAUSER alone: a sender has no password, so the
// channel's name would be all that a stranger needed.
func (g *Gate) identifySender(c channelPolicy, p Peer) (string, error) {
	if err := g.checkPeer(c, p); err != nil {
		return "", err
	}
	rule, user := g.mapping(c, p, ""), c.channel["MCAUSER"]
	if err := rule.refusal(); err != nil {
		return "", fmt.Errorf("%w: %w", ErrBlocked, err)
	}
	if rule.attributes["USERSRC"] == "MAP" {
		user = rule.attributes["MCAUSER"]
	}
	if user == "" && g.trustsAll(c) {
		user = Admin
	}
	switch check := rule.attributes["CHCKCLNT"]; {
	case !g.users.TrustsLocal() && rule.kind == "" && c.channel["SSLPEER"] == "":
		return "", errors.New("no rule lets the sender in; add one with SET CHLAUTH, of TYPE(SSLPEERMAP), or TYPE(QMGRMAP) with an ADDRESS")
	case user == "":
		return "", errors.New("nothing gives the sender a user; set MCAUSER on the channel, or on a rule with USERSRC(MAP)")
	case check == "REQUIRED" || check == "REQDADM" && g.users.Administers(user):
		return "", fmt.Errorf("%s asks for a password, and a sender has none; give the channel a rule of its own", rule.name)
	}
	return user, nil
}

// OfferCipher narrows what a sender offers to its SSLCIPH. Go lets nobody choose
// among the suites of TLS 1.3, so CheckReceiver has the last word.
func OfferCipher(config *tls.Config, cipherSpec string) {
	cipherSpec = strings.ToUpper(strings.TrimSpace(cipherSpec))
	if cipherSpec == "ANY_TLS12" {
		config.MaxVersion = tls.VersionTLS12
	}
	for _, suite := range tls.CipherSuites() {
		if named := cipherSpec == suite.Name || cipherSpec == cipherSpecs[suite.ID]; named && strings.Contains(suite.Name, "_WITH_") {
			config.MaxVersion, config.CipherSuites = tls.VersionTLS12, []uint16{suite.ID}
		}
	}
}

// CheckReceiver applies a sender's SSLCIPH and SSLPEER to the connection that it has made.
func CheckReceiver(channel mqcore.Attributes, state tls.ConnectionState) error {
	p := Peer{TLS: &state}
	if !p.meets(channel["SSLCIPH"]) {
		return fmt.Errorf("%w: it has SSLCIPH(%s), and the receiver chose %s; set SSLCIPH(ANY_TLS12_OR_HIGHER) to take any",
			ErrCipher, channel["SSLCIPH"], p.cipher())
	}
	return checkTLS(channel, p)
}
