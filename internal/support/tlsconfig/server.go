package tlsconfig

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"mqbridge/internal/support/reload"
)

// ServerSettings names a server's PEM files. The zero value means no TLS.
type ServerSettings struct {
	// CertFile and KeyFile hold the server's chain and its unencrypted key.
	CertFile, KeyFile string
	// ClientCAFile holds the authorities that sign clients' certificates.
	// Without it no client is asked for one.
	ClientCAFile string
}

// Server returns a configuration that follows changes to the files, or nil for
// the zero settings. A client's certificate is verified if it sends one:
// whether it must is for the caller to say, once it knows the channel.
func Server(s ServerSettings, logger *slog.Logger) (*tls.Config, error) {
	if s == (ServerSettings{}) {
		return nil, nil
	}
	if s.CertFile == "" || s.KeyFile == "" {
		return nil, errors.New("TLS needs both a certificate file and a key file; give both, or no TLS setting")
	}
	paths := []string{s.CertFile, s.KeyFile}
	if s.ClientCAFile != "" {
		paths = append(paths, s.ClientCAFile)
	}
	current, err := reload.New(paths, s.read, logger)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:         tls.VersionTLS12,
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return current.Fresh(), nil },
	}, nil
}

func (s ServerSettings) read() (*tls.Config, error) {
	pair, err := tls.LoadX509KeyPair(s.CertFile, s.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("%s and %s must be a PEM certificate and its unencrypted PEM key: %w", s.CertFile, s.KeyFile, err)
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{pair}}
	if s.ClientCAFile == "" {
		return config, nil
	}
	authorities, err := os.ReadFile(s.ClientCAFile)
	if err != nil {
		return nil, fmt.Errorf("read the authorities of client certificates: %w", err)
	}
	config.ClientAuth, config.ClientCAs = tls.VerifyClientCertIfGiven, x509.NewCertPool()
	if !config.ClientCAs.AppendCertsFromPEM(authorities) {
		return nil, fmt.Errorf("%s holds no PEM certificate; put in it the authorities that sign clients' certificates", s.ClientCAFile)
	}
	return config, nil
}

// ReadLeaf returns the certificate that a server with this CertFile presents as its own.
func ReadLeaf(certFile string) (*x509.Certificate, error) {
	text, err := os.ReadFile(certFile)
	if err != nil {
		return nil, err
	}
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			return x509.ParseCertificate(block.Bytes)
		}
	}
	return nil, fmt.Errorf("%s holds no PEM certificate", certFile)
}
