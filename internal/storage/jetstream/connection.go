package jetstream

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"mqbridge/internal/support/tlsconfig"
)

const (
	connectTimeout = 2 * time.Second
	reconnectWait  = 100 * time.Millisecond
	// A frozen server is left after at most three pings, which is within the lease.
	pingInterval = time.Second
	missedPings  = 2
	// denialMemory is how long a denied permission explains a missing answer.
	denialMemory = 5 * time.Second
)

var errNoAnswer = errors.New("NATS did not answer in time; see that most of its servers are up and in touch")

// connection reconnects for ever, and buffers nothing meanwhile. It keeps its own
// account of its state, because nats.go's is behind a lock that is held during I/O.
type connection struct {
	*nats.Conn
	hangUp context.CancelFunc

	mu       sync.Mutex
	since    time.Time // when it was made, or zero while there is none
	name     string    // of the server, or blank likewise
	failure  error     // why there is none
	denial   error
	deniedAt time.Time
}

// connect fails only for what retrying cannot mend.
func connect(ctx context.Context, o Options) (*connection, error) {
	if err := checkURL(o.URL); err != nil {
		return nil, err
	}
	tlsConfig, err := tlsconfig.Load(o.TLS)
	if err != nil {
		return nil, fmt.Errorf("the TLS settings for NATS: %w", err)
	}
	if err := checkCreds(o.CredsFile); err != nil {
		return nil, fmt.Errorf("the credentials for NATS: %w; check BRIDGE_NATS_CREDS_FILE", err)
	}
	alive, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, hangUp)()
	c := &connection{hangUp: hangUp}
	options := []nats.Option{
		nats.Name("mqbridge " + o.QMgr + " " + o.Instance), nats.SetCustomDialer(dialer{alive}), nats.SkipHostLookup(),
		nats.Timeout(connectTimeout), nats.FlusherTimeout(connectTimeout), nats.NoEcho(), nats.SyncQueueLen(2 * pullRecords),
		nats.PingInterval(pingInterval), nats.MaxPingsOutstanding(missedPings),
		nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.ReconnectBufSize(-1),
		nats.ReconnectWait(reconnectWait), nats.ReconnectJitter(reconnectWait, reconnectWait),
		nats.ConnectHandler(c.up), nats.ReconnectHandler(c.up),
		nats.DisconnectErrHandler(c.down), nats.ReconnectErrHandler(c.failed), nats.ErrorHandler(c.complained),
	}
	if tlsConfig != nil {
		options = append(options, nats.Secure(tlsConfig))
	}
	if o.CredsFile != "" {
		options = append(options, nats.UserCredentials(o.CredsFile))
	}
	if c.Conn, err = nats.Connect(o.URL, options...); err == nil {
		c.up(c.Conn)
	} else if !misconfigured(err) {
		c.failed(nil, err)
		c.Conn, err = nats.Connect(o.URL, append(options, nats.RetryOnFailedConnect(true))...)
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		c.close()
		return nil, fmt.Errorf("connect to NATS: %w", explain(err))
	}
	return c, nil
}

// checkURL quotes no address, because one may hold a password, as would nats.go's error.
func checkURL(list string) error {
	for i, address := range strings.Split(list, ",") {
		if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
			address = "nats://" + address
		}
		if u, err := url.Parse(address); err != nil || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return fmt.Errorf("address %d of the NATS URL must look like nats://host:4222; percent-encode any punctuation in a password", i+1)
		}
	}
	return nil
}

// checkCreds finds what nats.go would meet only in each handshake, and retry for ever.
func checkCreds(path string) error {
	if path == "" {
		return nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if _, err := nkeys.ParseDecoratedUserNKey(content); err != nil {
		return fmt.Errorf("%s holds no user's seed: %w", path, err)
	}
	return nil
}

func misconfigured(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || refusedLogin(err) || errors.Is(err, nats.ErrSecureConnWanted)
}

func refusedLogin(err error) bool {
	return errors.Is(err, nats.ErrAuthorization) || errors.Is(err, nats.ErrAuthExpired) || errors.Is(err, nats.ErrAuthRevoked)
}

// explain adds a next step to the errors that have one.
func explain(err error) error {
	switch {
	case refusedLogin(err):
		return fmt.Errorf("%w; check the login in BRIDGE_NATS_URL or BRIDGE_NATS_CREDS_FILE", err)
	case misconfigured(err):
		return fmt.Errorf("%w; check the BRIDGE_NATS_TLS settings", err)
	case errors.Is(err, nats.ErrPermissionViolation):
		return fmt.Errorf("%w; grant the NATS user that permission", err)
	case errors.Is(err, nats.ErrNoResponders):
		return fmt.Errorf("%w; see that JetStream is enabled for this account, and that most of its servers are up", err)
	}
	return err
}

func (c *connection) up(conn *nats.Conn) {
	name := conn.ConnectedServerName()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.since, c.name, c.failure = time.Now(), name, nil
}

func (c *connection) down(_ *nats.Conn, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.since, c.name, c.failure = time.Time{}, "", err
}

func (c *connection) failed(_ *nats.Conn, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failure = err
}

// complained hears the server's errors. A denied request gets no reply, so this is the only word of it.
func (c *connection) complained(_ *nats.Conn, _ *nats.Subscription, err error) {
	if refusedLogin(err) {
		c.failed(nil, err)
	}
	if errors.Is(err, nats.ErrPermissionViolation) && !strings.Contains(err.Error(), varzSubject) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.denial, c.deniedAt = err, time.Now()
	}
}

// connectedSince returns when the present connection was made, or why there is none.
func (c *connection) connectedSince() (time.Time, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case !c.since.IsZero():
		return c.since, nil
	case c.failure == nil:
		return c.since, errors.New("there is no connection to NATS; check that the servers of BRIDGE_NATS_URL are running and in reach")
	}
	return c.since, fmt.Errorf("there is no connection to NATS: %w", explain(c.failure))
}

func (c *connection) server() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.name
}

// denied returns a permission that was lately refused, if one was.
func (c *connection) denied() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.deniedAt) > denialMemory {
		return nil
	}
	return explain(c.denial)
}

// close cuts the socket first, so that nothing is waited for.
func (c *connection) close() {
	c.hangUp()
	if c.Conn != nil {
		c.Close()
	}
}

// dialer ties sockets to a context. Closing the socket is the only way to stop
// nats.go in a handshake or a blocked write.
type dialer struct{ alive context.Context }

func (d dialer) Dial(network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(d.alive, network, address)
	if err != nil {
		return nil, err
	}
	return &socket{conn, context.AfterFunc(d.alive, func() { _ = conn.Close() })}, nil
}

type socket struct {
	net.Conn
	untie func() bool
}

// Write closes the socket if it fails, or the server would take what comes next for
// the rest of a message that was cut short.
func (s *socket) Write(b []byte) (int, error) {
	n, err := s.Conn.Write(b)
	if err != nil {
		_ = s.Close()
	}
	return n, err
}

func (s *socket) Close() error {
	s.untie()
	return s.Conn.Close()
}
