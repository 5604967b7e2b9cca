package kafka

import (
	"net/url"
	"strings"
)

// PlaintextPasswordAddrs returns the addresses to which the sink would send a password,
// a token or a client secret without TLS. SCRAM sends none.
func (s Settings) PlaintextPasswordAddrs() (addrs []string) {
	mechanism := strings.ToUpper(s.SASL.Mechanism)
	if s.TLS == (TLS{}) && (mechanism == "PLAIN" || mechanism == "OAUTHBEARER") {
		addrs = append(addrs, s.Brokers...)
	}
	if u, err := url.Parse(s.SASL.TokenURL); err == nil && u.Scheme == "http" {
		addrs = append(addrs, u.Host)
	}
	return addrs
}
