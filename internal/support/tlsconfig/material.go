package tlsconfig

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
)

// Material is certificates that are already parsed, as from a Java key store.
// What it holds takes the place of the corresponding PEM settings.
type Material struct {
	// Roots, unless empty, are the only authorities to trust.
	Roots []*x509.Certificate
	// Identity is the client's chain and key, for mutual TLS.
	Identity *tls.Certificate
	// SkipHostname accepts a trusted certificate whatever host it names.
	SkipHostname bool
}

// String keeps the private key out of logs.
func (Material) String() string { return "[TLS material]" }

func (m *Material) apply(config *tls.Config) {
	if m == nil {
		return
	}
	if len(m.Roots) > 0 {
		config.RootCAs = x509.NewCertPool()
		for _, root := range m.Roots {
			config.RootCAs.AddCert(root)
		}
	}
	if m.Identity != nil {
		config.Certificates = []tls.Certificate{*m.Identity}
	}
	if m.SkipHostname && !config.InsecureSkipVerify {
		// crypto/tls checks the chain and the name together or not at all.
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(s tls.ConnectionState) error { return verifyChain(s.PeerCertificates, config.RootCAs) }
	}
}

func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	if len(chain) == 0 {
		return errors.New("the server sent no certificate")
	}
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if _, err := chain[0].Verify(options); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}
