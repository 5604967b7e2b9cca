package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mqbridge/internal/support/plaintext"
)

// TLS is what the server's ports need for TLS. The files are PEM.
type TLS struct {
	// CertFile and KeyFile turn TLS on. Both are blank, or neither.
	CertFile, KeyFile string
	// ClientCAFile holds the authorities of clients' certificates.
	ClientCAFile string
	// HTTP is how the HTTP port and the Connect API's are served.
	HTTP HTTPTLS
}

// HTTPTLS is a value of BRIDGE_HTTP_TLS.
type HTTPTLS string

// The HTTP port serves plain HTTP, HTTPS, or HTTPS to callers with a certificate.
const (
	HTTPTLSOff    HTTPTLS = "off"
	HTTPTLSOn     HTTPTLS = "on"
	HTTPTLSMutual HTTPTLS = "mutual"
)

// Scheme returns "http" or "https".
func (h HTTPTLS) Scheme() string {
	if h == HTTPTLSOn || h == HTTPTLSMutual {
		return "https"
	}
	return "http"
}

// httpTLS is on wherever there is a certificate, unless plain HTTP is allowed by name.
func (v variables) httpTLS(allowed plaintext.Allowed) (HTTPTLS, error) {
	needed := v.TLSCert != "" && !allowed.On(plaintext.HTTP)
	mode := HTTPTLS(strings.ToLower(strings.TrimSpace(v.HTTPTLS)))
	switch {
	case mode == HTTPTLSOn || mode == HTTPTLSMutual:
		return mode, nil
	case mode != "" && mode != HTTPTLSOff:
		return "", fmt.Errorf("BRIDGE_HTTP_TLS is %q; set it to on or mutual, or unset it", v.HTTPTLS)
	case !needed:
		return HTTPTLSOff, nil
	case mode == HTTPTLSOff:
		return "", fmt.Errorf("BRIDGE_HTTP_TLS is off, but a certificate turns HTTPS on; unset it and, to keep plain HTTP, %s", plaintext.HTTP.HowToAllow())
	}
	return HTTPTLSOn, nil
}

func (v variables) serverTLS(allowed plaintext.Allowed) (TLS, error) {
	mode, err := v.httpTLS(allowed)
	t := TLS{CertFile: v.TLSCert, KeyFile: v.TLSKey, ClientCAFile: v.TLSClientCA, HTTP: mode}
	switch {
	case err != nil:
		return t, err
	case (t.CertFile == "") != (t.KeyFile == ""):
		return t, errors.New("only one of BRIDGE_TLS_CERT and BRIDGE_TLS_KEY is set; set both, to the same file if it holds both")
	case t.CertFile == "" && t.ClientCAFile != "":
		return t, errors.New("BRIDGE_TLS_CLIENT_CA is set, but the server has no certificate; set BRIDGE_TLS_CERT and BRIDGE_TLS_KEY")
	case t.CertFile == "" && mode != HTTPTLSOff:
		return t, fmt.Errorf("BRIDGE_HTTP_TLS is %s, but the server has no certificate; set BRIDGE_TLS_CERT and BRIDGE_TLS_KEY", mode)
	case t.ClientCAFile == "" && mode == HTTPTLSMutual:
		return t, errors.New("BRIDGE_HTTP_TLS is mutual, but no authority is trusted to sign clients' certificates; set BRIDGE_TLS_CLIENT_CA")
	}
	return t, checkPaths("BRIDGE_TLS_CERT", t.CertFile, "BRIDGE_TLS_KEY", t.KeyFile, "BRIDGE_TLS_CLIENT_CA", t.ClientCAFile)
}

// checkPaths takes pairs of a variable and its value. It keeps a pasted key out
// of the "no such file" error that would otherwise repeat it.
func checkPaths(pairs ...string) error {
	for pair := range slices.Chunk(pairs, 2) {
		if strings.Contains(pair[1], "-----BEGIN") {
			return fmt.Errorf("%s holds PEM text; save that in a file, and give the file's path", pair[0])
		}
	}
	return nil
}
