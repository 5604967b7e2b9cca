package auth

import (
	"fmt"

	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
)

// An earlier release may have stored a restriction that cannot be enforced. Whomever it might keep out is refused.

// CheckSupported fails if a channel cannot be given the protection that its definition, or the queue manager's, asks for.
// secured says that the connection uses TLS, and certified that the other end shows a certificate.
func CheckSupported(name string, channel, qmgr mqcore.Attributes, secured, certified bool) error {
	if found := catalog.UnsupportedIn(catalog.Channel, name, channel, qmgr); len(found) > 0 {
		return fmt.Errorf("channel %s: %w", name, found[0])
	}
	applies := map[string]bool{"SSLFIPS": secured, "SUITEB": secured, "SSLCRLNL": certified, "CERTVPOL": certified}
	for _, setting := range catalog.UnsupportedIn(catalog.QMgr, "", qmgr, qmgr) {
		if applies[setting.Keyword] {
			return fmt.Errorf("the queue manager's %w", setting)
		}
	}
	return nil
}

// checkConnAuth fails unless passwords can be checked as the queue manager's CONNAUTH says.
func (c channelPolicy) checkConnAuth() error {
	if found := catalog.UnsupportedIn(catalog.AuthInfo, c.connAuth, c.authInfo, c.manager); len(found) > 0 {
		return fmt.Errorf("the queue manager's CONNAUTH(%s): %w", c.connAuth, found[0])
	}
	if c.connAuth != "" && c.authInfo["AUTHTYPE"] != "IDPWOS" {
		return fmt.Errorf("the queue manager's CONNAUTH(%s) names no AUTHINFO of type IDPWOS; define it", c.connAuth)
	}
	return nil
}

// unsupportedIn returns why a rule cannot tell to which addresses it applies, or nil.
func unsupportedIn(rule mqcore.Object) error {
	if found := catalog.UnsupportedIn(catalog.ChlAuth, rule.Name, rule.Attributes, nil); len(found) > 0 {
		return found[0]
	}
	return nil
}
