package config

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net"

	"mqbridge/internal/auth"
	"mqbridge/internal/tlsconfig"
)

// Client is how a command reaches a running server.
type Client struct {
	// URL is that of the REST APIs, and MetricsURL that of the probes.
	URL, MetricsURL string
	User            string
	Password        Secret
	// TLS is nil unless an authority or a certificate is named.
	TLS *tls.Config
}

// LoadClient reads a client's settings from environ. What is not set is taken
// from the server's own variables, so commands work as they are in its container.
func LoadClient(environ []string) (Client, error) {
	v, _, err := parseEnvironment(environ)
	if err != nil {
		return Client{}, err
	}
	mode, err := v.httpTLS()
	if err != nil {
		return Client{}, err
	}
	c := Client{URL: cmp.Or(v.URL, localURL(mode.Scheme(), v.HTTPAddr)), MetricsURL: localURL("http", v.MetricsAddr), User: cmp.Or(v.User, auth.Admin)}
	if err := checkPaths("BRIDGE_CA", v.CA, "BRIDGE_CERT", v.Cert, "BRIDGE_KEY", v.Key); err != nil {
		return c, err
	}
	if c.TLS, err = tlsconfig.Load(tlsconfig.Settings{CAFile: v.CA, CertFile: v.Cert, KeyFile: v.Key}); err != nil {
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

// localURL is where a server that listens on addr is found from its own machine.
func localURL(scheme, addr string) string {
	if host, port, err := net.SplitHostPort(addr); err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		addr = net.JoinHostPort("127.0.0.1", port)
	}
	return scheme + "://" + addr
}
