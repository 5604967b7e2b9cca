package nats

import (
	"net/url"
	"strings"
)

// PlaintextPasswordAddrs returns the addresses to which the sink would send a password or
// a token without insisting on TLS. An NKey's seed signs a challenge, and is never sent.
func (s Settings) PlaintextPasswordAddrs() (addrs []string) {
	if s.TLS != (TLS{}) || s.Username == "" && s.Token == "" && s.TokenFile == "" {
		return nil
	}
	for address := range strings.SplitSeq(s.URL, ",") {
		if u, err := url.Parse(strings.TrimSpace(address)); err == nil && u.Scheme == "nats" {
			addrs = append(addrs, u.Host)
		}
	}
	return addrs
}
