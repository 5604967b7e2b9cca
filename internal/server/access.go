package server

import (
	"crypto/tls"
	"fmt"
	"net"

	"mqbridge/config"
	"mqbridge/internal/server/auth"
	"mqbridge/internal/support/plaintext"
	"mqbridge/internal/support/tlsconfig"
)

// loadAccess reads the users and certificates, and settles where the ports will be.
func (s *server) loadAccess() (err error) {
	settings := s.settings
	s.users, err = auth.Load(auth.Settings{
		AdminPassword: string(settings.AdminPassword), AppPassword: string(settings.AppPassword), UsersFile: settings.UsersFile,
	}, s.Logger)
	if err != nil {
		return fmt.Errorf("BRIDGE_USERS: %w", err)
	}
	s.tls, err = tlsconfig.Server(tlsconfig.ServerSettings{
		CertFile: settings.TLS.CertFile, KeyFile: settings.TLS.KeyFile, ClientCAFile: settings.TLS.ClientCAFile,
	}, s.Logger)
	if err != nil {
		return fmt.Errorf("BRIDGE_TLS_CERT, BRIDGE_TLS_KEY or BRIDGE_TLS_CLIENT_CA: %w", err)
	}
	if s.metricsAddr, err = net.ResolveTCPAddr("tcp", settings.MetricsAddr); err != nil {
		return fmt.Errorf("BRIDGE_METRICS_ADDR: %w", err)
	}
	if s.httpAddr, err = s.guardedAddr(plaintext.HTTP, "BRIDGE_HTTP_ADDR", settings.HTTPAddr); err != nil || settings.MQAddr == "" {
		return err
	}
	s.mqAddr, err = s.guardedAddr(plaintext.MQ, "BRIDGE_MQ_ADDR", settings.MQAddr)
	return err
}

// guardedAddr resolves the address of a port that serves messages.
func (s *server) guardedAddr(link plaintext.Link, setting, text string) (*net.TCPAddr, error) {
	addr, err := net.ResolveTCPAddr("tcp", text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", setting, err)
	}
	switch {
	case addr.IP.IsLoopback():
	case s.users.TrustsLocal():
		return nil, fmt.Errorf("%s is %s, which other machines could reach, and no password is set; "+
			"set BRIDGE_ADMIN_PASSWORD, BRIDGE_APP_PASSWORD or BRIDGE_USERS, or listen on 127.0.0.1", setting, text)
	case s.tls == nil && !s.settings.Plaintext.On(link):
		return nil, fmt.Errorf("%s is %s, where passwords from other machines would arrive without TLS; "+
			"set BRIDGE_TLS_CERT and BRIDGE_TLS_KEY, or listen on 127.0.0.1, or %s", setting, text, link.HowToAllow())
	}
	return addr, nil
}

// clientsNeedTLS reports whether every client channel refuses a plain socket, whatever its SSLCIPH.
// Any of them takes a password once a user has one, and none can tell beforehand whether a client will send it.
func (s *server) clientsNeedTLS() bool {
	return s.tls != nil && !s.users.TrustsLocal() && !s.settings.Plaintext.On(plaintext.MQ)
}

// httpTLS returns nil for plain HTTP.
func (s *server) httpTLS() *tls.Config {
	switch s.settings.TLS.HTTP {
	case config.HTTPTLSOn:
		return s.tls
	case config.HTTPTLSMutual:
		return &tls.Config{MinVersion: s.tls.MinVersion, GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			current, err := s.tls.GetConfigForClient(hello)
			if err != nil {
				return nil, err
			}
			current = current.Clone()
			current.ClientAuth = tls.RequireAndVerifyClientCert
			return current, nil
		}}
	}
	return nil
}
