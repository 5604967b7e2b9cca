package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// TLS is what the server's ports need for TLS. The files are PEM.
type TLS struct {
	// CertFile and KeyFile let MQ clients use TLS. Both are blank, or neither.
	CertFile, KeyFile string
	// ClientCAFile holds the authorities of clients' certificates.
	ClientCAFile string
	// HTTP says whether the HTTP port uses them too.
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

func (v variables) httpTLS() (HTTPTLS, error) {
	mode := HTTPTLS(cmp.Or(strings.ToLower(strings.TrimSpace(v.HTTPTLS)), "off"))
	if !slices.Contains([]HTTPTLS{HTTPTLSOff, HTTPTLSOn, HTTPTLSMutual}, mode) {
		return "", fmt.Errorf("BRIDGE_HTTP_TLS is %q; set it to off, on or mutual", v.HTTPTLS)
	}
	return mode, nil
}

func (v variables) serverTLS() (TLS, error) {
	mode, err := v.httpTLS()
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
