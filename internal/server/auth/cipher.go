package auth

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"strings"

	"mqbridge/internal/support/pattern"
	"mqbridge/mqcore"
)

// cipherSpecs are IBM's names for the cipher suites that the server offers.
var cipherSpecs = map[uint16]string{
	tls.TLS_AES_128_GCM_SHA256:                  "TLS_AES_128_GCM_SHA256",
	tls.TLS_AES_256_GCM_SHA384:                  "TLS_AES_256_GCM_SHA384",
	tls.TLS_CHACHA20_POLY1305_SHA256:            "TLS_CHACHA20_POLY1305_SHA256",
	tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256:   "ECDHE_RSA_AES_128_GCM_SHA256",
	tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384:   "ECDHE_RSA_AES_256_GCM_SHA384",
	tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256: "ECDHE_ECDSA_AES_128_GCM_SHA256",
	tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384: "ECDHE_ECDSA_AES_256_GCM_SHA384",
}

// cipher returns the name of the peer's cipher, IBM's if it has one, or "" without TLS.
func (p Peer) cipher() string {
	if p.TLS == nil {
		return ""
	}
	if name, known := cipherSpecs[p.TLS.CipherSuite]; known {
		return name
	}
	return tls.CipherSuiteName(p.TLS.CipherSuite)
}

// certificate returns the peer's certificate if it was verified.
func (p Peer) certificate() *x509.Certificate {
	if p.TLS == nil || len(p.TLS.VerifiedChains) == 0 {
		return nil
	}
	return p.TLS.VerifiedChains[0][0]
}

func (p Peer) meets(cipherSpec string) bool {
	if p.TLS == nil {
		return false
	}
	switch cipherSpec = strings.ToUpper(strings.TrimSpace(cipherSpec)); cipherSpec {
	case "ANY", "ANY_TLS12_OR_HIGHER":
		return p.TLS.Version >= tls.VersionTLS12
	case "ANY_TLS12":
		return p.TLS.Version == tls.VersionTLS12
	case "ANY_TLS13":
		return p.TLS.Version == tls.VersionTLS13
	case "ANY_TLS13_OR_HIGHER":
		return p.TLS.Version >= tls.VersionTLS13
	}
	return cipherSpec == p.cipher() || cipherSpec == tls.CipherSuiteName(p.TLS.CipherSuite)
}

// checkTLS applies a channel's SSLCIPH, SSLCAUTH and SSLPEER.
func checkTLS(channel mqcore.Attributes, p Peer) error {
	spec, peerName, certificate := channel["SSLCIPH"], channel["SSLPEER"], p.certificate()
	switch {
	case spec != "" && p.TLS == nil:
		return fmt.Errorf("%w: it has SSLCIPH(%s), and the client does not use TLS", ErrCipher, spec)
	case spec != "" && !p.meets(spec):
		return fmt.Errorf("%w: it has SSLCIPH(%s), and the client uses %s; set SSLCIPH(ANY_TLS12_OR_HIGHER) to take any",
			ErrCipher, spec, p.cipher())
	case certificate == nil && (peerName != "" || spec != "" && channel["SSLCAUTH"] == "REQUIRED"):
		return fmt.Errorf("%w; give the client one and the server its authority, or set SSLCAUTH(OPTIONAL) and no SSLPEER", ErrClientCertificate)
	case peerName == "":
		return nil
	}
	if dn, err := pattern.ParseDN(peerName); err != nil || !dn.Matches(certificate.Subject, certificate.SerialNumber) {
		return fmt.Errorf("%w: %.256q does not match SSLPEER(%s)", ErrPeerName, certificate.Subject, peerName)
	}
	return nil
}
