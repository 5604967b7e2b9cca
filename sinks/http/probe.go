package http

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"

	"mqbridge/sinks"
)

var _ sinks.Prober = (*sink)(nil)

// Probe connects, with TLS if the URL has it. It sends no request, as a receiver may act on any.
func (s *sink) Probe(ctx context.Context) (string, error) {
	e, err := newEndpoint(s.settings)
	if err != nil {
		return "", err
	}
	transport := e.client.Transport.(*http.Transport)
	hop, what, config := e.target, e.target.Host, transport.TLSClientConfig
	if proxy, _ := transport.Proxy(&http.Request{URL: e.target}); proxy != nil {
		hop, what, config = proxy, "the proxy "+proxy.Host, nil
	}
	dial, port, how := new(net.Dialer).DialContext, "80", "a connection"
	if hop.Scheme == "https" {
		dial, port, how = (&tls.Dialer{Config: config}).DialContext, "443", "a TLS connection"
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(hop.Hostname(), cmp.Or(hop.Port(), port)))
	if err != nil {
		return "", fmt.Errorf("connect to %s: %w", what, err)
	}
	_ = conn.Close() // nothing was sent
	return fmt.Sprintf("%s takes %s; no request was sent, so the path and credentials are untested", what, how), nil
}
