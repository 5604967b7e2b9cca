package nats

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"mqbridge/internal/support/tlsconfig"
)

const (
	connectTimeout = 5 * time.Second
	replyTimeout   = 15 * time.Second
)

// connection is one socket's life. It never reconnects, as the drain loop does
// that: a client that did could send a stale publish after its fate was decided.
type connection struct {
	nats *nats.Conn
	js   jetstream.JetStream
	// alive ends, with the reason, when the connection is cut.
	alive context.Context
	cut   context.CancelCauseFunc
}

// dialer ties sockets to a context. Closing the socket is the only way to stop
// nats.go in a handshake or a blocked write.
type dialer struct{ alive context.Context }

func (d dialer) Dial(network, address string) (net.Conn, error) {
	socket, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(d.alive, network, address)
	if err == nil {
		context.AfterFunc(d.alive, func() { _ = socket.Close() })
	}
	return socket, err
}

func newConnection() *connection {
	c := new(connection)
	c.alive, c.cut = context.WithCancelCause(context.Background())
	return c
}

// during runs work, and cuts the connection if ctx ends first.
func (c *connection) during(ctx context.Context, work func() error) error {
	defer context.AfterFunc(ctx, func() { c.cut(context.Cause(ctx)) })()
	err := work()
	// A publish that follows a cut sees only its effect.
	if cause := context.Cause(c.alive); errors.Is(err, nats.ErrConnectionClosed) && cause != nil && !errors.Is(err, cause) {
		err = fmt.Errorf("%w: %w", err, cause)
	}
	return explain(err)
}

func (c *connection) dial(s Settings, clientName string) error {
	login, err := s.login()
	if err != nil {
		return err
	}
	tlsConfig, err := tlsconfig.Load(s.TLS)
	if err != nil {
		return err
	}
	options := []nats.Option{
		login, nats.Name(clientName), nats.NoReconnect(), nats.SkipHostLookup(), nats.SetCustomDialer(dialer{c.alive}),
		nats.Timeout(connectTimeout), nats.FlusherTimeout(replyTimeout),
		// A denied publish gets no reply, so this is the only word of it.
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { c.cut(err) }),
	}
	if tlsConfig != nil {
		options = append(options, nats.Secure(tlsConfig))
	}
	if c.nats, err = nats.Connect(s.URL, options...); err != nil {
		return fmt.Errorf("connect to %s: %w", s.URL, err)
	}
	c.js, err = jetstream.New(c.nats)
	return err
}

// ask bounds one exchange with the server, and says why it was cut short.
func ask[T any](c *connection, exchange func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeoutCause(c.alive, replyTimeout, errNoReply)
	defer cancel()
	answer, err := exchange(ctx)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return answer, err
}

// request decodes JetStream's reply into answer. A refusal is a *jetstream.APIError.
func (c *connection) request(m *nats.Msg, answer any) error {
	reply, err := ask(c, func(ctx context.Context) (*nats.Msg, error) { return c.nats.RequestMsgWithContext(ctx, m) })
	if err != nil || answer == nil && len(reply.Data) == 0 {
		return err
	}
	var verdict struct{ Error *jetstream.APIError }
	if err := json.Unmarshal(reply.Data, &verdict); err != nil {
		return errNotJetStream
	}
	switch {
	case verdict.Error != nil:
		return verdict.Error
	case answer == nil:
		return nil
	}
	return json.Unmarshal(reply.Data, answer)
}

// close cuts first, so that what is still buffered is not waited for.
func (c *connection) close() {
	c.cut(nats.ErrConnectionClosed)
	if c.nats != nil {
		c.nats.Close()
	}
}

var (
	errNoReply      = fmt.Errorf("NATS did not answer within %v", replyTimeout)
	errNotJetStream = errors.New("the reply is not the stream's; see that no service answers requests on this subject")
)

// explain adds a next step to the errors that have one.
func explain(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	var step string
	switch {
	case untrusted:
		step = "check tls.caFile and tls.serverName"
	case errors.Is(err, nats.ErrSecureConnWanted):
		step = "turn TLS on at the server, or off in url and tls"
	case errors.Is(err, nats.ErrAuthorization), errors.Is(err, nats.ErrAuthExpired), errors.Is(err, nats.ErrAuthRevoked):
		step = "check the credentials"
	case errors.Is(err, nats.ErrPermissionViolation):
		step = "grant the permissions that `bridge check` lists"
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		step = "see that JetStream is enabled for this account, and that the stream has a leader"
	case errors.Is(err, nats.ErrNoServers):
		step = "check url, and that the server is running"
	default:
		return err
	}
	return fmt.Errorf("%w; %s", err, step)
}
