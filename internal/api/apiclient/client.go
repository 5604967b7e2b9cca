// Package apiclient talks to a running bridge over /api/v1, and defines the
// JSON that both ends exchange.
package apiclient

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"mqbridge/internal/support/plaintext"
	"mqbridge/mqcore/message"
)

const (
	apiRoot = "/api/v1"

	// retryFor is how long a request whose answer was lost is repeated. It is
	// well inside the time for which the server is sure to keep a key.
	retryFor   = 30 * time.Second
	retryPause = 250 * time.Millisecond

	// A server that refuses a longer body unread hangs up, which can hide its answer.
	askFirstBytes = 256 << 10
	maxErrorBytes = 1 << 20
)

// Options say where a bridge is and who is calling.
type Options struct {
	// URL is the server's address, such as http://127.0.0.1:9080. For a replicated queue
	// manager it may list the instances, with commas between them.
	URL string
	// User and Password are sent if Password is set. A user and password in URL win.
	User, Password string
	// TLS is for an https URL. Nil trusts the system's authorities.
	TLS *tls.Config
	// Plaintext must list plaintext.HTTP for a password to go to an http URL beyond loopback.
	Plaintext plaintext.Allowed
}

// Client calls one bridge, or whichever of several leads. It is safe for concurrent use.
type Client struct {
	servers []*server
	// leader is nil until one of several servers is found to lead, and latest is the last that was.
	leader, latest atomic.Pointer[server]
	// qmgr is the name that the first of several servers gave.
	qmgr     atomic.Pointer[string]
	http     *http.Client
	retryFor time.Duration
	patience patience
}

type server struct {
	base, user, password string
	// epoch is the latest in which it was found to lead.
	epoch atomic.Uint64
}

// nextAddress is a comma that a URL follows. Any other may be part of a password.
var nextAddress = regexp.MustCompile(`(?i)\s*,\s*(https?://|$)`)

// New checks the options. It does not connect.
func New(o Options) (*Client, error) {
	transport := http.DefaultTransport
	if o.TLS != nil {
		custom := transport.(*http.Transport).Clone()
		custom.TLSClientConfig, transport = o.TLS, custom
	}
	c := &Client{
		retryFor: retryFor, patience: defaultPatience,
		// Following a redirect would turn a put into a GET that seems to succeed.
		http: &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}
	for address := range strings.SplitSeq(strings.TrimSpace(nextAddress.ReplaceAllString(o.URL, "\n$1")), "\n") {
		u, err := url.Parse(address)
		if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || strings.Contains(u.Host, ",") {
			// The value is left out as it may hold a password.
			return nil, errors.New("the server's address is not an HTTP URL; set BRIDGE_URL to one such as http://127.0.0.1:9080, or to several with commas between them")
		}
		s := &server{base: u.Scheme + "://" + u.Host + strings.TrimRight(u.EscapedPath(), "/"), user: o.User, password: o.Password}
		if password, ok := u.User.Password(); ok {
			s.user, s.password = u.User.Username(), password
		}
		if s.password != "" && u.Scheme == "http" {
			if err := o.Plaintext.CheckSend(plaintext.HTTP, "use https:// in BRIDGE_URL", u.Host); err != nil {
				return nil, err
			}
		}
		c.servers = append(c.servers, s)
	}
	c.latest.Store(c.servers[0])
	return c, nil
}

// URL returns the address of the server last called, without credentials.
func (c *Client) URL() string { return c.latest.Load().base }

var statusRequest = request{method: http.MethodGet, path: "/status"}

// Status returns the state of the queue manager, its queues and its sinks. Of
// several instances it is the leader's, or a standby's if none leads.
func (c *Client) Status(ctx context.Context) (*Status, error) {
	if len(c.servers) > 1 {
		_, status, err := c.findLeader(ctx)
		if status == nil {
			return nil, err
		}
		return status, nil
	}
	var status Status
	if err := c.call(ctx, statusRequest, &status); err != nil {
		return nil, err
	}
	return &status, nil
}

// Sink applies an action to the named sink.
func (c *Client) Sink(ctx context.Context, name string, action SinkAction) (SinkResult, error) {
	var result SinkResult
	err := c.call(ctx, request{method: http.MethodPost, path: "/sinks/" + segment(name) + "/" + string(action)}, &result)
	return result, err
}

// MQSC runs one command. Its failure shows in the result, not as an error.
func (c *Client) MQSC(ctx context.Context, command string) (MQSCResult, error) {
	var result MQSCResult
	err := c.call(ctx, request{method: http.MethodPost, path: "/mqsc", contentType: "text/plain", body: []byte(command)}, &result)
	return result, err
}

type request struct {
	method, path string
	query        url.Values
	contentType  string
	key          string
	body         []byte
}

// segment escapes a name for a path. Queue names may hold "/" and be all dots.
func segment(name string) string {
	if strings.Trim(name, ".") == "" {
		return strings.Repeat("%2E", len(name))
	}
	return url.PathEscape(name)
}

// callOnce makes a request take effect at most once, and repeats it under one
// idempotency key until its outcome is known or retryFor has passed.
func (c *Client) callOnce(ctx context.Context, r request, result any) error {
	r.key = rand.Text()
	first := c.call(ctx, r, result)
	if !IsUnknown(first) {
		return first
	}
	doubt := first
	for deadline := time.Now().Add(c.retryFor); time.Now().Before(deadline); {
		if !pause(ctx, retryPause) {
			return doubt
		}
		err := c.call(ctx, r, result)
		if settlesDoubt(err) {
			return err
		}
		if gone, ok := errors.AsType[*Error](err); ok && gone.Status == http.StatusGone {
			return &Error{Status: gone.Status, Outcome: OutcomeUnknown, Message: gone.Message}
		}
		if refusal, ok := errors.AsType[*Error](err); ok && refusal.Status != 0 && refusal.Outcome == OutcomeFailed {
			doubt = &Error{Outcome: OutcomeUnknown, Message: fmt.Sprintf("%v; a repeat was refused: %v", first, refusal)}
		}
	}
	return doubt
}

// settlesDoubt reports whether the answer to a repeat holds for the lost request too.
// That one may be yet to arrive, when a queue that was full has room. So the only
// refusal that settles is of a unit that has ended, which nothing can commit any more.
func settlesDoubt(err error) bool {
	e, refused := errors.AsType[*Error](err)
	return err == nil || refused && e.Status == http.StatusNotFound && errors.Is(e, message.ReasonHconnError)
}

// IsUnknown reports whether the request that returned err may have taken effect.
func IsUnknown(err error) bool {
	var e *Error
	return errors.As(err, &e) && e.Outcome == OutcomeUnknown
}

// call sends a request and decodes its JSON answer into result. With a nil result there must be none.
func (c *Client) call(ctx context.Context, r request, result any) error {
	resp, err := c.send(ctx, r) //nolint:bodyclose // decode closes it.
	if err != nil {
		return err
	}
	return decode(resp, result)
}

func decode(resp *http.Response, result any) error {
	defer resp.Body.Close()
	if result == nil && resp.StatusCode == http.StatusNoContent {
		return nil
	}
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return lost(origin(resp), err)
	}
	if err := json.Unmarshal(body, result); err != nil {
		return stranger(resp)
	}
	return nil
}

func (c *Client) sendTo(ctx context.Context, s *server, r request) (*http.Response, error) {
	target := s.base + apiRoot + r.path
	if len(r.query) > 0 {
		target += "?" + r.query.Encode()
	}
	req, err := http.NewRequestWithContext(ctx, r.method, target, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	if r.contentType != "" {
		req.Header.Set("Content-Type", r.contentType)
	}
	if r.key != "" {
		req.Header.Set(HeaderIdempotencyKey, r.key)
		// Else the transport repeats a keyed request by itself, and a refused
		// second connection would pass for proof that nothing was sent.
		req.GetBody = nil
		req.Body = io.NopCloser(bytes.NewReader(r.body))
	}
	if len(r.body) > askFirstBytes {
		req.Header.Set("Expect", "100-continue")
	}
	if s.password != "" {
		req.SetBasicAuth(s.user, s.password)
	}
	resp, err := c.http.Do(req)
	if op := (*net.OpError)(nil); errors.As(err, &op) && op.Op == "dial" {
		return nil, &Error{Outcome: OutcomeFailed, Message: fmt.Sprintf(
			"no server answers at %s (%v); start one with `bridge serve`, or set BRIDGE_URL to where it runs", s.base, op.Err)}
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, &Error{Outcome: OutcomeFailed, Message: fmt.Sprintf(
			"the certificate of %s is not trusted (%v); set BRIDGE_CA to its authority's, and BRIDGE_URL to a name that it has", s.base, untrusted.Err)}
	}
	if err != nil {
		return nil, lost(s.base, err)
	}
	if resp.StatusCode < http.StatusMultipleChoices {
		return resp, nil
	}
	defer resp.Body.Close()
	return nil, refusalOf(resp)
}

func refusalOf(resp *http.Response) error {
	var body ErrorBody
	if json.NewDecoder(io.LimitReader(resp.Body, maxErrorBytes)).Decode(&body) != nil || body.Error == nil {
		return stranger(resp)
	}
	body.Error.Status = resp.StatusCode
	if resp.StatusCode == http.StatusUnauthorized {
		body.Error.Message += "; set BRIDGE_PASSWORD, or else BRIDGE_ADMIN_PASSWORD or BRIDGE_APP_PASSWORD, to the value that the server has"
	}
	return body.Error
}

// origin returns the address of the server that answered.
func origin(resp *http.Response) string {
	base, _, _ := strings.Cut(resp.Request.URL.String(), apiRoot)
	return base
}

func lost(base string, err error) error {
	if u := (*url.Error)(nil); errors.As(err, &u) {
		err = u.Err
	}
	return &Error{Outcome: OutcomeUnknown, Message: fmt.Sprintf("lost the connection to %s: %v", base, err)}
}

// stranger describes an answer that no bridge gives, such as a proxy's.
func stranger(resp *http.Response) error {
	outcome := OutcomeFailed
	if resp.StatusCode >= http.StatusInternalServerError {
		outcome = OutcomeUnknown
	}
	advice := "check that BRIDGE_URL names the server's BRIDGE_HTTP_ADDR"
	// This is how an HTTPS port answers plain HTTP.
	if resp.StatusCode == http.StatusBadRequest && resp.TLS == nil {
		advice += ", and starts with https:// if the server has a certificate"
	}
	return &Error{Status: resp.StatusCode, Outcome: outcome, Message: fmt.Sprintf(
		"%s answered %s, but not as a bridge does; %s", origin(resp), resp.Status, advice)}
}
