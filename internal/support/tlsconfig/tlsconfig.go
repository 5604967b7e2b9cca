// Package tlsconfig turns settings into TLS configurations: a sink's as a client, and the server's own.
package tlsconfig

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"

	"mqbridge/internal/support/secret"
)

// Settings says how to verify a server, and how to prove who the client is.
// Certificates and keys are PEM. The zero value means no TLS.
type Settings struct {
	// Enabled turns TLS on with the system's authorities. Any other field implies it.
	Enabled bool `yaml:"enabled"`
	// CA holds the authorities to trust in place of the system's.
	CA     string `yaml:"ca"`
	CAFile string `yaml:"caFile"`
	// Cert and Key are the client's chain and unencrypted key, for mutual TLS.
	Cert     string       `yaml:"cert"`
	CertFile string       `yaml:"certFile"`
	Key      secret.Value `yaml:"key"`
	KeyFile  string       `yaml:"keyFile"`
	// ServerName is the name to expect in the server's certificate, if it is not the host dialled.
	ServerName string `yaml:"serverName"`
	// InsecureSkipVerify accepts any server, and so any eavesdropper.
	InsecureSkipVerify bool `yaml:"insecureSkipVerify"`
	// Material is for a program that has read its certificates from elsewhere.
	Material *Material `yaml:"-"`
}

// Load reads the files that s names. It returns nil for the zero Settings.
func Load(s Settings) (*tls.Config, error) {
	if s == (Settings{}) {
		return nil, nil
	}
	roots, err := s.authorities()
	if err != nil {
		return nil, err
	}
	certificates, err := s.clientCertificates()
	if err != nil {
		return nil, err
	}
	config := &tls.Config{
		MinVersion:         tls.VersionTLS12,
		RootCAs:            roots,
		Certificates:       certificates,
		ServerName:         s.ServerName,
		InsecureSkipVerify: s.InsecureSkipVerify, //nolint:gosec // The user asked for it by name.
	}
	s.Material.apply(config)
	return config, nil
}

func (s Settings) authorities() (*x509.CertPool, error) {
	pem, err := secret.Setting{Name: "tls.ca", Value: secret.Value(s.CA), File: s.CAFile}.Read()
	if err != nil || pem == "" {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM([]byte(pem)) {
		return nil, errors.New("tls.ca holds no PEM certificate; give PEM text in ca, or the path of a PEM file in caFile")
	}
	return pool, nil
}

func (s Settings) clientCertificates() ([]tls.Certificate, error) {
	cert := secret.Setting{Name: "tls.cert", Value: secret.Value(s.Cert), File: s.CertFile}
	key := secret.Setting{Name: "tls.key", Value: s.Key, File: s.KeyFile}
	if !cert.IsSet() && !key.IsSet() {
		return nil, nil
	}
	certPEM, err := cert.Require()
	if err != nil {
		return nil, err
	}
	keyPEM, err := key.Require()
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair([]byte(certPEM), []byte(keyPEM))
	if err != nil {
		return nil, fmt.Errorf("tls.cert and tls.key must be a PEM certificate and its unencrypted PEM key: %w", err)
	}
	return []tls.Certificate{pair}, nil
}
