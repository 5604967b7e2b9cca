package config

import (
	"errors"
	"fmt"
	"net/url"

	"mqbridge/internal/support/plaintext"
	"mqbridge/internal/support/tlsconfig"
)

// passwordSender is settings that may send a password, or a token as good as one, without TLS.
type passwordSender interface{ PlaintextPasswordAddrs() []string }

// checkPasswordsSent refuses loaded settings that would send a password beyond loopback without TLS.
func (s *Settings) checkPasswordsSent() error {
	var faults []error
	for i := range s.Sinks {
		sink := &s.Sinks[i]
		if err := sink.checkPasswordsSent(s.Plaintext); err != nil {
			faults = append(faults, fmt.Errorf("%s:%d: sink %s: %w", s.File, sink.Line, sink.Name, err))
		}
	}
	if s.Replication != nil {
		if err := s.Plaintext.CheckSend(plaintext.Replication, "use tls:// addresses", s.Replication.plaintextPasswordAddrs()...); err != nil {
			faults = append(faults, fmt.Errorf("BRIDGE_NATS_URL: %w", err))
		}
	}
	return errors.Join(faults...)
}

func (s *Sink) checkPasswordsSent(allowed plaintext.Allowed) error {
	if err := checkRemotePassword(allowed, "from", s.From); err != nil {
		return err
	}
	if s.ToQueue != nil {
		return checkRemotePassword(allowed, "at", s.ToQueue.At)
	}
	if sender, ok := s.destinations()[0].settings.(passwordSender); ok {
		return allowed.CheckSend(plaintext.Sinks, "set tls, and use https:// in any HTTP URL", sender.PlaintextPasswordAddrs()...)
	}
	return nil
}

func checkRemotePassword(allowed plaintext.Allowed, key string, r *Remote) error {
	if r == nil {
		return nil
	}
	settings, err := r.Settings()
	if err != nil {
		return err
	}
	return allowed.CheckSend(plaintext.Remote, "set tls under "+key, settings.PlaintextPasswordAddrs()...)
}

// plaintextPasswordAddrs leaves a credentials file aside, as its seed signs a challenge and is never sent.
func (r *Replication) plaintextPasswordAddrs() (addrs []string) {
	if r.TLS != (tlsconfig.Settings{}) {
		return nil
	}
	for _, address := range splitList(string(r.URL)) {
		if u, err := url.Parse(address); err == nil && u.Scheme == "nats" && u.User != nil {
			addrs = append(addrs, u.Host)
		}
	}
	return addrs
}
