package config

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"

	"mqbridge/internal/server/auth"
	"mqbridge/internal/support/plaintext"
	"mqbridge/internal/support/tlsconfig"
)

// Client is how a command reaches a running server.
type Client struct {
	// URL is that of the REST APIs, and MetricsURL that of the probes.
	URL, MetricsURL string
	User            string
	Password        Secret
	// TLS is nil unless an authority or a certificate is named.
	TLS *tls.Config
	// Plaintext lists the links on which passwords may travel without TLS.
	Plaintext plaintext.Allowed
}

// LoadClient reads a client's settings from environ. What is not set is taken
// from the server's own variables, so commands work as they are in its container.
func LoadClient(environ []string) (Client, error) {
	v, _, err := parseEnvironment(environ)
	if err != nil {
		return Client{}, err
	}
	allowed, err := plaintext.Parse(v.Plaintext)
	if err != nil {
		return Client{}, err
	}
	mode, err := v.httpTLS(allowed)
	if err != nil {
		return Client{}, err
	}
	c := Client{
		URL: cmp.Or(v.URL, localURL(mode.Scheme(), v.HTTPAddr)), MetricsURL: localURL("http", v.MetricsAddr),
		User: cmp.Or(v.User, auth.Admin), Plaintext: allowed,
	}
	if err := checkPaths("BRIDGE_CA", v.CA, "BRIDGE_CERT", v.Cert, "BRIDGE_KEY", v.Key); err != nil {
		return c, err
	}
	if c.TLS, err = tlsconfig.Load(tlsconfig.Settings{CAFile: v.CA, CertFile: v.Cert, KeyFile: v.Key, Material: v.ownServer()}); err != nil {
		return c, fmt.Errorf("BRIDGE_CA, BRIDGE_CERT and BRIDGE_KEY must name PEM files: %w", err)
	}

	var unset secretVariable
	switch {
	case v.Password != unset:
		c.Password, err = v.Password.read("BRIDGE_PASSWORD")
	case c.User == auth.Admin && v.AdminPassword != unset:
		c.Password, err = v.AdminPassword.read("BRIDGE_ADMIN_PASSWORD")
	case (v.User == "" || v.User == auth.App) && v.AppPassword != unset:
		c.User = auth.App
		c.Password, err = v.AppPassword.read("BRIDGE_APP_PASSWORD")
	case v.User != "":
		err = fmt.Errorf("BRIDGE_USER is %q, with no password; set BRIDGE_PASSWORD or BRIDGE_PASSWORD_FILE", v.User)
	}
	return c, err
}

// ownServer trusts the server's own certificate, whoever signed it and though it seldom
// names a loopback address. It is nil if another server or an authority is named, or if
// the certificate cannot be read: the system's authorities are then all that is left.
func (v variables) ownServer() *tlsconfig.Material {
	if v.URL != "" || v.CA != "" || v.TLSCert == "" {
		return nil
	}
	leaf, err := tlsconfig.ReadLeaf(v.TLSCert)
	if err != nil {
		return nil
	}
	return &tlsconfig.Material{Roots: []*x509.Certificate{leaf}, SkipHostname: true}
}

// localURL is where a server that listens on addr is found from its own machine.
func localURL(scheme, addr string) string {
	if host, port, err := net.SplitHostPort(addr); err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		addr = net.JoinHostPort("127.0.0.1", port)
	}
	return scheme + "://" + addr
}
