// Package plaintext decides where a password may travel without TLS.
package plaintext

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"unicode"
)

// Setting is the variable that lists the links on which it may.
const Setting = "BRIDGE_PLAINTEXT_PASSWORDS"

// Link is a kind of connection that carries a password.
type Link string

const (
	// MQ is from MQ clients to the server's port.
	MQ Link = "mq"
	// HTTP is from any caller, the commands too, to the HTTP port and the Connect API's.
	HTTP Link = "http"
	// Remote is from the server or a command to another queue manager.
	Remote Link = "remote"
	// Sinks is from a sink to Kafka, NATS or a webhook.
	Sinks Link = "sinks"
	// Replication is from the server to the NATS cluster that holds its journal.
	Replication Link = "replication"
)

var links = []Link{MQ, HTTP, Remote, Sinks, Replication}

// Allowed is the value of Setting. The zero value allows none.
type Allowed []Link

// Parse reads a list of links, with commas or spaces between them.
func Parse(text string) (Allowed, error) {
	var allowed Allowed
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		link := Link(strings.ToLower(word))
		if !slices.Contains(links, link) {
			return nil, fmt.Errorf("%s has %.40q; list where passwords may travel without TLS, out of mq, http, remote, sinks and replication, or unset it", Setting, word)
		}
		allowed = append(allowed, link)
	}
	return allowed, nil
}

// On reports whether the link is listed.
func (a Allowed) On(link Link) bool { return slices.Contains(a, link) }

// CheckSend is for a caller that would send a password without TLS to addrs, which are
// hosts with or without ports. The error gives useTLS as the first remedy.
func (a Allowed) CheckSend(link Link, useTLS string, addrs ...string) error {
	for _, addr := range addrs {
		if !a.On(link) && BeyondLoopback(addr) {
			return fmt.Errorf("the password would go to %s without TLS; %s, or %s", addr, useTLS, link.HowToAllow())
		}
	}
	return nil
}

// HowToAllow is the last remedy in a refusal.
func (l Link) HowToAllow() string {
	return fmt.Sprintf("add %s to %s if the network is trusted", l, Setting)
}

// BeyondLoopback reports whether addr may be another machine's. It looks no name up,
// as the answer could change before the connection is made.
func BeyondLoopback(addr string) bool {
	host, _, err := net.SplitHostPort(addr)
	if err != nil {
		host = strings.Trim(addr, "[]")
	}
	ip, err := netip.ParseAddr(host)
	if err != nil {
		return !strings.EqualFold(host, "localhost")
	}
	return !ip.Unmap().IsLoopback()
}
