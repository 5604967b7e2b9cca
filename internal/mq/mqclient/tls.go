package mqclient

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"slices"
	"strings"

	"mqbridge/internal/support/pattern"
	"mqbridge/internal/support/tlsconfig"
)

// security is the TLS of a plan.
type security struct {
	config   *tls.Config
	peerName string
	peer     pattern.DN
}

// UsesTLS reports whether any setting turns TLS on.
func (s Settings) UsesTLS() bool {
	return s.TLS != tlsconfig.Settings{} || s.CipherSuite != "" || s.PeerName != ""
}

// PlaintextPasswordAddrs returns the addresses to which Dial would send a password without TLS.
func (s Settings) PlaintextPasswordAddrs() []string {
	if s.UsesTLS() || s.Password == "" && s.PasswordFile == "" {
		return nil
	}
	return s.Addrs
}

// security returns nil for no TLS.
func (s Settings) security() (*security, error) {
	s.TLS.Enabled = s.UsesTLS()
	config, err := tlsconfig.Load(s.TLS)
	if config == nil || err != nil {
		return nil, err
	}
	sec := &security{config: config, peerName: s.PeerName}
	if s.PeerName != "" {
		if sec.peer, err = pattern.ParseDN(s.PeerName); err != nil {
			return nil, fmt.Errorf("the peer name %q: %w", s.PeerName, err)
		}
	}
	return sec, chooseCipher(config, s.CipherSuite)
}

// cipherKey is what a suite's names in Java, IBM's Java and IBM MQ have in common.
func cipherKey(name string) string {
	name = strings.TrimPrefix(strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(name)), "TLS_"), "SSL_")
	return strings.NewReplacer("WITH_", "", "_", "", "*", "ANY").Replace(name)
}

func chooseCipher(config *tls.Config, name string) error {
	key := cipherKey(name)
	switch key {
	case "", "ANY", "ANYANY", "ANYTLS12ORHIGHER":
		return nil
	case "ANYTLS12":
		config.MaxVersion = tls.VersionTLS12
		return nil
	case "ANYTLS13", "ANYTLS13ORHIGHER":
		config.MinVersion = tls.VersionTLS13
		return nil
	}
	for _, suite := range slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()) {
		switch {
		case cipherKey(suite.Name) != key || suite.Insecure && !strings.Contains(key, "AES"):
			continue
		case slices.Contains(suite.SupportedVersions, tls.VersionTLS13):
			config.MinVersion = tls.VersionTLS13 // Go offers all three of its suites, and the server picks.
		default:
			config.MaxVersion, config.CipherSuites = tls.VersionTLS12, []uint16{suite.ID}
		}
		return nil
	}
	return fmt.Errorf("the cipher suite %q is not supported; give the channel SSLCIPH(ANY_TLS12_OR_HIGHER), and use that name here", name)
}

// channelSNI is the server name by which a queue manager picks a channel's certificate.
func channelSNI(channel string) string {
	var name strings.Builder
	for _, c := range []byte(channel) {
		if 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
			name.WriteByte(c)
		} else {
			fmt.Fprintf(&name, "%02x-", c)
		}
	}
	return strings.ToLower(name.String()) + ".chl.mq.ibm.com"
}

// configFor verifies the certificate itself, as the name that is sent is not one that the certificate has.
func (s *security) configFor(address, channel string) *tls.Config {
	config := s.config.Clone()
	host := config.ServerName
	if host == "" {
		config.ServerName = channelSNI(channel)
		if s.peerName == "" {
			host, _, _ = net.SplitHostPort(address) // It has been dialled.
		}
	}
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		leaf := state.PeerCertificates[0]
		if !s.config.InsecureSkipVerify {
			options := x509.VerifyOptions{Roots: config.RootCAs, DNSName: host, Intermediates: x509.NewCertPool()}
			for _, certificate := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(certificate)
			}
			if _, err := leaf.Verify(options); err != nil {
				return fmt.Errorf("%w; give its authority in tls.caFile and, if it does not name its host, a peerName that matches %.256q", err, leaf.Subject)
			}
		}
		if !s.peer.Matches(leaf.Subject, leaf.SerialNumber) {
			return fmt.Errorf("the certificate of %.256q does not match the peer name %q", leaf.Subject, s.peerName)
		}
		if s.config.VerifyConnection != nil {
			return s.config.VerifyConnection(state)
		}
		return nil
	}
	return config
}
