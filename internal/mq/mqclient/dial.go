package mqclient

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"os/user"
	"strings"
	"time"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
)

const (
	// product is the client whose requests these are: IBM's base Java classes.
	product                   = "MQJB09040400"
	lowestLevel, highestLevel = 10, 17
	// Above highestPlainLevel a queue manager wants a password scrambled unless there
	// is TLS, in a way that is not published. By default it takes a plain one from
	// a client of that level.
	highestPlainLevel = 12

	minSegmentSize, segmentSize = 1 << 10, 32748
	maxOffers                   = 4

	// reachTimeout bounds the TCP connection to one address, and loginTimeout all that follows.
	reachTimeout, loginTimeout = 10 * time.Second, 30 * time.Second
)

// Dial connects to the first address that will have it, trying each once. A
// refused login ends the round, so that a wrong password locks no account sooner.
func Dial(ctx context.Context, s Settings) (*Conn, error) {
	p, err := s.plan()
	if err != nil {
		return nil, err
	}
	var failures error
	reason := message.ReasonHostNotAvailable
	for _, address := range s.Addrs {
		c, err := p.dial(ctx, address)
		if err == nil {
			return c, nil
		}
		if ctx.Err() != nil {
			return nil, message.Errorf(message.ReasonHostNotAvailable, "gave up connecting to %s: %w", address, ctx.Err())
		}
		if r := message.ReasonOf(err); r != message.ReasonHostNotAvailable {
			reason = r
		}
		if failures == nil {
			failures = err
		} else {
			failures = message.Errorf(reason, "%w; then %w", failures, err)
		}
		if reason == message.ReasonNotAuthorized {
			break
		}
	}
	return nil, failures
}

func (p *plan) trace(step, format string, args ...any) {
	if p.Trace != nil {
		p.Trace(step, fmt.Sprintf(format, args...))
	}
}

func (p *plan) dial(ctx context.Context, address string) (*Conn, error) {
	raw, err := (&net.Dialer{Timeout: reachTimeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, message.Errorf(message.ReasonHostNotAvailable, "cannot reach %s: %w; check the connection name, and that the listener runs", address, err)
	}
	p.trace("connect", "%s", address)
	return p.start(ctx, address, raw)
}

// start takes a socket as far as a connection, or closes it.
func (p *plan) start(ctx context.Context, address string, raw net.Conn) (_ *Conn, err error) {
	conn := raw
	if p.security != nil {
		conn = tls.Client(raw, p.security.configFor(address, p.Channel))
	}
	c := &Conn{link: newLink(address, raw, conn), turn: make(chan struct{}, 1), info: Info{Address: address}, user: p.User}
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		_ = c.fail(message.Errorf(message.ReasonHostNotAvailable, "%s did not answer in time; check that it is an MQ listener", address))
	})()

	if err := c.greet(p); err != nil {
		return nil, c.fail(err)
	}
	go c.listen()
	if err := c.login(ctx, p); err != nil {
		c.hangUp()
		return nil, err
	}
	return c, nil
}

func (c *Conn) handshake(p *plan) error {
	secured, ok := c.conn.(*tls.Conn)
	if !ok {
		return nil
	}
	if err := secured.HandshakeContext(c.life); err != nil {
		return message.Errorf(message.ReasonChannelConfigError, "TLS with %s failed: %w; check that channel %s has an SSLCIPH, and which", c.address, err, p.Channel)
	}
	state := secured.ConnectionState()
	c.info.Cipher = tls.CipherSuiteName(state.CipherSuite)
	p.trace("TLS", "%s, %s, %.256q", tls.VersionName(state.Version), c.info.Cipher, state.PeerCertificates[0].Subject)
	return nil
}

// sendsMQCSP reports whether the credentials go in a segment of their own.
func (p *plan) sendsMQCSP() bool { return p.password != "" && !p.Compatibility }

func (p *plan) offer() mqwire.Offer {
	o := mqwire.Offer{
		Terms: mqwire.Terms{
			Level: highestLevel, Capabilities: mqwire.Capabilities{0x26, 0x51, 0x28}, SegmentSize: segmentSize,
			MessageSize: message.MaxLength, Heartbeat: int32(max(p.Heartbeat/time.Second, 1)), Conversations: 10,
		},
		Channel: p.Channel, Process: int32(os.Getpid()),
		Server: mqwire.Server{QMgr: p.qmgr(), QMgrID: "CANNED_DATA", Product: product},
	}
	if p.sendsMQCSP() && p.security == nil {
		o.Level = highestPlainLevel
	}
	return o
}

// qmgr returns the name to ask for, which is blank for any.
func (p *plan) qmgr() string {
	if strings.HasPrefix(p.QMgr, "*") {
		return ""
	}
	return p.QMgr
}

// greet offers terms, and then the server's own, until it accepts.
func (c *Conn) greet(p *plan) error {
	if err := c.handshake(p); err != nil {
		return err
	}
	offer := p.offer()
	for round := range maxOffers {
		h := c.header(mqwire.TypeInitialData, mqwire.FlagsWhole|mqwire.FlagConfirm)
		if err := c.send(h, offer.Append(nil, c.dialect, round == 0)); err != nil {
			return err
		}
		if agreed, err := c.takeAnswer(&offer); err != nil {
			return err
		} else if agreed {
			c.settle(p, offer.Terms)
			return nil
		}
	}
	return refusal(c.address, mqwire.StatusNegotiationFailed)
}

// takeAnswer brings the offer down to the server's answer.
func (c *Conn) takeAnswer(offer *mqwire.Offer) (agreed bool, err error) {
	h, f, err := c.segment()
	if errors.Is(err, mqwire.ErrMalformed) {
		return false, message.Errorf(message.ReasonHostNotAvailable, "%s answers with what is %w; check the port, and whether it needs TLS", c.address, err)
	} else if err != nil {
		return false, err
	}
	if h.Type == mqwire.TypeStatus {
		return false, refusal(c.address+" for channel "+offer.Channel, mqwire.RefusalOf(f))
	}
	c.dialect = c.reader.Dialect()
	terms, server, err := offer.ParseAnswer(f, c.dialect)
	switch {
	case err != nil:
		return false, err
	case terms.Level < lowestLevel:
		return false, message.Errorf(message.ReasonChannelConfigError, "%s speaks protocol level %d, which is too old; level %d (MQ 7.0) is the lowest that works", c.address, terms.Level, lowestLevel)
	case terms.SegmentSize < minSegmentSize || terms.MessageSize < 0 || terms.Heartbeat < 0 || terms.Conversations < 0:
		return false, fmt.Errorf("%w: impossible terms %+v", mqwire.ErrMalformed, terms)
	}
	offer.Terms = mqwire.Terms{
		Level: min(offer.Level, terms.Level), Capabilities: terms.Capabilities, Heartbeat: terms.Heartbeat,
		SegmentSize: min(offer.SegmentSize, terms.SegmentSize), Conversations: min(offer.Conversations, terms.Conversations),
		MessageSize: min(offer.MessageSize, cmp.Or(terms.MessageSize, offer.MessageSize)),
	}
	offer.QMgrID = cmp.Or(server.QMgrID, offer.QMgrID)
	c.qmgr, c.info.QMgrID, c.info.Product = server.QMgr, server.QMgrID, server.Product
	if c.form = mqwire.Plain; offer.Conversations > 0 {
		c.form = mqwire.Multiplexed
	}
	return h.Flags&mqwire.FlagError == 0, nil
}

func (c *Conn) settle(p *plan, terms mqwire.Terms) {
	c.terms, c.call.Dialect, c.call.Level = terms, c.dialect, terms.Level
	c.info.ProtocolLevel, c.info.MaxMessageLength = int(terms.Level), int(terms.MessageSize)
	c.info.Heartbeat = time.Duration(terms.Heartbeat) * time.Second
	c.interval = cmp.Or(p.Heartbeat, c.info.Heartbeat, defaultHeartbeat)
	c.patience = min(max(c.interval, minPatience), maxPatience)
	p.trace("negotiation", "channel %s, protocol level %d, CCSID %d, messages of up to %d bytes, heartbeat %v",
		p.Channel, terms.Level, c.dialect.CCSID, terms.MessageSize, c.info.Heartbeat)
}

func (c *Conn) login(ctx context.Context, p *plan) error {
	if err := c.sendCredentials(ctx, p); err != nil {
		return err
	}
	c.call.Connect(p.qmgr(), cmp.Or(p.Application, "mqbridge"))
	if _, err := c.exchange(ctx); err != nil {
		return c.explainLogin(p, err)
	}
	p.trace("login", "%s", c.who())
	if err := c.inquireIdentity(ctx); err != nil {
		return err
	}
	p.trace("inquiry", "queue manager %s, command level %d", c.qmgr, c.info.CommandLevel)
	return nil
}

func (c *Conn) sendCredentials(ctx context.Context, p *plan) error {
	name, nameErr := c.dialect.Encode(p.User)
	password, passwordErr := c.dialect.Encode(p.password)
	if nameErr != nil || passwordErr != nil {
		return message.Errorf(message.ReasonNotAuthorized, "the user or password has a character that CCSID %d of %s lacks", c.dialect.CCSID, c.address)
	}
	h := c.header(mqwire.TypeUserID, mqwire.FlagsWhole)
	if !p.sendsMQCSP() {
		return c.send(h, c.dialect.AppendUserID(nil, cmp.Or(p.User, processUser()), p.password))
	}
	if err := c.send(h, c.dialect.AppendUserID(nil, processUser(), "")); err != nil {
		return err
	}
	h.Type = mqwire.TypeCredentials
	if err := c.send(h, c.dialect.AppendCredentials(nil, h, c.terms.Level, name, password)); err != nil {
		return err
	}
	_, err := c.await(ctx, mqwire.TypeStatus)
	return err
}

// processUser is never blank, since a queue manager would take that for its own user.
func processUser() string {
	if u, err := user.Current(); err == nil && u.Username != "" {
		return u.Username
	}
	return "nobody"
}
