package http

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"mqbridge/internal/support/tlsconfig"
)

const (
	// quickRetries rides out a hiccup. Longer trouble is the loop's, which reports it.
	quickRetries = 2
	minRetryWait = 100 * time.Millisecond
	// maxReplyBytes is how much of a reply is read for the sake of keeping its connection.
	maxReplyBytes = 64 << 10
)

// endpoint is a receiver, with the secrets that were on disk when the sink opened.
type endpoint struct {
	target        *url.URL
	custom        http.Header
	signer        signer
	client        *http.Client
	maxRetryAfter time.Duration
}

func newEndpoint(s Settings) (*endpoint, error) {
	target, targetErr := s.target()
	custom, customErr := s.customHeaders()
	signer, signerErr := s.signer()
	tlsConfig, tlsErr := tlsconfig.Load(s.TLS)
	if err := errors.Join(targetErr, customErr, signerErr, tlsErr); err != nil {
		return nil, err
	}
	// HTTP/2 would put property names in lower case, and gains nothing with one request in flight.
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &endpoint{target: target, custom: custom, signer: signer, maxRetryAfter: s.MaxRetryAfter, client: &http.Client{
		Timeout: s.Timeout,
		// Following a redirect turns the POST into a GET, and a login page's 200 would settle the message.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, Protocols: &protocols, TLSClientConfig: tlsConfig, TLSHandshakeTimeout: s.Timeout,
			DisableCompression: true, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: maxReplyBytes,
		},
	}}, nil
}

// post returns nil for a 2xx, and a *refusal for any other status.
func (e *endpoint) post(ctx context.Context, r request) error {
	req, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, e.target.String(), r.body)
	if err != nil {
		return e.explain(ctx, err)
	}
	req.Header.Set("User-Agent", "mqbridge")
	req.Header.Set("Idempotency-Key", `"`+r.key+`"`)
	maps.Copy(req.Header, r.header)
	maps.Copy(req.Header, e.custom)
	e.signer.sign(req.Header, r.key, r.body, time.Now())

	retrying := &retryablehttp.Client{ // It has no Logger, which would print the URL.
		HTTPClient: e.client, RetryMax: quickRetries, CheckRetry: worthRetrying, ErrorHandler: retryablehttp.PassthroughErrorHandler,
		Backoff: func(_, _ time.Duration, attempt int, reply *http.Response) time.Duration {
			return e.wait(attempt, reply)
		},
		PrepareRetry: func(retry *http.Request) error {
			retry.Header = retry.Header.Clone() // The transport may still be writing the last attempt's.
			e.signer.sign(retry.Header, r.key, r.body, time.Now())
			return nil
		},
	}
	reply, err := retrying.Do(req)
	if reply != nil {
		_, _ = io.CopyN(io.Discard, reply.Body, maxReplyBytes)
		_ = reply.Body.Close()
	}
	switch {
	case err != nil:
		return e.explain(ctx, err)
	case reply.StatusCode/100 == 2:
		return nil
	}
	refused := &refusal{host: e.target.Host, status: reply.StatusCode}
	if reply.Header.Get("Retry-After") != "" {
		refused.retryAfter = e.wait(0, reply)
	}
	return refused
}

func worthRetrying(ctx context.Context, reply *http.Response, err error) (bool, error) {
	if err != nil {
		return retryablehttp.DefaultRetryPolicy(ctx, reply, err)
	}
	return isTemporary(reply.StatusCode), nil
}

// wait is the library's back-off with jitter, but with a limit on Retry-After,
// which the library obeys however long it is, and lets overflow.
func (e *endpoint) wait(attempt int, reply *http.Response) time.Duration {
	wait := retryablehttp.DefaultBackoff(minRetryWait, e.maxRetryAfter, attempt, reply)
	if wait < 0 || wait >= e.maxRetryAfter {
		return e.maxRetryAfter
	}
	return min(wait+rand.N(minRetryWait), e.maxRetryAfter)
}

// explain passes on only errors known to be free of secrets. Others quote the
// URL, or a reply that may echo it.
func (e *endpoint) explain(ctx context.Context, err error) error {
	cause := errors.New("the connection broke, or the reply was not valid HTTP")
	if unverified, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		cause = fmt.Errorf("%w; see tls.caFile and tls.serverName", unverified)
	} else if ctx.Err() != nil {
		cause = ctx.Err()
	} else if network, ok := errors.AsType[*net.OpError](err); ok {
		cause = network
	} else if errors.Is(err, context.DeadlineExceeded) {
		cause = fmt.Errorf("no reply within %v; if it needs longer, raise timeout", e.client.Timeout)
	} else if errors.Is(err, http.ErrSchemeMismatch) {
		cause = errors.New("it does not speak TLS; check the scheme and port in url")
	}
	return fmt.Errorf("post to %s: %w", e.target.Host, cause)
}
