package http

import (
	"regexp"
	"slices"
)

// credentialHeader matches the names under which receivers commonly take a credential.
var credentialHeader = regexp.MustCompile(`(?i)authorization|cookie|token|secret|password|api-?key`)

// PlaintextPasswordAddrs returns the receiver's address if the sink would send it a credential
// without TLS, in the URL's user part or in a header. A signing secret is never sent.
func (s Settings) PlaintextPasswordAddrs() []string {
	target, err := s.target()
	if err != nil || target.Scheme != "http" {
		return nil
	}
	inHeader := slices.ContainsFunc(s.CustomHeaders, func(h Header) bool { return credentialHeader.MatchString(h.Name) })
	if target.User == nil && !inHeader {
		return nil
	}
	return []string{target.Host}
}
