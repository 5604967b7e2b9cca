package svrconn

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strconv"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/internal/server/auth"
	"mqbridge/internal/support/plaintext"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

const (
	// product is the version of IBM MQ whose behaviour clients should expect.
	product      = "MQMM09030000"
	commandLevel = 930

	lowestLevel, highestLevel = 10, 17
	// Above highestPlainLevel a client without TLS scrambles its password, in a way
	// that is not published. At that level it sends one that can be checked.
	highestPlainLevel = 12

	minSegmentBytes  = 2 << 10
	maxSegmentBytes  = 32 << 10
	maxConversations = 1000
	maxOffers        = 4

	tlsHandshakeByte = 0x16
)

// capabilities are those that a real server was seen to accept. XA is among them,
// so that a client which asks for it hears no to its call and not to its channel.
var capabilities = mqwire.Capabilities{0xFF, 0xFF, 0x30}

// greet starts TLS if the client does, and agrees on the channel's terms.
func (s *socket) greet() error {
	if address, err := netip.ParseAddrPort(s.conn.RemoteAddr().String()); err == nil {
		s.peer.Address = address.Addr().Unmap()
	}
	s.in, s.reader = newReader(s.conn)
	first, err := s.in.Peek(1)
	if err == nil && first[0] == tlsHandshakeByte {
		err = s.startTLS(s.in)
	}
	if err != nil {
		return err
	}
	for range maxOffers {
		if agreed, err := s.answerOffer(); agreed || err != nil {
			return err
		}
	}
	return errors.New("the client and the server could not agree on the channel's terms")
}

// peeked is a connection whose first bytes are in a buffer.
type peeked struct {
	net.Conn
	in *bufio.Reader
}

func (p peeked) Read(b []byte) (int, error) { return p.in.Read(b) }

func (s *socket) startTLS(in *bufio.Reader) error {
	if s.TLS == nil {
		return errors.New("the client wants TLS, and the server has no certificate; set BRIDGE_TLS_CERT and BRIDGE_TLS_KEY")
	}
	secured := tls.Server(peeked{s.conn, in}, s.TLS)
	if err := secured.HandshakeContext(s.ctx); err != nil {
		return fmt.Errorf("TLS: %w", err)
	}
	state := secured.ConnectionState()
	s.conn, s.peer.TLS = secured, &state
	s.in, s.reader = newReader(secured)
	return nil
}

func (s *socket) answerOffer() (agreed bool, err error) {
	h, length, err := s.reader.Header()
	if err != nil {
		return false, err
	}
	body, err := s.reader.AppendBody(nil, length)
	if err != nil {
		return false, err
	}
	fields := mqwire.Fields{Data: body, Order: h.Order}
	mqwire.DecodeNames(fields, s.reader.CCSID())
	offer, err := mqwire.ParseInitialData(fields)
	if err != nil {
		return false, err
	}
	s.order, s.peer.Channel, s.product = h.Order, offer.Channel(), offer.Product()
	if !offer.IsClient() && s.Receivers != nil {
		return false, cmp.Or(s.Receivers.Receive(s.ctx, s.conn, s.in, s.peer, offer, s.endPreLogin), io.EOF)
	}

	definition, status, err := s.checkOffer(offer)
	if err != nil {
		h.Type, h.Flags = mqwire.TypeStatus, mqwire.FlagError|mqwire.FlagClose
		s.send(h, status.Append(nil, h.Order))
		return false, err
	}
	if s.terms = termsFor(offer.Terms(), definition); s.peer.TLS == nil {
		s.terms.Level = min(s.terms.Level, highestPlainLevel)
	}
	agreed = offer.Answer(s.terms, mqwire.Server{QMgr: s.Manager.Name(), QMgrID: s.qmgrID(), Product: product})
	if h.Flags = 0; !agreed {
		h.Flags = mqwire.FlagError
	}
	s.send(h, body)
	return agreed, nil
}

// qmgrID is how a client that reconnects knows the queue manager for the same one.
func (s *Server) qmgrID() string {
	name := s.Manager.Name()
	return name[:min(len(name), 31)] + "_" + s.Manager.StoreID()
}

func (s *socket) checkOffer(offer mqwire.InitialData) (mqcore.Attributes, mqwire.Status, error) {
	terms := offer.Terms()
	switch {
	case !offer.IsClient():
		return nil, mqwire.StatusWrongChannelType, errors.New("only client channels are served, and this is a message channel")
	case terms.Level < lowestLevel:
		return nil, mqwire.StatusLevel, fmt.Errorf("protocol level %d is too old; use a client of version 7 or later", terms.Level)
	case terms.SegmentSize < minSegmentBytes || terms.MessageSize < 0 || terms.Heartbeat < 0 || terms.Conversations < 0:
		return nil, mqwire.StatusNegotiationFailed, fmt.Errorf("%w: impossible terms %+v", mqwire.ErrMalformed, terms)
	}
	definition, err := s.Manager.Channel(s.peer.Channel)
	if err == nil {
		err = s.Gate.AdmitPeer(s.peer)
	}
	if err != nil {
		return nil, auth.RefusalStatus(err), err
	}
	if s.RequireTLS && s.peer.TLS == nil {
		return nil, mqwire.StatusCipher, fmt.Errorf("the client does not use TLS, which the server's certificate turns on for every channel "+
			"that takes a password; give the client a cipher suite, or %s", plaintext.MQ.HowToAllow())
	}
	return definition, 0, nil
}

// termsFor returns the nearest that the server comes to an offer.
func termsFor(offer mqwire.Terms, definition mqcore.Attributes) mqwire.Terms {
	t := mqwire.Terms{
		Level:         min(offer.Level, highestLevel),
		SegmentSize:   min(offer.SegmentSize, maxSegmentBytes),
		MessageSize:   message.MaxLength,
		Conversations: min(offer.Conversations, number(definition["SHARECNV"]), maxConversations),
	}
	// For a length 0 means the most there is, and for a heartbeat none.
	for _, limit := range [...]int32{offer.MessageSize, number(definition["MAXMSGL"])} {
		if limit > 0 {
			t.MessageSize = min(t.MessageSize, limit)
		}
	}
	if own := number(definition["HBINT"]); own > 0 && offer.Heartbeat > 0 {
		t.Heartbeat = max(own, offer.Heartbeat)
	}
	for i := range t.Capabilities {
		t.Capabilities[i] = offer.Capabilities[i] & capabilities[i]
	}
	return t
}

// number reads an attribute that the catalog has checked.
func number(value string) int32 {
	n, _ := strconv.ParseInt(value, 10, 32)
	return int32(n)
}
