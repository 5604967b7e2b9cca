package mca

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"

	"mqbridge/internal/mq/mqclient"
	"mqbridge/internal/mq/mqwire"
	"mqbridge/internal/server/auth"
	"mqbridge/internal/support/tlsconfig"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// integer reads an attribute that the catalog has checked.
func integer(attributes mqcore.Attributes, name string) int32 {
	n, _ := strconv.ParseInt(attributes[name], 10, 32)
	return int32(n)
}

// termsOf returns what a definition asks for.
func (c *Channels) termsOf(channel mqcore.Object) mqwire.ChannelTerms {
	t := mqwire.ChannelTerms{
		Channel: channel.Name, QMgr: c.Manager.Name(), Product: product, SegmentSize: segmentBytes,
		BatchSize: uint16(integer(channel.Attributes, "BATCHSZ")), MessageSize: integer(channel.Attributes, "MAXMSGL"),
		SequenceWrap: integer(channel.Attributes, "SEQWRAP"), Heartbeat: integer(channel.Attributes, "HBINT"),
	}
	if t.MessageSize == 0 {
		t.MessageSize = message.MaxLength
	}
	return t
}

func usable(t mqwire.ChannelTerms) bool {
	return t.Product == product && t.QMgr != "" && t.BatchSize > 0 && t.MessageSize > 0 && t.SequenceWrap > 0 && t.Heartbeat >= 0
}

func addressesOf(channel mqcore.Object) ([]string, error) {
	addresses, err := mqclient.ParseConnName(channel.Attributes["CONNAME"])
	if err != nil {
		return nil, message.Errorf(message.ReasonChannelConfigError, "the CONNAME of %s: %w", channel.Name, err)
	}
	return addresses, nil
}

// dial connects to a receiver, and returns the terms that it grants.
func (c *Channels) dial(ctx context.Context, channel mqcore.Object, address, identity string, meter *meter) (*link, mqwire.ChannelTerms, error) {
	secured := channel.Attributes["SSLCIPH"] != ""
	if err := auth.CheckSupported(channel.Name, channel.Attributes, c.Manager.Attributes(), secured, secured); err != nil {
		return nil, mqwire.ChannelTerms{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	conn, err := c.connect(ctx, channel.Attributes, address)
	if err != nil {
		return nil, mqwire.ChannelTerms{}, err
	}
	l := newLink(conn, bufio.NewReader(conn), meter)
	defer l.closeWith(ctx)()
	offer := c.termsOf(channel)
	offer.QMgrID = identity
	terms, err := l.greet(offer)
	if err != nil {
		_ = conn.Close()
		return nil, terms, err
	}
	l.patience = patienceFor(terms.Heartbeat)
	return l, terms, nil
}

func (l *link) greet(offer mqwire.ChannelTerms) (terms mqwire.ChannelTerms, err error) {
	f, err := l.ask(mqwire.TypeInitialData, 0, offer.InitialData(order).Data, mqwire.TypeInitialData)
	if err != nil {
		return terms, err
	}
	answer, err := mqwire.ParseInitialData(f.Fields)
	if err != nil {
		return terms, err
	}
	if terms = answer.ChannelTerms(); !usable(terms) {
		return terms, &refusal{report{status: mqwire.StatusNegotiationFailed}}
	}
	return terms, nil
}

func (c *Channels) connect(ctx context.Context, channel mqcore.Attributes, address string) (net.Conn, error) {
	if channel["SSLCIPH"] == "" {
		if channel["SSLPEER"] != "" {
			return nil, errors.New("SSLPEER cannot be checked without TLS; set SSLCIPH too")
		}
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	trust := c.Trust
	trust.Enabled = true
	config, err := tlsconfig.Load(trust)
	if err != nil {
		return nil, err
	}
	if c.TLS != nil {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return certificateOf(c.TLS) }
	}
	auth.OfferCipher(config, channel["SSLCIPH"])
	conn, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", address)
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", errHandshake, err)
	}
	if err := auth.CheckReceiver(channel, conn.(*tls.Conn).ConnectionState()); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// certificateOf returns the certificate that a server would show now.
func certificateOf(server *tls.Config) (_ *tls.Certificate, err error) {
	if server.GetConfigForClient != nil {
		if server, err = server.GetConfigForClient(&tls.ClientHelloInfo{}); err != nil {
			return nil, err
		}
	}
	if len(server.Certificates) == 0 {
		return &tls.Certificate{}, nil
	}
	return &server.Certificates[0], nil
}
