// Package certs makes throwaway certificates, as PEM files, for tests of TLS.
package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"
)

// Authority is a certificate authority whose files are in one folder.
type Authority struct {
	// CertFile holds the certificate that peers must trust.
	CertFile string

	dir  string
	root tls.Certificate
}

// Pair is a certificate and its unencrypted PKCS #8 key.
type Pair struct {
	CertFile, KeyFile string
	// BundleFile holds the key and then the certificate, as Java wants them.
	BundleFile string
	TLS        tls.Certificate
}

// NewAuthority creates an authority in dir, which must exist.
func NewAuthority(dir string) (*Authority, error) {
	root, err := create(dir, &x509.Certificate{
		Subject:               pkix.Name{CommonName: "test-authority"},
		KeyUsage:              x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}, nil)
	if err != nil {
		return nil, err
	}
	return &Authority{CertFile: root.CertFile, dir: dir, root: root.TLS}, nil
}

// Issue signs a certificate with the common name given. It is good for a
// client, and for a server on localhost.
func (a *Authority) Issue(commonName string) (Pair, error) {
	return create(a.dir, &x509.Certificate{
		Subject:     pkix.Name{CommonName: commonName},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		DNSNames:    []string{"localhost"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
	}, &a.root)
}

// IssueFor signs a certificate that is good for a server of that name alone.
func (a *Authority) IssueFor(host string) (Pair, error) {
	return create(a.dir, &x509.Certificate{
		Subject:     pkix.Name{CommonName: host},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		DNSNames:    []string{host},
	}, &a.root)
}

// Pool returns a pool that trusts this authority alone.
func (a *Authority) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(a.root.Leaf)
	return pool
}

// create writes a new key and its certificate, self-signed if issuer is nil.
func create(dir string, template *x509.Certificate, issuer *tls.Certificate) (Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, err
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore = time.Now().Add(-time.Hour)
	template.NotAfter = time.Now().AddDate(0, 1, 0)
	certDER, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return Pair{}, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return Pair{}, err
	}
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})

	base := filepath.Join(dir, template.Subject.CommonName)
	pair := Pair{CertFile: base + ".crt", KeyFile: base + ".key", BundleFile: base + ".pem"}
	pair.TLS, err = tls.X509KeyPair(certPEM, keyPEM)
	return pair, errors.Join(err,
		os.WriteFile(pair.CertFile, certPEM, 0o644),
		os.WriteFile(pair.KeyFile, keyPEM, 0o600),
		os.WriteFile(pair.BundleFile, append(keyPEM, certPEM...), 0o600))
}
